//! Where the output goes, and how a finished draft gets there.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::draft::Draft;
use crate::blocking::Blocking;
use crate::report::{Error, Result};

/// How many symbolic links in a row are followed. Linux has the same limit.
const MAX_LINKS: usize = 40;

pub(crate) enum Destination<'a> {
    /// What is written to it cannot be taken back. It has a name for errors.
    Stream(Box<dyn Write + 'a>, String),
    /// A regular file, to be replaced whole. The path is not that of a symbolic link.
    File(PathBuf),
    /// The null device, for which no draft is worth making.
    Null,
}

impl Destination<'_> {
    pub(crate) fn at(path: &Path) -> Result<Self> {
        Self::resolve(path).map_err(unwritable(path))
    }

    fn resolve(given: &Path) -> io::Result<Self> {
        let stream = |sink| Ok(Self::Stream(sink, given.display().to_string()));
        let mut path = given.to_owned();
        for _ in 0..MAX_LINKS {
            if is_descriptor(&path) {
                return stream(open_descriptor(&path)?);
            }
            let Ok(target) = path.read_link() else { break };
            path = folder_of(&path).join(target);
        }
        if path == Path::new(if cfg!(windows) { "NUL" } else { "/dev/null" }) {
            return Ok(Self::Null);
        }
        // A rename asks only the folder for permission, so the file is asked here.
        match File::options().write(true).open(&path) {
            Ok(device) if !device.metadata().is_ok_and(|found| found.is_file()) => {
                stream(Box::new(device))
            }
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => Ok(Self::File(path)),
        }
    }

    pub(crate) fn draft(&self) -> Result<Draft> {
        let Self::File(path) = self else { return Ok(Draft::temporary()) };
        match tempfile::tempfile_in(folder_of(path)) {
            Ok(file) => Ok(Draft::in_file(file, path.display().to_string())),
            Err(error) if forbids_replacing(&error) && path.exists() => Ok(Draft::temporary()),
            Err(error) => Err(unwritable(path)(without_path(error))),
        }
    }

    pub(crate) fn deliver(self, draft: Draft) -> Result<()> {
        match self {
            Self::File(path) => {
                let draft = draft.file()?;
                match replace(&path, draft) {
                    Err(error) if forbids_replacing(&error) && path.exists() => {
                        overwrite(&path, draft)
                    }
                    replaced => replaced,
                }
                .map_err(unwritable(&path))
            }
            Self::Stream(mut stream, name) => {
                let copied = match draft.in_memory() {
                    Some(text) => stream.write_all(text),
                    None => io::copy(&mut draft.rewound()?, &mut stream).map(drop),
                };
                copied
                    .and_then(|()| stream.flush())
                    .map_err(|error| Error::io(format!("write {name}"), error))
            }
            Self::Null => Ok(()),
        }
    }
}

/// Whether `path` stands for an open descriptor, which must not be replaced even if it is a file.
fn is_descriptor(path: &Path) -> bool {
    folder_of(path).canonicalize().is_ok_and(|folder| {
        folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd"))
    })
}

fn open_descriptor(path: &Path) -> io::Result<Box<dyn Write>> {
    // Opening a standard stream again would fail for a socket. For a file it would start a second
    // position, and the next writer of the stream would write over our text.
    let is_ours = folder_of(path).canonicalize().ok() == fs::canonicalize("/dev/fd").ok();
    Ok(match path.file_name().and_then(|number| number.to_str()) {
        Some("1") if is_ours => Box::new(Blocking::new(io::stdout())?),
        Some("2") if is_ours => Box::new(Blocking::new(io::stderr())?),
        _ => Box::new(File::options().append(true).open(path)?),
    })
}

/// Puts `draft` in the place of `path` in one step, with the owner and mode of what was there.
fn replace(path: &Path, draft: &File) -> io::Result<()> {
    let old = path.metadata().ok();
    let mut names = tempfile::Builder::new();
    names.prefix(".irstream-").suffix(".tmp");

    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, linkat};
        inherit(draft, old.as_ref())?;
        let unnamed = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(draft));
        let link = |name: &Path| Ok(linkat(CWD, &unnamed, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
        if let Ok(named) = names.make_in(folder_of(path), link) {
            return rename(named.into_temp_path(), path);
        }
    }

    // Other systems, and some file systems, cannot give a name to a file that has none.
    #[cfg(unix)]
    if old.is_none() {
        // The default, 0600, would outlive the rename. The umask still applies to this.
        names.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let copy = names.tempfile_in(folder_of(path)).map_err(without_path)?;
    copy_from(0, draft, copy.as_file(), u64::MAX)?;
    inherit(copy.as_file(), old.as_ref())?;
    rename(copy.into_temp_path(), path)
}

fn rename(draft: TempPath, path: &Path) -> io::Result<()> {
    draft.persist(path).map_err(|failure| failure.error)
}

fn inherit(new: &File, old: Option<&Metadata>) -> io::Result<()> {
    let Some(old) = old else { return Ok(()) };
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let owner = |file: &Metadata| (file.uid(), file.gid());
        if owner(&new.metadata()?) != owner(old) {
            // An owner that a container cannot name is refused with another code than the rest.
            fchown(new, Some(old.uid()), Some(old.gid()))
                .map_err(|error| io::Error::new(ErrorKind::PermissionDenied, error))?;
        }
    }
    new.set_permissions(old.permissions())
}

/// Whether the file may still be written in place: its folder is read-only, it belongs to another
/// user, or it is a mount point.
fn forbids_replacing(error: &io::Error) -> bool {
    use ErrorKind::{PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
    matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem | ResourceBusy)
}

/// Copies `draft` into the file at `path`.
fn overwrite(path: &Path, draft: &File) -> io::Result<()> {
    let file = File::options().write(true).open(path)?;
    let old_length = file.metadata()?.len();
    // The part that needs new space goes first, so that a full disk leaves the old text whole.
    if let Err(error) = copy_from(old_length, draft, &file, u64::MAX) {
        return file.set_len(old_length).and(Err(error));
    }
    copy_from(0, draft, &file, old_length)?;
    file.set_len(draft.metadata()?.len())
}

/// Copies at most `length` bytes, which start at `offset` in both files.
fn copy_from(offset: u64, mut from: &File, mut to: &File, length: u64) -> io::Result<()> {
    from.seek(SeekFrom::Start(offset))?;
    to.seek(SeekFrom::Start(offset))?;
    io::copy(&mut from.take(length), &mut to).map(drop)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// `tempfile` puts the name that it tried into its errors, and that means nothing to the user.
fn without_path(error: io::Error) -> io::Error {
    error.kind().into()
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::io(format!("write {}", path.display()), error)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A draft on which the system cannot hang a name.
    fn deleted_draft(text: &str) -> File {
        let mut file = tempfile::NamedTempFile::new().unwrap().into_file();
        file.write_all(text.as_bytes()).unwrap();
        file
    }

    #[test]
    fn a_file_is_replaced_or_overwritten_by_a_longer_or_a_shorter_text() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.ll");
        for deliver in [replace, overwrite] {
            for text in ["old text", "a text that is longer", "short", ""] {
                deliver(&path, &deleted_draft(text)).unwrap();
                assert_eq!(fs::read_to_string(&path).unwrap(), text);
                assert_eq!(folder.path().read_dir().unwrap().count(), 1);
            }
        }
    }
}
