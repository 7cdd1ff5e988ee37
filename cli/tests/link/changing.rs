//! An input that changes during a run is an error, in whatever way it is read.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use crate::support::{Folder, IRSTREAM, Run};
use crate::{module, pasted};

const CHANGED: &str = "it changed while it was being read";

/// Links `first`, then a large file, and calls `change` while a full pipe holds the run up.
fn link_and(folder: &Folder, first: &str, change: impl FnOnce()) -> Run {
    folder.write("last.ll", large("last", 0));
    // The clock of a file system may be too coarse to tell two quick writes apart.
    let input = File::options().write(true).open(folder.path("input")).unwrap();
    input.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let mut command = Command::new(IRSTREAM);
    command.args(["--threads", "1", first, "last.ll"]).current_dir(folder.path(""));
    command.stdin(File::open(folder.path("input")).unwrap());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    change();
    let done = child.wait_with_output().unwrap();
    let stderr = String::from_utf8(done.stderr).unwrap();
    Run { code: done.status.code().unwrap(), stdout: done.stdout, stderr }
}

/// Pasted modules, which are more than a pipe holds.
fn large(name: &str, version: u8) -> String {
    let filler = "x".repeat(20_000);
    let body = |number| {
        format!(
            "@{name}{number} = global {{i8, [20000 x i8]}} {{i8 {version}, [20000 x i8] c\"{filler}\"}}"
        )
    };
    let bodies: Vec<_> = (0..150).map(body).collect();
    pasted(&Vec::from_iter(bodies.iter().map(String::as_str)))
}

fn small(version: u8) -> String {
    module("small", &format!("@small = global i8 {version}"))
}

fn member_header(name: &str, size: usize) -> String {
    format!("{name:<16}{:<12}{:<6}{:<6}{:<8}{size:<10}`\n", 0, 0, 0, 644)
}

/// Requires the link of `first` to fail when `input` is overwritten with its second version.
#[track_caller]
fn assert_noticed(folder: &Folder, first: &str, name: &str, text: impl Fn(u8) -> Vec<u8>) {
    folder.write("input", text(1));
    let overwrite = || {
        let mut input = File::options().write(true).open(folder.path("input")).unwrap();
        input.write_all(&text(2)).unwrap();
    };
    link_and(folder, first, overwrite).fails(2, &format!("cannot read {name}: {CHANGED}"));
}

#[test]
fn text_of_any_size_and_encoding() {
    let folder = Folder::new();
    for text in [small, |version| large("g", version)] {
        let marked = |version| format!("\u{FEFF}{}", text(version));
        let wide = |version| marked(version).encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_noticed(&folder, "input", "input", |version| text(version).into());
        assert_noticed(&folder, "input", "input", |version| marked(version).into());
        assert_noticed(&folder, "input", "input", wide);
        assert_noticed(&folder, "-", "<stdin>", |version| text(version).into());
    }
}

#[test]
fn an_archive() {
    assert_noticed(&Folder::new(), "input", "input", |version| {
        let text = small(version);
        format!("!<arch>\n{}{text}", member_header("a.ll/", text.len())).into()
    });
}

#[test]
fn a_member_of_a_thin_archive() {
    let folder = Folder::new();
    folder.write("thin.a", format!("!<thin>\n{}", member_header("input/", small(1).len())));
    assert_noticed(&folder, "thin.a", "thin.a(input) at input", |version| small(version).into());
}

#[cfg(unix)]
#[test]
fn a_file_may_be_linked_to_or_removed_but_not_replaced() {
    let folder = Folder::new();
    let input = folder.path("input");
    let remove = || {
        fs::hard_link(&input, folder.path("link")).unwrap();
        fs::remove_file(&input).unwrap();
    };
    let output = link_and(folder.write("input", small(1)), "input", remove).silent();
    crate::assert_lines(&output, &["@small = global i8 1"]);
    let replace = || fs::rename(folder.write("new", small(2)).path("new"), &input).unwrap();
    link_and(folder.write("input", small(1)), "input", replace).fails(2, CHANGED);
}
