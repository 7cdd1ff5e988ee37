//! What a link with no option does to debug info.

use crate::support::{assert_llvm_accepts, irstream, tool};

const CLANG: &str = "clang version 22.1.8";

/// A module with this `code`, whose `!3` is a subprogram and whose `!4` is a location in it.
fn module(name: &str, producer: &str, code: &str) -> String {
    format!(
        r#"; ModuleID = '{name}'
{code}
!llvm.dbg.cu = !{{!0}}
!llvm.module.flags = !{{!2}}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, producer: "{producer}", emissionKind: FullDebug)
!1 = !DIFile(filename: "{name}.c", directory: "/")
!2 = !{{i32 2, !"Debug Info Version", i32 3}}
!3 = distinct !DISubprogram(name: "{name}", file: !1, line: 7, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 8, scope: !3)
!5 = !DISubroutineType(types: !{{null}})
"#
    )
}

fn callee() -> String {
    module("callee", CLANG, "define void @callee() !dbg !3 {\n  ret void, !dbg !4\n}")
}

/// Each `^` is where a call lacks its location.
const CALLER: &str = r#"declare void @callee()
declare void @llvm.donothing()
define void @caller() personality i8* null !dbg !3 {
  call void @callee()^ ; , !dbg !0
  call void @callee()^ call void @callee(), !dbg !4
  call void @llvm.donothing()
  call void @callee(
  ) nounwind [ "deopt"(i8 1) ]^, !annotation !{!"a"}
  invoke void @callee()
          to label %done unwind label %pad^
pad:
  %caught = landingpad i32 cleanup
  br label %done
done:
  ret void, !dbg !4
}
define void @plain() {
  call void @callee()
  ret void
}"#;

fn caller(producer: &str) -> String {
    module("caller", producer, &CALLER.replace('^', ""))
}

#[test]
fn a_trusted_producer_s_calls_get_a_location_in_a_merge() {
    let linked = irstream(&[], callee() + &caller(CLANG)).silent();
    let code = &CALLER[CALLER.find("define").unwrap()..];
    let located = code.replace('^', ", !dbg !DILocation(line: 0, scope: !3)");
    assert!(linked.contains(&located.replace("!3", "!9").replace("!4", "!10")), "{linked}");
    irstream(&["verify", "--quiet"], &linked).silent();

    let again = irstream(&[], linked + "; ModuleID = 'more'\n@more = global i8 0\n").silent();
    assert_eq!(again.matches("line: 0").count(), CALLER.matches('^').count());
    assert_eq!(irstream(&[], caller(CLANG)).silent(), caller(CLANG));
}

#[test]
fn no_producer_s_intrinsic_gets_a_location() {
    for producer in [CLANG, "toy"] {
        let linked = irstream(&[], caller(producer) + &callee()).silent();
        assert!(linked.contains("  call void @llvm.donothing()\n"), "{linked}");
        irstream(&["verify", "--quiet"], &linked).silent();
    }
}

#[test]
fn a_name_that_only_contains_a_trusted_one_is_checked() {
    let faulty = |producer| caller(producer).replace("line: 8, scope: !3", "line: 8, scope: !1");
    let run = irstream(&[], faulty("toy, like clang version 22.1.8") + &callee());
    assert_eq!(run.fails(0, "is dropped").text().matches("!DICompileUnit").count(), 1);
    irstream(&[], faulty("Debian clang version 22.1.8") + &callee()).silent();
}

#[test]
#[ignore = "needs LLVM"]
fn every_llvm_keeps_the_debug_info_of_located_calls() {
    for options in [&[][..], &["--prune"], &["--export", "caller"]] {
        let linked = irstream(options, callee() + &caller(CLANG)).silent();
        assert_llvm_accepts(&linked);
        for opt in ["opt-14", "opt-19", "opt-22"] {
            assert!(tool(opt, &["-S"], &linked).silent().contains("!DILocation(line: 0,"));
        }
    }
}

/// A method as LDC writes it, with no declaration.
fn method() -> String {
    let code = "define void @get() !dbg !3 {\n  ret void, !dbg !4\n}";
    module("get", "LDC 1.30.0", code).replace("file: !1, line: 7", "scope: !6, file: !1, line: 7")
        + "!6 = !DICompositeType(tag: DW_TAG_class_type, name: \"Box\", identifier: \"C3Box\")\n"
}

#[test]
fn a_method_with_no_declaration_is_warned_of_and_mended() {
    irstream(&["verify"], method()).fails(0, "warning[debug-declaration]");
    for (options, others) in [(&[][..], callee()), (&["--repair-debug"], String::new())] {
        let mended = irstream(options, method() + &others).silent();
        assert!(mended.contains("unit: !0, declaration: !7)"), "{mended}");
        irstream(&["verify", "--quiet", "--deny-warnings"], mended).silent();
    }
}

#[test]
#[ignore = "needs LLVM"]
fn every_llvm_keeps_a_mended_method_in_its_class() {
    let linked = irstream(&[], method() + &callee()).silent();
    for opt in ["opt-14", "opt-19", "opt-22"] {
        assert_eq!(tool(opt, &["-S"], &linked).silent().matches("!DICompileUnit").count(), 2);
    }
    let object = tool("llc-22", &["-filetype=obj"], &linked).stdout;
    tool("llvm-dwarfdump-22", &["--verify", "--quiet", "-"], &object).silent();
    let class =
        tool("llvm-dwarfdump-22", &["--name=Box", "--show-children", "-"], &object).silent();
    assert!(class.contains("DW_AT_name\t(\"get\")"), "{class}");
}

#[test]
fn help_never_advises_an_option_that_was_given() {
    // With two units of one file, nothing says which of them the subprogram belongs to.
    let second =
        "!6 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: NoDebug)\n";
    let text = caller("toy").replace(", unit: !0", "").replace("!{!0}", "!{!0, !6}") + second;
    let text = text + &callee();
    irstream(&[], &text).fails(0, "`--repair-debug`");
    for (options, code) in
        [(&["--repair-debug"][..], 0), (&["--dwarf"], 0), (&["--repair-debug", "--verify-ir"], 1)]
    {
        let run = irstream(options, &text).fails(code, "needs a `unit`");
        assert!(!run.stderr.contains("--repair-debug"), "{}", run.stderr);
    }
}
