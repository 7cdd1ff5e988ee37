//! Runs the binary, and other tools, as a user would.
// Each test binary uses its own part of this module.
#![allow(dead_code, unreachable_pub)]

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use libtest_mimic::Trial;

pub const IRSTREAM: &str = env!("CARGO_BIN_EXE_irstream");

/// A finished process.
#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command, stdin: impl AsRef<[u8]>) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let (mut pipe, stdin) = (child.stdin.take().unwrap(), stdin.as_ref());
        let done = std::thread::scope(|scope| {
            // A process may end without reading all of it.
            scope.spawn(move || pipe.write_all(stdin).ok());
            child.wait_with_output().unwrap()
        });
        let stderr = String::from_utf8_lossy(&done.stderr).into_owned();
        Self { code: done.status.code().unwrap_or(-1), stdout: done.stdout, stderr }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    /// Standard output, of a run that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}", self.stderr);
        self.text()
    }

    /// Standard output, of a run that must have succeeded with no warning.
    #[track_caller]
    pub fn silent(self) -> String {
        assert_eq!(self.stderr, "");
        self.ok()
    }

    /// Requires this exit code, and these words on standard error.
    #[track_caller]
    pub fn fails(self, code: i32, words: &str) -> Self {
        assert_eq!(self.code, code, "{}", self.stderr);
        assert!(self.stderr.contains(words), "no {words:?} in:\n{}", self.stderr);
        self
    }
}

pub fn tool(program: impl AsRef<OsStr>, arguments: &[&str], stdin: impl AsRef<[u8]>) -> Run {
    Run::of(Command::new(program).args(arguments), stdin)
}

pub fn irstream(arguments: &[&str], stdin: impl AsRef<[u8]>) -> Run {
    tool(IRSTREAM, arguments, stdin)
}

/// Requires that LLVM reads `text` with no warning, as it warns when it drops debug info.
#[track_caller]
pub fn assert_llvm_accepts(text: impl AsRef<[u8]>) {
    tool("llvm-as-22", &["-disable-output"], text).silent();
}

/// A test of one piece of data, which fails by a panic as any other test does.
pub fn trial(name: &str, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        test();
        Ok(())
    })
}

/// A trial that is ignored unless it is asked for, as it needs LLVM.
pub fn llvm_trial(name: &str, test: impl FnOnce() + Send + 'static) -> Trial {
    trial(&format!("{name}/llvm"), test).with_kind("needs LLVM").with_ignored_flag(true)
}

/// A temporary folder to run in.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        String::from_utf8_lossy(&std::fs::read(self.path(name)).unwrap()).into_owned()
    }

    pub fn tool(
        &self,
        program: impl AsRef<OsStr>,
        arguments: &[&str],
        stdin: impl AsRef<[u8]>,
    ) -> Run {
        Run::of(Command::new(program).args(arguments).current_dir(&self.0), stdin)
    }

    pub fn irstream(&self, arguments: &[&str], stdin: impl AsRef<[u8]>) -> Run {
        self.tool(IRSTREAM, arguments, stdin)
    }
}
