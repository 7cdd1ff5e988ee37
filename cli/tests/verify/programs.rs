//! `verify --program`, and its place in `--verify-ir`.

use crate::support::{Folder, IRSTREAM, irstream};

/// `program`, which is written like a line of `programs.txt`, as a stream of modules `m0`, `m1`, ...
fn pasted(program: &str) -> String {
    let module = |(number, text): (usize, &str)| {
        let text = text.replace("use(@x)", &format!("@use{number} = global ptr @x"));
        format!("; ModuleID = 'm{number}'\n{text}\n")
    };
    program.split(" | ").enumerate().map(module).collect()
}

#[test]
fn each_disagreement_is_one_warning_with_both_places() {
    for section in include_str!("programs.txt").split("\n\n[").skip(1) {
        let (rule, programs) = section.split_once("]\n").unwrap();
        for program in programs.lines() {
            let json = irstream(&["verify", "--program", "--format", "json"], pasted(program)).ok();
            if rule == "valid" {
                assert_eq!(json, "", "{program}");
                continue;
            }
            let found: serde_json::Value = serde_json::from_str(&json).expect(program);
            assert_eq!([&found["rule"], &found["severity"]], [rule, "warning"], "{program}");
            let last = format!("m{}", program.matches(" | ").count());
            assert_eq!([&found["file"], &found["notes"][0]["file"]], ["m0", &last], "{program}");
            irstream(&["verify"], pasted(program)).silent();
        }
    }
}

#[test]
fn a_message_has_both_forms_of_a_name_and_both_lines() {
    let folder = Folder::new();
    folder.write("a.ll", "declare i32 @_Z4areai(i32)\n@p = global ptr @_Z4areai\n");
    folder.write("b.ll", "\ndefine i64 @_Z4areai(i32 %side) {\n  ret i64 0\n}\n");
    let message = "a.ll:1:13: warning[program-signature]: `@_Z4areai` (`area(int)`) has type \
                   `i32 (i32)` here, but its definition has type `i64 (i32)`";
    for options in [&["verify", "--program"][..], &["--verify-ir"]] {
        let run = folder.irstream(&[options, &["a.ll", "b.ll"]].concat(), "");
        let run = run.fails(0, message).fails(0, "b.ll:2:12: note: this definition prevails");
        run.fails(0, "2 | define i64 @_Z4areai(i32 %side) {\n");
    }
}

#[test]
fn every_duplicate_is_reported() {
    let both = "@a = global i8 0 define void @f() { ret void }";
    let program = pasted(&format!("{both} | {both} | @a = weak global i8 0 | @a = global i8 0"));
    for options in [&["verify", "--program"][..], &["--verify-ir"]] {
        let run = irstream(options, &program).fails(1, "3 errors");
        assert_eq!(run.stderr.matches("error[duplicate-symbol]").count(), 3, "{}", run.stderr);
        assert_eq!(run.text(), "");
    }
}

#[test]
fn what_an_option_makes_lawful_is_no_duplicate() {
    let folder = Folder::new();
    folder.write("a.ll", "@a = global i8 0\n").write("b.ll", "@a = global i8 1\n");
    for options in [["a.ll", "--override", "b.ll"], ["--only-needed", "a.ll", "b.ll"]] {
        let plain = folder.irstream(&options, "").silent();
        assert_eq!(folder.irstream(&[&["--verify-ir"], &options[..]].concat(), "").silent(), plain);
    }
}

#[test]
fn the_output_gives_only_the_warnings_that_linking_made() {
    let caller = "declare void @x(i8) declare void @y(i8) \
                  define void @f() { call void @x(i8 0) call void @y(i16 0) ret void }";
    let run =
        irstream(&["--verify-ir"], pasted(&format!("{caller} | define void @x() {{ ret void }}")));
    let warnings = run.stderr.lines().filter(|line| line.contains("warning[call-signature]"));
    let files: Vec<_> = warnings.map(|line| line.split(':').next().unwrap()).collect();
    assert_eq!(files, ["<stdin>(m0)", "<output>"], "{}", run.stderr);
}

#[test]
#[ignore = "needs LLVM"]
fn random_programs_are_judged_by_what_llvm_link_makes_of_them() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/verify/random_programs.py");
    let run = Folder::new().tool("python3", &[script, IRSTREAM, "1", "150"], "");
    assert!(run.ok().contains("150 programs agree"));
}
