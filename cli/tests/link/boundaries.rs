//! Where a module starts.

use crate::support::irstream;
use crate::{assert_lines, module};

fn modules_in(text: &str) -> u64 {
    let run = irstream(&["--stats=json", "--quiet"], text);
    let stats: serde_json::Value = serde_json::from_str(&run.stderr).expect(&run.stderr);
    stats["modules"].as_u64().unwrap()
}

#[test]
fn a_header_line_after_an_entity_starts_a_module() {
    assert_eq!(modules_in("@a = global i8 0\nsource_filename = \"b\"\n@b = global i8 0\n"), 2);
    assert_eq!(modules_in("@a = global i8 0 target triple = \"x\" @b = global i8 0"), 2);
}

#[test]
fn header_lines_alone_are_a_module_only_if_one_repeats_after_a_module_id() {
    assert_eq!(modules_in(&(module("a", "") + &module("b", ""))), 2);
    assert_eq!(modules_in("target triple = \"a\"\ntarget triple = \"b\"\n"), 1);
    assert_eq!(modules_in("source_filename = \"a\"\n; ModuleID = 'b'\ntarget triple = \"b\"\n"), 1);
}

#[test]
fn a_module_id_starts_a_module_if_the_text_before_it_stands_alone() {
    let first = "@a = global i8 0, !n !0\n";
    assert_eq!(modules_in(&format!("{first}!0 = !{{}}; ModuleID = \"b\"\n!0 = !{{}}")), 2);
    assert_eq!(modules_in(&format!("{first}; ModuleID = \"b\"\n!0 = !{{}}")), 1);
    assert_eq!(modules_in("define void @f() {\n; ModuleID = 'b'\nret void\n}\n"), 1);
    assert_eq!(modules_in("@s = global [14 x i8] c\"\n; ModuleID = \"\n"), 1);
}

#[test]
fn with_no_header_a_repeated_id_cuts_after_the_previous_run() {
    let text = "@a = global i8 0, !n !0\n!l = !{!0}\n\n; nodes\n!0 = !{i8 1}\n\
                @b = global i8 0, !n !0\n!l = !{!0}\n!0 = !{i8 2}\n";
    let lines = ["@b = global i8 0, !n !1", "!1 = !{i8 2}", "!l = !{!0, !1}"];
    assert_lines(&irstream(&[], text).silent(), &lines);
}

#[test]
fn a_cut_is_never_guessed() {
    irstream(&[], "!0 = !{}\n!0 = !{}\n").fails(1, "no module boundary can lie between");
    let uses_later_id = "@a = global i8 0, !n !1\n!0 = !{}\n@b = global i8 0\n!0 = !{}\n!1 = !{}\n";
    irstream(&[], uses_later_id).fails(1, "`!1`");
    irstream(&["--metadata-only"], uses_later_id).fails(1, "no module boundary fits");
    let metadata_first =
        "!0 = !{i8 1}\n@a = global i8 0, !n !0\n!0 = !{i8 2}\n@b = global i8 0, !n !0\n";
    irstream(&[], metadata_first).fails(1, "do not end in their metadata");
    let one_of_each =
        "!0 = !{i8 1}\n@a = global i8 0, !n !0\n@b = global i8 0, !n !0\n!0 = !{i8 2}\n";
    irstream(&[], one_of_each).fails(1, "do not end in their metadata");
}

#[test]
fn two_definitions_with_nothing_between_them_ask_for_files() {
    let helper = "define internal void @helper() {\n  ret void\n}\n";
    irstream(&[], helper.repeat(2))
        .fails(1, "pass the files as arguments")
        .fails(1, "<stdin>:1:22");
}

#[test]
fn repeated_declarations_types_and_flags_need_no_boundary() {
    let part = |id| {
        format!(
            "%t = type {{ i8 }}\ndeclare void @f(%t)\n!llvm.module.flags = !{{!{id}}}\n!{id} = !{{i32 1, !\"k\", i32 1}}\n"
        )
    };
    let output = irstream(&[], part(0) + &part(1)).silent();
    assert_lines(
        &output,
        &["%t = type { i8 }", "declare void @f(%t)", "!llvm.module.flags = !{!0}"],
    );
}

#[test]
fn a_name_that_is_never_declared_binds_to_the_external_symbol() {
    let bodies = ["@x = internal global i8 1", "@user = global ptr @x", "@x = global i8 2"];
    for naming in ["keep", "suffix"] {
        let output = crate::link(&["--local-names", naming], &bodies).silent();
        assert_lines(
            &output,
            &["@x.m1 = internal global i8 1", "@user = global ptr @x", "@x = global i8 2"],
        );
        crate::link(&["--local-names", naming], &[bodies[0], bodies[1], ""]).fails(1, "(m2):5:20");
    }
}

#[test]
fn the_first_repeat_decides_wherever_a_run_of_nodes_ends() {
    for gap in ["", "\n"] {
        let text =
            format!("!0 = !{{}}\n@a = global i8 0\n!1 = !{{}}\n!0 = !{{}}\n{gap}!1 = !{{}}\n");
        irstream(&[], text).fails(1, "do not end in their metadata");
    }
}

#[test]
fn an_undefined_group_casts_doubt_on_a_cut_only_if_the_other_side_defines_it() {
    let second = "; ModuleID = 'b'\ndefine void @g() #0 #1 {\n  ret void\n}\n";
    let after = |id| {
        format!(
            "define void @f() #{id} {{\n  ret void\n}}\nattributes #{id} = {{ cold }}\n{second}"
        )
    };
    irstream(&[], after(1)).fails(1, "`#1` is defined only across it");
    irstream(&[], after(2)).fails(0, "undefined-attributes");
}

#[test]
fn text_between_two_modules_that_either_could_own_is_refused() {
    let global =
        "%t = type { i8 }\n!0 = !{}\n@a = global %t zeroinitializer\n%t = type { i64 }\n!0 = !{}\n";
    irstream(&[], global).fails(1, "may mean the `%t` of either side");
    let list = "@a = global i8 0\n!0 = !{i8 1}\n!l = !{!0}\n%t = type {}\n!l = !{!0}\n@b = global i8 0\n!0 = !{i8 2}\n";
    irstream(&[], list).fails(1, "do not end in their metadata");
}
