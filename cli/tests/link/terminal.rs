//! Help, colour, warnings and statistics.

use std::process::Command;

use serde_json::Value;

use crate::link;
use crate::support::{IRSTREAM, Run, irstream};

#[test]
fn help_fits_a_page_and_the_other_forms_list_the_same_options() {
    let help = irstream(&["--help"], "").silent();
    assert!(help.lines().count() <= 72 && help.lines().all(|line| line.len() <= 80), "{help}");
    let (page, script) =
        (irstream(&["man"], "").silent(), irstream(&["completions", "bash"], "").silent());
    for option in help.split([' ', '[', ',', ';', '=', '\n']).filter(|word| word.starts_with("--"))
    {
        assert!(page.contains(&option.replace('-', "\\-")) && script.contains(option), "{option}");
    }
}

#[test]
fn colour_follows_the_option_and_then_the_environment() {
    let is_coloured = |arguments: &[&str], variables: &[&str]| {
        let mut command = Command::new(IRSTREAM);
        command
            .args(arguments)
            .env_remove("NO_COLOR")
            .envs(variables.iter().map(|name| (name, "1")));
        Run::of(&mut command, "junk").stderr.contains('\x1b')
    };
    assert!(!is_coloured(&[], &[]));
    assert!(is_coloured(&["--color", "always"], &["NO_COLOR"]));
    assert!(is_coloured(&[], &["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&[], &["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn a_repeated_warning_is_said_once_with_its_count_and_quiet_silences_it() {
    let text = "target triple = \"a\"\ntarget datalayout = \"\"\n!0 = !{}\n".to_owned()
        + &"target triple = \"b\"\n!0 = !{}\n".repeat(66);
    let said = irstream(&[], &text).fails(0, "66 times").stderr;
    assert_eq!(said.matches("warning").count(), 1);
    irstream(&["--quiet"], &text).silent();
}

#[test]
fn statistics_and_errors_have_a_json_form() {
    let weak = ["@a = weak global i8 0"; 3];
    link(&["--stats"], &weak).fails(0, "2  definitions dropped");
    let stats: Value = serde_json::from_str(&link(&["--stats=json"], &weak).stderr).unwrap();
    assert_eq!((&stats["modules"], &stats["definitions_dropped"]), (&3.into(), &2.into()));
    let error: Value =
        serde_json::from_str(&link(&["--format", "json"], &["@a = global i8 0"; 2]).stderr)
            .unwrap();
    assert_eq!(
        (&error["rule"], &error["notes"][0]["file"]),
        (&"duplicate-symbol".into(), &"m1".into())
    );
}

/// What `command` shows when util-linux's `script` gives it a terminal.
#[cfg(target_os = "linux")]
fn on_a_terminal(command: &str) -> String {
    let mut script = Command::new("script");
    script
        .args(["--quiet", "--command", command, "/dev/null"])
        .env("IRSTREAM", IRSTREAM)
        .env("TERM", "xterm");
    Run::of(&mut script, "").text()
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs the script command of util-linux"]
fn a_terminal_gets_help_instead_of_a_wait_and_progress_on_a_long_run() {
    assert!(on_a_terminal("\"$IRSTREAM\"").contains("Examples:"));
    let slow = "(echo '; a'; sleep 2) | \"$IRSTREAM\" -o /dev/null";
    assert!(on_a_terminal(slow).contains("4 B read"));
    assert_eq!(on_a_terminal(&format!("{slow} --quiet")), "");
}
