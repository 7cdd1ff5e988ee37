//! `--prune`, `--export`, the options of llvm-link that imply pruning, and `extract`.
//! `rules.txt` has the cases that are only a matter of which lines come out.

use crate::support::{Folder, irstream};
use crate::{assert_finished, assert_lines, link, module, pasted};

const CALLS: &str = "@table = global i8 0\n\
    define internal void @leaf() {\n  store i8 1, ptr @table\n  ret void\n}\n\
    define void @middle() {\n  call void @leaf()\n  ret void\n}\n\
    define void @main() {\n  call void @middle()\n  ret void\n}\n\
    define void @unused() {\n  ret void\n}";

fn defined(text: &str) -> Vec<&str> {
    let heads = text.lines().filter(|line| line.starts_with("define"));
    heads.map(|line| line.split(['@', '(']).nth(1).unwrap()).collect()
}

#[test]
fn a_pattern_that_matches_nothing_is_an_error_that_keeps_the_old_output() {
    let folder = Folder::new();
    folder.write("out.ll", "old");
    for (arguments, words) in [
        (&["--export", "mian"][..], "did you mean `main`?"),
        (&["--export", "main", "--export", "leaf"], "is a local function"),
        (&["extract", "--func", "table"], "is a variable"),
        (&["extract", "--glob", "x*"], "matches no variable"),
    ] {
        folder.irstream(&[arguments, &["-o", "out.ll"]].concat(), CALLS).fails(2, words);
        assert_eq!(folder.read("out.ll"), "old");
    }
}

#[test]
fn exports_may_be_globs_or_stand_in_a_file() {
    let folder = Folder::new();
    folder.write("names", "middle\nunu*\n");
    let output = folder.irstream(&["--export", "@names"], CALLS).silent();
    assert_eq!(defined(&output), ["leaf", "middle", "unused"]);
    assert_eq!(folder.irstream(&["--export", "@names"], &output).silent(), output);
}

#[test]
fn extract_takes_a_function_its_callees_or_the_rest() {
    for (arguments, functions) in [
        (&["--func", "middle"][..], &["middle"][..]),
        (&["--func", "middle", "--recursive"], &["leaf", "middle"]),
        (&["--func", "m*", "--delete"], &["leaf", "unused"]),
        (&["--glob", "table"], &[]),
    ] {
        for input in [CALLS.into(), pasted(&[CALLS, "@other = global i8 0"])] {
            let output = irstream(&[&["extract"], arguments].concat(), input).silent();
            assert_eq!(defined(&output), functions, "{output}");
            assert_finished(&output);
        }
    }
}

#[test]
fn a_comment_that_dropping_text_would_make_a_boundary_goes_too() {
    let text = "declare void @f()\n^0 = gv: (name: !0)\n\
        define internal void @unused() {\n  ret void, !n !0\n}\n\
        ; ModuleID = 'old'\ndefine void @main() {\n  call void @f()\n  ret void\n}\n!0 = !{}\n";
    let output = irstream(&["--prune"], text).silent();
    assert!(!output.contains("ModuleID"), "{output}");
    assert_eq!(irstream(&["--prune"], &output).silent(), output);
}

#[test]
fn dropping_the_rest_of_a_line_joins_no_tokens() {
    for rest in [" ; ModuleID = 'old'", "@c = internal global i8 0", "!1 = !{i8 1}"] {
        let text = format!(
            "@a = global i8 0, !n !0\n@b = global ptr @a{rest}\ndefine void @f() {{ ret void }}\n!0 = !{{}}"
        );
        let output = irstream(&["--prune"], text).silent();
        assert_lines(&output, &["@b = global ptr @a"]);
        assert_finished(&output);
        assert_eq!(irstream(&["--prune"], &output).silent(), output);
    }
}

#[test]
fn a_local_that_stayed_for_a_mention_stays_once_it_is_renamed() {
    let assembly = "define void @f() {\n  call void asm \"mov a, b\", \"\"()\n  ret void\n}";
    let attribute = "define void @f() \"probe-stack\"=\"a\" {\n  ret void\n}";
    for user in [assembly, attribute] {
        let first = format!("@a = internal global i8 0\n{user}");
        let output = link(&["--prune"], &[&first, "@a = global i8 1"]).silent();
        assert_lines(&output, &["@a.m1 = internal global i8 0"]);
        assert_eq!(irstream(&["--prune"], &output).silent(), output);
    }
}

#[test]
fn pruning_nothing_changes_no_line() {
    let text = "@a = global i8 0 @b = global i8 0 /* c */\n@c = global i8 0\0\n@d = global i8 0";
    assert_eq!(irstream(&["--prune"], text).silent(), text);
}

#[test]
fn a_pass_that_changes_nothing_keeps_a_comment_that_is_no_boundary() {
    let text = "@a = global i8 0, !n !0\n; ModuleID = 'old'\n@b = global i8 0\n!0 = !{}\n";
    for pass in ["--verify-ir", "--strip-debug", "--repair-debug", "--split-structs"] {
        assert_eq!(irstream(&[pass], text).silent(), text);
    }
}

#[test]
fn a_declaration_of_an_alias_stays_in_its_address_space() {
    let text = "target datalayout = \"P1\"\n@a = alias void (), ptr @f\n@p = global ptr @a\n\
        define void @f() addrspace(0) {\n  ret void\n}\n";
    let output = irstream(&["extract", "--glob", "p"], text).silent();
    assert_lines(&output, &["declare void @a() addrspace(0)"]);
    assert_finished(&output);
}

#[test]
fn an_override_replaces_a_definition_wherever_it_is_given() {
    let folder = Folder::new();
    folder.write("a.ll", module("a", "@x = global i8 1\n@p = global ptr @x"));
    folder.write("b.ll", module("b", "@x = global i8 2"));
    let output = folder.irstream(&["--override", "b.ll", "a.ll"], "").silent();
    assert_lines(&output, &["@x = global i8 2", "@p = global ptr @x"]);
    assert_finished(&output);
}

#[test]
fn the_statistics_count_what_was_pruned() {
    let unused = "%t = type { i8 }\ndeclare void @f()\nattributes #0 = { cold }\n!0 = !{}";
    let run = irstream(&["--export", "main", "--stats=json"], format!("{CALLS}\n{unused}"));
    let stats: serde_json::Value = serde_json::from_str(&run.stderr).unwrap();
    for key in ["definitions", "declarations", "types", "attribute_groups", "metadata_nodes"] {
        assert_eq!(stats[format!("{key}_pruned")], 1, "{key} in {stats}");
    }
    assert_eq!(stats["definitions_internalized"], 2);
}

#[test]
fn structs_are_split_across_modules_once_they_are_internal() {
    let user = "@pair = external global { i32, i32 }\n\
        define i32 @main() {\n  %v = load i32, ptr getelementptr ({ i32, i32 }, ptr @pair, i32 0, i32 1)\n  ret i32 %v\n}";
    let bodies = ["@pair = global { i32, i32 } { i32 1, i32 2 }", user];
    assert!(link(&["--split-structs"], &bodies).ok().contains("global { i32, i32 }"));
    let output = link(&["--split-structs", "--export", "main"], &bodies).ok();
    assert!(output.contains("internal global i32 2") && !output.contains("{ i32"), "{output}");
}

#[test]
#[ignore = "needs LLVM"]
fn gdb_prints_a_class_that_two_units_share() {
    let class = "struct Point { int x, y; int sum(); };\n";
    let folder = Folder::new();
    folder.write("a.cpp", format!("{class}int first(Point &p) {{ return p.x; }}"));
    let main = "int Point::sum() { return x + y; }\nint first(Point &);\n\
        int main() { Point p; p.x = 3; p.y = 4; return first(p); }";
    folder.write("b.cpp", format!("{class}{main}"));
    folder.tool("clang++-22", &["-g", "-S", "-emit-llvm", "a.cpp", "b.cpp"], "").silent();
    let output = folder.irstream(&["--prune", "a.ll", "b.ll"], "").silent();
    assert_eq!(output.matches("identifier: \"_ZTS5Point\"").count(), 1);
    folder.tool("clang++-22", &["-w", "-x", "ir", "-", "-o", "program"], output).silent();
    let commands = ["-ex", "break first", "-ex", "run", "-ex", "print p"];
    let shown = folder.tool("gdb", &[&["-nx", "-batch", "program"], &commands[..]].concat(), "");
    assert!(shown.text().contains("x = 3, y = 4}"), "{}", shown.text());
}

#[test]
fn a_module_that_gives_nothing_leaves_nothing_for_a_second_run() {
    link(&["check", "--only-needed", "--quiet"], &["@a = global i8 0", "@b = global i8 0"])
        .silent();
}

#[test]
fn a_type_of_an_earlier_module_stays_only_for_a_use_that_does() {
    let types = "source_filename = \"a\"\n%live = type { i8 }\n%part = type { i16 }\n%dead = type { i32 }\n";
    let user = "; ModuleID = 'b'\n%whole = type { [2 x %part] }\n@unused = internal global %dead undef\n\
        @a = linkonce_odr global %live undef\n@b = global %whole undef\n@c = global ptr @a\n";
    let output = irstream(&["--prune"], [types, user].concat()).silent();
    assert!(output.contains("%live = type") && output.contains("%part = type"), "{output}");
    assert!(!output.contains("%dead"), "{output}");
    assert_eq!(irstream(&["--prune"], &output).silent(), output);
}

#[test]
fn what_a_deleted_attribute_leaves_at_the_end_stays_in_a_second_run() {
    for gap in ["\n", " /* note */ ", " ; note\n", " \0 "] {
        let first = format!(
            "@p = global ptr @f\ndeclare void @f(){gap}#0\nattributes #0 = {{ nocallback }}"
        );
        let output = link(&["--prune"], &[&first, ""]).ok();
        assert_eq!(irstream(&["--prune"], &output).silent(), output);
    }
}

#[test]
fn a_list_that_exports_nothing_at_all_is_warned_of() {
    link(&["--export-if-defined", "_main"], &["@main = global i8 0"]).fails(0, "warning[export]");
}

/// Otherwise LLVM's parser gives an instruction the id of another function, in some of its runs.
#[test]
fn every_assign_id_follows_every_function() {
    let first = include_str!("programs/assign-id-after-its-node/a.ll");
    let second = first.replace("@get", "@fetch").replace("@first", "@second");
    let ways: [&[&str]; 6] = [
        &[],
        &["--prune"],
        &["--internalize"],
        &["--export", "first", "--export", "second"],
        &["--export", "first", "--export", "second", "--split-structs"],
        &["extract", "--func", "get", "--func", "fetch"],
    ];
    for options in ways {
        let output = link(options, &[first, &second]).ok();
        assert_eq!(output.matches("= distinct !DIAssignID()").count(), 2, "{options:?}: {output}");
        assert!(output.rfind("define ") < output.find("!DIAssignID()"), "{options:?}: {output}");
        irstream(&["verify", "--quiet"], &output).silent();
    }
}
