//! What the sigils that were found turn out to start.

use crate::Span;
use crate::lex::{self, Digits, Kind, Token};

/// Which `%` names to report. They are many, and matter only if a type is renamed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Locals {
    /// None.
    #[default]
    None,
    /// Those that start with a letter, `_` or a quote.
    Named,
    /// All of them.
    All,
}

impl Locals {
    /// The least that must be reported for the `%` name `token` to be.
    #[inline]
    pub fn for_name(token: &[u8]) -> Self {
        if matches!(token.get(1), Some(b'<'.. | b'"')) { Self::Named } else { Self::All }
    }
}

/// A place where text refers to something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    /// What it refers to.
    pub kind: SiteKind,
    /// The reference, with its sigil.
    pub span: Span,
}

/// What a [`Site`] refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteKind {
    /// `!7`
    Metadata(u32),
    /// `#7`
    Attributes(u32),
    /// `!N` or `#N` with a number that does not fit 32 bits.
    OversizedId,
    /// `@name`
    Global,
    /// `%name`
    Local,
    /// `#dbg_value` and its kin.
    DebugRecord,
}

impl SiteKind {
    #[inline]
    pub(super) fn of(token: Token<'_>) -> Option<Self> {
        Some(match token.kind {
            Kind::MetadataId => token.id().map_or(Self::OversizedId, Self::Metadata),
            Kind::AttributeGroup => token.id().map_or(Self::OversizedId, Self::Attributes),
            Kind::Global => Self::Global,
            Kind::Local => Self::Local,
            Kind::DebugRecord => Self::DebugRecord,
            _ => return None,
        })
    }
}

/// The sites of a text, in order.
#[derive(Clone, Debug)]
pub struct Sites<'a> {
    text: &'a [u8],
    locals: Locals,
    /// Each sigil that may start one.
    offsets: &'a [u32],
}

impl<'a> Sites<'a> {
    /// The sites at `offsets`, which are the [sigils](super::Sigils) of `text` for these
    /// `locals` or more.
    #[inline]
    pub fn at(offsets: &'a [u32], text: &'a [u8], locals: Locals) -> Self {
        Self { text, locals, offsets }
    }
}

impl Iterator for Sites<'_> {
    type Item = Site;

    #[inline(always)]
    fn next(&mut self) -> Option<Site> {
        loop {
            let start = *self.offsets.split_off_first()? as usize;
            if let Some((kind, length)) = site_at(&self.text[start..], self.locals) {
                return Some(Site { kind, span: Span::new(start, start + length) });
            }
        }
    }
}

/// The kind and the length of the site that starts `text`, if one does.
#[inline(always)]
fn site_at(text: &[u8], locals: Locals) -> Option<(SiteKind, usize)> {
    let named = |kind| lex::name(&text[1..]).ok().map(|(_, name)| (kind, 1 + name.len()));
    match *text {
        [b'@', ..] => named(SiteKind::Global),
        [b'%', ..] if locals < Locals::for_name(text) => None,
        [b'%', ..] => named(SiteKind::Local),
        _ => match text[1..].first_chunk().and_then(Digits::leading) {
            Some((id, count)) if text[0] == b'#' => {
                Some((SiteKind::Attributes(id.value()), 1 + count))
            }
            Some((id, count)) => Some((SiteKind::Metadata(id.value()), 1 + count)),
            None => lexed(text),
        },
    }
}

#[inline(never)]
fn lexed(text: &[u8]) -> Option<(SiteKind, usize)> {
    let (_, token) = lex::token(text).ok()?;
    Some((SiteKind::of(token)?, token.text.len()))
}
