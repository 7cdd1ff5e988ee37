//! Output flows while input is still open.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use crate::support::{Folder, IRSTREAM, irstream};
use crate::{assert_lines, link, module, pasted};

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

const CALLER: &str = "declare void @f(i8*)\n@p = global void (i8*)* @f";
const CALLEE: &str = "define void @f(i16* %p) {\n  ret void\n}";
const CAST: &str = "@p = global void (i8*)* bitcast (void (i16*)* @f to void (i8*)*)";

/// A variable that is more than a pipe keeps in a draft.
fn ballast() -> String {
    format!("@ballast = global [17000000 x i8] c\"{}\"", "x".repeat(17_000_000))
}

#[test]
fn typed_pointers_get_their_casts_in_a_pipe() {
    assert_lines(&link(&[], &[CALLER, CALLEE]).silent(), &[CAST]);
    // The first module shows no kind of pointer, and has streamed.
    let output = link(&[], &["@first = internal global i8 0", CALLER, CALLEE]).silent();
    assert_lines(&output, &[CAST, "@first.m1 = internal global i8 0"]);
}

#[test]
fn a_long_pipe_streams_unless_a_late_edit_has_been_needed() {
    let ballast = ballast();
    link(&[], &[CALLER, &ballast, CALLEE]).fails(1, "typed-pointers").fails(1, "`-o -`");
    assert_lines(&link(&["-o", "-"], &[CALLER, &ballast, CALLEE]).silent(), &[CAST]);
    let [caller, callee] = [CALLER, CALLEE].map(|it| it.replace("@f", "@g").replace("@p", "@q"));
    let output = link(&[], &[CALLER, &caller, &callee, &ballast, CALLEE]).silent();
    assert_lines(&output, &[CAST]);
}

#[test]
fn the_draft_of_files_lasts_to_the_end() {
    let folder = Folder::new();
    folder.write("a.ll", pasted(&[CALLER, &ballast(), CALLEE]));
    assert_lines(&irstream(&[folder.path("a.ll").to_str().unwrap()], "").silent(), &[CAST]);
}

#[test]
fn a_mix_with_opaque_pointers_needs_no_cast() {
    let output = link(&[], &["@first = global ptr null", CALLER, CALLEE]).silent();
    assert_lines(&output, &["@p = global void (i8*)* @f"]);
}

#[test]
fn a_pipe_streams_once_its_target_is_known() {
    let mut child = start(&["--quiet"]);
    let early = "define i64 @early(ptr %p) {\n  %v = load i64, ptr %p\n  ret i64 %v\n}\n";
    let late = module("a", "!0 = !{}").replace("\"e\"", "\"e-i64:64\"");
    let text = format!("{early}{late}; ModuleID = 'b'\n");
    child.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "target datalayout = \"e-i64:64\"");
    assert!(lines.any(|line| line == "  %v = load i64, ptr %p, align 4"));
    assert!(child.wait_with_output().unwrap().status.success());
}

#[test]
fn a_relative_pointer_to_a_function_that_streamed_without_unnamed_addr_is_refused() {
    let function = "define void @f(ptr %p) unnamed_addr {\n  ret void\n}";
    let table =
        "@table = constant i64 sub (i64 ptrtoint (ptr @f to i64), i64 ptrtoint (ptr @table to i64))
        declare void @f(ptr) unnamed_addr";
    link(&[], &[function, table]).fails(1, "error[unnamed-addr]").fails(1, "`-o -`");
    assert_lines(
        &link(&[], &[table, function, ""]).silent(),
        &["define void @f(ptr %p) unnamed_addr {"],
    );
}
