//! The references in a block, as far as they can be worked out with no table. Doing that early lets
//! either thread do it, and while the text is still in the cache.

use irstream_grammar::outline::EntityKind;
use irstream_grammar::scan::{ByKind, Locals, Sigils, Site, SiteKind, Sites};

use super::block::Item;
use crate::text::key::Key;

/// What stands at an `@` or a `#`. A length includes the sigil.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Use {
    Global { length: u32, short_hash: u32 },
    Group { length: u32, id: u32 },
    OversizedId { length: u32 },
    DebugRecord,
    Nothing,
}

impl Use {
    #[inline]
    pub(crate) fn at(text: &[u8], sigil: u32) -> Self {
        if text[sigil as usize..].starts_with(b"#dbg_") {
            return Self::DebugRecord;
        }
        let Some(Site { kind, span }) = Sites::at(&[sigil], text, Locals::None).next() else {
            return Self::Nothing;
        };
        let length = span.len() as u32;
        match kind {
            SiteKind::Global => {
                Self::Global { length, short_hash: Key::of(&text[span]).short_hash() }
            }
            SiteKind::Attributes(id) => Self::Group { length, id },
            _ => Self::OversizedId { length },
        }
    }
}

/// The references of one text. Offsets count from its start.
#[derive(Clone, Copy)]
pub(crate) struct References<'a> {
    pub(crate) sigils: ByKind<&'a [u32]>,
    /// What stands at each of the other sigils, if that is known yet.
    pub(crate) uses: Option<&'a [Use]>,
}

/// The references of a block's items, one item's after another's.
#[derive(Debug, Default)]
pub(super) struct BlockReferences {
    sigils: ByKind<Vec<u32>>,
    uses: Option<Vec<Use>>,
}

impl BlockReferences {
    /// Takes all that `found` has, and leaves it its memory.
    pub(super) fn take(found: &mut Sigils) -> Self {
        let ByKind { ids, locals, others } = found.lists();
        let sigils = ByKind { ids: ids.to_vec(), locals: locals.to_vec(), others: others.to_vec() };
        found.truncate(ByKind::default());
        Self { sigils, uses: None }
    }

    pub(super) fn memory(&self) -> usize {
        let ByKind { ids, locals, others } = &self.sigils;
        (ids.len() + locals.len()) * size_of::<u32>() + others.len() * size_of::<(u32, Use)>()
    }

    /// Those of the item that took the counts from `start` to `end`.
    #[inline]
    pub(super) fn between(&self, start: ByKind<u32>, end: ByKind<u32>) -> References<'_> {
        let others = start.others as usize..end.others as usize;
        let sigils = ByKind {
            ids: &self.sigils.ids[start.ids as usize..end.ids as usize],
            locals: &self.sigils.locals[start.locals as usize..end.locals as usize],
            others: &self.sigils.others[others.clone()],
        };
        References { sigils, uses: self.uses.as_ref().map(|uses| &uses[others]) }
    }

    /// Reads the uses unless that was done, for `items` in `text`. A global's own name is none.
    pub(super) fn read_uses(&mut self, items: &[Item], text: &[u8]) {
        let sigils = &self.sigils.others;
        self.uses.get_or_insert_with(|| {
            let mut uses = Vec::with_capacity(sigils.len());
            for Item { entity, sigils: counts, .. } in items {
                let name = match &entity.kind {
                    EntityKind::Global(global) => {
                        Some((global.name.start() - entity.extent.start()) as u32)
                    }
                    _ => None,
                };
                let read = |&sigil| {
                    if Some(sigil) == name {
                        Use::Nothing
                    } else {
                        Use::at(&text[entity.extent], sigil)
                    }
                };
                uses.extend(sigils[uses.len()..counts.others as usize].iter().map(read));
            }
            uses
        });
    }
}
