//! Runs the commands that the README and the recipes show.
//!
//! In a `console` block, a line that starts with `$ ` is a command, and the lines after it are
//! what it prints. The commands of one page run in order, in a copy of the samples.
#![cfg(unix)]

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::support::{Folder, IRSTREAM, Run, irstream};

/// Each command of `page`, with what it prints.
fn commands(page: &str) -> Vec<(String, String)> {
    let mut commands: Vec<(String, String)> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.lines().take_while(|line| *line != "```") {
            match line.strip_prefix("$ ") {
                Some(command) => commands.push((command.into(), String::new())),
                None => commands.last_mut().unwrap().1 += &format!("{line}\n"),
            }
        }
    }
    commands
}

fn run_page(page: &str, is_wanted: fn(&str) -> bool) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let folder = Folder::new();
    fs::create_dir(folder.path("docs")).unwrap();
    folder.tool("cp", &["-R", root.join("docs/samples").to_str().unwrap(), "docs"], "").silent();
    let mut paths =
        vec![Path::new(IRSTREAM).parent().unwrap().into(), "/usr/lib/llvm-22/bin".into()];
    paths.extend(env::split_paths(&env::var_os("PATH").unwrap()));
    let mut commands = commands(&fs::read_to_string(root.join(page)).unwrap());
    commands.retain(|(command, _)| is_wanted(command));
    assert!(!commands.is_empty());
    for (command, printed) in commands {
        let mut shell = Command::new("bash");
        shell.args(["-o", "pipefail", "-c", &format!("exec 2>&1; {command}")]);
        let start = folder.path(if page == "README.md" { "" } else { "docs/samples" });
        let run =
            Run::of(shell.current_dir(start).env("PATH", env::join_paths(&paths).unwrap()), "");
        assert_eq!(run.text(), printed, "{command}");
        assert_eq!(run.code != 0, printed.contains("error"), "{command}");
    }
}

#[test]
fn the_readme_shows_what_irstream_prints() {
    run_page("README.md", |command| !command.contains("llc") && !command.contains("cc "));
}

#[test]
fn the_page_on_pruning_shows_what_irstream_prints() {
    run_page("docs/pruning.md", |_| true);
}

#[test]
#[ignore = "needs LLVM"]
fn the_readme_and_the_recipes_run() {
    run_page("README.md", |_| true);
    run_page("docs/recipes.md", |_| true);
    run_page("docs/split.md", |_| true);
}

#[test]
fn the_manual_has_every_option_that_help_lists() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("docs");
    let pages =
        docs.read_dir().unwrap().filter_map(|page| fs::read_to_string(page.unwrap().path()).ok());
    let manual: String = pages.collect();
    for command in ["", "split", "why", "check", "verify", "extract", "size", "barriers", "gen"] {
        let arguments: Vec<_> = command.split_whitespace().chain(["--help"]).collect();
        let help = irstream(&arguments, "").silent();
        for option in
            help.split([' ', '[', ']', ',', ';', '=', '\n']).filter(|word| word.starts_with("--"))
        {
            assert!(
                manual.contains(option),
                "{option} of `irstream {command}` is not in the manual"
            );
        }
    }
}
