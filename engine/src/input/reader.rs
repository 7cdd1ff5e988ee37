//! Reads inputs into outlined blocks.

use std::io::{self, Read};
use std::sync::atomic::Ordering;

use irstream_grammar::limits::MAX_TEXT_BYTES;
use irstream_grammar::{Span, lex};
use memchr::memrchr;

use super::block::{Block, Outliner, Stop, Tolerance};
use super::decode::{Decoder, Mark};
use super::origin::{Input, Origin};
use super::shared_file::SharedFile;
use crate::report::{Finding, Result};
use crate::text::chunk::{CHUNK_BYTES, Chunk};
use crate::text::position::Position;

/// A block, as the reader hands it over.
pub(super) struct Arrival {
    pub(super) block: Block,
    /// Set on the first block of an input.
    pub(super) origin: Option<Origin>,
    /// What ended the reading, in the text after the block's items, and where that text starts.
    pub(super) fault: Option<(Finding, Position)>,
}

/// Reads one input after another, in the same memory.
pub(super) struct Reader {
    window: Window,
    outliner: Outliner,
    /// What the current input reads from, if it is shared.
    shared: SharedFile,
}

impl Reader {
    pub(super) fn new(tolerance: Tolerance, shared: SharedFile) -> Self {
        let buffer = Chunk::of_at_least(0);
        let window = Window { buffer, filled: 0, whole_lines: 0, tried: 0, offset: 0 };
        Self { window, outliner: Outliner::new(Position::START, tolerance), shared }
    }

    /// Hands each block of `input` to `receive`. One with a fault is the last.
    pub(super) fn read(
        &mut self,
        input: Input,
        mut receive: impl FnMut(Arrival) -> Result<()>,
    ) -> Result<()> {
        let Self { window, outliner, shared } = self;
        // An input that failed has left some of its text.
        (window.filled, window.whole_lines, window.tried) = (0, 0, 0);
        let (origin, reader) = input.open()?;
        let mut decoder = Decoder::new(reader);
        outliner.restart();
        let mut announcement = Some(origin.clone());
        loop {
            let count =
                window.fill(&mut decoder, shared).map_err(|error| origin.unreadable(error))?;
            if let Some(counter) = &origin.bytes_read {
                counter.fetch_add(count as u64, Ordering::Relaxed);
            }
            let mut has_ended = count == 0;
            if !window.is_worth_parsing_after(count) {
                continue;
            }
            let fault = loop {
                match outliner.run(window.parsable(has_ended), has_ended) {
                    Stop::Exhausted => break window.overflow(outliner),
                    Stop::Fault(fault) => break Some(*fault),
                    Stop::Mark(Mark::Utf8, span) => window.remove(span),
                    Stop::Mark(Mark::Utf16 { is_big_endian }, span) => {
                        let rest = &window.buffer[span.end()..window.filled];
                        decoder.reread_as_utf16(rest, is_big_endian);
                        window.remove(Span::new(span.start(), window.filled));
                        has_ended = false;
                        break None;
                    }
                }
            };
            let has_failed = fault.is_some();
            if has_failed || !outliner.items.is_empty() {
                let block = window.take(outliner);
                let fault = fault.map(|fault| (fault, outliner.position));
                receive(Arrival { block, origin: announcement.take(), fault })?;
            }
            if has_failed || has_ended {
                return Ok(());
            }
        }
    }
}

/// The text that has been read and not yet handed over.
struct Window {
    buffer: Chunk,
    filled: usize,
    /// The end of the last whole line. No token but a string runs past it.
    whole_lines: usize,
    /// How much of it the last parse saw.
    tried: usize,
    offset: u64,
}

impl Window {
    /// Puts the next bytes after its text, and returns how many they are.
    fn fill(&mut self, decoder: &mut Decoder<impl Read>, shared: &SharedFile) -> io::Result<usize> {
        if decoder.is_passing_through()
            && let Some((chunk, count)) = shared.take_early(&self.buffer[..self.filled])
        {
            self.buffer = chunk;
            return Ok(count);
        }
        decoder.read(self.room())
    }

    fn room(&mut self) -> &mut [u8] {
        if self.filled == self.buffer.len() && self.filled < MAX_TEXT_BYTES {
            // Pages that are never written cost nothing, so it grows by much.
            let mut larger = Chunk::of_at_least(self.filled.saturating_mul(4).min(MAX_TEXT_BYTES));
            larger[..self.filled].copy_from_slice(&self.buffer);
            self.buffer = larger;
        }
        // A buffer that grew for one entity is still filled a step at a time.
        let end = self.buffer.len().min(self.filled + CHUNK_BYTES);
        &mut self.buffer[self.filled..end]
    }

    /// Takes note of `count` new bytes. An unfinished entity is parsed again from its start, so a
    /// large one waits until it has doubled.
    fn is_worth_parsing_after(&mut self, count: usize) -> bool {
        if let Some(line_end) = memrchr(b'\n', &self.buffer[self.filled..][..count]) {
            self.whole_lines = self.filled + line_end + 1;
        }
        self.filled += count;
        let wanted = if self.tried < CHUNK_BYTES / 2 { self.tried + 1 } else { self.tried * 2 };
        count == 0 || self.whole_lines >= wanted || self.filled == self.buffer.len()
    }

    fn parsable(&mut self, has_ended: bool) -> &[u8] {
        self.tried = self.whole_lines;
        &self.buffer[..if has_ended { self.filled } else { self.whole_lines }]
    }

    fn overflow(&self, outliner: &Outliner) -> Option<Finding> {
        (self.filled - outliner.end == MAX_TEXT_BYTES).then(|| {
            let message =
                format!("this entity or line is over the limit of {MAX_TEXT_BYTES} bytes");
            Finding::error("limit", Span::at(0), message)
        })
    }

    /// Removes `span`, which follows the outlined text, and keeps its neighbours apart.
    fn remove(&mut self, span: Span) {
        let mut start = span.start();
        if self.buffer[..start].last().is_some_and(|&byte| lex::is_name_byte(byte)) {
            self.buffer[start] = b' ';
            start += 1;
        }
        self.buffer.copy_within(span.end()..self.filled, start);
        self.filled -= span.end() - start;
        self.whole_lines = memrchr(b'\n', &self.buffer[..self.filled]).map_or(0, |end| end + 1);
        self.tried = self.tried.min(start);
    }

    /// Splits off what was outlined.
    fn take(&mut self, outliner: &mut Outliner) -> Block {
        let end = outliner.end;
        let rest = end..self.filled;
        let buffer = if self.filled < CHUNK_BYTES / 2 {
            // A short read is copied out, so that it does not pin a whole chunk.
            let copy = Chunk::from(self.buffer[..self.filled].to_vec());
            self.buffer.copy_within(rest.clone(), 0);
            copy
        } else {
            let mut next = Chunk::of_at_least(rest.len() + 1);
            next[..rest.len()].copy_from_slice(&self.buffer[rest.clone()]);
            let mut full = std::mem::replace(&mut self.buffer, next);
            full.trim(self.filled);
            full
        };
        self.filled = rest.len();
        self.whole_lines = self.whole_lines.saturating_sub(end);
        self.tried = self.tried.saturating_sub(end);
        let offset = self.offset;
        self.offset += end as u64;
        outliner.take_block(buffer, offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Digits that were left in a chunk would make a longer id of one that ends the input.
    #[test]
    fn a_block_holds_nothing_past_the_input() {
        for length in [10, CHUNK_BYTES * 3 / 4, CHUNK_BYTES * 3 / 2] {
            let text = format!("@a = global [{length} x i8] c\"{}\", !note !1", " ".repeat(length));
            let mut blocks = Vec::new();
            let keep = |arrival: Arrival| {
                blocks.push(arrival.block.buffer.to_vec());
                Ok(())
            };
            Reader::new(Tolerance::None, SharedFile::default())
                .read(Input::pipe("a", text.as_bytes()), keep)
                .unwrap();
            assert!(blocks == [text.as_bytes()], "for {length} bytes");
        }
    }
}
