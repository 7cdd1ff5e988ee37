//! Keeps the text that waits for the end of the input, and emits it then.

use std::ops::Range;

use irstream_grammar::{Span, lex};

use super::slice::Emitted;
use super::{head, late, lines, locations, nodes};
use crate::link::plan::{Ending, EntryId, HeadEdit, Step};
use crate::report::Result;
use crate::text::buffer::{Buffer, Chunks};
use crate::text::key::Key;
use crate::text::spill::{Loaded, Spill, Store};

/// What one slice held.
struct Batch {
    module: u32,
    text: Stored,
}

enum Stored {
    Kept(Range<usize>),
    Spilled(Store),
}

impl Stored {
    fn len(&self) -> usize {
        match self {
            Self::Kept(range) => range.len(),
            Self::Spilled(store) => store.len(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Finisher {
    /// How many bytes may stay in memory.
    budget: usize,
    kept: Buffer,
    spill: Spill,
    batches: Vec<Batch>,
    /// By entry: its batch, and its place there.
    entries: Vec<(u32, Span)>,
    /// Each batch of nodes, with the id and the length of each in four bytes apiece.
    /// With them comes a range that has all of those ids.
    nodes: Vec<(Batch, Stored, Range<usize>)>,
}

impl Finisher {
    pub(crate) fn new(budget: usize) -> Self {
        Self { budget, ..Self::default() }
    }

    /// Takes what `emitted`, which is of `module`, has held.
    pub(crate) fn keep(&mut self, module: u32, emitted: &Emitted) -> Result<()> {
        let Emitted { held: (text, entries), nodes: (node_text, nodes), .. } = emitted;
        let mut start = 0;
        for &(entry, length) in entries {
            self.entries.resize(self.entries.len().max(entry.index() + 1), Default::default());
            self.entries[entry.index()] =
                (self.batches.len() as u32, Span::new(start, start + length as usize));
            start += length as usize;
        }
        if !entries.is_empty() {
            let text = self.store(text)?;
            self.batches.push(Batch { module, text });
        }
        if !nodes.is_empty() {
            let text = self.store(node_text)?;
            let index =
                nodes.iter().flat_map(|&(id, length)| [id, length]).flat_map(u32::to_ne_bytes);
            let index = self.store(&Vec::from_iter(index))?;
            let ids = nodes.iter().map(|&(id, _)| id as usize);
            let range = ids.clone().min().unwrap_or(0)..ids.max().unwrap_or(0) + 1;
            self.nodes.push((Batch { module, text }, index, range));
        }
        Ok(())
    }

    fn store(&mut self, text: &[u8]) -> Result<Stored> {
        let range = self.kept.len()..self.kept.len() + text.len();
        if range.end > self.budget {
            return self.spill.append(text).map(Stored::Spilled);
        }
        self.kept.accumulate(text, self.budget);
        Ok(Stored::Kept(range))
    }

    /// The `part` of `stored`, or else all of it.
    fn load<'a>(
        &'a self,
        stored: &'a Stored,
        part: Option<Span>,
        chunks: &Chunks,
    ) -> Result<Loaded<'a>> {
        let part = part.map_or(0..stored.len(), Span::range);
        match stored {
            Stored::Kept(range) => Ok(Loaded::Borrowed(&self.kept[range.clone()][part])),
            Stored::Spilled(store) => store.load(part, |size| chunks.buffer(size)),
        }
    }

    /// Gives `visit` the module, the id and the text of each held node that is `wanted`.
    pub(super) fn each_node(
        &self,
        wanted: &[bool],
        chunks: &Chunks,
        mut visit: impl FnMut(u32, u32, &[u8]),
    ) -> Result<()> {
        for (Batch { module, text }, index, ids) in &self.nodes {
            if !wanted[ids.clone()].contains(&true) {
                continue;
            }
            let index = self.load(index, None, chunks)?;
            let text = self.load(text, None, chunks)?;
            for (id, span) in places_of_nodes(&index).filter(|&(id, _)| wanted[id as usize]) {
                visit(*module, id, &text[span]);
            }
        }
        Ok(())
    }

    /// Hands the text of `ending` to `write`, a piece at a time.
    pub(crate) fn finish(
        &self,
        ending: &Ending,
        chunks: &Chunks,
        write: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let cursor = Cursor::new(self, chunks);
        let mut writer = Writer { ending, write, cursor, run: None, scratch: Buffer::default() };
        for (place, step) in ending.steps.iter().enumerate() {
            match step {
                Step::Entry(entry, edit) => {
                    let next = ending.steps.get(place + 1).and_then(Step::entry);
                    writer.entry(*entry, edit.as_deref(), next)?;
                }
                Step::Line(line) => {
                    writer.end_run()?;
                    writer.scratch.truncate(0);
                    lines::write(line, &ending.late, &mut writer.scratch);
                    (writer.write)(&writer.scratch)?;
                }
                Step::HeldNodes => writer.nodes()?,
            }
        }
        writer.end_run()
    }
}

/// The id of each node in a batch that has this `index`, and its place in the text.
fn places_of_nodes(index: &[u8]) -> impl Iterator<Item = (u32, Span)> {
    index.as_chunks::<4>().0.as_chunks::<2>().0.iter().scan(0, |start, node| {
        let [id, length] = node.map(u32::from_ne_bytes);
        let span = Span::new(*start, *start + length as usize);
        *start = span.end();
        Some((id, span))
    })
}

/// Reads held entries. Most come in the order in which they were held, a batch at a time.
pub(super) struct Cursor<'a> {
    finisher: &'a Finisher,
    chunks: &'a Chunks,
    /// The batch that was read last.
    loaded: Option<(u32, Loaded<'a>)>,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(finisher: &'a Finisher, chunks: &'a Chunks) -> Self {
        Self { finisher, chunks, loaded: None }
    }

    /// The text of the batch `index`, if that is the one in hand.
    fn batch(&self, index: u32) -> Option<&[u8]> {
        self.loaded.as_ref().filter(|(loaded, _)| *loaded == index).map(|(_, text)| &text[..])
    }

    /// The module and the text of `entry`. Its whole batch is read only if that is free, or if the
    /// `next` entry to be asked for is its neighbour.
    pub(super) fn entry(
        &mut self,
        entry: EntryId,
        next: Option<EntryId>,
    ) -> Result<(u32, Loaded<'_>)> {
        let Finisher { entries, batches, .. } = self.finisher;
        let (index, span) = entries[entry.index()];
        let Batch { module, text: stored } = &batches[index as usize];
        let is_neighbour = |next: EntryId| {
            let (other, following) = entries[next.index()];
            other == index && following.start() == span.end()
        };
        let is_worth_reading = matches!(stored, Stored::Kept(_)) || next.is_some_and(is_neighbour);
        if self.batch(index).is_none() && is_worth_reading {
            self.loaded = Some((index, self.finisher.load(stored, None, self.chunks)?));
        }
        let text = match self.batch(index) {
            Some(text) => Loaded::Borrowed(&text[span]),
            None => self.finisher.load(stored, Some(span), self.chunks)?,
        };
        Ok((*module, text))
    }
}

/// Appends the global `entity` to `out`, with `edit` made. `body_of` gives the body of a named type.
pub(super) fn edited<'b>(
    entity: &[u8],
    edit: &HeadEdit,
    body_of: &dyn Fn(&Key) -> Option<&'b [u8]>,
    out: &mut Buffer,
) {
    let start = out.len();
    if edit.becomes_declaration
        && let Some(declaration) = head::declaration(entity, edit.attachments, body_of)
    {
        out.push(&declaration);
        out.push(b"\n");
    } else if edit.adds_locations {
        out.push(&locations::added(entity).apply(entity));
    } else {
        out.push(entity);
    }
    head::apply(edit, out, start);
}

struct Writer<'a> {
    ending: &'a Ending,
    write: &'a mut dyn FnMut(&[u8]) -> Result<()>,
    cursor: Cursor<'a>,
    /// Neighbours in the cursor's batch that are written as they were held, as nearly all are.
    run: Option<Span>,
    scratch: Buffer,
}

impl Writer<'_> {
    fn entry(
        &mut self,
        entry: EntryId,
        edit: Option<&HeadEdit>,
        next: Option<EntryId>,
    ) -> Result<()> {
        let finisher = self.cursor.finisher;
        let (index, span) = finisher.entries[entry.index()];
        let late = &self.ending.late;
        let is_unchanged =
            edit.is_none() && !late.may_change(finisher.batches[index as usize].module);
        if is_unchanged && self.cursor.batch(index).is_some() {
            if self.run.is_some_and(|run| run.end() != span.start()) {
                self.end_run()?;
            }
            self.run = Some(self.run.unwrap_or(span).to(span));
            return Ok(());
        }
        self.end_run()?;
        let (module, text) = self.cursor.entry(entry, next)?;
        let text = late::revised(&text, module, late)?;
        let Some(edit) = edit else { return (self.write)(&text) };
        let (comments, entity) = text.split_at(text.len() - lex::skip_trivia(&text).len());
        self.scratch.truncate(0);
        self.scratch.push(comments);
        edited(entity, edit, &|_| None, &mut self.scratch);
        (self.write)(&self.scratch)
    }

    fn end_run(&mut self) -> Result<()> {
        match self.run.take().zip(self.cursor.loaded.as_ref()) {
            Some((run, (_, text))) => (self.write)(&text[run]),
            None => Ok(()),
        }
    }

    fn nodes(&mut self) -> Result<()> {
        self.end_run()?;
        let Ending { live_nodes, node_owners, node_edits, late, steps: _ } = self.ending;
        let Cursor { finisher, chunks, loaded: _ } = self.cursor;
        for (Batch { module, text }, index, _) in &finisher.nodes {
            let index = finisher.load(index, None, chunks)?;
            let text = finisher.load(text, None, chunks)?;
            let mut write = |text: &[u8]| (self.write)(&late::respelled(text, *module, late));
            // The nodes from here on are written as they are, once one comes that is not.
            let mut copied = 0;
            for (id, span) in places_of_nodes(&index) {
                let stays = live_nodes.get(id as usize) != Some(&false)
                    && node_owners.get(&id).is_none_or(|owner| owner == module);
                let edit = node_edits.get(&id);
                if stays && edit.is_none() {
                    continue;
                }
                write(&text[copied..span.start()])?;
                copied = span.end();
                if let Some(edit) = edit.filter(|_| stays) {
                    write(&nodes::edited(&text[span], edit))?;
                }
            }
            write(&text[copied..])?;
        }
        Ok(())
    }
}
