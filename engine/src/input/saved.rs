//! `dwarf_source`: a copy of piped input, for line tables to point at.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::module::Module;
use crate::report::{Error, Result};
use crate::text::position::Position;
use crate::text::source::Source;

pub(crate) struct SavedStream {
    path: PathBuf,
    /// Made only if some input is not a file.
    file: Option<File>,
    end: Position,
}

impl SavedStream {
    pub(crate) fn new(path: &Path) -> Self {
        Self { path: path.into(), file: None, end: Position::START }
    }

    /// The source of `module`. Unless it is in a file already, it is saved and placed in the copy.
    pub(crate) fn source_of(&mut self, module: &mut Module) -> Result<Source> {
        if module.is_file() {
            return module.take_source();
        }
        let name = self.path.display().to_string();
        let failure = |error| Error::io(format!("write {name}"), error);
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(File::create(&self.path).map_err(failure)?),
        };
        let text = module.take_bytes()?;
        file.write_all(&text).map_err(failure)?;
        let start = self.end;
        self.end = start.after(&text);
        let mut source = Source::new(name, start, text);
        source.path = Some(self.path.clone());
        Ok(source)
    }
}
