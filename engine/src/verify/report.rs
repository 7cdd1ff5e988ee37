//! Collects findings, and sees to it that one fault gives one message.

use std::cell::RefCell;
use std::fmt::Display;

use foldhash::{HashMap, HashSet};
use irstream_grammar::full::{Entity, EntityKind, SyntaxError};
use irstream_grammar::lex::{Kind, tokens};
use irstream_grammar::{Problem, Span};

use crate::ir::fault::{Checked, Fault};
use crate::ir::rule::Rule;
use crate::report::Finding;

/// The findings of one thread.
pub(super) struct Report<'t> {
    text: &'t [u8],
    state: RefCell<Findings>,
}

#[derive(Default)]
pub(super) struct Findings {
    findings: Vec<Finding>,
    /// The earliest finding with each message that is given only once.
    firsts: HashMap<String, Finding>,
    /// The messages about names whose definitions could not be read.
    excused: HashSet<String>,
    subjects: HashSet<(Rule, usize, String)>,
    /// Whether the text ends inside an entity, so that any definition may have been cut off.
    is_truncated: bool,
}

impl Findings {
    fn keep_earliest(&mut self, finding: Finding) {
        match self.firsts.get_mut(&finding.message) {
            Some(first) if first.span <= finding.span => {}
            Some(first) => *first = finding,
            None => _ = self.firsts.insert(finding.message.clone(), finding),
        }
    }
}

impl<'t> Report<'t> {
    pub(super) fn new(text: &'t [u8]) -> Self {
        Self { text, state: RefCell::default() }
    }

    pub(super) fn add(&self, finding: Finding) {
        self.state.borrow_mut().findings.push(finding);
    }

    /// Records the fault of a check, if it found one.
    #[inline]
    pub(super) fn take<T>(&self, checked: Checked<T>) -> Option<T> {
        checked.map_err(|fault| self.record(fault)).ok()
    }

    #[cold]
    pub(super) fn record(&self, fault: Fault) {
        match fault {
            Fault::New(finding) => self.add(*finding),
            Fault::Once(finding) => self.state.borrow_mut().keep_earliest(*finding),
            Fault::Known => {}
        }
    }

    /// Passes only the first fault of `rule` about `subject`, in the function at offset `scope`.
    #[cold]
    pub(super) fn once(&self, rule: Rule, scope: usize, subject: impl Display) -> Checked {
        let is_new = self.state.borrow_mut().subjects.insert((rule, scope, subject.to_string()));
        if is_new { Ok(()) } else { Err(Fault::Known) }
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
        let mut state = self.state.borrow_mut();
        // The end of the text may also cut a word in two.
        let is_at_end = error.span.end() == self.text.len() && !found.ends_with([')', '}']);
        state.is_truncated |= is_at_end || matches!(error.problem, Problem::Unclosed(_));
        let skipped = tokens(&self.text[error.skipped]);
        for (name, next) in skipped.clone().zip(skipped.skip(1)) {
            use Kind::{AttributeGroup, Comdat, Global, Local, MetadataId};
            if (matches!(name.kind, Global | Local | Comdat | MetadataId | AttributeGroup)
                && next.is(b'='))
                || (name.kind == Global && next.is(b'('))
            {
                state.excused.insert(Fault::not_defined(String::from_utf8_lossy(name.text)));
            }
        }
    }

    pub(super) fn is_truncated(&self) -> bool {
        self.state.borrow().is_truncated
    }

    pub(super) fn into_findings(self) -> Findings {
        self.state.into_inner()
    }

    /// Takes over what another thread has found. The order of these calls does not matter.
    pub(super) fn merge(&self, other: Findings) {
        let mut own = self.state.borrow_mut();
        own.findings.extend(other.findings);
        other.firsts.into_values().for_each(|finding| own.keep_earliest(finding));
        own.excused.extend(other.excused);
        own.is_truncated |= other.is_truncated;
    }

    /// The findings in text order, each with the function among `entities` that it lies in.
    pub(super) fn finish(&self, entities: &[Entity<'_>]) -> Vec<Finding> {
        let Findings { mut findings, firsts, excused, is_truncated, .. } = self.state.take();
        findings.extend(firsts.into_values().filter(|one| !excused.contains(&one.message)));
        if is_truncated {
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
