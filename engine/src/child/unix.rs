//! A child shares a process group with a guard, which kills the group when a pipe from us closes.
//!
//! The guard is a shell, as that is the one program that every Unix has. It never sees the child's
//! command line. Linux's signal on a parent's death would not do: it needs `unsafe`, it comes when
//! the starting thread ends, and it spares the child's own children.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// The first line is the child's id, in case it leaves the group, as `timeout` does. A second line
/// says that the child has ended, after which its id may be another process's. An argument is a
/// file that the child may have left half written.
const GUARD: &str = r#"trap '' HUP INT QUIT TERM TSTP TTIN TTOU
if read -r child && ! read -r ended; then
  kill -s KILL -- "$child" "-$child"
  [ $# = 0 ] || rm -f -- "$1"
fi
kill -s KILL 0"#;

#[derive(Debug)]
pub(super) struct Tether {
    guard: Child,
}

impl Tether {
    pub(super) fn spawn(command: &mut Command, output: Option<&Path>) -> io::Result<(Child, Self)> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", GUARD, "sh"]).args(output).env_clear().process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let guard = shell.spawn().map_err(|error| {
            io::Error::new(error.kind(), format!("it needs /bin/sh to watch over it: {error}"))
        })?;
        let mut tether = Self { guard };
        // The child holds the pipe open until it has joined the group, so it cannot slip through.
        let child = command.process_group(tether.guard.id().cast_signed()).spawn()?;
        tether.tell(&format!("{}\n", child.id()));
        Ok((child, tether))
    }

    /// Kills what a child that has been waited for left behind.
    pub(super) fn release(mut self) {
        self.tell("\n");
    }

    fn tell(&mut self, line: &str) {
        if let Some(pipe) = &mut self.guard.stdin {
            // This fails only if the whole group has been killed already.
            let _ = pipe.write_all(line.as_bytes());
        }
    }
}

impl Drop for Tether {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.guard.wait();
    }
}
