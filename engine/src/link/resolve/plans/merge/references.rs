//! Records what the text that stays refers to, so that the end of the link can tell what is alive.

use irstream_grammar::keyword::Linkage;

use super::commit::Placed;
use super::decide::Decision;
use crate::input::ItemId;
use crate::link::plan::{EntryId, Fate, Plan};
use crate::link::resolve::plans::program::Program;
use crate::link::resolve::settings::{Resolved, Settings};
use crate::link::resolve::tables::held::{Entry, Global, Standing};
use crate::link::resolve::tables::numbers::Numbers;
use crate::link::resolve::tables::symbols::Presence;
use crate::link::summary::{Graph, MemberId, Summary};
use crate::reference::{RefKind, Reference};

/// One text of a member that stays.
#[derive(Clone, Copy)]
struct Text {
    id: MemberId,
    item: ItemId,
    fate: Fate,
    /// Whether it has all that the member has, or else has become a declaration.
    is_whole: bool,
}

fn texts<'a>(decision: &'a Decision, plan: &'a Plan) -> impl Iterator<Item = Text> + 'a {
    let members = plan.summary.members.iter_enumerated();
    members.filter_map(|(id, member)| Some((id, member, member.item()?))).flat_map(
        move |(id, member, item)| {
            let fate = plan.fates[item as usize];
            let is_whole = decision.live.is_defined(id) || !member.head.is_definition;
            let own = (fate != Fate::Drop).then_some(Text { id, item, fate, is_whole });
            let copy = || Text { id, item, fate: plan.copies[&item].0, is_whole: true };
            own.into_iter().chain(decision.live.members[id].is_copied.then(copy))
        },
    )
}

pub(super) fn number_nodes(
    decision: &Decision,
    graph: Option<&Graph>,
    numbers: &Numbers,
    plan: &mut Plan,
    program: &mut Program,
    settings: &Settings,
) -> Resolved {
    let summary = plan.summary.clone();
    let Some(graph) = graph else {
        plan.nodes.ids = program.nodes.number(&summary)?;
        return Ok(());
    };
    let of_members = texts(decision, plan).flat_map(|text| {
        let (declared, others) = graph.of_global(text.item);
        declared.iter().chain(if text.is_whole { others } else { &[] }).copied()
    });
    let operands = summary.lists.iter().flat_map(|list| &list.operands).map(|it| &it.text);
    let of_arrays = summary.arrays.values().map(|array| &array.tail);
    let references = of_members.chain(operands.chain(of_arrays).flat_map(|it| it.references()));
    // llvm-link makes `null` of a global that only metadata names, whatever later defines it. A spare
    // may yet be needed, so there the node names that very text.
    let forgets = !settings.keeps_unused() && !settings.is_alone(&summary);
    let unlinked = |id: MemberId| {
        let symbol = decision.scope[id].symbol.filter(|_| forgets)?;
        if program.symbols[symbol].presence != Presence::Absent
            && !decision.is_unused_in_its_archive(id)
        {
            return None;
        }
        let is_spare = decision.live.is_defined(id)
            && decision.scope[id].linkage != Linkage::AvailableExternally;
        Some(plan.entry_of(id).filter(|_| is_spare).map_or(Global::Dropped, Global::Entry))
    };
    let relocate = |reference: Reference| {
        if let Some(global) = reference.member().and_then(unlinked) {
            let relocated = global.via(reference.kind());
            return (relocated, relocated.bits().into());
        }
        let relocated = match reference.to(RefKind::Type) {
            Some(ty) => Some(Reference::new(RefKind::Type, numbers.types[ty as usize])),
            None => numbers.relocate(reference, plan),
        };
        let relocated = relocated.unwrap_or(Global::Written.via(RefKind::Address));
        // A local symbol equals none of another module.
        let meaning = match reference.member() {
            Some(id) if decision.scope[id].symbol.is_none() => {
                u64::from(summary.facts.number) << 32 | u64::from(id.raw())
            }
            _ => relocated.bits().into(),
        };
        (relocated, meaning)
    };
    let roots = references.filter_map(|reference| reference.to(RefKind::Node));
    let table = program.nodes.merge(&summary, graph, roots, relocate)?;
    plan.nodes.ids = summary.node_indexes.clone();
    plan.nodes.table = Some(table);
    Ok(())
}

/// Returns the types that the text which is written at once needs, if the module is pruned.
pub(super) fn record(
    decision: &Decision,
    graph: Option<&Graph>,
    placed: &Placed,
    plan: &mut Plan,
    program: &mut Program,
    settings: &Settings,
) -> Vec<u32> {
    let summary = &*plan.summary.clone();
    let mut recorder = Recorder { summary, decision, graph, placed, program, found: Vec::new() };
    let mut written_types = Vec::new();
    for text in texts(decision, plan) {
        let declared = recorder.add_text(text, plan);
        if let Fate::Hold(entry) = text.fate {
            recorder.add_placement(text, entry, plan, settings);
        } else {
            written_types.extend(recorder.found.iter().filter_map(|it| it.to(RefKind::Type)));
            recorder.found.retain(|reference| reference.kind() != RefKind::Type);
        }
        recorder.store(text.fate, declared);
    }
    let nodes = if graph.is_none() { &summary.global_nodes[..] } else { &[] };
    for (node, &is_held) in nodes.iter().zip(&placed.placement.nodes) {
        let entry = Entry::new(summary.facts.number, Standing::Kept);
        let fate = if is_held {
            Fate::Hold(recorder.program.held.entries.push(entry))
        } else {
            Fate::Write
        };
        plan.fates[node.item as usize] = fate;
        for &reference in summary.references_in(&node.references) {
            recorder.add(reference, fate, plan);
        }
        recorder.store(fate, 0);
    }
    // The elements of arrays are held, and those that stay have references of their own.
    for &id in summary.arrays.keys().filter(|&&id| decision.live.is_defined(id)) {
        summary.targets(id).for_each(|target| recorder.mark_referenced(target, Fate::Drop));
    }
    for &reference in &summary.named_roots {
        if let Some(reference) = recorder.relocate(reference, plan) {
            recorder.program.held.named.push((reference, summary.facts.start));
        }
    }
    written_types
}

struct Recorder<'a> {
    summary: &'a Summary,
    decision: &'a Decision,
    graph: Option<&'a Graph>,
    placed: &'a Placed,
    program: &'a mut Program,
    /// The references of the text in hand.
    found: Vec<Reference>,
}

impl Recorder<'_> {
    /// Returns how many of the references that it adds a declaration of `text` would have.
    fn add_text(&mut self, text: Text, plan: &Plan) -> usize {
        let (declared, others) =
            self.graph.map(|graph| graph.of_global(text.item)).unwrap_or_default();
        self.add_from_graph(text.id, declared, plan);
        let count = self.found.len();
        if !text.is_whole {
            return count;
        }
        self.add_from_graph(text.id, others, plan);
        let is_indirect = self.summary.members[text.id].head.kind.is_indirect();
        let is_demoted = self.decision.scope[text.id].is_demoted;
        for &reference in self.summary.references(text.id) {
            let copy = reference
                .member()
                .filter(|_| is_indirect)
                .and_then(|id| self.placed.numbers.copies.get(&id));
            if let Some(&copy) = copy {
                self.found.push(Entry::vertex(copy));
            } else if !(is_demoted && reference.kind() == RefKind::Block) {
                self.add(reference, text.fate, plan);
            }
        }
        // What llvm-link links is kept whatever happens, and so are the symbols that it uses.
        if self.graph.is_none() && self.decision.linked.is_defined(text.id) {
            self.found.retain(|&it| matches!(Global::of(it), Some(Global::Entry(_))));
        }
        count
    }

    fn add_from_graph(&mut self, user: MemberId, references: &[Reference], plan: &Plan) {
        for &reference in references {
            let Some(index) = reference.to(RefKind::Group) else {
                self.found.extend(self.placed.numbers.relocate(reference, plan));
                continue;
            };
            let group = self.summary.groups[index as usize].id;
            let ids = plan.groups.as_ref().map(|ids| ids[&group]).unwrap_or_default();
            let id =
                if self.summary.is_intrinsic(user) { ids.for_intrinsics } else { ids.for_others };
            self.found.extend(id.map(|id| Reference::new(RefKind::Group, id)));
        }
    }

    /// Records what decides which object `text` is in, and where in that.
    fn add_placement(&mut self, text: Text, entry: EntryId, plan: &Plan, settings: &Settings) {
        let Some(graph) = self.graph.filter(|_| settings.selects()) else { return };

        self.program.sizes.resize(self.program.held.entries.len(), 0);
        self.program.sizes[entry.index()] = graph.bytes(text.item);
        if !text.is_whole {
            return;
        }
        if graph.strings.binary_search(&text.item).is_ok() {
            self.program.strings.insert(entry);
        }
        if let Ok(at) = graph.sections.binary_search_by_key(&text.item, |(item, _)| *item) {
            self.program.sections.add(&graph.sections[at].1, entry);
        }
        if let Ok(at) = graph.associated.binary_search_by_key(&text.item, |(item, _)| *item) {
            self.program.sections.associated.push(entry);
            for reference in graph.of_node(graph.associated[at].1) {
                let tie = reference.member().map(|id| id.via(RefKind::Tie));
                self.found.extend(tie.and_then(|tie| self.placed.numbers.relocate(tie, plan)));
            }
        }
    }

    /// Adds a `reference` of text that has this `fate`.
    #[inline]
    fn add(&mut self, reference: Reference, fate: Fate, plan: &Plan) {
        if let Some(target) = reference.member() {
            let is_copy = reference.kind() == RefKind::Block
                && self.placed.numbers.copies.contains_key(&target);
            if !is_copy {
                self.mark_referenced(target, fate);
            }
        }
        let relocated = self.relocate(reference, plan);
        self.found.extend(relocated.filter(|&it| Global::of(it) != Some(Global::Written)));
    }

    #[inline]
    fn relocate(&mut self, reference: Reference, plan: &Plan) -> Option<Reference> {
        let kind = match reference.kind() {
            RefKind::Word => RefKind::Mention,
            RefKind::Label => RefKind::Label,
            _ => return self.placed.numbers.relocate(reference, plan),
        };
        Some(match self.summary.names[reference.number()].member {
            Some(member) => self.placed.numbers.globals[member].with_kind(kind),
            None => {
                let name = self.summary.names.key(reference.number());
                Global::Symbol(self.program.symbols.intern(&name)).via(kind)
            }
        })
    }

    #[inline]
    fn mark_referenced(&mut self, target: MemberId, fate: Fate) {
        if let Some(name) = self.placed.names[target] {
            let symbol = &mut self.program.symbols[name];
            symbol.is_referenced = true;
            symbol.is_in_written_text |= fate == Fate::Write;
        }
    }

    /// Gives the references so far to the text that has this `fate`.
    fn store(&mut self, fate: Fate, declared: usize) {
        match fate {
            Fate::Hold(entry) => self.program.held.set_references(entry, &self.found, declared),
            Fate::Write | Fate::Drop => self.program.held.roots.extend(&self.found),
        }
        self.found.clear();
    }
}
