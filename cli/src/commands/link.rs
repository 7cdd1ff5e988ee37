//! The main job.

use std::io::{self, IsTerminal};

use irstream_engine::{OutputFormat, printable};

use crate::definition::Link;
use crate::outcome::{Failure, Outcome};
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
        let is_bitcode = options.format == Some(OutputFormat::Bitcode);
        if is_bitcode && !arguments.llvm_link.force && io::stdout().is_terminal() {
            let message = "bitcode would garble the terminal; give `-o FILE`, `-S`, or else `-f`";
            return Err(Failure::Usage(message.into()));
        }
    }
    let is_verbose = arguments.llvm_link.verbose;
    for path in arguments.files.paths.iter().filter(|_| is_verbose) {
        reporter.summary(&format!("Linking in '{}'", printable(&path.to_string_lossy())));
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
    if let Some(format) = arguments.stats.or(is_verbose.then_some(None)) {
        reporter.stats(&stats, format);
    }
    Ok(())
}
