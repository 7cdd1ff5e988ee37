//! Keeps the text that waits for the end of the input, and emits it then.

use std::ops::Range;

use irstream_grammar::{Span, lex};

use super::slice::Emitted;
use super::{head, late, lines, locations, nodes};
use crate::link::plan::{Ending, EntryId, HeadEdit, Step};
use crate::report::Result;
use crate::text::buffer::{Buffer, Chunks};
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
    nodes: Vec<(Batch, Stored)>,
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
            self.nodes.push((Batch { module, text }, index));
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

    /// Hands the text of `ending` to `write`, a piece at a time.
    pub(crate) fn finish(
        &self,
        ending: &Ending,
        chunks: &Chunks,
        write: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut writer = Writer {
            finisher: self,
            ending,
            chunks,
            write,
            loaded: None,
            run: None,
            scratch: Buffer::default(),
        };
        for step in &ending.steps {
            match step {
                Step::Entry(entry, edit) => writer.entry(*entry, edit.as_deref())?,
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

struct Writer<'a> {
    finisher: &'a Finisher,
    ending: &'a Ending,
    chunks: &'a Chunks,
    write: &'a mut dyn FnMut(&[u8]) -> Result<()>,
    /// The batch that was read last.
    loaded: Option<(u32, Loaded<'a>)>,
    /// Neighbours in that batch that are written as they were held, as nearly all are.
    run: Option<Span>,
    scratch: Buffer,
}

impl Writer<'_> {
    fn entry(&mut self, entry: EntryId, edit: Option<&HeadEdit>) -> Result<()> {
        let (index, span) = self.finisher.entries[entry.index()];
        let Batch { module, text: stored } = &self.finisher.batches[index as usize];
        let is_loaded = self.loaded.as_ref().is_some_and(|(loaded, _)| *loaded == index);
        if !is_loaded || edit.is_some() || self.run.is_some_and(|run| run.end() != span.start()) {
            self.end_run()?;
        }
        // The variables of sections come in no order, and are not worth a whole batch each.
        let is_next = self.loaded.as_ref().is_none_or(|(loaded, _)| index > *loaded);
        if !is_loaded && (is_next || matches!(stored, Stored::Kept(_))) {
            self.loaded = Some((index, self.finisher.load(stored, None, self.chunks)?));
        }
        let text = match &self.loaded {
            Some((loaded, _))
                if *loaded == index && edit.is_none() && !self.ending.late.may_change(*module) =>
            {
                self.run = Some(self.run.unwrap_or(span).to(span));
                return Ok(());
            }
            Some((loaded, text)) if *loaded == index => Loaded::Borrowed(&text[span]),
            _ => self.finisher.load(stored, Some(span), self.chunks)?,
        };
        let text = late::revised(&text, *module, &self.ending.late)?;
        let Some(edit) = edit else { return (self.write)(&text) };
        let start = text.len() - lex::skip_trivia(&text).len();
        self.scratch.truncate(0);
        self.scratch.push(&text[..start]);
        let entity = &text[start..];
        if edit.becomes_declaration
            && let Some(declaration) = head::declaration(entity, &|_| None)
        {
            self.scratch.push(&declaration);
            self.scratch.push(b"\n");
        } else if edit.adds_locations {
            self.scratch.push(&locations::added(entity).apply(entity));
        } else {
            self.scratch.push(entity);
        }
        head::apply(edit, &mut self.scratch, start);
        (self.write)(&self.scratch)
    }

    fn end_run(&mut self) -> Result<()> {
        self.run
            .take()
            .zip(self.loaded.as_ref())
            .map_or(Ok(()), |(run, (_, text))| (self.write)(&text[run]))
    }

    fn nodes(&mut self) -> Result<()> {
        self.end_run()?;
        let Ending { live_nodes, node_owners, node_edits, late, .. } = self.ending;
        for (Batch { module, text }, index) in &self.finisher.nodes {
            let index = self.finisher.load(index, None, self.chunks)?;
            let text = self.finisher.load(text, None, self.chunks)?;
            let mut write = |text: &[u8]| (self.write)(&late::respelled(text, *module, late));
            // The nodes from `copied` up to `start` are written as they are.
            let (mut copied, mut start) = (0, 0);
            for node in index.as_chunks::<4>().0.as_chunks::<2>().0 {
                let [id, length] = node.map(u32::from_ne_bytes);
                let end = start + length as usize;
                let stays = live_nodes.get(id as usize) != Some(&false)
                    && node_owners.get(&id).is_none_or(|owner| owner == module);
                if !stays || node_edits.contains_key(&id) {
                    write(&text[std::mem::replace(&mut copied, end)..start])?;
                    node_edits
                        .get(&id)
                        .filter(|_| stays)
                        .map_or(Ok(()), |edit| write(&nodes::edited(&text[start..end], edit)))?;
                }
                start = end;
            }
            write(&text[copied..])?;
        }
        Ok(())
    }
}
