//! The innermost loop: copy a short run of text, write a new id, and again.
//!
//! There is an id every 30 bytes or so, and their distances are hard to predict. So the loop has
//! no branch that it expects to take: it writes at fixed sizes, and then trims.

use std::ops::Range;

use irstream_grammar::Span;
use irstream_grammar::lex::Digits;
use irstream_grammar::scan::{self, Backend, Locals, Site, SiteKind, Sites};

use crate::link::node_ids::Run;
use crate::link::plan::NodePlan;
use crate::text::edit::gap_before;

/// Most runs of text between two ids are no longer.
const SHORT_RUN: usize = 64;
/// What one step of the loop may write.
const STEP: usize = SHORT_RUN + 8;

/// What the ids of one module become.
#[derive(Debug)]
pub(super) struct Renumbering<'p> {
    nodes: &'p NodePlan,
    /// The longest run of `nodes`, unless they have a table.
    shift: Option<Shift>,
    /// How many bytes an id can gain.
    growth: usize,
    /// Whether an id that the module does not define is left as it is.
    is_lenient: bool,
}

/// A text, and all that must change in it.
#[derive(Clone, Copy)]
pub(super) struct Rewrite<'a> {
    /// The text is the first `length` bytes. The others let its end be read many bytes at a time.
    pub(super) onward: &'a [u8],
    pub(super) length: usize,
    /// Each sigil that may start an id.
    pub(super) ids: &'a [u32],
    /// Each other change in order, with its new text in `replacements`.
    pub(super) edits: &'a [(Span, Range<usize>)],
    pub(super) replacements: &'a [u8],
}

/// How far a rewrite has come.
struct Progress<'a> {
    text: &'a [u8],
    copied: usize,
    ids: &'a [u32],
    room: &'a mut [u8],
}

impl<'p> Renumbering<'p> {
    pub(super) fn new(nodes: &'p NodePlan, is_lenient: bool) -> Self {
        let highest = if nodes.table.is_some() { u32::MAX.into() } else { nodes.ids.end() };
        let shift = nodes.table.is_none().then(|| Shift::of(nodes.ids.longest));
        Self { nodes, shift, growth: highest.checked_ilog10().unwrap_or(0) as usize, is_lenient }
    }

    /// How much room is enough for `rewrite`.
    pub(super) fn room_for(&self, rewrite: &Rewrite) -> usize {
        let Rewrite { length, ids, edits, replacements, .. } = rewrite;
        length + ids.len() * self.growth + edits.len() + replacements.len() + STEP
    }

    /// Writes the new text to `out`, and returns its length, or the first site that is no node.
    pub(super) fn write(&self, rewrite: Rewrite, out: &mut [u8]) -> Result<usize, Site> {
        let size = out.len();
        let mut progress =
            Progress { text: rewrite.onward, copied: 0, ids: rewrite.ids, room: out };
        for (span, replacement) in rewrite.edits {
            self.copy_to(span.start(), &mut progress)?;
            progress.push(&rewrite.replacements[replacement.clone()]);
            progress.push(gap_before(&rewrite.onward[span.end()..rewrite.length]));
            progress.copied = span.end();
        }
        self.copy_to(rewrite.length, &mut progress)?;
        Ok(size - progress.room.len())
    }

    #[inline(always)]
    fn copy_to(&self, end: usize, progress: &mut Progress) -> Result<(), Site> {
        let is_due =
            |progress: &Progress| progress.ids.first().is_some_and(|&at| (at as usize) < end);
        while is_due(progress) {
            match self.shift {
                Some(shift) => Backend::best().run(
                    #[inline(always)]
                    || shift.apply(end, progress),
                ),
                None => progress.renumber(end, |old| {
                    self.nodes.get(old.value()).filter(|&new| new <= Digits::MAX).map(Digits::of)
                }),
            }
            if is_due(progress) {
                self.one_id(progress)?;
            }
        }
        progress.copy_to(end);
        Ok(())
    }

    /// Takes the next sigil, which no shift would.
    #[inline(never)]
    fn one_id(&self, progress: &mut Progress) -> Result<(), Site> {
        let sigil = progress.ids.split_off(..1).unwrap_or_default();
        let Some(site) = Sites::at(sigil, progress.text, Locals::All).next() else { return Ok(()) };
        let SiteKind::Metadata(old) = site.kind else {
            return if self.is_lenient { Ok(()) } else { Err(site) };
        };
        let new = self.nodes.get(old).or(self.is_lenient.then_some(old)).ok_or(site)?;
        // With a table, the fast loop spells every id anew, and the result must not depend on the way.
        if new != old || self.shift.is_none() {
            progress.copy_to(site.span.start() + 1);
            progress.push(itoa::Buffer::new().format(new).as_bytes());
            progress.copied = site.span.end();
        }
        Ok(())
    }
}

impl Progress<'_> {
    #[inline]
    fn push(&mut self, text: &[u8]) {
        if !text.is_empty() {
            self.room.split_off_mut(..text.len()).expect("there is room").copy_from_slice(text);
        }
    }

    #[inline]
    fn copy_to(&mut self, end: usize) {
        self.push(&self.text[self.copied..end]);
        self.copied = end;
    }

    /// Takes the ids before `end`, for as long as they are short and `new_id` has an answer.
    #[inline(always)]
    fn renumber(&mut self, end: usize, new_id: impl Fn(Digits) -> Option<Digits>) {
        let Self { text, copied, mut ids, .. } = *self;
        let Some(first_run) = text[copied..].first_chunk::<SHORT_RUN>() else { return };
        let out = std::mem::take(&mut self.room);
        out[..SHORT_RUN].copy_from_slice(first_run);
        // The short run from `copied` on is always written already, from `filled` on.
        let mut copied = copied;
        let mut filled = 0;
        while let Some((start, window, old, length)) = short_id(text, ids, end)
            && let Some(new) = new_id(old)
        {
            let run = start.wrapping_sub(copied);
            if run > SHORT_RUN {
                write_long_run(&mut out[filled..], &text[copied..start]);
            }
            let (digits, count) = new.spelled();
            filled += run;
            let room = &mut out[filled..filled + STEP];
            scan::prefetch(room, 1024);
            room[..8].copy_from_slice(&digits);
            room[count..][..SHORT_RUN].copy_from_slice(&window[length..][..SHORT_RUN]);
            ids = &ids[1..];
            copied = start + length;
            filled += count;
        }
        *self = Self { text, copied, ids, room: &mut out[filled..] };
    }
}

/// A run of ids that all move by one distance. It is kept in decimal, so no id is ever converted.
#[derive(Clone, Copy, Debug)]
struct Shift {
    first: Digits,
    end: Digits,
    distance: Digits,
}

impl Shift {
    /// As much of `run` as fits [`Digits`], before and after.
    fn of(Run { old, count, new }: Run) -> Self {
        let count = count.min(Digits::MAX.saturating_sub(old.max(new)));
        // Sums wrap around, so going down is going nearly all the way up.
        let distance = (i64::from(new) - i64::from(old)).rem_euclid(i64::from(Digits::MAX) + 1);
        let [first, end, distance] = [old, old + count, distance as u32].map(Digits::of);
        Self { first, end, distance }
    }

    /// Takes the ids before `end`, for as long as they are short ones of this run.
    #[inline(always)]
    fn apply(self, end: usize, progress: &mut Progress) {
        let is_own = |id: Digits| id.is_within(self.first, self.end);
        if self.distance != Digits::default() {
            return progress.renumber(end, |id| is_own(id).then(|| id.wrapping_add(self.distance)));
        }
        // What keeps its number keeps its spelling.
        while short_id(progress.text, progress.ids, end).is_some_and(|(_, _, id, _)| is_own(id)) {
            progress.ids = &progress.ids[1..];
        }
    }
}

/// The id after the first of `sigils`, if it is short and before `end`: where it starts, the text
/// from there through a short run after it, its digits and their number.
#[inline(always)]
fn short_id<'t>(
    text: &'t [u8],
    sigils: &[u32],
    end: usize,
) -> Option<(usize, &'t [u8; STEP], Digits, usize)> {
    let start = sigils.first().map(|&sigil| sigil as usize + 1).filter(|&start| start <= end)?;
    let window: &[u8; STEP] = text.get(start..start + STEP)?.first_chunk()?;
    let (id, length) = Digits::leading(window.first_chunk()?)?;
    Some((start, window, id, length))
}

#[cold]
#[inline(never)]
fn write_long_run(room: &mut [u8], run: &[u8]) {
    room[..run.len()].copy_from_slice(run);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the shift makes of `!id`, if it takes it.
    fn shifted(id: u32, run: Run) -> Option<u32> {
        let text = format!("!{id:<STEP$}");
        let mut out = [0; 2 * STEP];
        let mut progress = Progress { text: text.as_bytes(), copied: 0, ids: &[0], room: &mut out };
        Shift::of(run).apply(1, &mut progress);
        progress.ids.is_empty().then_some(())?;
        let length = 2 * STEP - progress.room.len();
        Some(if length == 0 {
            id
        } else {
            str::from_utf8(&out[1..length]).unwrap().parse().unwrap()
        })
    }

    #[test]
    fn an_id_moves_with_its_run_or_is_left_for_the_caller() {
        let edges = [0, 1, 9, 10, 99_999, 9_999_990, 99_999_990, 100_000_000, 4_000_000_000];
        for (old, new) in edges.into_iter().flat_map(|old| edges.map(|new| (old, new))) {
            let run = Run { old, count: 20, new };
            for id in old.saturating_sub(2)..old + 22 {
                let is_short = |new: &u32| id < 10_000_000 && *new < Digits::MAX;
                assert_eq!(shifted(id, run), run.get(id).filter(is_short), "{id} in {run:?}");
            }
        }
    }
}
