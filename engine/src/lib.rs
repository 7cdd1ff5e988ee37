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
//! [`link_to_file`] replaces a file, [`split`] cuts the program into parts that are compiled apart,
//! [`why`](why()) says what keeps a definition, [`verify`] reports every fault of each module,
//! [`barriers`] checks a garbage collector's write barriers, and [`size`] shows what is big.

pub mod barriers;
mod blocking;
mod build;
mod child;
mod context;
mod demangle;
pub mod generate;
mod input;
mod ir;
mod link;
mod llvm_tool;
mod options;
mod output;
mod passes;
mod pipeline;
mod pool;
mod reference;
mod report;
pub mod size;
mod text;
mod verify;
mod whole_file;
pub mod why;

pub use blocking::Blocking;
pub use build::{Build, BuildProgress};
pub use input::Input;
pub use options::{LocalNames, Options, OutputFormat, StopCheck};
pub use pipeline::extract::{Selection, extract, extract_to_file};
pub use pipeline::link::{link, link_to_file};
pub use pipeline::split::{Split, split, split_to_folder};
pub use pipeline::verify::*;
pub use pipeline::why::why;
pub use report::{
    Counter, Diagnostic, Error, KeptObject, Note, Place, Severity, Snippet, Stats, UncutModule,
    printable,
};
pub use verify::LlvmVersion;
pub use whole_file::write_whole_file;
