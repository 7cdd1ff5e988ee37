//! `irstream split`

use std::ffi::OsString;

use clap::{Arg, Args, ValueHint};
use irstream_engine::Build;

use crate::definition::{Link, at_least_one};
use crate::outcome::{Failure, Outcome};
use crate::report::Reporter;
use crate::{progress, streams};

const EXAMPLE: &str = "\
Example:
  cat *.ll | irstream split --export main -o parts -- clang -c
  cc parts/*.o -o program";

#[derive(Debug, Args)]
#[command(mut_args = for_a_folder, after_help = EXAMPLE)]
#[command(override_usage = "irstream split -o DIR [OPTIONS] [FILE]... [-- COMMAND...]")]
pub(crate) struct Arguments {
    /// Write N parts
    #[arg(long, value_name = "N", default_value_t = 16, help_heading = "Parts")]
    parts: usize,
    /// Run at most N commands at once [default: the cores]
    #[arg(short, long, value_name = "N", help_heading = "Parts")]
    #[arg(value_parser = at_least_one)]
    jobs: Option<usize>,
    #[command(flatten)]
    link: Link,
    /// Run as COMMAND PART.ll -o PART.o, for each part
    /// whose object is missing or out of date
    #[arg(last = true, value_name = "COMMAND", verbatim_doc_comment)]
    command: Vec<OsString>,
}

/// Parts are always text, and always pruned.
fn for_a_folder(argument: Arg) -> Arg {
    match argument.get_id().as_str() {
        "output" => {
            let folder = argument.required(true).value_name("DIR").value_hint(ValueHint::DirPath);
            folder.help("Write the parts and their objects to DIR").help_heading("Parts")
        }
        "text" | "metadata_only" | "prune" | "llvm_as" | "local_names" => argument.hide(true),
        _ => argument,
    }
}

pub(super) fn run(arguments: Arguments, reporter: &mut Reporter) -> Outcome {
    let Arguments { parts, jobs, link, command } = arguments;
    reporter.format = link.format;
    let Some(folder) = link.output_file() else {
        return Err(Failure::Usage("parts are files, so `-o` must name a folder".into()));
    };
    let mut build = Build::default();
    build.command = command;
    build.jobs = jobs.unwrap_or(0);
    streams::widen_pipes();
    let options = link.options();
    let stats = progress::watch_build(
        &link.files(),
        &build.progress,
        reporter.wants_progress(),
        |inputs| {
            let report = |diagnostic| reporter.diagnostic(diagnostic);
            irstream_engine::split_to_folder(inputs, folder, parts, &build, &options, report)
        },
    )?;
    if let Some(format) = link.stats {
        reporter.stats(&stats, format);
    }
    Ok(())
}
