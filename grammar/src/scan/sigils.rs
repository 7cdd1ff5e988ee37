//! Collects the sigils that may start references. It shares one pass over the text with whatever
//! else must be found there, since each pass must first tell code from strings.

use std::ops::Range;

use super::block::{Block, Question, WIDTH};
use super::code::{Step, Walk};
use super::{Backend, Locals, brackets, node_lines};
use crate::Error;

/// The offsets of sigils by kind, in order. Not every one starts a reference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ByKind<T> {
    /// `!`
    pub ids: T,
    /// `%`
    pub locals: T,
    /// `@` and `#`
    pub others: T,
}

/// The sigils of some stretches of a text, each counted from the start of its own stretch.
#[derive(Debug)]
pub struct Sigils {
    backend: Backend,
    locals: Locals,
    lists: ByKind<Offsets>,
    /// Where the latest stretch starts in the text, and how far it was scanned.
    origin: usize,
    scanned: usize,
}

/// A list that may be written past its end.
#[derive(Debug, Default)]
pub(super) struct Offsets {
    slots: Vec<u32>,
    count: usize,
}

impl Offsets {
    #[inline(always)]
    pub(super) fn push<B: Block, const USUAL: usize>(&mut self, bits: u64, base: usize) {
        loop {
            match self
                .slots
                .get_mut(self.count..self.count + WIDTH)
                .and_then(<[_]>::first_chunk_mut)
            {
                Some(slots) => break B::write_offsets::<USUAL>(bits, base, slots),
                None => self.grow(),
            }
        }
        self.count += bits.count_ones() as usize;
    }

    #[cold]
    fn grow(&mut self) {
        self.slots.resize(self.count + self.count.min(1024) + 2 * WIDTH, 0);
    }

    /// Drops the offsets from `end` on, but none of the first `kept`.
    #[inline]
    fn trim(&mut self, kept: usize, end: usize) {
        let beyond =
            self.slots[kept..self.count].iter().rev().take_while(|&&at| at as usize >= end);
        self.count -= beyond.count();
    }
}

/// The bytes that are followed by a digit, a blank or a comment, which all sort under `<`.
#[inline(always)]
fn before_number<B: Block>(step: &Step<B>) -> u64 {
    (step.block.under(b'<') & !step.quotes) >> 1
}

/// Most `!` start a name, a tuple or a string. The last byte's follower is unknown, so it is kept.
#[inline(always)]
pub(super) fn ids_in<B: Block>(step: &Step<B>) -> u64 {
    step.block.equal(b'!') & (before_number(step) | 1 << 63) & step.code
}

impl ByKind<u64> {
    /// The sigils of one block.
    #[inline(always)]
    fn of<B: Block>(step: &Step<B>, locals: Locals) -> Self {
        let Step { block, code, .. } = *step;
        let wanted = match locals {
            Locals::None => 0,
            Locals::Named => !before_number(step),
            Locals::All => u64::MAX,
        };
        Self {
            ids: ids_in(step),
            locals: block.equal(b'%') & wanted & code,
            others: block.among(*b"@#") & code,
        }
    }
}

impl ByKind<Offsets> {
    #[inline(always)]
    fn push<B: Block>(&mut self, bits: ByKind<u64>, base: usize) {
        self.ids.push::<B, 4>(bits.ids, base);
        self.locals.push::<B, 2>(bits.locals, base);
        self.others.push::<B, 2>(bits.others, base);
    }
}

impl Default for Sigils {
    fn default() -> Self {
        Self::new(Backend::best())
    }
}

impl Sigils {
    /// None yet. It will scan with `backend`.
    pub fn new(backend: Backend) -> Self {
        Self { backend, locals: Locals::None, lists: ByKind::default(), origin: 0, scanned: 0 }
    }

    /// Forgets all others, and finds those of `text`, which starts outside strings and comments.
    #[inline]
    pub fn of(&mut self, text: &[u8], locals: Locals) -> ByKind<&[u32]> {
        self.truncate(ByKind::default());
        self.begin(0, locals);
        self.scan_to(text, text.len());
        self.lists()
    }

    /// All that were found.
    #[inline]
    pub fn lists(&self) -> ByKind<&[u32]> {
        let ByKind { ids, locals, others } = &self.lists;
        let [ids, locals, others] = [ids, locals, others].map(|list| &list.slots[..list.count]);
        ByKind { ids, locals, others }
    }

    /// How many were found.
    #[inline]
    pub fn counts(&self) -> ByKind<u32> {
        let ByKind { ids, locals, others } = &self.lists;
        ByKind { ids: ids.count as u32, locals: locals.count as u32, others: others.count as u32 }
    }

    /// Goes back to earlier [`counts`](Self::counts).
    #[inline]
    pub fn truncate(&mut self, counts: ByKind<u32>) {
        self.lists.ids.count = counts.ids as usize;
        self.lists.locals.count = counts.locals as usize;
        self.lists.others.count = counts.others as usize;
    }

    /// The sigils of `text` of all kinds, in order.
    pub(super) fn merged(&mut self, text: &[u8], locals: Locals) -> &[u32] {
        self.of(text, locals);
        let ByKind { ids, locals, others } = &mut self.lists;
        ids.slots.truncate(ids.count);
        ids.slots.extend(locals.slots[..locals.count].iter().chain(&others.slots[..others.count]));
        ids.slots.sort();
        &ids.slots
    }

    /// Starts a stretch at `origin`, outside strings and comments, in which these `locals` count.
    #[inline]
    pub(crate) fn begin(&mut self, origin: usize, locals: Locals) {
        (self.origin, self.scanned, self.locals) = (origin, origin, locals);
    }

    /// Extends the stretch to `end`, which is outside strings and comments, or the end of `text`.
    #[inline]
    pub(crate) fn scan_to(&mut self, text: &[u8], end: usize) {
        if self.scanned < end {
            let (counts, length) = (self.counts(), end - self.scanned);
            self.backend.answer(Stretch { rest: self.rest(text), length });
            self.end_at(end, counts);
        }
    }

    /// Extends the stretch through the [group](super::group) at `start`, and returns where that
    /// ends. Only named locals count from here on.
    pub(crate) fn body(&mut self, text: &[u8], start: usize) -> Result<usize, Error> {
        self.locals = Locals::Named;
        self.scan_to(text, start);
        let counts = self.counts();
        let end = start + self.backend.answer(Group(self.rest(text)))?;
        self.end_at(end, counts);
        Ok(end)
    }

    /// Extends the stretch through the lines from `start` on that plainly define the nodes `ids`, in
    /// that order. Returns how many they are and where the last node ends. It may stop at any line.
    pub(crate) fn node_lines(
        &mut self,
        text: &[u8],
        start: usize,
        ids: Range<u32>,
    ) -> (u32, usize) {
        self.scan_to(text, start);
        let (counts, backend) = (self.counts(), self.backend);
        let Rest { text, base, lists, .. } = self.rest(text);
        let lines = node_lines::NodeLines { text, base, sigils: &mut lists.ids, ids };
        let (count, length) = backend.answer(lines);
        self.end_at(start + length, counts);
        (count, start + length.saturating_sub(1))
    }

    #[inline]
    fn rest<'a>(&'a mut self, text: &'a [u8]) -> Rest<'a> {
        let (text, base) = (&text[self.scanned..], self.scanned - self.origin);
        Rest { text, base, locals: self.locals, lists: &mut self.lists }
    }

    /// A scan takes whole blocks, so it finds more than was asked for, after the earlier `counts`.
    #[inline]
    fn end_at(&mut self, end: usize, counts: ByKind<u32>) {
        self.lists.ids.trim(counts.ids as usize, end - self.origin);
        self.lists.locals.trim(counts.locals as usize, end - self.origin);
        self.lists.others.trim(counts.others as usize, end - self.origin);
        self.scanned = end;
    }
}

/// The text that is still to be scanned, which starts at `base` in its stretch.
struct Rest<'a> {
    text: &'a [u8],
    base: usize,
    locals: Locals,
    lists: &'a mut ByKind<Offsets>,
}

/// Collects the sigils in the first `length` bytes.
struct Stretch<'a> {
    rest: Rest<'a>,
    length: usize,
}

impl Question for Stretch<'_> {
    type Answer = ();

    #[inline(always)]
    fn answer<B: Block>(self) {
        let Rest { text, base, locals, lists } = self.rest;
        let mut walk = Walk::new(text);
        while walk.offset() < self.length
            && let Some(step) = walk.step::<B>()
        {
            lists.push::<B>(ByKind::of(&step, locals), base + step.offset);
        }
    }
}

/// Collects the sigils in a group, and answers with its length.
struct Group<'a>(Rest<'a>);

impl Question for Group<'_> {
    type Answer = Result<usize, Error>;

    #[inline(always)]
    fn answer<B: Block>(self) -> Self::Answer {
        let Rest { text, base, lists, .. } = self.0;
        brackets::group_length::<B>(
            text,
            #[inline(always)]
            |step| lists.push::<B>(ByKind::of(step, Locals::Named), base + step.offset),
        )
    }
}
