//! How the command is run. A shell script stands in for the compiler.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use crate::support::{Folder, IRSTREAM, Run};
use crate::{functions, listing};

/// A folder with the module `a.ll`, and the program `cc` that runs `script`.
fn project(script: &str) -> Folder {
    let folder = Folder::new();
    folder.write("a.ll", functions(3)).write("script", format!("#!/bin/sh\n{script}\n"));
    // A file that another thread's child has inherited open for writing cannot be run, so `cp` writes it.
    folder.tool("cp", &["script", "cc"], "").silent();
    fs::set_permissions(folder.path("cc"), fs::Permissions::from_mode(0o755)).unwrap();
    folder
}

const BUILD: [&str; 7] = ["split", "a.ll", "-o", "parts", "--parts=3", "--", "./cc"];
const COPIES: &str = r#"echo "$1" >> log; cp "$1" "$3""#;

/// The parts that a build compiles.
fn compiled(folder: &Folder) -> Vec<String> {
    folder.write("log", "").irstream(&BUILD, "").silent();
    let mut parts: Vec<_> =
        folder.read("log").lines().map(|line| line.replace("parts/part-", "")).collect();
    parts.sort();
    parts
}

fn wait_until(holds: impl Fn() -> bool) {
    assert!(
        (0..6000).any(|_| holds() || {
            sleep(Duration::from_millis(10));
            false
        }),
        "it never happened"
    );
}

#[test]
fn a_part_is_compiled_again_just_if_its_object_may_be_wrong() {
    let folder = project(COPIES);
    assert_eq!(compiled(&folder).len(), 3);
    assert_eq!(compiled(&folder).len(), 0);
    folder.write("a.ll", functions(3).replace("ret i32 1", "ret i32 9"));
    assert_eq!(compiled(&folder), ["001.ll"]);
    folder.write("parts/part-002.o", "another tool's");
    assert_eq!(compiled(&folder), ["002.ll"]);
    folder.write("parts/.irstream/part-000.stamp", "\0");
    assert_eq!(compiled(&folder), ["000.ll"]);
    folder.write("parts/part-000.ll", "damaged");
    assert_eq!(compiled(&folder).len(), 0);
    assert_eq!(folder.read("parts/part-000.ll"), folder.read("parts/part-000.o"));
    folder.tool("sh", &["-c", "echo >> cc"], "").silent();
    assert_eq!(compiled(&folder).len(), 3);
}

#[test]
fn a_run_with_no_command_removes_the_objects_of_what_it_changes() {
    let folder = project(COPIES);
    compiled(&folder);
    folder.write("a.ll", functions(3).replace("ret i32 1", "ret i32 9"));
    folder.irstream(&BUILD[..5], "").silent();
    assert!(!folder.path("parts/part-001.o").exists() && folder.path("parts/part-002.o").exists());
}

#[test]
fn the_words_of_the_command_reach_it_as_they_are() {
    let folder = project(r#"printf '%s\n' "$@" > words; : > "$6""#);
    let arguments =
        ["split", "a.ll", "--parts=1", "--output=-p q", "--", "./cc", "$(x) *", "@a.ll", "-d"];
    folder.irstream(&arguments, "").silent();
    assert_eq!(
        folder.read("words"),
        "$(x) *\n@a.ll\n-d\n./-p q/part-000.ll\n-o\n./-p q/part-000.o\n"
    );
}

#[test]
fn a_failure_names_the_part_and_leaves_no_object_of_it() {
    let folder = project(
        r#"echo half > "$3"; grep -q f1 "$1" || exit 0; printf 'no\n  luck\n' >&2; exit 3"#,
    );
    let run = folder.irstream(&BUILD, "").fails(1, "parts/part-001.ll").fails(1, "exit status: 3");
    assert!(run.stderr.contains("\nno\n  luck\n"), "{}", run.stderr);
    assert!(!folder.path("parts/part-001.o").exists());
    project("true").irstream(&BUILD, "").fails(1, "did not write parts/part-");
    folder.irstream(&["split", "a.ll", "-o", "other", "--", "./absent"], "").fails(2, "`./absent`");
    assert!(!folder.path("other").exists());
}

#[test]
fn what_a_command_says_when_it_succeeds_is_a_warning() {
    project(r#"echo careful; : > "$3""#).irstream(&BUILD, "").fails(0, "careful");
}

#[test]
fn a_killed_run_leaves_nothing_old_and_nothing_half_written() {
    let folder = project(r#"cp "$1" "$3"; if [ -e stall ]; then : > started; sleep 60; fi"#);
    folder.irstream(&BUILD, "").silent();
    folder.write("a.ll", functions(3).replace("ret i32 ", "ret i32 1")).write("stall", "");
    let mut command = Command::new(IRSTREAM);
    let mut run =
        command.args(BUILD).current_dir(folder.path("")).stdin(Stdio::null()).spawn().unwrap();
    wait_until(|| folder.path("started").exists());
    run.kill().and_then(|()| run.wait()).unwrap();
    wait_until(|| listing(&folder).iter().all(|name| name.ends_with(".ll")));
}

/// Fails if more than `most` of it run at once, and succeeds only once that many have.
fn counting(most: usize) -> String {
    format!(
        r#"mkdir -p running; : > running/$$
for turn in $(seq 3000); do
  count=$(ls running | wc -l)
  [ $count -le {most} ] || exit 1
  [ $count -lt {most} ] || : > reached
  [ ! -e reached ] || [ $turn -lt 5 ] || break
  sleep 0.01
done
rm running/$$; [ -e reached ] && : > "$3""#
    )
}

#[test]
fn as_many_commands_run_at_once_as_there_are_jobs() {
    for jobs in [1, 3] {
        let arguments =
            ["split", "a.ll", "-o", "parts", "--parts=6", &format!("-j{jobs}"), "--", "./cc"];
        project(&counting(jobs)).irstream(&arguments, "").silent();
    }
}

#[test]
fn the_job_slots_of_make_bound_them_and_are_given_back() {
    let folder = project(&counting(2));
    let script = r#"mkfifo slots; exec 7<> slots 8<> slots; printf + >&8
for offer in fifo:slots 7,8; do
  MAKEFLAGS="-j2 --jobserver-auth=$offer" "$0" split a.ll -o parts --parts 6 --jobs 4 -- ./cc || exit 1
  rm -r parts reached
done
printf '\n' >&8; read -r left <&7; echo "$left""#;
    let mut shell = Command::new("sh");
    shell.args(["-c", script, IRSTREAM]).current_dir(folder.path(""));
    assert_eq!(Run::of(&mut shell, "").silent(), "+\n");
}

#[test]
fn two_runs_at_once_leave_one_program() {
    let folder = project(r#"sleep 0.05; cp "$1" "$3""#);
    folder.write("b.ll", functions(3).replace("ret i32 ", "ret i32 7"));
    std::thread::scope(|scope| {
        for input in ["a.ll", "b.ll"] {
            let arguments = BUILD.map(|word| if word == "a.ll" { input } else { word });
            let folder = &folder;
            scope.spawn(move || folder.irstream(&arguments, "").silent());
        }
    });
    let of_b = listing(&folder)
        .into_iter()
        .filter(|name| folder.read(format!("parts/{name}")).contains("i32 7"));
    assert!(matches!((listing(&folder).len(), of_b.count()), (6, 0 | 6)));
}
