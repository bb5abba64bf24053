//! Formats durations, counts and sizes for people.

/// Formats a duration to about two digits, as in `40 ms`, `3.5 s` or `12 days`.
pub fn duration(seconds: f64) -> String {
    const UNITS: [(f64, &str); 6] = [
        (31_557_600.0, "years"),
        (86_400.0, "days"),
        (3600.0, "hours"),
        (60.0, "minutes"),
        (1.0, "s"),
        (0.001, "ms"),
    ];
    let (size, unit) = UNITS
        .into_iter()
        .find(|&(size, _)| seconds >= if size > 1.0 { 2.0 * size } else { size })
        .unwrap_or(UNITS[5]);
    format!("{} {unit}", count(seconds / size))
}

/// Formats a number to about two digits, as in `3.5`, `120` or `1.1e9`.
pub fn count(number: f64) -> String {
    match number {
        1e5.. => format!("{number:.1e}"),
        10.0.. => format!("{number:.0}"),
        _ => ((number * 10.0).round() / 10.0).to_string(),
    }
}

/// Formats a size on disk in powers of 1000, as in `1.4 MB`.
pub fn disk(bytes: u64) -> String {
    format_size(bytes, 1000, ["kB", "MB", "GB", "TB", "PB", "EB"])
}

/// Formats a size in memory in powers of 1024, as in `4.0 GiB`.
pub fn memory(bytes: u64) -> String {
    format_size(bytes, 1024, ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"])
}

fn format_size(bytes: u64, base: u64, units: [&str; 6]) -> String {
    match bytes.max(1).ilog(base) {
        0 => format!("{bytes} B"),
        power => format!(
            "{:.1} {}",
            bytes as f64 / base.pow(power) as f64,
            units[power as usize - 1]
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_the_largest_unit_that_fits() {
        assert_eq!(
            [0, 999, 1000, 1_388_380, u64::MAX].map(disk),
            ["0 B", "999 B", "1.0 kB", "1.4 MB", "18.4 EB"]
        );
        assert_eq!([1023, 4 << 30].map(memory), ["1023 B", "4.0 GiB"]);
    }
}
