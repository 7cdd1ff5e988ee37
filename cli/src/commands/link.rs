//! The main job.

use std::io::{self, IsTerminal};
use std::path::Path;

use irstream_engine::{
    Blocking, Diagnostic, Error, Input, Options, OutputFormat, Stats, printable,
};

use crate::definition::Link;
use crate::outcome::{Failure, Outcome};
use crate::report::Reporter;
use crate::{progress, streams};

/// Where the output goes.
pub(super) enum Target<'a> {
    File(&'a Path),
    Stdout(Blocking),
}

pub(super) fn run(arguments: &Link, reporter: &mut Reporter) -> Outcome {
    write(arguments, reporter, |inputs, target, options, report| match target {
        Target::File(path) => irstream_engine::link_to_file(inputs, path, options, report),
        Target::Stdout(stdout) => irstream_engine::link(inputs, stdout, options, report),
    })
}

/// Runs `job`, which makes one module of the inputs, as `arguments` say.
pub(super) fn write(
    arguments: &Link,
    reporter: &mut Reporter,
    job: impl FnOnce(Vec<Input>, Target, &Options, &mut dyn FnMut(Diagnostic)) -> Result<Stats, Error>,
) -> Outcome {
    let files = arguments.files();
    reporter.format = arguments.format;
    streams::widen_pipes();
    let options = arguments.options();
    let file = arguments.output_file();
    let shows_progress =
        reporter.wants_progress() && (file.is_some() || !io::stdout().is_terminal());
    if file.is_none_or(streams::is_stdout) {
        files.refuse_stdout()?;
        let is_bitcode = options.format == Some(OutputFormat::Bitcode);
        if is_bitcode && !arguments.llvm_link.force && io::stdout().is_terminal() {
            let message = "bitcode would garble the terminal; give `-o FILE`, `-S`, or else `-f`";
            return Err(Failure::Usage(message.into()));
        }
    }
    let is_verbose = arguments.llvm_link.verbose;
    for path in files.paths.iter().chain(&files.overriding).filter(|_| is_verbose) {
        reporter.summary(&format!("Linking in '{}'", printable(&path.to_string_lossy())));
    }
    let target =
        file.map_or_else(|| streams::stdout().map(Target::Stdout), |path| Ok(Target::File(path)))?;
    let linked = progress::watch(&files, shows_progress, |inputs| {
        job(inputs, target, &options, &mut |diagnostic| reporter.diagnostic(diagnostic))
    });
    let stats = linked.map_err(streams::failure_writing(file))?;
    if let Some(format) = arguments.stats.or(is_verbose.then_some(None)) {
        reporter.stats(&stats, format);
    }
    Ok(())
}
