//! Types by meaning, and the typing of operations.
//!
//! A typed pointer is read as `ptr`, as LLVM 15 and later read it.

mod cast;
mod memory;
mod operation;
mod spell;
mod table;
mod ty;

pub(super) use table::Types;
pub(super) use ty::{Signature, Ty};
