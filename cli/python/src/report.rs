//! What goes back to Python, as tuples in the order of the package's classes.

use std::any::Any;
use std::thread;

use irstream_engine::why::{Explanation, Step, Verdict};
use irstream_engine::{Diagnostic, Error, Note};
use pyo3::IntoPyObject;

/// The output, unless the job failed, and all that was said. A failure comes last.
pub(crate) type Outcome<T> = (Option<T>, Vec<Record>);

/// Severity, rule, message, place, function, notes and help.
#[derive(IntoPyObject)]
pub(crate) struct Record(
    String,
    &'static str,
    String,
    Option<Place>,
    Option<String>,
    Vec<(String, Place)>,
    Option<String>,
);

/// File, line and column.
type Place = (String, u64, u64);

pub(crate) fn outcome<T>(
    result: thread::Result<Result<T, Error>>,
    said: Vec<Diagnostic>,
) -> Outcome<T> {
    let mut records: Vec<_> = said.into_iter().map(Record::from).collect();
    records.push(match result {
        Ok(Ok(output)) => return (Some(output), records),
        Ok(Err(Error::Refused(diagnostic))) => Record::from(*diagnostic),
        Ok(Err(error @ Error::Usage(_))) => Record::error("usage", error.to_string()),
        Ok(Err(error @ Error::Unverified { .. })) => {
            Record::error("verification", error.to_string())
        }
        Ok(Err(error)) => Record::error("io", error.to_string()),
        Err(panic) => Record::error("internal", describe(&*panic)),
    });
    (None, records)
}

fn describe(panic: &(dyn Any + Send)) -> String {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let cause = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
    format!("this is a fault of irstream, not of its input: {cause}")
}

impl Record {
    /// An error that has no place in the input.
    fn error(rule: &'static str, message: String) -> Self {
        Self("error".into(), rule, message, None, None, Vec::new(), None)
    }
}

impl From<Diagnostic> for Record {
    fn from(diagnostic: Diagnostic) -> Self {
        let Diagnostic { severity, rule, message, place, function, notes, help, .. } = diagnostic;
        let note = |Note { message, place, .. }| (message, locate(place));
        let notes = notes.into_iter().map(note).collect();
        Self(severity.to_string(), rule, message, Some(locate(place)), function, notes, help)
    }
}

/// A name, its demangled form, and a place.
type Located = (String, Option<String>, Place);

/// The global, the verdict, each step with its cause, the place of what prevails, and the text.
#[derive(IntoPyObject)]
pub(crate) struct Answer(
    Located,
    &'static str,
    Vec<(Located, &'static str)>,
    Option<Place>,
    String,
);

impl From<Explanation> for Answer {
    fn from(explanation: Explanation) -> Self {
        let text = explanation.to_string();
        let Explanation { symbol, place, verdict, .. } = explanation;
        let global = (symbol.name, symbol.demangled, locate(place));
        let step = |Step { symbol, cause, place, .. }| {
            ((symbol.name, symbol.demangled, locate(place)), cause.name())
        };
        match verdict {
            Verdict::Kept(steps) => {
                Self(global, "kept", steps.into_iter().map(step).collect(), None, text)
            }
            Verdict::Replaced(place) => {
                Self(global, "replaced", Vec::new(), Some(locate(place)), text)
            }
            _ => Self(global, "dropped", Vec::new(), None, text),
        }
    }
}

fn locate(place: irstream_engine::Place) -> Place {
    (place.file, place.line, place.column)
}
