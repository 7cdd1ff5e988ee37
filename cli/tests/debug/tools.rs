//! What LLVM and gdb make of the output.

use std::collections::BTreeSet;

use crate::support::{Folder, assert_llvm_accepts, irstream, tool};
use crate::{OPTION_SETS, cases, sound_cases};

/// Typed pointers, which both LLVM 14 and 22 read. `@peek` reads past its 4 bytes.
const LIBRARY: &str = "\
define internal i32 @peek(i32* %p) {
  %past = getelementptr i32, i32* %p, i64 1
  %v = load volatile i32, i32* %past
  ret i32 %v
}

define i32 @middle(i32* %p) {
  %v = call i32 @peek(i32* %p)
  store volatile i32 %v, i32* %p
  ret i32 %v
}
";

const MAIN: &str = "\
declare i8* @malloc(i64)
declare i32 @middle(i32*)

define i32 @main() {
  %bytes = call i8* @malloc(i64 4)
  %p = bitcast i8* %bytes to i32*
  %v = call i32 @middle(i32* %p)
  ret i32 0
}
";

/// A folder whose `all.ll` is the two modules, linked with `--dwarf`.
fn program() -> Folder {
    let folder = Folder::new();
    folder.write("lib.ll", LIBRARY).write("main.ll", MAIN);
    folder.irstream(&["--dwarf", "lib.ll", "main.ll", "-o", "all.ll"], "").silent();
    folder
}

/// Compiles `input` to `all.o`, which must raise no warning.
pub(crate) fn compile(folder: &Folder, llc: &str, input: &str) {
    let options = ["-O0", "-relocation-model=pic", "-filetype=obj", input, "-o", "all.o"];
    folder.tool(llc, &options, "").silent();
}

/// The file and line of each row in the line tables of `all.o`.
pub(crate) fn line_table(folder: &Folder) -> BTreeSet<(String, u32)> {
    folder.tool("llvm-dwarfdump-22", &["--verify", "--quiet", "all.o"], "").silent();
    let dump = folder.tool("llvm-dwarfdump-22", &["--debug-line", "all.o"], "").silent();
    let (mut rows, mut file) = (BTreeSet::new(), "");
    for line in dump.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            // Each unit here has one file.
            ["name:", name] => file = name.trim_matches('"'),
            [address, line, ..] if address.starts_with("0x") && line != "0" => {
                rows.insert((file.to_owned(), line.parse().unwrap()));
            }
            _ => {}
        }
    }
    rows
}

/// Requires a row for each `define` and instruction, but for those that may become no code.
#[track_caller]
fn assert_program_lines(folder: &Folder) {
    let table = line_table(folder);
    let lines = |file: &str, optional: &[u32]| -> Vec<u32> {
        let rows = table.iter().filter(|(own, line)| own == file && !optional.contains(line));
        rows.map(|&(_, line)| line).collect()
    };
    assert_eq!(lines("lib.ll", &[1, 2]), [3, 4, 7, 8, 9, 10]);
    assert_eq!(lines("main.ll", &[6]), [4, 5, 7, 8]);
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        let found = rest.split_once(part);
        (_, rest) = found.unwrap_or_else(|| panic!("no {part:?} in its place in:\n{text}"));
    }
}

#[test]
#[ignore = "needs LLVM"]
fn llvm_keeps_the_debug_info_of_every_case() {
    for input in sound_cases() {
        assert_llvm_accepts(irstream(&["--strip-debug"], &input).silent());
        // Each of the other sets has the repair in it.
        for options in &OPTION_SETS[1..] {
            assert_llvm_accepts(irstream(options, &input).ok());
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn llc_14_and_22_emit_the_lines_of_the_input_files() {
    let folder = program();
    for llc in ["llc-14", "llc-22"] {
        compile(&folder, llc, "all.ll");
        assert_program_lines(&folder);
    }
}

#[test]
#[ignore = "needs LLVM"]
fn msvc_objects_get_both_codeview_and_dwarf() {
    let output = irstream(&["--dwarf"], &cases("dwarf-msvc")[0]).silent();
    for llc in ["llc-14", "llc-22"] {
        let assembly = tool(llc, &[], &output).silent();
        assert!(assembly.contains(".cv_loc") && assembly.contains(".debug_line"), "{assembly}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn gdb_breaks_steps_and_prints_a_backtrace() {
    let folder = program();
    compile(&folder, "llc-22", "all.ll");
    folder.tool("clang-22", &["all.o", "-o", "all"], "").silent();
    let binary = folder.path("all");
    let mut arguments = vec!["-nx", "-batch", binary.to_str().unwrap()];
    for command in ["break middle", "run", "step", "backtrace", "next", "next"] {
        arguments.extend(["-ex", command]);
    }
    // From another directory, where only the debug info can lead to the files.
    assert_in_order(
        &tool("gdb", &arguments, "").ok(),
        &[
            "Breakpoint 1, middle () at lib.ll:8",
            "%v = call i32 @peek(i32* %p)",
            "#0  peek () at lib.ll:3",
            "in middle () at lib.ll:8",
            "in main () at main.ll:7",
            "ret i32 %v",
            "store volatile i32 %v",
        ],
    );
}

#[test]
#[ignore = "needs LLVM"]
fn locations_survive_inlining_into_an_address_sanitizer_report() {
    let folder = program();
    let passes = [
        "-passes=forceattrs,always-inline,asan",
        "-force-attribute=sanitize_address",
        "-force-attribute=peek:alwaysinline",
        "-force-attribute=middle:alwaysinline",
    ];
    let triple = format!("-mtriple={}", tool("clang-22", &["-dumpmachine"], "").ok().trim());
    folder
        .tool("opt-22", &[&passes[..], &[&triple, "all.ll", "-o", "all.bc"]].concat(), "")
        .silent();
    compile(&folder, "llc-22", "all.bc");
    folder.tool("clang-22", &["all.o", "-o", "all", "-fsanitize=address"], "").silent();
    let report = folder.tool(folder.path("all"), &[], "").fails(1, "heap-buffer-overflow").stderr;
    assert_in_order(&report, &["peek", "lib.ll:3:3", "middle", "lib.ll:8:3", "main.ll:7:3"]);
}

#[test]
#[ignore = "needs LLVM"]
fn locations_survive_llvm_link() {
    let folder = program();
    for name in ["lib", "main"] {
        folder.irstream(&["--dwarf", &format!("{name}.ll"), "-o", name], "").silent();
    }
    folder.tool("llvm-link-22", &["lib", "main", "-o", "all.bc"], "").silent();
    compile(&folder, "llc-22", "all.bc");
    assert_program_lines(&folder);
}

#[test]
#[ignore = "needs LLVM"]
fn stripping_agrees_with_opt() {
    const C: &str = "int total; struct pair { int a, b; }; void use(struct pair *);
        int sum(int *v, int n) {
            struct pair p = {n, 1};
            for (int i = 0; i < n; i++) { again: total += v[i]; use(&p); }
            return total;
        }";
    let mut inputs = [cases("strip-calls"), cases("strip-loops")].concat();
    for (clang, level) in [("clang-14", "-O2"), ("clang-22", "-O0"), ("clang-22", "-O2")] {
        inputs.push(tool(clang, &["-xc", "-", "-g", level, "-S", "-emit-llvm", "-o-"], C).ok());
    }
    // opt keeps the debug flags, so no flag is compared.
    let without_flags = |text: &str| {
        let lines: Vec<_> = text.lines().filter(|l| !l.starts_with("!llvm.module.flags")).collect();
        tool("opt-22", &["-S"], lines.join("\n")).silent()
    };
    for input in inputs {
        let ours = tool("opt-22", &["-S"], irstream(&["--strip-debug"], &input).silent()).silent();
        let theirs = tool("opt-22", &["-S", "-strip-debug"], &input).silent();
        assert_eq!(without_flags(&ours), without_flags(&theirs));
    }
}
