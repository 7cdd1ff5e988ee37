//! The boundary of last resort: an id that is defined a second time. It rests on modules keeping
//! their metadata at their end, so any sign that they do not is refused.

use std::ops::Range;

use irstream_grammar::lex::{self, Kind as TokenKind};
use irstream_grammar::{Span, outline};

use super::ids::{Id, IdSet};
use super::{Runs, Site, Splitter};
use crate::input::module::GIVE_FILES;
use crate::input::outline::{Kind, Tolerance};
use crate::input::text::Slice;
use crate::reference::RefKind;
use crate::report::{Diagnostic, Error, Place, Result};

/// What must hold of a module for the cut before it to have been right.
pub(super) struct Guess {
    /// The ids that the text before the cut uses and does not define.
    orphans: Vec<(Id, Place)>,
    /// Whether the text before the cut began with its metadata, as the next may then do too.
    had_metadata_first: bool,
}

impl Splitter {
    /// Takes note of the `ids` that the item at `position` defines.
    pub(super) fn define(&mut self, ids: Range<u64>, position: u64) -> Result<()> {
        // Where `ids` end depends on how the text arrived, so this acts as it would id by id.
        let runs = &self.open.runs;
        let repeat_in =
            |set: &IdSet| set.lowest_of(ids.clone()).filter(|&id| !self.is_left_alone(id));
        // The verifier reports such an id, with all else that is wrong.
        let in_run = repeat_in(&runs.current_ids).filter(|_| self.tolerance != Tolerance::Faults);
        if let Some((id, cut)) = repeat_in(&runs.earlier_ids).zip(runs.previous_end)
            && in_run.is_none_or(|in_run| id < in_run)
        {
            self.cut_at_repeat(cut)?;
        }
        match in_run {
            Some(id) if id.is_group() => {
                self.open.repeated_groups.get_or_insert((IdSet::default(), position)).0.add(id);
            }
            Some(id) => return Err(self.repeat_in_one_run(id, position)?),
            None => {}
        }
        self.open.runs.current_ids.insert(ids);
        self.open.runs.has_ids = true;
        Ok(())
    }

    /// Fragments keep their attribute groups, so those can neither collide nor be misbound here.
    fn is_left_alone(&self, id: Id) -> bool {
        self.tolerance == Tolerance::Fragments && id.is_group()
    }

    fn cut_at_repeat(&mut self, cut: u64) -> Result<()> {
        let had_metadata_first = self.open.runs.starts_module;
        if had_metadata_first && let Some(unused) = self.unused_definition(cut)? {
            return Err(self.not_at_the_end(&unused)?);
        }
        // Lists that stand apart from all other metadata may as well be near the top of the next module.
        if let Some(list) = self.open.runs.stray_list {
            let (slice, item) = self.text.item(self.id(list));
            return Err(self.not_at_the_end(&(slice.clone(), Span::at(item.span.start())))?);
        }
        let current_ids = std::mem::take(&mut self.open.runs.current_ids);
        let mut undefined = self.uses(0..cut, |open, id| !open.runs.earlier_ids.contains(id))?;
        let mut seen = IdSet::default();
        undefined.retain(|&(id, _)| !self.is_left_alone(id) && seen.add(id));
        let repeated_groups = self.open.repeated_groups.take_if(|(_, first)| *first >= cut);
        let module = self.take_module(cut)?;
        let placed = |(id, (slice, span)): (Id, Site)| (id, module.naming.place(&slice, span));
        let orphans = undefined.into_iter().map(placed).collect();
        (self.open.has_entity, self.open.repeated_groups) = (true, repeated_groups);
        self.open.runs = Runs { current_ids, is_in_run: true, ..Runs::default() };
        self.open.guess = Some(Guess { orphans, had_metadata_first });
        self.ready.push_back(module);
        Ok(())
    }

    /// An id that stands only once before `cut`. What uses it must then lie past the cut.
    fn unused_definition(&mut self, cut: u64) -> Result<Option<Site>> {
        let mut sites = self.uses(0..cut, |open, id| open.runs.earlier_ids.contains(id))?;
        sites.retain(|&(id, _)| !self.is_left_alone(id));
        sites.sort_by_key(|&(id, _)| id);
        let once = sites.chunk_by(|a, b| a.0 == b.0).find(|sites| sites.len() == 1);
        Ok(once.map(|sites| sites[0].1.clone()))
    }

    /// Fails if the open module, which ends at `end`, shows that the cut before it was wrong.
    pub(super) fn confirm_guess(&mut self, end: u64) -> Result<()> {
        let Some(guess) = self.open.guess.take() else { return Ok(()) };
        let runs = &self.open.runs;
        if let Some((id, place)) = guess.orphans.into_iter().find(|(id, _)| runs.define(*id)) {
            let message = format!("no module boundary fits: `{id}` is defined only past it");
            return Err(refusal(place, message).into());
        }
        let Some(tail) = runs.previous_end.filter(|_| !runs.is_in_run) else { return Ok(()) };
        let tail_uses = self.uses(tail..end, |_, _| true)?;
        let first_use = tail_uses.into_iter().find(|&(id, _)| !self.is_left_alone(id));
        let (slice, item) = self.text.item(self.id(tail));
        let first_line =
            guess.had_metadata_first.then(|| (slice.clone(), Span::at(item.span.start())));
        match first_use.map(|(_, site)| site).or(first_line) {
            Some(sign) => Err(self.not_at_the_end(&sign)?),
            None => Ok(()),
        }
    }

    /// LLVM lets a module define a group twice. But if a use follows, the second definition may as
    /// well start a module that has its attributes first.
    pub(super) fn confirm_repeated_groups(&mut self, end: u64) -> Result<()> {
        let Some((ids, first)) = self.open.repeated_groups.take() else { return Ok(()) };
        let (first, last) = (self.id(first), self.id(end));
        let items = (first..last).map(|id| self.text.item(id));
        let mut groups = items.flat_map(|(slice, item)| {
            let references = slice.outline().references(item).iter();
            let numbers = references.filter_map(|(reference, _)| reference.to(RefKind::Group));
            numbers.map(|number| slice.outline().group_id(number))
        });
        let repeated = groups.find_map(|id| {
            ids.lowest_of(Id::defined_by(&Kind::Attributes { id, body: Span::default() })?)
        });
        repeated.map_or(Ok(()), |id| Err(self.repeat_in_one_run(id, end - 1)?))
    }

    fn not_at_the_end(&mut self, sign: &Site) -> Result<Error> {
        let message =
            "ids repeat, and these modules have no header and do not end in their metadata";
        Ok(refusal(self.place_in_open_module(sign)?, message).into())
    }

    /// The error for `id`, whose second definition is at `position` or before.
    fn repeat_in_one_run(&mut self, id: Id, position: u64) -> Result<Error> {
        let last = self.id(position);
        let module = self.take_open_module()?;
        let mut places = Vec::new();
        for (item, entity) in module.slices().iter().flat_map(Slice::numbered) {
            let index = Id::defined_by(&entity.kind).and_then(|ids| id.index_in(ids));
            let Some(index) = index.filter(|_| item <= last) else { continue };
            let text = module.read(item)?;
            let line = (0..index).try_fold(&*text, |rest, _| Some(outline::node(rest).ok()?.0));
            let token =
                lex::tokens(line.unwrap_or(&text)).find(|token| token.kind != TokenKind::Word);
            places.extend(token.map(|token| module.place_in(item, Span::of(&text, token.text))));
        }
        let message = format!("`{id}` is defined twice, and no module boundary can lie between");
        let mut error =
            refusal(places.pop().unwrap_or_else(|| module.place_at(module.start())), message);
        if let Some(first) = places.pop() {
            error = error.note(first, "it was first defined here");
        }
        Ok(error.into())
    }
}

fn refusal(place: Place, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("boundary", place, message).help(GIVE_FILES)
}
