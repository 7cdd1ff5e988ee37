//! Breaks the debug info of llvmlite's modules in each way that `--repair-debug` mends.

use crate::support::{Folder, tool};
use crate::tools::{compile, line_table};

const MODULES: [&str; 3] = ["m000.ll", "m001.ll", "m002.ll"];

/// What is done to each line of each module.
type Damage = fn(&str) -> String;

const CALLS: &str = "no location on calls";

const DAMAGES: [(&str, Damage); 8] = [
    (CALLS, |line| match line.split_once(", !dbg") {
        Some((call, _)) if call.contains(" call ") => call.to_owned(),
        _ => line.to_owned(),
    }),
    ("no version", |line| without_line("!llvm.module.flags", line)),
    ("unlisted unit", |line| without_line("!llvm.dbg.cu", line)),
    ("no unit", |line| without_field("unit", line)),
    ("no type", |line| without_field("type", line)),
    ("uniqued unit", |line| line.replace("distinct !DICompileUnit", "!DICompileUnit")),
    ("uniqued subprogram", |line| line.replace("distinct !DISubprogram", "!DISubprogram")),
    ("emission kind", |line| line.replace("FullDebug", "Full")),
];

fn without_line(start: &str, line: &str) -> String {
    if line.starts_with(start) { String::new() } else { line.to_owned() }
}

fn without_field(name: &str, line: &str) -> String {
    let Some((before, after)) = line.split_once(&format!(", {name}: !")) else {
        return line.to_owned();
    };
    before.to_owned() + after.trim_start_matches(|digit: char| digit.is_ascii_digit())
}

#[test]
#[ignore = "needs LLVM"]
fn each_damage_comes_out_with_its_line_table_whole() {
    let folder = Folder::new();
    let generator = concat!(env!("CARGO_MANIFEST_DIR"), "/../benches/corpus/llvmlite_modules.py");
    folder.tool("python3", &[generator, ".", &MODULES.len().to_string()], "").silent();
    let originals = MODULES.map(|name| folder.read(name));
    let tables = |option: &[&str]| {
        folder.irstream(&[option, &MODULES, &["-o", "all.ll"]].concat(), "").silent();
        ["llc-14", "llc-22"].map(|llc| {
            compile(&folder, llc, "all.ll");
            line_table(&folder)
        })
    };
    let whole = tables(&[]);
    assert!(whole.iter().all(|table| table.len() > 200));

    let all_at_once = [("all at once", &DAMAGES[..])];
    for (name, damages) in DAMAGES.chunks(1).map(|one| (one[0].0, one)).chain(all_at_once) {
        let damage =
            |line: &str| damages.iter().fold(line.to_owned(), |line, (_, f)| f(&line)) + "\n";
        for (module, original) in MODULES.iter().zip(&originals) {
            folder.write(module, original.lines().map(damage).collect::<String>());
        }
        let unmended = tool("llc-22", &["-O0"], folder.read(MODULES[0]));
        assert_ne!(unmended.stderr, "", "LLVM does not mind: {name}");
        for (mended, whole) in tables(&["--repair-debug"]).iter().zip(&whole) {
            assert_eq!(whole.difference(mended).next(), None, "a row is lost: {name}");
            // A call takes the line before it, which may have had no code of its own.
            assert!(mended == whole || damages[0].0 == CALLS, "a row is new: {name}");
        }
    }
}
