//! `--split-structs`: what it keeps, its bounds, and that programs do the same after it.

#[path = "structs/idioms.rs"]
mod idioms;
mod support;

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use support::{Folder, assert_llvm_accepts, irstream, tool};

const LAYOUT: &str = "target datalayout = \"e-i64:64\"\n";

fn files(pattern: &str) -> Vec<PathBuf> {
    let tests = glob::Pattern::escape(env!("CARGO_MANIFEST_DIR"));
    let found = glob::glob(&format!("{tests}/tests/{pattern}")).unwrap().map(Result::unwrap);
    Some(found.collect::<Vec<_>>()).filter(|found| !found.is_empty()).unwrap()
}

/// The output, and the objects that were kept. A second run must change nothing.
#[track_caller]
fn split(text: &str) -> (String, Vec<Value>) {
    let run = irstream(&["--split-structs", "--verify-ir", "--stats=json"], text);
    let stats = serde_json::from_str::<Value>(&run.stderr);
    let output = run.ok();
    assert!(irstream(&["--split-structs"], &output).silent() == output, "not idempotent");
    (output, stats.unwrap()["kept_objects"].as_array().unwrap().clone())
}

#[track_caller]
fn assert_kept(text: &str, reason: &str) {
    let (output, kept) = split(text);
    assert!(output == text, "the text has changed");
    assert!(kept[0]["reason"].as_str().unwrap().contains(reason), "{kept:?}");
}

#[test]
fn each_kept_object_has_its_reason_and_line() {
    let text = include_str!("structs/kept.ll");
    let (output, kept) = split(text);
    assert_eq!(output, text);
    let objects =
        text.lines().filter(|line| line.contains("= alloca") || line.contains("global %p"));
    assert_eq!(kept.len(), objects.count() + ["@vast"].len());
    for object in kept {
        let line = text.lines().nth(object["line"].as_u64().unwrap() as usize - 1).unwrap();
        let (_, expected) = line.split_once("; ").unwrap_or_else(|| panic!("{object}"));
        assert!(object["reason"].as_str().unwrap().contains(expected), "{object}");
    }
}

#[test]
fn bytes_mean_nothing_without_a_data_layout() {
    let text = "define void @f() {\n  %s = alloca { i32, i64 }\n  \
        %at = getelementptr i8, ptr %s, i64 8\n  store i32 1, ptr %at\n  ret void\n}\n";
    assert_kept(text, "no data layout");
    assert!(split(&format!("{LAYOUT}{text}")).0.contains("store i32 1, ptr %s.1"));
}

#[test]
fn a_pointer_in_a_field_stays_escaped() {
    let (output, kept) = split(
        "define i8 @f() {\n  %inner = alloca { i8, i8 }\n  %outer = alloca { ptr, i8 }\n  \
        store ptr %inner, ptr %outer\n  %p = load ptr, ptr %outer\n  \
        %v = load i8, ptr %p\n  ret i8 %v\n}\n",
    );
    assert!(output.contains("%outer.0 = alloca ptr"), "{output}");
    assert_eq!(kept[0]["name"], "%inner");
}

#[test]
fn a_global_that_lost_its_inline_function_stays_as_it_is() {
    let module = "source_filename = \"a\"\n@g = internal global { i8, i8 } zeroinitializer\n\
        define linkonce_odr ptr @get() { ret ptr @g }\n";
    assert_eq!(split(&module.repeat(2)).0.matches("global { i8, i8 }").count(), 2);
}

#[test]
fn metadata_that_holds_an_address_keeps_its_object() {
    let text = "@g = internal global { i8, i8 } zeroinitializer\n!n = !{!0}\n!0 = !{ptr @g}\n";
    assert_kept(text, "holds its address");
}

#[test]
fn tokens_need_no_space_between_them() {
    let (output, kept) = split(
        "@g = internal global{ i32, i32 }{ i32 42, i32 1 }\n\
         define i32 @f() {%v=load i32,ptr@g ret i32%v}\n",
    );
    assert!(kept.is_empty() && output.contains("@g.0 = internal global i32 42,"), "{output}");
}

#[test]
fn strings_in_fields_stay_strings() {
    let (output, _) = split(&format!(
        "{LAYOUT}%t = type {{ i8, [2 x i8] }}\n@g = internal global [2 x %t] \
         [%t {{ i8 97, [2 x i8] c\"b\\00\" }}, %t {{ i8 99, [2 x i8] c\"de\" }}]\n"
    ));
    assert!(output.contains("@g.0 = internal global [2 x i8] c\"ac\""), "{output}");
    assert!(output.contains("[[2 x i8] c\"b\\00\", [2 x i8] c\"de\"]"), "{output}");
}

/// A load from the first field of a `ty`, at the index that `%n` gives through `operation`.
fn indexed(ty: &str, operation: &str, element: &str) -> String {
    format!(
        "{LAYOUT}define i32 @f(i64 %n) {{\n  %s = alloca {ty}\n  %i = {operation}\n  \
         %at = getelementptr inbounds {element}, i64 %i\n  %v = load i32, ptr %at\n  ret i32 %v\n}}\n"
    )
}

#[test]
fn a_bare_pointer_into_an_array_field_needs_a_proved_bound() {
    let walk = |operation| indexed("{ [4 x i32], i32 }", operation, "i32, ptr %s");
    for unbounded in ["add i64 %n, 0", "and i64 %n, 4", "urem i64 %n, 5", "srem i64 %n, 5"] {
        assert_kept(&walk(unbounded), "a variable index");
    }
    for bounded in ["and i64 %n, 3", "urem i64 %n, 4"] {
        assert_eq!(split(&walk(bounded)).1.len(), 0, "{bounded}");
    }
}

#[test]
fn a_subscript_is_trusted_unless_its_array_ends_a_struct_with_room_behind_it() {
    let subscript = |object: &str, head: &str, field: u32| {
        indexed(object, "add i64 %n, 0", &format!("{head}, ptr %s, i64 0, i32 {field}"))
    };
    let (leading, trailing) = ("{ [2 x i32], i32 }", "{ i32, [2 x i32] }");
    assert_eq!(split(&subscript(&format!("{{ {leading}, i64 }}"), leading, 0)).1.len(), 0);
    for inferred in ["local_unnamed_addr", "nofree"] {
        let optimised =
            subscript(leading, leading, 0).replace("%n) {", &format!("%n) {inferred} {{"));
        assert_kept(&optimised, "a variable index");
    }
    assert_eq!(split(&subscript(trailing, trailing, 1)).1.len(), 0);
    assert_kept(&subscript(&format!("{{ {trailing}, i32 }}"), trailing, 1), "a variable index");
    assert_kept(&subscript(&format!("[2 x {trailing}]"), trailing, 1), "a variable index");
}

#[test]
fn names_need_not_be_utf8() {
    let text = b"@\"\xFF\" = internal global { [1 x i8] } { [1 x i8] c\"\xFE\" } ; \xFD\n";
    let expected = b"@\"\\FF.0\" = internal global [1 x i8] c\"\\FE\", align 1 ; \xFD\n";
    assert_eq!(irstream(&["--split-structs"], text).stdout, expected);
}

/// A global whose type is `levels` names deep, each with the given body around the next.
fn nested(levels: usize, innermost: &str, body: &str) -> String {
    let mut text = format!("{LAYOUT}%t0 = type {innermost}\n");
    for level in 0..levels {
        writeln!(text, "%t{} = type {}", level + 1, body.replace('T', &format!("%t{level}")))
            .unwrap();
    }
    text + &format!("@g = internal global %t{levels} zeroinitializer\n")
}

#[test]
fn huge_types_cost_no_more_than_their_text() {
    assert_kept(&nested(40, "{ i8 }", "{ T, T }"), "too large or too deep");
    assert_kept(&nested(20_000, "{ i8 }", "{ T }"), "too large or too deep");
    assert_eq!(split(&nested(100, "{}", "[1 x { T, T }]")).0, LAYOUT);
    let (deep, _) = split(&nested(200, "{ i8 }", "{ T }"));
    assert_eq!(deep, format!("{LAYOUT}@g{} = internal global i8 0, align 1\n", ".0".repeat(201)));
    let (vast, _) = split(&nested(2, "{ i8, i8 }", "[1000000 x T]"));
    assert!(vast.contains("@g.1 = internal global [1000000 x [1000000 x i8]] zeroinitializer"));
}

#[test]
fn long_chains_of_calls_and_offsets_need_no_stack() {
    const LENGTH: usize = 5000;
    let mut text = format!("{LAYOUT}define internal void @f0(ptr %p0) {{\n");
    for i in 0..LENGTH {
        writeln!(text, "  %p{} = getelementptr i8, ptr %p{i}, i64 1", i + 1).unwrap();
    }
    writeln!(text, "  store i8 1, ptr %p{LENGTH}\n  ret void\n}}").unwrap();
    for i in 0..LENGTH {
        let body = format!("call void @f{i}(ptr %p) ret void");
        writeln!(text, "define internal void @f{}(ptr %p) {{ {body} }}", i + 1).unwrap();
    }
    writeln!(text, "@g = internal global {{ [{LENGTH} x i8], i8 }} zeroinitializer").unwrap();
    writeln!(text, "define void @main() {{ call void @f{LENGTH}(ptr @g) ret void }}").unwrap();
    let (output, kept) = split(&text);
    assert!(kept.is_empty());
    assert!(output.contains("@f0(ptr %p0.1) {\n  store i8 1, ptr %p0.1\n"));
    assert!(output.contains(&format!("@f{LENGTH}(ptr @g.1)")));
}

#[test]
fn every_case_is_a_fixed_point() {
    for path in files("cases/structs/*.stdout") {
        let text = fs::read_to_string(&path).unwrap();
        assert_eq!(split(&text).0, text, "{path:?}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn llvm_accepts_every_case() {
    for path in files("cases/structs/*.stdout") {
        assert_llvm_accepts(fs::read(path).unwrap());
    }
    let typed = include_str!("cases/structs/typed.stdout");
    tool("llvm-as-14", &["-disable-output"], typed).silent();
}

#[test]
#[ignore = "needs LLVM"]
fn spanning_accesses_fold_to_the_same_constants_in_both_byte_orders() {
    let results = |path: &Path| {
        let folded = tool("opt-22", &["-S", "-O2"], fs::read(path).unwrap()).silent();
        folded.lines().filter(|line| line.contains(" ret ")).map(str::to_owned).collect::<Vec<_>>()
    };
    for path in files("cases/structs/*_endian.ll") {
        let before = results(&path);
        assert!(before.len() == 4 && before.iter().all(|line| !line.contains('%')), "{before:?}");
        assert_eq!(results(&path.with_extension("stdout")), before, "{path:?}");
    }
}

/// Splits each C program as `clang` compiles it with `flags`, and runs it before and after.
fn programs_print_the_same(version: u32, flags: &[&str], must_split_all: bool) {
    let (clang, folder) = (format!("clang-{version}"), Folder::new());
    let printed = |text: &str| {
        folder.tool(&clang, &["-x", "ir", "-", "-o", "program"], text).ok();
        tool(folder.path("program"), &[], "").ok()
    };
    for path in files("structs/programs/*.c") {
        let arguments = [flags, &["-w", "-S", "-emit-llvm", "-o", "-", path.to_str().unwrap()]];
        let before = tool(&clang, &arguments.concat(), "").ok();
        let (after, kept) = split(&before);
        // Invalid debug info is a warning, so this must be silent.
        tool(format!("llvm-as-{version}"), &["-disable-output"], &after).silent();
        assert!(after == before || printed(&after) == printed(&before), "{path:?}");
        let must_keep = path.file_name().unwrap().to_string_lossy().starts_with("keep_");
        assert!(!must_split_all || kept.is_empty() != must_keep, "{path:?}: {kept:?}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn unoptimised_programs_with_typed_pointers() {
    programs_print_the_same(14, &["-O0", "-g"], true);
}

#[test]
#[ignore = "needs LLVM"]
fn unoptimised_programs_with_opaque_pointers() {
    programs_print_the_same(22, &["-O0", "-g"], true);
}

#[test]
#[ignore = "needs LLVM"]
fn optimised_programs_with_typed_pointers() {
    programs_print_the_same(14, &["-O2"], false);
}

#[test]
#[ignore = "needs LLVM"]
fn optimised_programs_with_opaque_pointers() {
    programs_print_the_same(22, &["-O1", "-fno-inline", "-g"], false);
}

/// `IRSTREAM_SEEDS=N` tries that many programs.
#[test]
#[ignore = "needs LLVM"]
fn random_idioms_print_the_same() {
    const OBJECTS: usize = 60;
    let compilers: [(u32, &[&str]); 5] = [
        (14, &["-O0"]),
        (22, &["-O0"]),
        (14, &["-O2", "-fno-inline"]),
        (22, &["-O1", "-fno-inline", "-fno-unroll-loops"]),
        (22, &["-O2"]),
    ];
    let seeds = std::env::var("IRSTREAM_SEEDS").map_or(1, |count| count.parse().unwrap());
    for (seed, (version, flags)) in (0..seeds * 5).zip(compilers.iter().cycle()) {
        let emit = ["-w", "-fno-strict-aliasing", "-S", "-emit-llvm", "-o", "-", "-x", "c", "-"];
        let source = idioms::program(seed, OBJECTS);
        let before = tool(format!("clang-{version}"), &[flags, &emit[..]].concat(), source).ok();
        let (after, kept) = split(&before);
        let printed = |text| tool(format!("lli-{version}"), &["-O0"], text).ok();
        assert_eq!(printed(&after), printed(&before), "seed {seed}");
        if flags == &["-O0"] {
            assert!((OBJECTS / 10..OBJECTS * 9 / 10).contains(&kept.len()), "{}", kept.len());
        }
    }
}
