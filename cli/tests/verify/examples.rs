//! The modules of `rules.txt`.

use irstream_engine::{Input, Severity};

pub(crate) const RULES: &str = include_str!("rules.txt");
pub(crate) const DEBUG: &str = include_str!("debug.ll");

/// Each module of `rules.txt`, after the rule that it breaks.
pub(crate) fn examples() -> impl Iterator<Item = (&'static str, String)> {
    RULES.split("\n\n[").skip(1).flat_map(|section| {
        let (rule, modules) = section.split_once("]\n").unwrap();
        modules.lines().map(move |line| {
            let root = if line.starts_with("!0") { "!keep = !{!0}\n" } else { "" };
            (rule, format!("{line}\n{root}{}", if line.contains("!9") { DEBUG } else { "" }))
        })
    })
}

/// The rule and the severity of each finding.
pub(crate) fn verify(text: &str) -> Vec<(&'static str, Severity)> {
    let mut findings = Vec::new();
    let input = Input::reader("test.ll", text.as_bytes());
    irstream_engine::verify([input], |found| findings.push((found.rule, found.severity))).unwrap();
    findings
}
