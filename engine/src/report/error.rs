//! Why a run failed.

use std::io;

use crate::report::Diagnostic;

/// Why a run failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input was refused.
    #[error("{0}")]
    Refused(Box<Diagnostic>),
    /// The verifier found errors. Each was reported as it was found.
    #[error("verification failed {stage}, with {errors} error{}", if *errors == 1 { "" } else { "s" })]
    #[non_exhaustive]
    Unverified {
        /// When, such as "after parsing".
        stage: &'static str,
        /// How many there were.
        errors: usize,
    },
    /// An option has a value that cannot be used.
    #[error("{0}")]
    Usage(String),
    /// [`Options::should_stop`](crate::Options::should_stop) asked for it.
    #[error("the run was cancelled")]
    Cancelled,
    /// Reading or writing failed.
    #[error("cannot {action}: {source}")]
    #[non_exhaustive]
    Io {
        /// What was tried, with the path: "read a.ll".
        action: String,
        /// What the system said.
        source: io::Error,
    },
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The error for a file whose text is not what it was when it was first read.
    pub(crate) fn changed(name: &str) -> Self {
        Self::io(format!("read {name}"), io::Error::other("it changed while it was being read"))
    }

    pub(crate) fn io(action: impl Into<String>, source: io::Error) -> Self {
        Self::Io { action: action.into(), source }
    }
}

impl From<Box<Diagnostic>> for Error {
    fn from(diagnostic: Box<Diagnostic>) -> Self {
        Self::Refused(diagnostic)
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Refused(Box::new(diagnostic))
    }
}
