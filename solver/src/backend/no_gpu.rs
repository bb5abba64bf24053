//! Replaces the module `gpu` in a program without the feature `gpu`.

use super::{Backend, BackendOptions, GpuProfile};
use crate::device::{Device, GpuError};
use crate::error::Error;

pub fn start_opening_gpu(_device: Device) {}

pub fn measure_gpu(_device: Device, _byte_count: u64) -> Option<GpuProfile> {
    None
}

pub fn create_gpu_backend(
    _device: Device,
    _options: BackendOptions,
) -> Result<Box<dyn Backend>, Error> {
    Err(GpuError::Unavailable("this program was built without the feature `gpu`".into()).into())
}
