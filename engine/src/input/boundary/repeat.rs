//! The boundary of last resort: an id that is defined a second time. It rests on modules keeping
//! their metadata at their end, so any sign that they do not is refused.

use std::ops::Range;

use super::{GIVE_FILES, Runs, Splitter, uses};
use crate::input::Event;
use crate::input::block::Tolerance;
use crate::input::ids::{Id, IdSet};
use crate::input::view::{Extent, Part, Seam};
use crate::report::{Diagnostic, Error, Place, Result};

/// What must hold of a module for the cut before it to have been right.
pub(super) struct Guess {
    /// The ids that the text before the cut uses and does not define.
    orphans: Vec<(Id, Place)>,
    /// Whether the text before the cut began with its metadata, as the next may then do too.
    had_metadata_first: bool,
}

impl<F: FnMut(Event) -> Result<()>> Splitter<F> {
    /// Takes note of the `ids` that `part` defines.
    pub(super) fn define(&mut self, ids: Range<u64>, part: Part) -> Result<()> {
        // Where `ids` end depends on how the text arrived, so this acts as it would id by id.
        let runs = &self.open.runs;
        let repeat_in =
            |set: &IdSet| set.lowest_of(ids.clone()).filter(|&id| !self.is_left_alone(id));
        // The verifier reports such an id, with all else that is wrong.
        let refused = repeat_in(&runs.current_ids).filter(|_| self.tolerance != Tolerance::Faults);
        if let Some((id, seam)) = repeat_in(&runs.earlier_ids).zip(runs.previous_end)
            && refused.is_none_or(|refused| id < refused)
        {
            self.cut_at_repeat(seam)?;
        }
        if let Some(id) = refused {
            return Err(self.repeat_in_one_run(id, part.seam().offset)?);
        }
        self.open.runs.current_ids.insert(ids);
        Ok(())
    }

    /// Fragments keep their attribute groups, so those can neither collide nor be misbound here.
    fn is_left_alone(&self, id: Id) -> bool {
        self.tolerance == Tolerance::Fragments && id.is_group()
    }

    fn cut_at_repeat(&mut self, seam: Seam) -> Result<()> {
        let had_metadata_first = self.open.runs.starts_module;
        if had_metadata_first && let Some(unused) = self.unused_definition(seam)? {
            return Err(self.not_at_the_end(unused)?);
        }
        let runs = &mut self.open.runs;
        let current_ids = std::mem::take(&mut runs.current_ids);
        let is_defined = |id| runs.earlier_ids.contains(id);
        let mut undefined = uses(&self.text, 0..seam.offset, &mut self.scratch, is_defined)?;
        let mut seen = IdSet::default();
        undefined.retain(|&(id, _)| !self.is_left_alone(id) && seen.add(id));
        let module = self.take_module(seam)?;
        let orphans =
            undefined.into_iter().map(|(id, extent)| (id, module.place(extent))).collect();
        self.open.has_entity = true;
        self.open.runs = Runs { current_ids, is_in_run: true, ..Runs::default() };
        self.open.guess = Some(Guess { orphans, had_metadata_first });
        (self.emit)(Event::Module(Box::new(module)))
    }

    /// An id that stands only once before `seam`. What uses it must then lie past the cut.
    fn unused_definition(&mut self, seam: Seam) -> Result<Option<Extent>> {
        let mut sites = uses(&self.text, 0..seam.offset, &mut self.scratch, |_| false)?;
        sites.retain(|&(id, _)| !self.is_left_alone(id) && self.open.runs.earlier_ids.contains(id));
        sites.sort_by_key(|&(id, _)| id);
        Ok(sites.chunk_by(|a, b| a.0 == b.0).find(|sites| sites.len() == 1).map(|sites| sites[0].1))
    }

    /// Fails if the open module, which ends at `end`, shows that the cut before it was wrong.
    pub(super) fn confirm_guess(&mut self, end: u64) -> Result<()> {
        let Some(guess) = self.open.guess.take() else { return Ok(()) };
        let runs = &self.open.runs;
        let is_defined = |id| runs.current_ids.contains(id) || runs.earlier_ids.contains(id);
        if let Some((id, place)) = guess.orphans.into_iter().find(|(id, _)| is_defined(*id)) {
            let message = format!("no module boundary fits: `{id}` is defined only past it");
            return Err(refusal(place, message).into());
        }
        let Some(tail) = runs.previous_end.filter(|_| !runs.is_in_run) else { return Ok(()) };
        let tail_uses = uses(&self.text, tail.offset..end, &mut self.scratch, |_| false)?;
        let first_use = tail_uses.into_iter().find(|&(id, _)| !self.is_left_alone(id));
        let first_line =
            guess.had_metadata_first.then_some(Extent { offset: tail.offset, length: 0 });
        match first_use.map(|(_, extent)| extent).or(first_line) {
            Some(extent) => Err(self.not_at_the_end(extent)?),
            None => Ok(()),
        }
    }

    fn not_at_the_end(&mut self, sign: Extent) -> Result<Error> {
        let message =
            "ids repeat, and these modules have no header and do not end in their metadata";
        Ok(refusal(self.take_open_module()?.place(sign), message).into())
    }

    /// The error for `id`, whose second definition is in the entity at `offset`.
    fn repeat_in_one_run(&mut self, id: Id, offset: u64) -> Result<Error> {
        let module = self.take_open_module()?;
        let mut definitions = Vec::new();
        for view in module.text.views() {
            let view = view?;
            let parts = view.parts().take_while(|part| part.seam().offset <= offset);
            definitions.extend(parts.filter_map(|part| id.definition_in(part)));
        }
        let mut places = definitions.into_iter().rev().map(|extent| module.place(extent));
        let message = format!("`{id}` is defined twice, and no module boundary can lie between");
        let error = refusal(places.next().unwrap_or_else(|| module.start_place()), message);
        Ok(places
            .take(1)
            .fold(error, |error, first| error.note(first, "it was first defined here"))
            .into())
    }
}

fn refusal(place: Place, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("boundary", place, message).help(GIVE_FILES)
}
