//! The first phase: all that linking must know of one module, with no text left to read.
//!
//! [`prepare`] is the way in. It rewrites what means something only inside the module, and then
//! makes the [`Summary`], which never changes afterwards.

mod arm;
mod arrays;
mod build;
mod debug_info;
mod details;
mod flags;
mod graph;
mod lists;
mod mentions;
mod model;
mod nodes;
mod places;
mod prepare;
mod references;
pub(super) mod spaces;
mod template;
mod units;

pub(crate) use arrays::Array;
pub(crate) use flags::{Flag, FlagEntry};
pub(crate) use graph::{Graph, GraphUse, Identity, Shape};
pub(crate) use mentions::{ASSEMBLER, Mention};
pub(crate) use model::*;
pub(crate) use places::Places;
pub(crate) use prepare::{Request, Role, prepare};
pub(crate) use template::{Part, Template};
pub(crate) use units::{Listed, Unit, UnitList};

use std::collections::BTreeMap;

use foldhash::HashMap;
use index_vec::IndexVec;
use irstream_grammar::outline::GlobalKind;

use super::node_ids::NodeIds;
use crate::input::ItemId;
use crate::reference::{RefKind, Reference};
use crate::report::Finding;
use crate::text::key::Key;
use crate::text::table::Table;

#[derive(Debug, Default)]
pub(crate) struct Summary {
    pub(crate) facts: Facts,
    pub(crate) header: Header,
    /// The names of its globals and comdats.
    pub(crate) names: Table<Named>,
    /// Its globals in the order of the text, and then the names that it uses and does not declare.
    pub(crate) members: IndexVec<MemberId, Member>,
    pub(crate) comdats: IndexVec<ComdatId, Comdat>,
    /// The members of one comdat after those of another.
    comdat_members: Vec<MemberId>,
    pub(crate) leader_types: Table<Template>,
    references: Vec<Reference>,
    /// The member that each item is, if it is one.
    pub(crate) owners: Vec<Option<MemberId>>,
    /// What is known of a few members besides their heads.
    pub(crate) details: HashMap<MemberId, Detail>,
    pub(crate) arrays: HashMap<MemberId, Array>,
    /// The members that assembly or an attribute refers to by name.
    pub(crate) mentions: HashMap<MemberId, Mention>,
    /// What its module-level assembly and its flags name.
    pub(crate) named_roots: Vec<Reference>,
    /// The words of its assembly that may name another module's symbol.
    pub(crate) foreign_mentions: Vec<Vec<u8>>,
    pub(crate) assembly: Vec<ItemId>,
    pub(crate) types: Table<Type>,
    /// In the order of the text. A group that is defined again later is left out.
    pub(crate) groups: Vec<Group>,
    pub(crate) nodes: Vec<NodeRun>,
    /// The index of each `!N`: its place among the module's nodes.
    pub(crate) node_indexes: NodeIds,
    /// The `N` of each index.
    pub(crate) node_ids: NodeIds,
    /// The nodes that refer to globals.
    pub(crate) global_nodes: Vec<GlobalNode>,
    pub(crate) lists: Vec<List>,
    /// `None` if it has no list of flags.
    pub(crate) flags: Option<Vec<FlagEntry>>,
    /// The calls that have no debug location, in functions that have debug info: caller and callee.
    pub(crate) unlocated_calls: Vec<(MemberId, MemberId)>,
    /// The variable or function that each alias leads to.
    bases: HashMap<MemberId, MemberId>,
    /// Each `#N` that it uses and does not define, with its first use.
    pub(crate) undefined_groups: BTreeMap<u32, Location>,
    /// Why it cannot be one module. Fragments are linked all the same.
    pub(crate) conflict: Option<Finding<Location>>,
}

impl Summary {
    pub(crate) fn name(&self, member: MemberId) -> &[u8] {
        self.names.name(self.members[member].name)
    }

    /// The member's name with its sigil, as a message quotes it.
    pub(crate) fn quoted(&self, member: MemberId) -> String {
        crate::demangle::quoted(self.name(member))
    }

    #[inline]
    pub(crate) fn find(&self, key: &Key) -> Option<MemberId> {
        self.names.get(key)?.member
    }

    #[inline]
    pub(crate) fn location(&self, member: MemberId) -> Location {
        self.members[member].location(self.facts.number)
    }

    /// The globals and the names that `member` refers to.
    #[inline]
    pub(crate) fn references(&self, member: MemberId) -> &[Reference] {
        self.references_in(&self.members[member].references)
    }

    #[inline]
    pub(crate) fn references_in(&self, range: &std::ops::Range<u32>) -> &[Reference] {
        &self.references[range.start as usize..range.end as usize]
    }

    /// The members that `member` refers to.
    #[inline]
    pub(crate) fn targets(&self, member: MemberId) -> impl Iterator<Item = MemberId> {
        self.references(member).iter().filter_map(|reference| reference.member())
    }

    /// The members that debug records name, some of them more than once.
    pub(crate) fn weakly_named(&self) -> impl Iterator<Item = MemberId> {
        self.references.iter().filter_map(|it| it.to(RefKind::Weak)).map(MemberId::from_raw)
    }

    /// The members that some alias leads to.
    pub(crate) fn aliased(&self) -> impl Iterator<Item = MemberId> {
        self.bases.values().copied()
    }

    pub(crate) fn is_intrinsic(&self, member: MemberId) -> bool {
        let Member { head, .. } = &self.members[member];
        head.kind == GlobalKind::Function
            && !head.is_definition
            && self.name(member).starts_with(b"llvm.")
    }

    pub(crate) fn node_count(&self) -> usize {
        self.node_indexes.end() as usize
    }

    pub(crate) fn members_of(&self, comdat: ComdatId) -> impl Iterator<Item = MemberId> + Clone {
        let range = &self.comdats[comdat].members;
        self.comdat_members[range.start as usize..range.end as usize].iter().copied()
    }

    /// The variable that `comdat` is named for, or that the alias of its name leads to.
    pub(crate) fn leader_of(&self, comdat: ComdatId) -> Option<MemberId> {
        let key = self.key_of(comdat)?;
        Some(self.bases.get(&key).copied().unwrap_or(key))
            .filter(|&id| self.members[id].head.kind.is_data())
    }

    /// The member that has the name of `comdat`.
    pub(crate) fn key_of(&self, comdat: ComdatId) -> Option<MemberId> {
        self.names[self.comdats[comdat].name].member
    }

    /// The members that `llvm.used` lists, or `llvm.compiler.used`, given that name.
    pub(crate) fn listed_in(&self, array: &str) -> impl Iterator<Item = MemberId> {
        self.find(&Key::new(array.as_bytes())).into_iter().flat_map(|array| self.targets(array))
    }
}

#[cfg(test)]
impl Summary {
    /// Adds a global with no text, for testing a rule.
    pub(crate) fn with_member(
        mut self,
        name: &str,
        head: crate::input::Head,
        uses: &[usize],
    ) -> Self {
        let name = self.names.intern(&Key::new(name.as_bytes()));
        let start = self.references.len() as u32;
        let address = |&target| Reference::new(RefKind::Address, target as u32);
        self.references.extend(uses.iter().map(address));
        let mut member =
            Member::new(Some(self.facts.items as ItemId), name, head, self.facts.start);
        member.references = start..self.references.len() as u32;
        self.facts.items += 1;
        self.names[name].member = Some(self.members.push(member));
        self.owners.push(self.names[name].member);
        self
    }
}
