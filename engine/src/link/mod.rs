//! The linker, in three phases.
//!
//! | phase | takes | gives | thread |
//! |---|---|---|---|
//! | [`summary`] | one module | what it defines and refers to | any |
//! | [`resolve`] | a summary, and the program so far | a [plan]: each fate, name and id | one, in order |
//! | [`emit`] | a plan and a slice of text | bytes | any |
//!
//! A summary sees no other module, resolving sees no text, and emitting can change no table.

pub(crate) mod emit;
mod id;
mod node_ids;
pub(crate) mod plan;
pub(crate) mod resolve;
mod spelling;
pub(crate) mod summary;
