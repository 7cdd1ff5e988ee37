//! Small programs that linkers get wrong. Each is a folder of modules, with these files:
//!
//! | file | holds |
//! |---|---|
//! | `expect` | `run N` for the exit code under `lli`, `valid`, or `error WORD`. |
//! | `flags` | Options for irstream. |
//! | `pipe` | What a pipe does in place of the exact result: `refuses WORD` or `warns WORD`. |
//! | `check.sh` | A further test of the output, which is its argument. |

use std::fs;
use std::path::Path;

use libtest_mimic::Trial;

use crate::modules::assert_finished;
use crate::support::{Folder, assert_llvm_accepts, irstream, llvm_trial, tool, trial};
use crate::{data, files_in};

pub(crate) fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for program in files_in(&data("programs")) {
        let name = format!("programs/{}", program.file_name().unwrap().display());
        if !read(&program, "expect").starts_with("error ") {
            let program = program.clone();
            trials.push(llvm_trial(&name, move || each_output(&program, run)));
        }
        let check = |linked: Linked| assert_finished(&linked.text);
        trials.push(trial(&name, move || each_output(&program, check)));
    }
    trials
}

/// One way of linking one program.
struct Linked<'a> {
    text: String,
    exit_code: Option<i32>,
    script: Option<&'a Path>,
}

fn read(program: &Path, name: &str) -> String {
    fs::read_to_string(program.join(name)).unwrap_or_default()
}

fn each_output(program: &Path, check: impl Fn(Linked)) {
    let expected = read(program, "expect");
    let (kind, value) = expected.trim().split_once(' ').unwrap_or_default();
    let mut files = files_in(program);
    files.retain(|file| file.extension().is_some_and(|extension| extension == "ll"));
    let stream: Vec<u8> = files.iter().flat_map(|file| fs::read(file).unwrap()).collect();
    let flags = read(program, "flags");
    let mut arguments: Vec<_> = flags.split_whitespace().collect();
    let piped = irstream(&arguments, stream);
    if kind == "error" {
        piped.fails(1, value);
        return;
    }
    let folder = Folder::new();
    let exit_code = value.parse().ok();
    let script = program.join("check.sh");
    let script = script.exists().then_some(&*script);
    arguments.extend(files.iter().map(|file| file.to_str().unwrap()).chain(["-o", "out.ll"]));
    folder.irstream(&arguments, "").ok();
    check(Linked { text: folder.read("out.ll"), exit_code, script });
    match read(program, "pipe").trim().split_once(' ') {
        Some(("refuses", word)) if piped.code != 0 => drop(piped.fails(1, word)),
        Some(("warns", word)) if piped.stderr.contains(word) => {
            check(Linked { text: piped.ok(), exit_code, script: None })
        }
        _ => check(Linked { text: piped.ok(), exit_code, script }),
    }
}

fn run(Linked { text, exit_code, script }: Linked) {
    match exit_code {
        Some(code) => assert_eq!(tool("lli-22", &[], &text).code, code),
        None => assert_llvm_accepts(&text),
    }
    if let Some(script) = script.and_then(Path::to_str) {
        Folder::new().write("out.ll", text).tool("sh", &[script, "out.ll"], "").ok();
    }
}
