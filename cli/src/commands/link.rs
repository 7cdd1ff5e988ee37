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
    if file.is_none_or(streams::is_stdout) {
        arguments.files.refuse_stdout()?;
    }
    let stdout = streams::stdout()?;
    let linked = progress::watch(&arguments.files, shows_progress, |inputs| {
        let report = |diagnostic| reporter.diagnostic(diagnostic);
        match file {
            Some(path) => irstream_engine::link_to_file(inputs, path, &options, report),
            None => irstream_engine::link(inputs, stdout, &options, report),
        }
    });
    let stats = linked.map_err(streams::failure_writing(file))?;
    if let Some(format) = arguments.stats {
        reporter.stats(&stats, format);
    }
    Ok(())
}
