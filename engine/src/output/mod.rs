//! From emitted text to its destination.

mod bitcode;
mod destination;
mod draft;
mod writer;

pub(crate) use bitcode::assemble;
pub(crate) use destination::Destination;
pub(crate) use draft::Draft;
pub(crate) use writer::Writer;
