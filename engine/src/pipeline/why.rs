//! The entry point of explaining a link.

use std::io;

use super::flow::{self, Rest};
use super::link::{goal, set_up};
use crate::input::Input;
use crate::link::resolve::{Patterns, Product};
use crate::options::Options;
use crate::output::Writer;
use crate::report::{Diagnostic, Result};
use crate::why::Explanation;

/// Says what becomes of each global that one of the names or globs in `patterns` matches, when
/// `inputs` are linked under `options`. They are pruned even if those do not ask for it.
///
/// # Errors
///
/// Those of [`link`](crate::link()), and [`Error::Usage`](crate::Error::Usage) if a pattern matches
/// nothing.
pub fn why<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    patterns: &[String],
    options: &Options,
    mut report: impl FnMut(Diagnostic),
) -> Result<Vec<Explanation>> {
    // What is exported is chosen before any struct is split.
    let split_structs = options.split_structs && !options.exports();
    let options = Options { split_structs, ..options.clone() };
    let purpose = (goal(&options)?, Product::Reasons(Patterns::new(patterns, &[])?.into()));
    let (inputs, settings, pool) = set_up(inputs.into_iter().collect(), purpose, None, &options)?;
    match flow::run(inputs, &settings, &pool, &mut Writer::new(&mut io::sink(), ""), &mut report)?
        .rest
    {
        Rest::Reasons(explanations) => Ok(explanations),
        Rest::Nothing | Rest::Parts(_) => unreachable!("the pass was asked for reasons"),
    }
}
