//! Holding, locating and changing text.

pub(crate) mod buffer;
pub(crate) mod edit;
pub(crate) mod key;
pub(crate) mod position;
pub(crate) mod source;
pub(crate) mod spill;
pub(crate) mod table;
