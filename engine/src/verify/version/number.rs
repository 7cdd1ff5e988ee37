//! The number of a version.

use std::fmt;
use std::str::FromStr;

use crate::report::Error;

/// A major version of LLVM that the verifier knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LlvmVersion(u32);

impl LlvmVersion {
    pub(super) const OLDEST: u32 = 14;
    pub(super) const NEWEST: u32 = 22;

    /// LLVM `major`.
    ///
    /// # Errors
    ///
    /// [`Error::Usage`], unless it is from 14 to 22.
    pub fn new(major: u32) -> Result<Self, Error> {
        let is_known = (Self::OLDEST..=Self::NEWEST).contains(&major);
        is_known.then_some(Self(major)).ok_or_else(Self::unknown)
    }

    /// Its number.
    pub fn major(self) -> u32 {
        self.0
    }

    fn unknown() -> Error {
        let (oldest, newest) = (Self::OLDEST, Self::NEWEST);
        Error::Usage(format!("the version of LLVM is a number from {oldest} to {newest}"))
    }
}

impl FromStr for LlvmVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::new(text.parse().map_err(|_| Self::unknown())?)
    }
}

impl fmt::Display for LlvmVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
