//! One module per command.

pub(crate) mod barriers;
pub(crate) mod check;
pub(crate) mod generate;
mod link;
mod manual;
pub(crate) mod verify;

use crate::definition::{Cli, Command};
use crate::outcome::Outcome;
use crate::report::Reporter;

pub(crate) fn run(cli: Cli, reporter: &mut Reporter) -> Outcome {
    match cli.command {
        None => link::run(&cli.link, reporter),
        Some(Command::Check(arguments)) => check::run(&arguments, reporter),
        Some(Command::Verify(arguments)) => verify::run(&arguments, reporter),
        Some(Command::Barriers(arguments)) => barriers::run(&arguments, reporter),
        Some(Command::Gen(arguments)) => generate::run(&arguments, reporter),
        Some(Command::Completions { shell }) => manual::completions(shell),
        Some(Command::Man) => manual::page(),
    }
}
