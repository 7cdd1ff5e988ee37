//! The pieces of a regular file, which any thread can read.

use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, Mutex};

use irstream_grammar::limits::MAX_TEXT_BYTES;
use memchr::memchr;

use super::{MOST_BLOCKS_UNCUT, Piece, Reading, Step, count_as_read};
use crate::input::cut;
use crate::input::origin::Origin;
use crate::input::outline::Ending;
use crate::pool::{Pool, locked};
use crate::report::Result;
use crate::text::buffer::Buffer;
use crate::text::spill::SharedFile;

/// A regular file is divided into strides of one size. The piece of a stride runs from the first
/// cut in it to the first cut in a later one, so each job finds both ends for itself.
#[derive(Clone)]
pub(in crate::input) struct FilePieces {
    origin: Arc<Origin>,
    file: Arc<SharedFile>,
    start: u64,
    end: u64,
    /// The number of the next stride.
    next: usize,
    /// The end of the latest piece. A job that finds its start here need not read for it, which
    /// saves much where functions are long.
    latest: Arc<Mutex<Option<End>>>,
}

/// Where the piece of one stride was found to end.
#[derive(Clone)]
struct End {
    /// The strides after that one, through the first that has a cut.
    strides: RangeInclusive<usize>,
    offset: u64,
}

impl FilePieces {
    pub(super) fn new(origin: &Arc<Origin>, file: Arc<SharedFile>, range: Range<u64>) -> Self {
        let Range { start, end } = range;
        Self { origin: origin.clone(), file, start, end, next: 0, latest: Arc::default() }
    }

    pub(super) fn next(&mut self, reading: &Reading, pool: &Pool) -> Step {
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

    fn read(&self, first: usize, reading: &Reading) -> Result<Piece> {
        let Some(mut window) = self.window_from(first, reading)? else {
            return Ok(Piece::new(Buffer::default(), Ending::Unknown, reading));
        };
        let (start, mut stride) = (window.offset, first);
        let (end, ending) = loop {
            stride += 1;
            match self.cut_in(stride, reading, &mut window)? {
                Some((end, _)) if end == self.end => break (end, Ending::Input),
                Some((offset, ending)) => {
                    *locked(&self.latest) = Some(End { strides: first + 1..=stride, offset });
                    break (offset, ending);
                }
                None if window.text.len() > MAX_TEXT_BYTES => {
                    break (start + window.text.len() as u64, Ending::Limit);
                }
                None => {}
            }
        };
        self.file.check()?;
        window.text.truncate((end - start) as usize);
        let piece = Piece::new(window.text, ending, reading);
        Ok(Piece { in_file: Some((self.file.clone(), start)), ..piece })
    }

    /// A window that starts at the first cut in `stride`, if there is one.
    fn window_from(&self, stride: usize, reading: &Reading) -> Result<Option<Window>> {
        let window =
            |offset| Window { offset, text: reading.chunks.buffer(self.size_of(stride, reading)) };
        let known = locked(&self.latest).clone().filter(|end| end.strides.contains(&stride));
        if let Some(End { strides, offset }) = known {
            return Ok((stride == *strides.end()).then(|| window(offset)));
        }
        let mut window = window(self.offset_of(stride, reading));
        Ok(self.cut_in(stride, reading, &mut window)?.map(|(start, _)| {
            window.text.splice(0..(start - window.offset) as usize, &[]);
            Window { offset: start, ..window }
        }))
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
