//! Where text comes from.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::stamp::Stamps;
use crate::blocking::Blocking;
use crate::report::{Diagnostic, Error, Result};
use crate::text::spill::temporary_name;

/// IR text that holds one module or more, a bitcode file, or an archive of either.
///
/// Its first bytes say which it is. A module never runs on from one input into the next. Bitcode
/// is read through [`llvm-dis`](Self::llvm_dis).
pub struct Input<'a> {
    pub(super) origin: Origin,
    pub(super) bytes: Bytes<'a>,
}

/// What is known of an input besides its bytes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    pub(crate) name: String,
    /// The user's file. After unpacking, only text that stands in a file as it is read has one.
    pub(crate) path: Option<PathBuf>,
    /// Whether its modules go by the names in their headers, as it has no useful name itself.
    pub(crate) is_pipe: bool,
    /// Its place in the user's list, from 0. The members of an archive share one.
    pub(crate) argument: usize,
    /// Whether it came out of an archive.
    pub(crate) is_member: bool,
    /// Whether its definitions replace earlier ones.
    pub(crate) overriding: bool,
    /// What `llvm-dis` said while it made this text, such as that it dropped invalid debug info.
    pub(crate) warning: Option<Diagnostic>,
    /// The user's files that its bytes come from. A member of a thin archive has two.
    pub(super) stamps: Stamps,
    pub(super) llvm_dis: Option<PathBuf>,
    pub(super) ignores_non_bitcode: bool,
    pub(super) bytes_read: Option<Arc<AtomicU64>>,
}

/// Where the bytes of an input are read from.
pub(super) enum Bytes<'a> {
    /// The origin's path, or standard input if it has none.
    Unopened,
    /// A regular file, the user's or a temporary one. It never keeps a reader waiting.
    File(File),
    /// Standard input, a FIFO or a device.
    /// The second handle on it is for asking whether a read would wait.
    Pipe(Box<dyn Read>, Blocking),
    /// The caller's reader, which must stay on the calling thread.
    Reader(Box<dyn Read + 'a>),
}

impl<'a> Input<'a> {
    /// The file at `path`. It is not opened before an earlier input that is no regular file has ended.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Origin { name: path.display().to_string(), path: Some(path), ..Origin::default() }.input()
    }

    /// Standard input, as a [`pipe`](Self::pipe).
    pub fn stdin() -> Self {
        Origin { name: "<stdin>".into(), is_pipe: true, ..Origin::default() }.input()
    }

    /// What `reader` gives. Diagnostics call it `name`, and count lines from its start.
    pub fn reader(name: impl Into<String>, reader: impl Read + 'a) -> Self {
        let origin = Origin { name: name.into(), ..Origin::default() };
        Self { origin, bytes: Bytes::Reader(Box::new(reader)) }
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

    /// Lets its definitions replace those of earlier inputs, as llvm-link's `--override` does.
    pub fn overriding(mut self) -> Self {
        self.origin.overriding = true;
        self
    }

    /// Reads any bitcode in it through `program`. The default is the program that the environment
    /// variable `LLVM_DIS` names, or else `llvm-dis` on `PATH`.
    pub fn llvm_dis(mut self, program: impl Into<PathBuf>) -> Self {
        self.origin.llvm_dis = Some(program.into());
        self
    }

    /// If it is an archive, skips the members that are not bitcode.
    pub fn ignoring_non_bitcode(mut self) -> Self {
        self.origin.ignores_non_bitcode = true;
        self
    }

    /// The text in `file`, which the run itself has made.
    pub(crate) fn of_text_file(name: &str, file: File) -> Self {
        Origin { name: name.into(), ..Origin::default() }.with_text_file(file)
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.origin
    }

    pub(super) fn is_regular_file(&self) -> bool {
        self.origin.path.as_ref().is_some_and(|path| path.is_file())
    }

    /// The same input, with bytes that are not [`Bytes::Unopened`].
    pub(super) fn opened(self) -> Result<Self> {
        let Self { mut origin, bytes } = self;
        let bytes = match (bytes, &origin.path) {
            (Bytes::Unopened, Some(path)) => {
                let file = File::open(path).map_err(|error| origin.unreadable(error))?;
                if file.metadata().is_ok_and(|found| found.is_file()) {
                    let stamped = origin.stamps.add(&origin.name, Some(path), &file);
                    stamped.map_err(|error| origin.unreadable(error))?;
                    Bytes::File(file)
                } else {
                    origin.pipe(file)?
                }
            }
            (Bytes::Unopened, None) => origin.pipe(io::stdin())?,
            (bytes, _) => bytes,
        };
        Ok(Self { origin, bytes })
    }
}

impl<'a> Bytes<'a> {
    pub(super) fn into_reader(self) -> Box<dyn Read + 'a> {
        match self {
            Self::Unopened => unreachable!("an input is opened before it is read"),
            Self::File(file) => Box::new(file),
            Self::Pipe(pipe, _) => pipe,
            Self::Reader(reader) => reader,
        }
    }
}

impl Origin {
    /// The file or the standard input that it names.
    pub(super) fn input(self) -> Input<'static> {
        Input { origin: self, bytes: Bytes::Unopened }
    }

    pub(crate) fn with_text_file<'a>(self, file: File) -> Input<'a> {
        Input { origin: self, bytes: Bytes::File(file) }
    }

    fn pipe<'a>(
        &mut self,
        #[cfg(unix)] stream: impl std::os::fd::AsFd,
        #[cfg(windows)] stream: impl std::os::windows::io::AsHandle,
    ) -> Result<Bytes<'a>> {
        let handle = || Blocking::new(&stream).map_err(|error| self.unreadable(error));
        let (reader, handle) = (handle()?, handle()?);
        // Standard input may be redirected from a file.
        let stamped = self.stamps.add(&self.name, None, handle.as_file());
        stamped.map_err(|error| self.unreadable(error))?;
        Ok(Bytes::Pipe(Box::new(reader), handle))
    }

    pub(super) fn unreadable(&self, error: io::Error) -> Error {
        Error::io(format!("read {}", self.name), error)
    }

    pub(super) fn uncopied(&self, error: io::Error) -> Error {
        Error::io(format!("copy {} to {}", self.name, temporary_name()), error)
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Input").field(&self.origin.name).finish()
    }
}
