//! `irstream size`.

use std::io::{self, BufWriter, Write};

use irstream_engine::printable;
use irstream_engine::size::{self, Definition, Sizes};
use serde_json::json;

use crate::definition::Files;
use crate::outcome::{Failure, Outcome};
use crate::report::{Format, Reporter, counted};
use crate::{progress, streams};

/// How many definitions a table shows unless it is told otherwise.
const ROWS: usize = 20;
const BAR_WIDTH: usize = 12;

#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    files: Files,
    /// Show the N largest definitions [default: 20 in a table, all in json]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// json prints one object, on standard output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(super) fn run(arguments: &Arguments, reporter: &mut Reporter) -> Outcome {
    reporter.format = arguments.format;
    arguments.files.refuse_stdout()?;
    let sizes = progress::watch(&arguments.files, reporter.wants_progress(), |inputs| {
        size::measure(inputs, |warning| reporter.diagnostic(warning))
    })?;
    let mut stdout = BufWriter::new(streams::stdout()?);
    let written = match arguments.format {
        Format::Text => write_table(&sizes, arguments.top.unwrap_or(ROWS), &mut stdout),
        Format::Json => write_json(&sizes, arguments.top.unwrap_or(usize::MAX), &mut stdout),
    };
    written.and_then(|()| stdout.flush()).map_err(Failure::stdout)
}

fn write_table(sizes: &Sizes, top: usize, out: &mut impl Write) -> io::Result<()> {
    let total = sizes.bytes();
    let width = total.to_string().len().max("bytes".len());
    // A share is one of all the text. A bar is drawn against `longest`, so that small rows differ.
    let figures = |bytes: u64, longest: u64| {
        let share = 100.0 * bytes as f64 / total.max(1) as f64;
        format!("{bytes:>width$}  {share:5.1}%  {:BAR_WIDTH$}", bar(bytes, longest))
    };
    let heading = format!("{:>width$}   share  {:BAR_WIDTH$}", "bytes", "");

    writeln!(out, "{heading}  part")?;
    let Sizes { code, data, debug_info, other, .. } = *sizes;
    for (bytes, part) in
        [(code, "code"), (data, "data"), (debug_info, "debug info"), (other, "other")]
    {
        writeln!(out, "{}  {part}", figures(bytes, total))?;
    }
    writeln!(out, "{}  in {}", figures(total, 0), counted(sizes.modules as usize, "module"))?;

    let (shown, rest) = sizes.definitions.split_at(top.min(sizes.definitions.len()));
    let Some(largest) = shown.first() else { return Ok(()) };
    writeln!(out, "\n{heading}  instances  kind  definition")?;
    for Definition { name, kind, bytes, instances, .. } in shown {
        let (figures, kind) = (figures(*bytes, largest.bytes), kind.name());
        writeln!(out, "{figures}  {instances:9}  {kind}  {}", printable(name))?;
    }
    if !rest.is_empty() {
        let figures = figures(rest.iter().map(|each| each.bytes).sum(), 0);
        let instances: u64 = rest.iter().map(|each| each.instances).sum();
        writeln!(out, "{figures}  {instances:9}        and {} more", rest.len())?;
    }
    Ok(())
}

/// A bar that `longest` would fill, in eighths of a character. With a `longest` of 0 it is empty.
fn bar(bytes: u64, longest: u64) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (bytes * 8 * BAR_WIDTH as u64).checked_div(longest).unwrap_or(0) as usize;
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}

fn write_json(sizes: &Sizes, top: usize, out: &mut impl Write) -> io::Result<()> {
    let definition = |Definition { name, kind, bytes, instances, .. }: &Definition| json!({ "name": name, "kind": kind.name(), "bytes": bytes, "instances": instances });
    let object = json!({
        "modules": sizes.modules,
        "bytes": sizes.bytes(),
        "code": sizes.code,
        "data": sizes.data,
        "debug_info": sizes.debug_info,
        "other": sizes.other,
        "definitions": Vec::from_iter(sizes.definitions.iter().take(top).map(definition)),
    });
    writeln!(out, "{object}")
}
