//! The one place where outcomes become exit codes.

use std::io;
use std::process::ExitCode;

use irstream_engine::Error;

use crate::report::Reporter;

/// How a command ended.
pub(crate) type Outcome<T = ()> = Result<T, Failure>;

/// Why a command did not succeed.
#[derive(Debug)]
pub(crate) enum Failure {
    /// A check failed, and has said why.
    Check,
    /// Inputs could not be read, which has been said.
    Unread,
    /// The command line is wrong, or asks for help.
    Arguments(clap::Error),
    Usage(String),
    /// What was tried, such as "read a.ll", and what the system said.
    Io(String, io::Error),
    /// The reader of standard output has seen enough.
    ReaderLeft,
    Engine(Error),
}

impl Failure {
    /// For `map_err`, on a write to standard output.
    pub(crate) fn stdout(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ReaderLeft,
            _ => Self::Io("write to standard output".into(), error),
        }
    }

    /// The outcome of a check that has `written` its report to standard output.
    pub(crate) fn verdict(passed: bool, written: io::Result<()>) -> Outcome {
        match written {
            // A reader that leaves early must not turn the verdict.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Self::stdout(error)),
            _ if passed => Ok(()),
            _ => Err(Self::Check),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Usage(message) => Self::Usage(message),
            Error::Io { action, source, .. } => Self::Io(action, source),
            error => Self::Engine(error),
        }
    }
}

const DONE: u8 = 0;
const REFUSED: u8 = 1;
const USAGE_OR_IO: u8 = 2;

pub(crate) fn conclude(outcome: Outcome, mut reporter: Reporter) -> ExitCode {
    let code = match outcome {
        Ok(()) | Err(Failure::ReaderLeft) => DONE,
        Err(Failure::Check) => REFUSED,
        Err(Failure::Unread) => USAGE_OR_IO,
        Err(Failure::Engine(Error::Refused(diagnostic))) => {
            reporter.diagnostic(*diagnostic);
            REFUSED
        }
        Err(Failure::Engine(error)) => {
            reporter.error("verification", &error.to_string());
            REFUSED
        }
        Err(Failure::Arguments(error)) => {
            // With nowhere to print, the exit code is all that is left to say.
            let _ = error.print();
            if error.use_stderr() { USAGE_OR_IO } else { DONE }
        }
        Err(Failure::Usage(message)) => {
            reporter.error("usage", &message);
            USAGE_OR_IO
        }
        Err(Failure::Io(action, error)) => {
            reporter.error("io", &format!("cannot {action}: {error}"));
            USAGE_OR_IO
        }
    };
    reporter.flush();
    ExitCode::from(code)
}
