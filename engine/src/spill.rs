//! Text that is kept for later: in memory up to a budget, and then in an unlinked temporary file.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use crate::error::{Error, Result};

/// An append-only store. The file holds its start, and memory the rest.
#[derive(Debug)]
pub(crate) struct Spill {
    budget: usize,
    file: Option<File>,
    in_file: u64,
    memory: Vec<u8>,
}

impl Spill {
    pub(crate) fn new(budget: usize) -> Self {
        Self { budget, file: None, in_file: 0, memory: Vec::new() }
    }

    /// Stores `text`, and returns its offset.
    pub(crate) fn append(&mut self, text: &[u8]) -> Result<u64> {
        let offset = self.in_file + self.memory.len() as u64;
        if self.memory.len() + text.len() <= self.budget {
            self.memory.extend_from_slice(text);
            return Ok(offset);
        }
        let mut file: &File = match &self.file {
            Some(file) => file,
            None => self.file.insert(temporary_file()?),
        };
        file.seek(SeekFrom::End(0))
            .and_then(|_| file.write_all(&self.memory))
            .and_then(|()| file.write_all(text))
            .map_err(temporary_failure)?;
        self.memory.clear();
        self.in_file = offset + text.len() as u64;
        Ok(offset)
    }

    /// `length` bytes from `offset`, which must lie within one appended text.
    pub(crate) fn read(&self, offset: u64, length: usize) -> Result<Cow<'_, [u8]>> {
        let Some(mut file) = self.file.as_ref().filter(|_| offset < self.in_file) else {
            return Ok(Cow::Borrowed(&self.memory[(offset - self.in_file) as usize..][..length]));
        };
        let mut text = vec![0; length];
        file.seek(SeekFrom::Start(offset))
            .and_then(|_| file.read_exact(&mut text))
            .map_err(temporary_failure)?;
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
        assert_eq!(spill.memory, b"twox");
    }
}
