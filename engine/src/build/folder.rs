//! The files of a folder of parts: their names, their lock, and which of them are left over.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::path::{Path, PathBuf};

use crate::report::{Error, Result};

/// Holds the lock, the stamps, and new texts that are not yet in place. Its dot keeps it out of globs.
const OWN: &str = ".irstream";
const PREFIX: &str = "part-";
/// Numbers have at least this many digits, so that names stay as they are for most counts of parts.
const DIGITS: usize = 3;

/// A folder that no other run is changing.
pub(super) struct Folder {
    path: PathBuf,
    count: usize,
    digits: usize,
    /// The names of the parts and objects that it had.
    found: Vec<String>,
    _lock: File,
}

impl Folder {
    /// Makes the folder for `count` parts if need be, and waits until no other run has it.
    pub(super) fn open(given: &Path, count: usize) -> Result<Self> {
        // A command would take a path that starts with one of these for an option or a response file.
        let is_misread = matches!(given.as_os_str().as_encoded_bytes(), [] | [b'-' | b'@', ..]);
        let path = if is_misread { Path::new(".").join(given) } else { given.into() };
        let open = || {
            fs::create_dir_all(path.join(OWN))?;
            let lock = File::create(path.join(OWN).join("lock"))?;
            lock.lock()?;
            let mut found = Vec::new();
            for entry in path.read_dir()? {
                found.extend(
                    entry?.file_name().into_string().ok().filter(|it| number_in(it).is_some()),
                );
            }
            Ok((lock, found))
        };
        let (lock, found) = open().map_err(unwritable(given))?;
        let digits = DIGITS.max((count - 1).to_string().len());
        Ok(Self { path, count, digits, found, _lock: lock })
    }

    fn name(&self, number: usize, extension: &str) -> String {
        format!("{PREFIX}{number:0digits$}.{extension}", digits = self.digits)
    }

    pub(super) fn text(&self, number: usize) -> PathBuf {
        self.path.join(self.name(number, "ll"))
    }

    pub(super) fn object(&self, number: usize) -> PathBuf {
        self.path.join(self.name(number, "o"))
    }

    /// Where the text of a part waits until it is [published](Self::publish).
    pub(super) fn new_text(&self, number: usize) -> PathBuf {
        self.path.join(OWN).join(self.name(number, "new"))
    }

    pub(super) fn stamp(&self, number: usize) -> PathBuf {
        self.path.join(OWN).join(self.name(number, "stamp"))
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    pub(super) fn was_empty(&self) -> bool {
        self.found.is_empty()
    }

    pub(super) fn publish(&self, number: usize) -> Result<()> {
        let path = self.text(number);
        fs::rename(self.new_text(number), &path).map_err(unwritable(&path))
    }

    /// Removes the parts and objects of a run that had more of them.
    pub(super) fn remove_surplus(&self) -> Result<()> {
        for name in &self.found {
            let digits = number_in(name).unwrap_or_default();
            let number: usize = digits.parse().unwrap_or_default();
            let text = self.path.join(name).with_extension("ll");
            let stamp = self.path.join(OWN).join(name).with_extension("stamp");
            let is_surplus = digits.len() != self.digits || number >= self.count;
            if is_surplus && (stamp.exists() || is_part(&text, number)) {
                self.remove(&text.with_extension("o"))?;
                self.remove(&text)?;
                self.remove(&stamp)?;
            }
        }
        Ok(())
    }

    pub(super) fn remove(&self, path: &Path) -> Result<()> {
        match fs::remove_file(path) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(Error::io(format!("remove {}", path.display()), error))
            }
            _ => Ok(()),
        }
    }
}

/// The digits in `name`, if some run may have given a part or an object that name.
fn number_in(name: &str) -> Option<&str> {
    let (digits, extension) = name.strip_prefix(PREFIX)?.split_once('.')?;
    let is_number = digits.bytes().all(|byte| byte.is_ascii_digit());
    let is_as_long = (DIGITS..=DIGITS + 1).contains(&digits.len());
    (is_number && is_as_long && matches!(extension, "ll" | "o")).then_some(digits)
}

/// Whether the file at `path` starts as the part with this `number` does, and so is not the user's.
fn is_part(path: &Path, number: usize) -> bool {
    let mut line = Vec::new();
    let read = File::open(path).and_then(|file| BufReader::new(file).read_until(b'\n', &mut line));
    read.is_ok()
        && line.starts_with(b"source_filename")
        && line.ends_with(format!("#{number}\"\n").as_bytes())
}

pub(super) fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::io(format!("write {}", path.display()), error)
}
