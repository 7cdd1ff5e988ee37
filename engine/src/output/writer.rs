//! Writes the output in order, and knows which module each part of it came from.

use std::io::{self, BufRead, BufReader, Read, Write};

use super::draft::Draft;
use crate::link::emit::Revision;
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
    /// Where text goes until it is [released](Self::release).
    draft: Option<Draft>,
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
            draft: None,
            buffer: Vec::new(),
            has_written: false,
            is_in_line: false,
            contents: Contents::default(),
        }
    }

    /// Keeps the text from here on back, so that it can still be changed.
    pub(crate) fn start_draft(&mut self) -> Result<()> {
        self.flush()?;
        self.draft = Some(Draft::temporary());
        self.contents = Contents::default();
        Ok(())
    }

    /// Sends any draft on with `revision` made. All later text goes straight to the sink.
    pub(crate) fn release(&mut self, revision: &Revision) -> Result<()> {
        self.flush()?;
        let Some(draft) = self.draft.take() else { return Ok(()) };
        self.has_written |= !draft.is_empty();
        self.contents.revise(&draft, revision, (&mut self.sink, self.name))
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
        if let Some(draft) = &mut self.draft {
            return draft.write_all(text).map_err(temporary_failure);
        }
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
    /// Copies `draft`, which these contents describe, to a sink with its name, and makes `revision`.
    pub(crate) fn revise(
        &self,
        draft: &Draft,
        revision: &Revision,
        (to, name): (&mut impl Write, &str),
    ) -> Result<()> {
        match draft.in_memory() {
            Some(text) => self.copy(text, revision, (to, name)),
            None => self.copy(
                BufReader::with_capacity(FLUSH_BYTES, draft.rewound()?),
                revision,
                (to, name),
            ),
        }
    }

    fn copy(
        &self,
        mut from: impl BufRead,
        revision: &Revision,
        (to, name): (&mut impl Write, &str),
    ) -> Result<()> {
        let unwritable = |error| Error::io(format!("write {name}"), error);
        let mut text = vec![0; self.header_length];
        from.read_exact(&mut text).map_err(temporary_failure)?;
        to.write_all(revision.header().as_deref().unwrap_or(&text)).map_err(unwritable)?;
        let stays = |&(module, _): &(u32, usize)| !revision.may_change(module);
        for run in self.segments.chunk_by(|one, next| stays(one) && stays(next)) {
            let length: usize = run.iter().map(|&(_, length)| length).sum();
            if stays(&run[0]) {
                pass_on(from.by_ref().take(length as u64), to).map_err(unwritable)?;
            } else {
                text.resize(length, 0);
                from.read_exact(&mut text).map_err(temporary_failure)?;
                to.write_all(&revision.apply(&text, run[0].0)?).map_err(unwritable)?;
            }
        }
        pass_on(from, to).and_then(|()| to.flush()).map_err(unwritable)
    }
}

/// `io::copy` would make a system call for every 8 KiB.
fn pass_on(mut from: impl BufRead, to: &mut impl Write) -> io::Result<()> {
    while let text @ [_, ..] = from.fill_buf()? {
        let length = text.len();
        to.write_all(text)?;
        from.consume(length);
    }
    Ok(())
}
