//! What goes back to Python, as tuples in the order of the package's classes.

use std::any::Any;
use std::thread;

use irstream_engine::{Diagnostic, Error, Note};
use pyo3::IntoPyObject;

/// The output, unless the job failed, and all that was said. A failure comes last.
#[derive(IntoPyObject)]
pub(crate) struct Outcome(Option<Vec<u8>>, Vec<Record>);

/// Severity, rule, message, place, function, notes and help.
#[derive(IntoPyObject)]
struct Record(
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

impl Outcome {
    pub(crate) fn new(
        result: thread::Result<Result<Vec<u8>, Error>>,
        said: Vec<Diagnostic>,
    ) -> Self {
        let mut records: Vec<_> = said.into_iter().map(Record::from).collect();
        records.push(match result {
            Ok(Ok(output)) => return Self(Some(output), records),
            Ok(Err(Error::Refused(diagnostic))) => Record::from(*diagnostic),
            Ok(Err(error @ Error::Usage(_))) => Record::error("usage", error.to_string()),
            Ok(Err(error @ Error::Unverified { .. })) => {
                Record::error("verification", error.to_string())
            }
            Ok(Err(error)) => Record::error("io", error.to_string()),
            Err(panic) => Record::error("internal", describe(&*panic)),
        });
        Self(None, records)
    }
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
        let locate = |place: irstream_engine::Place| (place.file, place.line, place.column);
        let note = |Note { message, place, .. }| (message, locate(place));
        let notes = notes.into_iter().map(note).collect();
        Self(severity.to_string(), rule, message, Some(locate(place)), function, notes, help)
    }
}
