//! Output flows while input is still open.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use crate::support::IRSTREAM;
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
        let text = module("a", "@a = global ptr null, !n !0\n!0 = !{}") + "; ModuleID = 'b'\n";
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
