//! The `irstream` command: arguments in, diagnostics and an exit code out.

mod arguments;
mod commands;
mod compatibility;
mod definition;
mod outcome;
mod progress;
mod report;
mod streams;
mod wildcards;

use std::process::ExitCode;

use crate::report::Reporter;

fn main() -> ExitCode {
    let mut reporter = Reporter::default();
    let outcome = arguments::parse(std::env::args_os()).and_then(|cli| {
        reporter.configure(cli.terminal.color, cli.terminal.quiet);
        commands::run(cli, &mut reporter)
    });
    outcome::conclude(outcome, reporter)
}
