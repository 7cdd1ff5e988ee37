//! How a check says that the text breaks a rule.

use std::fmt::Display;

use irstream_grammar::Span;

use super::rule::Rule;
use crate::report::Finding;

/// What a check returns.
pub(crate) type Checked<T = ()> = Result<T, Fault>;

/// Why a check stopped.
#[derive(Clone, Debug)]
pub(crate) enum Fault {
    New(Box<Finding>),
    /// The same message may come from many places, and only the first in the text is reported.
    Once(Box<Finding>),
    /// The check met the consequence of a fault that has its own message, or what it cannot judge.
    Known,
}

impl Fault {
    /// The fault of using a module-level `name` that has no definition.
    #[cold]
    pub(crate) fn undefined(rule: Rule, span: Span, name: impl Display) -> Self {
        Self::Once(Box::new(rule.at(span, Self::not_defined(name))))
    }

    /// The message of [`undefined`](Self::undefined).
    pub(crate) fn not_defined(name: impl Display) -> String {
        format!("`{name}` is not defined")
    }
}

impl From<Finding> for Fault {
    fn from(finding: Finding) -> Self {
        Self::New(Box::new(finding))
    }
}

/// The faults that were met while a module was read.
#[derive(Default)]
pub(crate) struct Faults(Vec<Fault>);

impl Faults {
    pub(crate) fn add(&mut self, finding: Finding) {
        self.0.push(finding.into());
    }

    /// Records the fault of a check, if it found one.
    #[inline]
    pub(crate) fn take<T>(&mut self, checked: Checked<T>) -> Option<T> {
        checked.map_err(|fault| self.0.push(fault)).ok()
    }

    pub(super) fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Fault> {
        self.0.iter()
    }
}

/// Ends the check with a fault of a rule, at a span, with a formatted message.
macro_rules! fail {
    ($rule:ident, $span:expr, $($message:tt)+) => {
        return Err($crate::ir::rule::Rule::$rule.at($span, format!($($message)+)).into())
    };
}

/// Fails unless the condition holds.
macro_rules! require {
    ($holds:expr, $($fault:tt)+) => {
        match $holds {
            true => {}
            false => $crate::ir::fault::fail!($($fault)+),
        }
    };
}

pub(crate) use {fail, require};
