//! Finds what a linker must look at in a global, in the same pass that finds where it ends.

use std::ops::Range;

use super::block::{Block, Question};
use super::code::{Step, Walk};
use super::node_lines::{NodeKinds, NodeLines};
use super::offsets::Offsets;
use super::{Backend, brackets};
use crate::Error;

/// The offsets in one entity of each `@` and `#`, and of each quote that opens a string.
///
/// Most quotes that follow a sigil, and so open a name, are left out.
#[derive(Debug)]
pub struct Marks {
    backend: Backend,
    offsets: Offsets,
    /// How far the text has been scanned.
    scanned: usize,
}

impl Default for Marks {
    fn default() -> Self {
        Self::new(Backend::best())
    }
}

impl Marks {
    /// An empty list, which will be filled with `backend`.
    pub fn new(backend: Backend) -> Self {
        Self { backend, offsets: Offsets::default(), scanned: 0 }
    }

    /// The marks of the latest entity, as offsets into the whole text.
    #[inline]
    pub fn offsets(&self) -> &[u32] {
        self.offsets.as_slice()
    }

    /// Starts on the entity at `start`.
    #[inline]
    pub(crate) fn begin(&mut self, start: usize) {
        self.offsets.clear();
        self.scanned = start;
    }

    /// Scans up to `end`, which is outside strings and comments.
    #[inline]
    pub(crate) fn scan_to(&mut self, text: &[u8], end: usize) {
        if self.scanned < end {
            self.backend.answer(Stretch { marks: self, text, end });
            self.end_at(end);
        }
    }

    /// Scans through the [group](super::group) at `start`, and returns where that ends.
    pub(crate) fn body(&mut self, text: &[u8], start: usize) -> Result<usize, Error> {
        self.scan_to(text, start);
        let end = start + self.backend.answer(Group { marks: self, text })?;
        self.end_at(end);
        Ok(end)
    }

    /// Steps over the lines at the start of `text` that plainly define the nodes `ids`, and have no
    /// marks. Returns how many they are, and their length. It may stop at any line.
    pub(crate) fn node_lines(
        &self,
        text: &[u8],
        ids: Range<u32>,
        kinds: &mut NodeKinds,
    ) -> (u32, usize) {
        self.backend.answer(NodeLines { text, ids, kinds })
    }

    #[inline]
    fn end_at(&mut self, end: usize) {
        self.offsets.trim(end);
        self.scanned = end;
    }

    #[inline(always)]
    fn push<B: Block>(&mut self, &Step { offset, block, code, quotes }: &Step<B>) {
        // An opening quote is the first byte that is not code.
        let strings = quotes & !code & (code << 1 | 1) & !(block.among(*b"@%!$") << 1);
        self.offsets.push::<B, 2>(block.among(*b"@#") & code | strings, self.scanned + offset);
    }
}

struct Stretch<'a> {
    marks: &'a mut Marks,
    text: &'a [u8],
    end: usize,
}

impl Question for Stretch<'_> {
    type Answer = ();

    #[inline(always)]
    fn answer<B: Block>(self) {
        let start = self.marks.scanned;
        let mut walk = Walk::new(&self.text[start..]);
        while start + walk.offset() < self.end
            && let Some(step) = walk.step::<B>()
        {
            self.marks.push(&step);
        }
    }
}

/// Answers with the length of the group.
struct Group<'a> {
    marks: &'a mut Marks,
    text: &'a [u8],
}

impl Question for Group<'_> {
    type Answer = Result<usize, Error>;

    #[inline(always)]
    fn answer<B: Block>(self) -> Self::Answer {
        brackets::group_length::<B>(
            &self.text[self.marks.scanned..],
            #[inline(always)]
            |step| self.marks.push(step),
        )
    }
}
