//! Bitcode as an input.

use std::fs;
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::support::{Folder, IRSTREAM, Run, tool};
use crate::{compiled, folder_with_dis, global, globals, packed, script};

#[test]
fn bitcode_and_text_are_linked_in_their_order() {
    let folder = folder_with_dis();
    let names = Vec::from_iter((0..20).map(|number| format!("g{number}")));
    for (number, name) in names.iter().enumerate() {
        folder
            .write(name, if number % 3 == 2 { global(name).into() } else { packed(&global(name)) });
    }
    for threads in ["1", "2", "30"] {
        let mut arguments = vec!["--llvm-dis", "./dis", "--threads", threads];
        arguments.extend(names.iter().map(|name| if name == "g7" { "-" } else { name }));
        assert_eq!(globals(&folder.irstream(&arguments, packed(&global("g7"))).silent()), names);
    }
}

#[test]
fn every_command_reads_bitcode_and_names_its_file() {
    let folder = folder_with_dis();
    let bad = packed("\n@a = global i8 0, !n !0\n@b = what");
    folder.write("bad.bc", &bad);
    for command in
        [&[][..], &["verify"], &["check"], &["check", "--unchanged"], &["barriers"], &["size"]]
    {
        let run = |file| folder.irstream(&[command, &["--llvm-dis=./dis", file]].concat(), &bad);
        run("bad.bc").fails(1, "bad.bc:3:");
        run("-").fails(1, "<stdin>:3:");
    }
}

#[test]
fn the_option_goes_before_the_variable_and_that_before_the_path() {
    let folder = Folder::new();
    for name in ["option", "variable", "llvm-dis"] {
        script(&folder, name, &format!("echo '{}'", global(name)));
    }
    let chosen = |variable: &str, arguments: &[&str]| {
        let mut command = Command::new(IRSTREAM);
        command.env("PATH", folder.path("")).env("LLVM_DIS", variable).args(arguments);
        globals(&Run::of(&mut command, packed("")).silent()).concat()
    };
    assert_eq!(chosen("variable", &["--llvm-dis", "option"]), "option");
    assert_eq!(chosen("variable", &[]), "variable");
    assert_eq!(chosen("", &[]), "llvm-dis");
}

#[test]
fn text_needs_no_tool_however_it_starts() {
    for text in ["", "!", "!0 = !{}\n", "\n"] {
        let run = tool(IRSTREAM, &["verify", "--llvm-dis", "./missing"], text);
        assert_eq!(run.code, i32::from(text == "!"), "{text:?}: {}", run.stderr);
        assert!(!run.stderr.contains("missing"));
    }
}

#[test]
fn a_tool_that_does_not_do_its_job_is_an_error_and_the_old_output_stays() {
    let folder = Folder::new();
    folder.write("a.bc", packed("")).write("out.ll", "old");
    script(&folder, "old", "echo '@half = global i8 0'; echo 'Unknown attribute kind' >&2; exit 1");
    script(&folder, "mute", "exit 3");
    script(&folder, "idle", "");
    script(&folder, "killed", "echo '@half = global i8 0'; kill -KILL $$");
    script(&folder, "stopped", "echo 'out of memory' >&2; kill -TERM $$");
    let causes = [
        ("./missing", "`./missing` does not start"),
        ("./idle; true", "does not start"),
        ("./old", "Unknown attribute kind"),
        ("./mute", "exit status: 3"),
        ("./killed", "`./killed` was killed by signal: 9"),
        ("./stopped", "killed by signal: 15 (SIGTERM) after it said: out of memory"),
        ("./idle", "wrote nothing"),
    ];
    for (program, cause) in causes {
        let run = folder.irstream(&["a.bc", "--llvm-dis", program, "-o", "out.ll"], "");
        run.fails(1, cause).fails(1, "a.bc:1:1: error[bitcode]").fails(1, "--llvm-dis");
        assert_eq!(folder.read("out.ll"), "old");
    }
}

#[test]
fn a_tools_warning_is_passed_on() {
    let folder = Folder::new();
    script(&folder, "dis", "echo '@a = global i8 0'; echo 'ignoring invalid debug info' >&2");
    folder.write("a.bc", packed(""));
    for command in [&[][..], &["verify"]] {
        let run = folder.irstream(&[command, &["a.bc", "--llvm-dis=./dis"]].concat(), "");
        run.fails(0, "a.bc:1:1: warning[bitcode]").fails(0, "ignoring invalid debug info");
    }
}

/// The first tool ends only once the second runs, so this also shows that they run side by side.
#[test]
fn a_failed_run_leaves_no_tool_running() {
    // A large input is read on another thread.
    for padding in [0, 2 << 20] {
        let folder = Folder::new();
        let body = r#"case "$(tail -c +13)" in
            first) for i in $(seq 500); do [ -s pid ] || sleep 0.02; done; echo '@a = what' ;;
            *) echo $$ > pid; exec sleep 600 ;;
        esac"#;
        script(&folder, "dis", body);
        folder.write("a.bc", packed("first")).write("b.bc", packed(&" ".repeat(padding)));
        folder.irstream(&["--llvm-dis=./dis", "a.bc", "b.bc"], "").fails(1, "a.bc:1:");
        let probe = format!("kill -0 {}", folder.read("pid"));
        assert_ne!(tool("sh", &["-c", &probe], "").code, 0);
    }
}

#[test]
fn a_tool_and_its_children_end_however_irstream_ends() {
    let folder = Folder::new();
    folder.write("a.bc", packed("")).tool("mkfifo", &["fifo"], "").silent();
    script(&folder, "dis", "(echo; sleep 60; echo survived) > fifo & wait");
    // A minus sends the signal to the whole group, as Ctrl-C does.
    for (signal, group) in [("TERM", ""), ("KILL", ""), ("TERM", "-"), ("KILL", "-")] {
        let mut command = Command::new(IRSTREAM);
        command.args(["--llvm-dis=./dis", "a.bc"]).current_dir(folder.path("")).process_group(0);
        let mut irstream = command.spawn().unwrap();
        let mut fifo = fs::File::open(folder.path("fifo")).unwrap();
        fifo.read_exact(&mut [0]).unwrap();
        tool("sh", &["-c", &format!("kill -s {signal} -- {group}{}", irstream.id())], "").silent();
        assert_eq!(irstream.wait().unwrap().code(), None);
        assert_eq!(io::read_to_string(fifo).unwrap(), "", "{signal}");
    }
}

#[test]
fn bitcode_that_changes_under_the_tool_is_an_error() {
    let folder = Folder::new();
    for ending in ["echo '@a = global i8 0'", "exit 1"] {
        script(&folder, "dis", &format!("echo >> a.bc; {ending}"));
        let run = folder.write("a.bc", packed("")).irstream(&["--llvm-dis=./dis", "a.bc"], "");
        run.fails(2, "cannot read a.bc: it changed");
    }
}

#[test]
fn pasted_bitcode_is_refused_and_padding_is_not() {
    let folder = Folder::new();
    script(&folder, "dis", "echo '@a = global i8 0'");
    let plain = packed("abcd");
    let header = [0x0B17_C0DE, 0, 20, plain.len() as u32, 7].map(u32::to_le_bytes);
    let wrapped = [header.as_flattened(), &plain].concat();
    for first in [&plain, &wrapped] {
        let run = |rest: &[u8]| folder.irstream(&["--llvm-dis=./dis"], [first, rest].concat());
        run(first).fails(1, "give each file as an argument");
        run(b"; ModuleID = 'b'\n").fails(1, "give each file as an argument");
        run(&[0; 12]).silent();
        run(b"\n\n\n\n").silent();
    }
}

#[test]
#[ignore = "needs LLVM"]
fn real_bitcode_is_read() {
    let folder = compiled(&[]);
    let link = |files: &[&str]| folder.irstream(&[&["--llvm-dis=llvm-dis-22"], files].concat(), "");
    tool("lli-22", &[], link(&["main.bc", "a.bc", "b.bc", "c.bc"]).silent()).silent();
    folder.tool("llvm-cat-22", &["-b", "a.bc", "b.bc", "c.bc", "-o", "three.bc"], "").silent();
    tool("lli-22", &[], link(&["main.bc", "three.bc"]).silent()).silent();

    folder.irstream(&["--llvm-dis=llvm-dis-14", "a.bc"], "").fails(1, "Reader: 'LLVM 14");
    folder.write("cut.bc", &fs::read(folder.path("a.bc")).unwrap()[..100]);
    link(&["cut.bc"]).fails(1, "cut.bc:1:1: error[bitcode]");
}
