//! Which definitions an extraction takes.

use foldhash::HashMap;
use index_vec::{IndexVec, index_vec};
use irstream_grammar::keyword::Linkage;
use irstream_grammar::outline::GlobalKind;

use super::roots::{self, Reason, Root, describe};
use crate::link::plan::EntryId;
use crate::link::resolve::patterns::Candidate;
use crate::link::resolve::plans::Program;
use crate::link::resolve::search::{Edges, Search};
use crate::link::resolve::settings::Extraction;
use crate::link::resolve::tables::held::{Entry, Global, Standing};
use crate::reference::{RefKind, Reference};
use crate::report::Error;

/// The roots of `extraction`, and the entries that keep their definitions.
pub(super) fn choose(
    extraction: &Extraction,
    program: &Program,
) -> Result<(Vec<Root>, IndexVec<EntryId, bool>), Error> {
    let held = &program.held;
    let deletes = extraction.deletes;
    let matches = matches(extraction, program)?;
    let companions = companions(program, deletes);
    let edges = |vertex: Reference| {
        let user = program.entry(vertex);
        let references = user.filter(|_| extraction.is_recursive).map(|it| held.references(it));
        let calls = references.unwrap_or_default().iter().filter(|it| it.kind() == RefKind::Call);
        let callees = calls.filter_map(|&call| program.entry(call));
        let callees = callees.filter(|&it| held[it].head.kind == GlobalKind::Function);
        let along =
            callees.chain(user.and_then(|it| companions.get(&it)).into_iter().flatten().copied());
        along.filter(|&it| held[it].is_definition()).map(Entry::vertex)
    };
    let mut chosen = Search::default();
    chosen.run(&Edges { size: program.graph_size(false), edges }, matches);

    let mut defined = index_vec![false; held.entries.len()];
    let mut roots = Vec::new();
    for (id, entry) in held.entries.iter_enumerated() {
        defined[id] = chosen.has(Entry::vertex(id)) != deletes;
        let is_emitted =
            entry.head.is_definition && entry.head.linkage != Linkage::AvailableExternally;
        if defined[id] && (!deletes || is_emitted && entry.standing == Standing::Kept) {
            roots.push((Entry::vertex(id), Reason::Selected));
        }
    }
    roots.extend(roots::arrays(program, |_| true).filter(|&(it, _)| chosen.has(it) != deletes));
    // As in llvm-extract, assembly stays with the part that is not taken out.
    if deletes {
        roots.extend(roots::named(program));
        // The other part declares what it uses, so that must be here though nothing else needs it.
        let deleted = chosen.order().iter().filter_map(|&vertex| program.entry(vertex));
        let used = deleted.flat_map(|id| held.references(id)).filter_map(|&it| program.entry(it));
        let needed = used.filter(|&id| {
            defined[id]
                && held[id].is_definition()
                && held[id].head.linkage != Linkage::AvailableExternally
        });
        roots.extend(needed.map(|id| (Entry::vertex(id), Reason::Selected)));
    }
    Ok((roots, defined))
}

/// The vertices that the user's patterns match.
fn matches(extraction: &Extraction, program: &Program) -> Result<Vec<Reference>, Error> {
    let Program { held, modules, late, symbols, arrays, .. } = program;
    let entries =
        held.entries.iter_enumerated().filter(|(_, entry)| entry.standing != Standing::Lost);
    let entries: Vec<_> =
        entries.map(|(id, entry)| (id, entry, modules.name(entry, &late.edits))).collect();
    let vertices = entries.iter().map(|&(id, ..)| Entry::vertex(id));
    let vertices =
        vertices.chain(arrays.all.iter().map(|it| Global::Symbol(it.symbol).via(RefKind::Address)));
    let candidates = |wants_data: bool| {
        let mut candidates = Vec::new();
        for (_, entry, name) in &entries {
            let kind = entry.head.kind;
            let is_fit = kind.is_indirect() || kind.is_data() == wants_data;
            candidates.push(Candidate { name, objection: (!is_fit).then(|| describe(entry)) });
        }
        for array in &arrays.all {
            let objection = (!wants_data).then_some("a variable");
            candidates.push(Candidate { name: symbols.name(array.symbol), objection });
        }
        candidates
    };
    let functions = extraction.functions.select(&candidates(false), ("--func", "function"))?;
    let globals = extraction.globals.select(&candidates(true), ("--glob", "variable"))?;
    let are_chosen = functions.into_iter().zip(globals).map(|(one, other)| one || other);
    Ok(vertices.zip(are_chosen).filter(|&(_, is_chosen)| is_chosen).map(|(it, _)| it).collect())
}

/// The definitions that go where each one goes, if that is taken out, or else if it `is_deleted`.
///
/// An alias, an ifunc and a `blockaddress` need the body of their target, which needs nothing of them.
/// A function and what an intrinsic of it looks into are parted on neither side, so that the two
/// sides still have them both.
fn companions(program: &Program, is_deleted: bool) -> HashMap<EntryId, Vec<EntryId>> {
    let mut companions = HashMap::<_, Vec<_>>::default();
    for (user, entry) in program.held.entries.iter_enumerated().filter(|(_, it)| it.is_definition())
    {
        for &reference in program.held.references(user) {
            let is_tie =
                reference.kind() == RefKind::Tie && entry.head.kind == GlobalKind::Function;
            let needs_body = reference.kind() == RefKind::Block || entry.head.kind.is_indirect();
            let Some(target) = program.entry(reference).filter(|_| is_tie || needs_body) else {
                continue;
            };
            if is_tie || !is_deleted {
                companions.entry(user).or_default().push(target);
            }
            if is_tie || is_deleted {
                companions.entry(target).or_default().push(user);
            }
        }
    }
    companions
}
