//! Finds references: first every sigil that may start one, then what each one is.

use super::block::{Block, WIDTH};
use super::code::Walk;
use crate::Span;
use crate::lex::{self, Kind, Token};

/// Which `%` names to report. They are many, and matter only if a type is renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Locals {
    /// None.
    None,
    /// Those that are not numbers.
    Named,
    /// All of them.
    All,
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
        // Most `!` start a name, a tuple or a string. The others are followed by a digit, a blank
        // or a comment, which all sort under `<`. The last byte's follower is unknown: keep it.
        let may_be_id = (block.under(b'<') & !step.quotes) >> 1 | 1 << 63;
        let mut sigils = block.equal(b'!') & may_be_id | block.either(b'@', b'#');
        if locals != Locals::None {
            let mut percents = block.equal(b'%');
            if locals == Locals::Named {
                percents &= !((block.under(b':') & !block.under(b'0')) >> 1);
                let next_is_digit = text.get(step.offset + WIDTH).is_some_and(u8::is_ascii_digit);
                percents &= !(u64::from(next_is_digit) << 63);
            }
            sigils |= percents;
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

/// The sites at a list of sigils.
pub(super) struct Sites<'a> {
    pub(super) text: &'a [u8],
    pub(super) offsets: std::slice::Iter<'a, u32>,
}

impl Iterator for Sites<'_> {
    type Item = Site;

    #[inline(always)]
    fn next(&mut self) -> Option<Site> {
        loop {
            let start = *self.offsets.next()? as usize;
            let rest = &self.text[start..];
            if let Some((id, length)) = lex::short_metadata_id(rest) {
                let span = Span::new(start, start + length);
                return Some(Site { kind: SiteKind::Metadata(id), span });
            }
            if let Some((kind, length)) = lexed(rest) {
                return Some(Site { kind, span: Span::new(start, start + length) });
            }
        }
    }
}

#[inline(never)]
fn lexed(text: &[u8]) -> Option<(SiteKind, usize)> {
    let (_, token) = lex::token(text).ok()?;
    Some((SiteKind::of(token)?, token.text.len()))
}
