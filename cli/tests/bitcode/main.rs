//! Bitcode and archives, and irstream in the place of llvm-link.
#![cfg(unix)]

mod archives;
mod llvm_link;
mod reading;
#[path = "../support/mod.rs"]
mod support;
mod writing;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use support::Folder;

/// Writes a shell script that stands in for one of LLVM's tools.
fn script(folder: &Folder, name: &str, body: &str) {
    // Another test's fork may hold a file that we write open, and then it could not be run.
    folder.tool("tee", &[name], format!("#!/bin/sh\n{body}\n")).silent();
    fs::set_permissions(folder.path(name), Permissions::from_mode(0o755)).unwrap();
}

/// A folder with `./dis`, which undoes [`packed`].
fn folder_with_dis() -> Folder {
    let folder = Folder::new();
    script(&folder, "dis", "tail -c +13");
    folder
}

/// Framed as bitcode is: the magic number, and one block that holds `text`.
fn packed(text: &str) -> Vec<u8> {
    let words = text.len().div_ceil(4);
    let body = text.to_owned() + &"\n".repeat(4 * words - text.len());
    [b"BC\xC0\xDE\x35\x14\0\0", &(words as u32).to_le_bytes()[..], body.as_bytes()].concat()
}

fn global(name: &str) -> String {
    format!("@{name} = global i8 0\n")
}

/// The names of the globals that `text` defines, in order.
fn globals(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| line.strip_prefix('@')?.split(' ').next()).collect()
}

/// A folder with the bitcode of `a.c`, `b.c`, `c.c` and `main.c`, a program that exits with 0.
fn compiled(flags: &[&str]) -> Folder {
    let folder = Folder::new();
    for name in ["a", "b", "c"] {
        let source = format!("static int v = 1; int {name}(void) {{ return v++; }}");
        folder.write(format!("{name}.c"), source);
    }
    folder.write("main.c", "int a(), b(), c(); int main() { return a() + b() + c() != 3; }");
    let arguments = [&["-g", "-c", "-emit-llvm", "a.c", "b.c", "c.c", "main.c"], flags].concat();
    folder.tool("clang-22", &arguments, "").silent();
    folder
}
