//! What a command reads, and its standard output.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use irstream_engine::Input;

use crate::arguments::expand_wildcards;
use crate::definition::Files;
use crate::outcome::{Failure, Outcome};

impl Files {
    /// The path of each input. `None` is standard input.
    pub(crate) fn resolve(&self) -> Vec<Option<PathBuf>> {
        if self.paths.is_empty() {
            return vec![None];
        }
        let expand = |path: &PathBuf| {
            if cfg!(windows) { expand_wildcards(path) } else { vec![path.clone()] }
        };
        let paths = self.paths.iter().flat_map(expand);
        paths.map(|path| (path.as_os_str() != "-").then_some(path)).collect()
    }

    pub(crate) fn inputs(&self) -> Vec<Input<'static>> {
        self.resolve().into_iter().map(|path| path.map_or_else(Input::stdin, Input::file)).collect()
    }
}

/// Standard output with no buffer: the standard one looks for line ends in everything written.
pub(crate) fn stdout() -> Outcome<File> {
    #[cfg(unix)]
    let owned = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let owned = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned();
    owned.map(File::from).map_err(Failure::stdout)
}

/// Lets the pipes on either side hold more, so that the processes take turns less often.
pub(crate) fn widen_pipes() {
    // Either may be no pipe, or the system may have none to spare. Then nothing changes.
    #[cfg(target_os = "linux")]
    for pipe in [rustix::fd::AsFd::as_fd(&io::stdin()), rustix::fd::AsFd::as_fd(&io::stdout())] {
        let _ = rustix::pipe::fcntl_setpipe_size(pipe, 1 << 20);
    }
}
