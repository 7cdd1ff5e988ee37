//! Text that is out of memory for now: in the file that it came from, or in a temporary one.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::sync::Arc;
use std::time::SystemTime;

use crate::report::{Error, Result};
use crate::text::buffer::Buffer;

/// A regular file that any thread may read at any offset.
#[derive(Debug)]
pub(crate) struct SharedFile {
    file: File,
    /// What errors call it.
    name: String,
    /// What it was when it was opened, if another process could change it.
    version: Option<Version>,
}

/// What differs once a file has been written to or replaced.
///
/// The time of its last change of status is left out. Build systems make links to a file while
/// others read it, and that moves this time too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Version {
    length: u64,
    modified: Option<SystemTime>,
    #[cfg(unix)]
    inode: u64,
}

impl Version {
    pub(crate) fn of(file: &Metadata) -> Self {
        Self {
            length: file.len(),
            modified: file.modified().ok(),
            #[cfg(unix)]
            inode: std::os::unix::fs::MetadataExt::ino(file),
        }
    }
}

impl SharedFile {
    /// `file` and its length.
    pub(crate) fn new(file: File, name: &str) -> io::Result<(Arc<Self>, u64)> {
        let version = Version::of(&file.metadata()?);
        Ok((Arc::new(Self { file, name: name.into(), version: Some(version) }), version.length))
    }

    /// A reader of the bytes from `offset` on.
    pub(crate) fn at(&self, offset: u64) -> impl Read {
        At { file: &self.file, offset }
    }

    /// Appends `length` bytes from `offset` to `out`, or as many as there are.
    pub(crate) fn read(&self, offset: u64, length: usize, out: &mut Buffer) -> Result<()> {
        let (mut reader, end) = (self.at(offset), out.len() + length);
        while out.len() < end
            && out.read_from(&mut reader, end - out.len()).map_err(|e| self.unreadable(e))? > 0
        {
        }
        Ok(())
    }

    /// Fails if it is no longer what was opened, which takes one system call. To vouch for some
    /// text, this must come after the read.
    pub(crate) fn check(&self) -> Result<()> {
        let Some(opened) = self.version else { return Ok(()) };
        let found = self.file.metadata().map_err(|error| self.unreadable(error))?;
        if Version::of(&found) == opened { Ok(()) } else { Err(self.changed()) }
    }

    /// The error for finding that it is no longer what was opened.
    pub(crate) fn changed(&self) -> Error {
        Error::changed(&self.name)
    }

    fn unreadable(&self, error: io::Error) -> Error {
        Error::io(format!("read {}", self.name), error)
    }
}

struct At<'a> {
    file: &'a File,
    offset: u64,
}

impl Read for At<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::read_at(self.file, out, self.offset)?;
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_read(self.file, out, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}

impl io::Write for At<'_> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::write_at(self.file, text, self.offset)?;
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_write(self.file, text, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Where some text is.
#[derive(Debug)]
pub(crate) enum Store {
    Memory(Buffer),
    File { file: Arc<SharedFile>, offset: u64, length: usize },
}

/// Text from a [`Store`].
pub(crate) enum Loaded<'a> {
    Borrowed(&'a [u8]),
    Read(Buffer),
}

impl Store {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Memory(text) => text.len(),
            Self::File { length, .. } => *length,
        }
    }

    /// How much memory it takes.
    pub(crate) fn memory(&self) -> usize {
        if let Self::Memory(text) = self { text.len() } else { 0 }
    }

    /// The bytes in `range`. If they must be read, `buffer` is asked for room of that size.
    pub(crate) fn load(
        &self,
        range: std::ops::Range<usize>,
        buffer: impl FnOnce(usize) -> Buffer,
    ) -> Result<Loaded<'_>> {
        if let Self::Memory(text) = self {
            return Ok(Loaded::Borrowed(&text[range]));
        }
        let mut text = buffer(range.len());
        text.fill(range.len(), |room| self.copy(range.start, room).map(|()| range.len()))?;
        Ok(Loaded::Read(text))
    }

    /// Fills `out` with the bytes from `start` on.
    pub(crate) fn copy(&self, start: usize, out: &mut [u8]) -> Result<()> {
        let (file, offset) = match self {
            Self::Memory(text) => {
                out.copy_from_slice(&text[start..][..out.len()]);
                return Ok(());
            }
            Self::File { file, offset, .. } => (file, offset + start as u64),
        };
        let read = file.at(offset).read_exact(out);
        file.check()?;
        read.map_err(|error| file.unreadable(error))
    }
}

impl std::ops::Deref for Loaded<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Borrowed(text) => text,
            Self::Read(text) => text,
        }
    }
}

/// An unlinked temporary file, which is made when the first text is put into it.
#[derive(Debug, Default)]
pub(crate) struct Spill {
    file: Option<Arc<SharedFile>>,
    length: u64,
}

impl Spill {
    pub(crate) fn append(&mut self, text: &[u8]) -> Result<Store> {
        let file = match &self.file {
            Some(file) => file,
            None => {
                let file =
                    SharedFile { file: temporary_file()?, name: temporary_name(), version: None };
                self.file.insert(Arc::new(file))
            }
        };
        let offset = self.length;
        io::Write::write_all(&mut At { file: &file.file, offset }, text)
            .map_err(temporary_failure)?;
        self.length += text.len() as u64;
        Ok(Store::File { file: file.clone(), offset, length: text.len() })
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
    use std::io::Write;

    use super::*;

    fn whole(store: &Store) -> Result<Vec<u8>> {
        store.load(0..store.len(), |_| Buffer::default()).map(|text| text.to_vec())
    }

    #[test]
    fn spilled_texts_read_back() {
        let (mut spill, texts) = (Spill::default(), ["one", "", "a longer one"].map(str::as_bytes));
        let stores = texts.map(|text| spill.append(text).unwrap());
        assert_eq!(stores.map(|store| whole(&store).unwrap()), texts);
    }

    #[test]
    fn a_file_that_changed_is_not_read_again() {
        let mut writer = tempfile::tempfile().unwrap();
        writer.write_all(b"text").unwrap();
        let (file, _) = SharedFile::new(writer.try_clone().unwrap(), "a.ll").unwrap();
        let store = Store::File { file, offset: 1, length: 3 };
        assert_eq!(whole(&store).unwrap(), b"ext");
        writer.write_all(b"more").unwrap();
        assert!(whole(&store).unwrap_err().to_string().contains("a.ll: it changed"));
    }
}
