//! LLVM IR text, from LLVM 14 to 22, as borrowed syntax. No I/O and no policy.
//!
//! Input is `&[u8]` and is never assumed to be UTF-8. [`lex`] holds the lexical rules that every
//! other module shares.
//!
//! This crate is a part of `irstream-engine`, which pins its exact version. It has no stable API.

mod error;
pub mod full;
pub mod keyword;
pub mod lex;
pub mod limits;
pub mod name;
pub mod outline;
pub mod scan;
mod span;

pub use error::{Error, Parsed, Problem};
pub use name::Name;
pub use span::Span;
