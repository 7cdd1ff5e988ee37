//! Finds what each member and node refers to, and what follows from that for aliases and comdats.

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::outline::GlobalKind;

use super::Summary;
use super::build::{BlockNames, Builder};
use super::model::{Comdat, GlobalNode, Location, Member, MemberId};
use crate::input::{Head, ItemId, Kind, Slice, Trait};
use crate::reference::{RefKind, Reference};
use crate::report::Result;
use crate::text::position::Position;

impl Builder<'_> {
    pub(super) fn add_references(
        &mut self,
        names: &mut [BlockNames],
        mentions: &HashMap<ItemId, Vec<Reference>>,
    ) -> Result<()> {
        let places = self.summary.groups.iter().enumerate();
        let groups: HashMap<u32, usize> = places.map(|(index, group)| (group.id, index)).collect();
        for (slice, names) in self.module.slices().iter().zip(names) {
            for (id, item) in slice.numbered() {
                let start = self.summary.references.len() as u32;
                // Asking for places in the order of the text keeps this linear.
                let mut latest = (item.anchor(), None);
                let is_constant =
                    matches!(item.kind, Kind::Global { head, .. } if head.kind.is_data());
                for &(reference, offset) in slice.outline().references(item) {
                    if let Some(number) = reference.to(RefKind::Group) {
                        let group = slice.outline().group_id(number);
                        if let Some(&index) = groups.get(&group) {
                            self.add_group_use(index, id);
                        } else if !self.summary.undefined_groups.contains_key(&group) {
                            let location = self.walk_to(slice, offset, &mut latest)?;
                            self.summary.undefined_groups.insert(group, location);
                        }
                        continue;
                    }
                    let name = names.get(reference.number(), slice, &mut self.summary);
                    let member = match self.summary.names[name].member {
                        Some(member) => member,
                        None => {
                            self.add_undeclared(name, self.walk_to(slice, offset, &mut latest)?)
                        }
                    };
                    if reference.kind() == RefKind::Tie && is_constant {
                        let head = &mut self.summary.members[member].head;
                        head.set(Trait::RelativeTarget, head.kind == GlobalKind::Function);
                    }
                    self.summary.references.push(member.via(reference.kind()));
                }
                self.summary.references.extend(mentions.get(&id).into_iter().flatten());
                let references = start..self.summary.references.len() as u32;
                match (self.summary.owners[id as usize], item.kind) {
                    (Some(owner), _) => {
                        self.summary.members[owner].references = references;
                        for call in slice.outline().unlocated_calls(item) {
                            let name = names.get(call.callee, slice, &mut self.summary);
                            let callee = self.summary.names[name].member;
                            self.summary.unlocated_calls.extend(callee.map(|it| (owner, it)));
                        }
                    }
                    (None, Kind::Nodes(_)) if !references.is_empty() => {
                        self.summary.global_nodes.push(GlobalNode { item: id, references });
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// What a group names is kept by the text that uses the group, and by no other.
    fn add_group_use(&mut self, index: usize, user: ItemId) {
        let summary = &mut self.summary;
        let Some(user) = summary.owners[user as usize] else { return };
        let group = &summary.groups[index];
        summary.references.extend(&group.mentions);
        for &said in &group.traits {
            summary.members[user].head.set(said, true);
        }
        let is_intrinsic = group.nocallback.is_some() && summary.is_intrinsic(user);
        if let Some(uses) = &mut summary.groups[index].nocallback {
            uses.is_used_by_intrinsics |= is_intrinsic;
            uses.is_used_otherwise |= !is_intrinsic;
        }
    }

    /// The location of `offset`, given the `latest` one that was asked for in the same item.
    fn walk_to(
        &self,
        slice: &Slice,
        offset: u32,
        latest: &mut (usize, Option<Position>),
    ) -> Result<Location> {
        let naming = &self.module.naming;
        let offset = offset as usize;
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
        let member = Member::new(None, name, Head::declaration(GlobalKind::Function), location);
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
            let base = summary.bases.get(&last).copied().unwrap_or(last);
            for step in chain {
                summary.bases.insert(step, base);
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
