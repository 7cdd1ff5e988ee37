//! Random programs, with `llvm-link` as the oracle.

use crate::support::{Folder, IRSTREAM};

#[test]
#[ignore = "needs LLVM"]
fn random_programs_mean_what_llvm_link_makes_of_them() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/link/differential.py");
    let run = Folder::new().tool("python3", &[script, IRSTREAM, "1", "60"], "");
    println!("{}", run.text());
    assert!(run.ok().contains(": agrees"));
}
