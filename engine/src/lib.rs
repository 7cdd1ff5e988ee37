//! Links, verifies and rewrites LLVM IR text, with no LLVM.
#![allow(dead_code)]

mod analysis;
mod diagnostic;
mod edit;
mod finding;
mod position;
mod source;

pub use diagnostic::{Diagnostic, Note, Place, Severity, Snippet, printable};
