//! The third phase: carries out a plan. It decides nothing, and changes no table.
//!
//! [`slice`] emits a part of one module, on any thread. [`Finisher`] emits what was held, and
//! a [`Revision`] applies late edits to text that was emitted before. [`part`] emits one part of a
//! program that has been held whole.

mod body;
mod debug_form;
mod finish;
mod head;
mod late;
mod layout;
mod lines;
mod locations;
mod nodes;
mod part;
mod patch;
mod renumber;
mod slice;

pub(crate) use finish::Finisher;
pub(crate) use late::Revision;
pub(crate) use lines::header;
pub(crate) use part::part;
pub(crate) use slice::{Emitted, slice};
