//! Writes small modules, links them and checks the result.

use crate::support::{Run, irstream};

/// The text of a module called `name`, with a full header.
pub(crate) fn module(name: &str, body: &str) -> String {
    let target = "target datalayout = \"e\"\ntarget triple = \"x86_64-unknown-linux-gnu\"";
    format!("; ModuleID = '{name}'\nsource_filename = \"{name}.c\"\n{target}\n{body}\n")
}

/// Pastes modules with these bodies, called `m1`, `m2` and so on.
pub(crate) fn pasted(bodies: &[&str]) -> String {
    bodies.iter().zip(1..).map(|(body, number)| module(&format!("m{number}"), body)).collect()
}

pub(crate) fn link(arguments: &[&str], bodies: &[&str]) -> Run {
    irstream(arguments, pasted(bodies))
}

/// Requires each of `lines` to be a whole line of `text`, exactly once.
#[track_caller]
pub(crate) fn assert_lines(text: &str, lines: &[&str]) {
    for wanted in lines {
        let count = text.lines().filter(|line| line.trim() == *wanted).count();
        assert_eq!(count, 1, "{wanted:?} in:\n{text}");
    }
}

/// Requires `text` to be a sound module that a second run leaves alone.
#[track_caller]
pub(crate) fn assert_finished(text: &str) {
    irstream(&["verify", "--quiet"], text).silent();
    assert_eq!(irstream(&[], text).ok(), text);
}
