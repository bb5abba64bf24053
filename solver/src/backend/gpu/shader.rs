//! Assembles the shader module, and compiles its kernels.

use wgpu::{BindGroupLayout, ComputePipeline, Device};

use super::jobs::{DispatchParameters, Kernel};

/// The kernels' source code, without the buffers of planes.
pub const SOURCE: &str = concat!(
    include_str!("shaders/bindings.wgsl"),
    include_str!("shaders/planes.wgsl"),
    include_str!("shaders/load.wgsl"),
    include_str!("shaders/play.wgsl"),
);

/// The bindings below this number are read-only.
const FIRST_WRITABLE_BINDING: u32 = 5;
/// The binding of the first buffer of planes.
pub const FIRST_PLANE_BINDING: u32 = 8;
/// The low bits of a plane number are its index in a buffer, and the high bits select the buffer.
pub const PLANE_INDEX_BITS: u32 = 24;

/// The compiled kernels, which all have one bind group of the same layout.
pub struct Pipelines {
    pub layout: BindGroupLayout,
    pipelines: [ComputePipeline; Kernel::ALL.len()],
}

impl Pipelines {
    /// Compiles `source` for `plane_buffer_count` buffers of planes.
    pub fn new(device: &Device, source: &str, plane_buffer_count: u32) -> Self {
        let source = source.to_owned() + &generate_plane_accessors(plane_buffer_count);
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(source.into()),
        });
        let layout = create_layout(device, FIRST_PLANE_BINDING + plane_buffer_count);
        let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: size_of::<DispatchParameters>() as u32,
        });
        let pipelines = Kernel::ALL.map(|kernel| {
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(kernel.entry_point()),
                layout: Some(&pipeline_layout),
                module: &module,
                entry_point: Some(kernel.entry_point()),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &[],
                    zero_initialize_workgroup_memory: false,
                },
                cache: None,
            })
        });
        Self { layout, pipelines }
    }

    pub fn get(&self, kernel: Kernel) -> &ComputePipeline {
        &self.pipelines[kernel as usize]
    }
}

fn create_layout(device: &Device, binding_count: u32) -> BindGroupLayout {
    let entries = (0..binding_count).map(|binding| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Storage {
                read_only: binding < FIRST_WRITABLE_BINDING,
            },
            has_dynamic_offset: false,
            min_binding_size: None,
        },
        count: None,
    });
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries.collect::<Vec<_>>(),
    })
}

/// Returns WGSL that declares the buffers of planes, `read_plane` and `write_plane`.
///
/// A binding holds about 2 GiB at most, and not every back end of wgpu has arrays of buffers.
fn generate_plane_accessors(buffer_count: u32) -> String {
    let mut bindings = String::new();
    let mut reads = String::new();
    let mut writes = String::new();
    for buffer in 0..buffer_count {
        let binding = FIRST_PLANE_BINDING + buffer;
        let name = format!("planes_{buffer}");
        bindings += &format!(
            "@group(0) @binding({binding}) var<storage, read_write> {name}: array<vec2<u32>>;\n"
        );
        reads += &format!(
            "case {buffer}u: {{ row = array({name}[i], {name}[i + 1u], {name}[i + 2u], {name}[i + 3u]); }}\n"
        );
        writes += &format!("case {buffer}u: {{ {name}[i] = nibbles; }}\n");
    }
    let select_buffer = format!(
        "let i = extractBits(plane, 0u, {PLANE_INDEX_BITS}u) * QUARTERS_PER_TILE + quarter;
        switch plane >> {PLANE_INDEX_BITS}u"
    );
    format!(
        "{bindings}
        fn read_plane(plane: u32, quarter: u32) -> array<vec2<u32>, 4> {{
            var row: array<vec2<u32>, 4>;
            {select_buffer} {{ {reads} default: {{}} }}
            return row;
        }}
        fn write_plane(plane: u32, quarter: u32, nibbles: vec2<u32>) {{
            {select_buffer} {{ {writes} default: {{}} }}
        }}"
    )
}
