//! A mistyped command would otherwise be reported as a file that cannot be read.

use std::path::Path;

use crate::outcome::{Failure, Outcome};

/// Fails if `word`, which stands where a command may, names no file and nearly names a command.
pub(super) fn refuse(word: &Path, cli: &clap::Command) -> Outcome {
    let is_bare = |word: &&str| word.chars().all(char::is_alphabetic);
    let Some(typed) = word.to_str().filter(is_bare).filter(|_| !word.exists()) else {
        return Ok(());
    };
    let lowercase = typed.to_lowercase();
    let names = cli.get_subcommands().map(clap::Command::get_name);
    let nearest = names
        .map(|name| (strsim::damerau_levenshtein(&lowercase, name), name))
        .filter(|&(edits, name)| edits <= name.len() / 3 || lowercase.starts_with(name))
        .min();
    let meant = match typed {
        "help" => Some("--help"),
        "json" => Some("--stats=json"),
        _ => nearest.map(|(_, name)| name),
    };
    match meant {
        Some(name) if name != typed => Err(Failure::Usage(format!(
            "`{typed}` is neither a command nor a file; did you mean `{name}`?"
        ))),
        _ => Ok(()),
    }
}
