//! Renumbers long stretches of nodes ahead of their turn, on whichever thread is free.
//!
//! Most nodes refer to nothing but other nodes, so this needs no table. It leaves out any run of
//! nodes that does, and the [`Patcher`] then sees to that as to all other text.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use irstream_grammar::outline::EntityKind;

use super::Patcher;
use super::renumber::{Renumbering, Rewrite};
use crate::chores::{Chores, Pending};
use crate::input::{Part, View};
use crate::text::chunk::Chunk;

/// Fewer bytes of nodes are not worth handing over.
const FEWEST_BYTES: usize = 32 << 10;
/// How many blocks may be renumbered and not yet written.
const BLOCKS_AHEAD: usize = 8;

pub(in crate::link) struct Bulk<'c> {
    chores: &'c Chores,
    renumbering: Arc<Renumbering>,
    /// Where the module's last entity ends. That one loses the comment after it.
    end: u64,
    unposted: std::vec::IntoIter<View>,
    /// Each after the offset at which its view starts.
    posted: VecDeque<(u64, Pending<Renumbered>)>,
    current: Option<Renumbered>,
    /// The offset up to which the input was handed out.
    taken: u64,
}

/// What became of one view.
struct Renumbered {
    text: Chunk,
    /// Ranges of the input, each with its range of `text`.
    stretches: VecDeque<(Range<u64>, Range<usize>)>,
}

impl<'c> Bulk<'c> {
    pub(in crate::link) fn start(patcher: &Patcher<'c, '_>, end: u64) -> Self {
        let (Patcher { module, chores, .. }, renumbering) = (patcher, patcher.renumbering.clone());
        let is_worth_it = |view: &View| {
            let sizes = plain_nodes(view, end).map(|(part, _)| part.item.entity.extent.len());
            sizes.sum::<usize>() >= FEWEST_BYTES
        };
        let is_large = module.size() >= FEWEST_BYTES as u64;
        let views = module.views_in_memory().take_while(|_| is_large).filter(is_worth_it);
        let unposted = views.collect::<Vec<_>>().into_iter();
        let mut bulk = Self {
            chores,
            renumbering,
            end,
            unposted,
            posted: VecDeque::new(),
            current: None,
            taken: 0,
        };
        (0..BLOCKS_AHEAD).for_each(|_| bulk.post_one());
        bulk
    }

    fn post_one(&mut self) {
        let Some(view) = self.unposted.next() else { return };
        let (start, renumbering, end) = (view.range().start, self.renumbering.clone(), self.end);
        self.posted
            .push_back((start, self.chores.post(move || renumber(&view, end, &renumbering))));
    }

    /// The new text of the nodes in `part`, and perhaps of later ones, whose own text is then empty.
    /// It must be asked about all nodes of the module, in order.
    pub(in crate::link) fn take(&mut self, part: &Part) -> Option<&[u8]> {
        let offset = part.extent_of(part.item.entity.extent).offset;
        if offset < self.taken {
            return Some(&[]);
        }
        if self.posted.front().is_some_and(|(start, _)| *start <= offset) {
            self.current = None;
            self.post_one();
            self.current = self.posted.pop_front().map(|(_, work)| self.chores.wait_for(work));
        }
        let Renumbered { text, stretches } = self.current.as_mut()?;
        stretches.front().filter(|(input, _)| input.start == offset)?;
        let (input, output) = stretches.pop_front()?;
        self.taken = input.end;
        Some(&text[output])
    }
}

/// The runs of nodes that need nothing but new ids, each with its sigils.
fn plain_nodes(view: &View, end: u64) -> impl Iterator<Item = (Part<'_>, &[u32])> {
    view.parts().filter_map(move |part| {
        let entity = &part.item.entity;
        let is_run = matches!(entity.kind, EntityKind::Nodes(_));
        let sigils = is_run.then(|| part.references())??.sigils;
        let is_plain = sigils.others.is_empty()
            && sigils.locals.is_empty()
            && part.extent_of(entity.extent).end() < end
            && part.text[entity.extent].ends_with(b"\n");
        is_plain.then_some((part, sigils.ids))
    })
}

fn renumber(view: &View, end: u64, renumbering: &Renumbering) -> Renumbered {
    let mut out = Chunk::of_at_least(0);
    let mut stretches = VecDeque::<(Range<u64>, Range<usize>)>::new();
    let mut filled = 0;
    for (part, ids) in plain_nodes(view, end) {
        let extent = part.item.entity.extent;
        let rewrite = Rewrite {
            onward: &part.text[extent.start()..],
            length: extent.len(),
            ids,
            edits: &[],
            replacements: &[],
        };
        let room = out[filled..].get_mut(..renumbering.room_for(&rewrite));
        let Some(Ok(length)) = room.map(|room| renumbering.write(rewrite, room)) else { continue };
        let input = part.extent_of(extent);
        match stretches.back_mut() {
            Some(last) if last.0.end == input.offset => {
                (last.0.end, last.1.end) = (input.end(), filled + length);
            }
            _ => stretches.push_back((input.offset..input.end(), filled..filled + length)),
        }
        filled += length;
    }
    Renumbered { text: out, stretches }
}
