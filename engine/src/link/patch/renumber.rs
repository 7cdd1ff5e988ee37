//! The innermost loop: copy a short run of text, write a new id, and again.
//!
//! There is an id every 30 bytes or so, and their distances are hard to predict. So the loop has
//! no branch that it expects to take: it writes at fixed sizes, and then trims.

use std::ops::Range;

use irstream_grammar::lex::Digits;
use irstream_grammar::scan::{self, Backend, Sites};

use crate::link::metadata::Run;

/// Most runs of text between two ids are no longer.
const SHORT_RUN: usize = 128;

/// A run of ids that all move by one distance. It is kept in decimal, so no id is ever converted.
#[derive(Clone, Copy, Debug)]
pub(in crate::link) struct Shift {
    first: Digits,
    end: Digits,
    distance: Digits,
}

impl Shift {
    /// As much of `run` as fits [`Digits`], before and after.
    pub(super) fn of(Run { old, count, new }: Run) -> Self {
        let count = count.min(Digits::MAX.saturating_sub(old.max(new)));
        // Sums wrap around, so going down is going nearly all the way up.
        let distance = (i64::from(new) - i64::from(old)).rem_euclid(i64::from(Digits::MAX) + 1);
        let [first, end, distance] = [old, old + count, distance as u32].map(Digits::of);
        Self { first, end, distance }
    }

    #[inline(always)]
    fn covers(self, id: Digits) -> bool {
        id.is_within(self.first, self.end)
    }

    /// Takes `sites` while they are ids of this run and `out` has room, and writes their text from
    /// `copied` through the last of them. Returns how far it has then copied, and what it wrote.
    #[inline]
    pub(super) fn apply(self, sites: &mut Sites, copied: usize, out: &mut [u8]) -> (usize, usize) {
        // What keeps its number keeps its spelling.
        if self.distance == Digits::default() {
            sites.take_ids_while(|id, _| self.covers(id));
            return (copied, 0);
        }
        Backend::best().run(
            #[inline(always)]
            move || self.apply_inline(sites, copied, out),
        )
    }

    /// Writes all `length` bytes of a text, and returns how many that made. It gives up at a site
    /// that is no id of this run, or if `out` is too small.
    pub(super) fn apply_to_all(
        self,
        sites: &mut Sites,
        length: usize,
        out: &mut [u8],
    ) -> Option<usize> {
        let (mut copied, mut filled) = (0, 0);
        loop {
            let written;
            (copied, written) = self.apply(sites, copied, &mut out[filled..]);
            filled += written;
            if !sites.skip_false_sigil() {
                break;
            }
        }
        let rest = sites.next().is_none().then(|| &sites.text()[copied..length])?;
        out.get_mut(filled..filled + rest.len())?.copy_from_slice(rest);
        Some(filled + rest.len())
    }

    #[inline(always)]
    fn apply_inline(self, sites: &mut Sites, mut copied: usize, out: &mut [u8]) -> (usize, usize) {
        let (text, size) = (sites.text(), out.len());
        let (mut room, last_start) = (out, text.len().saturating_sub(SHORT_RUN));
        sites.take_ids_while(
            #[inline(always)]
            |id, span| {
                if !self.covers(id) {
                    return false;
                }
                let first_digit = span.start + 1;
                scan::prefetch(text, first_digit + 1024);
                let length = first_digit.wrapping_sub(copied);
                let (digits, count) = id.wrapping_add(self.distance).spelled();
                if length > SHORT_RUN || copied >= last_start || room.len() < SHORT_RUN + 8 {
                    if !write_exactly(room, text, copied..first_digit, digits) {
                        return false;
                    }
                } else {
                    room[..SHORT_RUN].copy_from_slice(&text[copied..][..SHORT_RUN]);
                    room[length..][..8].copy_from_slice(&digits);
                }
                room = &mut std::mem::take(&mut room)[length + count..];
                copied = span.end;
                true
            },
        );
        (copied, size - room.len())
    }
}

/// Says whether there was room.
#[cold]
#[inline(never)]
fn write_exactly(room: &mut [u8], text: &[u8], run: Range<usize>, digits: [u8; 8]) -> bool {
    let run = &text[run];
    let Some(room) = room.get_mut(..run.len() + digits.len()) else { return false };
    room[..run.len()].copy_from_slice(run);
    room[run.len()..].copy_from_slice(&digits);
    true
}

#[cfg(test)]
mod tests {
    use irstream_grammar::scan::Locals;

    use super::*;

    fn shifted(id: u32, run: Run) -> Option<u32> {
        let (text, mut scratch, mut out) = (format!("!{id}        "), Vec::new(), [0; 16]);
        let mut sites = scan::sites(text.as_bytes(), Locals::None, &mut scratch);
        let (_, length) = Shift::of(run).apply(&mut sites, 0, &mut out);
        (length > 0).then(|| str::from_utf8(&out[1..length]).unwrap().parse().unwrap())
    }

    #[test]
    fn an_id_moves_with_its_run_or_is_left_for_the_caller() {
        let edges = [0, 1, 9, 10, 99_999, 9_999_990, 99_999_990, 100_000_000, 4_000_000_000];
        for (old, new) in edges.into_iter().flat_map(|old| edges.map(|new| (old, new))) {
            let run = Run { old, count: 20, new };
            for id in old.saturating_sub(2)..old + 22 {
                let is_short = |new: &u32| id < 10_000_000 && *new < Digits::MAX;
                assert_eq!(
                    shifted(id, run),
                    run.get(id).filter(is_short).filter(|_| new != old),
                    "{id} in {run:?}"
                );
            }
        }
    }
}
