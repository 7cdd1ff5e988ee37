//! What a command reads, and its standard streams.

use std::io;
use std::path::{Path, PathBuf};

use irstream_engine::{Blocking, Error, Input};
use same_file::Handle;

use crate::definition::Files;
use crate::outcome::{Failure, Outcome};
use crate::wildcards;

impl Files {
    /// The path of each input. `None` is standard input.
    pub(crate) fn resolve(&self) -> Vec<Option<PathBuf>> {
        let expand = |path: &PathBuf| {
            if cfg!(windows) { wildcards::expand(path) } else { vec![path.clone()] }
        };
        let paths = self.paths.iter().flat_map(expand).chain(self.overriding.iter().cloned());
        let paths = paths.map(|path| (path.as_os_str() != "-").then_some(path));
        self.paths.is_empty().then_some(None).into_iter().chain(paths).collect()
    }

    pub(crate) fn inputs(&self) -> Vec<Input<'static>> {
        self.configure(
            self.resolve()
                .into_iter()
                .map(|path| path.map_or_else(Input::stdin, Input::file))
                .collect(),
        )
    }

    /// `inputs`, one for each path, with the options that apply to them.
    pub(crate) fn configure<'a>(&self, inputs: Vec<Input<'a>>) -> Vec<Input<'a>> {
        let first_overriding = inputs.len() - self.overriding.len();
        let configure = |(index, mut input): (usize, Input<'a>)| {
            if let Some(program) = &self.llvm_dis {
                input = input.llvm_dis(program);
            }
            if self.ignore_non_bitcode {
                input = input.ignoring_non_bitcode();
            }
            if index >= first_overriding { input.overriding() } else { input }
        };
        inputs.into_iter().enumerate().map(configure).collect()
    }

    /// Fails if standard output is one of these files, as the command would read what it writes.
    pub(crate) fn refuse_stdout(&self) -> Outcome {
        let is_file = |handle: &Handle| handle.as_file().metadata().is_ok_and(|it| it.is_file());
        let Some(output) = Handle::stdout().ok().filter(is_file) else { return Ok(()) };
        for path in self.resolve() {
            let input = match &path {
                // To open a FIFO, even for a moment, would disturb its writer.
                Some(path) if !path.is_file() => continue,
                Some(path) => Handle::from_path(path),
                None => Handle::stdin(),
            };
            if input.is_ok_and(|input| input == output) {
                let name = path.map_or("standard input".into(), |path| path.display().to_string());
                return Err(Failure::Usage(format!(
                    "{name} is both an input and the standard output; only `-o FILE` may name an input"
                )));
            }
        }
        Ok(())
    }
}

/// Standard output with no buffer: the standard one looks for line ends in everything written.
pub(crate) fn stdout() -> Outcome<Blocking> {
    Blocking::new(io::stdout()).map_err(Failure::stdout)
}

/// Whether `path` leads to the same file or pipe as standard output, as `/dev/stdout` does.
pub(crate) fn is_stdout(path: &Path) -> bool {
    #[cfg(unix)]
    if let (Ok(a), Ok(b)) = (rustix::fs::stat(path), rustix::fs::fstat(io::stdout())) {
        return (a.st_dev, a.st_ino) == (b.st_dev, b.st_ino);
    }
    path.as_os_str() == "-"
}

/// For `map_err`, on a run that writes to `file`, or else to standard output.
///
/// A reader of standard output may leave when it has seen enough, as `head` does. One of a FIFO that
/// `-o` names was promised the whole output.
pub(crate) fn failure_writing(file: Option<&Path>) -> impl Fn(Error) -> Failure {
    move |error| match Failure::from(error) {
        Failure::Io(_, error)
            if error.kind() == io::ErrorKind::BrokenPipe && file.is_none_or(is_stdout) =>
        {
            Failure::ReaderLeft
        }
        failure => failure,
    }
}

/// Lets the pipes on either side hold more, so that the processes take turns less often.
pub(crate) fn widen_pipes() {
    // Either may be no pipe, or the system may have none to spare. Then nothing changes.
    #[cfg(target_os = "linux")]
    for pipe in [rustix::fd::AsFd::as_fd(&io::stdin()), rustix::fd::AsFd::as_fd(&io::stdout())] {
        let _ = rustix::pipe::fcntl_setpipe_size(pipe, 1 << 20);
    }
}
