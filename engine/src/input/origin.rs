//! Where text comes from.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::shared_file::SharedFile;
use crate::report::{Error, Result};

/// Text that holds one module or more. A module never runs on from one input into the next.
pub struct Input<'a> {
    pub(super) origin: Origin,
    pub(super) reader: Option<Box<dyn Read + 'a>>,
}

/// What is known of an input besides its bytes.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub(crate) name: String,
    pub(crate) path: Option<PathBuf>,
    /// Whether its modules go by the names in their headers, as it has no useful name itself.
    pub(crate) is_pipe: bool,
    pub(super) bytes_read: Option<Arc<AtomicU64>>,
}

impl<'a> Input<'a> {
    /// The file at `path`. It is not opened before an earlier input that is no regular file has ended.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let name = path.display().to_string();
        let origin = Origin { name, path: Some(path), is_pipe: false, bytes_read: None };
        Self { origin, reader: None }
    }

    /// Standard input, as a [`pipe`](Self::pipe).
    pub fn stdin() -> Self {
        let origin = Origin { name: "<stdin>".into(), path: None, is_pipe: true, bytes_read: None };
        Self { origin, reader: None }
    }

    /// What `reader` gives. Diagnostics call it `name`, and count lines from its start.
    pub fn reader(name: impl Into<String>, reader: impl Read + 'a) -> Self {
        let origin = Origin { name: name.into(), path: None, is_pipe: false, bytes_read: None };
        Self { origin, reader: Some(Box::new(reader)) }
    }

    /// Pasted modules. Diagnostics call each by the name in its header and count lines from its
    /// start. One with no header is called `name`.
    pub fn pipe(name: impl Into<String>, reader: impl Read + 'a) -> Self {
        let mut input = Self::reader(name, reader);
        input.origin.is_pipe = true;
        input
    }

    /// Adds the number of bytes to `counter` as they are read, for a display of progress.
    pub fn counted(mut self, counter: Arc<AtomicU64>) -> Self {
        self.origin.bytes_read = Some(counter);
        self
    }

    pub(super) fn open(self) -> Result<(Origin, Box<dyn Read + 'a>)> {
        let reader = match (self.reader, &self.origin.path) {
            (Some(reader), _) => reader,
            (None, Some(path)) => {
                Box::new(File::open(path).map_err(|error| self.origin.unreadable(error))?)
            }
            (None, None) => Box::new(io::stdin()),
        };
        Ok((self.origin, reader))
    }
}

impl Origin {
    /// The file or the standard input that it names.
    pub(super) fn input(&self) -> Input<'static> {
        Input { origin: self.clone(), reader: None }
    }

    /// The same, but a file is opened now, and read through `shared`.
    pub(super) fn shared_input(&self, shared: &SharedFile) -> Result<Input<'static>> {
        let Some(path) = &self.path else { return Ok(self.input()) };
        shared.switch_to(File::open(path).map_err(|error| self.unreadable(error))?);
        Ok(Input { origin: self.clone(), reader: Some(Box::new(shared.clone())) })
    }

    pub(super) fn unreadable(&self, error: io::Error) -> Error {
        Error::io(format!("read {}", self.name), error)
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Input").field(&self.origin.name).finish()
    }
}
