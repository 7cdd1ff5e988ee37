//! Short texts that resolving must move or compare, with their references found in advance.

use std::borrow::Cow;
use std::ops::Range;

use irstream_grammar::Span;
use irstream_grammar::outline::uses::Surroundings;
use irstream_grammar::scan::{self, Locals, Sigils, SiteKind};

use super::model::MemberId;
use crate::text::edit::gap_before;

/// A reference in a [`Template`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hole {
    /// The `N` of `!N`.
    Node(u32),
    Member(MemberId),
    /// The member is the function of a `blockaddress`.
    Block(MemberId),
    /// A place among the module's types.
    Type(u32),
}

/// A type, a constant or an operand of metadata. In these, every `%name` is a type, but for the
/// label of a `blockaddress`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Template {
    pub(crate) text: Vec<u8>,
    holes: Vec<(Span, Hole)>,
}

/// A stretch of a template.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub(crate) span: Span,
    holes: Range<u32>,
}

impl Template {
    /// `resolve` says what a `@name` or a `%name` is. One that it does not know stays as it is.
    pub(super) fn new(
        text: &[u8],
        scratch: &mut Sigils,
        resolve: impl Fn(&[u8]) -> Option<Hole>,
    ) -> Self {
        let searched = memchr::memchr3(b'%', b'@', b'!', text).map_or(&[][..], |_| text);
        let (mut around, mut is_label) = (Surroundings::new(text), false);
        let holes = scan::sites(searched, Locals::All, scratch).filter_map(|site| {
            let hole = match site.kind {
                SiteKind::Metadata(id) => Hole::Node(id),
                SiteKind::Local if std::mem::take(&mut is_label) => return None,
                SiteKind::Local => resolve(&text[site.span])?,
                SiteKind::Global => {
                    is_label = around.is_block_owner(site.span.start());
                    match resolve(&text[site.span])? {
                        Hole::Member(id) if is_label => Hole::Block(id),
                        hole => hole,
                    }
                }
                _ => return None,
            };
            Some((site.span, hole))
        });
        Self { text: text.into(), holes: holes.collect() }
    }

    /// A text that refers to nothing.
    pub(crate) fn plain(text: impl Into<Vec<u8>>) -> Self {
        Self { text: text.into(), holes: Vec::new() }
    }

    pub(crate) fn holes(&self) -> impl Iterator<Item = Hole> {
        self.holes.iter().map(|&(_, hole)| hole)
    }

    /// The text with each reference for which `spelling` has an answer replaced by that.
    pub(crate) fn fill<S: AsRef<[u8]>>(
        &self,
        mut spelling: impl FnMut(Hole) -> Option<S>,
    ) -> Cow<'_, [u8]> {
        if self.holes().all(|hole| spelling(hole).is_none()) {
            return self.text[..].into();
        }
        let mut text = Vec::with_capacity(self.text.len() + 16);
        self.fill_part(&self.whole(), spelling, &mut text);
        text.into()
    }

    /// Appends the text at `part`, [filled](Self::fill), to `out`.
    pub(crate) fn fill_part<S: AsRef<[u8]>>(
        &self,
        part: &Part,
        mut spelling: impl FnMut(Hole) -> Option<S>,
        out: &mut Vec<u8>,
    ) {
        let mut copied = part.span.start();
        for (span, new) in
            self.within(part).filter_map(|&(span, hole)| Some((span, spelling(hole)?)))
        {
            out.extend_from_slice(&self.text[copied..span.start()]);
            out.extend_from_slice(new.as_ref());
            out.extend_from_slice(gap_before(&self.text[span.end()..part.span.end()]));
            copied = span.end();
        }
        out.extend_from_slice(&self.text[copied..part.span.end()]);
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
            let (start, end) = (before(span.start()), before(span.end()));
            *passed = end;
            Some(Part { span, holes: start as u32..end as u32 })
        })
    }

    pub(crate) fn holes_in(&self, part: &Part) -> impl Iterator<Item = Hole> {
        self.within(part).map(|&(_, hole)| hole)
    }

    /// The first member that is named in `part`, within `span`.
    pub(super) fn member_in(&self, part: &Part, span: Span) -> Option<MemberId> {
        self.within(part).find_map(|&(at, hole)| match hole {
            Hole::Member(id) if span.range().contains(&at.start()) => Some(id),
            _ => None,
        })
    }

    fn within(&self, part: &Part) -> impl Iterator<Item = &(Span, Hole)> {
        self.holes[part.holes.start as usize..part.holes.end as usize].iter()
    }
}
