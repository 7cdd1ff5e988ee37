//! `irstream verify`.

use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;

use irstream_engine::{Severity, VerifyOptions};

use crate::definition::Files;
use crate::outcome::{Failure, Outcome};
use crate::progress;
use crate::report::{Format, Reporter, counted, json};

#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    files: Files,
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
    let (mut errors, mut warnings) = (0, 0);
    let mut options = VerifyOptions::default();
    options.threads = arguments.threads.map_or(0, usize::from);
    progress::watch(&arguments.files, reporter.wants_progress(), |inputs| {
        irstream_engine::verify_with(inputs, &options, |finding| {
            let is_error = finding.severity == Severity::Error;
            *(if is_error { &mut errors } else { &mut warnings }) += 1;
            if arguments.format == Format::Text {
                reporter.diagnostic(finding);
            } else if written.is_ok() && (is_error || !reporter.is_quiet()) {
                written = writeln!(stdout, "{}", json::diagnostic(&finding));
            }
        })
    })?;
    if errors + warnings > 0 {
        reporter.summary(&format!(
            "{}, {}",
            counted(errors, "error"),
            counted(warnings, "warning")
        ));
    }
    Failure::verdict(errors == 0, written.and_then(|()| stdout.flush()))
}
