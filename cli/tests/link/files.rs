//! Files as people save them. Each gives the same module as the clean file.

use crate::module;
use crate::support::{Folder, irstream};

const BODY: &str = "%t = type { i8 }\n@s = private constant [2 x i8] c\"é\"\n\
                    define ptr @middle() #0 {\n  ret ptr @s, !n !0\n}\n\
                    attributes #0 = { cold }\n!l = !{!0}\n!0 = !{!1}\n!1 = !{i8 2}";

fn neighbour(name: &str) -> String {
    module(name, &format!("@{name} = global i8 0, !n !0\n!0 = !{{i8 1}}\ndeclare void @f()"))
}

/// The tokens of a module that has no blanks in its strings, without its comments.
fn words(text: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(text);
    let code = text.split(['\n', '\r']).map(|line| line.split(';').next().unwrap());
    code.flat_map(str::split_whitespace).map(String::from).collect()
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{FEFF}{text}").encode_utf16().flat_map(unit).collect()
}

fn variants(clean: &str) -> Vec<(&'static str, Vec<u8>)> {
    let crlf = clean.replace('\n', "\r\n");
    vec![
        ("CRLF", crlf.clone().into()),
        ("CR", clean.replace('\n', "\r").into()),
        ("mixed line ends", clean.replacen('\n', "\r\n", 7).into()),
        ("no final newline", clean.trim_end().into()),
        ("indented", clean.replace('\n', "\n \t").into()),
        ("blank lines", clean.replace('\n', "\n\n\n").into()),
        ("comments first", format!("; licence\n\n; \"more\n{clean}").into()),
        ("Latin-1 comment", [b"; caf\xE9 \xFF\xFE\n", clean.as_bytes(), b"; \xFF\n"].concat()),
        ("UTF-8 mark", format!("\u{FEFF}{crlf}").into()),
        ("UTF-16", utf16(&crlf, u16::to_le_bytes)),
        ("big-endian UTF-16 with no final newline", utf16(clean.trim_end(), u16::to_be_bytes)),
    ]
}

#[test]
fn each_variant_is_the_clean_module_alone_as_an_argument_and_in_a_pipe() {
    let [first, clean, last] = [neighbour("first"), module("middle", BODY), neighbour("last")];
    let expected = words(&irstream(&[], [&first[..], &clean, &last].concat()).stdout);
    let folder = Folder::new();
    folder.write("first.ll", &first).write("last.ll", &last);
    for (what, text) in variants(&clean) {
        println!("{what}");
        assert_eq!(words(irstream(&[], &text).silent().as_bytes()), words(clean.as_bytes()));
        let from_files = folder
            .write("middle.ll", &text)
            .irstream(&["first.ll", "middle.ll", "last.ll"], "")
            .silent();
        assert_eq!(words(from_files.as_bytes()), expected);
        let pasted = irstream(&[], [first.as_bytes(), &text, last.as_bytes()].concat());
        match what.contains("UTF-16") {
            true => _ = pasted.fails(1, "give the files as arguments"),
            false => assert_eq!(pasted.silent(), from_files),
        }
    }
}

#[test]
fn every_file_of_a_pipe_may_have_its_own_mark() {
    let texts = ["a", "b", "c", "d"].map(neighbour);
    let expected = irstream(&[], texts.concat()).silent();
    let marked = texts.each_ref().map(|text| Vec::from(format!("\u{FEFF}{text}")));
    let [little, big] = [u16::to_le_bytes, u16::to_be_bytes]
        .map(|unit| texts.each_ref().map(|text| utf16(text, unit)));
    for files in [&marked, &little, &big] {
        assert_eq!(irstream(&[], files.concat()).silent(), expected);
    }
    for other in [&marked[1], &big[1], &texts[1].clone().into()] {
        irstream(&[], [&little[0][..], other].concat()).fails(1, "give the files as arguments");
    }
}

#[test]
fn bytes_that_are_not_utf8_stay_in_strings() {
    let line = b"@s = constant [5 x i8] c\"\xFF\xFE\xEF\xBB\xBF\"\n";
    let output =
        irstream(&[], [neighbour("a").as_bytes(), module("b", "").as_bytes(), line].concat())
            .stdout;
    assert!(output.windows(line.len()).any(|window| window == line));
}

#[test]
fn empty_files_are_no_modules() {
    let folder = Folder::new();
    folder
        .write("a.ll", neighbour("a"))
        .write("empty.ll", "")
        .write("mark.ll", "\u{FEFF}")
        .write("note.ll", "; note");
    let files = ["note.ll", "empty.ll", "mark.ll", "a.ll", "empty.ll", "note.ll"];
    assert_eq!(folder.irstream(&files, "").silent(), neighbour("a"));
    assert_eq!(folder.irstream(&["note.ll"], "").silent(), "; note");
    assert_eq!(irstream(&[], "").silent(), "");
}

#[test]
fn paths_and_response_files() {
    let folder = Folder::new();
    folder
        .write("a b.ll", neighbour("a"))
        .write("模块.ll", neighbour("b"))
        .write("check", neighbour("c"));
    folder
        .write("list", "-S \"a b.ll\"\r\n@more\r\n")
        .write("more", "'模块.ll'\r\n./check\r\n-o \"out put.ll\"");
    folder.irstream(&["@list"], "").silent();
    let expected = folder
        .irstream(&["--local-names", "keep", "a b.ll", "-", "./check"], neighbour("b"))
        .silent();
    assert_eq!(folder.read("out put.ll"), expected);
    folder.write("loop", "@loop").irstream(&["@loop"], "").fails(2, "includes itself");
}

#[test]
fn an_empty_response_file_leaves_the_output_alone() {
    let folder = Folder::new();
    folder.write("out.ll", "old").write("list", " \r\n");
    folder.irstream(&["@list", "-o", "out.ll"], "").fails(2, "the response file list is empty");
    assert_eq!(folder.read("out.ll"), "old");
}

#[test]
fn a_mistyped_command_gets_a_suggestion_unless_it_is_a_file() {
    let folder = Folder::new();
    folder.irstream(&["verfy", "a.ll"], "").fails(2, "did you mean `verify`?");
    folder.irstream(&["-q", "chekc"], "").fails(2, "did you mean `check`?");
    folder.irstream(&["barrier", "--gc", "x"], "").fails(2, "did you mean `barriers`?");
    folder.irstream(&["absent"], "").fails(2, "cannot read absent");
    let text = neighbour("a");
    assert_eq!(folder.write("verfy", &text).irstream(&["verfy"], "").silent(), text);
}

#[cfg(target_os = "linux")]
#[test]
fn a_path_need_not_be_utf8() {
    use std::os::unix::ffi::OsStrExt;
    let (folder, name) = (Folder::new(), std::ffi::OsStr::from_bytes(b"caf\xE9.ll"));
    let mut command = std::process::Command::new(crate::support::IRSTREAM);
    command.arg(folder.write(name, neighbour("a")).path(name));
    assert_eq!(crate::support::Run::of(&mut command, "").silent(), neighbour("a"));
}

#[test]
fn the_saved_stream_may_replace_the_file_that_it_comes_from() {
    let (folder, text) = (Folder::new(), crate::pasted(&["define void @f() {\n  ret void\n}"]));
    let text = text + &"; padding\n".repeat(100_000);
    folder.write("p.ll", &text);
    let mut command = std::process::Command::new(crate::support::IRSTREAM);
    command.args(["--dwarf", "--dwarf-source", "p.ll"]).current_dir(folder.path(""));
    let run = command.stdin(std::fs::File::open(folder.path("p.ll")).unwrap()).output().unwrap();
    assert!(run.status.success() && String::from_utf8_lossy(&run.stdout).contains("DISubprogram"));
    assert_eq!(folder.read("p.ll"), text);
}

#[test]
fn a_device_library_draws_no_target_warning() {
    let header = |layout, triple| {
        format!("target datalayout = \"{layout}\"\ntarget triple = \"{triple}\"\n")
    };
    let library =
        header("e-i64:64-v16:16-v32:32-n16:32:64", "nvptx64-nvidia-gpulibs") + "@b = global i8 0";
    let folder = Folder::new();
    folder.write(
        "kernel.ll",
        header("e-i64:64-n16:32:64", "nvptx64-nvidia-cuda") + "@a = global i8 0",
    );
    folder.write("libdevice.10.ll", &library).write("other.ll", &library);
    folder.irstream(&["kernel.ll", "libdevice.10.ll"], "").silent();
    folder.irstream(&["kernel.ll", "other.ll"], "").fails(0, "differs from the output's");
}
