//! Facts about a module that the verifier and the passes share.

pub(crate) mod cfg;
pub(crate) mod data_layout;
pub(crate) mod dominators;
pub(crate) mod layout;
pub(crate) mod safepoint;
