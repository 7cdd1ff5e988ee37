//! The rows of `rules.txt`, whose first lines give their form. A row is named by its line.

use libtest_mimic::Trial;

use crate::data;
use crate::modules::{assert_finished, assert_lines, link};
use crate::support::{assert_llvm_accepts, llvm_trial, trial};

pub(crate) fn trials() -> Vec<Trial> {
    let text = std::fs::read_to_string(data("rules.txt")).unwrap();
    let mut parts = text.split("\n===");
    let lines_in = |part: &str| part.matches('\n').count() + 1;
    let mut line = 1 + parts.next().map_or(0, lines_in);
    let mut trials = Vec::new();
    for part in parts {
        let name = format!("rules.txt:{line}");
        let row = part.to_owned();
        trials.push(trial(&name, move || assert_finished(&checked_output(&row))));
        let row = part.to_owned();
        trials.push(llvm_trial(&name, move || assert_llvm_accepts(checked_output(&row))));
        line += lines_in(part);
    }
    trials
}

/// Links the modules of `row`, and requires the lines that it lists.
fn checked_output(row: &str) -> String {
    let (arguments, rest) = row.split_once('\n').expect("the row has no modules");
    let (bodies, lines) = rest.split_once(">>>\n").expect("the row has no `>>>`");
    let arguments: Vec<_> = arguments.split_whitespace().collect();
    let output = link(&arguments, &bodies.split("---\n").collect::<Vec<_>>()).ok();
    for line in lines.lines() {
        match line.strip_prefix("not ") {
            Some(absent) => assert!(!output.contains(absent), "{absent:?} is in:\n{output}"),
            None => assert_lines(&output, &[line]),
        }
    }
    output
}
