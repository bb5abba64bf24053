//! The one GPU of this process, which is opened, tested and measured on first use.

use std::path::Path;
use std::slice;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, Once};
use std::{process, thread};

use boxbase_formats::index::{Cell, TileId};
use boxbase_game::Position;
use wgpu::DeviceType;

use super::GpuBackend;
use super::adapter::{Gpu, find_adapter};
use super::shader::SOURCE;
use crate::backend::cpu::CpuBackend;
use crate::backend::{
    Backend, BackendOptions, GpuProfile, Retention, Scoring, SimdLevel, SweepRequest,
};
use crate::device::{Device, GpuError};
use crate::error::Error;
use crate::plan::{Cut, Plan};
use crate::progress::Monitor;

/// The root of the self-test. It has symmetries, crossings, loops and long chains, and its penalty makes wide tiles.
const SELF_TEST_ROOT: &str = "3x3@-15";

/// An adapter, and the ID of the process that found it.
static ADAPTER: LazyLock<(Result<wgpu::Adapter, GpuError>, u32)> =
    LazyLock::new(|| (find_adapter(), process::id()));
static SYSTEM_GPU: LazyLock<Result<SystemGpu, GpuError>> = LazyLock::new(|| {
    // A rayon thread that waits here for the self-test's jobs could steal one that waits for this lock.
    thread::spawn(SystemGpu::open).join().unwrap_or_else(|_| {
        Err(GpuError::Failed(
            "the driver could not be initialised".into(),
        ))
    })
});

/// A GPU that has passed the self-test.
struct SystemGpu {
    gpu: Gpu,
    profile: GpuProfile,
    /// The most bytes that a test allocation has obtained. A smaller one is not repeated.
    max_allocated_bytes: AtomicU64,
}

impl SystemGpu {
    /// Returns the GPU that `device` allows, and opens it if this is its first use.
    fn get(device: Device) -> Result<&'static Self, GpuError> {
        if device != Device::Gpu && !has_gpu_device_file() {
            return Err(GpuError::Unavailable(
                "the system has no GPU device file".into(),
            ));
        }
        let (adapter, process_id) = &*ADAPTER;
        if *process_id != process::id() {
            return Err(GpuError::Unavailable(
                "the driver was loaded before this process was forked".into(),
            ));
        }
        let info = adapter.as_ref().map_err(GpuError::clone)?.get_info();
        if device != Device::Gpu && info.device_type == DeviceType::Cpu {
            return Err(GpuError::Unavailable(format!(
                "{} is a software adapter",
                info.name
            )));
        }
        SYSTEM_GPU.as_ref().map_err(GpuError::clone)
    }

    fn open() -> Result<Self, GpuError> {
        let gpu = Gpu::open(ADAPTER.0.as_ref().map_err(GpuError::clone)?, SOURCE)?;
        tracing::debug!(name = gpu.info.name, "opened the GPU");
        run_self_test(&gpu)?;
        let bandwidth = gpu.measure_bandwidth()?;
        tracing::debug!(bandwidth, "tested the GPU");
        let profile = GpuProfile {
            bandwidth,
            uses_host_memory: gpu.uses_host_memory(),
        };
        Ok(Self {
            gpu,
            profile,
            max_allocated_bytes: 0.into(),
        })
    }
}

/// Opens the GPU that `device` allows on another thread, so that the caller can plan meanwhile.
pub fn start_opening_gpu(device: Device) {
    static START: Once = Once::new();
    // If no thread can be started, the first sweep opens the GPU.
    START.call_once(|| _ = thread::Builder::new().spawn(move || SystemGpu::get(device).is_ok()));
}

/// Returns the profile of the GPU that `device` allows, if there is one with `byte_count` bytes free.
pub fn measure_gpu(device: Device, byte_count: u64) -> Option<GpuProfile> {
    let system_gpu = SystemGpu::get(device).ok()?;
    let allocated_bytes = &system_gpu.max_allocated_bytes;
    if byte_count > allocated_bytes.load(Relaxed) && !system_gpu.gpu.can_allocate(byte_count) {
        return None;
    }
    allocated_bytes.fetch_max(byte_count, Relaxed);
    Some(system_gpu.profile)
}

/// Creates a back end on the GPU that `device` allows.
pub fn create_gpu_backend(
    device: Device,
    options: BackendOptions,
) -> Result<Box<dyn Backend>, Error> {
    Ok(Box::new(GpuBackend::new(
        &SystemGpu::get(device)?.gpu,
        options,
    )?))
}

/// Whether there may be a hardware adapter. Loading Mesa's drivers to find out takes time and
/// memory, and prints to standard error on a server, so Linux's device files are checked first.
fn has_gpu_device_file() -> bool {
    let paths = ["/dev/dri", "/dev/nvidiactl", "/dev/dxg"];
    !cfg!(target_os = "linux") || paths.iter().any(|path| Path::new(path).exists())
}

/// Compares every cell of a small solve on `gpu` with the CPU's, with and without marks.
pub(super) fn run_self_test(gpu: &Gpu) -> Result<(), GpuError> {
    let compare = || {
        let root = SELF_TEST_ROOT
            .parse()
            .expect("the root of the self-test is valid");
        for scoring in [Scoring::Points, Scoring::PointsAndMarks] {
            let options = create_options(&root, scoring)?;
            compare_with_cpu(&mut GpuBackend::new(gpu, options.clone())?, options)?;
        }
        Ok(())
    };
    // The threads of the caller's pool may all be waiting for the result.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    let pool = pool.map_err(|error| GpuError::Failed(error.to_string()))?;
    pool.install(compare).map_err(|error| match error {
        Error::Gpu(error) => error,
        error => GpuError::Failed(error.to_string()),
    })
}

/// Plans a solve of `root` with no memory cap.
pub(super) fn create_options(root: &Position, scoring: Scoring) -> Result<BackendOptions, Error> {
    let root = root.peel().quiet;
    let (plan, _) = Plan::for_solve(root, Cut::choose(&root)?, &Monitor::silent())?;
    Ok(BackendOptions {
        plan: Arc::new(plan),
        scoring,
        simd_level: SimdLevel::default(),
        memory_cap: u64::MAX,
        has_storage: false,
    })
}

/// Runs the whole plan of `options` on `backend` and on the CPU, and fails at the first cell that differs.
pub(super) fn compare_with_cpu(
    backend: &mut dyn Backend,
    options: BackendOptions,
) -> Result<(), Error> {
    let plan = options.plan.clone();
    let layout = plan.layout();
    let strips = 0..layout.strip_count();
    let request = SweepRequest {
        strips: slice::from_ref(&strips),
        retention: Retention::Everything,
        ..SweepRequest::default()
    };
    let run = |backend: &mut dyn Backend| backend.run(request, &Monitor::silent(), &mut |_| Ok(()));
    let outputs = [run(backend)?, run(&mut CpuBackend::new(options)?)?];
    for (index, block) in layout.blocks().iter().enumerate() {
        for strip in block.strips.clone() {
            for tile in 0..layout.count_tiles_in_strip(block, strip) as u32 {
                let tile = TileId { strip, tile };
                let shape = layout.get_tile_shape(tile);
                for position in 0..shape.height * shape.width {
                    let row = (position / shape.width) as u8;
                    let column = (position % shape.width) as u8;
                    let cell = Cell { tile, row, column };
                    let [actual, expected] = outputs.each_ref().map(|output| {
                        let packed = output.retained.blocks[index].as_ref()?;
                        packed.get_cell(layout, &plan.summary.coins, block, cell)
                    });
                    if actual != expected {
                        let root = plan.index.root;
                        let message = format!(
                            "{cell:?} of {root} is {actual:?}, and on the CPU {expected:?}"
                        );
                        return Err(GpuError::WrongResult(message).into());
                    }
                }
            }
        }
    }
    Ok(())
}
