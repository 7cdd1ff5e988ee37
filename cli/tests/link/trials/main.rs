//! The link tests that are data. Each program, row and script is a trial of its own, so that one
//! failure hides no other: `cargo test --test link_trials -- --include-ignored NAME` runs one.

#[path = "../modules.rs"]
mod modules;
mod programs;
mod rows;
mod scripts;
#[path = "../../support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};

use libtest_mimic::Arguments;

fn main() {
    let mut trials = programs::trials();
    trials.extend(rows::trials());
    trials.extend(scripts::trials());
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/link").join(name)
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}
