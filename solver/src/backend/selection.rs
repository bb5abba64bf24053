//! Runs a sweep on the back end that a [`Device`] selects, and falls back to the CPU.

use super::gpu::create_gpu_backend;
use super::{Backend, BackendOptions, create_backend};
use crate::device::{Device, GpuError};
use crate::error::Error;

/// Calls `sweep` with a back end for `options`.
///
/// The caller has already compared costs, with [`crate::Estimate::predict_gpu_sweep`], so [`Device::Auto`]
/// tries the GPU first. If that fails for any reason but a wrong result, this passes the error to
/// `on_fallback` and calls `sweep` again with the CPU's back end.
///
/// # Errors
/// If the back end cannot be created, or `sweep` fails.
pub fn run_on_device<T>(
    device: Device,
    options: BackendOptions,
    on_fallback: impl FnOnce(&Error),
    mut sweep: impl FnMut(&mut dyn Backend) -> Result<T, Error>,
) -> Result<T, Error> {
    if device != Device::Cpu {
        let backend = create_gpu_backend(device, options.clone());
        match backend.and_then(|mut backend| sweep(&mut *backend)) {
            Err(error) if device == Device::Auto && can_fall_back(&error) => on_fallback(&error),
            result => return result,
        }
    }
    sweep(&mut *create_backend(options)?)
}

fn can_fall_back(error: &Error) -> bool {
    match error {
        Error::Gpu(GpuError::WrongResult(_)) => false,
        Error::Gpu(_) | Error::Memory { .. } => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_wrong_result_or_an_error_of_the_caller_prevents_the_fallback() {
        assert!(can_fall_back(&GpuError::OutOfMemory.into()));
        assert!(can_fall_back(&GpuError::Failed("lost".into()).into()));
        assert!(!can_fall_back(&GpuError::WrongResult("cell".into()).into()));
        assert!(!can_fall_back(&Error::Interrupted));
    }
}
