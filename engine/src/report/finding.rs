//! A diagnostic before it has lines and snippets: what rules and passes produce.

use irstream_grammar::Span;
use irstream_grammar::full::SyntaxError;

use crate::report::{Diagnostic, Note, Place, Severity};

/// A fault or warning at a span of the text in hand, or at some other kind of place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Finding<At = Span> {
    pub(crate) severity: Severity,
    pub(crate) rule: &'static str,
    pub(crate) span: At,
    pub(crate) message: String,
    pub(crate) function: Option<String>,
    pub(crate) notes: Vec<(At, String)>,
    pub(crate) help: Option<String>,
}

impl<At> Finding<At> {
    pub(crate) fn new(
        severity: Severity,
        rule: &'static str,
        span: At,
        message: impl Into<String>,
    ) -> Self {
        let message = message.into();
        Self { severity, rule, span, message, function: None, notes: Vec::new(), help: None }
    }

    pub(crate) fn error(rule: &'static str, span: At, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, rule, span, message)
    }

    pub(crate) fn warning(rule: &'static str, span: At, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, rule, span, message)
    }

    pub(crate) fn note(mut self, span: At, message: impl Into<String>) -> Self {
        self.notes.push((span, message.into()));
        self
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// The diagnostic, given a way to turn spans into places.
    pub(crate) fn locate(self, place: impl Fn(At) -> Place) -> Diagnostic {
        let note = |(span, message)| Note { message, place: place(span) };
        Diagnostic {
            severity: self.severity,
            rule: self.rule,
            message: self.message,
            place: place(self.span),
            function: self.function,
            notes: self.notes.into_iter().map(note).collect(),
            help: self.help,
        }
    }
}

impl From<SyntaxError> for Finding {
    fn from(error: SyntaxError) -> Self {
        Self::error("syntax", error.span, error.problem.to_string())
    }
}
