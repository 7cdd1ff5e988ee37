//! The members of a static library: GNU, BSD, COFF, AIX or thin.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use object::ReadCache;
use object::archive::{AIX_BIG_MAGIC, MAGIC, THIN_MAGIC};
use object::read::archive::{ArchiveFile, ArchiveMember};

use super::origin::Origin;
use crate::report::{Diagnostic, Error, Place, Result};
use crate::text::spill::{temporary_failure, temporary_file};

pub(super) const MAGICS: [&[u8]; 3] = [&MAGIC, &THIN_MAGIC, &AIX_BIG_MAGIC];

/// Gives each member that has not been taken yet, as a file of its own.
pub(super) struct Archive {
    origin: Origin,
    file: File,
    members: std::vec::IntoIter<(String, Content)>,
}

/// Where a member's bytes are.
enum Content {
    Inside(Range<u64>),
    /// A thin archive holds only paths.
    Outside(PathBuf),
}

impl Archive {
    pub(super) fn open(origin: Origin, file: File) -> Result<Self> {
        let folder = origin.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        let describe = |member: ArchiveMember| {
            let (offset, size) = member.file_range();
            let content = match member.is_thin() {
                true => Content::Outside(folder.join(path_from(member.name()))),
                false => Content::Inside(offset..offset.saturating_add(size)),
            };
            (String::from_utf8_lossy(member.name()).into_owned(), content)
        };
        let members: object::Result<Vec<_>> = ArchiveFile::parse(&ReadCache::new(&file))
            .and_then(|archive| archive.members().map(|member| member.map(describe)).collect());
        origin.stamps.check()?;
        let members = members.map_err(|error| damaged(&origin, &error.to_string()))?.into_iter();
        Ok(Self { origin, file, members })
    }

    fn extract(&self, member: &mut Origin, content: Content) -> Result<File> {
        let range = match content {
            Content::Inside(range) => range,
            Content::Outside(path) => {
                let name = format!("{} at {}", member.name, path.display());
                let unreadable = |error| Error::io(format!("read {name}"), error);
                let file = File::open(&path).map_err(unreadable)?;
                member.stamps.add(&name, Some(&path), &file).map_err(unreadable)?;
                return Ok(file);
            }
        };
        let (mut archive, mut copy) = (&self.file, temporary_file()?);
        archive.seek(SeekFrom::Start(range.start)).map_err(|error| member.unreadable(error))?;
        let size = range.end - range.start;
        let copied = io::copy(&mut archive.take(size), &mut copy);
        member.stamps.check()?;
        if copied.map_err(|error| member.uncopied(error))? < size {
            return Err(damaged(member, "it ends in the middle of this member"));
        }
        copy.rewind().map(|()| copy).map_err(temporary_failure)
    }
}

impl Iterator for Archive {
    type Item = Result<(Origin, File)>;

    fn next(&mut self) -> Option<Self::Item> {
        let (name, content) = self.members.next()?;
        let name = format!("{}({name})", self.origin.name);
        let mut member =
            Origin { name, path: None, is_pipe: false, is_member: true, ..self.origin.clone() };
        Some(self.extract(&mut member, content).map(|file| (member, file)))
    }
}

fn damaged(origin: &Origin, cause: &str) -> Error {
    let message = format!("the archive is damaged: {cause}");
    Diagnostic::error("archive", Place::start_of(&origin.name), message).into()
}

fn path_from(name: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(name).into_owned().into();
}
