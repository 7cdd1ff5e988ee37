//! The jobs that the crate offers: their data flow, and their threads.

mod archives;
pub(crate) mod extract;
mod flow;
pub(crate) mod link;

mod saved;
mod stages;
pub(crate) mod verify;
