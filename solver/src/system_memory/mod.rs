//! Finds how much more memory this process can use.

#[cfg(target_os = "linux")]
mod linux;

/// Returns the bytes of memory that this process can still use: the least that the machine, each
/// enclosing cgroup, `ulimit -v` and `ulimit -d` leave.
///
/// Under `ulimit -v` this also limits the GNU allocator to one arena. It would otherwise reserve
/// 64 MiB of address space for each thread, out of the bytes that are returned here.
#[cfg(target_os = "linux")]
pub fn available_memory() -> u64 {
    let root = std::path::Path::new("/");
    if linux::has_address_space_limit(root) {
        crate::allocator::use_single_arena();
    }
    let thread_count = std::thread::available_parallelism().map_or(1, usize::from);
    linux::compute_available_bytes(root, thread_count)
}

/// Returns the bytes of memory that this process can still use.
#[cfg(not(target_os = "linux"))]
pub fn available_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    // On macOS, `System::available_memory` includes the active pages of other programs.
    system.total_memory().saturating_sub(system.used_memory())
}
