//! Where one module ends and the next one starts. `docs/linking.md` states the rules.

mod ids;
mod repeat;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use irstream_grammar::Span;
use irstream_grammar::outline::HeaderKind;
use irstream_grammar::scan::{self, Locals, Sigils};

use self::ids::{Id, IdSet};
use self::repeat::Guess;
use super::module::Module;
use super::origin::Origin;
use super::outline::{Item, Kind, Tolerance};
use super::text::{Block, ItemId, Slice, Text};
use crate::report::{Finding, Place, Result, Snippet};

/// Cuts the blocks of one input after another into modules.
pub(super) struct Splitter {
    tolerance: Tolerance,
    origin: Arc<Origin>,
    /// From the start of the open module to the end of the latest block.
    text: Text,
    open: Open,
    /// How many items the earlier modules of this input have. Positions in [`Open`] count them too.
    passed: u64,
    /// The last module of an earlier input. It waits until it is known whether another follows.
    waiting: Option<Module>,
    /// Whether that module is only comments, and so stands in for the output if nothing else comes.
    is_waiting_blank: bool,
    ready: VecDeque<Module>,
    scratch: Sigils,
}

/// What has been seen of the module that is still open. A position is the number of an item.
#[derive(Default)]
struct Open {
    /// Whether it has more than comments.
    has_content: bool,
    /// Whether it has more than a header.
    has_entity: bool,
    /// The latest `; ModuleID` that no entity has followed.
    module_id: Option<u64>,
    /// Whether that comment is still to be judged.
    is_module_id_new: bool,
    /// Where each kind of header line last stood.
    headers: [Option<u64>; 3],
    /// The ids that are used before `scanned`, and were not defined when they were looked at.
    undefined: Vec<Id>,
    scanned: u64,
    runs: Runs,
    /// The attribute groups that were defined twice in one run, and where that first happened.
    repeated_groups: Option<(IdSet, u64)>,
    /// Set if it began only because an id repeated.
    guess: Option<Guess>,
}

/// The runs of metadata and attribute lines.
#[derive(Default)]
struct Runs {
    earlier_ids: IdSet,
    current_ids: IdSet,
    is_in_run: bool,
    /// Where the current run ends, unless it goes on after some comments.
    current_end: Option<u64>,
    previous_end: Option<u64>,
    starts_module: bool,
    /// Whether the current run defines an id.
    has_ids: bool,
    /// The first named list of the module, and the latest.
    lists: Option<(u64, u64)>,
    /// A list in the previous run, if that has only lists and they are not the module's first.
    stray_list: Option<u64>,
}

impl Runs {
    fn define(&self, id: Id) -> bool {
        self.current_ids.contains(id) || self.earlier_ids.contains(id)
    }
}

/// A span in the block of a slice.
type Site = (Slice, Span);

impl Splitter {
    pub(super) fn new(tolerance: Tolerance) -> Self {
        let (origin, text, open, passed, waiting, ready, scratch) = Default::default();
        Self {
            tolerance,
            origin,
            text,
            open,
            passed,
            waiting,
            is_waiting_blank: false,
            ready,
            scratch,
        }
    }

    pub(super) fn next_module(&mut self) -> Option<Module> {
        self.ready.pop_front()
    }

    pub(super) fn has_module(&self) -> bool {
        !self.ready.is_empty()
    }

    /// How much of the open module is in memory.
    pub(super) fn memory(&self) -> usize {
        self.text.memory
    }

    pub(super) fn start_input(&mut self, origin: Arc<Origin>) {
        (self.origin, self.passed, self.text, self.open) =
            (origin, 0, Text::default(), Open::default());
    }

    pub(super) fn push(&mut self, block: Block, fault: Option<Finding>) -> Result<()> {
        let is_fragment = self.tolerance == Tolerance::Fragments;
        if is_fragment
            || fault.is_some()
            || block.outline.items.iter().any(|it| !it.kind.is_blank())
        {
            self.ready.extend(self.waiting.take().filter(|_| !self.is_waiting_blank));
        }
        let block = Arc::new(block);
        if !block.outline.items.is_empty() {
            let (passed, slice) = (self.passed, self.text.push(block.clone()));
            slice.numbered().try_for_each(|(id, item)| self.see(item, passed + u64::from(id)))?;
        }
        // A module is written as soon as it can be, not when more input happens to come.
        self.judge_module_id()?;
        let Some(fault) = fault else { return Ok(()) };
        let naming = self.take_open_module()?.naming;
        let text = block.store.load(0..block.store.len(), |_| Default::default())?;
        let place = |span: Span| {
            let position = naming.rebased(block.start.after(&text[..span.start()]));
            let snippet = Snippet::around(&text, span.range());
            naming.place_with(position, snippet)
        };
        Err(fault.locate(place).into())
    }

    pub(super) fn end_input(&mut self) -> Result<()> {
        let is_blank = !self.open.has_content && self.tolerance != Tolerance::Fragments;
        if self.text.len() > 0 && !(is_blank && self.waiting.is_some()) {
            let module = self.take_module(self.passed + u64::from(self.text.len()))?;
            self.waiting = Some(Module { ends_input: true, ..module });
            self.is_waiting_blank = is_blank;
        }
        Ok(())
    }

    pub(super) fn finish(&mut self) {
        self.ready.extend(self.waiting.take().map(|module| Module { is_last: true, ..module }));
    }

    fn see(&mut self, item: &Item, at: u64) -> Result<()> {
        match item.kind {
            Kind::Header(header) => return self.see_header(header, at),
            Kind::Blank | Kind::ByteOrderMark => return Ok(()),
            _ => self.judge_module_id()?,
        }
        let runs = &mut self.open.runs;
        match item.kind {
            Kind::ModuleId | Kind::Annotation => _ = runs.current_end.get_or_insert(at),
            Kind::Nodes(_) | Kind::Attributes { .. } | Kind::NamedMetadata => {
                runs.starts_module |= !self.open.has_entity;
                (runs.is_in_run, runs.current_end) = (true, None);
                match Id::defined_by(&item.kind) {
                    Some(ids) => self.define(ids, at)?,
                    None => runs.lists = Some((runs.lists.map_or(at, |(first, _)| first), at)),
                }
            }
            _ if runs.is_in_run => {
                let is_stray = |&(first, _): &_| !runs.has_ids && runs.previous_end > Some(first);
                runs.stray_list = runs.lists.filter(is_stray).map(|(_, latest)| latest);
                (runs.is_in_run, runs.has_ids) = (false, false);
                runs.previous_end = runs.current_end.or(Some(at));
                runs.earlier_ids.absorb(&mut runs.current_ids);
            }
            _ => {}
        }
        let open = &mut self.open;
        open.is_module_id_new = item.kind == Kind::ModuleId;
        open.module_id = open.is_module_id_new.then_some(at);
        open.has_entity |= !open.is_module_id_new;
        open.has_content = true;
        Ok(())
    }

    fn see_header(&mut self, kind: HeaderKind, at: u64) -> Result<()> {
        let Open { has_entity, module_id, mut headers, .. } = self.open;
        let repeats = |&comment: &u64| headers[kind as usize].is_some_and(|line| line < comment);
        let start = if has_entity { module_id.or(Some(at)) } else { module_id.filter(repeats) };
        if let Some(start) = start {
            self.cut(start)?;
            headers = headers.map(|line| line.filter(|&line| line >= start));
        }
        headers[kind as usize] = Some(at);
        (self.open.headers, self.open.has_content) = (headers, true);
        Ok(())
    }

    /// Cuts at a `; ModuleID` if the text before it stands alone. This takes a scan of that text,
    /// so it is put off in case a header line follows and settles the matter.
    fn judge_module_id(&mut self) -> Result<()> {
        let is_due = std::mem::take(&mut self.open.is_module_id_new) && self.open.has_entity;
        let Some(comment) = self.open.module_id.filter(|_| is_due) else { return Ok(()) };
        let unscanned = std::mem::replace(&mut self.open.scanned, comment)..comment;
        let used = self.uses(unscanned, |open, id| !open.runs.define(id))?;
        let Open { runs, undefined, .. } = &mut self.open;
        undefined.extend(used.into_iter().map(|(id, _)| id));
        while undefined.pop_if(|id| runs.define(*id)).is_some() {}
        if undefined.is_empty() { self.cut(comment) } else { Ok(()) }
    }

    fn cut(&mut self, at: u64) -> Result<()> {
        self.take_module(at).map(|module| self.ready.push_back(module))
    }

    fn take_module(&mut self, end: u64) -> Result<Module> {
        self.confirm_guess(end)?;
        self.confirm_repeated_groups(end)?;
        self.open = Open { has_content: true, ..Open::default() };
        let (text, starts_input) = (self.text.take_before(self.id(end)), self.passed == 0);
        self.passed = end;
        Module::new(text, self.origin.clone(), starts_input)
    }

    /// The open module as far as it has come, for an error to point into.
    fn take_open_module(&mut self) -> Result<Module> {
        Module::new(std::mem::take(&mut self.text), self.origin.clone(), self.passed == 0)
    }

    fn place_in_open_module(&mut self, (slice, span): &Site) -> Result<Place> {
        Ok(self.take_open_module()?.naming.place(slice, *span))
    }

    /// The id in the open module of the item at `position`.
    fn id(&self, position: u64) -> ItemId {
        position.saturating_sub(self.passed) as ItemId
    }

    /// Each place among the items in `range` where an id that `is_wanted` is used or defined.
    fn uses(
        &mut self,
        range: Range<u64>,
        is_wanted: impl Fn(&Open, Id) -> bool,
    ) -> Result<Vec<(Id, Site)>> {
        let mut found = Vec::new();
        for (slice, stretch) in self.text.stretches(self.id(range.start)..self.id(range.end)) {
            let (text, start) = (slice.read(stretch)?, stretch.start());
            found.extend(scan::sites(&text, Locals::None, &mut self.scratch).filter_map(|site| {
                let id = Id::used_at(site.kind).filter(|&id| is_wanted(&self.open, id))?;
                let span = Span::new(start + site.span.start(), start + site.span.end());
                Some((id, (slice.clone(), span)))
            }));
        }
        Ok(found)
    }
}
