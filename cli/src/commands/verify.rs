//! `irstream verify`.

use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;

use irstream_engine::{Error, LlvmVersion, Severity, VerifyOptions};

use crate::definition::Files;
use crate::outcome::{Failure, Outcome};
use crate::progress;
use crate::report::{Format, Reporter, counted, json};

#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    files: Files,
    /// Also refuse what LLVM N cannot read, from 14 to 22
    #[arg(long, value_name = "N")]
    llvm: Option<LlvmVersion>,
    /// Also compare each declaration with its definition in another module
    #[arg(long)]
    program: bool,
    /// Exit with status 1 on a warning too
    #[arg(long)]
    deny_warnings: bool,
    /// json prints one object per finding, on standard output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Use at most N threads
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

pub(super) fn run(arguments: &Arguments, reporter: &mut Reporter) -> Outcome {
    reporter.format = arguments.format;
    let mut stdout = BufWriter::new(io::stdout().lock());
    let mut written = Ok(());
    let (mut errors, mut warnings, mut unread) = (0, 0, 0);
    let mut options = VerifyOptions::default();
    options.threads = arguments.threads.map_or(0, usize::from);
    options.llvm = arguments.llvm;
    options.program = arguments.program;
    progress::watch(&arguments.files, reporter.wants_progress(), |inputs| {
        // One at a time, so that an input that cannot be read hides no fault of a later one. A
        // program cannot be judged without it.
        let batch = if arguments.program { usize::MAX } else { 1 };
        let mut inputs = inputs.into_iter().peekable();
        while inputs.peek().is_some() {
            let inputs = inputs.by_ref().take(batch);
            let verified = irstream_engine::verify_with(inputs, &options, |finding| {
                let is_error = finding.severity == Severity::Error;
                *(if is_error { &mut errors } else { &mut warnings }) += 1;
                if arguments.format == Format::Text {
                    reporter.diagnostic(finding);
                } else if written.is_ok() && (is_error || !reporter.is_quiet()) {
                    written = writeln!(stdout, "{}", json::diagnostic(&finding));
                }
            });
            errors += usize::from(verified.is_err());
            match verified {
                Err(Error::Refused(diagnostic)) => reporter.diagnostic(*diagnostic),
                Err(error @ Error::Io { .. }) => {
                    unread += 1;
                    reporter.error("io", &error.to_string());
                }
                verified => verified?,
            }
        }
        Ok::<_, Error>(())
    })?;
    if errors + warnings > 0 {
        reporter.summary(&format!(
            "{}, {}",
            counted(errors, "error"),
            counted(warnings, "warning")
        ));
    }
    let passed = errors == 0 && (warnings == 0 || !arguments.deny_warnings);
    let verdict = Failure::verdict(passed, written.and_then(|()| stdout.flush()));
    if unread > 0 { Err(Failure::Unread) } else { verdict }
}
