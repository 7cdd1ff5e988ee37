//! Types by meaning, and the typing of operations.
//!
//! A typed pointer is read as `ptr`, as LLVM 15 and later read it.

mod cast;
mod memory;
mod operation;
mod resolve;
mod spell;
mod table;
mod target;
mod ty;

pub(crate) use resolve::Types;
#[allow(unused_imports)]
pub(crate) use table::{TableLayouts, TypeTable};
pub(crate) use ty::{Lanes, Signature, Ty};
