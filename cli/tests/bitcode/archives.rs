//! Static libraries as inputs.

use std::fs;

use crate::support::{Folder, irstream};
use crate::{compiled, folder_with_dis, global, globals, packed};

fn header(name: &str, size: usize) -> Vec<u8> {
    format!("{name:<16}{:<12}{:<6}{:<6}{:<8}{size:<10}`\n", 0, 0, 0, 644).into()
}

fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = b"!<arch>\n".to_vec();
    for (name, content) in members {
        bytes.extend(header(&format!("{name}/"), content.len()));
        bytes.extend(*content);
        bytes.resize(bytes.len().next_multiple_of(2), b'\n');
    }
    bytes
}

#[test]
fn each_member_is_an_input() {
    let folder = folder_with_dis();
    let (a, b, c) = (packed(&global("a")), global("b"), packed(&global("c")));
    let library = archive(&[("x.o", &a), ("b.ll", b.as_bytes()), ("x.o", &c)]);
    folder.write("lib.a", &library).write("none.a", archive(&[])).write("d.ll", global("d"));
    let link = |files: &[&str]| folder.irstream(&[&["--llvm-dis=./dis"], files].concat(), &library);
    assert_eq!(globals(&link(&["none.a", "lib.a", "d.ll"]).silent()), ["a", "b", "c", "d"]);
    assert_eq!(globals(&link(&["d.ll", "-", "none.a"]).silent()), ["d", "a", "b", "c"]);
    folder.write("b.ll", &b);
    link(&["b.ll", "lib.a"]).fails(1, "lib.a(b.ll):1:1: error[duplicate-symbol]");
}

#[test]
fn other_members_are_refused_or_skipped() {
    let folder = folder_with_dis();
    let (a, b) = (packed(&global("a")), global("b"));
    for other in [&b"\x7FELF\x02\x01\x01\0"[..], &archive(&[])] {
        folder.write("lib.a", archive(&[("x.o", other), ("a.bc", &a), ("b.ll", b.as_bytes())]));
        let run = folder.irstream(&["--llvm-dis=./dis", "lib.a"], "");
        run.fails(1, "lib.a(x.o):1:1: error[not-ir]").fails(1, "--ignore-non-bitcode");
        let run = folder.irstream(&["--llvm-dis=./dis", "lib.a", "--ignore-non-bitcode"], "");
        assert_eq!(globals(&run.silent()), ["a"]);
    }
}

#[test]
fn a_thin_archive_names_files_beside_it() {
    let folder = Folder::new();
    fs::create_dir(folder.path("sub")).unwrap();
    folder.write("sub/lib.a", [b"!<thin>\n".to_vec(), header("a.ll/", 17)].concat());
    folder.irstream(&["sub/lib.a"], "").fails(2, "cannot read sub/lib.a(a.ll) at sub/a.ll");
    folder.write("sub/a.ll", global("a"));
    assert_eq!(globals(&folder.irstream(&["sub/lib.a"], "").silent()), ["a"]);
}

#[test]
fn an_archive_that_is_cut_off_is_refused() {
    let whole = archive(&[("a.ll", b"; only a comment..\n\n")]);
    for end in b"!<arch>\n".len() + 1..whole.len() {
        irstream(&[], &whole[..end]).fails(1, "error[archive]");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn every_format_of_archive_is_read() {
    const LONG: &str = "a name that needs the table of long names.bc";
    let formats = [
        "--format=gnu",
        "--format=bsd",
        "--format=darwin",
        "--format=coff",
        "--format=bigarchive",
        "--thin",
    ];
    for target in ["x86_64-linux-gnu", "arm64-apple-macos"] {
        let folder = compiled(&["-target", target]);
        fs::rename(folder.path("a.bc"), folder.path(LONG)).unwrap();
        let link = |files: &[&str]| {
            folder.irstream(&[&["--llvm-dis=llvm-dis-22", "main.bc"], files].concat(), "")
        };
        let expected = link(&[LONG, "b.bc", "c.bc"]).silent();
        for (number, format) in formats.iter().enumerate() {
            let name = format!("{number}.a");
            folder.tool("llvm-ar-22", &[format, "rcs", &name, LONG, "b.bc", "c.bc"], "").silent();
            assert_eq!(link(&[&name]).silent(), expected, "{format}");
            link(&[LONG, &name]).fails(1, &format!("{name}({LONG}):"));
        }
    }
}
