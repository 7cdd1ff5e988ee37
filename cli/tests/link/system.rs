//! Files that cannot be read or written, and runs that are cut short.

use std::io::Write;

use crate::streaming::start;
use crate::support::{Folder, IRSTREAM, Run};
use crate::{module, pasted};

#[test]
fn what_cannot_be_read_or_written_exits_2_with_its_path() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("sub")).unwrap();
    folder.irstream(&["absent.ll"], "").fails(2, "cannot read absent.ll");
    folder.irstream(&["@absent"], "").fails(2, "cannot read absent");
    folder.irstream(&["sub"], "").fails(2, "cannot read sub");
    folder.irstream(&["-o", "sub"], "").fails(2, "cannot write sub");
    folder.irstream(&["-o", "absent/out.ll"], "").fails(2, "cannot write absent/out.ll");
}

#[test]
fn an_unwritable_temporary_folder_is_named() {
    let absent = Folder::new().path("absent");
    let mut command = std::process::Command::new(IRSTREAM);
    command.args(["--local-names", "keep"]).env("TMPDIR", &absent).env("TMP", &absent);
    Run::of(&mut command, "; long\n".repeat(20_000) + "@a = global i8 0")
        .fails(2, absent.to_str().unwrap());
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_named() {
    crate::link(&["-o", "/dev/full"], &["@a = global i8 0"])
        .fails(2, "cannot write /dev/full: No space");
}

#[test]
fn the_output_may_be_an_input_and_survives_a_failure() {
    let folder = Folder::new();
    folder
        .write("a.ll", module("a", "@a = global i8 0"))
        .write("b.ll", module("b", "@b = global i8 0"));
    let link = || folder.irstream(&["a.ll", "b.ll", "-o", "a.ll"], "");
    link().silent();
    let linked = folder.read("a.ll");
    crate::assert_lines(&linked, &["@a = global i8 0", "@b = global i8 0"]);
    link().fails(1, "b.ll:5:1: error[duplicate-symbol]");
    assert_eq!(folder.read("a.ll"), linked);
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn a_kill_leaves_the_old_output_and_no_draft() {
    let folder = Folder::new();
    let mut child = start(&["-o", folder.write("out.ll", "old").path("out.ll").to_str().unwrap()]);
    // More than a pipe holds, so the run is under way when this returns.
    let modules = pasted(&vec!["@a = internal global i8 0"; 40_000]);
    child.stdin.as_mut().unwrap().write_all(modules.as_bytes()).unwrap();
    if cfg!(unix) {
        let names = std::fs::read_dir(folder.path("")).unwrap();
        assert_eq!(names.count(), 1, "others could open the draft");
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(folder.read("out.ll"), "old");
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[test]
fn a_closed_pipe_is_quiet() {
    let mut child = start(&[]);
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(b"@a = global i8 0\n").unwrap();
    let done = child.wait_with_output().unwrap();
    assert_eq!((done.status.code(), &done.stderr[..]), (Some(0), &[][..]));
}
