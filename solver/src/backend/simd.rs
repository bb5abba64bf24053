//! The processor's SIMD instruction sets, and its prefetch instruction.

use std::fmt;
use std::str::FromStr;

use fearless_simd::Level;

use crate::error::Error;

/// A SIMD instruction set that this processor supports. The default is the widest.
#[derive(Debug, Clone, Copy)]
pub struct SimdLevel {
    name: &'static str,
    pub(super) level: Level,
}

impl SimdLevel {
    /// Lists the instruction sets of this processor, the widest first.
    pub fn list_available() -> Vec<Self> {
        let detected = Level::new();
        let candidates = [
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            [
                ("avx512", detected.as_avx512().map(Level::Avx512)),
                ("avx2", detected.as_avx2().map(Level::Avx2)),
                ("sse4.2", detected.as_sse4_2().map(Level::Sse4_2)),
            ]
            .as_slice(),
            #[cfg(target_arch = "aarch64")]
            [("neon", detected.as_neon().map(Level::Neon))].as_slice(),
            [("baseline", Some(Level::baseline()))].as_slice(),
        ]
        .concat();
        candidates
            .into_iter()
            .filter_map(|(name, level)| level.map(|level| Self { name, level }))
            .collect()
    }

    /// The typical time of a build, relative to AVX2. The figure for AVX-512 includes the effect
    /// of the newer processors that have it.
    pub fn relative_time(self) -> f64 {
        match self.name {
            "avx512" => 0.6,
            "avx2" => 1.0,
            _ => 1.4,
        }
    }
}

impl Default for SimdLevel {
    fn default() -> Self {
        Self::list_available()[0]
    }
}

impl FromStr for SimdLevel {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let available = Self::list_available();
        let found = available
            .iter()
            .find(|level| level.name.eq_ignore_ascii_case(name));
        found.copied().ok_or_else(|| Error::UnsupportedSimdLevel {
            requested: name.into(),
            available: available.iter().map(Self::to_string).collect(),
        })
    }
}

impl fmt::Display for SimdLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// Starts to load the cache line at `address`. Without this, a sweep spends half its time waiting
/// for memory.
#[inline(always)]
#[allow(unsafe_code, unused_variables)]
pub(super) fn prefetch_line(address: *const u8) {
    // SAFETY: a prefetch of any address is harmless, and every x86-64 processor has the instruction.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast());
    }
    // SAFETY: a prefetch of any address is harmless, and every AArch64 processor has the instruction.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl2keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}
