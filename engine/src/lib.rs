//! Links, verifies and rewrites LLVM IR text, with no LLVM.
#![allow(dead_code)]

mod analysis;
pub mod barriers;
mod context;
mod diagnostic;
mod edit;
mod error;
mod finding;
pub mod generate;
mod input;
mod link;
mod options;
mod output;
mod passes;
mod position;
mod run;
mod source;
mod spill;
mod stats;
mod verify;

pub use diagnostic::{Diagnostic, Note, Place, Severity, Snippet, printable};
pub use error::Error;
pub use input::Input;
pub use options::{LocalNames, Options};
pub use run::{link, link_to_file, verify};
pub use stats::{Counter, KeptObject, Stats};
