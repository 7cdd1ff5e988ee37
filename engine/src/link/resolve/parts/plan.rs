//! The plan of one part: what it has in which order, and under which names and numbers.

use foldhash::{HashMap, HashSet};
use irstream_grammar::keyword::{Linkage, Selection, Visibility};
use irstream_grammar::outline::{GlobalKind, HeaderKind};

use super::contents::{Contents, is_described_where_declared};
use super::definitions::{assembly, is_local};
use super::names::{Counter, Naming};
use super::{Home, Partition, Parts};
use crate::link::node_ids::Run;
use crate::link::plan::{
    Attachments, ComdatEdit, Fragment, HeadEdit, Line, NodePlan, NodeTable, PartPlan, Step,
    TypeNames,
};
use crate::link::resolve::plans::Program;
use crate::link::resolve::plans::finish::{self, declare_shared};
use crate::link::resolve::selection::export::surviving;
use crate::link::resolve::tables::held::{Entry, Global};
use crate::reference::{RefKind, Reference};
use crate::text::key::spell;
use crate::text::table::Table;

impl Parts {
    /// The plan of the part with this `number`, from 0.
    pub(crate) fn plan(&self, number: usize) -> PartPlan {
        let Self { partition, program, late } = self;
        let home = Home::Part(number as u32);
        let planner = Planner { partition, program, contents: &partition.parts[number], home };
        let mut header = program.target.header().clone();
        header.module_id = None;
        // ThinLTO tells the locals of two modules apart by this name.
        let source = header.values[HeaderKind::SourceFilename as usize].get_or_insert_default();
        source.extend(format!("#{number}").bytes());

        let line = |line| Step::Line(Box::new(line));
        let (types, type_lines) = planner.types();
        let mut steps: Vec<_> = type_lines.into_iter().chain(planner.comdats()).map(line).collect();
        steps.extend(planner.globals());
        steps.extend(planner.target_function().map(line));
        let groups: Vec<u32> = planner.all(RefKind::Group).collect();
        steps.extend(groups.iter().map(|&id| line(program.groups.line(id))));
        steps.push(Step::HeldNodes);
        let mut count = program.nodes.len();
        let mut take_id = || {
            count += 1;
            count - 1
        };
        let mut operands = planner.contents.operands.iter();
        let lists = program.lists.lines(&mut take_id, |_, _| operands.next() == Some(&true));
        steps.extend(lists.into_iter().map(line));

        let node_order: Vec<u32> = planner.all(RefKind::Node).collect();
        // Pages of zeros cost nothing until they are written, and a part touches few.
        let mut table =
            NodeTable { ids: vec![0; count as usize], is_kept: vec![false; count as usize] };
        for (old, new) in node_order.iter().copied().chain(program.nodes.len()..count).zip(0..) {
            table.ids[old as usize] = new;
            table.is_kept[old as usize] = true;
        }
        PartPlan {
            header,
            has_assembly: planner.is_own(assembly()),
            steps,
            names: planner.names(),
            types,
            groups: groups.into_iter().zip(0..).collect::<HashMap<_, _>>(),
            nodes: NodePlan {
                ids: [Run { old: 0, count, new: 0 }].into_iter().collect(),
                table: Some(table),
                edits: planner.contents.node_edits.clone().into(),
                ..NodePlan::default()
            },
            node_count: node_order.len(),
            late: late.clone(),
        }
    }
}

struct Planner<'a> {
    partition: &'a Partition,
    program: &'a Program,
    contents: &'a Contents,
    home: Home,
}

impl Planner<'_> {
    fn all(&self, kind: RefKind) -> impl Iterator<Item = u32> {
        self.contents.vertices.iter().filter_map(move |vertex| vertex.to(kind))
    }

    fn vertices_of_globals(&self) -> impl Iterator<Item = Reference> {
        self.contents.vertices.iter().copied().filter(|vertex| vertex.kind().is_global())
    }

    fn home_of(&self, vertex: Reference) -> Home {
        self.partition.homes.of(vertex, &self.partition.definitions, self.program)
    }

    /// Whether this part has the only definition of `vertex`.
    fn is_own(&self, vertex: Reference) -> bool {
        self.home_of(vertex) == self.home
    }

    fn types(&self) -> (TypeNames, Vec<Line>) {
        let types = &self.program.types;
        let ids = types.with_parts(self.all(RefKind::Type));
        let old_names: Vec<_> = ids.iter().map(|&id| types.name(id)).collect();
        let mut counter = Counter::default();
        let mut names = TypeNames::default();
        let mut lines = Vec::new();
        for (&id, old) in ids.iter().zip(&old_names) {
            let new = counter.name(&old.bytes, |_| false);
            if new != old.bytes {
                names.set(old, spell(b'%', &new));
            }
            lines.push(types.definition(id));
        }
        (names, lines)
    }

    fn names(&self) -> Table<Vec<u8>> {
        let names = &self.partition.names;
        let mut counter = Counter::default();
        let mut tokens = Table::default();
        for vertex in self.vertices_of_globals() {
            let Some(Global::Entry(id)) = Global::of(vertex) else { continue };
            let Some(&local) = names.by_entry.get(&id) else { continue };
            let old = names.locals.name(local);
            let new = match &names.locals[local] {
                Naming::Unique(name) => name[..].into(),
                Naming::Counted => counter.name(old, |name| names.is_taken(name, self.program)),
            };
            if *new != *old {
                tokens.add(&names.locals.key(local), spell(b'@', &new));
            }
        }
        tokens
    }

    fn comdats(&self) -> Vec<Line> {
        let Program { comdats, symbols, .. } = self.program;
        let Partition { definitions, names, .. } = self.partition;
        let mut lines = Vec::new();
        let mut seen = HashSet::default();
        for vertex in self.vertices_of_globals().filter(|&vertex| self.is_own(vertex)) {
            let Some(id) = definitions.comdat(vertex, self.program) else {
                let symbol = definitions.entry(vertex, self.program).and_then(|(_, it)| it.symbol);
                if let Some(symbol) =
                    symbol.filter(|_| definitions.gets_comdat(vertex, self.program))
                {
                    declare_shared(symbols.name(symbol), Selection::Any, &mut lines);
                }
                continue;
            };
            let selection = comdats.all[id].selection;
            match (names.comdats.get(&id), &comdats.all[id].own_token) {
                _ if !seen.insert(id) => {}
                (Some(name), _) => declare_shared(name, selection, &mut lines),
                (None, Some(name)) => {
                    lines.push(Line::Comdat { name: Fragment::clone(name), selection });
                }
                (None, None) => {
                    declare_shared(symbols.name(comdats.all[id].name), selection, &mut lines)
                }
            }
        }
        lines
    }

    /// What the part does not own comes in the order of its first uses, which is all that the part
    /// knows of it. A `blockaddress` must come before its function, as it does in the whole.
    fn globals(&self) -> Vec<Step> {
        let program = self.program;
        let definitions = &self.partition.definitions;
        let with_text = self.vertices_of_globals().filter(|&it| definitions.text(it).is_some());
        let (mut own, others): (Vec<_>, Vec<_>) = with_text.partition(|&it| self.is_own(it));
        let rank =
            |&vertex: &Reference| program.entry(vertex).and_then(|id| finish::rank(id, program));
        own.sort_by_key(|vertex| (rank(vertex).unwrap_or(u32::MAX), program.entry(*vertex)));
        let (in_sections, own) = own.split_at(own.partition_point(|vertex| rank(vertex).is_some()));

        let step = |&vertex: &Reference| self.step(vertex);
        let mut steps: Vec<_> = others.iter().chain(in_sections).filter_map(step).collect();
        let mut lines = Vec::new();
        for array in &program.arrays.all {
            if self.is_own(Global::Symbol(array.symbol).via(RefKind::Address)) {
                lines.push(array.line(array.elements()));
            }
        }
        for (list, places) in definitions.lists(program).zip(&self.contents.elements) {
            let elements = list.elements().enumerate();
            let elements = elements.filter(|(place, _)| places.binary_search(place).is_ok());
            if !places.is_empty() {
                lines.push(list.line(elements.map(|(_, element)| element)));
            }
        }
        let is_declared = |id| others.contains(&Entry::vertex(id));
        lines.extend(finish::debug_intrinsics(program, is_declared));
        steps.extend(lines.into_iter().map(|line| Step::Line(Box::new(line))));
        steps.extend(own.iter().filter_map(step));
        steps
    }

    /// What gives a part that has no code the ABI of the others, on a target that needs it.
    fn target_function(&self) -> Option<Line> {
        let Program { target, held, groups, .. } = self.program;
        let definitions = &self.partition.definitions;
        let function = |vertex| {
            let entry = definitions.entry(vertex, self.program);
            entry.filter(|(_, entry)| entry.head.kind == GlobalKind::Function).map(|(id, _)| id)
        };
        let mut own = self.vertices_of_globals().filter(|&vertex| self.is_own(vertex));
        if !target.has_abi_in_functions() || own.any(|vertex| function(vertex).is_some()) {
            return None;
        }
        let first = definitions.vertices.iter().find_map(|&vertex| function(vertex))?;
        let group =
            held.references_of_declaration(first).iter().find_map(|it| it.to(RefKind::Group))?;
        Some(Line::TargetFunction(groups.body(group).into()))
    }

    fn step(&self, vertex: Reference) -> Option<Step> {
        let Partition { definitions, shared, names, .. } = self.partition;
        let text = definitions.text(vertex)?;
        let entry = &self.program.held[text.entry];
        let mut edit = text.edit.as_deref().cloned().unwrap_or_default();
        let is_definition = definitions.entry(vertex, self.program).is_some();
        if ![self.home, Home::EveryUser].contains(&self.home_of(vertex)) {
            edit.becomes_declaration = true;
            edit.linkage = None;
            // In a shared library, only its own object can reach a symbol that others could replace.
            let flags = &self.program.lists.flags;
            edit.loses_dso_local = flags.is_set("PIC Level") && !flags.is_set("PIE Level");
        } else if is_definition {
            if let Some(name) = entry.comdat.and_then(|comdat| names.comdats.get(&comdat))
                && !entry.head.kind.is_indirect()
            {
                edit.comdat = Some(ComdatEdit::Rename(spell(b'$', name)));
            }
            // The optimiser of this part does not see the uses in the others.
            if shared.contains(&text.entry) {
                edit.linkage = surviving(entry.linkage()).or(edit.linkage);
            }
        }
        if edit.becomes_declaration {
            let is_described = is_described_where_declared(entry);
            edit.attachments =
                if is_described { Attachments::OnlyDebug } else { Attachments::None };
        }
        if is_definition && is_local(entry) && shared.contains(&text.entry) {
            edit.linkage = Some(Linkage::External);
            edit.visibility = Some(Visibility::Hidden);
        } else if is_definition && is_local(entry) && !entry.linkage().is_local() {
            edit.linkage = Some(Linkage::Internal);
        }
        Some(Step::Entry(text.entry, (edit != HeadEdit::default()).then(|| edit.into())))
    }
}
