//! Each module of `rules.txt` is a trial, named by its rule and its place under that rule.

mod examples;
#[path = "../support/mod.rs"]
mod support;

use std::collections::HashMap;

use examples::{examples, verify};
use irstream_engine::Severity;
use libtest_mimic::Arguments;
use support::{llvm_trial, tool, trial};

fn main() {
    let mut counts = HashMap::new();
    let mut trials = Vec::new();
    for (rule, text) in examples() {
        let count = counts.entry(rule).or_insert(0);
        *count += 1;
        let name = format!("{rule}/{count}");
        if rule != "unknown-convention" {
            let text = text.clone();
            trials.push(llvm_trial(&name, move || llvm_agrees(&text)));
        }
        trials.push(trial(&name, move || one_fault_gives_one_message(rule, &text)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn one_fault_gives_one_message(rule: &str, text: &str) {
    let mut rules: Vec<_> = verify(text).into_iter().map(|(rule, _)| rule).collect();
    if text.contains("@llvm.foo(") && rule != "unknown-intrinsic" {
        rules.retain(|&rule| rule != "unknown-intrinsic");
    }
    assert_eq!(rules, Vec::from_iter((rule != "valid").then_some(rule)), "{text}");
}

fn llvm_agrees(text: &str) {
    let llvm = tool("llvm-as-22", &["-disable-output"], text);
    let accepts = llvm.code == 0 && llvm.stderr.is_empty();
    let passes = verify(text).iter().all(|&(_, severity)| severity != Severity::Error);
    assert_eq!(passes, accepts, "{text}\n{}", llvm.stderr);
}
