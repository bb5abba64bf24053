//! Tests `--device`. The tests of `gpu` need an adapter, such as Mesa's lavapipe.

use std::fs;

use crate::{BOXBASE, CommandOutput, TestDirectory, get_repository_root};

/// Builds a table on `device`, and returns the name of the device that ran and the table's bytes.
fn build_table(directory: &TestDirectory, device: &str, arguments: &[&str]) -> (String, Vec<u8>) {
    let report = directory
        .run(&[&["build", "--json", "--device", device], arguments].concat())
        .parse_json();
    let bytes = fs::read(report["path"].as_str().unwrap()).unwrap();
    (report["device"].as_str().unwrap().into(), bytes)
}

#[test]
#[ignore = "needs a GPU adapter"]
fn tables_from_the_gpu_have_their_published_digests() {
    let openings = fs::read_to_string(get_repository_root().join("data/openings.tsv")).unwrap();
    for board in ["1x8", "2x4", "3x3"] {
        let (device, bytes) = build_table(&TestDirectory::new(), "gpu", &[board]);
        assert_ne!(device, "cpu");
        let row = openings
            .lines()
            .find(|row| row.starts_with(&format!("{board}\t")));
        assert_eq!(
            row.unwrap().split('\t').nth(4),
            Some(blake3::hash(&bytes).to_hex().as_str())
        );
    }
}

#[test]
#[ignore = "needs a GPU adapter"]
fn an_opening_build_on_the_gpu_resumes_from_the_grade_of_a_thin_table() {
    let directory = TestDirectory::new();
    build_table(&directory, "cpu", &["3x4", "--keep-every=4"]);
    let (device, actual) = build_table(&directory, "gpu", &["3x4", "--depth=6"]);
    assert_ne!(device, "cpu");
    let (device, expected) = build_table(&TestDirectory::new(), "cpu", &["3x4", "--depth=6"]);
    assert_eq!(device, "cpu");
    assert!(actual == expected);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn commands_print_the_same_on_both_devices() {
    let directory = TestDirectory::new();
    let commands: [&[&str]; 3] = [
        &["review", "3x3@-2/0,5,13,20,7,1,9", "--json"],
        &["explain", "2x4/0,3", "--json"],
        &["sample", "2x3", "-n", "20", "--seed", "1"],
    ];
    for command in commands {
        let [gpu, cpu] =
            ["gpu", "cpu"].map(|device| directory.run(&[command, &["--device", device]].concat()));
        assert!(gpu.succeeded, "{gpu:?}");
        assert_eq!(gpu.stdout, cpu.stdout);
    }
}

#[test]
fn without_an_adapter_only_the_device_named_by_the_user_fails() {
    let directory = TestDirectory::new();
    let run = |device: &str| {
        let mut command = directory.create_command(BOXBASE);
        // This value turns off all of wgpu's back ends that the program has.
        command
            .env("WGPU_BACKEND", "noop")
            .env("BOXBASE_DEVICE", device);
        CommandOutput::from(command.args(["query", "2x2"]).output().unwrap())
    };
    assert!(run("auto").succeeded);
    for (device, message) in [("gpu", "no GPU can be used"), ("cuda", "auto, cpu or gpu")] {
        let output = run(device);
        assert!(!output.succeeded);
        assert!(output.stderr.contains(message), "{output:?}");
    }
}
