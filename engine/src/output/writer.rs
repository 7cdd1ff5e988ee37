//! Writes the output in order, and knows which module each part of it came from.

use std::borrow::Cow;
use std::io::{self, Read, Write};

use super::draft::Draft;
use crate::report::{Error, Result};
use crate::text::spill::temporary_failure;

/// Large enough to make system calls cheap, and small enough to stay in the cache.
const FLUSH_BYTES: usize = 128 << 10;
/// Copying a text this long costs more than a system call of its own.
const UNBUFFERED_BYTES: usize = 16 << 10;
/// What ends the output of a failed run. LLVM rejects it, so nothing compiles half a program.
const POISON: &[u8] = b"\nirstream failed here, and this output is incomplete\n";

pub(crate) struct Writer<'a> {
    sink: &'a mut dyn Write,
    /// What errors call the sink.
    name: &'a str,
    buffer: Vec<u8>,
    has_written: bool,
    /// Whether the text so far stops in the middle of a line.
    is_in_line: bool,
    contents: Contents,
}

/// What an output begins with, so that late edits can find their text in a draft.
#[derive(Debug, Default)]
pub(crate) struct Contents {
    header_length: usize,
    /// Stretches of whole entities: each one's module, and its length.
    segments: Vec<(u32, usize)>,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(sink: &'a mut dyn Write, name: &'a str) -> Self {
        Self {
            sink,
            name,
            buffer: Vec::new(),
            has_written: false,
            is_in_line: false,
            contents: Contents::default(),
        }
    }

    /// It must come before all else.
    pub(crate) fn write_header(&mut self, text: &[u8]) -> Result<()> {
        self.contents.header_length = text.len();
        self.write(text)
    }

    /// Writes whole entities of `module`.
    pub(crate) fn write_segment(&mut self, module: u32, text: &[u8]) -> Result<()> {
        self.contents.segments.push((module, text.len()));
        self.write(text)
    }

    /// Writes text that no late edit applies to. No segment may follow it.
    pub(crate) fn write(&mut self, text: &[u8]) -> Result<()> {
        self.is_in_line = text.last().map_or(self.is_in_line, |&last| last != b'\n');
        if text.len() >= UNBUFFERED_BYTES {
            self.flush()?;
            return self.deliver(text);
        }
        self.buffer.extend_from_slice(text);
        if self.buffer.len() < FLUSH_BYTES { Ok(()) } else { self.flush() }
    }

    pub(crate) fn end_line(&mut self) -> Result<()> {
        if self.is_in_line { self.write(b"\n") } else { Ok(()) }
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        let mut buffer = std::mem::take(&mut self.buffer);
        let written = if buffer.is_empty() { Ok(()) } else { self.deliver(&buffer) };
        buffer.clear();
        self.buffer = buffer;
        written
    }

    fn deliver(&mut self, text: &[u8]) -> Result<()> {
        self.has_written = true;
        let written = self.sink.write_all(text).and_then(|()| self.sink.flush());
        written.map_err(|error| Error::io(format!("write {}", self.name), error))
    }

    /// Ends the output of a run that failed.
    pub(crate) fn poison(&mut self) {
        if self.has_written {
            // The run's own error says more than a second one from here would.
            let _ = self.deliver(POISON);
        }
    }

    pub(crate) fn finish(mut self) -> Result<Contents> {
        self.flush().map(|()| self.contents)
    }
}

impl Contents {
    /// Copies `draft`, which these contents describe, to `revision`. Any `header` takes the place of
    /// its own, and `revise` gives the new text of each segment of a module that `may_change`.
    pub(crate) fn revise(
        &self,
        (draft, revision): (&Draft, &Draft),
        header: Option<Vec<u8>>,
        may_change: impl Fn(u32) -> bool,
        revise: impl Fn(&[u8], u32) -> Result<Cow<'_, [u8]>>,
    ) -> Result<()> {
        let (mut from, mut to, mut text) = (draft.rewound()?, revision.file()?, Vec::new());
        let unwritable = |error| Error::io(format!("write {}", revision.name()), error);
        let read = move |length: usize, text: &mut Vec<u8>| {
            text.resize(length, 0);
            { from }.read_exact(text).map_err(temporary_failure)
        };
        read(self.header_length, &mut text)?;
        to.write_all(header.as_deref().unwrap_or(&text)).map_err(unwritable)?;
        for run in self.segments.chunk_by(|one, next| !may_change(one.0) && !may_change(next.0)) {
            let (module, length) = (run[0].0, run.iter().map(|&(_, length)| length).sum());
            if may_change(module) {
                read(length, &mut text)?;
                to.write_all(&revise(&text, module)?).map_err(unwritable)?;
            } else {
                io::copy(&mut from.take(length as u64), &mut to).map_err(unwritable)?;
            }
        }
        io::copy(&mut from, &mut to).map(drop).map_err(unwritable)
    }
}
