//! The innermost loop: copy a short run of text, write a new id, and again.
//!
//! There is an id every 30 bytes or so, and their distances are hard to predict. So the loop has
//! no branch that it expects to take: it writes at fixed sizes, and then trims.

use irstream_grammar::scan::Sites;

use crate::link::metadata::Run;
use crate::output::Buffer;

/// Most runs of text between two ids are no longer.
const SHORT_RUN: usize = 96;
/// What one call may write. A longer text just takes another.
const ROOM: usize = 16 << 10;

/// The numbers that have as many digits as the id written last.
///
/// Most ids of a module do. Guessing so lets the processor place the next run of text before it
/// has worked out this number's digits.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Decade {
    first: u32,
    count: u32,
    digits: usize,
}

impl Decade {
    /// That of `number`, or an empty one if it has more than eight digits.
    pub(super) fn of(number: u32) -> Self {
        match number.checked_ilog10() {
            Some(power @ 0..8) => Self {
                first: 10u32.pow(power),
                count: 9 * 10u32.pow(power),
                digits: power as usize + 1,
            },
            _ => Self::default(),
        }
    }
}

/// Takes `sites` while they are ids that `ids` maps into `decade`, and writes `text` from `copied`
/// through the last of them. Returns how far it has copied.
#[inline(never)]
pub(super) fn while_plain(
    text: &[u8],
    mut copied: usize,
    sites: &mut Sites,
    ids: Run,
    decade: Decade,
    out: &mut Buffer,
) -> usize {
    if ids.is_unchanged() {
        sites.take_ids_while(|id, _| ids.get(id).is_some());
        return copied;
    }
    out.fill(ROOM, |mut room| {
        sites.take_ids_while(|id, span| {
            let Some(id) = ids.get(id).filter(|id| id.wrapping_sub(decade.first) < decade.count)
            else {
                return false;
            };
            let length = span.start() + 1 - copied;
            if room.len() < length.max(SHORT_RUN) + 8 {
                return false;
            }
            match text[copied..].first_chunk::<SHORT_RUN>() {
                Some(run) if length <= SHORT_RUN => room[..SHORT_RUN].copy_from_slice(run),
                _ => copy_exactly(room, &text[copied..][..length]),
            }
            let digits = eight_digits(id) >> (64 - 8 * decade.digits);
            room[length..][..8].copy_from_slice(&digits.to_le_bytes());
            room = &mut std::mem::take(&mut room)[length + decade.digits..];
            copied = span.end();
            true
        });
        ROOM - room.len()
    });
    copied
}

/// Kept apart, or the compiler merges it with the copy of a fixed size.
#[cold]
#[inline(never)]
fn copy_exactly(room: &mut [u8], run: &[u8]) {
    room[..run.len()].copy_from_slice(run);
}

/// A number under 10^8 in ASCII, padded with zeros, with its first digit in the lowest byte.
#[inline(always)]
fn eight_digits(number: u32) -> u64 {
    static FOUR_DIGITS: [[u8; 4]; 10_000] = {
        let mut table = [[b'0'; 4]; 10_000];
        let mut number = 1;
        while number < table.len() {
            let [_, thousands, hundreds, tens] = table[number / 10];
            table[number] = [thousands, hundreds, tens, b'0' + (number % 10) as u8];
            number += 1;
        }
        table
    };
    let four = |number: u32| u64::from(u32::from_le_bytes(FOUR_DIGITS[number as usize]));
    four(number / 10_000) | four(number % 10_000) << 32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_are_written() {
        let edges = (1..8).flat_map(|power| [10u32.pow(power) - 1, 10u32.pow(power)]);
        for number in edges.chain((1..100_000_000).step_by(9973)) {
            let digits = eight_digits(number).to_le_bytes();
            assert_eq!(&digits[8 - Decade::of(number).digits..], number.to_string().as_bytes());
        }
    }
}
