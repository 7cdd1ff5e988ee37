//! Where the output goes, and the draft that it passes through when it cannot go straight there.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::report::{Error, Result};
use crate::text::spill::{temporary_failure, temporary_file, temporary_name};

pub(crate) enum Destination<'a> {
    /// What is written to it cannot be taken back. It has a name for errors.
    Stream(Box<dyn Write + 'a>, String),
    /// A regular file, to be replaced whole.
    File(PathBuf),
    /// The null device, for which no draft is worth making.
    Null,
}

impl Destination<'_> {
    pub(crate) fn at(path: &Path) -> Result<Self> {
        if path == Path::new(if cfg!(windows) { "NUL" } else { "/dev/null" }) {
            return Ok(Self::Null);
        }
        // These stand for an open descriptor, which must not be replaced even if it is a file.
        let is_descriptor =
            ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|p| path.starts_with(p));
        if is_descriptor || path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            let device = File::options().append(true).open(path).map_err(unwritable(path))?;
            return Ok(Self::Stream(Box::new(device), path.display().to_string()));
        }
        let is_link = path.is_symlink();
        Ok(Self::File(path.canonicalize().ok().filter(|_| is_link).unwrap_or_else(|| path.into())))
    }

    pub(crate) fn draft(&self) -> Result<Draft> {
        let Self::File(path) = self else { return Ok(Draft::Unlinked(temporary_file()?)) };
        let mut builder = tempfile::Builder::new();
        builder.prefix(".irstream-").suffix(".tmp");
        // The default, 0600, would outlive the rename. The umask still applies to this.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let file = builder.tempfile_in(folder.unwrap_or(Path::new(".")));
        Ok(Draft::Beside(
            file.map_err(|error| unwritable(path)(error.kind().into()))?,
            path.clone(),
        ))
    }

    pub(crate) fn deliver(self, draft: Draft) -> Result<()> {
        match (self, draft) {
            (_, Draft::Beside(file, path)) => {
                if let Ok(old) = fs::metadata(&path) {
                    file.as_file().set_permissions(old.permissions()).map_err(unwritable(&path))?;
                }
                file.persist(&path).map(drop).map_err(|failure| unwritable(&path)(failure.error))
            }
            (Self::Stream(mut stream, name), draft) => {
                let copied =
                    io::copy(&mut draft.rewound()?, &mut stream).and_then(|_| stream.flush());
                copied.map_err(|error| Error::io(format!("write {name}"), error))
            }
            _ => Ok(()),
        }
    }
}

/// The output, before it is delivered. Dropping it removes it.
pub(crate) enum Draft {
    Unlinked(File),
    /// In the folder of the file that it will replace.
    Beside(NamedTempFile, PathBuf),
}

impl Draft {
    pub(crate) fn file(&self) -> &File {
        match self {
            Self::Unlinked(file) => file,
            Self::Beside(file, _) => file.as_file(),
        }
    }

    /// What errors call it.
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Unlinked(_) => temporary_name(),
            Self::Beside(_, path) => path.display().to_string(),
        }
    }

    pub(crate) fn rewound(&self) -> Result<impl Read> {
        let mut file = self.file();
        file.rewind().map(|()| file).map_err(temporary_failure)
    }
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::io(format!("write {}", path.display()), error)
}
