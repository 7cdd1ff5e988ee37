//! Text that is kept for later: in memory up to a budget, and then in an unlinked temporary file.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use crate::report::{Error, Result};
use crate::text::chunk::{CHUNK_BYTES, Chunk};

/// An append-only store. The file holds its start, and memory the rest.
#[derive(Debug)]
pub(crate) struct Spill {
    budget: usize,
    file: Option<File>,
    in_file: u64,
    length: u64,
    /// Each chunk, after the offset of its first text. No text lies in two.
    chunks: Vec<(u64, Chunk)>,
}

impl Spill {
    pub(crate) fn new(budget: usize) -> Self {
        Self { budget, file: None, in_file: 0, length: 0, chunks: Vec::new() }
    }

    /// Stores `text`, and returns its offset.
    pub(crate) fn append(&mut self, text: &[u8]) -> Result<u64> {
        let (offset, end) = (self.length, self.length + text.len() as u64);
        if end - self.in_file > self.budget as u64 {
            self.move_to_file(text)?;
            self.in_file = end;
        } else {
            if self.chunks.last().is_none_or(|(start, chunk)| end - start > chunk.len() as u64) {
                self.chunks.push((offset, Chunk::of_at_least(text.len())));
            }
            let (start, chunk) = self.chunks.last_mut().expect("one was just made");
            chunk[(offset - *start) as usize..][..text.len()].copy_from_slice(text);
        }
        self.length = end;
        Ok(offset)
    }

    /// Writes all that is in memory, and then `text`.
    fn move_to_file(&mut self, text: &[u8]) -> Result<()> {
        let mut file: &File = match &self.file {
            Some(file) => file,
            None => self.file.insert(temporary_file()?),
        };
        file.seek(SeekFrom::End(0)).map_err(temporary_failure)?;
        let mut chunks = self.chunks.drain(..).peekable();
        while let Some((start, chunk)) = chunks.next() {
            let end = chunks.peek().map_or(self.length, |(next, _)| *next);
            file.write_all(&chunk[..(end - start) as usize]).map_err(temporary_failure)?;
        }
        file.write_all(text).map_err(temporary_failure)
    }

    /// Whether the texts from `start` to `end` can be read at once, in no more than a chunk.
    pub(crate) fn is_one_piece(&self, start: u64, end: u64) -> bool {
        let piece = |offset| self.chunks.partition_point(|(start, _)| *start <= offset);
        end - start <= CHUNK_BYTES as u64 && piece(start) == piece(end - 1)
    }

    /// `length` bytes from `offset`, which must lie within one appended text or one piece.
    pub(crate) fn read(&self, offset: u64, length: usize) -> Result<Cow<'_, [u8]>> {
        let passed = self.chunks.partition_point(|(start, _)| *start <= offset);
        if let Some((start, chunk)) = self.chunks[..passed].last() {
            return Ok(Cow::Borrowed(&chunk[(offset - start) as usize..][..length]));
        }
        let mut text = vec![0; length];
        if let Some(mut file) = self.file.as_ref() {
            let read = file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut text));
            read.map_err(temporary_failure)?;
        }
        Ok(Cow::Owned(text))
    }
}

pub(crate) fn temporary_file() -> Result<File> {
    tempfile::tempfile().map_err(temporary_failure)
}

/// How an error names a temporary file.
pub(crate) fn temporary_name() -> String {
    format!("a temporary file in {}", tempfile::env::temp_dir().display())
}

pub(crate) fn temporary_failure(error: io::Error) -> Error {
    Error::io(format!("use {}", temporary_name()), error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_read_back_from_either_side_of_the_budget() {
        let mut spill = Spill::new(5);
        let texts = ["one", "", "three", "a longer one", "two", "x"].map(str::as_bytes);
        let offsets = texts.map(|text| spill.append(text).unwrap());
        for (offset, text) in offsets.into_iter().zip(texts) {
            assert_eq!(spill.read(offset, text.len()).unwrap(), text);
        }
        assert_eq!(spill.length - spill.in_file, "twox".len() as u64);
    }
}
