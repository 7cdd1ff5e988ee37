//! Cuts the bytes of one input into pieces, and has each outlined on the pool.

use std::fs::File;
use std::io::{Read, Seek};
use std::ops::Range;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use irstream_grammar::limits::MAX_TEXT_BYTES;
use memchr::{memchr, memrchr};

use super::cut;
use super::origin::{Bytes, Origin};
use super::outline::{Ending, Outline, Outliner, Tolerance};
use crate::blocking::Blocking;
use crate::options::Options;
use crate::pool::{Pool, Task, locked};
use crate::report::{Finding, Result};
use crate::text::buffer::{Buffer, Chunks};
use crate::text::spill::SharedFile;

/// Text in a form that [`cut`] does not know is cut at any line after this many blocks.
const MOST_BLOCKS_UNCUT: usize = 16;

/// How a run reads its inputs.
#[derive(Clone, Debug)]
pub(crate) struct Reading {
    pub(crate) tolerance: Tolerance,
    /// Whether outlines list what each entity refers to.
    pub(crate) wants_uses: bool,
    pub(crate) block_bytes: usize,
    pub(crate) chunks: Chunks,
    /// Those that no thread is using.
    outliners: Arc<Mutex<Vec<Outliner>>>,
}

impl Reading {
    pub(crate) fn new(tolerance: Tolerance, wants_uses: bool, options: &Options) -> Self {
        Self {
            tolerance,
            wants_uses,
            block_bytes: options.block_bytes(),
            chunks: Chunks::default(),
            outliners: Arc::default(),
        }
    }
}

/// Some text, outlined on the guess that it starts with an entity.
pub(super) struct Piece {
    pub(super) text: Buffer,
    pub(super) ending: Ending,
    pub(super) outline: Outline,
    pub(super) fault: Option<Finding>,
    /// Where the text can be read again.
    pub(super) in_file: Option<(Arc<SharedFile>, u64)>,
}

impl Piece {
    pub(super) fn new(text: Buffer, ending: Ending, reading: &Reading) -> Self {
        let mut outliner = locked(&reading.outliners).pop().unwrap_or_default();
        let (outline, fault) =
            outliner.outline(&text, ending, reading.tolerance, reading.wants_uses);
        locked(&reading.outliners).push(outliner);
        Self { text, ending, outline, fault, in_file: None }
    }
}

/// An input that is being cut.
pub(super) enum Pieces<'a> {
    File(FilePieces),
    Stream(StreamPieces<'a>),
}

/// What asking for the next piece led to.
pub(super) enum Step {
    Piece(Box<Task<Result<Piece>>>),
    /// Reading on could mean waiting.
    Starved,
    Ended,
}

/// What to do about an input that has nothing ready.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Patience {
    /// Report it at once.
    None,
    /// Wait for a moment, and then hand over the lines that have come.
    Brief,
    /// Wait.
    Unlimited,
}

impl<'a> Pieces<'a> {
    pub(super) fn open(origin: &Arc<Origin>, bytes: Bytes<'a>) -> Result<Self> {
        let (reader, wait): (Box<dyn Read + 'a>, _) = match bytes {
            Bytes::File(file) => return Self::of_file(origin, file),
            Bytes::Pipe(pipe, handle) => (pipe, Wait::Ask(handle)),
            other => (other.into_reader(), Wait::AfterShortRead),
        };
        Ok(Self::Stream(StreamPieces::new(origin, reader, wait)))
    }

    fn of_file(origin: &Arc<Origin>, mut file: File) -> Result<Self> {
        let unreadable = |error| origin.unreadable(error);
        let start = file.stream_position().map_err(unreadable)?;
        let (file, end) = SharedFile::new(file, &origin.name).map_err(unreadable)?;
        let mut head = Buffer::default();
        file.read(start, 3, &mut head)?;
        // A file that must be decoded has no offsets to read at, and one in `/proc` has no length.
        if Encoding::for_bom(&head).is_some() || end <= start {
            let reader = Sequential { file, offset: start };
            return Ok(Self::Stream(StreamPieces::new(origin, Box::new(reader), Wait::Never)));
        }
        Ok(Self::File(FilePieces { origin: origin.clone(), file, start, end, next: 0 }))
    }

    pub(super) fn next(
        &mut self,
        patience: Patience,
        reading: &Reading,
        pool: &Pool,
    ) -> Result<Step> {
        match self {
            Self::File(file) => Ok(file.next(reading, pool)),
            Self::Stream(stream) => stream.next(patience, reading, pool),
        }
    }
}

fn count_as_read(origin: &Origin, bytes: usize) {
    if let Some(counter) = &origin.bytes_read {
        counter.fetch_add(bytes as u64, Ordering::Relaxed);
    }
}

struct Sequential {
    file: Arc<SharedFile>,
    offset: u64,
}

impl Read for Sequential {
    fn read(&mut self, out: &mut [u8]) -> std::io::Result<usize> {
        self.file.at(self.offset).read(out).inspect(|&count| self.offset += count as u64)
    }
}

/// A regular file is divided into strides of one size. The piece of a stride runs from the first
/// cut in it to the first cut in a later one, so each job finds both ends for itself.
#[derive(Clone)]
pub(super) struct FilePieces {
    origin: Arc<Origin>,
    file: Arc<SharedFile>,
    start: u64,
    end: u64,
    /// The number of the next stride.
    next: usize,
}

impl FilePieces {
    fn next(&mut self, reading: &Reading, pool: &Pool) -> Step {
        let bytes = self.size_of(self.next, reading);
        if bytes == 0 {
            return Step::Ended;
        }
        count_as_read(&self.origin, bytes);
        if self.next == 0 {
            pool.expect((self.end - self.start).try_into().unwrap_or(usize::MAX));
        }
        let (file, reading) = (self.clone(), reading.clone());
        self.next += 1;
        Step::Piece(pool.spawn(bytes, move || file.read(file.next, &reading)).into())
    }

    fn read(&self, mut stride: usize, reading: &Reading) -> Result<Piece> {
        let offset = self.offset_of(stride, reading);
        let text = reading.chunks.buffer(self.size_of(stride, reading));
        let mut window = Window { offset, text };
        let Some((start, _)) = self.cut_in(stride, reading, &mut window)? else {
            return Ok(Piece::new(Buffer::default(), Ending::Unknown, reading));
        };
        window.text.splice(0..(start - offset) as usize, &[]);
        window.offset = start;
        let (end, ending) = loop {
            stride += 1;
            match self.cut_in(stride, reading, &mut window)? {
                Some((end, _)) if end == self.end => break (end, Ending::Input),
                Some(cut) => break cut,
                // Text past the limit is refused when it turns out to hold no whole entity.
                None if window.text.len() > MAX_TEXT_BYTES => break (u64::MAX, Ending::Unknown),
                None => {}
            }
        };
        window.text.truncate((end - start).min(MAX_TEXT_BYTES as u64 + 1) as usize);
        let piece = Piece::new(window.text, ending, reading);
        Ok(Piece { in_file: Some((self.file.clone(), start)), ..piece })
    }

    fn offset_of(&self, stride: usize, reading: &Reading) -> u64 {
        self.end.min(self.start + stride as u64 * reading.block_bytes as u64)
    }

    fn size_of(&self, stride: usize, reading: &Reading) -> usize {
        (self.offset_of(stride + 1, reading) - self.offset_of(stride, reading)) as usize
    }

    /// The first cut in `stride`, and what it means for the text before it. `window` is read up to it.
    fn cut_in(
        &self,
        stride: usize,
        reading: &Reading,
        window: &mut Window,
    ) -> Result<Option<(u64, Ending)>> {
        let (offset, end) = (self.offset_of(stride, reading), self.offset_of(stride + 1, reading));
        if stride == 0 || offset == end {
            return window.read(&self.file, offset..offset).map(|_| Some((offset, Ending::Input)));
        }
        // Most cuts are near, so the search takes small steps at first.
        let mut size = 2 << 10;
        loop {
            let text = window.read(&self.file, offset..end.min(offset + size))?;
            if let Some(at) = cut::first(text).filter(|at| at + cut::LOOKAHEAD <= text.len()) {
                return Ok(Some((offset + at as u64, Ending::before(&text[at..]))));
            }
            if offset + size >= end {
                let is_overdue = stride.is_multiple_of(MOST_BLOCKS_UNCUT);
                let line_end = is_overdue.then(|| memchr(b'\n', text)).flatten();
                return Ok(line_end.map(|at| (offset + at as u64 + 1, Ending::Unknown)));
            }
            size *= 4;
        }
    }
}

/// The bytes of a file from `offset` on, as far as they have been read.
struct Window {
    offset: u64,
    text: Buffer,
}

impl Window {
    /// The bytes in `range`, which does not start before the window.
    fn read(&mut self, file: &SharedFile, range: Range<u64>) -> Result<&[u8]> {
        let [start, end] = [range.start, range.end].map(|at| (at - self.offset) as usize);
        let known = self.text.len();
        file.read(self.offset + known as u64, end.saturating_sub(known), &mut self.text)?;
        self.text.get(start..end).ok_or_else(|| file.changed())
    }
}

/// How to tell that a read could wait.
enum Wait {
    Never,
    Ask(Blocking),
    AfterShortRead,
}

/// A stream is read on the calling thread, which alone may use a caller's reader.
pub(super) struct StreamPieces<'a> {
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
    fn new(origin: &Arc<Origin>, reader: Box<dyn Read + 'a>, wait: Wait) -> Self {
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

    fn next(&mut self, mut patience: Patience, reading: &Reading, pool: &Pool) -> Result<Step> {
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
