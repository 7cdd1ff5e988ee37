//! The whole program as a graph.

use foldhash::HashMap;
use index_vec::IndexVec;

use crate::link::plan::EntryId;
use crate::link::resolve::plans::Program;
use crate::link::resolve::search::{Graph, Search};
use crate::link::resolve::settings::{Goal, Settings};
use crate::link::resolve::tables::held::{Entry, Global, Standing};
use crate::link::resolve::tables::symbols::{OutputComdatId, SymbolId, Text};
use crate::reference::{RefKind, Reference};

/// The vertices of globals are [those of entries](Entry::vertex), and the symbols that have none.
#[derive(Clone, Copy)]
pub(in crate::link::resolve) struct ProgramGraph<'a> {
    pub(in crate::link::resolve) program: &'a Program,
    pub(super) goal: &'a Goal,
    /// The entries that keep their definitions, if only some do.
    pub(super) defined: Option<&'a IndexVec<EntryId, bool>>,
    /// The sections that each vertex marks a bound of.
    pub(super) bounds: &'a Bounds,
    /// As in LLVM, the nodes that only named metadata reaches keep no global alive.
    pub(super) nodes_keep_globals: bool,
}

pub(super) type Bounds = HashMap<Reference, Vec<u32>>;

/// The [`Bounds`] of the program's sections.
pub(super) fn bounds(program: &Program, settings: &Settings) -> Bounds {
    let mut bounds = Bounds::default();
    if matches!(settings.goal, Goal::Extract(_)) {
        return bounds;
    }
    for section in program.sections.variables.ids() {
        for global in program.sections.bounds(section, &program.symbols) {
            if let Some(vertex) = program.vertex(global.via(RefKind::Address)) {
                bounds.entry(vertex).or_default().push(section);
            }
        }
    }
    bounds
}

impl Program {
    /// The vertex of the text that a `reference` to a global leads to, if that is not yet settled.
    #[inline]
    pub(in crate::link::resolve) fn vertex(&self, reference: Reference) -> Option<Reference> {
        Some(match Global::of(reference)? {
            Global::Written | Global::Dropped => return None,
            Global::Symbol(id) => match self.symbols[id].text {
                Text::Held(entry) => Entry::vertex(entry),
                Text::None | Text::Written | Text::Array => reference.with_kind(RefKind::Address),
            },
            Global::Entry(id)
                if reference.kind() == RefKind::Block && !self.held[id].standing.is_current() =>
            {
                Entry::copy_vertex(id)
            }
            Global::Entry(id) if self.held[id].standing == Standing::Lost => return None,
            Global::Entry(id) => Entry::vertex(id),
        })
    }

    /// The entry that a `reference` to a global leads to.
    #[inline]
    pub(in crate::link::resolve) fn entry(&self, reference: Reference) -> Option<EntryId> {
        match Global::of(reference)? {
            Global::Entry(id) => Some(id),
            Global::Symbol(id) => self.symbols[id].text.entry(),
            Global::Written | Global::Dropped => None,
        }
    }

    /// Whether a `reference` leads to a global that the output has, if that has what `search` reached.
    pub(in crate::link::resolve) fn is_reached(
        &self,
        reference: Reference,
        search: &Search,
    ) -> bool {
        match Global::of(reference) {
            Some(Global::Written) => true,
            Some(Global::Symbol(id)) if self.symbols[id].text == Text::Written => true,
            Some(Global::Symbol(id)) if self.symbols[id].text == Text::None => false,
            _ => self.vertex(reference).is_some_and(|vertex| search.has(vertex)),
        }
    }

    /// A number above that of every vertex.
    pub(in crate::link::resolve) fn graph_size(&self, has_nodes: bool) -> usize {
        let globals = Global::bound(self.symbols.len().max(self.held.entries.len()));
        let nodes = if has_nodes { self.nodes.len() as usize } else { 0 };
        let others = [
            self.types.len(),
            self.groups.len() as usize,
            self.comdats.all.len(),
            self.sections.variables.len(),
        ];
        others.into_iter().fold(globals.max(nodes), usize::max)
    }

    /// Gives `visit` the types that casts of `symbol` need.
    pub(in crate::link::resolve) fn follow_casts(
        &self,
        symbol: SymbolId,
        visit: &mut impl FnMut(Reference),
    ) {
        for &ty in self.casts.former_types.get(&symbol).into_iter().flatten() {
            visit(Reference::new(RefKind::Type, ty));
        }
    }
}

impl ProgramGraph<'_> {
    fn follow_entry(&self, id: EntryId, visit: &mut impl FnMut(Reference)) {
        let held = &self.program.held;
        let entry = &self.program.held[id];
        if let Some(symbol) = entry.symbol.filter(|_| !matches!(self.goal, Goal::Link)) {
            self.program.follow_casts(symbol, visit);
        }
        let is_dropped =
            entry.head.is_definition && self.defined.is_some_and(|defined| !defined[id]);
        if entry.standing == Standing::Declaration || is_dropped {
            return held.references_of_declaration(id).iter().copied().for_each(visit);
        }
        held.references(id).iter().copied().for_each(&mut *visit);
        let brings_comdat = match self.goal {
            Goal::Export(_) => true,
            Goal::Link | Goal::Prune => entry.symbol.is_some(),
            Goal::Extract(_) => false,
        };
        if let Some(comdat) = entry.comdat.filter(|_| brings_comdat) {
            visit(Reference::new(RefKind::Comdat, comdat.raw()));
        }
    }

    /// llvm-link takes the linkonce members of a comdat along, and LLVM's optimiser all of them.
    fn follow_comdat(&self, id: OutputComdatId, visit: &mut impl FnMut(Reference)) {
        let Program { held, comdats, .. } = self.program;
        let takes_all = matches!(self.goal, Goal::Export(_));
        for member in held.members(comdats.all[id].last_member) {
            let entry = &held[member];
            if entry.standing.is_current() && (takes_all || entry.head.linkage.is_linkonce()) {
                visit(Entry::vertex(member));
            } else if entry.standing == Standing::Cloned {
                visit(Entry::copy_vertex(member));
            }
        }
    }
}

impl Graph for ProgramGraph<'_> {
    fn size(&self) -> usize {
        self.program.graph_size(!matches!(self.goal, Goal::Link))
    }

    /// What one of LLVM's own arrays lists is a root to a user.
    fn is_step(&self, vertex: Reference) -> bool {
        match Global::of(vertex) {
            Some(Global::Symbol(id)) => !self.program.symbols.name(id).starts_with(b"llvm."),
            other => other.is_some(),
        }
    }

    #[inline]
    fn target(&self, reference: Reference) -> Option<Reference> {
        match reference.kind() {
            RefKind::Label => None,
            RefKind::Weak if matches!(self.goal, Goal::Export(_)) => None,
            kind if kind.is_global() => self.program.vertex(reference),
            _ => Some(reference),
        }
    }

    #[inline]
    fn follow(&self, vertex: Reference, visit: &mut impl FnMut(Reference)) {
        let program = self.program;
        let number = vertex.number();
        match (vertex.kind(), Global::of(vertex)) {
            (RefKind::Node, _) => {
                for &reference in program.nodes.references(number) {
                    if self.nodes_keep_globals || !reference.kind().is_global() {
                        visit(reference);
                    }
                }
                return;
            }
            (RefKind::Block, Some(Global::Entry(id))) => {
                program.held.references(id).iter().copied().for_each(&mut *visit);
            }
            (_, Some(Global::Entry(id))) => self.follow_entry(id, visit),
            (_, Some(Global::Symbol(id))) => {
                program.arrays.get(id).iter().flat_map(|it| it.references()).for_each(&mut *visit);
            }
            (RefKind::Group, _) => {
                for &ty in program.groups.types(number) {
                    visit(Reference::new(RefKind::Type, ty));
                }
            }
            (RefKind::Comdat, _) => self.follow_comdat(OutputComdatId::from_raw(number), visit),
            (RefKind::Section, _) => {
                for &id in &program.sections.variables[number] {
                    if program.held[id].is_definition() {
                        visit(Entry::vertex(id));
                    }
                }
            }
            _ => {}
        }
        for &section in self.bounds.get(&vertex).into_iter().flatten() {
            visit(Reference::new(RefKind::Section, section));
        }
    }
}
