//! Enters the members that stay into the tables, and gives each its name, its fate and its edits.

use index_vec::{IndexVec, index_vec};
use irstream_grammar::keyword::Linkage;

use super::decide::{Decision, has_member};
use crate::input::Head;
use crate::input::Trait;
use crate::link::plan::{ComdatEdit, Edit, EntryId, Fate, HeadEdit, Plan};
use crate::link::resolve::liveness::Need;
use crate::link::resolve::plans::in_place::undeclared;
use crate::link::resolve::plans::program::Program;
use crate::link::resolve::rules::comdats::{Choice, Verdict};

use crate::link::resolve::rules::locals::{self, Claim, Naming};
use crate::link::resolve::rules::placement::{self, Decided, Placement};
use crate::link::resolve::rules::{hints, names, prevailing};
use crate::link::resolve::settings::{Resolved, Settings};
use crate::link::resolve::tables::held::{Entry, Global, Standing};
use crate::link::resolve::tables::numbers::Numbers;
use crate::link::resolve::tables::symbols::{
    Hints, Owner, Presence, Strength, Symbol, SymbolId, Text,
};
use crate::link::summary::{MemberId, Summary};
use crate::reference::RefKind;
use crate::text::key::{is_numbered, spell};

/// Where the members of a module have gone.
pub(super) struct Placed {
    pub(super) placement: Placement,
    pub(super) numbers: Numbers,
    /// The name that each has in the table of symbols, if a later module may want it.
    pub(super) names: IndexVec<MemberId, Option<SymbolId>>,
}

struct Commit<'a> {
    summary: &'a Summary,
    decision: &'a Decision,
    plan: &'a mut Plan,
    program: &'a mut Program,
    settings: &'a Settings,
    placed: Placed,
}

/// `types` has the program's number for each type of the module.
pub(super) fn commit(
    decision: &Decision,
    types: Vec<u32>,
    plan: &mut Plan,
    program: &mut Program,
    settings: &Settings,
) -> Resolved<Placed> {
    let summary = plan.summary.clone();
    let Decision { scope, verdicts, live, .. } = decision;
    for &(id, symbol) in &decision.rivals {
        let member = (&summary.members[id], summary.location(id));
        hints::merge(
            symbol,
            member,
            decision.hints(id, &member.0.head),
            &mut program.symbols,
            &mut program.late,
        )?;
    }
    let claims = locals::claims(&summary, scope, verdicts, live);
    let symbols = &program.symbols;
    let decided = Decided { summary: &summary, scope, verdicts, live, claims: &claims, symbols };
    let placement = placement::held(&decided, settings);
    let names: IndexVec<_, _> = summary.members.indices().map(|id| scope[id].symbol).collect();
    let globals = names.iter().map(|symbol| symbol.map_or(Global::Dropped, Global::Symbol));
    let numbers = Numbers {
        globals: globals.map(|global| global.via(RefKind::Address)).collect(),
        copies: Default::default(),
        comdats: verdicts.iter().map(|&(_, comdat)| comdat).collect(),
        types,
    };
    let placed = Placed { placement, numbers, names };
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
    for symbol in summary.listed_in("llvm.used").filter_map(|id| scope[id].symbol) {
        commit.program.symbols[symbol].is_in_llvm_used = true;
    }
    commit.name_locals(&claims)?;
    for id in summary.members.indices() {
        commit.place(id, keeps_text[id]);
    }
    Ok(commit.placed)
}

impl Commit<'_> {
    fn admit_comdats(&mut self) -> Resolved {
        let Program { comdats, symbols, held, late, types, target, .. } = &mut *self.program;
        let decision = self.decision;
        let choice = Choice { summary: self.summary, type_names: &self.plan.types, types, target };
        for (id, &(verdict, output)) in decision.verdicts.iter_enumerated() {
            if verdict == Verdict::Wins && has_member(id, &decision.live, self.summary) {
                let links = has_member(id, &decision.linked, self.summary);
                comdats.admit(&choice, (id, output), links, (symbols, held, late))?;
            }
        }
        Ok(())
    }

    /// Returns whether the member's text becomes that of its symbol.
    fn enter_external(&mut self, id: MemberId, symbol: SymbolId) -> Resolved<bool> {
        let Program { symbols, held, late, casts, counts, .. } = &mut *self.program;
        let decision = self.decision;
        let summary = self.summary;
        let member = &self.summary.members[id];
        let linkage = decision.scope[id].linkage;
        let Some(need) = decision.live.members[id].need else { return Ok(false) };
        let is_linked = decision.linked.members[id].need.is_some();
        names::vacate(symbol, summary.location(id), symbols, late)?;
        let old = symbols[symbol];
        let strength = prevailing::strength(need, linkage);
        let takes_over = if is_linked {
            let overrules = decision.eager.members[id] && old.is_defined();
            overrules || need != Need::Name && strength >= old.strength
        } else {
            strength > old.strength
        };
        let replaces = takes_over && old.text != Text::Array;
        if member.item().is_none() && old.text == Text::None {
            if is_numbered(summary.name(id)) || summary.facts.is_last && !summary.is_intrinsic(id) {
                return Err(undeclared(summary.name(id), summary.location(id)));
            }
            symbols[symbol].location =
                if old.owner == Owner::External { old.location } else { summary.location(id) };
        } else if member.item().is_some() {
            let pointer =
                casts.pointer(id, summary, (&self.plan.types, &self.placed.numbers.types));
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
        new.is_relative_target |= member.head.has(Trait::RelativeTarget);
        // What llvm-link takes only because it is used inherits nothing from what it replaces.
        let is_rival = decision.rivals.binary_search_by_key(&id, |&(rival, _)| rival).is_ok();
        if is_linked && need == Need::Definition && old.presence == Presence::Defined && !is_rival {
            new.hints = None;
        }
        if is_linked {
            link(new, member.item().map(|_| decision.hints(id, &member.head)), need, linkage);
        }
        if replaces {
            new.strength = strength;
            new.location = summary.location(id);
            new.is_dll_visible = member.head.dll_storage.is_some();
            new.has_subprogram = member.head.has(Trait::Subprogram);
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
        let Program { symbols, late, comdats, unnamed, .. } = &mut *self.program;
        let Decision { scope, verdicts, live, .. } = self.decision;
        let summary = self.summary;
        let policy = self.settings.naming;
        let spellings = &mut self.plan.names;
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
        locals.sort_by_key(|&id| (std::cmp::Reverse(claims[id]), summary.members[id].is_unnamed()));
        for id in locals {
            // LLVM wants numbers in the order of the text, so only what is written at once has one.
            if summary.members[id].is_unnamed() && !self.placed.placement.members[id] {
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
        for (id, &(_, output)) in own_comdats() {
            let token = summary.key_of(id).and_then(|key| self.plan.names.token(key));
            if let Some((own, token)) = comdats.all[output].own_token.as_mut().zip(token) {
                own.text = [b"$", &token[1..]].concat();
            }
        }
        Ok(())
    }

    fn place(&mut self, id: MemberId, keeps_text: bool) {
        let summary = self.summary;
        let decision = self.decision;
        let member = &summary.members[id];
        let binding = &decision.scope[id];
        let Some(item) = member.item() else { return };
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
            if member.head.is_definition && (is_known || !decision.stays_unused(id)) {
                self.program.counts.duplicates += 1;
            } else if !is_known {
                self.program.counts.pruned.add_global(member.head.is_definition);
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
            None => {
                let global = entry.map_or(Global::Written, Global::Entry);
                self.placed.numbers.globals[id] = global.via(RefKind::Address);
            }
        }
        if let Some(name) = self.placed.names[id].filter(|_| entry.is_none()) {
            self.program.symbols[name].is_in_written_text = true;
        }
        if edit != HeadEdit::default() || member.head.has(Trait::NoCallback) {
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
        let member = &self.summary.members[id];
        let symbol = &mut self.program.symbols[symbol];
        symbol.text = entry.map_or(Text::Written, Text::Held);
        if entry.is_some() {
            return;
        }
        let merged = symbol.hints.unwrap_or(Hints::of(&member.head));
        let hints =
            hints::when_written(merged, self.summary.facts.is_last, self.settings.is_buffered);
        edit.then(hints::edit(&member.head, hints));
        symbol.hints = Some(hints);
        symbol.lacks_unnamed_addr = hints.unnamed_addr.is_none()
            && merged.unnamed_addr == member.head.unnamed_addr
            && hints::serves_relative_pointers(&member.head);
    }

    fn edit(&mut self, id: MemberId) -> HeadEdit {
        let head = &self.summary.members[id].head;
        let binding = &self.decision.scope[id];
        if head.is_definition && !self.decision.live.is_defined(id) {
            return HeadEdit { becomes_declaration: true, ..HeadEdit::default() };
        }
        self.program.counts.moved_comdats += usize::from(head.has(Trait::MisplacedComdat));
        let comdat = if !head.has(Trait::Comdat) {
            None
        } else if binding.comdat.is_none() {
            Some(ComdatEdit::Remove)
        } else {
            self.comdat_edit(id, binding.symbol.is_none() || self.settings.options.internalize)
        };
        let linkage = binding.is_demoted.then_some(binding.linkage);
        HeadEdit { linkage, comdat, loses_blocks: binding.is_demoted, ..HeadEdit::default() }
    }

    /// What keeps `id` in its comdat, if it `may_be_renamed`.
    fn comdat_edit(&self, id: MemberId, may_be_renamed: bool) -> Option<ComdatEdit> {
        let member = &self.summary.members[id];
        let summary = self.summary;
        let comdat = member.comdat.filter(|_| member.head.has(Trait::Comdat))?;
        let written = || spell(b'$', summary.names.name(summary.comdats[comdat].name));
        match &self.program.comdats.all[self.decision.verdicts[comdat].1].own_token {
            Some(own) if !member.head.has(Trait::BareComdat) && own.text != written() => {
                Some(ComdatEdit::Rename(own.text.clone()))
            }
            // A bare `comdat` would follow the symbol to its new name.
            None if member.head.has(Trait::BareComdat) && may_be_renamed => {
                Some(ComdatEdit::Rename(written()))
            }
            _ => member.head.has(Trait::MisplacedComdat).then_some(ComdatEdit::Place),
        }
    }

    /// Whether the held text of `id` is written though nothing leads to it.
    fn is_kept(&self, id: MemberId) -> bool {
        let Decision { scope, linked, eager, .. } = self.decision;
        if self.settings.keeps_unused() {
            return linked.members[id].need.is_some() || self.decision.stays_unused(id);
        }
        let overrides = eager.members[id] && self.summary.facts.is_overriding;
        let is_definition = linked.is_defined(id) && self.summary.members[id].head.is_definition;
        is_definition && (!scope[id].is_lazy() || overrides)
    }

    fn hold(&mut self, id: MemberId, edit: &HeadEdit) -> EntryId {
        let own = self.summary.members[id].head;
        let binding = &self.decision.scope[id];
        let standing = if self.is_kept(id) { Standing::Kept } else { Standing::Optional };
        let mut entry = self.entry(id, standing);
        entry.symbol = binding.symbol;
        entry.is_linked = self.decision.linked.is_defined(id);
        if edit.becomes_declaration {
            entry.head = Head::declaration(own.kind);
            entry.head.visibility = own.visibility;
            entry.head.unnamed_addr = own.unnamed_addr;
        } else if binding.is_demoted {
            entry.head.linkage = binding.linkage;
            entry.head.set(Trait::Comdat, false);
        }
        self.add_entry(entry)
    }

    fn entry(&self, id: MemberId, standing: Standing) -> Entry {
        let mut entry = Entry::new(self.summary.facts.number, standing);
        entry.member = Some(id);
        entry.head = self.summary.members[id].head;
        entry
    }

    fn add_entry(&mut self, entry: Entry) -> EntryId {
        let needs_rank = entry.head.has(Trait::Section) && entry.symbol.is_none();
        let id = self.program.held.entries.push(entry);
        if needs_rank {
            self.program.sections.ranks.insert(id, self.program.symbols.next_rank());
        }
        id
    }

    fn join_comdat(&mut self, id: MemberId, entry: Option<EntryId>) {
        let Some(comdat) = self.decision.scope[id].comdat else { return };
        let id = self.decision.verdicts[comdat].1;
        let comdat = &mut self.program.comdats.all[id];
        match entry {
            Some(entry) => {
                self.program.held[entry].comdat = Some(id);
                self.program.held[entry].previous_in_comdat = comdat.last_member.replace(entry);
            }
            None => comdat.is_in_written_text = true,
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
        let mut entry = self.entry(id, if is_clone { Standing::Kept } else { Standing::Optional });
        entry.head.linkage = linkage;
        entry.is_linked = self.decision.linked.members[id].is_copied;
        let entry = self.add_entry(entry);
        self.join_comdat(id, Some(entry));
        self.plan.copies.insert(item, (Fate::Hold(entry), edit));
        self.placed.numbers.copies.insert(id, entry);
    }
}

/// Records what llvm-link has of `symbol` once it has linked this much of a member.
fn link(symbol: &mut Symbol, hints: Option<Hints>, need: Need, linkage: Linkage) {
    if symbol.presence == Presence::Absent {
        symbol.presence = Presence::Declared;
        symbol.hints = hints;
    }
    if let Some(hints) = hints.filter(|_| need == Need::Definition) {
        symbol.presence = Presence::Defined;
        symbol.linkage = linkage;
        symbol.hints.get_or_insert(hints).kind = hints.kind;
    }
}
