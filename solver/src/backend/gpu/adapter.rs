//! Opens a GPU, and turns the failures that wgpu reports into errors.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use wgpu::{Buffer, BufferUsages, DeviceType, ErrorFilter, SubmissionIndex};

use super::jobs::DispatchParameters;
use super::shader::{FIRST_PLANE_BINDING, Pipelines};
use crate::device::GpuError;

/// With buffers of 2 GiB, this many hold the largest GPU memory. Each adds a case to a `switch` in the kernels.
const MAX_PLANE_BUFFERS: u32 = 64;
/// Larger buffers have given wrong results on Metal, and WGSL indexes with 32 bits.
const MAX_BUFFER_BYTES: u64 = 2 << 30;
/// Past this share of the GPU's memory, an allocation fails. Some drivers would otherwise page to host memory.
const MEMORY_BUDGET_PERCENT: u8 = 95;
/// The size of the buffers that measure the memory bandwidth, which exceeds any GPU's cache.
const BANDWIDTH_TEST_BYTES: u64 = 256 << 20;

/// An open device with compiled kernels.
pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub pipelines: Pipelines,
    pub info: wgpu::AdapterInfo,
    pub plane_buffer_count: u32,
    pub max_buffer_bytes: u64,
}

/// Returns the most powerful adapter. A software adapter is chosen only if there is no other.
pub fn find_adapter() -> Result<wgpu::Adapter, GpuError> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    descriptor.memory_budget_thresholds.for_resource_creation = Some(MEMORY_BUDGET_PERCENT);
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        ..Default::default()
    };
    pollster::block_on(wgpu::Instance::new(descriptor.with_env()).request_adapter(&options))
        .map_err(|_| {
            GpuError::Unavailable("no Vulkan, Metal or Direct3D 12 adapter was found".into())
        })
}

impl Gpu {
    /// Opens `adapter`, and compiles the kernels in `shader_source`.
    pub fn open(adapter: &wgpu::Adapter, shader_source: &str) -> Result<Self, GpuError> {
        let info = adapter.get_info();
        let limits = adapter.limits();
        let binding_count = limits
            .max_storage_buffers_per_shader_stage
            .min(limits.max_buffers_and_acceleration_structures_per_shader_stage);
        if binding_count <= FIRST_PLANE_BINDING {
            return Err(GpuError::Unavailable(format!(
                "{} binds {binding_count} storage buffers, but more than {FIRST_PLANE_BINDING} are required",
                info.name
            )));
        }
        let max_buffer_bytes = MAX_BUFFER_BYTES
            .min(limits.max_buffer_size)
            .min(limits.max_storage_buffer_binding_size);
        let descriptor = wgpu::DeviceDescriptor {
            required_features: wgpu::Features::IMMEDIATES,
            required_limits: wgpu::Limits {
                max_immediate_size: size_of::<DispatchParameters>() as u32,
                ..limits
            },
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| GpuError::Unavailable(format!("{}: {error}", info.name)))?;
        // The default handler panics. Every call that can fail runs inside `capture_errors`.
        device.on_uncaptured_error(Arc::new(|_| {}));
        let plane_buffer_count = MAX_PLANE_BUFFERS.min(binding_count - FIRST_PLANE_BINDING);
        let pipelines = capture_errors(&device, || {
            Pipelines::new(&device, shader_source, plane_buffer_count)
        })?;
        Ok(Self {
            device,
            queue,
            pipelines,
            info,
            plane_buffer_count,
            max_buffer_bytes,
        })
    }

    /// Whether the adapter's buffers take the memory of the host.
    pub fn uses_host_memory(&self) -> bool {
        self.info.device_type != DeviceType::DiscreteGpu
    }

    /// Creates a zeroed buffer of at least `byte_count` bytes.
    pub fn create_buffer(&self, byte_count: u64, usage: BufferUsages) -> Result<Buffer, GpuError> {
        if byte_count > self.max_buffer_bytes {
            return Err(GpuError::BufferTooLarge {
                byte_count,
                limit: self.max_buffer_bytes,
            });
        }
        capture_errors(&self.device, || {
            self.device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                // A binding holds at least one element of its array, and the largest is a job record.
                size: byte_count.max(64).next_multiple_of(16),
                usage,
                mapped_at_creation: false,
            })
        })
    }

    /// Whether the GPU has `byte_count` bytes free. wgpu has no query for this, so it allocates and frees them.
    pub fn can_allocate(&self, byte_count: u64) -> bool {
        let buffer_bytes = self.max_buffer_bytes / 16 * 16;
        let buffer_count = byte_count.div_ceil(buffer_bytes);
        let mut buffers = (0..buffer_count).map(|index| {
            let size = buffer_bytes.min(byte_count - index * buffer_bytes);
            self.create_buffer(size, BufferUsages::STORAGE)
        });
        buffer_count <= self.plane_buffer_count.into()
            && buffers.by_ref().collect::<Result<Vec<_>, _>>().is_ok()
    }

    /// Starts to run the commands of `encoder`.
    pub fn submit(&self, encoder: wgpu::CommandEncoder) -> Result<SubmissionIndex, GpuError> {
        let index = self.queue.submit([encoder.finish()]);
        index.ok_or_else(|| GpuError::Failed("the device rejected a submission".into()))
    }

    /// Waits until a submission has run or `timeout` has passed, and calls the callbacks that are due.
    pub fn wait_for_submission(
        &self,
        index: &SubmissionIndex,
        timeout: Option<Duration>,
    ) -> Result<(), GpuError> {
        let wait = wgpu::PollType::Wait {
            submission_index: Some(index.clone()),
            timeout,
        };
        // `Device::poll` has no error for a lost device, and panics instead.
        match catch_unwind(AssertUnwindSafe(|| self.device.poll(wait))) {
            Ok(Ok(_) | Err(wgpu::PollError::Timeout)) => Ok(()),
            Ok(Err(error)) => Err(GpuError::Failed(error.to_string())),
            Err(_) => Err(GpuError::Failed("the device was lost".into())),
        }
    }

    /// Measures the bytes that the GPU reads and writes in a second, by copying a buffer.
    pub fn measure_bandwidth(&self) -> Result<f64, GpuError> {
        const COPY_COUNT: u32 = 4;
        let byte_count = BANDWIDTH_TEST_BYTES.min(self.max_buffer_bytes);
        let source = self.create_buffer(byte_count, BufferUsages::COPY_SRC)?;
        let target = self.create_buffer(byte_count, BufferUsages::COPY_DST)?;
        let mut seconds = f64::INFINITY;
        // The first round also zeroes the source.
        for _ in 0..3 {
            let start = Instant::now();
            let index = capture_errors(&self.device, || {
                let mut encoder = self.device.create_command_encoder(&Default::default());
                for _ in 0..COPY_COUNT {
                    encoder.copy_buffer_to_buffer(&source, 0, &target, 0, None);
                }
                self.submit(encoder)
            })??;
            self.wait_for_submission(&index, None)?;
            seconds = seconds.min(start.elapsed().as_secs_f64());
        }
        Ok(f64::from(2 * COPY_COUNT) * byte_count as f64 / seconds)
    }
}

/// Runs `operation`, and returns the first error that it caused on this thread.
pub fn capture_errors<T>(
    device: &wgpu::Device,
    operation: impl FnOnce() -> T,
) -> Result<T, GpuError> {
    let filters = [
        ErrorFilter::Validation,
        ErrorFilter::Internal,
        ErrorFilter::OutOfMemory,
    ];
    let scopes = filters.map(|filter| device.push_error_scope(filter));
    let result = operation();
    let errors = scopes
        .into_iter()
        .rev()
        .map(|scope| pollster::block_on(scope.pop()));
    match errors.reduce(Option::or).flatten() {
        None => Ok(result),
        Some(wgpu::Error::OutOfMemory { .. }) => Err(GpuError::OutOfMemory),
        Some(error) => Err(GpuError::Failed(error.to_string())),
    }
}
