//! Notices that one of the user's files is no longer what was opened.
//!
//! A run that read one version here and another there would give a module that never existed. A run
//! may have more inputs than it can keep open, so a file is found again by its path.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use crate::report::{Error, Result};
use crate::text::spill::Version;

/// The versions that some regular files had when they were opened.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stamps(Vec<Arc<Stamp>>);

#[derive(Debug)]
struct Stamp {
    name: String,
    access: Access,
    version: Version,
}

#[derive(Debug)]
enum Access {
    Path(PathBuf),
    /// Standard input has no path.
    Handle(File),
}

impl Stamps {
    /// Adds `file`, which has just been opened at `path`, if it is a regular one.
    pub(super) fn add(&mut self, name: &str, path: Option<&Path>, file: &File) -> io::Result<()> {
        let found = file.metadata()?;
        if !found.is_file() {
            return Ok(());
        }
        let access = match path {
            // Another thread of the host may change the working directory.
            Some(path) => Access::Path(path::absolute(path)?),
            None => Access::Handle(file.try_clone()?),
        };
        self.0.push(Arc::new(Stamp { name: name.into(), access, version: Version::of(&found) }));
        Ok(())
    }

    pub(super) fn extend(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }

    /// Fails if one of the files has been written to or replaced.
    pub(crate) fn check(&self) -> Result<()> {
        self.0.iter().try_for_each(|stamp| stamp.check())
    }
}

impl Stamp {
    fn check(&self) -> Result<()> {
        let found = match &self.access {
            Access::Path(path) => fs::metadata(path),
            Access::Handle(file) => file.metadata(),
        };
        match found {
            Ok(found) if Version::of(&found) == self.version => Ok(()),
            Ok(_) => Err(Error::changed(&self.name)),
            // A file that has been removed has no second version.
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            Err(error) => Err(Error::io(format!("read {}", self.name), error)),
        }
    }
}
