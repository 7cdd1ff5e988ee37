//! The jobs that the crate offers.

pub(crate) mod link;
pub(crate) mod verify;
