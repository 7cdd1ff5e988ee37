//! llvm-link's command line: its spelling of options, and the flags that irstream lacks.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use clap::Arg;

use crate::outcome::{Failure, Outcome};

const USE_LISTS: &str = "use-list orders describe one module, so they are dropped";

/// The flags of llvm-link that irstream lacks, and what to do instead.
const LACKING: &[(&str, &str)] = &[
    ("import", "irstream links whole modules"),
    ("summary-index", "irstream links whole modules"),
    ("preserve-bc-uselistorder", USE_LISTS),
    ("preserve-ll-uselistorder", USE_LISTS),
    ("opaque-pointers", "pointers keep the spelling that they came with"),
    ("d", "use -S to see the text"),
];

/// If `program` is `llvm-link`, what follows that in its name: nothing, or a version such as `-22`.
pub(super) fn version_in_name(program: &OsStr) -> Option<&str> {
    let name = Path::new(program).file_stem()?.to_str()?;
    let version = name.strip_prefix("llvm-link")?;
    (version.is_empty() || version.starts_with('-')).then_some(version)
}

/// `words` in irstream's spelling. LLVM takes any option with one dash or two, and a switch with
/// `=true` or `=false`. The files go last, after `--`, so that none is taken for a command.
pub(super) fn respell(words: Vec<OsString>, command: &clap::Command) -> Vec<OsString> {
    let (mut options, mut files) = (Vec::new(), Vec::new());
    let mut words = words.into_iter();
    while let Some(word) = words.next().filter(|word| word != "--") {
        let text = word.to_string_lossy();
        let Some(name) = option_name(&text) else {
            files.push(word);
            continue;
        };
        let option = command.get_arguments().find(|option| is_named(option, name));
        let takes_value = option.is_some_and(|option| option.get_action().takes_values());
        let flag = format!("{}{name}", if name.len() == 1 { "-" } else { "--" });
        match text.split_once('=').map(|(_, value)| value) {
            Some("false" | "FALSE" | "False" | "0") if !takes_value => {
                // The last word on a switch wins, under whichever of its names.
                options.retain(|earlier: &OsString| {
                    let earlier = earlier.to_str().and_then(option_name).unwrap_or_default();
                    earlier != name && !option.is_some_and(|option| is_named(option, earlier))
                });
            }
            Some("true" | "TRUE" | "True" | "1") if !takes_value => options.push(flag.into()),
            // The value may be a path that is not Unicode, so the word is kept whole.
            Some(_) if name.len() > 1 && !text.starts_with("--") => {
                options.push(OsString::from_iter(["-".into(), word]));
            }
            Some(value) if name.len() == 1 && text.starts_with("--") => {
                options.push(format!("{flag}={value}").into());
            }
            Some(_) => options.push(word),
            None if takes_value && !option.is_some_and(Arg::is_require_equals_set) => {
                // With `=`, a value that starts with a dash stays a value.
                let value = words.next().map(|value| OsString::from_iter(["=".into(), value]));
                options.push(OsString::from_iter([flag.into(), value.unwrap_or_default()]));
            }
            None => options.push(flag.into()),
        }
    }
    options.into_iter().chain(["--".into()]).chain(files).chain(words).collect()
}

/// What stands between the dashes and any `=`, if `word` is an option.
fn option_name(word: &str) -> Option<&str> {
    let undashed = word.strip_prefix("--").or_else(|| word.strip_prefix('-'))?;
    undashed.split('=').next().filter(|name| !name.is_empty())
}

fn is_named(option: &Arg, name: &str) -> bool {
    option.get_long() == Some(name)
        || option.get_all_aliases().is_some_and(|aliases| aliases.contains(&name))
        || option.get_short().is_some_and(|short| name.chars().eq([short]))
}

/// LLVM takes long flags with one dash, so `-only-needed` must never be read as `-o nly-needed`.
pub(super) fn refuse_its_flags(words: &[OsString]) -> Outcome {
    let words = words.iter().map(|word| word.to_string_lossy()).take_while(|word| word != "--");
    for word in words {
        let Some(name) = option_name(&word) else { continue };
        let flag = word.split('=').next().unwrap_or_default();
        if let Some((_, instead)) = LACKING.iter().find(|(lacking, _)| *lacking == name) {
            return Err(Failure::Usage(format!("irstream lacks llvm-link's `{flag}`: {instead}")));
        }
        let is_job_count =
            name.strip_prefix('j').is_some_and(|count| count.parse::<usize>().is_ok());
        if !flag.starts_with("--")
            && !is_job_count
            && name.len() > 1
            && name.starts_with(char::is_alphabetic)
        {
            let message = "a long option takes two dashes, and `-o FILE` takes a space";
            return Err(Failure::Usage(format!("unknown option `{flag}`: {message}")));
        }
    }
    Ok(())
}
