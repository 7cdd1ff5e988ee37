//! The output, among the links, permissions and pipes of a Unix system.
#![cfg(unix)]

mod support;

use std::fs::{self, Permissions};
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use support::{Folder, IRSTREAM, Run};

const MODULE: &str = "@a = global i8 0\n";
const NOBODY: u32 = 65534;

/// More than any pipe holds.
fn large_module() -> String {
    (0..80_000).map(|number| format!("@g{number} = global i32 0\n")).collect()
}

/// Runs a script in which `$0` is irstream.
fn shell(folder: &Folder, script: &str) -> Run {
    folder.tool("sh", &["-c", script, IRSTREAM], "")
}

fn set_mode(folder: &Folder, name: &str, mode: u32) {
    fs::set_permissions(folder.path(name), Permissions::from_mode(mode)).unwrap();
}

fn is_root(folder: &Folder) -> bool {
    folder.path("").metadata().unwrap().uid() == 0
}

/// Links `input` to `output` as a user whom permissions bind, which root is not.
fn link_unprivileged(folder: &Folder, input: &str, output: &str) -> Run {
    let mut command = Command::new(IRSTREAM);
    if is_root(folder) {
        // That user may be unable to reach the build folder. A copy by this process could still be
        // open for writing in a child of another test, and then it could not be run.
        folder.tool("cp", &[IRSTREAM, "irstream"], "").silent();
        set_mode(folder, "", 0o777);
        command = Command::new(folder.path("irstream"));
        command.uid(NOBODY).gid(NOBODY);
    }
    Run::of(command.args(["-o", output]).current_dir(folder.path("")), input)
}

#[test]
fn a_file_keeps_its_owner_its_mode_and_any_link_to_it() {
    let folder = Folder::new();
    let identity = |name| {
        let file = folder.path(name).metadata().unwrap();
        (file.mode(), file.uid(), file.gid())
    };
    folder.write("plain", "").irstream(&["-o", "new.ll"], "").silent();
    assert_eq!(identity("new.ll"), identity("plain"));
    set_mode(&folder, "new.ll", 0o640);
    if is_root(&folder) {
        chown(folder.path("new.ll"), Some(NOBODY), Some(NOBODY)).unwrap();
    }
    let before = identity("new.ll");
    symlink("new.ll", folder.path("link.ll")).unwrap();
    folder.irstream(&["-o", "link.ll"], MODULE).silent();
    assert_eq!((folder.read("new.ll").as_str(), identity("new.ll")), (MODULE, before));
}

#[test]
fn a_dangling_link_is_followed_and_a_loop_is_refused() {
    let folder = Folder::new();
    fs::create_dir(folder.path("sub")).unwrap();
    for (target, link) in [("sub/second", "first"), ("made.ll", "sub/second"), ("loop", "loop")] {
        symlink(target, folder.path(link)).unwrap();
    }
    folder.irstream(&["-o", "first"], MODULE).silent();
    assert_eq!(folder.read("sub/made.ll"), MODULE);
    folder.irstream(&["-o", "loop"], MODULE).fails(2, "cannot write loop");
    assert!(["first", "sub/second", "loop"].iter().all(|link| folder.path(link).is_symlink()));
}

#[test]
fn a_link_to_standard_output_writes_to_the_stream() {
    let folder = Folder::new();
    symlink("/dev/stdout", folder.write("a.ll", MODULE).path("shown")).unwrap();
    let generated = folder.irstream(&["gen"], "").silent();
    for (command, text) in [("a.ll", MODULE), ("check a.ll", MODULE), ("gen", &generated)] {
        let script = format!("{{ echo first; \"$0\" {command} -o shown; echo last; }} > log");
        shell(&folder, &script).silent();
        assert_eq!(folder.read("log"), format!("first\n{text}last\n"));
    }
}

#[test]
fn a_read_only_file_is_refused() {
    let folder = Folder::new();
    set_mode(folder.write("out.ll", "old"), "out.ll", 0o444);
    link_unprivileged(&folder, MODULE, "out.ll").fails(2, "cannot write out.ll: Permission denied");
    assert_eq!(folder.read("out.ll"), "old");
}

#[test]
fn a_writable_file_is_written_whoever_owns_it_or_its_folder() {
    for folder_mode in [0o555, 0o777] {
        let folder = Folder::new();
        fs::create_dir(folder.path("sub")).unwrap();
        set_mode(folder.write("sub/out.ll", "old"), "sub/out.ll", 0o666);
        set_mode(&folder, "sub", folder_mode);
        let owner = || folder.path("sub/out.ll").metadata().unwrap().uid();
        let before = owner();
        link_unprivileged(&folder, "not IR", "sub/out.ll").fails(1, "error");
        assert_eq!(folder.read("sub/out.ll"), "old");
        link_unprivileged(&folder, MODULE, "sub/out.ll").silent();
        assert_eq!((folder.read("sub/out.ll").as_str(), owner()), (MODULE, before));
        set_mode(&folder, "sub", 0o777);
    }
}

#[test]
fn standard_output_may_not_be_an_input() {
    let folder = Folder::new();
    folder.write("a.ll", MODULE).write("z.ll", "; old\n");
    for arguments in ["*.ll", "< z.ll", "*.ll -o /dev/stdout", "barriers --format dot *.ll"] {
        shell(&folder, &format!("\"$0\" {arguments} >> z.ll"))
            .fails(2, "is both an input and the standard output");
        assert_eq!(folder.read("z.ll"), "; old\n");
    }
    shell(&folder, "\"$0\" < /dev/null > /dev/null").silent();
}

#[test]
fn only_the_reader_of_standard_output_may_leave_early() {
    let folder = Folder::new();
    folder.write("a.ll", large_module()).tool("mkfifo", &["fifo"], "").silent();
    for command in ["a.ll", "gen --functions 2000"] {
        shell(&folder, &format!(": < fifo & \"$0\" {command} -o fifo")).fails(2, "Broken pipe");
        let script = format!("{{ \"$0\" {command} -o /dev/stdout; echo $? > code; }} | :");
        shell(&folder, &script).silent();
        assert_eq!(folder.read("code"), "0\n");
    }
}

#[test]
fn non_blocking_streams_are_waited_for() {
    let text = large_module();
    for arguments in [&[][..], &["-o", "/dev/stdout"], &["check", "--unchanged", "-o", "-"]] {
        let [(mut feed, stdin), (mut drain, stdout)] = [(); 2].map(|()| {
            let (ours, theirs) = UnixStream::pair().unwrap();
            theirs.set_nonblocking(true).unwrap();
            (ours, Stdio::from(OwnedFd::from(theirs)))
        });
        let mut child =
            Command::new(IRSTREAM).args(arguments).stdin(stdin).stdout(stdout).spawn().unwrap();
        // The pauses let the child find its input empty, and then its output full.
        let pause = || std::thread::sleep(std::time::Duration::from_millis(200));
        let mut output = String::new();
        pause();
        feed.write_all(text.as_bytes()).unwrap();
        drop(feed);
        (&drain).take(1).read_to_string(&mut output).unwrap();
        pause();
        drain.read_to_string(&mut output).unwrap();
        assert!(child.wait().unwrap().success() && output == text, "{arguments:?}");
    }
}
