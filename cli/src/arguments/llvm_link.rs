//! Flags that people bring from llvm-link.

use std::ffi::OsString;

use crate::outcome::{Failure, Outcome};

/// The flags of llvm-link that irstream lacks, and what to do instead.
const LACKING: &[(&str, &str)] = &[
    (
        "only-needed",
        "irstream drops nothing for being unused; run `opt -passes=globaldce` after it",
    ),
    ("internalize", "run `opt -passes=internalize` after it"),
    ("override", "make the overridden definitions weak"),
    ("import", "irstream links whole modules"),
    ("summary-index", "irstream links whole modules"),
    ("suppress-warnings", "use --quiet"),
    ("disable-verify", "irstream verifies only with --verify-ir"),
    ("disable-lazy-loading", "irstream reads every module whole"),
    ("disable-debug-info-type-map", "irstream never merges debug types"),
    ("preserve-bc-uselistorder", "the output is always text"),
    ("preserve-ll-uselistorder", "use-list orders describe one module, so they are dropped"),
    ("opaque-pointers", "pointers keep the spelling that they came with"),
    ("f", "the output is always text"),
    ("d", "the output is always text"),
    ("v", "use --stats"),
];

/// LLVM takes long flags with one dash, so `-only-needed` must never be read as `-o nly-needed`.
pub(super) fn refuse_its_flags(words: &[OsString]) -> Outcome {
    let words = words.iter().map(|word| word.to_string_lossy()).take_while(|word| word != "--");
    for word in words {
        let flag = word.split('=').next().unwrap_or_default();
        let Some(undashed) = flag.strip_prefix('-') else { continue };
        let name = undashed.strip_prefix('-').unwrap_or(undashed);
        if let Some((_, instead)) = LACKING.iter().find(|(lacking, _)| *lacking == name) {
            return Err(Failure::Usage(format!("irstream lacks llvm-link's `{flag}`: {instead}")));
        }
        if name == undashed && name.len() > 1 && name.starts_with(char::is_alphabetic) {
            let message = "a long option takes two dashes, and `-o FILE` takes a space";
            return Err(Failure::Usage(format!("unknown option `{flag}`: {message}")));
        }
    }
    Ok(())
}
