//! The main job.

use std::io::{self, IsTerminal};

use crate::definition::Link;
use crate::outcome::Outcome;
use crate::report::Reporter;
use crate::{progress, streams};

pub(super) fn run(arguments: &Link, reporter: &mut Reporter) -> Outcome {
    reporter.format = arguments.format;
    streams::widen_pipes();
    let options = arguments.options();
    let file = arguments.output_file();
    let shows_progress =
        reporter.wants_progress() && (file.is_some() || !io::stdout().is_terminal());
    let stats = progress::watch(&arguments.files, shows_progress, |inputs| -> Outcome<_> {
        let report = |diagnostic| reporter.diagnostic(diagnostic);
        Ok(match file {
            Some(path) => irstream_engine::link_to_file(inputs, path, &options, report)?,
            None => irstream_engine::link(inputs, streams::stdout()?, &options, report)?,
        })
    })?;
    if let Some(format) = arguments.stats {
        reporter.stats(&stats, format);
    }
    Ok(())
}
