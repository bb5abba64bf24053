//! Rebuilds the crate when a file is added to `page/`, which is embedded as a directory.

fn main() {
    println!("cargo::rerun-if-changed=page");
}
