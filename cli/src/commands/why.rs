//! `irstream why`

use std::io::{self, BufWriter, Write};

use clap::{Arg, Args};
use irstream_engine::Place;
use irstream_engine::why::{Explanation, Step, Symbol, Verdict};
use serde_json::{Map, Value, json};

use crate::definition::Link;
use crate::outcome::{Failure, Outcome};
use crate::report::{Format, Reporter};
use crate::{progress, streams};

#[derive(Debug, Args)]
#[command(mut_args = without_output)]
#[command(after_help = "Example:\n  irstream why heavy --export main *.ll")]
pub(crate) struct Arguments {
    /// The names to explain, mangled or not
    #[arg(value_name = "GLOB")]
    pattern: String,
    #[command(flatten)]
    link: Link,
}

/// A link's command line can be given as it is, but nothing is written to its output.
fn without_output(argument: Arg) -> Arg {
    match argument.get_id().as_str() {
        "format" => argument.help("Print the answer and messages as text (default) or json"),
        "output" | "text" | "metadata_only" | "prune" | "llvm_as" | "local_names" | "stats" => {
            argument.hide(true)
        }
        _ => argument,
    }
}

pub(super) fn run(arguments: Arguments, reporter: &mut Reporter) -> Outcome {
    let Arguments { pattern, link } = arguments;
    reporter.format = link.format;
    let files = link.files();
    files.refuse_stdout()?;
    let explanations = progress::watch(&files, reporter.wants_progress(), |inputs| {
        irstream_engine::why(inputs, &[pattern], &link.options(), |it| reporter.diagnostic(it))
    })?;
    reporter.flush();
    let mut stdout = BufWriter::new(streams::stdout()?);
    let written = match link.format {
        Format::Text => write_text(&explanations, &mut stdout),
        Format::Json => {
            let matches: Value = explanations.iter().map(to_json).collect();
            writeln!(stdout, "{}", json!({ "matches": matches }))
        }
    };
    written.and_then(|()| stdout.flush()).map_err(Failure::stdout)
}

fn write_text(explanations: &[Explanation], out: &mut impl Write) -> io::Result<()> {
    let mut gap = "";
    for explanation in explanations {
        writeln!(out, "{gap}{explanation}")?;
        gap = "\n";
    }
    Ok(())
}

fn to_json(explanation: &Explanation) -> Value {
    let step = |Step { symbol, cause, place, .. }: &Step| {
        let mut object = located(symbol, place);
        object.insert("cause".into(), cause.name().into());
        Value::from(object)
    };
    let (verdict, chain, prevailing) = match &explanation.verdict {
        Verdict::Kept(steps) => ("kept", &steps[..], None),
        Verdict::Replaced(place) => ("replaced", &[][..], Some(place)),
        _ => ("dropped", &[][..], None),
    };
    let mut object = located(&explanation.symbol, &explanation.place);
    object.insert("verdict".into(), verdict.into());
    object.insert("chain".into(), chain.iter().map(step).collect());
    object.insert("prevailing".into(), prevailing.map(fields_of).into());
    object.into()
}

fn located(symbol: &Symbol, place: &Place) -> Map<String, Value> {
    let mut object = Map::new();
    object.insert("name".into(), symbol.name.clone().into());
    object.insert("demangled".into(), symbol.demangled.clone().into());
    object.extend(fields_of(place));
    object
}

fn fields_of(place: &Place) -> Map<String, Value> {
    let fields =
        [("file", json!(place.file)), ("line", json!(place.line)), ("column", json!(place.column))];
    fields.into_iter().map(|(name, value)| (name.into(), value)).collect()
}
