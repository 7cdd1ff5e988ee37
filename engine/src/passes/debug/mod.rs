//! Debug info: strip it, mend it, add it.

use crate::context::Context;
use crate::diagnostic::Diagnostic;
use crate::source::Source;

pub(super) fn strip(_: &mut Source, _: &mut Context) -> Result<(), Box<Diagnostic>> {
    Ok(())
}

pub(super) fn repair(_: &mut Source, _: &mut Context) -> Result<(), Box<Diagnostic>> {
    Ok(())
}

pub(super) fn add_line_tables(_: &mut Source, _: &mut Context) -> Result<(), Box<Diagnostic>> {
    Ok(())
}
