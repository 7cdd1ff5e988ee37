//! The pieces of a pipe or another reader, which come in order and only once.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use encoding_rs_io::DecodeReaderBytesBuilder;
use irstream_grammar::limits::MAX_TEXT_BYTES;
use memchr::memrchr;

use super::{MOST_BLOCKS_UNCUT, Patience, Piece, Reading, Step, count_as_read};
use crate::blocking::Blocking;
use crate::input::cut;
use crate::input::origin::Origin;
use crate::input::outline::Ending;
use crate::pool::Pool;
use crate::report::Result;
use crate::text::buffer::Buffer;

/// How to tell that a read could wait.
pub(super) enum Wait {
    Never,
    Ask(Blocking),
    AfterShortRead,
}

/// A stream is read on the calling thread, which alone may use a caller's reader.
pub(in crate::input) struct StreamPieces<'a> {
    origin: Arc<Origin>,
    reader: Box<dyn Read + 'a>,
    wait: Wait,
    was_read_short: bool,
    has_ended: bool,
    /// What has been read and not yet handed over.
    text: Buffer,
    /// How much of it is known to have no cut.
    searched: usize,
    /// How much the next read asks for. A small input never takes a large buffer.
    step: usize,
}

impl<'a> StreamPieces<'a> {
    pub(super) fn new(origin: &Arc<Origin>, reader: Box<dyn Read + 'a>, wait: Wait) -> Self {
        let decoded =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
        Self {
            origin: origin.clone(),
            reader: Box::new(decoded),
            wait,
            was_read_short: false,
            has_ended: false,
            text: Buffer::default(),
            searched: 0,
            step: 4 << 10,
        }
    }

    fn is_ready(&self, patience: Patience) -> bool {
        let moment = Duration::from_millis(if patience == Patience::Brief { 2 } else { 0 });
        match &self.wait {
            Wait::Never => true,
            Wait::Ask(handle) => handle.is_readable_within(moment),
            Wait::AfterShortRead => !self.was_read_short,
        }
    }

    pub(super) fn next(
        &mut self,
        mut patience: Patience,
        reading: &Reading,
        pool: &Pool,
    ) -> Result<Step> {
        let (end, ending) = loop {
            if self.has_ended {
                return Ok(Step::Ended);
            }
            if patience != Patience::Unlimited && !self.is_ready(patience) {
                match memrchr(b'\n', &self.text[self.searched..]) {
                    Some(at) if patience == Patience::Brief => {
                        break (self.searched + at + 1, Ending::Unknown);
                    }
                    _ => return Ok(Step::Starved),
                }
            }
            patience = patience.min(Patience::Brief);
            if self.read(reading)? == 0 {
                self.has_ended = true;
                break (self.text.len(), Ending::Input);
            }
            if let Some(cut) = self.cut(reading) {
                break cut;
            }
        };
        // A file that must be decoded comes this way, and so does one on standard input.
        self.origin.stamps.check()?;
        let mut rest = reading.chunks.buffer(if self.has_ended { 0 } else { self.step });
        rest.push(&self.text[end..]);
        let mut text = std::mem::replace(&mut self.text, rest);
        text.truncate(end);
        if end < self.step / 4 {
            // A short piece is copied out, so that it does not pin a whole chunk.
            text = text.to_vec().into();
        }
        self.searched = 0;
        let reading = reading.clone();
        Ok(Step::Piece(pool.spawn(end, move || Ok(Piece::new(text, ending, &reading))).into()))
    }

    fn read(&mut self, reading: &Reading) -> Result<usize> {
        let room = reading.block_bytes.checked_sub(self.text.len()).filter(|&room| room > 0);
        let size = room.unwrap_or(reading.block_bytes.div_ceil(4)).min(self.step);
        let read = self.text.read_from(&mut self.reader, size);
        let count = read.map_err(|error| self.origin.unreadable(error))?;
        count_as_read(&self.origin, count);
        self.was_read_short = count < size;
        self.step = (self.step + 3 * count).min(reading.block_bytes);
        Ok(count)
    }

    fn cut(&mut self, reading: &Reading) -> Option<(usize, Ending)> {
        let (from, length) = (self.searched, self.text.len());
        if length < reading.block_bytes {
            return None;
        }
        if let Some(at) = cut::last(&self.text[from..]) {
            return Some((from + at, Ending::before(&self.text[from + at..])));
        }
        let line_end = memrchr(b'\n', &self.text[from..]).map(|at| from + at);
        self.searched = line_end.unwrap_or(length);
        let is_overdue = length > MOST_BLOCKS_UNCUT * reading.block_bytes;
        let end = line_end.map(|at| at + 1).or((length > MAX_TEXT_BYTES).then_some(length));
        end.filter(|_| is_overdue).map(|end| (end, Ending::Unknown))
    }
}
