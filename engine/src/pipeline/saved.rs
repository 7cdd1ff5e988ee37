//! `dwarf_source`: a copy of piped input, for line tables to point at.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::input::Module;
use crate::output::{Destination, Draft};
use crate::pool::Pool;
use crate::report::{Error, Result};
use crate::text::position::Position;
use crate::text::source::Source;

/// The copy replaces its file only at the end, since that may be the file which is being read.
pub(super) struct SavedStream {
    path: PathBuf,
    /// Made only if some input is not a file.
    draft: Option<(Destination<'static>, Draft)>,
    end: Position,
}

impl SavedStream {
    pub(super) fn new(path: &Path) -> Self {
        Self { path: path.into(), draft: None, end: Position::START }
    }

    /// Saves `module` and returns its source in the copy, unless it is in a file already.
    pub(super) fn source_of(&mut self, module: &Module) -> Result<Option<Source>> {
        if module.origin.path.is_some() {
            return Ok(None);
        }
        let (_, draft) = match &mut self.draft {
            Some(draft) => draft,
            None => {
                let destination = Destination::at(&self.path)?;
                let draft = destination.draft()?;
                self.draft.insert((destination, draft))
            }
        };
        let name = self.path.display().to_string();
        let text = module.bytes(&Pool::new(1))?;
        draft.write_all(&text).map_err(|error| Error::io(format!("write {name}"), error))?;
        let start = self.end;
        self.end = start.after(&text);
        let mut source = Source::new(name, start, text);
        source.path = Some(self.path.clone());
        Ok(Some(source))
    }

    pub(super) fn deliver(self) -> Result<()> {
        self.draft.map_or(Ok(()), |(destination, draft)| destination.deliver(draft))
    }
}
