//! Emits a run of nodes, of which some may be dropped, edited or held.

use irstream_grammar::Span;
use irstream_grammar::outline::{Nodes, nodes};

use super::{Emitter, Sink};
use crate::input::Item;
use crate::link::emit::nodes::edited;
use crate::link::plan::{HeldNodes, NodeEdit};
use crate::report::Result;

impl Emitter<'_> {
    pub(super) fn nodes(&mut self, run: &Nodes, item: &Item, extent: Span) -> Result<()> {
        let plan = &self.plan.nodes;
        let text = self.text;
        let holds_some = run.has_assign_ids && plan.held == HeldNodes::AssignIds;
        let Some(table) = &plan.table else {
            return if holds_some {
                self.hold_assign_ids(run, item, extent)
            } else {
                self.plain(extent, Sink::Output)
            };
        };
        let first = plan.ids.get(run.first).unwrap_or_default() as usize;
        let kept = &table.is_kept[first..][..run.count as usize];
        if !kept.contains(&true) {
            return Ok(());
        }
        let line_ends =
            memchr::memchr_iter(b'\n', &text[item.span]).map(|end| item.span.start() + end + 1);
        let mut start = extent.start();
        let ids = &table.ids[first..][..kept.len()];
        let searched = if holds_some { &text[item.span] } else { &[] };
        let mut assign_ids =
            nodes::assign_ids(searched, run).map(|(id, _)| (id - run.first) as usize).peekable();
        // The lines from this offset on, with these indexes, are held and have no edit.
        let mut waiting = (start, 0..0);
        for (index, end) in line_ends.take(kept.len() - 1).chain([extent.end()]).enumerate() {
            let line = Span::new(std::mem::replace(&mut start, end), end);
            let edit = kept[index].then(|| plan.edits.get(&ids[index])).flatten();
            // The first node has the comments before the run, and the last what follows it.
            let is_inner = index > 0 && index + 1 < kept.len();
            if kept[index] && edit.is_none() && is_inner && plan.held == HeldNodes::All {
                waiting.1.end += 1;
                continue;
            }
            let (from, indexes) = std::mem::replace(&mut waiting, (end, index + 1..index + 1));
            self.hold_lines(Span::new(from, line.start()), &ids[indexes])?;
            let is_assign_id = assign_ids.next_if_eq(&index).is_some();
            let is_held = is_assign_id || plan.held == HeldNodes::All;
            let sink = if is_held { Sink::Node(ids[index]) } else { Sink::Output };
            match edit {
                Some(edit) => {
                    self.emit(line, self.job(line), sink, None)?;
                    self.edit_latest(edit, sink);
                }
                None if kept[index] => self.plain(line, sink)?,
                None => {}
            }
        }
        Ok(())
    }

    /// Edits the node that has just gone to `sink`.
    fn edit_latest(&mut self, edit: &NodeEdit, sink: Sink) {
        let out = match sink {
            Sink::Node(_) => self.held_nodes.get_or_insert_default(),
            _ => &mut self.emitted.text,
        };
        let text = edited(&out[self.latest..], edit);
        out.splice(self.latest..out.len(), &text);
        if let Some((_, length)) = self.emitted.nodes.1.last_mut().filter(|_| sink != Sink::Output)
        {
            *length = text.len() as u32;
        }
    }

    /// Holds the nodes `ids`, which are the lines at `span`. Patching them as one is much faster.
    fn hold_lines(&mut self, span: Span, ids: &[u32]) -> Result<()> {
        let Some(&first) = ids.first() else { return Ok(()) };
        self.emit(span, self.job(span), Sink::Node(first), None)?;
        let lengths = &mut self.emitted.nodes.1;
        let held = self.held_nodes.as_deref().unwrap_or_default();
        let all = lengths.pop().map_or(0, |(_, length)| length as usize);
        // Patching adds no line here: only a cast could, and a run of nodes names no global.
        let mut start = 0;
        for (&id, end) in ids.iter().zip(memchr::memchr_iter(b'\n', &held[held.len() - all..])) {
            lengths.push((id, (end + 1 - std::mem::replace(&mut start, end + 1)) as u32));
        }
        Ok(())
    }

    /// Writes a run of nodes, but for those that are a `!DIAssignID`.
    fn hold_assign_ids(&mut self, run: &Nodes, item: &Item, extent: Span) -> Result<()> {
        let mut start = extent.start();
        for (old, line) in nodes::assign_ids(&self.text[item.span], run) {
            // The first node takes the comments before the run along, and the last what follows it.
            let from = if old == run.first { start } else { item.span.start() + line.start() };
            let is_last = line.end() == item.span.len();
            let end = if is_last { extent.end() } else { item.span.start() + line.end() };
            if start < from {
                self.plain(Span::new(start, from), Sink::Output)?;
            }
            let id = self.plan.nodes.get(old).unwrap_or_default();
            self.plain(Span::new(from, end), Sink::Node(id))?;
            start = end;
        }
        if start == extent.end() {
            Ok(())
        } else {
            self.plain(Span::new(start, extent.end()), Sink::Output)
        }
    }
}
