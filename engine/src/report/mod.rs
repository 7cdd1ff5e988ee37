//! What a run tells its caller: diagnostics, errors and statistics.

mod diagnostic;
mod error;
mod finding;
mod stats;

pub(crate) use diagnostic::quoted;
pub use diagnostic::{Diagnostic, Note, Place, Severity, Snippet, printable};
pub use error::Error;
pub(crate) use error::Result;
pub(crate) use finding::Finding;
pub use stats::{Counter, KeptObject, Stats, UncutModule};
