//! Enters the members that stay into the tables, and gives each its name, its fate and its edits.

use foldhash::HashMap;
use index_vec::{IndexVec, index_vec};
use irstream_grammar::keyword::{Linkage, Selection};

use super::decide::{Decision, has_member};
use crate::input::Head;
use crate::link::plan::{ComdatEdit, Edit, EntryId, Fate, HeadEdit, Plan};
use crate::link::resolve::liveness::Need;
use crate::link::resolve::plans::in_place::undeclared;
use crate::link::resolve::plans::program::Program;
use crate::link::resolve::rules::comdats::{Choice, Verdict};
use crate::link::resolve::rules::internalize::ComdatChange;
use crate::link::resolve::rules::locals::{self, Claim, Naming};
use crate::link::resolve::rules::placement::{self, Decided, Placement};
use crate::link::resolve::rules::{hints, names, prevailing};
use crate::link::resolve::settings::{Resolved, Settings};
use crate::link::resolve::tables::held::{Entry, Link, Standing};
use crate::link::resolve::tables::symbols::{
    Hints, Owner, Presence, Strength, Symbol, SymbolId, Text,
};
use crate::link::summary::{MemberId, Summary};
use crate::text::key::{is_numbered, spell};

/// Where the members of a module have gone.
pub(super) struct Placed {
    pub(super) placement: Placement,
    /// What a use of each member leads to.
    pub(super) links: IndexVec<MemberId, Link>,
    /// The name that each has in the table of symbols, if a later module may want it.
    pub(super) names: IndexVec<MemberId, Option<SymbolId>>,
    pub(super) copies: HashMap<MemberId, EntryId>,
}

struct Commit<'a> {
    summary: &'a Summary,
    decision: &'a Decision,
    plan: &'a mut Plan,
    program: &'a mut Program,
    settings: &'a Settings,
    placed: Placed,
}

pub(super) fn commit(
    decision: &Decision,
    plan: &mut Plan,
    program: &mut Program,
    settings: &Settings,
) -> Resolved<Placed> {
    let (summary, Decision { scope, verdicts, live, internalized, .. }) =
        (plan.summary.clone(), decision);
    let claims = locals::claims(&summary, scope, verdicts, live);
    let placement = placement::held(
        &Decided { summary: &summary, scope, verdicts, live, claims: &claims, internalized },
        settings,
    );
    let links = summary
        .members
        .indices()
        .map(|id| scope[id].symbol.map_or(Link::Dropped, Link::Symbol))
        .collect();
    let names = summary.members.indices().map(|id| scope[id].symbol).collect();
    let placed = Placed { placement, links, names, copies: HashMap::default() };
    let mut commit = Commit { summary: &summary, decision, plan, program, settings, placed };

    commit.admit_comdats()?;
    commit.program.casts.start_module(&summary);
    let mut keeps_text = index_vec![false; summary.members.len()];
    for id in summary.members.indices() {
        keeps_text[id] = match scope[id].symbol {
            Some(symbol) => commit.enter_external(id, symbol)?,
            None => live.is_defined(id),
        };
    }
    commit.name_locals(&claims)?;
    for id in summary.members.indices() {
        commit.place(id, keeps_text[id]);
    }
    Ok(commit.placed)
}

impl Commit<'_> {
    fn admit_comdats(&mut self) -> Resolved {
        let (Program { comdats, symbols, held, late, types, target, .. }, decision) =
            (&mut *self.program, self.decision);
        let choice = Choice { summary: self.summary, type_names: &self.plan.types, types, target };
        for (id, &(verdict, group)) in decision.verdicts.iter_enumerated() {
            if verdict == Verdict::Wins && has_member(id, &decision.live, self.summary) {
                let links = has_member(id, &decision.linked, self.summary);
                comdats.admit(&choice, (id, group), links, (symbols, held, late))?;
            }
            if decision.internalized.comdats.get(&id) == Some(&ComdatChange::NoDeduplicate) {
                comdats.groups[group].selection = Selection::NoDeduplicate;
            }
        }
        Ok(())
    }

    /// Returns whether the member's text becomes that of its symbol.
    fn enter_external(&mut self, id: MemberId, symbol: SymbolId) -> Resolved<bool> {
        let (Program { symbols, held, late, casts, counts, .. }, decision) =
            (&mut *self.program, self.decision);
        let (summary, member, linkage) =
            (self.summary, &self.summary.members[id], decision.scope[id].linkage);
        let Some(need) = decision.live.members[id].need else { return Ok(false) };
        let is_linked = decision.linked.members[id].need.is_some();
        names::vacate(symbol, member.location, symbols, late)?;
        let old = symbols[symbol];
        let strength = prevailing::strength(need, linkage);
        let replaces = match is_linked {
            true => {
                need != Need::Name && strength >= old.strength
                    || decision.eager.members[id] && old.is_defined()
            }
            false => strength > old.strength,
        };
        let replaces = replaces && old.text != Text::Array;
        if member.item.is_none() && old.text == Text::None {
            if is_numbered(summary.name(id)) || summary.facts.is_last && !summary.is_intrinsic(id) {
                return Err(undeclared(summary.name(id), member.location));
            }
            symbols[symbol].location =
                if old.owner == Owner::External { old.location } else { member.location };
        } else if member.item.is_some() {
            let pointer = casts.pointer(id, summary, &self.plan.types);
            if replaces {
                casts.retype((summary, id, pointer), symbol, symbols, late)?;
            } else if linkage != Linkage::Appending {
                self.plan
                    .names
                    .casts
                    .extend(casts.for_member(pointer, symbol, symbols).map(|cast| (id, cast)));
            }
        }
        let new = &mut symbols[symbol];
        new.owner = Owner::External;
        if is_linked {
            link(new, member.item.map(|_| &member.head), need, linkage);
        }
        if replaces {
            (new.strength, new.location, new.is_dll_visible) =
                (strength, member.location, member.head.dll_storage.is_some());
            counts.duplicates += usize::from(old.strength > Strength::Declaration);
            if let Text::Held(entry) = old.text {
                let is_cloned = old.presence == Presence::Defined
                    && decision.eager.cloned.contains(&(id, true));
                held[entry].standing = if is_cloned { Standing::Cloned } else { Standing::Lost };
            }
        }
        Ok(replaces)
    }

    fn name_locals(&mut self, claims: &IndexVec<MemberId, Claim>) -> Resolved {
        let (
            Program { symbols, late, comdats, unnamed, .. },
            Decision { scope, verdicts, live, .. },
        ) = (&mut *self.program, self.decision);
        let (summary, policy, spellings) =
            (self.summary, self.settings.naming, &mut self.plan.names);
        let mut naming =
            Naming { summary, scope, verdicts, policy, comdats, symbols, late, spellings };
        naming.reserve_foreign_names()?;
        // A comdat that belongs to the module alone is named after its key, even if that is dropped.
        let own_comdats = || {
            verdicts
                .iter_enumerated()
                .filter(|&(id, it)| it.0 == Verdict::Local && has_member(id, live, summary))
        };
        let dropped_keys = own_comdats()
            .filter_map(|(id, _)| summary.key_of(id))
            .filter(|&key| !live.is_defined(key));
        let kept = summary
            .members
            .indices()
            .filter(|&id| scope[id].symbol.is_none() && live.is_defined(id));
        let mut locals: Vec<_> = kept.chain(dropped_keys).collect();
        locals.sort_by_key(|&id| std::cmp::Reverse(claims[id]));
        for id in locals {
            // LLVM wants numbers in the order of the text, so only what is written at once has one.
            if summary.members[id].is_unnamed && !self.placed.placement.members[id] {
                naming.spellings.set(id, format!("@{unnamed}").as_bytes());
                *unnamed += 1;
            } else {
                self.placed.names[id] = naming.name(id, claims[id])?;
            }
        }
        for id in summary.members.indices().filter(|&id| live.members[id].is_copied) {
            let (token, symbol) = naming.new_name(id, false);
            symbol.iter().for_each(|&symbol| naming.symbols[symbol].is_in_written_text = true);
            naming.spellings.copies.insert(id, token);
        }
        for (id, &(_, group)) in own_comdats() {
            let token = summary.key_of(id).and_then(|key| self.plan.names.token(key));
            if let Some((own, token)) = comdats.groups[group].own_token.as_mut().zip(token) {
                own.text = [b"$", &token[1..]].concat();
            }
        }
        Ok(())
    }

    fn place(&mut self, id: MemberId, keeps_text: bool) {
        let (summary, decision) = (self.summary, self.decision);
        let (member, binding) = (&summary.members[id], &decision.scope[id]);
        let Some(item) = member.item else { return };
        if decision.live.members[id].is_copied {
            self.place_copy(id, item);
        }
        // llvm-link moves a variable to the end whenever a module mentions it.
        let is_moved = |symbol: &SymbolId| {
            keeps_text || self.program.symbols[*symbol].presence != Presence::Absent
        };
        if let Some(symbol) =
            binding.symbol.filter(|symbol| member.head.kind.is_data() && is_moved(symbol))
        {
            self.program.symbols[symbol].rank = self.program.symbols.next_rank();
        }
        if binding.linkage == Linkage::Appending && decision.live.is_defined(id) {
            binding
                .symbol
                .iter()
                .for_each(|&symbol| self.program.symbols[symbol].text = Text::Array);
            return self.join_comdat(id, None);
        }
        if !keeps_text {
            let is_known = binding.symbol.is_some_and(|symbol| {
                self.program.symbols[symbol].strength > Strength::Declaration
            });
            match member.head.is_definition && (is_known || !decision.stays_unused(id)) {
                true => self.program.counts.duplicates += 1,
                false if is_known => {}
                false => self.program.counts.pruned.add_global(member.head.is_definition),
            }
            return;
        }
        let mut edit = self.edit(id);
        let entry = self.placed.placement.members[id].then(|| self.hold(id, &edit));
        self.plan.fates[item as usize] = entry.map_or(Fate::Write, Fate::Hold);
        if !edit.becomes_declaration {
            self.join_comdat(id, entry);
        }
        match binding.symbol {
            Some(symbol) => self.place_external(id, symbol, entry, &mut edit),
            None => self.placed.links[id] = entry.map_or(Link::Written, Link::Entry),
        }
        if let Some(name) = self.placed.names[id].filter(|_| entry.is_none()) {
            self.program.symbols[name].is_in_written_text = true;
        }
        if edit != HeadEdit::default() || member.head.may_say_nocallback {
            self.plan.edits.insert(item, Edit::Head(edit));
        }
    }

    fn place_external(
        &mut self,
        id: MemberId,
        symbol: SymbolId,
        entry: Option<EntryId>,
        edit: &mut HeadEdit,
    ) {
        let (member, symbol) = (&self.summary.members[id], &mut self.program.symbols[symbol]);
        let is_internal = self.decision.internalized.has(id);
        symbol.text = entry.map_or(Text::Written, Text::Held);
        if entry.is_none() || is_internal {
            let merged = symbol.hints.unwrap_or(Hints::of(&member.head));
            let hints = hints::when_written(
                merged,
                self.summary.facts.is_last || is_internal,
                self.settings.is_buffered,
            );
            let HeadEdit { visibility, unnamed_addr, .. } = hints::edit(&member.head, hints);
            (edit.visibility, edit.unnamed_addr, symbol.hints) =
                (visibility.filter(|_| !is_internal), unnamed_addr, Some(hints));
        }
        if is_internal {
            symbol.internalize();
            self.program.counts.internalized += 1;
        }
    }

    fn edit(&mut self, id: MemberId) -> HeadEdit {
        let (head, binding, decision) =
            (&self.summary.members[id].head, &self.decision.scope[id], self.decision);
        if head.is_definition && !decision.live.is_defined(id) {
            return HeadEdit { becomes_declaration: true, ..HeadEdit::default() };
        }
        self.program.counts.moved_comdats += usize::from(head.has_misplaced_comdat);
        let is_internal = decision.internalized.has(id);
        let is_removed =
            |comdat| decision.internalized.comdats.get(&comdat) == Some(&ComdatChange::Remove);
        let comdat = match binding.comdat {
            _ if head.comdat.is_none() => None,
            comdat if comdat.is_none_or(is_removed) => Some(ComdatEdit::Remove),
            _ => self.comdat_edit(id, binding.symbol.is_none() || is_internal),
        };
        let linkage = if binding.is_demoted {
            Some(binding.linkage)
        } else {
            is_internal.then_some(Linkage::Internal)
        };
        HeadEdit { linkage, comdat, loses_blocks: binding.is_demoted, ..HeadEdit::default() }
    }

    /// What keeps `id` in its comdat, if it `may_be_renamed`.
    fn comdat_edit(&self, id: MemberId, may_be_renamed: bool) -> Option<ComdatEdit> {
        let (member, summary) = (&self.summary.members[id], self.summary);
        let comdat = member.comdat.filter(|_| member.head.comdat.is_some())?;
        let written = || spell(b'$', summary.names.name(summary.comdats[comdat].name));
        match &self.program.comdats.groups[self.decision.verdicts[comdat].1].own_token {
            Some(own) if !member.head.has_bare_comdat && own.text != written() => {
                Some(ComdatEdit::Rename(own.text.clone()))
            }
            // A bare `comdat` would follow the symbol to its new name.
            None if member.head.has_bare_comdat && may_be_renamed => {
                Some(ComdatEdit::Rename(written()))
            }
            _ => member.head.has_misplaced_comdat.then_some(ComdatEdit::Place),
        }
    }

    fn hold(&mut self, id: MemberId, edit: &HeadEdit) -> EntryId {
        let (member, decision) = (&self.summary.members[id], self.decision);
        let (binding, is_internal) = (&decision.scope[id], decision.internalized.has(id));
        let is_kept = match self.settings.prunes() {
            true => {
                is_internal
                    || decision.linked.is_defined(id)
                        && member.head.is_definition
                        && (!binding.is_lazy()
                            || decision.eager.members[id] && self.summary.facts.is_overriding)
            }
            false => decision.linked.members[id].need.is_some() || decision.stays_unused(id),
        };
        let head = match edit.becomes_declaration {
            true => Head {
                visibility: member.head.visibility,
                unnamed_addr: member.head.unnamed_addr,
                ..Head::declaration(member.head.kind)
            },
            false => Head {
                linkage: binding.linkage,
                comdat: member.head.comdat.filter(|_| !binding.is_demoted),
                ..member.head
            },
        };
        let standing = if is_kept { Standing::Kept } else { Standing::Optional };
        self.add_entry(binding.symbol.filter(|_| !is_internal), head, standing)
    }

    fn add_entry(&mut self, symbol: Option<SymbolId>, head: Head, standing: Standing) -> EntryId {
        let rank = if head.has_section { self.program.symbols.next_rank() } else { 0 };
        self.program.held.entries.push(Entry {
            symbol,
            head: Some(head),
            rank,
            ..Entry::new(self.summary.facts.number, standing)
        })
    }

    fn join_comdat(&mut self, id: MemberId, entry: Option<EntryId>) {
        let is_kept = |comdat: &_| {
            self.decision.internalized.comdats.get(comdat) != Some(&ComdatChange::Remove)
        };
        let Some(comdat) = self.decision.scope[id].comdat.filter(is_kept) else { return };
        let (id, held) = (self.decision.verdicts[comdat].1, &mut self.program.held);
        let group = &mut self.program.comdats.groups[id];
        match entry {
            Some(entry) => {
                (held[entry].group, held[entry].previous_in_group) =
                    (Some(id), group.last_member.replace(entry))
            }
            None => group.is_in_written_text = true,
        }
    }

    /// A loser stays as a local copy if its very body is needed, or if its comdat keeps every copy.
    fn place_copy(&mut self, id: MemberId, item: u32) {
        let is_clone = self.decision.eager.cloned.contains(&(id, false));
        let linkage = if is_clone { Linkage::Private } else { Linkage::Internal };
        let name = self.plan.names.copies.get(&id).cloned();
        let edit = HeadEdit {
            name,
            linkage: Some(linkage),
            comdat: self.comdat_edit(id, true),
            ..HeadEdit::default()
        };
        let head = Head { linkage, ..self.summary.members[id].head };
        let entry =
            self.add_entry(None, head, if is_clone { Standing::Kept } else { Standing::Optional });
        self.join_comdat(id, Some(entry));
        self.plan.copies.insert(item, (Fate::Hold(entry), edit));
        self.placed.copies.insert(id, entry);
    }
}

/// Records what llvm-link has of `symbol` once it has linked this much of a member.
fn link(symbol: &mut Symbol, head: Option<&Head>, need: Need, linkage: Linkage) {
    if symbol.presence == Presence::Absent {
        (symbol.presence, symbol.hints) = (Presence::Declared, head.map(Hints::of));
    }
    if let Some(head) = head.filter(|_| need == Need::Definition) {
        (symbol.presence, symbol.linkage) = (Presence::Defined, linkage);
        symbol.hints.get_or_insert(Hints::of(head)).kind = head.kind;
    }
}
