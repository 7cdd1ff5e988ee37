//! What can be seen in the output's text, with no LLVM.

use std::fmt::Write;
use std::path::PathBuf;

use crate::support::{Folder, irstream};
use crate::{OPTION_SETS, cases, sound_cases};

/// A module whose function is on line 3.
fn module(name: &str) -> String {
    format!(
        "; ModuleID = '{name}.id'\nsource_filename = \"src/{name}.c\"\n\
         define void @{name}() {{\n  ret void\n}}\n"
    )
}

/// The value of `field` in each node of `kind`, as it is spelled.
fn fields<'a>(text: &'a str, kind: &str, field: &str) -> Vec<&'a str> {
    let value = |line: &'a str| {
        let (_, node) = line.split_once(&format!("!{kind}("))?;
        node.split_once(&format!("{field}: "))?.1.split([',', ')']).next()
    };
    text.lines().filter_map(value).collect()
}

#[test]
fn a_second_run_changes_nothing() {
    let folder = Folder::new();
    let mut inputs = sound_cases();
    inputs.extend(cases("repair-unmendable"));
    for input in inputs {
        // With a second module, the second run sees what the linker made of the first.
        folder.write("a.ll", &input).write("b.ll", module("other"));
        for files in [&["a.ll"][..], &["b.ll", "a.ll"]] {
            for options in OPTION_SETS {
                let once = folder.irstream(&[options, files].concat(), "").ok();
                assert_eq!(irstream(options, &once).ok(), once, "{options:?} {files:?}");
            }
        }
    }
}

#[test]
fn crlf_stays_crlf() {
    for input in sound_cases() {
        for options in OPTION_SETS {
            let expected = irstream(options, &input).ok().replace('\n', "\r\n");
            assert_eq!(irstream(options, input.replace('\n', "\r\n")).ok(), expected);
        }
    }
}

#[test]
fn a_module_with_no_debug_info_has_none_to_mend_or_strip() {
    let input = module("f") + "!llvm.module.flags = !{}\n!0 = !{!1}\n!1 = !{}\n";
    assert_eq!(irstream(&["--strip-debug", "--repair-debug"], &input).silent(), input);
}

#[test]
fn stripping_undoes_dwarf() {
    let input = module("f");
    assert_eq!(irstream(&["--strip-debug"], irstream(&["--dwarf"], &input).ok()).ok(), input);
}

#[test]
fn a_file_is_named_by_its_path_and_the_working_directory() {
    let folder = Folder::new();
    folder.write("a b.ll", module("a"));
    let output = folder.irstream(&["--dwarf", "a b.ll"], "").silent();
    assert_eq!(fields(&output, "DIFile", "filename"), ["\"a b.ll\""]);
    let directory = fields(&output, "DIFile", "directory")[0].trim_matches('"');
    let directory = PathBuf::from(directory.replace("\\5C", "\\"));
    assert_eq!(directory.canonicalize().unwrap(), folder.path("").canonicalize().unwrap());
}

#[test]
fn a_piped_module_is_not_named_as_its_source_and_counts_its_own_lines() {
    let output = irstream(&["--dwarf"], module("a") + &module("b")).silent();
    assert_eq!(fields(&output, "DIFile", "filename"), ["\"a.id.ll\"", "\"b.id.ll\""]);
    assert_eq!(fields(&output, "DILocation", "line"), ["4", "4"]);
}

#[test]
fn a_piped_module_whose_id_names_ir_keeps_that_name() {
    let output = irstream(&["--dwarf"], module("a").replace("a.id", "a.ll")).silent();
    assert_eq!(fields(&output, "DIFile", "filename"), ["\"a.ll\""]);
}

#[test]
fn a_module_with_an_empty_id_still_names_a_file() {
    let output = irstream(&["--dwarf"], module("a").replace("'a.id'", "\"\"")).silent();
    assert_ne!(fields(&output, "DIFile", "filename"), ["\"\""]);
}

#[test]
fn dwarf_source_saves_the_stream_and_points_into_it() {
    let (folder, stream) = (Folder::new(), module("a") + &module("b"));
    let output = folder.irstream(&["--dwarf", "--dwarf-source", "all.ll"], &stream).silent();
    assert_eq!(folder.read("all.ll"), stream);
    assert_eq!(fields(&output, "DIFile", "filename"), ["\"all.ll\"", "\"all.ll\""]);
    assert_eq!(fields(&output, "DILocation", "line"), ["4", "9"]);
}

#[test]
fn lines_are_those_before_stripping() {
    let output = irstream(&["--strip-debug", "--dwarf"], &cases("strip-calls")[0]).silent();
    assert_eq!(fields(&output, "DILocation", "line"), ["5", "7"]);
}

#[test]
fn a_column_too_large_for_llvm_is_unknown() {
    let input = format!("define void @f() {{{}ret void }}", " ".repeat(70_000));
    assert_eq!(fields(&irstream(&["--dwarf"], input).silent(), "DILocation", "column"), ["0"]);
}

#[test]
fn skip_matches_any_name_of_a_module_and_holds_on_the_linked_output() {
    let folder = Folder::new();
    folder.write("app.ll", module("app")).write("libm.ll", module("m"));
    for pattern in ["lib*.ll", "m.id", "src/m.*", "m.c"] {
        for strip in [&[][..], &["--strip-debug"]] {
            let options = [strip, &["--dwarf", "--dwarf-skip", pattern]].concat();
            let run = |files: &[&str]| folder.irstream(&[&options, files].concat(), "").silent();
            assert_eq!(run(&["libm.ll"]), module("m"));
            for files in [["app.ll", "libm.ll"], ["libm.ll", "app.ll"]] {
                let once = run(&files);
                assert_eq!(fields(&once, "DISubprogram", "name"), ["\"app\""], "{pattern}");
                assert_eq!(irstream(&options, &once).silent(), once, "{pattern}");
            }
        }
    }
}

#[test]
fn a_bad_glob_is_a_usage_error() {
    irstream(&["--dwarf", "--dwarf-skip", "lib["], module("a")).fails(2, "lib[");
}

#[test]
fn an_added_flag_does_not_clash_with_another_modules() {
    let strict = "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"Debug Info Version\", i32 3}\n";
    let output = irstream(&["--dwarf"], module("a") + &module("b") + strict).silent();
    assert_eq!(fields(&output, "DISubprogram", "name").len(), 2);
}

#[test]
fn verification_waits_for_the_repair() {
    irstream(&["--repair-debug", "--verify-ir"], &cases("repair-nodes")[0]).silent();
}

#[test]
fn stats_count_the_repairs() {
    let run = irstream(&["--repair-debug", "--stats"], &cases("repair-calls")[0]);
    assert!(run.stderr.contains("5  calls given a location"), "{}", run.stderr);
}

#[test]
fn long_chains_and_cycles_need_no_stack() {
    const LENGTH: usize = 30_000;
    let mut input = "define void @f() {\n  br label %1, !dbg !0, !llvm.loop !1\n".to_owned();
    input += "1:\n  unreachable\n}\n!0 = !DILocation(line: 1, scope: !2)\n";
    for link in 0..LENGTH {
        let (tuple, block) = (2 * link + 1, 2 * link + 2);
        let (inner, outer) = if link + 1 < LENGTH { (tuple + 2, block + 2) } else { (0, 2) };
        writeln!(input, "!{tuple} = !{{!{inner}}}").unwrap();
        writeln!(input, "!{block} = distinct !DILexicalBlock(scope: !{outer})").unwrap();
    }
    assert!(!irstream(&["--strip-debug"], &input).silent().contains('!'));
    assert_eq!(irstream(&["--repair-debug"], &input).ok(), input);
}
