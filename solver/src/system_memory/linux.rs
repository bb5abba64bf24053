//! Reads the memory limits of this process from `/proc` and the cgroup file systems.
//!
//! Each function takes `root`, the directory that contains `proc` and `sys`. A file that is missing
//! or unreadable sets no limit.

use std::fs;
use std::path::{Path, PathBuf};

/// The address space that a thread maps but mostly leaves untouched, in bytes.
const THREAD_STACK_BYTES: u64 = 2 << 20;
/// A process maps up to `1 / UNTOUCHED_DIVISOR` more than it touches, apart from its stacks.
const UNTOUCHED_DIVISOR: u64 = 8;

/// A resource limit, which counts mapped bytes whether or not they are resident.
struct MappingLimit {
    /// The limit's name in `/proc/self/limits`.
    name: &'static str,
    /// The name of the corresponding usage in `/proc/self/status`.
    usage_field: &'static str,
}

/// `ulimit -v`.
const ADDRESS_SPACE: MappingLimit = MappingLimit {
    name: "Max address space",
    usage_field: "VmSize:",
};

/// `ulimit -d`.
const DATA_SIZE: MappingLimit = MappingLimit {
    name: "Max data size",
    usage_field: "VmData:",
};

/// The file names that one version of cgroups uses.
struct CgroupVersion {
    file_system: &'static str,
    /// The memory controller's name in `/proc/self/cgroup`.
    controller: &'static str,
    limit_files: &'static [&'static str],
    usage_file: &'static str,
    /// The fields of `memory.stat` for the page cache, which is part of the usage but reclaimable.
    cache_fields: [&'static str; 2],
}

const CGROUP_VERSIONS: [CgroupVersion; 2] = [
    CgroupVersion {
        file_system: "cgroup",
        controller: "memory",
        limit_files: &["memory.limit_in_bytes"],
        usage_file: "memory.usage_in_bytes",
        cache_fields: ["total_active_file", "total_inactive_file"],
    },
    CgroupVersion {
        file_system: "cgroup2",
        controller: "",
        // Above `memory.high` a process is not killed, but it is throttled almost to a stop.
        limit_files: &["memory.max", "memory.high"],
        usage_file: "memory.current",
        cache_fields: ["active_file", "inactive_file"],
    },
];

/// Returns the bytes that all limits leave to a process that will start `thread_count` threads.
pub fn compute_available_bytes(root: &Path, thread_count: usize) -> u64 {
    let machine_kibibytes = parse_field(&read_text(&root.join("proc/meminfo")), "MemAvailable:");
    let mut candidates = vec![machine_kibibytes.map(|kibibytes| kibibytes << 10)];
    for version in &CGROUP_VERSIONS {
        let groups = version.list_groups(root);
        candidates.extend(
            groups
                .iter()
                .map(|group| version.compute_available_bytes(group)),
        );
    }
    for limit in [ADDRESS_SPACE, DATA_SIZE] {
        candidates.push(limit.compute_available_bytes(root, thread_count));
    }
    candidates.into_iter().flatten().min().unwrap_or(u64::MAX)
}

/// Whether `ulimit -v` is set.
pub fn has_address_space_limit(root: &Path) -> bool {
    ADDRESS_SPACE.read_limit(root).is_some()
}

impl MappingLimit {
    /// Returns the soft limit in bytes, or `None` if it is unlimited.
    fn read_limit(&self, root: &Path) -> Option<u64> {
        parse_field(&read_text(&root.join("proc/self/limits")), self.name)
    }

    /// Returns the bytes that can still be made resident beside `thread_count` new stacks.
    fn compute_available_bytes(&self, root: &Path, thread_count: usize) -> Option<u64> {
        let limit = self.read_limit(root)?;
        let status = read_text(&root.join("proc/self/status"));
        let used_bytes = parse_field(&status, self.usage_field).unwrap_or(0) << 10;
        let unmapped_bytes = limit.saturating_sub(used_bytes);
        // A build with little memory starts fewer threads, so stacks never take more than half.
        let stack_bytes = (thread_count as u64 * THREAD_STACK_BYTES).min(unmapped_bytes / 2);
        let bytes = unmapped_bytes - stack_bytes;
        Some(bytes - bytes / UNTOUCHED_DIVISOR)
    }
}

impl CgroupVersion {
    /// Lists the directories of this process's group and of its mounted ancestors.
    fn list_groups(&self, root: &Path) -> Vec<PathBuf> {
        let Some(own_group) = self.read_own_group(root) else {
            return Vec::new();
        };
        let mut directories = Vec::new();
        for line in read_text(&root.join("proc/self/mountinfo")).lines() {
            let fields: Vec<_> = line.split(' ').collect();
            if let [
                _,
                _,
                _,
                mounted_group,
                mount_point,
                ..,
                "-",
                file_system,
                _,
                _,
            ] = fields[..]
                && file_system == self.file_system
            {
                // A container may see its own group mounted under another name.
                let relative = own_group
                    .strip_prefix(mounted_group)
                    .unwrap_or(Path::new(""));
                let mount_point = root.join(mount_point.trim_start_matches('/'));
                directories.extend(relative.ancestors().map(|group| mount_point.join(group)));
            }
        }
        directories
    }

    fn read_own_group(&self, root: &Path) -> Option<PathBuf> {
        read_text(&root.join("proc/self/cgroup"))
            .lines()
            .find_map(|line| {
                let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
                let is_match = controllers.split(',').any(|name| name == self.controller);
                is_match.then(|| group.into())
            })
    }

    /// Returns the bytes that the limit of `group` leaves after the usage of all its processes, or
    /// `None` if it has no limit.
    fn compute_available_bytes(&self, group: &Path) -> Option<u64> {
        let read_number = |name: &str| read_text(&group.join(name)).trim().parse::<u64>().ok();
        let statistics = read_text(&group.join("memory.stat"));
        // Version 1 also reports the limits of the groups above the mount point.
        let inherited_limit = parse_field(&statistics, "hierarchical_memory_limit");
        let own_limits = self.limit_files.iter().filter_map(|name| read_number(name));
        let limit = own_limits.chain(inherited_limit).min()?;
        let cache_bytes = self
            .cache_fields
            .iter()
            .filter_map(|name| parse_field(&statistics, name));
        let used_bytes = read_number(self.usage_file)
            .unwrap_or(0)
            .saturating_sub(cache_bytes.sum());
        Some(limit.saturating_sub(used_bytes))
    }
}

fn read_text(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

/// Returns the number that follows `name` and white space at the start of a line of `text`.
fn parse_field(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| {
        let values = line.strip_prefix(name)?.strip_prefix(char::is_whitespace)?;
        values.split_whitespace().next()?.parse().ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const V1_MOUNT: &str =
        "9 8 0:7 /docker/abc /sys/fs/cgroup/memory rw shared:1 - cgroup cgroup rw,memory";
    const V2_MOUNT: &str = "9 8 0:7 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw";
    const MACHINE_BYTES: u64 = 800 << 20;

    /// Returns the available bytes for 4 threads, on a machine that has `files` as paths and texts.
    fn compute_with_files<'a>(files: impl IntoIterator<Item = (String, &'a str)>) -> u64 {
        let root = tempfile::tempdir().unwrap();
        let meminfo = (
            "proc/meminfo".into(),
            "MemTotal:  900000 kB\nMemAvailable:   819200 kB\n",
        );
        for (name, text) in files.into_iter().chain([meminfo]) {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        compute_available_bytes(root.path(), 4)
    }

    /// The paths in `files` are relative to `/sys/fs/cgroup`.
    fn compute_with_cgroups(mount: &str, own_group: &str, files: &[(&str, &str)]) -> u64 {
        let files = files
            .iter()
            .map(|&(name, text)| (format!("sys/fs/cgroup/{name}"), text));
        compute_with_files(files.chain([
            ("proc/self/mountinfo".into(), mount),
            ("proc/self/cgroup".into(), own_group),
        ]))
    }

    #[test]
    fn without_a_limit_the_machines_available_memory_applies() {
        let files = [("job/memory.max", "max\n")];
        assert_eq!(
            compute_with_cgroups(V2_MOUNT, "0::/job", &files),
            MACHINE_BYTES
        );
    }

    #[test]
    fn a_version_1_limit_at_the_mount_root_applies() {
        let files = [
            ("memory/memory.limit_in_bytes", "5000\n"),
            ("memory/memory.usage_in_bytes", "1000\n"),
        ];
        for own_group in [
            "5:cpu:/\n4:memory:/docker/abc\n0::/",
            "4:memory:/",
            "4:memory:/docker/abc/unseen",
        ] {
            assert_eq!(
                compute_with_cgroups(V1_MOUNT, own_group, &files),
                4000,
                "{own_group}"
            );
        }
    }

    #[test]
    fn a_parents_usage_counts_except_for_its_page_cache() {
        let files = [
            ("jobs/memory.max", "9000"),
            ("jobs/memory.current", "8500"),
            (
                "jobs/memory.stat",
                "anon 8000\nfile 500\nactive_file 200\ninactive_file 300\n",
            ),
            ("jobs/own/memory.max", "6000"),
            ("jobs/own/memory.current", "10"),
        ];
        assert_eq!(compute_with_cgroups(V2_MOUNT, "0::/jobs/own", &files), 1000);
    }

    #[test]
    fn memory_high_is_a_limit() {
        let files = [("memory.max", "max"), ("memory.high", "3000")];
        assert_eq!(compute_with_cgroups(V2_MOUNT, "0::/", &files), 3000);
    }

    #[test]
    fn soft_resource_limits_apply_after_current_mappings_and_thread_stacks() {
        let status = "VmPeak:\t  999999 kB\nVmSize:\t   40960 kB\nVmData:\t    8192 kB\n";
        for (data_size, address_space, expected) in [
            ("unlimited", "unlimited", MACHINE_BYTES),
            ("unlimited", "134217728", 70 << 20),
            ("134217728", "unlimited", 98 << 20),
            ("134217728", "1000", 0),
        ] {
            let limits = format!(
                "Max data size     {data_size}  unlimited  bytes\nMax address space {address_space}  unlimited  bytes\n"
            );
            let files = [
                ("proc/self/status".into(), status),
                ("proc/self/limits".into(), &*limits),
            ];
            assert_eq!(compute_with_files(files), expected, "{limits}");
        }
    }
}
