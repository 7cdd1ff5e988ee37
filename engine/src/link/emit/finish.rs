//! Keeps the text that waits for the end of the input, and emits it then.

use irstream_grammar::{Span, lex};

use super::slice::Emitted;
use super::{head, late, lines, nodes};
use crate::link::plan::{Ending, EntryId, HeadEdit, Step};
use crate::report::Result;
use crate::text::buffer::{BLOCK_BYTES, Buffer, Chunks};
use crate::text::spill::{Loaded, Spill, Store};

/// What one slice held.
struct Batch {
    module: u32,
    store: Store,
}

pub(crate) struct Finisher {
    /// How many more bytes may stay in memory.
    budget: usize,
    spill: Spill,
    batches: Vec<Batch>,
    /// By entry: its batch, and its place there.
    entries: Vec<(u32, Span)>,
    /// Each batch of nodes, with the id and the length of each in four bytes apiece.
    nodes: Vec<(Batch, Store)>,
}

impl Finisher {
    pub(crate) fn new(budget: usize) -> Self {
        Self {
            budget,
            spill: Spill::default(),
            batches: Vec::new(),
            entries: Vec::new(),
            nodes: Vec::new(),
        }
    }

    /// Takes what `emitted`, which is of `module`, has held.
    pub(crate) fn keep(&mut self, module: u32, emitted: &mut Emitted) -> Result<()> {
        let ((text, entries), (node_text, nodes)) =
            (std::mem::take(&mut emitted.held), std::mem::take(&mut emitted.nodes));
        let mut start = 0;
        for &(entry, length) in &entries {
            self.entries.resize(self.entries.len().max(entry.index() + 1), Default::default());
            self.entries[entry.index()] =
                (self.batches.len() as u32, Span::new(start, start + length as usize));
            start += length as usize;
        }
        if !entries.is_empty() {
            let store = self.store(text)?;
            self.batches.push(Batch { module, store });
        }
        if !nodes.is_empty() {
            let store = self.store(node_text)?;
            let index =
                nodes.iter().flat_map(|&(id, length)| [id, length]).flat_map(u32::to_ne_bytes);
            let index = self.store(Vec::from_iter(index).into())?;
            self.nodes.push((Batch { module, store }, index));
        }
        Ok(())
    }

    fn store(&mut self, text: Buffer) -> Result<Store> {
        let Some(left) = self.budget.checked_sub(text.len()) else {
            return self.spill.append(&text);
        };
        self.budget = left;
        Ok(Store::Memory(text.fitted()))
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
        let Batch { module, store } = &self.finisher.batches[index as usize];
        let is_loaded = self.loaded.as_ref().is_some_and(|(loaded, _)| *loaded == index);
        if !is_loaded || edit.is_some() || self.run.is_some_and(|run| run.end() != span.start()) {
            self.end_run()?;
        }
        // The variables of sections come in no order, and are not worth a whole batch each.
        let is_next = self.loaded.as_ref().is_none_or(|(loaded, _)| index > *loaded);
        if !is_loaded && (is_next || store.memory() > 0) {
            self.loaded = Some((
                index,
                store.load(0..store.len(), |size| self.chunks.buffer(size.max(BLOCK_BYTES)))?,
            ));
        }
        let text = match &self.loaded {
            Some((loaded, _))
                if *loaded == index && edit.is_none() && !self.ending.late.may_change(*module) =>
            {
                self.run = Some(self.run.unwrap_or(span).to(span));
                return Ok(());
            }
            Some((loaded, text)) if *loaded == index => Loaded::Borrowed(&text[span]),
            _ => store.load(span.range(), |_| Buffer::default())?,
        };
        let text = late::revised(&text, *module, &self.ending.late)?;
        let Some(edit) = edit else { return (self.write)(&text) };
        let start = text.len() - lex::skip_trivia(&text).len();
        self.scratch.truncate(0);
        match edit.becomes_declaration.then(|| head::declaration(&text[start..])).flatten() {
            Some(declaration) => [&text[..start], &declaration, b"\n"]
                .iter()
                .for_each(|part| self.scratch.push(part)),
            None => self.scratch.push(&text),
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
        for (Batch { module, store }, index) in &self.finisher.nodes {
            let index = index.load(0..index.len(), |_| Buffer::default())?;
            let text =
                store.load(0..store.len(), |size| self.chunks.buffer(size.max(BLOCK_BYTES)))?;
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
