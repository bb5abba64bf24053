//! The `boxbase` program.

fn main() -> std::process::ExitCode {
    boxbase::run(std::env::args_os())
}
