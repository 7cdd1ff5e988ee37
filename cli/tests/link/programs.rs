//! Small programs that linkers get wrong. Each is a folder of modules, with these files:
//!
//! | file | holds |
//! |---|---|
//! | `expect` | `run N` for the exit code under `lli`, `valid`, or `error WORD`. |
//! | `flags` | Options for irstream. |
//! | `pipe` | What a pipe does in place of the exact result: `refuses WORD` or `warns WORD`. |
//! | `check.sh` | A further test of the output, which is its argument. |

use std::fs;
use std::path::{Path, PathBuf};

use crate::assert_finished;
use crate::support::{Folder, assert_llvm_accepts, irstream, tool};

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    files.sort();
    files
}

fn tests(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/link").join(name)
}

/// One way of linking one program.
struct Linked<'a> {
    text: String,
    exit_code: Option<i32>,
    script: Option<&'a Path>,
}

fn each_output(check: impl Fn(Linked)) {
    for program in files_in(&tests("programs")) {
        println!("{}", program.display());
        let read = |name| fs::read_to_string(program.join(name)).unwrap_or_default();
        let (expected, flags, pipe) = (read("expect"), read("flags"), read("pipe"));
        let (kind, value) = expected.trim().split_once(' ').unwrap_or_default();
        let mut files = files_in(&program);
        files.retain(|file| file.extension().is_some_and(|extension| extension == "ll"));
        let stream: Vec<u8> = files.iter().flat_map(|file| fs::read(file).unwrap()).collect();
        let mut arguments: Vec<_> = flags.split_whitespace().collect();
        let piped = irstream(&arguments, stream);
        if kind == "error" {
            piped.fails(1, value);
            continue;
        }
        let (folder, script) = (Folder::new(), program.join("check.sh"));
        let (exit_code, script) = (value.parse().ok(), script.exists().then_some(&*script));
        arguments.extend(files.iter().map(|file| file.to_str().unwrap()).chain(["-o", "out.ll"]));
        folder.irstream(&arguments, "").ok();
        check(Linked { text: folder.read("out.ll"), exit_code, script });
        match pipe.trim().split_once(' ') {
            Some(("refuses", word)) if piped.code != 0 => drop(piped.fails(1, word)),
            Some(("warns", word)) if piped.stderr.contains(word) => {
                check(Linked { text: piped.ok(), exit_code, script: None })
            }
            _ => check(Linked { text: piped.ok(), exit_code, script }),
        }
    }
}

#[test]
fn each_program_links_or_is_refused() {
    each_output(|linked| assert_finished(&linked.text));
}

#[test]
#[ignore = "needs LLVM"]
fn each_program_runs() {
    each_output(|Linked { text, exit_code, script }| {
        match exit_code {
            Some(code) => assert_eq!(tool("lli-22", &[], &text).code, code),
            None => assert_llvm_accepts(&text),
        }
        if let Some(script) = script.and_then(Path::to_str) {
            Folder::new().write("out.ll", text).tool("sh", &[script, "out.ll"], "").ok();
        }
    });
}

#[test]
#[ignore = "needs LLVM"]
fn each_script_succeeds() {
    let binary = format!("IRSTREAM={}", crate::support::IRSTREAM);
    for script in files_in(&tests("scripts")) {
        println!("{}", script.display());
        let arguments = [&binary, "bash", "-eo", "pipefail", script.to_str().unwrap()];
        Folder::new().tool("env", &arguments, "").ok();
    }
}

#[test]
#[ignore = "needs LLVM"]
fn random_programs_mean_what_llvm_link_makes_of_them() {
    let script = tests("differential.py");
    let arguments = [script.to_str().unwrap(), crate::support::IRSTREAM, "1", "60"];
    let run = Folder::new().tool("python3", &arguments, "");
    println!("{}", run.text());
    assert!(run.ok().contains(": agrees"));
}
