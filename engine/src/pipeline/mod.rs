//! The jobs that the crate offers: their data flow, and their threads.

mod emitting;
pub(crate) mod extract;
mod flow;
pub(crate) mod link;

mod preparing;
mod saved;
pub(crate) mod split;
mod stages;
pub(crate) mod verify;
pub(crate) mod why;
