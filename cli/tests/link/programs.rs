//! Small programs that linkers get wrong. `expect` says `run N`, `valid` or `error WORD`.

use std::fs;
use std::path::Path;

use crate::assert_finished;
use crate::support::{Folder, assert_llvm_accepts, irstream, tool};

/// Calls `check` with each way of linking each program that links, and any exit code of its.
fn each_output(check: impl Fn(&str, Option<i32>)) {
    let programs = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/link/programs");
    for program in fs::read_dir(programs).unwrap().map(|entry| entry.unwrap().path()) {
        println!("{}", program.display());
        let mut files: Vec<_> =
            fs::read_dir(&program).unwrap().map(|entry| entry.unwrap().path()).collect();
        files.retain(|file| file.extension().is_some_and(|extension| extension == "ll"));
        files.sort();
        let stream: Vec<u8> = files.iter().flat_map(|file| fs::read(file).unwrap()).collect();
        let expected = fs::read_to_string(program.join("expect")).unwrap();
        let (kind, value) = expected.trim().split_once(' ').unwrap_or_default();
        if kind == "error" {
            irstream(&[], stream).fails(1, value);
            continue;
        }
        let folder = Folder::new();
        let files = files.iter().map(|file| file.to_str().unwrap());
        folder.irstream(&files.chain(["-o", "out.ll"]).collect::<Vec<_>>(), "").ok();
        for output in [irstream(&[], stream).ok(), folder.read("out.ll")] {
            check(&output, value.parse().ok());
        }
    }
}

#[test]
fn each_program_links_or_is_refused() {
    each_output(|output, _| assert_finished(output));
}

#[test]
#[ignore = "needs LLVM"]
fn each_program_runs() {
    each_output(|output, code| match code {
        Some(code) => assert_eq!(tool("lli-22", &[], output).code, code),
        None => assert_llvm_accepts(output),
    });
}
