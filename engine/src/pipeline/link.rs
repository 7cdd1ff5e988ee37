//! The entry points of linking.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use super::flow::Inputs;
use super::stages::Run;
use crate::input::{self, Input};
use crate::link::resolve::{Goal, Patterns, Product, Settings};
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

pub(super) fn goal(options: &Options) -> Result<Goal> {
    if options.exports() {
        return Ok(Goal::Export(
            Patterns::new(&options.export, &options.export_if_defined)?.into(),
        ));
    }
    Ok(if options.prunes() { Goal::Prune } else { Goal::Link })
}

/// `path` is the one that the user gave for `destination`, if any.
pub(super) fn run(
    inputs: Vec<Input>,
    (destination, path): (Destination, Option<&Path>),
    goal: Goal,
    options: &Options,
    report: &mut dyn FnMut(Diagnostic),
) -> Result<Stats> {
    let (inputs, settings, pool) = set_up(inputs, (goal, Product::Module), path, options)?;
    Run { destination, is_bitcode: options.writes_bitcode(path), settings, pool }
        .execute(inputs, report)
}

/// All that a pass needs, for a run that writes to any `path`.
pub(super) fn set_up<'a>(
    mut inputs: Vec<Input<'a>>,
    (mut goal, product): (Goal, Product),
    path: Option<&Path>,
    options: &Options,
) -> Result<(Inputs<'a>, Settings, Arc<Pool>)> {
    // As in llvm-link, the inputs that override come after all others.
    inputs.sort_by_key(|input| input.origin().overriding);
    let first_override = inputs.iter().position(|input| input.origin().overriding);
    if matches!(goal, Goal::Link)
        && (first_override.is_some() || !matches!(product, Product::Module))
    {
        goal = Goal::Prune;
    }
    check(options, &goal)?;
    let mut settings = Settings {
        options: options.clone().into(),
        goal,
        product,
        naming: LocalNames::Suffix,
        is_buffered: false,
        first_override,
    };
    let wants_buffer = path.is_some() || options.buffered || settings.waits_for_the_end();
    let default_naming = if wants_buffer { LocalNames::Keep } else { LocalNames::Suffix };
    settings.naming = options.local_names.unwrap_or(default_naming);
    settings.is_buffered = wants_buffer
        || settings.naming == LocalNames::Keep
        || options.verify
        || options.writes_bitcode(path);

    let pool = Arc::new(Pool::new(options.threads).for_blocks_of(options.block_bytes()));
    let may_wait = input::may_wait(&inputs);
    let inputs = Inputs { texts: Box::new(input::unpack(inputs, options.threads)), may_wait };
    Ok((inputs, settings, pool))
}

fn check(options: &Options, goal: &Goal) -> Result<()> {
    if options.metadata_only && !matches!(goal, Goal::Link) {
        return Err(Error::Usage(
            "`--metadata-only` keeps all text, so it cannot be combined with pruning".into(),
        ));
    }
    options.dwarf_skip.iter().try_for_each(|pattern| match glob::Pattern::new(pattern) {
        Ok(_) => Ok(()),
        Err(error) => Err(Error::Usage(format!("`{pattern}` is not a glob: {}", error.msg))),
    })
}
