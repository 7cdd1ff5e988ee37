//! From the words on the command line to a [`Cli`].

mod llvm_link;
mod misspelling;
mod response_file;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::Path;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, CommandFactory, FromArgMatches};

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
    let local = command.get_arguments().filter(|argument| !argument.is_global_set());
    let given: Vec<_> = local.filter(|argument| is_given(argument.get_id().as_str())).collect();
    let own = command.find_subcommand(name)?;
    let is_foreign = |given: &&&Arg| !own.get_arguments().any(|own| is_spelled_alike(own, given));
    let complaint = match given.iter().find(is_foreign) {
        Some(foreign) => format!("'{name}' does not take '{foreign}'"),
        None => format!("'{}' must come after '{name}'", given.first()?),
    };
    Some(format!("{complaint}; give a file of that name as './{name}'"))
}

fn is_spelled_alike(one: &Arg, other: &Arg) -> bool {
    if one.is_positional() || other.is_positional() {
        return one.get_id() == other.get_id();
    }
    one.get_long() == other.get_long() && one.get_short() == other.get_short()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error_of(words: &[&[&str]]) -> Option<clap::Error> {
        match parse(["irstream"].iter().chain(&words.concat()).map(OsString::from)) {
            Err(Failure::Arguments(error)) => Some(error),
            _ => None,
        }
    }

    #[test]
    fn a_hint_moves_options_only_to_a_command_that_takes_them() {
        let option_sets: [&[&str]; 5] = [
            &["--export", "main"],
            &["--threads", "2"],
            &["--threads", "2", "--prune"],
            &["-o", "out.ll"],
            &["--dwarf"],
        ];
        for command in Cli::command().get_subcommands() {
            let name = [command.get_name()];
            for options in option_sets {
                let hint = error_of(&[options, &name]).unwrap();
                if hint.kind() != ErrorKind::ArgumentConflict {
                    continue;
                }
                let moved = error_of(&[&name, options]).map(|error| error.kind());
                let is_taken = moved != Some(ErrorKind::UnknownArgument);
                assert_eq!(hint.to_string().contains("must come after"), is_taken, "{hint}");
            }
        }
        let hint = error_of(&[&["--export", "main", "size"]]).unwrap().to_string();
        assert!(hint.contains("'size' does not take '--export"), "{hint}");
    }
}
