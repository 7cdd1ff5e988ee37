//! The jobs that the crate offers.

use std::io::Write;
use std::path::Path;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::{Diagnostic, Input, Options, Stats, input, passes};

/// Links.
pub fn link<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    mut output: impl Write,
    options: &Options,
    mut report: impl FnMut(Diagnostic),
) -> Result<Stats> {
    let mut context = Context::new(options, &mut report);
    input::for_each_source(inputs, |mut source| {
        passes::run(&mut source, &mut context)?;
        output.write_all(source.text()).map_err(|error| Error::io("write the output", error))
    })?;
    Ok(context.stats)
}

/// Links to a file.
pub fn link_to_file<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    path: impl AsRef<Path>,
    options: &Options,
    report: impl FnMut(Diagnostic),
) -> Result<Stats> {
    let mut text = Vec::new();
    let stats = link(inputs, &mut text, options, report)?;
    std::fs::write(path, text).map_err(|error| Error::io("write the output", error))?;
    Ok(stats)
}

/// Verifies each module, and gives every finding to `report`.
pub fn verify<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    mut report: impl FnMut(Diagnostic),
) -> Result<()> {
    input::for_each_source(inputs, |source| {
        crate::verify::check(source.text()).into_iter().for_each(|f| report(source.diagnose(f)));
        Ok(())
    })
}
