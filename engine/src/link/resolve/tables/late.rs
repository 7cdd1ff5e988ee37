//! The changes that later modules make to text which was already emitted.

use std::ops::RangeInclusive;

use crate::link::plan::{Change, LateEdits, NameEdit};
use crate::text::key::Key;

#[derive(Debug, Default)]
pub(crate) struct Late {
    pub(crate) edits: LateEdits,
    /// Whether text goes out as it is written.
    pub(crate) is_streaming: bool,
    /// The latest module whose text has gone out, or 0.
    pub(crate) last_streamed: u32,
}

impl Late {
    /// Changes the uses or the head of `name` in the text of `modules`.
    ///
    /// If the change `is_in_written_text` and that has streamed out, only held text gets it, and this
    /// returns `false`. The caller must then refuse the input, unless the change is needless.
    #[must_use]
    pub(crate) fn add(
        &mut self,
        name: &Key,
        modules: RangeInclusive<u32>,
        change: Change,
        is_in_written_text: bool,
    ) -> bool {
        let has_gone = is_in_written_text && *modules.start() <= self.last_streamed;
        self.edits.touches_draft |= is_in_written_text && !has_gone;
        let id = self.edits.names.intern(name);
        self.edits.names[id].push(NameEdit { modules, change });
        !has_gone
    }

    /// The edits of a run that had this many `modules`.
    pub(crate) fn finish(&mut self, modules: usize) -> LateEdits {
        let mut edits = std::mem::take(&mut self.edits);
        // Each range adds one from its start, and takes it away again after its end.
        let mut steps = vec![0i64; modules + 2];
        let by_name =
            edits.names.ids().flat_map(|id| &edits.names[id]).map(|edit| edit.modules.clone());
        for range in by_name.chain(edits.layout.iter().map(|late| 1..=late.module - 1)) {
            steps[*range.start() as usize] += 1;
            steps[*range.end() as usize + 1] -= 1;
        }
        let running = |sum: &mut i64, step| {
            *sum += step;
            Some(*sum > 0)
        };
        edits.modules = steps.into_iter().scan(0, running).collect();
        edits
    }
}
