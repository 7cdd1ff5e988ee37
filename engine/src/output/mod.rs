//! From patched text to its destination.

mod bitcode;
mod buffer;
mod destination;
mod late_renames;
mod writer;

pub(crate) use bitcode::assemble;
pub(crate) use buffer::Buffer;
pub(crate) use destination::Destination;
pub(crate) use late_renames::{LateRenames, Rename};
pub(crate) use writer::Writer;
