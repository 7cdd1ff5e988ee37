//! Links, verifies and rewrites LLVM IR text, with no LLVM. It prints nothing and never exits.
//!
//! [`link`] makes one pass from any readers to any writer:
//!
//! ```
//! use irstream_engine::{Input, Options, link};
//!
//! let a = "@a = global i32 1, !note !0\n!0 = !{!\"first\"}\n";
//! let b = "@b = global i32 2, !note !0\n!0 = !{!\"second\"}\n";
//! let inputs = [Input::reader("a.ll", a.as_bytes()), Input::reader("b.ll", b.as_bytes())];
//!
//! let mut output = Vec::new();
//! let stats = link(inputs, &mut output, &Options::default(), |warning| eprintln!("{warning}"))?;
//!
//! assert_eq!(stats.get("modules"), 2);
//! assert!(String::from_utf8(output)?.contains("@b = global i32 2, !note !1"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`link_to_file`] replaces a file, [`verify`] reports every fault of each module, and
//! [`barriers`] checks a garbage collector's write barriers.

mod analysis;
pub mod barriers;
mod chores;
mod chunk;
mod context;
mod cores;
mod diagnostic;
mod edit;
mod error;
mod finding;
pub mod generate;
mod input;
mod key;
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
