//! Runs the `boxbase` binary as a user would.

mod batch;
mod cases;
#[cfg(unix)]
mod docs;
mod explain;
mod gpu;
mod grading;
mod help;
mod locations;
#[cfg(target_os = "linux")]
mod memory;
mod query;
mod review;
mod stats;
mod tables;
mod verify;

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const BOXBASE: &str = env!("CARGO_BIN_EXE_boxbase");

fn get_repository_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A temporary working directory with no tables.
struct TestDirectory(TempDir);

impl TestDirectory {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn write_file(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), content).unwrap();
    }

    fn create_command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .env("BOXBASE_TABLES", self.0.path().join("tables"));
        command
            .env_remove("CLICOLOR_FORCE")
            .env_remove("BOXBASE_DEVICE");
        command
    }

    fn run(&self, arguments: &[&str]) -> CommandOutput {
        self.run_with_input(arguments, "")
    }

    fn run_with_input(&self, arguments: &[&str], input: impl Into<Vec<u8>>) -> CommandOutput {
        let mut command = assert_cmd::Command::from_std(self.create_command(BOXBASE));
        command
            .args(arguments)
            .write_stdin(input)
            .output()
            .unwrap()
            .into()
    }
}

#[derive(Debug)]
struct CommandOutput {
    succeeded: bool,
    stdout: String,
    stderr: String,
}

impl From<std::process::Output> for CommandOutput {
    fn from(output: std::process::Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self {
            succeeded: output.status.success(),
            stdout,
            stderr,
        }
    }
}

impl CommandOutput {
    #[track_caller]
    fn parse_json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }

    fn parse_json_lines(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}
