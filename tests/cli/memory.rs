//! Measures the peak resident memory of a child process through `/proc`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::time::Duration;
use std::{fs, thread};

use crate::{BOXBASE, CommandOutput, TestDirectory};

/// The resident code of a release build, in bytes. The unoptimised program under test maps about twice
/// as much, and that amount varies with the page cache.
const RELEASE_CODE_BYTES: u64 = 10 << 20;

/// Returns the peak resident memory of `child` in bytes, or `None` once it has exited. Mapped files
/// count as at most [`RELEASE_CODE_BYTES`].
pub fn read_peak_memory(child: &Child) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).ok()?;
    let read_bytes = |field: &str| {
        let kibibytes = status.split_once(field)?.1.split_whitespace().next()?;
        Some(kibibytes.parse::<u64>().unwrap() << 10)
    };
    Some(read_bytes("VmHWM:")? - read_bytes("RssFile:")?.saturating_sub(RELEASE_CODE_BYTES))
}

/// Runs `boxbase`, and returns its output and the last peak memory that was read, in bytes.
pub fn run_with_peak_memory(directory: &TestDirectory, arguments: &[&str]) -> (CommandOutput, u64) {
    let mut command = directory.create_command(BOXBASE);
    command
        .args(arguments)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut peak_bytes = None;
    while child.try_wait().unwrap().is_none() {
        peak_bytes = read_peak_memory(&child).or(peak_bytes);
        thread::sleep(Duration::from_millis(1));
    }
    (
        child.wait_with_output().unwrap().into(),
        peak_bytes.unwrap(),
    )
}

#[test]
fn the_player_stays_within_its_memory_limit_on_many_threads() {
    // This 12x12 position has 14 safe lines left, so the player runs playouts.
    const POSITION: &str = "12x12:110111110001111011001011000000001001010001000010011000011000010100001111001011100000010000000100000000011011011011000011000110000100111001110011110010001000000100010110010101001001001101101101100100110101001110001111001011101001010010110101011101111010110101011101101101000010100110100100101010101000001010101101";
    let directory = TestDirectory::new();
    let mut command = directory.create_command(BOXBASE);
    command.args([
        "agent",
        "--memory",
        "64M",
        "--threads",
        "32",
        "--budget",
        "3",
    ]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    writeln!(child.stdin.as_ref().unwrap(), "{POSITION}").unwrap();
    let mut reply = String::new();
    BufReader::new(child.stdout.take().unwrap())
        .read_line(&mut reply)
        .unwrap();
    let peak_bytes = read_peak_memory(&child).unwrap();
    assert!(child.wait().unwrap().success());
    assert!(reply.contains(r#""exact":false"#), "{reply}");
    assert!(peak_bytes < 64 << 20, "{} MiB", peak_bytes >> 20);
}
