//! `--dwarf`, `--repair-debug` and `--strip-debug`. Exact outputs are in `cases/debug`.

#[path = "../support/mod.rs"]
mod support;

mod damage;
mod linking;
mod text;
mod tools;

use std::fs;

/// The inputs in `cases/debug` whose names start with `prefix`.
fn cases(prefix: &str) -> Vec<String> {
    let folder = glob::Pattern::escape(env!("CARGO_MANIFEST_DIR"));
    let paths = glob::glob(&format!("{folder}/tests/cases/debug/{prefix}*.ll")).unwrap();
    let texts: Vec<_> = paths.map(|path| fs::read_to_string(path.unwrap()).unwrap()).collect();
    assert!(!texts.is_empty());
    texts
}

/// The cases that parse, but for the one whose debug info cannot be mended.
fn sound_cases() -> Vec<String> {
    let prefixes = ["dwarf", "strip", "repair-calls", "repair-no"];
    prefixes.into_iter().flat_map(cases).collect()
}

const OPTION_SETS: [&[&str]; 5] = [
    &["--strip-debug"],
    &["--repair-debug"],
    &["--dwarf"],
    &["--strip-debug", "--dwarf"],
    &["--split-structs", "--dwarf"],
];
