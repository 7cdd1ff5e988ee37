//! A list of offsets that is filled from bit masks.

use super::block::{Block, WIDTH};

/// Its slots may be written past its end, so that adding takes no branch for each offset.
#[derive(Debug, Default)]
pub(super) struct Offsets {
    slots: Vec<u32>,
    count: usize,
}

impl Offsets {
    #[inline]
    pub(super) fn as_slice(&self) -> &[u32] {
        &self.slots[..self.count]
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.count = 0;
    }

    /// Adds `base` plus the number of each set bit. Most masks should have no more than `USUAL`.
    #[inline(always)]
    pub(super) fn push<B: Block, const USUAL: usize>(&mut self, bits: u64, base: usize) {
        loop {
            match self.slots.get_mut(self.count..).and_then(<[_]>::first_chunk_mut) {
                Some(slots) => break B::write_offsets::<USUAL>(bits, base, slots),
                None => self.grow(),
            }
        }
        self.count += bits.count_ones() as usize;
    }

    /// Pushes each mask and base that `next` gives. Its place in the list stays in a register.
    #[inline(always)]
    pub(super) fn extend<B: Block, const USUAL: usize>(
        &mut self,
        mut next: impl FnMut() -> Option<(u64, usize)>,
    ) {
        loop {
            let (mut room, mut has_ended) = (&mut self.slots[self.count..], false);
            while let Some(slots) = room.first_chunk_mut() {
                let Some((bits, base)) = next() else {
                    has_ended = true;
                    break;
                };
                B::write_offsets::<USUAL>(bits, base, slots);
                room = &mut room[bits.count_ones() as usize..];
            }
            let unused = room.len();
            self.count = self.slots.len() - unused;
            if has_ended {
                return;
            }
            self.grow();
        }
    }

    #[cold]
    fn grow(&mut self) {
        self.slots.resize(self.count + self.count.min(1024) + 2 * WIDTH, 0);
    }

    /// Drops the offsets from `end` on. A scan takes whole blocks, so it finds more than was asked.
    #[inline]
    pub(super) fn trim(&mut self, end: usize) {
        self.count -= self.as_slice().iter().rev().take_while(|&&at| at as usize >= end).count();
    }

    /// Adds the offsets of `others`, and sorts all of them.
    pub(super) fn merge(&mut self, others: [&Self; 2]) {
        for other in others.map(Self::as_slice) {
            let end = self.count + other.len();
            self.slots.resize(self.slots.len().max(end), 0);
            self.slots[std::mem::replace(&mut self.count, end)..end].copy_from_slice(other);
        }
        self.slots[..self.count].sort();
    }
}
