//! Replaces struct objects by one object per field.

use crate::context::Context;
use crate::diagnostic::Diagnostic;
use crate::source::Source;

pub(super) fn split(_: &mut Source, _: &mut Context) -> Result<(), Box<Diagnostic>> {
    Ok(())
}
