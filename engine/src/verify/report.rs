//! Collects findings, and sees to it that one fault gives one message.

use std::cell::{Cell, RefCell};
use std::fmt::Display;

use foldhash::HashSet;
use irstream_grammar::full::{Entity, EntityKind, SyntaxError};
use irstream_grammar::lex::{Kind, tokens};
use irstream_grammar::{Problem, Span};

use super::rule::Rule;
use crate::report::Finding;

/// What a check returns.
pub(super) type Checked<T = ()> = Result<T, Fault>;

/// Why a check stopped.
#[derive(Debug)]
pub(super) enum Fault {
    New(Box<Finding>),
    /// It met the consequence of a fault that has its own message, or what it cannot judge.
    Known,
}

impl From<Finding> for Fault {
    fn from(finding: Finding) -> Self {
        Self::New(Box::new(finding))
    }
}

/// Ends the check with a fault of a rule, at a span, with a formatted message.
macro_rules! fail {
    ($rule:ident, $span:expr, $($message:tt)+) => {
        return Err($crate::verify::rule::Rule::$rule.at($span, format!($($message)+)).into())
    };
}

/// Fails unless the condition holds.
macro_rules! require {
    ($holds:expr, $($fault:tt)+) => {
        match $holds {
            true => {}
            false => $crate::verify::report::fail!($($fault)+),
        }
    };
}

pub(super) use {fail, require};

/// The scope of a subject that is the same throughout the module.
const MODULE: usize = usize::MAX;

pub(super) struct Report<'m> {
    text: &'m [u8],
    findings: RefCell<Vec<Finding>>,
    subjects: RefCell<HashSet<(Rule, usize, String)>>,
    /// Whether the text ends inside an entity, so that any definition may have been cut off.
    truncated: Cell<bool>,
}

impl<'m> Report<'m> {
    pub(super) fn new(text: &'m [u8]) -> Self {
        let (findings, subjects, truncated) = Default::default();
        Self { text, findings, subjects, truncated }
    }

    pub(super) fn add(&self, finding: Finding) {
        self.findings.borrow_mut().push(finding);
    }

    /// Records the fault of a check, if it found one.
    #[inline]
    pub(super) fn take<T>(&self, checked: Checked<T>) -> Option<T> {
        match checked {
            Ok(value) => return Some(value),
            Err(Fault::New(finding)) => self.add(*finding),
            Err(Fault::Known) => {}
        }
        None
    }

    /// Passes only the first fault of `rule` about `subject`, in the function at offset `scope`.
    #[cold]
    pub(super) fn once(&self, rule: Rule, scope: usize, subject: impl Display) -> Checked {
        let is_new = self.subjects.borrow_mut().insert((rule, scope, subject.to_string()));
        if is_new { Ok(()) } else { Err(Fault::Known) }
    }

    /// The fault of using a module-level `name` that has no definition.
    #[cold]
    pub(super) fn undefined(&self, rule: Rule, span: Span, name: impl Display) -> Fault {
        let new = |()| rule.at(span, format!("`{name}` is not defined")).into();
        self.once(rule, MODULE, &name).map_or(Fault::Known, new)
    }

    /// Reports `error`. Whatever the skipped text defines is not reported as missing.
    pub(super) fn syntax(&self, error: &SyntaxError) {
        let found = String::from_utf8_lossy(&self.text[error.span]);
        let message = match error.problem {
            Problem::Expected(what) if found.is_empty() => {
                format!("expected {what}, found nothing")
            }
            Problem::Expected(what) if found.len() < 40 => {
                format!("expected {what}, found `{found}`")
            }
            problem => problem.to_string(),
        };
        self.add(Rule::Syntax.at(error.span, message));
        // The end of the text may also cut a word in two.
        let is_at_end = error.span.end() == self.text.len() && !found.ends_with([')', '}']);
        if is_at_end || matches!(error.problem, Problem::Unclosed(_)) {
            self.truncated.set(true);
        }
        let skipped = tokens(&self.text[error.skipped]);
        for (name, next) in skipped.clone().zip(skipped.skip(1)) {
            let rule = match name.kind {
                Kind::Global if next.is(b'=') || next.is(b'(') => Rule::UndefinedSymbol,
                Kind::Local if next.is(b'=') => Rule::UndefinedType,
                Kind::Comdat if next.is(b'=') => Rule::UndefinedComdat,
                Kind::MetadataId if next.is(b'=') => Rule::UndefinedMetadata,
                Kind::AttributeGroup if next.is(b'=') => Rule::AttributeGroup,
                _ => continue,
            };
            _ = self.once(rule, MODULE, String::from_utf8_lossy(name.text));
        }
    }

    pub(super) fn is_truncated(&self) -> bool {
        self.truncated.get()
    }

    /// The findings in text order, each with the function among `entities` that it lies in.
    pub(super) fn finish(&self, entities: &[Entity<'_>]) -> Vec<Finding> {
        let mut findings = self.findings.take();
        if self.is_truncated() {
            let missing = |rule: &str| rule.starts_with("undefined-");
            findings.retain(|one| !missing(one.rule) && one.rule != Rule::AttributeGroup.name());
        }
        findings.sort_by(|a, b| (a.span, &a.message).cmp(&(b.span, &b.message)));
        findings.dedup_by(|a, b| (a.span, &a.message) == (b.span, &b.message));
        for finding in &mut findings {
            let at = finding.span.start();
            let before = entities.partition_point(|entity| entity.span.start() <= at);
            if let Some(Entity { span, kind: EntityKind::Function(head) }) =
                entities[..before].last()
                && (at < span.end() || finding.span == Span::at(span.end()))
            {
                let name = head.symbol.name.name.bytes();
                finding.function = Some(String::from_utf8_lossy(&name).into_owned());
            }
        }
        findings
    }
}
