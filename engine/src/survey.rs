//! The references in texts, found and sorted ahead of patching. This needs no table, so either
//! thread can do it, and while the text is still in the cache.

use irstream_grammar::Span;
use irstream_grammar::scan::{Backend, Locals, Site, SiteKind, Sites};

use crate::key::Key;

/// The references of one text. Offsets count from its start.
#[derive(Clone, Copy)]
pub(crate) struct Survey<'a> {
    /// Each `!` that may start an id.
    pub(crate) ids: &'a [u32],
    /// Each `%` that may start a type's name.
    pub(crate) locals: &'a [u32],
    /// Each `@name` with its hash, and each `#N`.
    pub(crate) uses: &'a [(Site, u64)],
    pub(crate) has_debug_record: bool,
}

/// The surveys of some texts, by number.
#[derive(Clone, Debug, Default)]
pub(crate) struct Surveys {
    /// For each text, its ids and then its locals.
    offsets: Vec<u32>,
    uses: Vec<(Site, u64)>,
    entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    ids: Span,
    locals: Span,
    uses: Span,
    has_debug_record: bool,
}

/// Makes [`Surveys`], in memory that it uses again.
#[derive(Debug, Default)]
pub(crate) struct Surveyor {
    pub(crate) surveys: Surveys,
    sigils: Vec<u32>,
    others: [Vec<u32>; 2],
}

impl Surveys {
    #[inline]
    pub(crate) fn get(&self, number: u32) -> Survey<'_> {
        let Entry { ids, locals, uses, has_debug_record } = self.entries[number as usize];
        let [ids, locals] = [ids, locals].map(|span| &self.offsets[span.range()]);
        Survey { ids, locals, uses: &self.uses[uses.range()], has_debug_record }
    }

    pub(crate) fn memory(&self) -> usize {
        size_of_val(&self.offsets[..])
            + size_of_val(&self.uses[..])
            + size_of_val(&self.entries[..])
    }

    pub(crate) fn clear(&mut self) {
        self.offsets.clear();
        self.uses.clear();
        self.entries.clear();
    }
}

impl Surveyor {
    /// Surveys `text`, and returns its number.
    pub(crate) fn add(&mut self, text: &[u8], locals: Locals) -> u32 {
        let sigils = Backend::best().sigils(text, locals, &mut self.sigils);
        let (ids, locals, others) = sort(text, sigils, &mut self.others);
        let Surveys { offsets, uses, entries } = &mut self.surveys;
        let [ids, locals] = [ids, locals].map(|found| {
            offsets.extend_from_slice(found);
            Span::new(offsets.len() - found.len(), offsets.len())
        });
        let (first_use, mut has_debug_record) = (uses.len(), false);
        for site in Sites::at(others, text, Locals::None) {
            match site.kind {
                SiteKind::DebugRecord => has_debug_record = true,
                SiteKind::Global => uses.push((site, Key::of(&text[site.span]).hash)),
                _ => uses.push((site, 0)),
            }
        }
        entries.push(Entry {
            ids,
            locals,
            uses: Span::new(first_use, uses.len()),
            has_debug_record,
        });
        entries.len() as u32 - 1
    }
}

/// Parts `sigils` into those of `!`, of `%`, and the others. They come in no order, so each is
/// written to all three lists, and kept in one.
fn sort<'a>(
    text: &[u8],
    sigils: &'a mut [u32],
    [locals, others]: &'a mut [Vec<u32>; 2],
) -> (&'a [u32], &'a [u32], &'a [u32]) {
    for list in [&mut *locals, &mut *others] {
        list.resize(list.len().max(sigils.len()), 0);
    }
    let (mut id_count, mut local_count) = (0, 0);
    for index in 0..sigils.len() {
        let offset = sigils[index];
        sigils[id_count] = offset;
        locals[local_count] = offset;
        others[index - id_count - local_count] = offset;
        id_count += usize::from(text[offset as usize] == b'!');
        local_count += usize::from(text[offset as usize] == b'%');
    }
    let other_count = sigils.len() - id_count - local_count;
    (&sigils[..id_count], &locals[..local_count], &others[..other_count])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_text_has_its_own_references_by_kind() {
        let mut surveyor = Surveyor::default();
        let first = surveyor.add(b"@a #1 !0 %t ; !9\n !\"!8\" %0 !1", Locals::Named);
        let second = surveyor.add(b"#dbg_value(%u, @\"a\")", Locals::Named);
        let [first, second] = [first, second].map(|number| surveyor.surveys.get(number));
        assert_eq!((first.ids, first.locals), (&[6, 27][..], &[9][..]));
        assert_eq!((second.ids, second.locals), (&[][..], &[11][..]));
        assert_eq!((first.has_debug_record, second.has_debug_record), (false, true));
        let uses = |survey: Survey| Vec::from_iter(survey.uses.iter().map(|u| (u.0.kind, u.1)));
        let global = (SiteKind::Global, Key::new(&b"a"[..]).hash);
        assert_eq!(uses(first), [global, (SiteKind::Attributes(1), 0)]);
        assert_eq!(uses(second), [global]);
    }
}
