//! The functions that LLVM itself defines: their names, their signatures and their older forms.

mod meaning;
mod pattern;
mod table;
mod upgrades;

pub(crate) use meaning::{Definition, Meaning, Meanings};
pub(crate) use pattern::Pattern;
pub(crate) use table::{lookup, nearest};
