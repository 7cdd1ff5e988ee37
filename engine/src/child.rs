//! Starts other programs, so that neither they nor their own children outlive the run.
//!
//! A process that is killed runs no code, and a library may not take over its host's signals. So
//! each child is tied to a handle that the system closes when this process ends, however it ends.
//! That handle is the `Tether`, and to drop it kills all that the child started.

#[cfg(unix)]
#[path = "child/unix.rs"]
mod tether;
#[cfg(windows)]
#[path = "child/windows.rs"]
mod tether;

use std::io;
use std::path::Path;
use std::process::{self, Command, ExitStatus};
use std::sync::Mutex;

use self::tether::Tether;
use crate::pool::locked;

/// A program at work. Threads may share it, so that one kills it while another waits. Dropping it
/// kills the program and waits for its end.
#[derive(Debug)]
pub(crate) struct Child {
    process: Mutex<process::Child>,
    /// It has a lock of its own, since a waiting thread holds that of the process.
    tether: Mutex<Option<Tether>>,
}

impl Child {
    /// Starts `command`, with the streams that the caller gave it.
    ///
    /// On Unix it is not in the terminal's foreground, so its standard input must not be a terminal.
    pub(crate) fn spawn(command: Command) -> io::Result<Self> {
        Self::spawn_to_make(command, None)
    }

    /// The same for a command that writes an `output`. On Unix that is removed if it is killed.
    pub(crate) fn spawn_to_make(mut command: Command, output: Option<&Path>) -> io::Result<Self> {
        let (process, tether) = Tether::spawn(&mut command, output)?;
        Ok(Self { process: Mutex::new(process), tether: Mutex::new(Some(tether)) })
    }

    /// Waits for the program to end, and then kills whatever it has left running.
    pub(crate) fn wait(&self) -> io::Result<ExitStatus> {
        let status = locked(&self.process).wait();
        if let Some(tether) = locked(&self.tether).take() {
            tether.release();
        }
        status
    }

    /// Kills the program and all that it started. It does nothing if they have ended.
    pub(crate) fn kill(&self) {
        drop(locked(&self.tether).take());
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
        // The wait must end even if someone else has killed what held the tether.
        let mut process = locked(&self.process);
        let _ = process.kill();
        let _ = process.wait();
    }
}

/// How a program that did not succeed ended, as in "`llc` was killed by signal: 9 (SIGKILL)".
pub(crate) fn failure(status: ExitStatus) -> String {
    if was_killed(status) {
        format!("was killed by {status}")
    } else {
        format!("failed with {status}")
    }
}

/// Whether a signal ended the program.
pub(crate) fn was_killed(status: ExitStatus) -> bool {
    status.code().is_none()
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::{PipeReader, Read};

    use super::*;

    /// Runs `script`, and returns once it has printed a line. The pipe ends with its last process.
    fn started(script: &str) -> (Child, PipeReader) {
        let (mut reader, writer) = io::pipe().unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", script]).stdout(writer);
        let child = Child::spawn(command).unwrap();
        reader.read_exact(&mut [0]).unwrap();
        (child, reader)
    }

    const LINGERS: &str = "(echo; sleep 60; echo survived) &";

    #[test]
    fn a_kill_ends_a_wait_and_the_childs_own_children_and_no_other_child() {
        let (other, _pipe) = started("echo; sleep 1; exit 7");
        let (child, pipe) = started(&format!("{LINGERS} wait"));
        let status = std::thread::scope(|scope| {
            let waiting = scope.spawn(|| child.wait().unwrap());
            child.kill();
            waiting.join().unwrap()
        });
        assert_eq!(failure(status), "was killed by signal: 9 (SIGKILL)");
        assert_eq!(io::read_to_string(pipe).unwrap(), "");
        assert_eq!(failure(other.wait().unwrap()), "failed with exit status: 7");
    }

    #[test]
    fn what_a_child_leaves_behind_ends_with_it() {
        let (child, pipe) = started(LINGERS);
        assert!(child.wait().unwrap().success());
        assert_eq!(io::read_to_string(pipe).unwrap(), "");
    }

    /// GNU's `timeout` moves to a process group of its own.
    #[cfg(target_os = "linux")]
    #[test]
    fn a_child_that_makes_its_own_group_is_killed_with_it() {
        let (child, pipe) = started(&format!("exec timeout 100 sh -c '{LINGERS} wait'"));
        drop(child);
        assert_eq!(io::read_to_string(pipe).unwrap(), "");
    }

    #[test]
    fn a_missing_program_is_an_error() {
        let error = Child::spawn(Command::new("./no such program")).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::NotFound);
    }
}
