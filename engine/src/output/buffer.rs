//! A byte buffer that is quick at what patching does most: short copies and numbers.

/// Always has initialised room past its end, so that a write may be longer than what it keeps.
#[derive(Debug, Default)]
pub(crate) struct Buffer {
    bytes: Vec<u8>,
    length: usize,
}

/// Most runs of text between two ids are no longer.
const SHORT_RUN: usize = 96;

impl Buffer {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.length
    }

    /// What was written from `start` on.
    #[inline]
    pub(crate) fn since(&self, start: usize) -> &[u8] {
        &self.bytes[start..self.length]
    }

    #[inline]
    pub(crate) fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }

    #[inline]
    pub(crate) fn push(&mut self, text: &[u8]) {
        self.room(text.len()).copy_from_slice(text);
        self.length += text.len();
    }

    /// Replaces what was written from `start` on.
    pub(crate) fn replace_since(&mut self, start: usize, text: &[u8]) {
        self.truncate(start);
        self.push(text);
    }

    /// Appends the first `length` bytes of `text`, and then `number` in decimal.
    ///
    /// Lengths are hard to predict, so both are written at a fixed size and then trimmed.
    #[inline(always)]
    pub(crate) fn push_run_and_number(&mut self, text: &[u8], length: usize, number: u32) {
        match text.first_chunk::<SHORT_RUN>() {
            Some(run) if length <= SHORT_RUN && number < 100_000_000 => {
                let room = self.room(SHORT_RUN + 8);
                room[..SHORT_RUN].copy_from_slice(run);
                let (digits, count) = decimal(number);
                room[length..length + 8].copy_from_slice(&digits);
                self.length += length + count;
            }
            _ => {
                self.push(&text[..length]);
                self.push(itoa::Buffer::new().format(number).as_bytes());
            }
        }
    }

    #[inline(always)]
    fn room(&mut self, size: usize) -> &mut [u8] {
        if self.bytes.len() < self.length + size {
            self.grow(size);
        }
        &mut self.bytes[self.length..self.length + size]
    }

    #[cold]
    fn grow(&mut self, size: usize) {
        self.bytes.resize(self.length + size + (16 << 10), 0);
    }
}

/// The digits of a number under 10^8, and how many there are, with no branch.
///
/// Each step splits every lane of a word in two by one multiplication: 8 digits into 4 and 4,
/// those into 2 and 2, and those into single digits, with the first digit in the lowest byte.
#[inline(always)]
fn decimal(number: u32) -> ([u8; 8], usize) {
    let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007F_0000_007F;
    let twos = (fours - 100 * hundreds) << 16 | hundreds;
    let tens = ((twos * 103) >> 10) & 0x000F_000F_000F_000F;
    let digits = (twos - 10 * tens) << 8 | tens;
    let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    (((digits | 0x3030_3030_3030_3030) >> (8 * zeros)).to_le_bytes(), 8 - zeros)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_are_written() {
        let edges = (0..10).flat_map(|power| [10u32.pow(power) - 1, 10u32.pow(power)]);
        for number in edges.chain((0..100_000_000).step_by(9973)).chain([u32::MAX]) {
            let mut buffer = Buffer::default();
            buffer.push_run_and_number(&[b'!'; 200], 2, number);
            assert_eq!(buffer.since(0), format!("!!{number}").as_bytes());
        }
    }
}
