//! Where one module ends and the next one starts. `docs/linking.md` states the rules.

mod repeat;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use irstream_grammar::outline::{EntityKind, HeaderKind};
use irstream_grammar::scan::{self, Locals, Sigils};

use self::repeat::Guess;
use super::Event;
use super::block::Tolerance;
use super::ids::{Id, IdSet};
use super::module::Module;
use super::origin::Origin;
use super::reader::Arrival;
use super::text::{Keeping, Text};
use super::view::{Extent, Part, Seam, View};
use crate::report::Result;

pub(crate) const GIVE_FILES: &str =
    "pass the files as arguments, or start each with a `; ModuleID =` line";

pub(super) struct Splitter<F> {
    emit: F,
    tolerance: Tolerance,
    keeping: Keeping,
    origin: Option<Rc<Origin>>,
    /// From the start of the open module to the end of the latest block.
    text: Text,
    open: Open,
    scratch: Sigils,
}

/// What has been seen of the module that is still open.
#[derive(Default)]
struct Open {
    /// Whether it has more than comments.
    has_content: bool,
    /// Whether it has more than a header.
    has_entity: bool,
    /// The latest `; ModuleID` that no entity has followed.
    module_id: Option<Seam>,
    /// Whether that comment is still to be judged.
    is_module_id_new: bool,
    /// Where each kind of header line last stood.
    headers: [Option<u64>; 3],
    /// Uses before `scanned` of ids that were not defined when they were looked at.
    undefined: Vec<(Id, Extent)>,
    scanned: u64,
    runs: Runs,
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
    current_end: Option<Seam>,
    previous_end: Option<Seam>,
    starts_module: bool,
}

impl<F: FnMut(Event) -> Result<()>> Splitter<F> {
    pub(super) fn new(tolerance: Tolerance, keeping: Keeping, emit: F) -> Self {
        let (text, open) = Default::default();
        Self { emit, tolerance, keeping, origin: None, text, open, scratch: Sigils::default() }
    }

    pub(super) fn push(&mut self, Arrival { block, origin, fault }: Arrival) -> Result<()> {
        let block = Arc::new(block);
        if let Some(origin) = origin {
            let is_blank = fault.is_none() && block.items[0].entity.kind == EntityKind::Blank;
            let blanks_count = self.tolerance == Tolerance::Fragments;
            if is_blank && self.origin.is_some() && !blanks_count {
                return Ok(());
            }
            if self.open.has_content || blanks_count {
                self.end_input(false)?;
            }
            (self.text, self.open) = Default::default();
            self.origin = Some(Rc::new(origin));
        }
        self.text.push(block.clone());
        View::of(block.clone(), 0..u64::MAX).parts().try_for_each(|part| self.see(part))?;
        // A module is written as soon as it can be, not when more input happens to come.
        self.judge_module_id()?;
        let Some((fault, position)) = fault else {
            self.show_open_module()?;
            self.text.keep(self.keeping)?;
            return (self.emit)(Event::Pause);
        };
        let position = block.items.first().map_or(position, |item| item.position);
        let module = self.take_open_module()?;
        Err(fault.locate(|span| module.place_in(&block.buffer, position, span)).into())
    }

    fn show_open_module(&mut self) -> Result<()> {
        let Open { has_entity, module_id, runs, .. } = &self.open;
        if !has_entity || matches!(self.keeping, Keeping::Whole) {
            return Ok(());
        }
        let cuts = [*module_id, runs.previous_end, runs.current_end.filter(|_| runs.is_in_run)];
        let end =
            cuts.iter().flatten().map(|seam| seam.offset).fold(self.text.range().end, u64::min);
        let module = self.take_open_module()?;
        (self.emit)(Event::Partial(&module, end))?;
        self.text = module.text;
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.end_input(true)
    }

    fn end_input(&mut self, is_last: bool) -> Result<()> {
        let Some(origin) = self.origin.clone() else { return Ok(()) };
        self.confirm_guess(self.text.range().end)?;
        let mut module = Module::new(std::mem::take(&mut self.text), origin)?;
        module.is_last = is_last;
        (self.emit)(Event::Module(Box::new(module)))
    }

    fn see(&mut self, part: Part) -> Result<()> {
        let kind = &part.item.entity.kind;
        if let EntityKind::Header(header, _) = kind {
            return self.see_header(*header, part.seam());
        }
        self.judge_module_id()?;
        let runs = &mut self.open.runs;
        match kind {
            EntityKind::Blank => return Ok(()),
            EntityKind::ModuleId(_) | EntityKind::Annotation => {
                runs.current_end.get_or_insert(part.seam());
            }
            EntityKind::Nodes(_)
            | EntityKind::Attributes { .. }
            | EntityKind::NamedMetadata { .. } => {
                runs.starts_module |= !self.open.has_entity;
                (runs.is_in_run, runs.current_end) = (true, None);
                Id::defined_by(kind).map_or(Ok(()), |ids| self.define(ids, part))?;
            }
            _ if runs.is_in_run => {
                runs.is_in_run = false;
                runs.previous_end = runs.current_end.or(Some(part.seam()));
                runs.earlier_ids.absorb(&mut runs.current_ids);
            }
            _ => {}
        }
        let open = &mut self.open;
        open.is_module_id_new = matches!(kind, EntityKind::ModuleId(_));
        open.module_id = open.is_module_id_new.then(|| part.seam());
        open.has_entity |= !open.is_module_id_new;
        open.has_content = true;
        Ok(())
    }

    fn see_header(&mut self, kind: HeaderKind, seam: Seam) -> Result<()> {
        let Open { has_entity, module_id, mut headers, .. } = self.open;
        let repeats = |id: &Seam| headers[kind as usize].is_some_and(|line| line < id.offset);
        let start = if has_entity { module_id.or(Some(seam)) } else { module_id.filter(repeats) };
        if let Some(start) = start {
            self.cut(start)?;
            headers = headers.map(|line| line.filter(|&line| line >= start.offset));
        }
        headers[kind as usize] = Some(seam.offset);
        (self.open.headers, self.open.has_content) = (headers, true);
        Ok(())
    }

    /// Cuts at a `; ModuleID` if the text before it stands alone. This takes a scan of that text,
    /// so it is put off in case a header line follows and settles the matter.
    fn judge_module_id(&mut self) -> Result<()> {
        let is_due = std::mem::take(&mut self.open.is_module_id_new) && self.open.has_entity;
        let Some(seam) = self.open.module_id.filter(|_| is_due) else { return Ok(()) };
        let Open { runs, undefined, scanned, .. } = &mut self.open;
        let is_defined = |id| runs.current_ids.contains(id) || runs.earlier_ids.contains(id);
        undefined.extend(uses(&self.text, *scanned..seam.offset, &mut self.scratch, is_defined)?);
        *scanned = seam.offset;
        while undefined.pop_if(|(id, _)| is_defined(*id)).is_some() {}
        if undefined.is_empty() { self.cut(seam) } else { Ok(()) }
    }

    fn cut(&mut self, seam: Seam) -> Result<()> {
        let module = self.take_module(seam)?;
        (self.emit)(Event::Module(Box::new(module)))
    }

    fn take_module(&mut self, end: Seam) -> Result<Module> {
        self.confirm_guess(end.offset)?;
        self.open = Open { has_content: true, ..Open::default() };
        let origin = self.origin.clone().expect("text has an origin");
        Module::new(self.text.take_before(end), origin)
    }

    /// The open module as far as it has come.
    fn take_open_module(&mut self) -> Result<Module> {
        Module::new(
            std::mem::take(&mut self.text),
            self.origin.clone().expect("text has an origin"),
        )
    }
}

/// The uses of ids in `range`, but for those that are `is_known`.
fn uses(
    text: &Text,
    range: Range<u64>,
    scratch: &mut Sigils,
    is_known: impl Fn(Id) -> bool,
) -> Result<Vec<(Id, Extent)>> {
    let mut found = Vec::new();
    for stretch in text.stretches(range) {
        let (offset, stretch) = stretch?;
        found.extend(scan::sites(&stretch, Locals::None, scratch).filter_map(|site| {
            let id = Id::used_at(site.kind).filter(|&id| !is_known(id))?;
            Some((id, Extent { offset, length: 0 }.part(site.span)))
        }));
    }
    Ok(found)
}
