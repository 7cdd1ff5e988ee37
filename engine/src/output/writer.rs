//! Buffers the output, and knows which module each byte of it came from.

use std::io::Write;

use super::buffer::Buffer;
use crate::report::{Error, Result};

/// Large enough to make system calls cheap, and small enough to stay in the cache.
const FLUSH_BYTES: usize = 128 << 10;
/// Copying a text this long costs more than a system call of its own.
const UNBUFFERED_BYTES: usize = 16 << 10;

/// What ends the output of a failed run. LLVM rejects it, so nothing compiles half a program.
const POISON: &[u8] = b"\nirstream failed here, and this output is incomplete\n";

/// Whole tokens from one module.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Segment {
    /// The module's number, or 0 for text that names no local symbol.
    pub(super) module: u32,
    pub(super) length: usize,
}

pub(crate) struct Writer<'a> {
    pub(crate) buffer: Buffer,
    sink: &'a mut dyn Write,
    /// What errors call the sink.
    name: &'a str,
    /// Whether nothing may be written yet, as the header is not.
    is_held: bool,
    has_written: bool,
    /// Kept only if names may have to be changed afterwards.
    segments: Option<Vec<Segment>>,
    module: u32,
    /// How much of the buffer the segments cover.
    covered: usize,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(sink: &'a mut dyn Write, name: &'a str, keeps_segments: bool) -> Self {
        let (buffer, segments) = (Buffer::default(), keeps_segments.then(Vec::new));
        Self {
            buffer,
            sink,
            name,
            is_held: true,
            has_written: false,
            segments,
            module: 0,
            covered: 0,
        }
    }

    pub(crate) fn is_held(&self) -> bool {
        self.is_held
    }

    /// Writes `header` before all that is buffered, and lets the rest follow.
    pub(crate) fn release(&mut self, header: &[u8]) {
        self.end_segment();
        let held = self.buffer.since(0).to_vec();
        self.buffer.replace_since(0, header);
        self.buffer.push(&held);
        self.covered += header.len();
        if let Some(segments) = &mut self.segments {
            segments.insert(0, Segment { module: 0, length: header.len() });
        }
        self.is_held = false;
    }

    /// Says whose text comes next.
    pub(crate) fn switch_to(&mut self, module: u32) {
        if module != self.module {
            self.end_segment();
            self.module = module;
        }
    }

    /// Appends whole tokens.
    pub(crate) fn write(&mut self, text: &[u8]) -> Result<()> {
        if text.len() < UNBUFFERED_BYTES || self.is_held {
            self.buffer.push(text);
            return self.flush_if_full();
        }
        self.flush()?;
        if let Some(segments) = &mut self.segments {
            segments.push(Segment { module: self.module, length: text.len() });
        }
        self.has_written = true;
        deliver(self.sink, self.name, text)
    }

    /// To be called between tokens.
    #[inline]
    pub(crate) fn flush_if_full(&mut self) -> Result<()> {
        if self.buffer.len() < FLUSH_BYTES { Ok(()) } else { self.flush() }
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        if self.is_held || self.buffer.len() == 0 {
            return Ok(());
        }
        self.end_segment();
        self.has_written = true;
        let written = deliver(self.sink, self.name, self.buffer.since(0));
        self.buffer.truncate(0);
        self.covered = 0;
        written
    }

    /// Ends the output of a run that failed.
    pub(crate) fn poison(&mut self) {
        if self.has_written {
            // The run's own error says more than a second one from here would.
            let _ = deliver(self.sink, self.name, POISON);
        }
    }

    pub(crate) fn take_segments(&mut self) -> Vec<Segment> {
        self.segments.take().unwrap_or_default()
    }

    fn end_segment(&mut self) {
        if let Some(segments) = &mut self.segments
            && self.buffer.len() > self.covered
        {
            segments
                .push(Segment { module: self.module, length: self.buffer.len() - self.covered });
        }
        self.covered = self.buffer.len();
    }
}

fn deliver(sink: &mut dyn Write, name: &str, text: &[u8]) -> Result<()> {
    let written = sink.write_all(text).and_then(|()| sink.flush());
    written.map_err(|error| Error::io(format!("write {name}"), error))
}
