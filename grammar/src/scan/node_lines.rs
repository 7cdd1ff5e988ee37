//! Checks many lines of metadata nodes at once. They are most of a module with debug info.
//!
//! Parsing one after another is slow, since each line starts only where the last was found to end.
//! So this first finds the ends of the lines, and then checks their heads, which need not wait for
//! each other.

use std::ops::Range;

use super::block::{Block, Question, WIDTH};
use super::code::Strings;
use crate::lex;

/// How many lines are found before any is checked. More would be wasted where ids have gaps.
const BATCH: usize = 32;

/// The lines that start `text` and define `ids` in order.
pub(super) struct NodeLines<'a> {
    pub(super) text: &'a [u8],
    pub(super) ids: Range<u32>,
    /// What the lines turn out to hold is added to this.
    pub(super) kinds: &'a mut NodeKinds,
}

/// Whether any of some nodes is of a kind that a linker must know about.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct NodeKinds {
    pub(crate) has_debug_info: bool,
    pub(crate) has_assign_ids: bool,
}

impl NodeKinds {
    /// Adds the node whose text goes on with `name` after its `!`.
    #[inline(always)]
    pub(crate) fn add(&mut self, name: &[u8]) {
        self.has_debug_info |= name.starts_with(b"DI");
        self.has_assign_ids |= name.starts_with(b"DIAssign");
    }
}

impl Question for NodeLines<'_> {
    /// How many there are, and their length.
    type Answer = (u32, usize);

    #[inline(always)]
    fn answer<B: Block>(self) -> Self::Answer {
        let mut ends = [0; BATCH + WIDTH];
        let found = flat_lines::<B>(&self, &mut ends);
        let (mut count, mut start, mut kinds) = (0, 0, *self.kinds);
        for (&end, expected) in ends[..found].iter().zip(self.ids) {
            let end = end as usize;
            match head::<B>(&self.text[start..]) {
                Some((id, name, close)) if id == expected && self.text[end - 1] == close => {
                    kinds.add(name);
                }
                _ => break,
            }
            (count, start) = (count + 1, end + 1);
        }
        *self.kinds = kinds;
        (count, start)
    }
}

/// What matters in one block.
#[derive(Clone, Copy)]
struct Masks {
    /// Brackets, comments, and sigils other than `!`. A flat line has two: its own brackets.
    marks: u64,
    line_feeds: u64,
}

impl Masks {
    #[inline(always)]
    fn of<B: Block>(bytes: &[u8; WIDTH], strings: &mut Strings) -> Self {
        let block = B::load(bytes);
        let quotes = block.equal(b'"');
        let code = strings.outside::<B>(quotes);
        Self {
            marks: (block.among(*b"()};/%@#") | block.equal(b'{')) & code,
            line_feeds: block.equal(b'\n'),
        }
    }
}

/// Writes the ends of about a batch of lines to `ends`, and returns how many. It stops before a line
/// that does not end with a mark, or has more than two. The caller must see that they are brackets.
#[inline(always)]
fn flat_lines<B: Block>(lines: &NodeLines, ends: &mut [u32; BATCH + WIDTH]) -> usize {
    let (wanted, mut strings) = (lines.ids.len().min(BATCH), Strings::default());
    let (mut count, mut was_open, mut was_mark) = (0, 0, 0);
    let Some((first, others)) = lines.text.as_chunks().0.split_first() else { return 0 };
    // Masks take long to arrive, so they are asked for a block before they are used.
    let mut next = Masks::of::<B>(first, &mut strings);
    for (following, offset) in others.iter().zip((0..).step_by(WIDTH)) {
        if count >= wanted {
            break;
        }
        let Masks { marks, line_feeds } =
            std::mem::replace(&mut next, Masks::of::<B>(following, &mut strings));
        let after_marks = marks << 1 | was_mark;
        let inner = after_marks & !line_feeds;
        // Subtracting sets the bits from each inner mark up to the end of its line. A second one in
        // the line clears its own bit again.
        let is_open = u128::from(line_feeds).wrapping_sub(u128::from(inner) + was_open);
        let faults = inner & !(is_open as u64) | line_feeds & !after_marks;
        let slots = ends[count..].first_chunk_mut().expect("there is a block's room past a batch");
        B::write_offsets::<2>(line_feeds, offset, slots);
        if faults != 0 {
            return count + (line_feeds & !faults & (faults - 1)).count_ones() as usize;
        }
        count += line_feeds.count_ones() as usize;
        (was_open, was_mark) = (is_open >> 127, marks >> 63);
    }
    count
}

/// Reads `!N = !Name(` or `!N = !{`, with or without `distinct`. Returns the id, the bytes after the
/// second `!`, and the bracket that must end the line.
#[inline(always)]
fn head<B: Block>(line: &[u8]) -> Option<(u32, &[u8; WIDTH], u8)> {
    let line = line.first_chunk::<{ 2 * WIDTH }>()?;
    let (id, length) = lex::short_metadata_id(line)?;
    let value = line[length..].strip_prefix(b" = ")?;
    // The kinds of nodes come in no order, so arithmetic stands in for each branch on them.
    let is_distinct = value.starts_with(b"distinct") & (value[8] == b' ');
    let name = value[9 * usize::from(is_distinct)..].strip_prefix(b"!")?;
    let start = name.first_chunk()?;
    let letters = B::load(start).letters().trailing_ones() as usize;
    let [open, close] = [*b"()", *b"{}"][usize::from(letters == 0)];
    (name[letters] == open).then_some((id, start, close))
}
