//! Joins the definitions that need one object.

use std::collections::BTreeMap;

use foldhash::HashMap;
use irstream_grammar::keyword::{Linkage, UnnamedAddr};
use irstream_grammar::outline::GlobalKind;
use petgraph::unionfind::UnionFind;

use super::definitions::{
    Definitions, assembly, is_copy_of_loser, is_key, is_local, references, targets,
};
use crate::demangle;
use crate::input::Trait;
use crate::link::plan::EntryId;
use crate::link::resolve::plans::Program;
use crate::link::resolve::rules::library;
use crate::link::resolve::search::{Edges, Search};
use crate::link::resolve::tables::held::{Entry, Global, Standing};
use crate::link::summary::{ASSEMBLER, Location};
use crate::reference::{RefKind, Reference};
use crate::text::key::Key;

/// A string with a longer text is shared, and not copied.
const MOST_COPIED_BYTES: u32 = 1 << 10;

/// These compare type identifiers, of which a local class has one that is `distinct`. Each part
/// would have its own.
const TYPE_TESTS: [&[u8]; 3] = [b"llvm.type.test", b"llvm.public.type.test", b"llvm.type.checked."];

/// Code that has one of these may need a constant or the frame of its caller.
const ASK_OF_THE_CALLER: [&[u8]; 4] =
    [ASSEMBLER, b"llvm.is.constant", b"llvm.returnaddress", b"llvm.frameaddress"];

/// The tables count by the number of a vertex.
pub(super) struct Groups {
    sets: UnionFind<u32>,
    /// Whether all users of a global must be in its own object, since no declaration can reach it.
    anchored: Vec<bool>,
    /// Whether each part that uses a definition gets a copy.
    copied: Vec<bool>,
    /// The start of each module that stays in one part, and why.
    pub(super) uncut: Vec<(Location, String)>,
}

impl Groups {
    pub(super) fn new(definitions: &Definitions, program: &Program) -> Self {
        let size = program.graph_size(false);
        let mut groups = Self {
            sets: UnionFind::new(size),
            anchored: vec![false; size],
            copied: vec![false; size],
            uncut: Vec::new(),
        };
        let mut joiner = Joiner { groups: &mut groups, definitions, program };
        joiner.anchor();
        joiner.choose_copied();
        joiner.join_references();
        joiner.join_comdats();
        joiner.join_sections();
        joiner.join_arrays();
        joiner.join_uncut_modules();
        groups
    }

    /// A number that the definitions of one group share.
    pub(super) fn of(&self, vertex: Reference) -> u32 {
        self.sets.find(vertex.number())
    }

    pub(super) fn is_anchored(&self, vertex: Reference) -> bool {
        self.anchored[vertex.number() as usize]
    }

    pub(super) fn is_copied(&self, vertex: Reference) -> bool {
        self.copied[vertex.number() as usize]
    }

    /// A copy is in the object of each user anyway.
    fn join(&mut self, one: Reference, other: Reference) {
        if !self.is_copied(one) && !self.is_copied(other) {
            self.sets.union(one.number(), other.number());
        }
    }

    fn join_all(&mut self, vertices: impl IntoIterator<Item = Reference>) {
        let mut first = None;
        for vertex in vertices {
            if !self.is_copied(vertex) {
                self.join(*first.get_or_insert(vertex), vertex);
            }
        }
    }
}

struct Joiner<'a> {
    groups: &'a mut Groups,
    definitions: &'a Definitions,
    program: &'a Program,
}

impl<'a> Joiner<'a> {
    fn entry(&self, vertex: Reference) -> Option<(EntryId, &'a Entry)> {
        self.definitions.entry(vertex, self.program)
    }

    fn defines_local(&self, vertex: Reference) -> bool {
        self.entry(vertex).is_some_and(|(_, entry)| is_copy_of_loser(vertex) || is_local(entry))
    }

    /// A local is shared under a new name, so one that must keep its name cannot be shared.
    fn anchor(&mut self) {
        let program = self.program;
        let mut anchors = Vec::new();
        for &vertex in &self.definitions.vertices {
            for (kind, target) in targets(&references(vertex, program), program) {
                let is_anchored = match kind {
                    RefKind::Mention => self.defines_local(target),
                    // What assembly defines or qualifies holds only in its own object.
                    RefKind::Label => self.defines_local(target) || self.entry(target).is_none(),
                    _ => false,
                };
                if is_anchored {
                    anchors.push(target);
                }
            }
            if self.is_anchored_by_itself(vertex) {
                anchors.push(vertex);
            }
        }
        for vertex in anchors.into_iter().chain(self.must_be_inlined()) {
            self.groups.anchored[vertex.number() as usize] = true;
        }
    }

    /// The `alwaysinline` functions that may not compile on their own, or would mean something else.
    fn must_be_inlined(&self) -> Vec<Reference> {
        let Program { held, symbols, .. } = self.program;
        let is_telling = |&reference: &Reference| match Global::of(reference) {
            Some(Global::Symbol(id)) => {
                ASK_OF_THE_CALLER.iter().any(|it| symbols.name(id).starts_with(it))
            }
            _ => false,
        };
        let mut roots = Vec::new();
        let mut callers = HashMap::<Reference, Vec<Reference>>::default();
        for &vertex in &self.definitions.vertices {
            let Some((id, _)) =
                self.entry(vertex).filter(|(_, it)| it.head.has(Trait::AlwaysInline))
            else {
                continue;
            };
            if held.references(id).iter().any(is_telling) {
                roots.push(vertex);
            }
            for (_, callee) in targets(held.references(id), self.program) {
                callers.entry(callee).or_default().push(vertex);
            }
        }
        let edges = |vertex| callers.get(&vertex).into_iter().flatten().copied();
        let mut search = Search::default();
        search.run(&Edges { size: self.program.graph_size(false), edges }, roots);
        search.order().to_vec()
    }

    fn is_anchored_by_itself(&self, vertex: Reference) -> bool {
        let Program { held, comdats, .. } = self.program;
        let Some((id, entry)) = self.entry(vertex) else { return true };
        if is_copy_of_loser(vertex) || self.has_back_end_name(entry) {
            return true;
        }
        // The symbol of such an alias is decorated as its base's is, which no declaration would say.
        if entry.head.kind.is_indirect() && self.leads_to_decorated_name(id) {
            return true;
        }
        // COFF needs a symbol with the name of a comdat that other objects may have too.
        let Some(comdat) = entry.comdat.map(|comdat| &comdats.all[comdat]) else { return false };
        entry.linkage().is_local()
            && is_key(entry, self.program)
            && held.members(comdat.last_member).any(|member| held[member].is_visible())
    }

    fn has_back_end_name(&self, entry: &Entry) -> bool {
        let Program { modules, late, .. } = self.program;
        entry.linkage().is_local()
            && library::may_be_used_in_its_own_object(&modules.name(entry, &late.edits))
    }

    fn leads_to_decorated_name(&self, alias: EntryId) -> bool {
        let held = &self.program.held;
        let next = |&id: &EntryId| {
            let references =
                held.references(id).iter().filter(|_| held[id].head.kind.is_indirect());
            references.filter_map(|&reference| self.program.entry(reference)).next()
        };
        // LLVM refuses a cycle of aliases, and no real chain is this long.
        let mut chain = std::iter::successors(Some(alias), next).take(64);
        chain.any(|id| held[id].head.has(Trait::DecoratedName))
    }

    fn choose_copied(&mut self) {
        let program = self.program;
        let mut unemitted = vec![false; program.held.entries.len()];
        let section = program.sections.variables.get(&Key::new(&b"llvm.metadata"[..]));
        for id in section.into_iter().flatten() {
            unemitted[id.index()] = true;
        }
        for &vertex in &self.definitions.vertices {
            let may_be_copied = self.entry(vertex).is_some_and(|(id, entry)| {
                let is_unemitted = unemitted[id.index()] && entry.linkage().is_local();
                (is_unemitted || self.has_no_identity(id, entry)) && self.is_untied(vertex, entry)
            });
            self.groups.copied[vertex.number() as usize] = may_be_copied;
        }
        let mut single = Vec::new();
        for &vertex in &self.definitions.vertices {
            let is_alias = self.entry(vertex).is_some_and(|(_, it)| it.head.kind.is_indirect());
            for (kind, target) in targets(&references(vertex, program), program) {
                if is_alias || kind == RefKind::Block {
                    single.push(target);
                }
            }
        }
        for element in self.definitions.lists(program).flat_map(|list| list.elements()) {
            single.extend(targets(element.references, program).next().map(|(_, vertex)| vertex));
        }
        let elements = program.arrays.all.iter().flat_map(|array| array.elements());
        single.extend(elements.filter_map(|element| program.vertex(element.key?)));
        for vertex in single {
            self.groups.copied[vertex.number() as usize] = false;
        }
    }

    /// Whether no program could tell one copy of `entry` from another, and copies are cheap.
    ///
    /// `unnamed_addr` is not enough: clang gives it to every literal, though C may subtract two
    /// pointers into one. But except on COFF, the system's linker makes one of equal strings again.
    fn has_no_identity(&self, id: EntryId, entry: &Entry) -> bool {
        let head = &entry.head;
        if head.linkage == Linkage::AvailableExternally {
            return !head.kind.is_indirect();
        }
        head.linkage.is_local()
            && head.kind == GlobalKind::Constant
            && head.unnamed_addr == Some(UnnamedAddr::Global)
            && !head.has(Trait::Section)
            && !head.has(Trait::ExternallyInitialized)
            && self.program.sizes[id.index()] <= MOST_COPIED_BYTES
            && self.program.strings.contains(&id)
            && !self.program.target.is_coff()
    }

    fn is_untied(&self, vertex: Reference, entry: &Entry) -> bool {
        let references = references(vertex, self.program);
        let is_plain = |(kind, target)| {
            matches!(kind, RefKind::Address | RefKind::Call | RefKind::Weak)
                && !self.groups.is_anchored(target)
        };
        entry.standing == Standing::Optional
            && entry.comdat.is_none()
            && !self.groups.is_anchored(vertex)
            && !has_attributes(entry, &references)
            && targets(&references, self.program).all(is_plain)
    }

    fn join_references(&mut self) {
        let program = self.program;
        for &vertex in &self.definitions.vertices {
            let is_alias = self.entry(vertex).is_some_and(|(_, it)| it.head.kind.is_indirect());
            for (kind, target) in targets(&references(vertex, program), program) {
                let needs_definition = match kind {
                    RefKind::Block | RefKind::Tie | RefKind::Label => true,
                    _ => is_alias || vertex == assembly(),
                };
                let is_tied = needs_definition && self.entry(target).is_some();
                if is_tied || self.groups.is_anchored(target) {
                    self.groups.join(vertex, target);
                }
            }
        }
    }

    fn join_comdats(&mut self) {
        let mut firsts = HashMap::default();
        for &vertex in &self.definitions.vertices {
            if let Some(comdat) = self.definitions.comdat(vertex, self.program) {
                self.groups.join(*firsts.entry(comdat).or_insert(vertex), vertex);
            }
        }
    }

    /// Only within one object do the variables of a section keep their order.
    fn join_sections(&mut self) {
        let Program { held, sections, comdats, .. } = self.program;
        let mut follows_function = vec![false; held.entries.len()];
        for id in &sections.associated {
            follows_function[id.index()] = true;
        }
        for comdat in &comdats.all {
            let members = held.members(comdat.last_member);
            if members.clone().any(|id| held[id].head.kind == GlobalKind::Function) {
                members.for_each(|id| follows_function[id.index()] = true);
            }
        }
        let mut at_startup = Vec::new();
        for section in sections.variables.ids() {
            let free =
                sections.variables[section].iter().filter(|id| !follows_function[id.index()]);
            let mut vertices: Vec<_> = free.map(|&id| Entry::vertex(id)).collect();
            vertices.retain(|&vertex| self.entry(vertex).is_some());
            if sections.is_walked_at_startup(section) {
                at_startup.extend(vertices.first());
            }
            self.groups.join_all(vertices);
        }
        // The back end puts constructors and destructors into those same sections.
        for name in ["llvm.global_ctors", "llvm.global_dtors"] {
            let symbol = self.program.symbols.find(&Key::new(name.as_bytes()));
            at_startup.extend(symbol.map(|id| Global::Symbol(id).via(RefKind::Address)));
        }
        self.groups.join_all(at_startup);
        // An attribute may give a variable its section, as `#pragma clang section` does.
        let mut attributed = self.definitions.vertices.clone();
        attributed.retain(|&vertex| {
            self.entry(vertex).is_some_and(|(id, entry)| has_attributes(entry, held.references(id)))
        });
        self.groups.join_all(attributed);
    }

    fn join_arrays(&mut self) {
        let program = self.program;
        for array in &program.arrays.all {
            let own = Global::Symbol(array.symbol).via(RefKind::Address);
            // A constructor runs only if its object defines its key.
            for key in array.elements().filter_map(|element| program.vertex(element.key?)) {
                self.groups.join(own, key);
            }
        }
        for element in self.definitions.lists(program).flat_map(|list| list.elements()) {
            let mut vertices = targets(element.references, program).map(|(_, vertex)| vertex);
            let Some(first) = vertices.next() else { continue };
            for other in vertices {
                if self.groups.is_anchored(other) {
                    self.groups.join(first, other);
                }
            }
        }
    }

    fn join_uncut_modules(&mut self) {
        let modules = &self.program.modules;
        let start = |number: u32| modules.get(number).plan.summary.facts.start;
        if let Some(cause) = self.why_all_stays_whole() {
            self.groups.uncut.push(cause);
            return self.groups.join_all(self.definitions.vertices.iter().copied());
        }
        let mut reasons = BTreeMap::new();
        for &vertex in &self.definitions.vertices {
            if let Some((id, entry)) = self.entry(vertex)
                && !reasons.contains_key(&entry.module)
                && let Some(reason) = self.why_module_stays_whole(id, entry)
            {
                reasons.insert(entry.module, reason);
            }
        }
        let mut firsts = HashMap::default();
        for &vertex in &self.definitions.vertices {
            if let Some((_, entry)) = self.entry(vertex)
                && reasons.contains_key(&entry.module)
                && !self.groups.is_copied(vertex)
            {
                self.groups.join(*firsts.entry(entry.module).or_insert(vertex), vertex);
            }
        }
        self.groups.uncut.extend(reasons.into_iter().map(|(module, why)| (start(module), why)));
    }

    fn why_all_stays_whole(&self) -> Option<(Location, String)> {
        let Program { target, held, symbols, modules, lists, .. } = self.program;
        if target.needs_whole_program() {
            let reason =
                "code for this target is compiled as a whole, so all modules are in one part";
            return Some((target.triple().1, reason.into()));
        }
        for &(reference, start) in &held.named {
            if let Some(Global::Symbol(id)) = Global::of(reference)
                && reference.kind() == RefKind::Label
                && self.program.entry(reference).is_none_or(|id| !held[id].is_visible())
                && library::may_be_used_in_its_own_object(symbols.name(id))
            {
                let name = symbols.quoted(id);
                return Some((
                    start,
                    format!(
                        "its assembly keeps {name} to one object, and the code of every module may need that"
                    ),
                ));
            }
        }
        let is_named_local = |reference| {
            self.program.vertex(reference).is_some_and(|vertex| self.groups.is_anchored(vertex))
        };
        let summaries = modules.0.iter().map(|module| &module.plan.summary);
        let flagged = summaries.clone().find(|summary| summary.facts.has_flag_that_names_a_local);
        let flagged =
            flagged.or_else(|| summaries.take(1).find(|_| lists.references().any(is_named_local)));
        let reason = "a module flag names a local symbol, which the code of every module may need";
        flagged.map(|summary| (summary.facts.start, reason.into()))
    }

    fn why_module_stays_whole(&self, id: EntryId, entry: &Entry) -> Option<String> {
        let Program { held, modules, symbols, .. } = self.program;
        if self.has_back_end_name(entry) {
            let name = demangle::quoted(modules.own_name(entry));
            return Some(format!("the back end may add uses of {name}, which is local"));
        }
        let calls =
            held.references(id).iter().filter(|reference| reference.kind() == RefKind::Call);
        let mut callees = calls.filter_map(|&call| held[self.program.entry(call)?].symbol);
        let test =
            callees.find(|&it| TYPE_TESTS.iter().any(|test| symbols.name(it).starts_with(test)))?;
        Some(format!("it calls {}, which compares types that only it knows", symbols.quoted(test)))
    }
}

/// Whether `entry`, which has these `references`, is a variable with an attribute group.
fn has_attributes(entry: &Entry, references: &[Reference]) -> bool {
    entry.head.kind.is_data() && references.iter().any(|it| it.kind() == RefKind::Group)
}
