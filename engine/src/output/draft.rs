//! The output before it is delivered, while it can still be changed or given up.
//!
//! Its file has no name until it is whole. So no other user can read it, and the system removes it
//! however the process ends, with no help from a signal handler.

use std::cell::OnceCell;
use std::fs::File;
use std::io::{self, Seek, Write};

use crate::report::Result;
use crate::text::spill::{temporary_failure, temporary_name};

/// Making a file takes longer than linking a few small modules, so a draft this small does without.
const MOST_BYTES_IN_MEMORY: usize = 64 << 10;

pub(crate) struct Draft {
    file: OnceCell<File>,
    /// The text, as long as there is no file.
    start: Vec<u8>,
    /// What errors call it, unless it is in the temporary folder.
    name: Option<String>,
}

impl Draft {
    pub(super) fn temporary() -> Self {
        Self { file: OnceCell::new(), start: Vec::new(), name: None }
    }

    pub(super) fn in_file(file: File, name: String) -> Self {
        Self { file: file.into(), start: Vec::new(), name: Some(name) }
    }

    pub(crate) fn name(&self) -> String {
        self.name.clone().unwrap_or_else(temporary_name)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.in_memory().is_some_and(<[u8]>::is_empty)
    }

    /// The text, if no file has been needed.
    pub(super) fn in_memory(&self) -> Option<&[u8]> {
        self.file.get().is_none().then_some(&self.start)
    }

    fn make_file(&self) -> io::Result<&File> {
        if let Some(file) = self.file.get() {
            return Ok(file);
        }
        let mut file = tempfile::tempfile().map_err(|error| io::Error::from(error.kind()))?;
        file.write_all(&self.start)?;
        Ok(self.file.get_or_init(|| file))
    }

    pub(crate) fn file(&self) -> Result<&File> {
        self.make_file().map_err(temporary_failure)
    }

    /// The file, to be read from its start.
    pub(crate) fn rewound(&self) -> Result<&File> {
        let mut file = self.file()?;
        file.rewind().map(|()| file).map_err(temporary_failure)
    }

    /// Another handle of the file, to be read from its start.
    pub(crate) fn shared(&self) -> Result<File> {
        self.rewound()?.try_clone().map_err(temporary_failure)
    }
}

impl Write for Draft {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        match self.in_memory() {
            Some(start) if start.len() + text.len() <= MOST_BYTES_IN_MEMORY => {
                self.start.write(text)
            }
            _ => self.make_file()?.write(text),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
