//! Diagnostics for programs. A field that was released is never removed or changed.

use irstream_engine::{Diagnostic, Note};
use serde_json::{Value, json};

pub(crate) fn diagnostic(diagnostic: &Diagnostic) -> Value {
    let note = |Note { place, message, .. }: &Note| json!({ "file": place.file, "line": place.line, "column": place.column, "message": message });
    json!({
        "severity": diagnostic.severity.to_string(),
        "rule": diagnostic.rule,
        "file": diagnostic.place.file,
        "line": diagnostic.place.line,
        "column": diagnostic.place.column,
        "function": diagnostic.function,
        "message": diagnostic.message,
        "notes": diagnostic.notes.iter().map(note).collect::<Value>(),
        "help": diagnostic.help,
    })
}

/// An error with no place, in the same shape.
pub(super) fn error(rule: &str, message: &str) -> Value {
    json!({
        "severity": "error",
        "rule": rule,
        "file": null,
        "line": null,
        "column": null,
        "function": null,
        "message": message,
        "notes": [],
        "help": null,
    })
}
