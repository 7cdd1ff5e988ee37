//! Short texts that resolving must move or compare, with their references found in advance.

use std::borrow::Cow;

use irstream_grammar::Span;
use irstream_grammar::outline::uses::Surroundings;
use irstream_grammar::scan::{self, Locals, Sigils, SiteKind};

use super::model::MemberId;
use crate::text::edit::Edits;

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

/// A type, a constant or an operand of metadata. In these, every `%name` is a type.
#[derive(Clone, Debug, Default)]
pub(crate) struct Template {
    pub(crate) text: Vec<u8>,
    holes: Vec<(Span, Hole)>,
}

impl Template {
    /// `resolve` says what a `@name` or a `%name` is. One that it does not know stays as it is.
    pub(super) fn new(
        text: &[u8],
        scratch: &mut Sigils,
        resolve: impl Fn(&[u8]) -> Option<Hole>,
    ) -> Self {
        let searched = memchr::memchr3(b'%', b'@', b'!', text).map_or(&[][..], |_| text);
        let mut around = Surroundings::new(text);
        let holes = scan::sites(searched, Locals::All, scratch).filter_map(|site| {
            let hole = match site.kind {
                SiteKind::Metadata(id) => Hole::Node(id),
                SiteKind::Global | SiteKind::Local => match resolve(&text[site.span])? {
                    Hole::Member(id) if around.is_block_owner(site.span.start()) => Hole::Block(id),
                    hole => hole,
                },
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
        let mut edits = Edits::default();
        for &(span, hole) in &self.holes {
            if let Some(new) = spelling(hole) {
                edits.replace_tokens(&self.text, span, new);
            }
        }
        if edits.is_empty() { self.text[..].into() } else { edits.apply(&self.text).into() }
    }
}
