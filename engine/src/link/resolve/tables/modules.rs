//! The modules of a job on the whole program, none of whose text is emitted before the end.

use std::borrow::Cow;

use super::held::Entry;
use super::numbers::Numbers;
use crate::link::plan::{LateEdits, Plan};
use crate::link::summary::{Location, MemberId, Summary};
use crate::text::key::Key;

#[derive(Debug)]
pub(crate) struct HeldModule {
    /// It holds every global.
    pub(crate) plan: Plan,
    pub(crate) numbers: Numbers,
}

/// In the order of their numbers. It is empty if modules are emitted as they come.
#[derive(Debug, Default)]
pub(crate) struct HeldModules(pub(crate) Vec<HeldModule>);

impl HeldModules {
    pub(crate) fn get(&self, number: u32) -> &HeldModule {
        &self.0[number as usize - 1]
    }

    /// The summary that has the global of `entry`, and which member that is.
    pub(crate) fn source(&self, entry: &Entry) -> (&Summary, MemberId) {
        let member = entry.member.expect("a node waits as an entry only where there is no graph");
        (&self.get(entry.module).plan.summary, member)
    }

    pub(crate) fn location(&self, entry: &Entry) -> Location {
        let (summary, member) = self.source(entry);
        summary.location(member)
    }

    /// The name that its module gave `entry`.
    pub(crate) fn own_name(&self, entry: &Entry) -> &[u8] {
        let (summary, member) = self.source(entry);
        summary.name(member)
    }

    /// Whether `entry` is a second text of its member, which an alias or a `blockaddress` needs.
    pub(crate) fn is_copy(&self, entry: &Entry) -> bool {
        let (summary, member) = self.source(entry);
        entry.symbol.is_none()
            && self.get(entry.module).plan.names.copies.contains_key(&member)
            && !summary.members[member].is_local()
    }

    /// The name of `entry` in the output, once `late` has the new names of evicted locals.
    pub(crate) fn name<'a>(&'a self, entry: &Entry, late: &'a LateEdits) -> Cow<'a, [u8]> {
        let (summary, member) = self.source(entry);
        let names = &self.get(entry.module).plan.names;
        let copy = self.is_copy(entry).then(|| &names.copies[&member][..]);
        let key = match copy.or_else(|| names.token(member)) {
            Some(token) => Key::of(token),
            None => summary.names.key(summary.members[member].name),
        };
        late.new_token(&key, entry.module).map_or(key.bytes, |token| Key::of(token).bytes)
    }
}
