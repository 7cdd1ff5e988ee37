//! The data flow of verification.

use crate::input::{self, Input};
use crate::report::{Diagnostic, Result};
use crate::verify::check;

/// Verifies each module of `inputs`, and gives every finding to `report`.
///
/// # Errors
///
/// A finding is not an error of this function. It fails only if an input cannot be read, is not IR
/// text at all, or cannot be cut into modules.
pub fn verify<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    mut report: impl FnMut(Diagnostic),
) -> Result<()> {
    input::for_each_source(inputs, |mut source| {
        source.warning.take().into_iter().for_each(&mut report);
        check(source.text()).into_iter().for_each(|found| report(source.diagnose(found)));
        Ok(())
    })
}
