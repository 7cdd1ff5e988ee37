//! From the words on the command line to a [`Cli`].

mod llvm_link;
mod misspelling;
mod response_file;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::Path;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory, FromArgMatches};

use crate::commands::Cli;
use crate::compatibility::prefer_version;
use crate::outcome::{Failure, Outcome};

pub(crate) fn parse(mut words: impl Iterator<Item = OsString>) -> Outcome<Cli> {
    let program = words.next();
    let words = response_file::expand(words)?;
    if let Some(version) = program.as_deref().and_then(llvm_link::version_in_name) {
        return parse_as_llvm_link(words, version);
    }
    llvm_link::refuse_its_flags(&words)?;
    let would_wait_for_typing = words.is_empty() && io::stdin().is_terminal();
    let mut command = Cli::command().arg_required_else_help(would_wait_for_typing);
    // This comes first, as the parser would stumble over the options of the command that was meant.
    words.first().map_or(Ok(()), |word| misspelling::refuse(Path::new(word), &command))?;
    let matches = command.try_get_matches_from_mut(program.into_iter().chain(words));
    let matches = matches.map_err(Failure::Arguments)?;
    if let Some(message) = misplaced_option(&command, &matches) {
        return Err(Failure::Arguments(command.error(ErrorKind::ArgumentConflict, message)));
    }
    let cli = Cli::from_arg_matches(&matches).map_err(Failure::Arguments)?;
    cli.link.files.paths.first().map_or(Ok(()), |path| misspelling::refuse(path, &command))?;
    Ok(cli)
}

fn parse_as_llvm_link(words: Vec<OsString>, version: &str) -> Outcome<Cli> {
    let command = Cli::command().args_override_self(true);
    let words = llvm_link::respell(words, &command);
    llvm_link::refuse_its_flags(&words)?;
    let matches = command.no_binary_name(true).try_get_matches_from(words);
    let cli = matches.and_then(|matches| Cli::from_arg_matches(&matches));
    let mut cli = cli.map_err(Failure::Arguments)?;
    if cli.link.files.paths.is_empty() {
        return Err(Failure::Usage("no input was given; `-` is standard input".into()));
    }
    cli.link.llvm_link.is_its_name = true;
    prefer_version(&mut cli.link.files.llvm_dis, "LLVM_DIS", "llvm-dis", version);
    prefer_version(&mut cli.link.llvm_as, "LLVM_AS", "llvm-as", version);
    Ok(cli)
}

/// An option of the link job before a command's name would be parsed, and then have no effect.
fn misplaced_option(command: &clap::Command, matches: &ArgMatches) -> Option<String> {
    let name = matches.subcommand_name()?;
    let is_given = |id| matches.value_source(id) == Some(ValueSource::CommandLine);
    let mut local = command.get_arguments().filter(|argument| !argument.is_global_set());
    let misplaced = local.find(|argument| is_given(argument.get_id().as_str()))?;
    Some(format!("'{misplaced}' must come after '{name}'; give a file of that name as './{name}'"))
}
