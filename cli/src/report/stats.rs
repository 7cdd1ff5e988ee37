//! `--stats`.

use irstream_engine::{KeptObject, Stats, UncutModule, printable};
use serde_json::{Map, Value, json};

pub(super) fn text(stats: &Stats) -> String {
    let digits = stats.counters.iter().map(|counter| counter.value.to_string().len());
    let width = digits.max().unwrap_or(0);
    let counts = stats.counters.iter().map(|c| format!("{:>width$}  {}", c.value, c.label));
    let kept =
        stats.kept_objects.iter().map(|KeptObject { name, function, reason, place, .. }| {
            let function = function.as_ref().map(|name| format!(" in @{name}")).unwrap_or_default();
            printable(&format!("{place}: kept {name}{function}: {reason}"))
        });
    let uncut = stats.uncut_modules.iter().map(|UncutModule { place, reason, .. }| {
        printable(&format!("{place}: this module stays in one part: {reason}"))
    });
    counts.chain(kept).chain(uncut).collect::<Vec<_>>().join("\n")
}

pub(super) fn json(stats: &Stats) -> Value {
    let kept = |KeptObject { name, function, reason, place, .. }: &KeptObject| {
        json!({
            "name": name,
            "function": function,
            "reason": reason,
            "file": place.file,
            "line": place.line,
        })
    };
    let counts = stats.counters.iter().map(|counter| (counter.key.into(), counter.value.into()));
    let mut object: Map<String, Value> = counts.collect();
    object.insert("kept_objects".into(), stats.kept_objects.iter().map(kept).collect());
    if stats.get("parts") > 0 {
        let uncut = |UncutModule { place, reason, .. }: &UncutModule| json!({ "reason": reason, "file": place.file, "line": place.line });
        object.insert("uncut_modules".into(), stats.uncut_modules.iter().map(uncut).collect());
    }
    object.into()
}
