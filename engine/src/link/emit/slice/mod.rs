//! Emits the items of one slice: each is written, held or dropped.

mod runs;

use std::borrow::Cow;

use irstream_grammar::Span;
use irstream_grammar::outline::uses;
use irstream_grammar::scan::{self, Locals, Sigils, Site, SiteKind};

use super::debug_form::Conversions;
use super::patch::{Job, Patcher};
use super::{body, head, lines};
use crate::input::{Head, Item, ItemId, Kind, Naming, Slice, undefined_node};
use crate::link::plan::{Edit, EntryId, Fate, HeadEdit, LateEdits, Plan, Style};
use crate::report::{Error, Result};
use crate::text::buffer::{Buffer, Chunks};

/// What became of one slice.
#[derive(Default)]
pub(crate) struct Emitted {
    /// What is written at once.
    pub(crate) text: Buffer,
    /// The text of the entries that are held, and each one's id and length.
    pub(crate) held: (Buffer, Vec<(EntryId, u32)>),
    /// The same for the nodes that are written at the very end.
    pub(crate) nodes: (Buffer, Vec<(u32, u32)>),
    pub(crate) conversions: Conversions,
}

/// `naming` is that of the slice's module, for an error to point into.
pub(crate) fn slice(
    plan: &Plan,
    slice: &Slice,
    naming: &Naming,
    chunks: &Chunks,
) -> Result<Emitted> {
    let fates = &plan.fates[slice.first as usize..][..slice.items().len()];
    let is_gone = matches!(plan.style, Style::Merged | Style::Selected)
        && fates.iter().all(|&fate| fate == Fate::Drop)
        && slice.numbered().all(|(id, _)| id > 0 && !plan.copies.contains_key(&id));
    if is_gone {
        return Ok(Emitted::default());
    }
    let text = slice.load(chunks)?;
    let writes_any = fates.contains(&Fate::Write);
    let size = slice.span().len() + slice.span().len() / 8 + 512;
    let emitted =
        Emitted { text: chunks.buffer(if writes_any { size } else { 0 }), ..Emitted::default() };
    let mut emitter = Emitter {
        plan,
        slice,
        naming,
        chunks,
        text: &text,
        patcher: Patcher::new(plan),
        emitted,
        held: None,
        held_nodes: None,
        run: None,
        latest: 0,
    };
    if slice.first == 0 {
        plan.preamble
            .iter()
            .for_each(|line| lines::write(line, &LateEdits::default(), &mut emitter.emitted.text));
    }
    slice.numbered().try_for_each(|(id, item)| emitter.item(id, item))?;
    emitter.end_run()?;
    let Emitter { mut emitted, held, held_nodes, .. } = emitter;
    emitted.held.0 = held.unwrap_or_default();
    emitted.nodes.0 = held_nodes.unwrap_or_default();
    Ok(emitted)
}

struct Emitter<'a> {
    plan: &'a Plan,
    slice: &'a Slice,
    naming: &'a Naming,
    chunks: &'a Chunks,
    text: &'a [u8],
    patcher: Patcher<'a>,
    emitted: Emitted,
    held: Option<Buffer>,
    held_nodes: Option<Buffer>,
    /// Neighbours that are written with no edit. They are patched as one, once they end.
    run: Option<Span>,
    /// Where the text that was emitted last starts in its buffer.
    latest: usize,
}

/// Where a text goes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sink {
    Output,
    Entry(EntryId),
    /// The node has this new id.
    Node(u32),
}

impl Sink {
    fn of(fate: Fate) -> Option<Self> {
        match fate {
            Fate::Drop => None,
            Fate::Write => Some(Self::Output),
            Fate::Hold(entry) => Some(Self::Entry(entry)),
        }
    }
}

impl<'a> Emitter<'a> {
    fn item(&mut self, id: ItemId, item: &Item) -> Result<()> {
        let plan = self.plan;
        let keeps_all_text = matches!(plan.style, Style::Verbatim | Style::Fragment);
        let extent = self.extent(id, item);
        let sink = Sink::of(plan.fates[id as usize]).filter(|_| item.kind != Kind::ByteOrderMark);
        match (&item.kind, sink, plan.edits.get(&id)) {
            (_, None, _) if keeps_all_text => self.write_comments_of(item)?,
            (_, None, _) => {}
            (_, Some(_), Some(Edit::Replace(replacement))) => {
                self.end_run()?;
                replacement.iter().for_each(|line| {
                    lines::write(line, &LateEdits::default(), &mut self.emitted.text)
                });
            }
            (Kind::Global { head, .. }, Some(sink), Some(Edit::Head(edit))) => {
                self.global(id, item, head, sink, Some(edit))?
            }
            (Kind::Global { head, .. }, Some(sink), None) if !keeps_all_text => {
                self.global(id, item, head, sink, None)?
            }
            (Kind::Nodes(nodes), Some(Sink::Output), _) => self.nodes(nodes, item, extent)?,
            // Only a whole entity is sure to end where a token does.
            (Kind::Unknown, Some(sink), _) => {
                self.emit(extent, Job::plain(&self.text[extent]), sink, None)?
            }
            (_, Some(sink), _) => self.plain(extent, sink)?,
        }
        if let (Kind::Global { head, .. }, Some((fate, edit))) = (&item.kind, plan.copies.get(&id))
        {
            Sink::of(*fate).map_or(Ok(()), |sink| self.global(id, item, head, sink, Some(edit)))?;
        }
        if !self.text[extent].ends_with(b"\n") && self.could_join_what_follows(id, extent) {
            self.end_run()?;
            self.emitted.text.push(b"\n");
        }
        Ok(())
    }

    /// Whether the item `id`, which stops within a line, is followed by other text than in the input.
    #[cold]
    fn could_join_what_follows(&self, id: ItemId, extent: Span) -> bool {
        let facts = &self.plan.summary.facts;
        let is_last = id as usize + 1 == facts.items;
        match self.plan.style {
            Style::Fragment if is_last && facts.ends_input && !facts.is_last => {
                uses::would_swallow_what_follows(&self.text[extent])
            }
            Style::Selected if !is_last => {
                self.writes_ends_of(id).1 && !self.writes_ends_of(id + 1).0
            }
            _ => false,
        }
    }

    /// Whether the first entity of the item `id` is written, and whether its last is.
    fn writes_ends_of(&self, id: ItemId) -> (bool, bool) {
        let Plan { summary, fates, nodes, .. } = self.plan;
        let run =
            summary.nodes.binary_search_by_key(&id, |run| run.item).map(|at| summary.nodes[at]);
        match run.ok().zip(nodes.table.as_ref()) {
            Some((run, table)) => {
                let first = nodes.ids.get(run.first).unwrap_or_default() as usize;
                (table.is_kept[first], table.is_kept[first + run.count as usize - 1])
            }
            None => (fates[id as usize] == Fate::Write, fates[id as usize] == Fate::Write),
        }
    }

    /// The text that goes with `item`.
    fn extent(&self, id: ItemId, item: &Item) -> Span {
        // In a pipe, a comment after a module's last entity may be the start of the next file.
        let is_last =
            self.plan.style == Style::Merged && self.plan.summary.facts.last_entity == Some(id);
        let is_open = self.plan.style == Style::Merged && !self.text[item.extent].ends_with(b"\n");
        let has_line_end = matches!(self.text[item.span.end()..item.extent.end()], [b'\n']);
        item.extent.to(if is_last && !has_line_end || is_open { item.span } else { item.extent })
    }

    fn write_comments_of(&mut self, item: &Item) -> Result<()> {
        self.end_run()?;
        let comments = &self.text[item.extent.start()..item.span.start()];
        self.emitted.text.push(comments);
        // What stood before it in its line must not join what follows it.
        if comments.is_empty() && self.slice.position_at(item.span.start())?.column > 1 {
            self.emitted.text.push(b" ");
        }
        Ok(())
    }

    /// Emits text that has no edit, and whose own name, if it has one, does not change.
    fn plain(&mut self, span: Span, sink: Sink) -> Result<()> {
        match self.run {
            Some(run) if sink == Sink::Output && run.end() == span.start() => {
                self.run = Some(run.to(span))
            }
            _ if sink == Sink::Output => {
                self.end_run()?;
                self.run = Some(span);
            }
            _ => return self.emit(span, self.job(span), sink, None),
        }
        // The scan is fastest while the text is still in the nearest cache when it is copied.
        let is_due =
            self.run.is_some_and(|run| run.len() > 8 << 10) || !self.text[span].ends_with(b"\n");
        if is_due { self.end_run() } else { Ok(()) }
    }

    fn end_run(&mut self) -> Result<()> {
        self.run.take().map_or(Ok(()), |run| self.emit(run, self.job(run), Sink::Output, None))
    }

    fn job(&self, span: Span) -> Job<'a> {
        Job { onward: &self.text[span.start()..], length: span.len(), own: None }
    }

    fn global(
        &mut self,
        id: ItemId,
        item: &Item,
        head: &Head,
        sink: Sink,
        edit: Option<&HeadEdit>,
    ) -> Result<()> {
        let text = self.text;
        let extent = self.extent(id, item);
        let Some(member) = self.plan.summary.owners[id as usize] else {
            return self.plain(extent, sink);
        };
        let rewritten = body::rewritten(
            &text[item.span],
            (member, head),
            edit,
            self.plan,
            &mut self.emitted.conversions,
        );
        let rewritten = rewritten.map_err(|_| {
            let fault = super::layout::syntax_error(&text[..item.span.end()], item.span.start());
            fault.locate(|span| self.naming.place(self.slice, span))
        })?;
        let lead = item.span.start() - extent.start();
        let edit = edit.map(|edit| (edit, lead));
        let Cow::Owned(entity) = rewritten else {
            return self.emit(
                extent,
                Job { own: Some((member, item.anchor() - extent.start())), ..self.job(extent) },
                sink,
                edit,
            );
        };
        let own = body::name_offset(&entity).map(|name| (member, lead + name));
        let whole = [
            &text[extent.start()..item.span.start()],
            &entity,
            &text[item.span.end()..extent.end()],
        ]
        .concat();
        self.emit(extent, Job { own, ..Job::plain(&whole) }, sink, edit)
    }

    /// Patches `job`, which was made from `span`, into `sink`. An `edit` comes with the offset in the
    /// job at which its global starts.
    fn emit(
        &mut self,
        span: Span,
        job: Job,
        sink: Sink,
        edit: Option<(&HeadEdit, usize)>,
    ) -> Result<()> {
        if sink == Sink::Output {
            self.end_run()?;
        }
        let buffer = || self.chunks.buffer(self.slice.span().end() - span.start() + 512);
        let out = match sink {
            Sink::Output => &mut self.emitted.text,
            Sink::Entry(_) => self.held.get_or_insert_with(buffer),
            Sink::Node(_) => self.held_nodes.get_or_insert_with(buffer),
        };
        let start = out.len();
        self.latest = start;
        if let Err(site) = self.patcher.patch(job, out) {
            return Err(self.bad_id(site, &job.onward[..job.length], span));
        }
        if let Some((edit, lead)) = edit {
            head::apply(edit, out, start + lead);
        }
        if self.plan.style == Style::Merged && !out.ends_with(b"\n") {
            out.push(b"\n");
        }
        let length = (out.len() - start) as u32;
        match sink {
            Sink::Output => {}
            Sink::Entry(entry) => self.emitted.held.1.push((entry, length)),
            Sink::Node(id) => self.emitted.nodes.1.push((id, length)),
        }
        Ok(())
    }

    /// The error for `site` in `patched`, which was made from `span` of the input.
    #[cold]
    fn bad_id(&self, site: Site, patched: &[u8], span: Span) -> Error {
        let original = &self.text[span];
        let mut scratch = Sigils::default();
        let is_same = |other: &Site| {
            other.kind == site.kind
                && (site.kind != SiteKind::OversizedId
                    || original[other.span] == patched[site.span])
        };
        let found = scan::sites(original, Locals::None, &mut scratch)
            .find(is_same)
            .map_or(Span::at(0), |site| site.span);
        let place = self
            .naming
            .place(self.slice, Span::new(span.start() + found.start(), span.start() + found.end()));
        undefined_node(site.kind, &patched[site.span], place).into()
    }
}
