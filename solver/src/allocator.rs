//! Controls the GNU allocator, which otherwise holds more memory than a cap allows. With any other
//! allocator, these functions do nothing.

/// A job with fewer states frees too little memory to be worth releasing.
const MIN_TRIMMED_STATES: usize = 10_000;

/// Calls [`release_free_memory`] when it is dropped. The GNU allocator keeps freed memory in each
/// thread's arena, so a process would otherwise grow past its cap from solve to solve.
pub struct TrimGuard {
    is_enabled: bool,
}

impl TrimGuard {
    /// Creates the guard for a job whose halves have `state_count` states together.
    pub fn new(state_count: usize) -> Self {
        Self {
            is_enabled: state_count >= MIN_TRIMMED_STATES,
        }
    }
}

impl Drop for TrimGuard {
    fn drop(&mut self) {
        if self.is_enabled {
            release_free_memory();
        }
    }
}

/// Returns the heap's free pages to the operating system.
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    glibc::malloc_trim(0);
}

/// Stops the allocator from creating further arenas for new threads.
#[cfg(target_os = "linux")]
pub fn use_single_arena() {
    #[cfg(target_env = "gnu")]
    glibc::mallopt(glibc::M_ARENA_MAX, 1);
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code)]
mod glibc {
    use std::ffi::c_int;

    pub const M_ARENA_MAX: c_int = -8;

    // SAFETY: these are the C library's own declarations, and the calls have no preconditions.
    unsafe extern "C" {
        pub safe fn malloc_trim(padding: usize) -> c_int;
        pub safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
    }
}
