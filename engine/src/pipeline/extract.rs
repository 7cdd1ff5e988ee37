//! The entry points of extraction.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use super::link::run;
use crate::input::Input;
use crate::link::resolve::{Extraction, Goal, Patterns};
use crate::options::Options;
use crate::output::Destination;
use crate::report::{Diagnostic, Error, Result, Stats};

/// What [`extract`] takes out of a module. Start from [`Selection::default`] and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// Names or globs of functions.
    pub functions: Vec<String>,
    /// Names or globs of variables.
    pub globals: Vec<String>,
    /// Also take the functions that those call, directly or through others.
    pub recursive: bool,
    /// Take everything else instead.
    pub delete: bool,
}

impl Selection {
    fn goal(&self, options: &Options) -> Result<Goal> {
        if self.functions.is_empty() && self.globals.is_empty() {
            return Err(Error::Usage("nothing is selected: name a function or a variable".into()));
        }
        if options.prunes() || options.metadata_only {
            return Err(Error::Usage(
                "extraction cannot be combined with pruning or `--metadata-only`".into(),
            ));
        }
        Ok(Goal::Extract(Arc::new(Extraction {
            functions: Patterns::new(&self.functions, &[])?,
            globals: Patterns::new(&self.globals, &[])?,
            is_recursive: self.recursive,
            deletes: self.delete,
        })))
    }
}

/// Writes a module that has the selected definitions, and declarations of what they use, as
/// `llvm-extract` does. Several modules are linked first.
///
/// # Errors
///
/// Those of [`link`](crate::link()), and [`Error::Usage`] if a pattern matches nothing.
pub fn extract<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    output: impl Write,
    selection: &Selection,
    options: &Options,
    mut report: impl FnMut(Diagnostic),
) -> Result<Stats> {
    let destination = Destination::Stream(Box::new(output), "the output".into());
    run(
        inputs.into_iter().collect(),
        (destination, None),
        selection.goal(options)?,
        options,
        &mut report,
    )
}

/// Like [`extract`], but replaces the file at `path`, which may be one of the inputs.
///
/// # Errors
///
/// If the run fails, the file is left as it was.
pub fn extract_to_file<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    path: impl AsRef<Path>,
    selection: &Selection,
    options: &Options,
    mut report: impl FnMut(Diagnostic),
) -> Result<Stats> {
    let destination = (Destination::at(path.as_ref())?, Some(path.as_ref()));
    run(inputs.into_iter().collect(), destination, selection.goal(options)?, options, &mut report)
}
