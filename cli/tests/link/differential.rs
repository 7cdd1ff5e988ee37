//! Random programs, with LLVM's tools as the oracles.

use crate::support::{Folder, IRSTREAM};

/// Runs `count` seeds from `first`, which take turns among the `comparisons`, and returns the tally.
fn compare(comparisons: &str, first: &str, count: &str) -> String {
    let package = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/link/differential");
    let run = Folder::new().tool("python3", &[package, comparisons, IRSTREAM, first, count], "");
    println!("{}", run.text());
    run.ok()
}

#[test]
#[ignore = "needs LLVM"]
fn random_programs_mean_what_llvm_link_makes_of_them() {
    assert!(compare("plain", "1", "60").contains(": agrees"));
}

#[test]
#[ignore = "needs LLVM"]
fn random_programs_keep_what_llvm_keeps_of_them() {
    let tally = compare("prune,export,extract", "1", "60");
    for comparison in ["prune", "export", "extract"] {
        assert!(tally.contains(&format!("{comparison}: agrees")));
    }
}

#[test]
#[ignore = "needs LLVM"]
fn random_programs_behave_in_parts_as_they_do_whole() {
    assert!(compare("split", "1", "16").contains("split: agrees, with a program that runs"));
}
