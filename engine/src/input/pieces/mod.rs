//! Cuts the bytes of one input into pieces, and has each outlined on the pool.

mod file;
mod stream;

use std::fs::File;
use std::io::{Read, Seek};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use encoding_rs::Encoding;

use self::file::FilePieces;
use self::stream::{StreamPieces, Wait};
use super::origin::{Bytes, Origin};
use super::outline::{Ending, Outline, Outliner, Tolerance};
use crate::options::Options;
use crate::pool::{Pool, Task, locked};
use crate::report::{Finding, Result};
use crate::text::buffer::{Buffer, Chunks};
use crate::text::spill::SharedFile;

/// Text in a form that [`cut`](super::cut) does not know is cut at any line after this many blocks.
const MOST_BLOCKS_UNCUT: usize = 16;

/// How a run reads its inputs.
#[derive(Clone, Debug)]
pub(crate) struct Reading {
    pub(crate) tolerance: Tolerance,
    /// Whether outlines list what each entity refers to.
    pub(crate) wants_uses: bool,
    /// Whether all of the text is read once more before it is emitted.
    pub(crate) is_read_again: bool,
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
            is_read_again: false,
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
        Ok(Self::File(FilePieces::new(origin, file, start..end)))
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
