//! One module per command. The command line is defined once, for the parser, `--help`, completions
//! and the manual page.

pub(crate) mod barriers;
pub(crate) mod check;
mod extract;
pub(crate) mod generate;
mod link;
mod manual;
pub(crate) mod size;
mod split;
pub(crate) mod verify;
mod why;

use clap::{CommandFactory, Parser, Subcommand};

use crate::definition::{Link, Terminal};
use crate::outcome::Outcome;
use crate::report::Reporter;

const EXAMPLES: &str = "\
Examples:
  cat *.ll | irstream | llc -o all.s
  irstream split *.ll --export main -o parts -- clang -c
  irstream a.ll b.ll --dwarf --stats=json -o all.ll";

/// Links LLVM IR text as it streams, with no LLVM inside
#[derive(Debug, Parser)]
#[command(name = "irstream", version, after_help = EXAMPLES, disable_help_subcommand = true)]
#[command(override_usage = "irstream [COMMAND] [OPTIONS] [FILE]...")]
#[command(disable_help_flag = true, disable_version_flag = true)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
    #[command(flatten)]
    pub(crate) link: Link,
    #[command(flatten)]
    pub(crate) terminal: Terminal,
    /// Print the version
    #[arg(short = 'V', long, action = clap::ArgAction::Version, help_heading = "Messages")]
    version: (),
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Cut the program into parts, and compile those that changed
    Split(split::Arguments),
    /// Say what keeps a definition in the program
    Why(why::Arguments),
    /// Link twice, and fail if the second run changes a byte
    Check(check::Arguments),
    /// Report every fault in each module
    Verify(verify::Arguments),
    /// Take functions or variables out, as a valid module
    Extract(extract::Arguments),
    /// Show which definitions make the IR big
    Size(size::Arguments),
    /// Find writes that need a garbage collector's barrier
    Barriers(barriers::Arguments),
    /// Write stress modules for `barriers`
    Gen(generate::Arguments),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    Man,
}

pub(crate) fn run(cli: Cli, reporter: &mut Reporter) -> Outcome {
    match cli.command {
        None => link::run(&cli.link, reporter),
        Some(Command::Split(arguments)) => split::run(arguments, reporter),
        Some(Command::Why(arguments)) => why::run(arguments, reporter),
        Some(Command::Check(arguments)) => check::run(&arguments, reporter),
        Some(Command::Verify(arguments)) => verify::run(&arguments, reporter),
        Some(Command::Extract(arguments)) => extract::run(arguments, reporter),
        Some(Command::Size(arguments)) => size::run(&arguments, reporter),
        Some(Command::Barriers(arguments)) => barriers::run(&arguments, reporter),
        Some(Command::Gen(arguments)) => generate::run(&arguments, reporter),
        Some(Command::Completions { shell }) => manual::completions(Cli::command(), shell),
        Some(Command::Man) => manual::page(&Cli::command()),
    }
}
