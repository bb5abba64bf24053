//! The user's choice of where sweeps run, and the ways in which a GPU can fail.

use std::str::FromStr;
use std::{env, fmt};

/// Where sweeps run. Every device gives the same values and the same table bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Device {
    /// A hardware GPU where the work fits and is estimated to be faster there, and otherwise the
    /// CPU. If the GPU runs out of memory or is lost, the CPU takes over with a warning.
    Auto,
    /// The CPU. No graphics driver is loaded.
    #[default]
    Cpu,
    /// Any GPU adapter, including a software one, for work of any size. There is no fallback.
    Gpu,
}

impl Device {
    /// The environment variable that [`Self::from_env`] reads.
    pub const VARIABLE: &str = "BOXBASE_DEVICE";

    /// Returns the device that `BOXBASE_DEVICE` names, or the default if it is unset or empty.
    ///
    /// # Errors
    /// If the variable names no device.
    pub fn from_env() -> Result<Self, UnknownDevice> {
        match env::var_os(Self::VARIABLE).filter(|name| !name.is_empty()) {
            Some(name) => name.to_string_lossy().parse(),
            None => Ok(Self::default()),
        }
    }

    /// The name that [`FromStr`] parses.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Cpu => "cpu",
            Self::Gpu => "gpu",
        }
    }
}

impl FromStr for Device {
    type Err = UnknownDevice;

    fn from_str(name: &str) -> Result<Self, UnknownDevice> {
        [Self::Auto, Self::Cpu, Self::Gpu]
            .into_iter()
            .find(|device| device.as_str().eq_ignore_ascii_case(name))
            .ok_or_else(|| UnknownDevice(name.into()))
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A name that is not that of a [`Device`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the device must be auto, cpu or gpu, not {0:?}")]
pub struct UnknownDevice(pub String);

/// Why a sweep on a GPU failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    /// There is no adapter that can run the sweep, for this reason.
    #[error("no GPU can be used: {0}")]
    Unavailable(String),
    /// The sweep does not fit in the GPU's memory.
    #[error("the GPU is out of memory")]
    OutOfMemory,
    /// One array of the sweep exceeds the largest buffer.
    #[error("the sweep requires a buffer of {byte_count} bytes, but the GPU's limit is {limit}")]
    BufferTooLarge {
        /// The size of the array.
        byte_count: u64,
        /// The size of the largest buffer, in bytes.
        limit: u64,
    },
    /// The device was lost, or its driver reported this error.
    #[error("the GPU failed: {0}")]
    Failed(String),
    /// A result differs from the CPU's, so nothing that this GPU computed can be trusted.
    #[error("the GPU or its driver computes wrong results ({0}); choose the device cpu")]
    WrongResult(String),
}
