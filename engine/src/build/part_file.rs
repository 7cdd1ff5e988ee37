//! Writes a part only if it differs from the file that is there, and holds neither in memory.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::Xxh3;

use super::folder::unwritable;
use crate::report::Result;

pub(super) struct PartFile {
    /// The file that is there, if it can be read.
    old: Option<File>,
    /// How many bytes at its start are known to be those of the new text.
    equal: u64,
    /// The new text, once it has turned out to differ.
    new: Option<File>,
    new_path: PathBuf,
    hash: Xxh3,
    scratch: Vec<u8>,
}

impl PartFile {
    /// The text goes to `new_path` if it differs from that at `old_path`.
    pub(super) fn new(old_path: &Path, new_path: PathBuf) -> Self {
        let old = File::open(old_path).ok();
        Self { old, equal: 0, new: None, new_path, hash: Xxh3::new(), scratch: Vec::new() }
    }

    pub(super) fn write(&mut self, text: &[u8]) -> Result<()> {
        self.hash.update(text);
        if self.new.is_none() && self.goes_on_with(text) {
            self.equal += text.len() as u64;
            return Ok(());
        }
        let written = self.diverge().and_then(|new| new.write_all(text));
        written.map_err(unwritable(&self.new_path))
    }

    /// Returns a hash of the text, and whether it differs.
    pub(super) fn finish(mut self) -> Result<(u128, bool)> {
        let length = self.old.as_ref().and_then(|old| old.metadata().ok()).map(|old| old.len());
        if length != Some(self.equal) {
            self.diverge().map(drop).map_err(unwritable(&self.new_path))?;
        }
        Ok((self.hash.digest128(), self.new.is_some()))
    }

    fn goes_on_with(&mut self, text: &[u8]) -> bool {
        let Some(old) = &mut self.old else { return false };
        self.scratch.resize(text.len(), 0);
        old.read_exact(&mut self.scratch).is_ok() && self.scratch == text
    }

    /// The new file, which starts with all that was equal.
    fn diverge(&mut self) -> io::Result<&mut File> {
        if let Some(new) = self.new.take() {
            return Ok(self.new.insert(new));
        }
        let mut new = File::create(&self.new_path)?;
        if let Some(old) = self.old.as_mut().filter(|_| self.equal > 0) {
            old.rewind()?;
            if io::copy(&mut old.take(self.equal), &mut new)? != self.equal {
                return Err(io::Error::other("the old part changed while it was being read"));
            }
        }
        Ok(self.new.insert(new))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_new_file_is_made_just_if_the_text_differs() {
        let olds =
            [Some("abcd"), Some("abcde"), Some("abc"), Some("abXd"), Some("X"), Some(""), None];
        for old in olds {
            let folder = tempfile::tempdir().unwrap();
            let [old_path, new_path] = ["old", "new"].map(|name| folder.path().join(name));
            old.iter().for_each(|text| fs::write(&old_path, text).unwrap());
            let mut file = PartFile::new(&old_path, new_path.clone());
            file.write(b"ab").and_then(|()| file.write(b"cd")).unwrap();
            let differs = old != Some("abcd");
            assert_eq!(file.finish().unwrap().1, differs, "{old:?}");
            assert_eq!(fs::read(&new_path).ok(), differs.then(|| b"abcd".to_vec()), "{old:?}");
        }
    }
}
