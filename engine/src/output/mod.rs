//! From emitted text to its destination.

mod bitcode;
mod destination;
mod writer;

pub(crate) use bitcode::assemble;
pub(crate) use destination::{Destination, Draft};
pub(crate) use writer::Writer;
