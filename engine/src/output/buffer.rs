//! A byte buffer that is quick at what patching does most: short copies and numbers.

/// Always has initialised room past its end, so that a write may be longer than what it keeps.
#[derive(Debug, Default)]
pub(crate) struct Buffer {
    bytes: Vec<u8>,
    length: usize,
    decade: Decade,
}

/// The numbers that have as many digits as the one written last.
///
/// Most ids of a module do. Guessing so lets the processor place the next run of text before it
/// has worked out this number's digits.
#[derive(Clone, Copy, Debug, Default)]
struct Decade {
    first: u32,
    count: u32,
    digits: usize,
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
        let Decade { first, count, digits } = self.decade;
        if number.wrapping_sub(first) >= count {
            self.push(&text[..length]);
            return self.push_number_of_another_decade(number);
        }
        let room = self.room(length.max(SHORT_RUN) + 8);
        match text.first_chunk::<SHORT_RUN>() {
            Some(run) if length <= SHORT_RUN => room[..SHORT_RUN].copy_from_slice(run),
            _ => room[..length].copy_from_slice(&text[..length]),
        }
        let written = eight_digits(number) >> (64 - 8 * digits);
        room[length..length + 8].copy_from_slice(&written.to_le_bytes());
        self.length += length + digits;
    }

    #[inline(never)]
    fn push_number_of_another_decade(&mut self, number: u32) {
        let start = self.length;
        self.push(itoa::Buffer::new().format(number).as_bytes());
        let digits = self.length - start;
        if digits <= 8 {
            let first = 10u32.pow(digits as u32 - 1);
            self.decade = Decade { first, count: 9 * first, digits };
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

/// A number under 10^8 in ASCII, padded with zeros, with its first digit in the lowest byte.
#[inline(always)]
fn eight_digits(number: u32) -> u64 {
    static FOUR_DIGITS: [[u8; 4]; 10_000] = {
        let mut table = [[0; 4]; 10_000];
        let mut n = 0;
        while n < table.len() {
            let digits = [n / 1000, n / 100 % 10, n / 10 % 10, n % 10];
            table[n] = [digits[0] as u8, digits[1] as u8, digits[2] as u8, digits[3] as u8];
            n += 1;
        }
        table
    };
    let four = |number: u32| u64::from(u32::from_le_bytes(FOUR_DIGITS[number as usize]));
    four(number / 10_000) | four(number % 10_000) << 32 | u64::from_ne_bytes([b'0'; 8])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_are_written() {
        let edges = (0..10).flat_map(|power| [10u32.pow(power) - 1, 10u32.pow(power)]);
        let mut buffer = Buffer::default();
        for number in edges.chain((0..100_000_000).step_by(9973)).chain([u32::MAX]) {
            buffer.truncate(0);
            let length = number as usize % 200;
            buffer.push_run_and_number(&[b'!'; 200], length, number);
            assert_eq!(buffer.since(0), format!("{}{number}", "!".repeat(length)).as_bytes());
        }
    }
}
