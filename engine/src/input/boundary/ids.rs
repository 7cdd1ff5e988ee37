//! Sets of `!N` and `#N`, kept as runs, since a set must never be sized by the ids in it.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use irstream_grammar::scan::SiteKind;

use crate::input::outline::Kind;

/// `!N` as N, and `#N` far above them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Id(u64);

const GROUPS: u64 = 1 << 33;

impl Id {
    pub(super) fn used_at(site: SiteKind) -> Option<Self> {
        match site {
            SiteKind::Metadata(id) => Some(Self(id.into())),
            SiteKind::Attributes(id) => Some(Self(GROUPS + u64::from(id))),
            _ => None,
        }
    }

    pub(super) fn defined_by(kind: &Kind) -> Option<Range<u64>> {
        let (first, count) = match kind {
            Kind::Nodes(nodes) => (nodes.first.into(), nodes.count),
            Kind::Attributes { id, .. } => (GROUPS + u64::from(*id), 1),
            _ => return None,
        };
        Some(first..first + u64::from(count))
    }

    pub(super) fn is_group(self) -> bool {
        self.0 >= GROUPS
    }

    /// How many ids of `ids` come before this one, if it is among them.
    pub(super) fn index_in(self, ids: Range<u64>) -> Option<usize> {
        ids.contains(&self.0).then(|| (self.0 - ids.start) as usize)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.checked_sub(GROUPS) {
            Some(group) => write!(f, "#{group}"),
            None => write!(f, "!{}", self.0),
        }
    }
}

/// The end of each run, by its start.
#[derive(Debug, Default)]
pub(super) struct IdSet(BTreeMap<u64, u64>);

impl IdSet {
    pub(super) fn contains(&self, Id(id): Id) -> bool {
        self.lowest_of(id..id + 1).is_some()
    }

    /// The lowest of `ids` that is in the set.
    pub(super) fn lowest_of(&self, ids: Range<u64>) -> Option<Id> {
        let overlapping = self.0.range(..ids.end).rev().take_while(|&(_, &end)| end > ids.start);
        overlapping.last().map(|(&start, _)| Id(start.max(ids.start)))
    }

    /// Adds `id`, and says whether it is new.
    pub(super) fn add(&mut self, id: Id) -> bool {
        let is_new = !self.contains(id);
        if is_new {
            self.insert(id.0..id.0 + 1);
        }
        is_new
    }

    pub(super) fn insert(&mut self, Range { start, mut end }: Range<u64>) {
        while let Some((&next, &next_end)) = self.0.range(start..=end).next() {
            self.0.remove(&next);
            end = end.max(next_end);
        }
        match self.0.range_mut(..start).next_back() {
            Some((_, last)) if *last >= start => *last = end.max(*last),
            _ => drop(self.0.insert(start, end)),
        }
    }

    pub(super) fn absorb(&mut self, other: &mut Self) {
        for (start, end) in std::mem::take(&mut other.0) {
            self.insert(start..end);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_may_touch_and_overlap() {
        let mut set = IdSet::default();
        [4..6, 10..12, 6..7, 9..20, 5..6, 2..5, 11..13].into_iter().for_each(|ids| set.insert(ids));
        assert_eq!(Vec::from_iter(set.0), [(2, 7), (9, 20)]);
    }
}
