//! Finds what each member and node refers to, and what follows from that for aliases and comdats.

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::outline::GlobalKind;

use super::Summary;
use super::build::{BlockNames, Builder};
use super::model::{Comdat, GlobalNode, Location, Member, MemberId, Reference};
use crate::input::{Head, ItemId, Kind, Slice, UseKind};
use crate::report::Result;
use crate::text::position::Position;

impl Builder<'_> {
    pub(super) fn add_references(
        &mut self,
        names: &mut [BlockNames],
        mentions: &HashMap<ItemId, Vec<MemberId>>,
    ) -> Result<()> {
        let groups: HashMap<u32, usize> = self
            .summary
            .groups
            .iter()
            .enumerate()
            .map(|(index, group)| (group.id, index))
            .collect();
        for (slice, names) in self.module.slices().iter().zip(names) {
            for (id, item) in slice.numbered() {
                let start = self.summary.references.len() as u32;
                // Asking for places in the order of the text keeps this linear.
                let mut latest = (item.anchor(), None);
                for used in slice.outline().uses(item) {
                    let mut location =
                        |builder: &Self| builder.walk_to(slice, used.offset, &mut latest);
                    if used.kind == UseKind::Group {
                        match groups.get(&used.target) {
                            Some(&group) => self.note_group_use(group, id),
                            None if self.summary.undefined_groups.contains_key(&used.target) => {}
                            None => {
                                let location = location(self)?;
                                self.summary.undefined_groups.insert(used.target, location);
                            }
                        }
                        continue;
                    }
                    let name = names.get(used.target, slice, &mut self.summary);
                    let member = match self.summary.names[name].member {
                        Some(member) => member,
                        None => self.add_undeclared(name, location(self)?),
                    };
                    self.summary.references.push(match used.kind {
                        UseKind::Call => Reference::Call(member),
                        UseKind::BlockOwner => Reference::Block(member),
                        _ => Reference::Address(member),
                    });
                }
                let mentioned = mentions.get(&id).into_iter().flatten();
                self.summary.references.extend(mentioned.map(|&member| Reference::Mention(member)));
                let references = start..self.summary.references.len() as u32;
                match (self.summary.owners[id as usize], item.kind) {
                    (Some(owner), _) => self.summary.members[owner].references = references,
                    (None, Kind::Nodes(_)) if !references.is_empty() => {
                        self.summary.global_nodes.push(GlobalNode { item: id, references });
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn note_group_use(&mut self, group: usize, user: ItemId) {
        if self.summary.groups[group].nocallback.is_some() {
            let is_intrinsic =
                self.summary.owners[user as usize].is_some_and(|id| self.summary.is_intrinsic(id));
            self.summary.groups[group].nocallback.iter_mut().for_each(|uses| {
                uses.is_used_by_intrinsics |= is_intrinsic;
                uses.is_used_otherwise |= !is_intrinsic;
            });
        }
    }

    /// The location of `offset`, given the `latest` one that was asked for in the same item.
    fn walk_to(
        &self,
        slice: &Slice,
        offset: u32,
        latest: &mut (usize, Option<Position>),
    ) -> Result<Location> {
        let (naming, offset) = (&self.module.naming, offset as usize);
        let position = match *latest {
            (from, Some(start)) if from <= offset && !naming.is_rewritten() => {
                start.after(&slice.read(Span::new(from, offset))?)
            }
            _ => naming.position_at(slice, offset)?,
        };
        *latest = (offset, Some(position));
        Ok(self.location(position))
    }

    pub(super) fn add_undeclared(&mut self, name: u32, location: Location) -> MemberId {
        let head = Head { name, ..Head::declaration(GlobalKind::Function) };
        let member = Member {
            item: None,
            head,
            comdat: None,
            base: None,
            is_unnamed: false,
            location,
            references: 0..0,
        };
        *self.summary.names[name].member.insert(self.summary.members.push(member))
    }

    /// Puts each alias in the comdat of what it leads to.
    pub(super) fn follow_aliases(&mut self) {
        let summary = &mut self.summary;
        let aliases = summary
            .members
            .indices()
            .filter(|&id| summary.members[id].head.kind == GlobalKind::Alias);
        let steps: Vec<_> =
            aliases.filter_map(|id| Some((id, summary.targets(id).next()?))).collect();
        let mut targets: HashMap<MemberId, MemberId> = steps.iter().copied().collect();
        for (alias, _) in steps {
            // Each step is removed as it is taken, which ends a cycle and keeps chains linear.
            let mut chain = vec![alias];
            chain
                .extend(std::iter::successors(targets.remove(&alias), |step| targets.remove(step)));
            let last = chain.pop().unwrap_or(alias);
            let base = summary.members[last].base.unwrap_or(last);
            for step in chain {
                summary.members[step].base = Some(base);
                summary.members[step].comdat = summary.members[base].comdat;
            }
        }
    }

    pub(super) fn list_members_of_comdats(&mut self) {
        let Summary { members, comdats, comdat_members, .. } = &mut self.summary;
        let pairs = || members.iter_enumerated().filter_map(|(id, it)| Some((it.comdat?, id)));
        pairs().for_each(|(comdat, _)| comdats[comdat].members.end += 1);
        let mut count = 0;
        for Comdat { members, .. } in comdats.iter_mut() {
            (*members, count) = (count..count, count + members.end);
        }
        comdat_members.resize(count as usize, MemberId::from_raw(0));
        for (comdat, id) in pairs() {
            comdat_members[comdats[comdat].members.end as usize] = id;
            comdats[comdat].members.end += 1;
        }
    }
}
