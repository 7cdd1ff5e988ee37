//! Finds references: first every sigil that may start one, then what each one is.

use super::block::{Block, WIDTH};
use super::code::Walk;
use crate::Span;
use crate::lex::{self, Kind, Token};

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

/// Writes the offsets of sigils to the start of `found`, and returns how many there are.
#[inline(always)]
pub(super) fn find_sigils<B: Block>(text: &[u8], locals: Locals, found: &mut Vec<u32>) -> usize {
    let mut walk = Walk::new(text);
    let mut count = 0;
    while let Some(step) = walk.step::<B>() {
        let block = step.block;
        B::prefetch_after(&text[step.offset..]);
        // Most `!` start a name, a tuple or a string. The others are followed by a digit, a blank
        // or a comment, which all sort under `<`. The last byte's follower is unknown: keep it.
        let before_number = (block.under(b'<') & !step.quotes) >> 1;
        let mut sigils = block.equal(b'!') & (before_number | 1 << 63) | block.either(b'@', b'#');
        match locals {
            Locals::None => {}
            Locals::Named => sigils |= block.equal(b'%') & !before_number,
            Locals::All => sigils |= block.equal(b'%'),
        }
        if found.len() < count + WIDTH {
            grow(found);
        }
        count += write_offsets(sigils & step.code, step.offset, &mut found[count..count + WIDTH]);
    }
    count
}

#[cold]
fn grow(found: &mut Vec<u32>) {
    found.resize(found.len() * 2 + 16 * WIDTH, 0);
}

/// Writes four offsets at a time, wanted or not. A loop that stopped at the last set bit would be
/// mispredicted in most blocks; the surplus is overwritten by the next block.
#[inline(always)]
fn write_offsets(mut bits: u64, base: usize, slots: &mut [u32]) -> usize {
    let count = bits.count_ones() as usize;
    for four in slots.chunks_exact_mut(4) {
        for slot in four {
            *slot = base as u32 + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
    count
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
    /// The sites at `offsets`, which are the [sigils](super::Backend::sigils) of `text` for these
    /// `locals` or more.
    #[inline]
    pub fn at(offsets: &'a [u32], text: &'a [u8], locals: Locals) -> Self {
        Self { text, locals, offsets }
    }

    /// Takes sites for as long as each is a short `!N` that `accept` accepts, with its span.
    ///
    /// Nine sites in ten are, and a loop that meets no other kind fits in registers.
    #[inline(always)]
    pub fn take_ids_while(&mut self, mut accept: impl FnMut(u32, Span) -> bool) {
        let (text, mut offsets) = (self.text, self.offsets);
        while let [start, rest @ ..] = offsets
            && let start = *start as usize
            && let Some((id, length)) = text.get(start..).and_then(lex::short_metadata_id)
            && accept(id, Span::new(start, start + length))
        {
            offsets = rest;
        }
        self.offsets = offsets;
    }
}

impl Iterator for Sites<'_> {
    type Item = Site;

    #[inline]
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
#[inline]
fn site_at(text: &[u8], locals: Locals) -> Option<(SiteKind, usize)> {
    let named = |kind| lex::name(&text[1..]).ok().map(|(_, name)| (kind, 1 + name.len()));
    match text[0] {
        b'@' => named(SiteKind::Global),
        b'%' if locals < Locals::for_name(text) => None,
        b'%' => named(SiteKind::Local),
        _ => lex::short_metadata_id(text)
            .map(|(id, length)| (SiteKind::Metadata(id), length))
            .or_else(|| lexed(text)),
    }
}

#[inline(never)]
fn lexed(text: &[u8]) -> Option<(SiteKind, usize)> {
    let (_, token) = lex::token(text).ok()?;
    Some((SiteKind::of(token)?, token.text.len()))
}
