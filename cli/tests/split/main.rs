//! `irstream split`, with no LLVM. The programs that need it are among the scripts of linking.

mod command;
mod parts;
#[path = "../support/mod.rs"]
mod support;

use support::Folder;

/// The names in the folder `parts` that a glob would find, in order.
fn listing(folder: &Folder) -> Vec<String> {
    let entries = folder.path("parts").read_dir().unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
    names.sort();
    names
}

/// A module of `count` functions, each of which returns its number.
fn functions(count: usize) -> String {
    (0..count).map(|n| format!("define i32 @f{n}() {{\n  ret i32 {n}\n}}\n")).collect()
}
