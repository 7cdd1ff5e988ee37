//! Runs the user's `llvm-dis` or `llvm-as`.
//!
//! A tool reads and writes files, never pipes. So several can run to their end with no thread to
//! drain them, and half of an output is never mistaken for input with a syntax error.

use std::env;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::child::{self, Child};
use crate::report::{Diagnostic, Place, Result};
use crate::text::spill::{temporary_failure, temporary_file};

/// The rule of every message about bitcode.
pub(crate) const RULE: &str = "bitcode";
/// A tool that crashes goes on with a stack dump, so only this much of what it says is shown.
const BYTES_SHOWN: u64 = 1000;
const LINES_SHOWN: usize = 4;

/// One of LLVM's programs.
#[derive(Clone, Copy)]
pub(crate) struct Tool {
    /// Its name on `PATH`, which is also that of the option for it.
    name: &'static str,
    variable: &'static str,
    /// What it is run for, as in "cannot read this bitcode".
    job: &'static str,
    /// What else to check if it fails.
    advice: &'static str,
}

pub(crate) const LLVM_DIS: Tool = Tool {
    name: "llvm-dis",
    variable: "LLVM_DIS",
    job: "read this bitcode",
    advice: "it must be at least as new as the compiler that made the bitcode",
};

pub(crate) const LLVM_AS: Tool = Tool {
    name: "llvm-as",
    variable: "LLVM_AS",
    job: "write bitcode",
    advice: "it must be at least as new as the inputs. With `-S` the output is text",
};

/// A tool at work. Dropping this ends the process.
pub(crate) struct Running {
    child: Child,
    tool: Tool,
    program: PathBuf,
    /// The name of the file that it works on, for messages.
    subject: String,
    output: File,
    messages: File,
}

impl Tool {
    /// Starts the `chosen` program, or else the one that the environment names, or else the one on
    /// `PATH`. It reads `input` from where that file stands.
    pub(crate) fn start(
        self,
        chosen: Option<&Path>,
        arguments: &[&str],
        subject: &str,
        input: File,
        output: File,
    ) -> Result<Running> {
        let named = || env::var_os(self.variable).filter(|name| !name.is_empty());
        let program = chosen.map(PathBuf::from).or_else(|| named().map(PathBuf::from));
        let program = program.unwrap_or_else(|| self.name.into());
        let messages = temporary_file()?;
        let shared = |file: &File| file.try_clone().map_err(temporary_failure);
        let mut command = Command::new(&program);
        command.args(arguments).stdin(input).stdout(shared(&output)?).stderr(shared(&messages)?);
        match Child::spawn(command) {
            Ok(child) => {
                let subject = subject.to_owned();
                Ok(Running { child, tool: self, program, subject, output, messages })
            }
            Err(error) => {
                let cause = format!("`{}` does not start: {error}", program.display());
                Err(self.failure(subject, &cause).into())
            }
        }
    }

    fn failure(self, subject: &str, cause: &str) -> Diagnostic {
        let Self { name, variable, job, advice } = self;
        Diagnostic::error(RULE, Place::start_of(subject), format!("cannot {job}: {cause}")).help(
            format!("choose the {name} to run with `--{name} PROGRAM` or {variable}; {advice}"),
        )
    }
}

impl Running {
    /// Waits for the tool. Returns its output, rewound, and what it had to say as a warning.
    pub(crate) fn finish(mut self) -> Result<(File, Option<Diagnostic>)> {
        let status = self.child.wait();
        let words = self.words().map_err(temporary_failure)?;
        let mut output = self.output.try_clone().map_err(temporary_failure)?;
        let is_empty = output.metadata().map_err(temporary_failure)?.len() == 0;
        let program = self.program.display();
        let cause = match status {
            Err(error) => format!("`{program}` was lost: {error}"),
            Ok(status) if !status.success() && words.is_empty() => {
                format!("`{program}` {}", child::failure(status))
            }
            Ok(status) if child::was_killed(status) => {
                format!("`{program}` {} after it said: {words}", child::failure(status))
            }
            Ok(status) if !status.success() => format!("`{program}` says: {words}"),
            Ok(_) if is_empty => format!("`{program}` wrote nothing"),
            Ok(_) => {
                output.rewind().map_err(temporary_failure)?;
                let warning = (!words.is_empty()).then(|| {
                    let message = format!("`{program}` says: {words}");
                    Diagnostic::warning(RULE, Place::start_of(&self.subject), message)
                });
                return Ok((output, warning));
            }
        };
        Err(self.tool.failure(&self.subject, &cause).into())
    }

    /// The start of what it printed, on one line.
    fn words(&mut self) -> io::Result<String> {
        let mut bytes = Vec::new();
        self.messages.rewind()?;
        (&self.messages).take(BYTES_SHOWN).read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        let lines = text.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric));
        Ok(Vec::from_iter(lines.take(LINES_SHOWN)).join("; "))
    }
}
