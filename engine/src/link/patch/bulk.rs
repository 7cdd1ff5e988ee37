//! Renumbers long stretches of nodes ahead of their turn, on whichever thread is free.
//!
//! Most nodes refer to nothing but other nodes, so this needs no table. It leaves out any run of
//! nodes that does, and the [`Patcher`](super::Patcher) then sees to that as to all other text.

use std::collections::VecDeque;
use std::ops::Range;

use irstream_grammar::outline::EntityKind;
use irstream_grammar::scan::{self, Locals};

use super::renumber::Shift;
use crate::chores::{Chores, Pending};
use crate::chunk::Chunk;
use crate::input::{Module, Part, View};

/// Fewer bytes of nodes are not worth handing over.
const FEWEST_BYTES: usize = 32 << 10;
/// How many blocks may be renumbered and not yet written.
const BLOCKS_AHEAD: usize = 8;

pub(in crate::link) struct Bulk<'c> {
    chores: &'c Chores,
    shift: Shift,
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
    pub(in crate::link) fn start(
        module: &Module,
        end: u64,
        shift: Shift,
        chores: &'c Chores,
    ) -> Self {
        let is_worth_it = |view: &View| {
            let sizes = plain_nodes(view, end).map(|part| part.item.entity.extent.len());
            sizes.sum::<usize>() >= FEWEST_BYTES
        };
        let is_large = module.size() >= FEWEST_BYTES as u64;
        let views = module.views_in_memory().take_while(|_| is_large).filter(is_worth_it);
        let unposted = views.collect::<Vec<_>>().into_iter();
        let mut bulk =
            Self { chores, shift, end, unposted, posted: VecDeque::new(), current: None, taken: 0 };
        (0..BLOCKS_AHEAD).for_each(|_| bulk.post_one());
        bulk
    }

    fn post_one(&mut self) {
        let Some(view) = self.unposted.next() else { return };
        let (start, shift, end) = (view.start(), self.shift, self.end);
        self.posted.push_back((start, self.chores.post(move || renumber(&view, end, shift))));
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

/// The runs of nodes that are written with just the text of their extents.
fn plain_nodes(view: &View, end: u64) -> impl Iterator<Item = Part<'_>> {
    view.parts().filter(move |part| {
        let entity = &part.item.entity;
        matches!(entity.kind, EntityKind::Nodes(_))
            && part.extent_of(entity.extent).end() < end
            && part.text[entity.extent].ends_with(b"\n")
    })
}

fn renumber(view: &View, end: u64, shift: Shift) -> Renumbered {
    let mut out = Chunk::of_at_least(0);
    let mut stretches = VecDeque::<(Range<u64>, Range<usize>)>::new();
    let (mut filled, mut scratch) = (0, Vec::new());
    for part in plain_nodes(view, end) {
        let extent = part.item.entity.extent;
        let sigils = scan::Backend::best().sigils(&part.text[extent], Locals::All, &mut scratch);
        let onward = &part.text[extent.start()..];
        let mut sites = scan::Sites::at(sigils, onward, Locals::All);
        let Some(length) = shift.apply_to_all(&mut sites, extent.len(), &mut out[filled..]) else {
            continue;
        };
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
