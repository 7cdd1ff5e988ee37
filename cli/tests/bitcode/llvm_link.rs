//! llvm-link's flags, and builds that run irstream under that name.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::support::{Folder, IRSTREAM, Run, irstream};
use crate::{compiled, global, globals, packed, script};

const TWO_TARGETS: &str = "target triple = \"a\"\n!0 = !{}\ntarget triple = \"b\"\n!0 = !{}\n";

/// A folder in which `./llvm-link` is irstream, and `./as` marks what it is given.
fn disguised() -> Folder {
    let folder = Folder::new();
    symlink(IRSTREAM, folder.path("llvm-link")).unwrap();
    script(&folder, "as", "echo assembled; cat");
    folder
}

fn llvm_link(folder: &Folder, arguments: &[&str], stdin: &str) -> Run {
    folder.tool(folder.path("llvm-link"), &[&["-llvm-as", "./as"], arguments].concat(), stdin)
}

#[test]
fn its_flags_are_taken_under_either_name() {
    let flags =
        ["-f", "--disable-verify", "--disable-lazy-loading", "--disable-debug-info-type-map"];
    assert_eq!(irstream(&flags, global("a")).silent(), global("a"));
    irstream(&[], TWO_TARGETS).fails(0, "warning");
    irstream(&["--suppress-warnings"], TWO_TARGETS).silent();
    irstream(&["-v", "-"], global("a")).fails(0, "Linking in '-'").fails(0, "module");

    let folder = disguised();
    llvm_link(&folder, &["-suppress-warnings=false", "-"], TWO_TARGETS).fails(0, "warning");
    for flag in ["-suppress-warnings", "--suppress-warnings", "-suppress-warnings=1"] {
        llvm_link(&folder, &[flag, "-disable-verify", "-f", flag, "-"], TWO_TARGETS).silent();
    }
    llvm_link(&folder, &["-import=f:a.bc", "-"], "").fails(2, "irstream lacks");
    llvm_link(&folder, &["-frobnicate", "-"], "").fails(2, "frobnicate");
    llvm_link(&folder, &["-", "-o"], "").fails(2, "value is required");
    llvm_link(&folder, &["-S"], "").fails(2, "no input");
}

#[test]
fn the_last_word_on_a_switch_wins() {
    let folder = disguised();
    let run = |flags: &[&str]| llvm_link(&folder, &[flags, &["-"]].concat(), TWO_TARGETS);
    for on in ["-suppress-warnings", "--suppress-warnings=true", "-q"] {
        run(&[on, on, "-suppress-warnings=false"]).fails(0, "warning");
        run(&[on, "-suppress-warnings=0", on]).silent();
    }
    assert!(run(&["-S", "-S=false"]).ok().starts_with("assembled"));
    assert!(!run(&["-S", "-f=false"]).ok().starts_with("assembled"));
    run(&["-preserve-bc-uselistorder", "-preserve-bc-uselistorder=false"]).ok();
}

#[test]
fn a_version_in_its_name_chooses_the_tools_unless_the_user_has() {
    let folder = Folder::new();
    for version in ["", "-7", "-own"] {
        script(
            &folder,
            &format!("llvm-dis{version}"),
            &format!("echo '@dis{version} = global i8 0'"),
        );
        script(&folder, &format!("llvm-as{version}"), &format!("echo '@as{version} '; /bin/cat"));
    }
    for name in ["llvm-link-7", "llvm-link-8"] {
        symlink(IRSTREAM, folder.path(name)).unwrap();
    }
    let tools = |name: &str, llvm_dis: &str, flags: &[&str]| {
        let mut command = Command::new(folder.path(name));
        command.env_clear().env("PATH", folder.path("")).env("LLVM_DIS", llvm_dis);
        globals(&Run::of(command.args(flags).arg("-"), packed("")).silent()).join(" ")
    };
    assert_eq!(tools("llvm-link-7", "", &[]), "as-7 dis-7");
    assert_eq!(tools("llvm-link-8", "", &[]), "as dis");
    assert_eq!(tools("llvm-link-7", "llvm-dis-own", &[]), "as-7 dis-own");
    assert_eq!(tools("llvm-link-7", "", &["-llvm-as=llvm-as-own"]), "as-own dis-7");
}

#[test]
fn under_its_name_the_output_is_bitcode_unless_text_is_asked_for() {
    let folder = disguised();
    folder.write("check", global("a")).write("-S", global("b"));
    let assembled = |run: Run| run.silent().starts_with("assembled");
    assert!(assembled(llvm_link(&folder, &["check"], "")));
    assert!(assembled(llvm_link(&folder, &["check", "-o", "-", "--", "-S"], "")));
    assert!(!assembled(llvm_link(&folder, &["check", "--S"], "")));
    for output in [&["-o", "-out=0"][..], &["-o=-out=0"], &["--o=-out=0"], &["--o", "-out=0"]] {
        llvm_link(&folder, &[output, &["check"]].concat(), "").silent();
        assert!(folder.read("-out=0").starts_with("assembled"));
        fs::remove_file(folder.path("-out=0")).unwrap();
    }
}

#[test]
fn under_its_name_local_names_are_kept() {
    let folder = disguised();
    let with_local = |name| {
        format!("@{name}_local = internal global i8 0\n@{name} = global ptr @{name}_local\n")
    };
    folder.write("a.ll", with_local("a")).write("b.ll", with_local("b"));
    let linked = llvm_link(&folder, &["-S", "a.ll", "b.ll"], "").silent();
    assert_eq!(globals(&linked), ["a_local", "a", "b_local", "b"]);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs the script command of util-linux"]
fn bitcode_goes_to_a_terminal_only_by_force() {
    let folder = disguised();
    folder.write("a.ll", global("a"));
    let shown = |flag: &str| {
        let command = format!("./llvm-link -llvm-as=./as a.ll {flag}");
        folder.tool("script", &["--quiet", "--command", &command, "/dev/null"], "").text()
    };
    assert!(shown("").contains("garble the terminal") && !shown("").contains("assembled"));
    assert!(shown("-f").contains("assembled"));
}

/// Runs `commands` with LLVM 22 on the path, and irstream before it as `llvm-link`.
fn build(folder: &Folder, commands: &str) -> Run {
    fs::create_dir(folder.path("bin")).unwrap();
    symlink(IRSTREAM, folder.path("bin/llvm-link")).unwrap();
    let script = format!("PATH=$PWD/bin:/usr/lib/llvm-22/bin:$PATH\n{commands}");
    let mut shell = Command::new("sh");
    shell.args(["-ec", &script]).current_dir(folder.path(""));
    Run::of(shell.env_remove("LLVM_DIS").env_remove("LLVM_AS"), "")
}

#[test]
#[ignore = "needs LLVM and make"]
fn a_makefile_with_bitcode_and_an_archive_works_unchanged() {
    let folder = compiled(&[]);
    folder.write(
        "Makefile",
        "program: all.bc\n\tclang -flto -fuse-ld=lld $< -o $@\n\
         all.bc: main.bc a.bc lib.a\n\tllvm-link -suppress-warnings $^ -o $@\n\
         lib.a: b.bc c.bc\n\tllvm-ar rcs $@ $^\n",
    );
    build(&folder, "make -s && ./program && llvm-dis all.bc && llvm-link -version | grep irstream")
        .ok();
}

#[test]
#[ignore = "needs LLVM and wllvm"]
fn wllvm_extracts_a_program_unchanged() {
    let folder = compiled(&[]);
    let commands = "export LLVM_COMPILER=clang
        for name in main a b c; do wllvm -c $name.c; done
        wllvm main.o a.o b.o c.o -o program
        extract-bc --verbose program
        llvm-dis program.bc
        lli program.bc";
    // llvm-link itself prints no counts.
    build(&folder, commands).fails(0, "4  modules linked");
}
