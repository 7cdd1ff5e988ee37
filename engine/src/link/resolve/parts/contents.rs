//! Searches what one part needs: declarations of what it uses, types, attribute groups and nodes.

use foldhash::HashMap;
use irstream_grammar::keyword::Linkage;

use super::cuts::bytes;
use super::definitions::{Definitions, assembly, references, targets};
use super::groups::Groups;
use super::{Home, Homes};
use crate::link::plan::{EntryId, NodeEdit};
use crate::link::resolve::plans::Program;
use crate::link::resolve::rules::arrays::Element;
use crate::link::resolve::rules::relocation::Relocated;
use crate::link::resolve::search::{Graph, Search};
use crate::link::resolve::selection::units::{self, Role};
use crate::link::resolve::selection::{Selection, nulls};
use crate::link::resolve::tables::held::{Entry, Global};
use crate::link::summary::{List, Unit};
use crate::reference::{RefKind, Reference};

/// About as long as the text of a node is, and the declaration of a function.
const BYTES_OF_A_VERTEX: usize = 100;

/// All that one part has.
pub(super) struct Contents {
    /// In the order of the search. That depends only on the part's own text, so it can number things.
    pub(super) vertices: Vec<Reference>,
    /// The definitions of other parts that it declares.
    pub(super) borrowed: Vec<EntryId>,
    /// The place of each element that it has of each of the program's lists of globals.
    pub(super) elements: Vec<Vec<usize>>,
    /// Whether it has each operand of named metadata, in their order.
    pub(super) operands: Vec<bool>,
    pub(super) node_edits: HashMap<u32, NodeEdit>,
    /// A guess at its size.
    pub(super) bytes: usize,
}

/// What a part has for its own sake.
pub(super) struct Roots {
    definitions: Vec<Reference>,
    elements: Vec<Vec<usize>>,
    of_elements: Vec<Reference>,
}

/// The program once each definition has its home.
pub(super) struct Whole<'a> {
    definitions: &'a Definitions,
    groups: &'a Groups,
    homes: &'a Homes,
    selection: &'a Selection,
    program: &'a Program,
    /// By module: the part that has what its debug info says of no code and no variable.
    hosts: HashMap<u32, u32>,
    /// By module: its static variables with debug info whose names another variable has too.
    namesakes: HashMap<u32, Vec<Reference>>,
}

impl<'a> Whole<'a> {
    pub(super) fn new(
        definitions: &'a Definitions,
        groups: &'a Groups,
        homes: &'a Homes,
        selection: &'a Selection,
        program: &'a Program,
    ) -> Self {
        let mut hosts = HashMap::default();
        // A module's variables come first, and go wherever they are used. Its last function does not.
        for &vertex in &definitions.vertices {
            if let Some((_, entry)) = definitions.entry(vertex, program)
                && let Home::Part(part) = homes.of(vertex, definitions, program)
            {
                hosts.insert(entry.module, part);
            }
        }
        let namesakes = namesakes(definitions, program);
        Self { definitions, groups, homes, selection, program, hosts, namesakes }
    }

    fn home(&self, vertex: Reference) -> Home {
        self.homes.of(vertex, self.definitions, self.program)
    }

    fn part_of(&self, element: &Element) -> u32 {
        let first = targets(element.references, self.program).next();
        match first.map(|(_, vertex)| self.home(vertex)) {
            Some(Home::Part(part)) => part,
            Some(Home::EveryUser) | None => 0,
        }
    }

    /// The roots of each of `count` parts.
    pub(super) fn roots(&self, count: usize) -> Vec<Roots> {
        let lists = || self.definitions.lists(self.program);
        let no_roots = || Roots {
            definitions: Vec::new(),
            elements: vec![Vec::new(); lists().count()],
            of_elements: Vec::new(),
        };
        let mut all: Vec<Roots> = std::iter::repeat_with(no_roots).take(count).collect();
        for &vertex in &self.definitions.vertices {
            if let Home::Part(part) = self.home(vertex) {
                all[part as usize].definitions.push(vertex);
            }
        }
        for (index, list) in lists().enumerate() {
            for (place, element) in list.elements().enumerate() {
                let roots = &mut all[self.part_of(&element) as usize];
                if roots.elements[index].is_empty() {
                    roots.of_elements.extend(list.own_references());
                }
                roots.elements[index].push(place);
                roots.of_elements.extend(element.references);
            }
        }
        all
    }

    pub(super) fn part(&self, part: u32, roots: Roots) -> Contents {
        let Roots { definitions, elements, of_elements } = roots;
        let program = self.program;
        let mut graph = PartGraph { whole: self, part, nodes_keep_globals: true };
        let mut search = Search::default();
        // The order of variables moves with their first uses, so the search starts from the code.
        let is_variable = |&vertex: &Reference| {
            self.definitions.entry(vertex, program).is_some_and(|(_, it)| it.head.kind.is_data())
        };
        let (variables, others): (Vec<_>, Vec<_>) = definitions.into_iter().partition(is_variable);
        let mut modules: Vec<_> = others
            .iter()
            .filter_map(|&it| program.entry(it))
            .map(|it| program.held[it].module)
            .collect();
        modules.dedup();
        let namesakes = modules.iter().filter_map(|module| self.namesakes.get(module)).flatten();
        search.run(&graph, others);
        search.run(&graph, variables.into_iter().chain(of_elements).chain(namesakes.copied()));

        let mut operands = Vec::new();
        for (list, operand) in program.lists.operands() {
            let stays = self.has_operand(part, list, operand, &search);
            if stays {
                search.run(&graph, operand.references.iter().copied());
            }
            operands.push(stays);
        }
        let with_role = |(module, unit): &'a (u32, Unit)| {
            let is_host = self.hosts.get(module).copied().unwrap_or(0) == part;
            let stays = is_host && self.selection.has_node(unit.node);
            (unit, if stays { Role::Resident } else { Role::Guest })
        };
        let units: Vec<_> = program.nodes.units.iter().map(with_role).collect();
        units::complete(&mut search, &graph, &units);
        let mut node_edits = units::edits(&mut search, &graph, &units, false);
        for (stays, (list, operand)) in operands.iter_mut().zip(program.lists.operands()) {
            *stays |= list == List::COMPILE_UNITS
                && operand.node().is_some_and(|node| search.has(Reference::node(node)));
        }
        // A flag holds for all code, and may list any number of functions, as a call graph does.
        graph.nodes_keep_globals = false;
        search.run(&graph, program.lists.flags.references());
        let has = |reference| program.vertex(reference).is_some_and(|vertex| search.has(vertex));
        let nulls = nulls(program, &search, has);
        node_edits.extend(nulls.into_iter().map(|(id, gone)| (id, NodeEdit::Null(gone))));

        let vertices = search.order().to_vec();
        let borrowed = vertices.iter().filter(|&&vertex| graph.is_elsewhere(vertex));
        let own = vertices.iter().filter(|&&vertex| !graph.is_elsewhere(vertex));
        let own_bytes: u64 = own.map(|&vertex| bytes(vertex, program)).sum();
        Contents {
            borrowed: borrowed.filter_map(|&vertex| program.entry(vertex)).collect(),
            bytes: own_bytes as usize + vertices.len() * BYTES_OF_A_VERTEX,
            vertices,
            elements,
            operands,
            node_edits,
        }
    }

    /// An operand that names a global goes with that, and any other is in every part. A compile unit
    /// comes with its code, and the first part has those whose lists could not be read.
    fn has_operand(&self, part: u32, list: &[u8], operand: &Relocated, search: &Search) -> bool {
        let node = operand.node();
        if list == List::COMPILE_UNITS {
            return part == 0 && !node.is_some_and(|node| self.selection.units.contains(&node));
        }
        let Some(global) = node.and_then(|node| self.program.nodes.first_global(node)) else {
            return true;
        };
        match self.program.vertex(global).map(|vertex| (vertex, self.home(vertex))) {
            Some((_, Home::Part(home))) => home == part,
            Some((vertex, Home::EveryUser)) if self.selection.search.has(vertex) => {
                search.has(vertex)
            }
            _ => part == 0,
        }
    }
}

/// A debugger takes the first variable of a name that it finds, unless the unit of the code has one.
/// So each part that has code of their module declares these, whether it uses them or not.
fn namesakes(definitions: &Definitions, program: &Program) -> HashMap<u32, Vec<Reference>> {
    let described = definitions.vertices.iter().filter_map(|&vertex| {
        let (id, entry) = definitions.entry(vertex, program)?;
        let has_nodes =
            program.held.references_of_declaration(id).iter().any(|it| it.kind() == RefKind::Node);
        let is_named = entry.head.kind.is_data() && entry.head.linkage != Linkage::Private;
        (is_named && has_nodes).then(|| (vertex, entry, program.modules.own_name(entry)))
    });
    let mut counts = HashMap::<&[u8], u32>::default();
    for (_, _, name) in described.clone() {
        *counts.entry(name).or_default() += 1;
    }
    let mut namesakes = HashMap::<_, Vec<_>>::default();
    for (vertex, entry, name) in described {
        if counts[name] > 1 && entry.head.linkage.is_local() {
            namesakes.entry(entry.module).or_default().push(vertex);
        }
    }
    namesakes
}

/// The program as one part sees it: the definitions of the others are declarations.
struct PartGraph<'a> {
    whole: &'a Whole<'a>,
    part: u32,
    nodes_keep_globals: bool,
}

impl PartGraph<'_> {
    fn is_elsewhere(&self, vertex: Reference) -> bool {
        vertex.kind().is_global()
            && matches!(self.whole.home(vertex), Home::Part(home) if home != self.part)
    }

    fn follow_entry(&self, vertex: Reference, id: EntryId, visit: &mut impl FnMut(Reference)) {
        let program = self.whole.program;
        let entry = &program.held[id];
        if let Some(symbol) = entry.symbol {
            program.follow_casts(symbol, visit);
        }
        let is_definition = self.whole.definitions.entry(vertex, program).is_some();
        if is_definition && !self.is_elsewhere(vertex) || !entry.head.is_definition {
            return program.held.references(id).iter().copied().for_each(visit);
        }
        for &reference in program.held.references_of_declaration(id) {
            if reference.kind() != RefKind::Node || is_described_where_declared(entry) {
                visit(reference);
            }
        }
    }
}

/// Whether a declaration that is made of `entry` keeps its `!dbg`. A debugger looks for a static
/// variable in the unit of the code that has stopped, and others may have the same name.
pub(super) fn is_described_where_declared(entry: &Entry) -> bool {
    entry.head.kind.is_data() && entry.head.linkage.is_local()
}

impl Graph for PartGraph<'_> {
    fn size(&self) -> usize {
        self.whole.program.graph_size(true)
    }

    #[inline]
    fn target(&self, reference: Reference) -> Option<Reference> {
        let Whole { program, selection, groups, .. } = self.whole;
        match reference.kind() {
            RefKind::Label => None,
            _ if reference == assembly() => Some(reference),
            // Only metadata can name what is anchored in another part.
            kind if kind.is_global() => program.vertex(reference).filter(|&vertex| {
                selection.search.has(vertex)
                    && !(groups.is_anchored(vertex) && self.is_elsewhere(vertex))
            }),
            _ => Some(reference),
        }
    }

    #[inline]
    fn follow(&self, vertex: Reference, visit: &mut impl FnMut(Reference)) {
        let program = self.whole.program;
        match (vertex.kind(), Global::of(vertex)) {
            (RefKind::Node, _) => {
                for &reference in program.nodes.references(vertex.number()) {
                    if self.nodes_keep_globals || !reference.kind().is_global() {
                        visit(reference);
                    }
                }
            }
            (RefKind::Group, _) => {
                for &ty in program.groups.types(vertex.number()) {
                    visit(Reference::new(RefKind::Type, ty));
                }
            }
            (_, Some(Global::Entry(id))) => self.follow_entry(vertex, id, visit),
            (_, Some(_)) if self.whole.home(vertex) == Home::Part(self.part) => {
                references(vertex, program).iter().copied().for_each(visit);
            }
            _ => {}
        }
    }
}
