//! `irstream barriers`.

mod dot;

use std::io::{self, BufWriter, Write};

use clap::ValueEnum;
use irstream_engine::barriers::{self, Function, Options};
use serde_json::json;

use crate::definition::Files;
use crate::outcome::{Failure, Outcome};
use crate::report::{self, Reporter, counted};
use crate::{progress, streams};

const RULE: &str = "\
A reference is a pointer in address space 1. A store of one into the heap or a
global needs a barrier. So does a memcpy of references, unless it goes into a
new object with no safepoint since its allocation. Exits with 1 if any does.

A NAME that ends in * stands for every name that starts alike.";

#[derive(Debug, clap::Args)]
#[command(after_help = RULE)]
pub(crate) struct Arguments {
    #[command(flatten)]
    files: Files,
    /// text (default), json (an object per write) or dot
    #[arg(long, value_enum, default_value_t)]
    #[arg(hide_possible_values = true, hide_default_value = true)]
    format: Format,
    /// Examine the functions with gc "NAME"
    #[arg(long, value_name = "NAME", default_value_t = Options::default().gc)]
    gc: String,
    /// Add a function that returns a new object
    #[arg(long, value_name = "NAME")]
    allocator: Vec<String>,
    /// Add a function that never reaches a safepoint
    #[arg(long, value_name = "NAME")]
    leaf: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Dot,
}

impl Arguments {
    fn options(&self) -> Options {
        let bare = |name: &String| name.strip_prefix('@').unwrap_or(name).to_owned();
        let mut options = Options::default();
        options.gc.clone_from(&self.gc);
        options.allocators = self.allocator.iter().map(bare).collect();
        options.leaves = self.leaf.iter().map(bare).collect();
        options.paths = self.format != Format::Text;
        options
    }
}

pub(super) fn run(arguments: &Arguments, reporter: &mut Reporter) -> Outcome {
    let format = arguments.format;
    if format == Format::Json {
        reporter.format = report::Format::Json;
    }
    arguments.files.refuse_stdout()?;
    let mut stdout = BufWriter::new(streams::stdout()?);
    let mut written = if format == Format::Dot { dot::open(&mut stdout) } else { Ok(()) };
    let (mut functions, mut writes, mut faults) = (0, 0, 0);
    let shows_progress = format == Format::Text && reporter.wants_progress();
    progress::watch(&arguments.files, shows_progress, |inputs| {
        barriers::analyze(inputs, &arguments.options(), |function| {
            functions += 1;
            writes += function.writes().len();
            faults += function.writes().filter(|write| write.reason().needs_barrier()).count();
            match format {
                Format::Text => {
                    let diagnostics = function.writes().filter_map(|write| write.diagnostic());
                    diagnostics.for_each(|diagnostic| reporter.diagnostic(diagnostic));
                }
                _ if written.is_err() => {}
                Format::Json => written = write_json(function, &mut stdout),
                Format::Dot => written = dot::function(function, functions, &mut stdout),
            }
        })
    })?;
    if format == Format::Dot {
        written = written.and_then(|()| dot::close(&mut stdout));
    }
    reporter.summary(&format!(
        "{faults} of {} {} a barrier, in {} with gc {:?}",
        counted(writes, "write"),
        if faults == 1 { "needs" } else { "need" },
        counted(functions, "function"),
        arguments.gc,
    ));
    Failure::verdict(faults == 0, written.and_then(|()| stdout.flush()))
}

fn write_json(function: Function<'_>, out: &mut impl Write) -> io::Result<()> {
    for write in function.writes() {
        let (place, reason) = (write.place(), write.reason());
        let path = write.path().iter().map(|&block| function.block_name(block));
        let object = json!({
            "file": place.file,
            "function": function.name(),
            "line": place.line,
            "needs_barrier": reason.needs_barrier(),
            "reason": reason.name(),
            "path": path.collect::<Vec<_>>(),
        });
        writeln!(out, "{object}")?;
    }
    Ok(())
}
