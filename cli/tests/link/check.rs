//! `irstream check`.

use crate::support::Folder;
use crate::{link, module};

const WEAK: &str = "@a = weak global i8 0";

#[test]
fn it_passes_in_silence_and_takes_the_options_of_a_link() {
    assert_eq!(link(&["check", "--weak-comdat", "--dwarf"], &[WEAK, WEAK]).silent(), "");
    link(&["check"], &["@a = global i8 0", "@a = global i8 0"]).fails(1, "defined twice");
}

#[test]
fn unchanged_shows_the_first_line_that_the_first_run_changes() {
    let folder = Folder::new();
    folder
        .write("a.ll", module("a", WEAK))
        .irstream(&["check", "--unchanged", "a.ll"], "")
        .silent();
    let changed = "line 5 from `@a = weak global i8 0` to `@a = weak global i8 0, comdat`";
    link(&["check", "--unchanged", "--weak-comdat"], &[WEAK]).fails(1, changed);
}

#[test]
fn it_writes_an_output_only_if_that_passes() {
    let (folder, text) = (Folder::new(), module("a", WEAK));
    folder
        .irstream(&["check", "--unchanged", "--weak-comdat", "-o", "out.ll"], &text)
        .fails(1, "changes");
    assert!(!folder.path("out.ll").exists());
    folder.irstream(&["check", "-o", "out.ll"], &text).silent();
    assert_eq!(folder.read("out.ll"), text);
}
