//! Short texts that resolving must move or compare, with their references found in advance.

use std::borrow::Cow;
use std::ops::Range;

use irstream_grammar::Span;
use irstream_grammar::outline::uses::Surroundings;
use irstream_grammar::scan::{self, Locals, Sigils, SiteKind};

use super::Summary;
use super::model::MemberId;
use crate::reference::{RefKind, Reference};
use crate::text::edit::Edits;
use crate::text::key::Key;

/// A type, a constant or an operand of metadata. In these, every `%name` is a type, but for the
/// label of a `blockaddress`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Template {
    pub(crate) text: Vec<u8>,
    holes: Vec<(Span, Reference)>,
}

/// A stretch of a template.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub(crate) span: Span,
    holes: Range<u32>,
}

impl Template {
    /// A name or an id that `summary` does not know stays as it is.
    pub(super) fn new(text: &[u8], scratch: &mut Sigils, summary: &Summary) -> Self {
        let mut around = Surroundings::new(text);
        let mut is_label = false;
        let holes = scan::sites(text, Locals::All, scratch).filter_map(|site| {
            let key = || Key::of(&text[site.span]);
            let reference = match site.kind {
                SiteKind::Metadata(id) => Reference::node(summary.node_indexes.get(id)?),
                SiteKind::Local if std::mem::take(&mut is_label) => return None,
                SiteKind::Local => Reference::new(RefKind::Type, summary.types.find(&key())?),
                SiteKind::Global => {
                    is_label = around.is_block_owner(site.span.start());
                    let kind = if is_label { RefKind::Block } else { RefKind::Address };
                    summary.find(&key())?.via(kind)
                }
                _ => return None,
            };
            Some((site.span, reference))
        });
        Self { text: text.into(), holes: holes.collect() }
    }

    /// A text that refers to nothing.
    pub(crate) fn plain(text: impl Into<Vec<u8>>) -> Self {
        Self { text: text.into(), holes: Vec::new() }
    }

    pub(crate) fn references(&self) -> impl Iterator<Item = Reference> {
        self.holes.iter().map(|&(_, hole)| hole)
    }

    /// The text with each type for which `spelling` has an answer replaced by that.
    pub(crate) fn with_types<S: AsRef<[u8]>>(
        &self,
        spelling: impl Fn(u32) -> Option<S>,
    ) -> Cow<'_, [u8]> {
        let mut edits = Edits::default();
        for &(span, reference) in &self.holes {
            if let Some(new) = reference.to(RefKind::Type).and_then(&spelling) {
                edits.replace_tokens(&self.text, span, new);
            }
        }
        if edits.is_empty() { self.text[..].into() } else { edits.apply(&self.text).into() }
    }

    /// The types that it names.
    pub(crate) fn types(&self) -> impl Iterator<Item = u32> {
        self.references().filter_map(|reference| reference.to(RefKind::Type))
    }

    pub(crate) fn whole(&self) -> Part {
        Part { span: Span::new(0, self.text.len()), holes: 0..self.holes.len() as u32 }
    }

    /// The part at each of `spans`, which are in order.
    pub(super) fn parts(&self, spans: impl Iterator<Item = Span>) -> impl Iterator<Item = Part> {
        spans.scan(0, |passed, span| {
            let before = |offset| {
                let rest = self.holes[*passed..].iter();
                *passed + rest.take_while(|(hole, _)| hole.start() < offset).count()
            };
            let start = before(span.start());
            let end = before(span.end());
            *passed = end;
            Some(Part { span, holes: start as u32..end as u32 })
        })
    }

    /// As much of `part` as comes before `offset`.
    pub(super) fn part_before(&self, part: &Part, offset: usize) -> Part {
        let count = self.sites(part).take_while(|(hole, _)| hole.start() < offset).count() as u32;
        Part {
            span: Span::new(part.span.start(), offset),
            holes: part.holes.start..part.holes.start + count,
        }
    }

    pub(crate) fn references_in(&self, part: &Part) -> impl Iterator<Item = Reference> {
        self.sites(part).map(|&(_, hole)| hole)
    }

    /// The first member that is named in `part`, within `span`.
    pub(super) fn member_in(&self, part: &Part, span: Span) -> Option<MemberId> {
        let mut inside = self.sites(part).filter(|(at, _)| span.range().contains(&at.start()));
        inside.find_map(|(_, reference)| reference.to(RefKind::Address)).map(MemberId::from_raw)
    }

    /// Each reference in `part`, with its place in the text.
    pub(crate) fn sites(&self, part: &Part) -> impl Iterator<Item = &(Span, Reference)> {
        self.holes[part.holes.start as usize..part.holes.end as usize].iter()
    }
}
