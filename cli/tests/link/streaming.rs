//! Output flows while input is still open.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use crate::support::{Folder, IRSTREAM};
use crate::{module, pasted};

pub(crate) fn start(arguments: &[&str]) -> Child {
    let mut command = Command::new(IRSTREAM);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

#[test]
fn a_module_is_written_once_the_next_is_seen_to_start() {
    for threads in ["1", "2"] {
        let mut child = start(&["--threads", threads]);
        let text = module("a", "@a = global i8 0, !n !0\n!0 = !{}") + "; ModuleID = 'b'\n";
        child.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap() == "!0 = !{}"));
        assert!(child.wait_with_output().unwrap().status.success());
    }
}

#[test]
fn a_refusal_does_not_wait_for_the_end_of_the_input() {
    let mut child = start(&[]);
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(pasted(&["@a = global i8 0", "@a = global i8 0", ""]).as_bytes()).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let body = |module| {
        (0..4000)
            .map(|n| format!("@g{module}.{n} = weak global i8 0, !n !{n}\n!{n} = !{{}}\n"))
            .collect::<String>()
    };
    let folder = Folder::new();
    folder.write("all.ll", pasted(&[&body(1), &body(2), &body(1)]));
    let [one, two] =
        ["1", "2"].map(|threads| folder.irstream(&["--threads", threads, "all.ll"], "").silent());
    assert!(one == two && one.contains("@g2.3999 = weak global i8 0, !n !7999\n"));
}
