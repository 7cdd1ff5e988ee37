//! `verify --llvm N`, and what else decides the verifier's exit status.

mod support;

use std::ops::RangeInclusive;

use irstream_engine::{Diagnostic, Input, LlvmVersion, Severity, VerifyOptions, verify_with};
use support::{Folder, irstream, tool};

const EXAMPLES: &str = include_str!("verify/versions.txt");
const DEBUG: &str = include_str!("verify/debug.ll");

/// Each module of `versions.txt`, after its rule and the versions that read it.
fn examples() -> Vec<(&'static str, RangeInclusive<u32>, String)> {
    let mut examples = Vec::new();
    for section in EXAMPLES.split("\n\n[").skip(1) {
        let (head, lines) = section.split_once("]\n").unwrap();
        let (rule, versions) = head.split_once(' ').unwrap();
        let (first, last) = versions.split_once('-').unwrap();
        for line in lines.lines() {
            let (start, rest) = line.split_once("{{").unwrap_or((line, "}}"));
            let (choices, end) = rest.rsplit_once("}}").unwrap();
            let root = if line.starts_with("!0") { "!keep = !{!0}\n" } else { "" };
            let debug = if line.contains("!9") { DEBUG } else { "" };
            for choice in choices.split('|') {
                let text = format!("{start}{choice}{end}\n{root}{debug}");
                examples.push((rule, first.parse().unwrap()..=last.parse().unwrap(), text));
            }
        }
    }
    examples
}

fn errors(text: &str, llvm: Option<u32>) -> Vec<Diagnostic> {
    let mut options = VerifyOptions::default();
    options.llvm = llvm.map(|major| LlvmVersion::new(major).unwrap());
    let mut findings = Vec::new();
    let input = Input::reader("test.ll", text.as_bytes());
    verify_with([input], &options, |finding| findings.push(finding)).unwrap();
    findings.retain(|finding| finding.severity == Severity::Error);
    findings
}

#[test]
fn each_version_refuses_just_what_it_cannot_read() {
    for (rule, versions, text) in examples() {
        assert_eq!(errors(&text, None), [], "{text}");
        for major in 14..=22 {
            let errors = errors(&text, Some(major));
            assert_eq!(errors.is_empty(), versions.contains(&major), "{major}: {text}{errors:?}");
            assert!(errors.iter().all(|error| error.rule == rule), "{major}: {text}{errors:?}");
        }
    }
}

/// `IRSTREAM_LLVM_VERSIONS="15 16"` asks other versions, if their `llvm-as-N` is on `PATH`.
#[test]
#[ignore = "needs LLVM"]
fn llvm_agrees_on_every_example() {
    let majors = std::env::var("IRSTREAM_LLVM_VERSIONS").unwrap_or("14 19 22".into());
    let ask = |major: u32| {
        for (_, versions, text) in examples() {
            let llvm = tool(format!("llvm-as-{major}"), &["-disable-output"], &text);
            let accepts = llvm.code == 0 && llvm.stderr.is_empty();
            assert_eq!(accepts, versions.contains(&major), "{major}: {text}{}", llvm.stderr);
        }
    };
    std::thread::scope(|scope| {
        for major in majors.split(' ') {
            scope.spawn(move || ask(major.parse().unwrap()));
        }
    });
}

#[test]
fn a_feature_is_reported_at_its_first_use_with_its_versions() {
    let text = "@a = global i8 mul (i8 1, i8 1)\n@b = global ptr null\n@c = global ptr null\n";
    let said = |major| -> Vec<_> {
        errors(text, Some(major)).into_iter().map(|it| (it.place.line, it.message)).collect()
    };
    assert_eq!(said(14), [(2, "LLVM 14 cannot read `ptr`, which came with LLVM 15".into())]);
    let removed = "LLVM 21 cannot read `mul` as a constant expression, which ended with LLVM 20";
    assert_eq!(said(21), [(1, removed.into())]);
}

#[test]
fn the_option_takes_only_versions_that_are_known() {
    let text = "@g = global ptr null\n";
    irstream(&["verify", "--llvm", "15"], text).silent();
    irstream(&["verify", "--llvm", "14"], text).fails(1, "error[llvm-version]");
    for unknown in ["13", "23", "14.0", "x"] {
        irstream(&["verify", "--llvm", unknown], text).fails(2, "from 14 to 22");
    }
}

#[test]
fn a_warning_fails_when_denied_or_when_no_llvm_would_read_it() {
    let text = "declare vendorcc void @f()\n";
    irstream(&["verify"], text).fails(0, "warning[unknown-convention]");
    irstream(&["verify", "--deny-warnings"], text).fails(1, "warning[unknown-convention]");
    assert_eq!(irstream(&["verify", "--deny-warnings", "--quiet"], text).code, 1);
    irstream(&["verify", "--llvm", "22"], text).fails(1, "error[unknown-convention]");
    irstream(&["verify", "--deny-warnings"], "declare void @f()\n").silent();
}

#[test]
fn files_that_cannot_be_read_hide_no_later_fault() {
    let folder = Folder::new();
    folder.write("object.o", b"\x7FELF\x02\x01").write("bad.ll", "@g = global ptr @missing\n");
    let run = folder.irstream(&["verify", "absent.ll", "object.o", ".", "bad.ll"], "");
    let run = run.fails(2, "cannot read absent.ll").fails(2, "error[not-ir]");
    run.fails(2, "cannot read .").fails(2, "error[undefined-symbol]").fails(2, "4 errors");
    folder.irstream(&["verify", "object.o", "bad.ll"], "").fails(1, "error[undefined-symbol]");
}
