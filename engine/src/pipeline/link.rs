//! The entry points of linking.

use std::io::Write;
use std::path::Path;
use std::sync::{Arc, mpsc};

use super::archives;
use super::flow::Inputs;
use super::stages::Run;
use crate::input::{self, Input};
use crate::link::resolve::{Goal, Patterns, Settings};
use crate::options::{LocalNames, Options};
use crate::output::Destination;
use crate::pool::Pool;
use crate::report::{Diagnostic, Error, Result, Stats};

/// Links the modules of `inputs` into one, and writes it to `output` while they are being read.
///
/// `report` gets each warning, and each error that the verifier finds. `output` needs no buffer.
///
/// # Errors
///
/// If the run fails after it has written something, it ends the output with a line that LLVM rejects.
pub fn link<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    output: impl Write,
    options: &Options,
    mut report: impl FnMut(Diagnostic),
) -> Result<Stats> {
    let destination = Destination::Stream(Box::new(output), "the output".into());
    run(inputs.into_iter().collect(), (destination, None), goal(options)?, options, &mut report)
}

/// Like [`link`], but replaces the file at `path`, which may be one of the inputs.
///
/// # Errors
///
/// If the run fails, the file is left as it was.
pub fn link_to_file<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    path: impl AsRef<Path>,
    options: &Options,
    mut report: impl FnMut(Diagnostic),
) -> Result<Stats> {
    let destination = (Destination::at(path.as_ref())?, Some(path.as_ref()));
    run(inputs.into_iter().collect(), destination, goal(options)?, options, &mut report)
}

fn goal(options: &Options) -> Result<Goal> {
    Ok(match &options.export[..] {
        [] if options.prunes() => Goal::Prune,
        [] => Goal::Link,
        patterns => Goal::Export(Patterns::new(patterns)?.into()),
    })
}

/// `path` is the one that the user gave for `destination`, if any.
pub(super) fn run(
    mut inputs: Vec<Input>,
    (destination, path): (Destination, Option<&Path>),
    mut goal: Goal,
    options: &Options,
    report: &mut dyn FnMut(Diagnostic),
) -> Result<Stats> {
    // As in llvm-link, the inputs that override come after all others.
    inputs.sort_by_key(|input| input.origin().overriding);
    let expects_overrides = inputs.iter().any(|input| input.origin().overriding);
    if expects_overrides && matches!(goal, Goal::Link) {
        goal = Goal::Prune;
    }
    check(options, &goal)?;
    let wants_buffer = path.is_some()
        || options.buffered
        || options.internalize
        || !matches!(goal, Goal::Link | Goal::Prune);
    let default_naming = if wants_buffer { LocalNames::Keep } else { LocalNames::Suffix };
    let naming = options.local_names.unwrap_or(default_naming);
    let is_buffered = wants_buffer
        || naming == LocalNames::Keep
        || options.verify
        || options.writes_bitcode(path);
    let settings =
        Settings { options: options.clone().into(), goal, naming, is_buffered, expects_overrides };

    let pool = Arc::new(Pool::new(options.threads).for_blocks_of(options.block_bytes()));
    let may_wait = input::may_wait(&inputs);
    let mut inputs = Inputs { texts: Box::new(input::unpack(inputs, options.threads)), may_wait };
    let (sender, warnings) = mpsc::channel();
    if options.only_needed || options.internalize {
        inputs = archives::as_units(inputs, &settings, pool.clone(), sender);
    }
    let outcome = Run { destination, is_bitcode: options.writes_bitcode(path), settings, pool }
        .execute(inputs, report);
    warnings.try_iter().for_each(report);
    outcome
}

fn check(options: &Options, goal: &Goal) -> Result<()> {
    if options.metadata_only && !matches!(goal, Goal::Link) {
        return Err(Error::Usage(
            "`metadata_only` keeps all text, so it cannot be combined with pruning".into(),
        ));
    }
    options.dwarf_skip.iter().try_for_each(|pattern| match glob::Pattern::new(pattern) {
        Ok(_) => Ok(()),
        Err(error) => Err(Error::Usage(format!("`{pattern}` is not a glob: {}", error.msg))),
    })
}
