//! Retraces the search of the program, to say why a global stays.

use foldhash::HashMap;

use super::patterns::{Candidate, Patterns};
use super::plans::Program;
use super::selection::Selection;
use super::selection::roots::Reason;
use super::tables::held::{Entry, Global};
use super::tables::modules::HeldModule;
use super::tables::symbols::SymbolId;
use crate::input::ItemId;
use crate::link::summary::{Location, MemberId};
use crate::reference::{RefKind, Reference};
use crate::report::Error;
use crate::text::key::is_numbered;
use crate::why::{Cause, Explanation, Step, Symbol, Verdict};

/// A place, as far as a summary knows it.
pub(crate) struct Site {
    pub(crate) location: Location,
    /// If it is a reference in that module: the items that may have it, and the name that it uses.
    pub(crate) reference: Option<(Vec<ItemId>, Vec<u8>)>,
}

impl From<Location> for Site {
    fn from(location: Location) -> Self {
        Self { location, reference: None }
    }
}

pub(crate) type Answer = Explanation<Site>;

/// What becomes of each global that `patterns` match, in the order of the input.
pub(super) fn answers(
    patterns: &Patterns,
    selection: &Selection,
    program: &Program,
) -> Result<Vec<Answer>, Error> {
    let mut globals = Vec::new();
    for module in &program.modules.0 {
        for (id, member) in module.plan.summary.members.iter_enumerated() {
            // Of all declarations of a name, only the one that stands for it is of interest.
            let is_current = |entry| program.held[entry].standing.is_current();
            if member.head.is_definition || module.plan.entry_of(id).is_some_and(is_current) {
                globals.push((module, id));
            }
        }
    }
    let names = globals.iter().map(|&(module, id)| module.plan.summary.name(id));
    let candidates: Vec<_> =
        names.map(|name| Candidate { name: as_written(name), objection: None }).collect();
    let chosen = patterns.select(&candidates, ("why", "global"))?;

    let order = selection.search.order().iter().enumerate();
    let places =
        order.filter(|(_, vertex)| vertex.kind().is_global()).map(|(place, &it)| (it, place));
    // The first reason for a root is the one that says the most.
    let roots = selection.roots.iter().rev();
    let roots = roots.map(|&(root, reason)| (program.vertex(root).unwrap_or(root), reason));
    let tracer = Tracer { selection, program, places: places.collect(), roots: roots.collect() };
    let matches = globals.into_iter().zip(chosen).filter(|&(_, is_chosen)| is_chosen);
    Ok(matches.map(|((module, id), _)| tracer.answer(module, id)).collect())
}

/// An unnamed global goes by its number.
fn as_written(name: &[u8]) -> &[u8] {
    if is_numbered(name) { &name[1..] } else { name }
}

struct Tracer<'a> {
    selection: &'a Selection,
    program: &'a Program,
    /// The place of each global's vertex in the order of the search.
    places: HashMap<Reference, usize>,
    roots: HashMap<Reference, Reason>,
}

impl Tracer<'_> {
    fn answer(&self, module: &HeldModule, id: MemberId) -> Answer {
        let summary = &module.plan.summary;
        let own = module.plan.entry_of(id);
        let prevailing = self.program.entry(module.numbers.globals[id]);
        let is_array = summary.arrays.contains_key(&id);
        let vertices = [
            own.filter(|&it| self.program.held[it].standing.is_current()).map(Entry::vertex),
            own.map(Entry::copy_vertex),
            module.numbers.copies.get(&id).copied().map(Entry::vertex),
            is_array.then(|| module.numbers.globals[id]),
        ];
        let place = vertices.into_iter().flatten().find_map(|vertex| self.places.get(&vertex));
        let verdict = match (place, prevailing.map(|entry| &self.program.held[entry])) {
            (Some(&place), _) => Verdict::Kept(self.chain(place)),
            (None, Some(other)) if prevailing != own && other.is_definition() => {
                Verdict::Replaced(self.program.modules.location(other).into())
            }
            (None, _) => Verdict::Dropped,
        };
        Explanation {
            symbol: Symbol::new(summary.name(id)),
            place: summary.location(id).into(),
            verdict,
        }
    }

    /// The steps from a root to the global at this `place` in the order of the search.
    fn chain(&self, place: usize) -> Vec<Step<Site>> {
        let search = &self.selection.search;
        // Each vertex from the global back to its root, with the reference by which it was reached.
        let places =
            std::iter::successors(Some(place), |&it| Some(search.parent(it)?.place as usize));
        let path: Vec<_> = places.map(|it| (search.order()[it], search.parent(it))).collect();
        let mut steps = Vec::new();
        for (index, &(vertex, parent)) in path.iter().enumerate() {
            // Nodes, comdats and sections are no steps. They tell how the next global was reached.
            if !vertex.kind().is_global() {
                continue;
            }
            let (symbol, location) = self.describe(vertex);
            let mut earlier = path[index + 1..].iter().map(|&(vertex, _)| vertex);
            let user = earlier.clone().find(|vertex| vertex.kind().is_global());
            let (cause, place) = match user.zip(parent) {
                None => self.root(earlier.next_back().unwrap_or(vertex), &symbol, location),
                Some((user, parent)) => match path[index + 1].0.kind() {
                    RefKind::Comdat => (Cause::Comdat, location.into()),
                    RefKind::Section => (Cause::Section, location.into()),
                    RefKind::Node => (Cause::Metadata, self.describe(user).1.into()),
                    _ => self.use_of(user, parent.reference),
                },
            };
            steps.push(Step { symbol, cause, place });
            // The array that lists it is no step either.
            if matches!(
                cause,
                Cause::Used
                    | Cause::CompilerUsed
                    | Cause::Constructor
                    | Cause::Destructor
                    | Cause::Key
            ) {
                break;
            }
        }
        steps.reverse();
        steps
    }

    fn describe(&self, vertex: Reference) -> (Symbol, Location) {
        let Program { held, modules, symbols, .. } = self.program;
        match Global::of(vertex) {
            Some(Global::Entry(id)) => {
                (Symbol::new(modules.own_name(&held[id])), modules.location(&held[id]))
            }
            Some(Global::Symbol(id)) => (Symbol::new(symbols.name(id)), symbols[id].location),
            _ => unreachable!("each vertex of a global is an entry or a symbol"),
        }
    }

    /// What makes `vertex` a root, for a chain whose first global is `symbol` at `location`.
    fn root(&self, vertex: Reference, symbol: &Symbol, location: Location) -> (Cause, Site) {
        let entry = self.program.entry(vertex).map(|id| &self.program.held[id]);
        let cause = match self.roots.get(&vertex) {
            Some(Reason::Selected) => Cause::Exported,
            Some(Reason::Visible) if entry.is_some_and(|it| it.new_linkage.is_some()) => {
                Cause::Internalized
            }
            Some(Reason::Visible) => Cause::Visible,
            Some(Reason::Preserved | Reason::Array) => Cause::Preserved,
            Some(Reason::BackEnd) => Cause::BackEnd,
            Some(Reason::Startup) => Cause::Startup,
            Some(&Reason::Named(start)) => {
                let items = self.program.modules.get(start.module).plan.summary.assembly.clone();
                let reference = Some((items, symbol.name.clone().into()));
                return (Cause::Assembly, Site { location: start, reference });
            }
            // Only a flag that holds an address keeps a global and is none of the roots.
            None => Cause::Assembly,
        };
        (cause, location.into())
    }

    /// How the global `user` keeps what its `reference` leads to, and where.
    fn use_of(&self, user: Reference, reference: Reference) -> (Cause, Site) {
        let Program { held, modules, .. } = self.program;
        let Some(Global::Entry(id)) = Global::of(user) else {
            let Some(Global::Symbol(array)) = Global::of(user) else {
                unreachable!("it has references")
            };
            return self.use_by_array(array, reference);
        };
        let cause = match reference.kind() {
            _ if held[id].head.kind.is_indirect() => Cause::Alias,
            RefKind::Call => Cause::Call,
            RefKind::Mention => Cause::Mention,
            RefKind::Weak => Cause::Metadata,
            _ => Cause::Address,
        };
        let (_, member) = modules.source(&held[id]);
        (cause, self.site(modules.get(held[id].module), member, reference))
    }

    fn use_by_array(&self, array: SymbolId, reference: Reference) -> (Cause, Site) {
        let Program { arrays, modules, symbols, .. } = self.program;
        let mut elements = arrays.get(array).into_iter().flat_map(|array| array.elements());
        let element = elements.find(|element| element.references.contains(&reference));
        let cause = match symbols.name(array) {
            _ if element.is_some_and(|it| {
                it.key == Some(reference) && it.references.first() != Some(&reference)
            }) =>
            {
                Cause::Key
            }
            b"llvm.used" => Cause::Used,
            b"llvm.compiler.used" => Cause::CompilerUsed,
            b"llvm.global_ctors" => Cause::Constructor,
            b"llvm.global_dtors" => Cause::Destructor,
            _ => Cause::Address,
        };
        let site = element.and_then(|element| {
            let module = modules.get(element.module);
            Some(self.site(module, module.plan.summary.find(&symbols.key(array))?, reference))
        });
        (cause, site.unwrap_or_else(|| symbols[array].location.into()))
    }

    /// Where the member `user` of `module` has what became this `reference` of the program.
    fn site(&self, module: &HeldModule, user: MemberId, reference: Reference) -> Site {
        let HeldModule { plan, numbers } = module;
        let is_meant = |own: &Reference| {
            let copy =
                own.member().and_then(|id| numbers.copies.get(&id)).copied().map(Entry::vertex);
            numbers
                .relocate(*own, plan)
                .into_iter()
                .chain(copy)
                .any(|it| it.number() == reference.number())
        };
        let mut references = plan.summary.references(user).iter().copied();
        let target = references.find(is_meant).and_then(Reference::member);
        let name = match (target, Global::of(reference)) {
            (Some(target), _) => Some(plan.summary.name(target)),
            // Assembly may name what its module does not declare.
            (None, Some(Global::Symbol(id))) => Some(self.program.symbols.name(id)),
            (None, _) => None,
        };
        let items = Vec::from_iter(plan.summary.members[user].item());
        Site {
            location: plan.summary.location(user),
            reference: name.map(|name| (items, name.into())),
        }
    }
}
