//! The verifier: its rules, and its place in a link.

#[path = "verify/examples.rs"]
mod examples;
#[path = "verify/programs.rs"]
mod programs;
mod support;

use examples::{DEBUG, RULES, examples, verify};
use irstream_engine::{Diagnostic, Input, Severity};
use support::{Folder, irstream};

#[test]
fn a_link_finds_the_faults_in_debug_info_that_the_verifier_does() {
    // These have no `!DI` node, or one that may be meant for another LLVM.
    let unchecked =
        ["cu = !{}", "(line: 1)", "scop:", "Type(tag: DW_TAG_base_type, scope", "-1, scope"];
    let unchecked = [&unchecked[..], &["!GenericDINode(tag: 0)", "DW_OP_GNU_entry_value"]].concat();
    let is_checked = |(rule, text): &(&str, String)| {
        let first = text.lines().next().unwrap();
        rule.starts_with("debug-") && !unchecked.iter().any(|part| first.contains(part))
    };
    let faulty: Vec<_> = examples().filter(is_checked).collect();
    assert!(faulty.len() > 50);
    for (rule, text) in faulty {
        let inputs = [text.as_bytes(), b"!0 = !{}"].map(|text| Input::reader("a.ll", text));
        let (mut output, mut rules) = (Vec::new(), Vec::new());
        let report = |found: Diagnostic| rules.push(found.rule);
        irstream_engine::link(inputs, &mut output, &Default::default(), report).unwrap();
        let is_left = verify(str::from_utf8(&output).unwrap()).contains(&(rule, Severity::Error));
        assert!(rules.contains(&rule) || !is_left, "{rule} in {text}");
    }
}

#[test]
fn every_rule_in_the_manual_has_an_example() {
    let rows = include_str!("../../docs/verifier.md").lines();
    let rules: Vec<_> = rows.filter_map(|row| row.strip_prefix("| `")?.split('`').next()).collect();
    assert!(rules.contains(&"dominance"));
    for rule in rules {
        let is_of_a_version = include_str!("verify/versions.txt").contains(&format!("\n[{rule} "));
        let is_of_a_program =
            include_str!("verify/programs.txt").contains(&format!("\n[{rule}]\n"));
        assert!(
            is_of_a_version || is_of_a_program || RULES.contains(&format!("\n[{rule}]\n")),
            "{rule}"
        );
    }
}

#[test]
fn an_intrinsic_gets_its_signature_or_the_nearest_name() {
    let call =
        |text: &str| irstream(&["verify"], format!("define void @f() {{ call {text} ret void }}"));
    call("i32 @llvm.abs.i32(i32 1)")
        .fails(1, "its type is `T (T, i1 immarg)`, where `T` is an integer");
    call("i32 @llvm.ctpopp.i32(i32 1)").fails(1, "the nearest name is `@llvm.ctpop`");
}

#[test]
fn what_llvm_22_does_not_upgrade_passes_for_the_versions_that_had_it() {
    let function = |declaration: &str, call: &str| {
        format!("declare {declaration}\ndefine void @f() {{ call {call} ret void }}")
    };
    let end = function(
        "i1 @llvm.coro.end(ptr, i1, token)",
        "i1 @llvm.coro.end(ptr null, i1 0, token none)",
    );
    let load =
        function("i64 @llvm.aarch64.ldxr.p0i8(i8*)", "i64 @llvm.aarch64.ldxr.p0i8(i8* null)");
    let target = function(
        "<16 x i8> @llvm.s390.vsumqf(<4 x i32>, <4 x i32>)",
        "<16 x i8> @llvm.s390.vsumqf(<4 x i32> poison, <4 x i32> poison)",
    );
    let dxil = "target datalayout = \"e-i1:32-i8:32\"".to_owned();
    for (text, old, default) in
        [(end, "19", 0), (load, "14", 0), (target, "14", 1), (dxil, "14", 0)]
    {
        let code = |words: &[&str]| irstream(&[&["verify"], words].concat(), &text).code;
        assert_eq!(
            [code(&["--llvm", old]), code(&[]), code(&["--llvm", "22"])],
            [0, default, 1],
            "{text}"
        );
    }
}

#[test]
fn a_text_that_is_cut_short_has_one_fault() {
    let text = format!(
        "define void @f() !dbg !95 {{\n  call void @g(), !dbg !96\n  ret void\n}}\n\
         declare void @g()\n{DEBUG}"
    );
    for cut in ["ret void", "declare", "(language", "\"a."] {
        let findings = verify(&text[..text.find(cut).unwrap() + cut.len()]);
        assert_eq!(findings, [("syntax", Severity::Error)], "{cut}");
    }
}

#[test]
fn long_chains_need_no_stack() {
    let chain =
        |link: fn(u32, u32) -> String| (1..30_000).map(|n| link(n, n - 1)).collect::<String>();
    let types = chain(|n, before| format!("%t{n} = type {{ %t{before} }}\n"));
    let aliases = chain(|n, before| format!("@a{n} = alias i8, ptr @a{before}\n"));
    let blocks = chain(|n, before| format!("br label %b{n}\nb{n}: %v{n} = add i8 %v{before}, 1\n"));
    let scopes = chain(|n, before| format!("!1000{n} = !DILexicalBlock(scope: !1000{before})\n"));
    let text = format!(
        "{types}%t0 = type {{}}\n{aliases}@a0 = global i8 0\n\
         define void @f(i8 %v0) !dbg !95 {{\n{blocks}\
         ret void, !dbg !DILocation(scope: !100029999)\n}}\n\
         {scopes}!10000 = !DILexicalBlock(scope: !95)\n{DEBUG}"
    );
    assert_eq!(verify(&text), []);
}

#[test]
fn linking_creates_no_fault_in_debug_info() {
    let folder = Folder::new();
    let caller =
        "declare void @g()\ndefine void @f() !dbg !95 {\n  call void @g()\n  ret void\n}\n";
    folder.write("caller.ll", format!("{caller}{DEBUG}"));
    folder.write("callee.ll", format!("define void @g() !dbg !95 {{\n  ret void\n}}\n{DEBUG}"));
    assert_eq!(folder.irstream(&["verify", "caller.ll", "callee.ll"], "").code, 0);

    let link = ["--verify-ir", "caller.ll", "callee.ll", "-o", "out.ll"];
    folder.irstream(&link, "").silent();
    assert!(folder.read("out.ll").contains("call void @g(), !dbg"));
}

#[test]
fn linking_can_create_a_fault() {
    // The ifunc follows the name of its resolver, which a later module gives another type.
    let folder = Folder::new();
    folder.write("a.ll", "@f = ifunc void (), ptr @r\ndefine ptr @r() {\n  ret ptr null\n}\n");
    folder.write("b.ll", "define i8 @r() {\n  ret i8 0\n}\n");
    assert_eq!(folder.irstream(&["verify", "a.ll", "b.ll"], "").code, 0);
    let link = ["--verify-ir", "a.ll", "--override", "b.ll", "-o", "out.ll"];
    folder.irstream(&link, "").fails(1, "after linking");
    assert!(!folder.path("out.ll").exists());
}

#[test]
fn a_failed_stage_keeps_the_warnings_and_leaves_the_output_alone() {
    let folder = Folder::new();
    folder.write("out.ll", "; as it was");
    let text = "declare vendorcc void @g()\ndefine i8 @f() {\n  ret i8 %x\n}\n";
    let run = folder.irstream(&["--verify-ir", "-o", "out.ll"], text);
    run.fails(1, "warning[unknown-convention]").fails(1, "error[undefined-value]").fails(1, "pars");
    assert_eq!(folder.read("out.ll"), "; as it was");
}

#[test]
fn a_warning_fails_no_link_and_is_given_once() {
    let text = "declare vendorcc void @g()\n";
    let run = irstream(&["--verify-ir", "--strip-debug"], text);
    assert_eq!(run.stderr.matches("warning[unknown-convention]").count(), 1, "{}", run.stderr);
    assert_eq!(run.ok(), text);
}
