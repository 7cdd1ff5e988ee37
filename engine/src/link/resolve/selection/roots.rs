//! Where the search of the program starts, for each goal.

use irstream_grammar::keyword::Linkage;

use crate::link::plan::EntryId;
use crate::link::resolve::patterns::{Candidate, Patterns};
use crate::link::resolve::plans::Program;
use crate::link::resolve::rules::{internalize, library};
use crate::link::resolve::settings::{Goal, Settings};
use crate::link::resolve::tables::held::{Entry, Global, Standing};
use crate::link::resolve::tables::symbols::Presence;
use crate::link::summary::Location;
use crate::reference::{RefKind, Reference};
use crate::report::Error;

/// Why something stays though nothing leads to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    /// The user's patterns select it.
    Selected,
    /// Another object could use it, or llvm-link would keep it for some other cause.
    Visible,
    /// It is `dllexport` or `externally_initialized`, or one of LLVM's own.
    Preserved,
    /// A back end or a library may use it by name.
    BackEnd,
    /// It is an appending array.
    Array,
    /// The assembly or a flag of the module that starts here names it.
    Named(Location),
    /// It is a section that the system's loader walks.
    Startup,
}

pub(crate) type Root = (Reference, Reason);

/// The roots for linking and for pruning.
pub(super) fn of_link(program: &Program, settings: &Settings) -> Vec<Root> {
    let Program { held, symbols, .. } = program;
    let mut roots = Vec::new();
    for (id, entry) in held.entries.iter_enumerated() {
        let is_linked_symbol = matches!(settings.goal, Goal::Link)
            && entry.symbol.is_some_and(|it| {
                symbols[it].presence != Presence::Absent && symbols[it].text.entry() == Some(id)
            });
        if entry.standing == Standing::Kept || is_linked_symbol {
            roots.push((Entry::vertex(id), Reason::Visible));
        } else if entry.standing == Standing::Cloned {
            roots.push((Entry::copy_vertex(id), Reason::Visible));
        }
    }
    roots.extend(arrays(program, |_| true));
    roots.extend(named(program));
    roots.extend(startup_sections(program));
    roots
}

/// The roots for exporting what `patterns` match.
pub(super) fn of_export(patterns: &Patterns, program: &Program) -> Result<Vec<Root>, Error> {
    let Program { held, symbols, modules, .. } = program;
    let entries: Vec<EntryId> =
        held.entries.indices().filter(|&id| held[id].standing != Standing::Lost).collect();
    let candidate = |&id: &EntryId| {
        let entry = &held[id];
        let is_fit = entry.is_definition() && entry.is_visible();
        Candidate { name: modules.own_name(entry), objection: (!is_fit).then(|| describe(entry)) }
    };
    let mut candidates: Vec<_> = entries.iter().map(candidate).collect();
    let first_array = candidates.len();
    for array in &program.arrays.all {
        let objection = array.is_internal.then_some("a local variable");
        candidates.push(Candidate { name: symbols.name(array.symbol), objection });
    }
    let chosen = patterns
        .select(&candidates, ("--export", "external definition"))
        .map_err(|error| with_dropped_local(error, patterns, program))?;
    let mut roots = Vec::new();
    let mut others = Vec::new();
    for ((&id, candidate), &is_chosen) in entries.iter().zip(&candidates).zip(&chosen) {
        let entry = &held[id];
        if is_chosen {
            roots.push((Entry::vertex(id), Reason::Selected));
        } else if candidate.objection.is_some()
            || entry.head.linkage == Linkage::AvailableExternally
        {
            continue;
        } else if library::may_be_called_by_back_end(candidate.name) {
            others.push((Entry::vertex(id), Reason::BackEnd));
        } else if !entry.head.linkage.is_linkonce() && internalize::is_preserved(entry, symbols) {
            // What `llvm.used` lists is reached through that, which says more.
            if !entry.symbol.is_some_and(|symbol| symbols[symbol].is_in_llvm_used) {
                others.push((Entry::vertex(id), Reason::Preserved));
            }
        }
    }
    for (array, &is_chosen) in program.arrays.all.iter().zip(&chosen[first_array..]) {
        if is_chosen {
            roots.push((Global::Symbol(array.symbol).via(RefKind::Address), Reason::Selected));
        }
    }
    roots.extend(arrays(program, |name| name.starts_with(b"llvm.")));
    roots.extend(named(program).chain(startup_sections(program)).chain(others));
    Ok(roots)
}

/// A local that nothing uses has no entry, and is the likeliest thing for a miss to have meant.
fn with_dropped_local(error: Error, patterns: &Patterns, program: &Program) -> Error {
    let mut candidates = Vec::new();
    for summary in program.modules.0.iter().map(|module| &module.plan.summary) {
        for (id, member) in summary.members.iter_enumerated() {
            let mut entry = Entry::new(summary.facts.number, Standing::Optional);
            entry.head = member.head;
            let is_fit = member.head.is_definition && !member.is_local();
            candidates.push(Candidate {
                name: summary.name(id),
                objection: (!is_fit).then(|| describe(&entry)),
            });
        }
    }
    patterns.select(&candidates, ("--export", "external definition")).err().unwrap_or(error)
}

/// What `entry` is, for a user whose option cannot select it.
pub(super) fn describe(entry: &Entry) -> &'static str {
    match (entry.is_definition(), entry.linkage().is_local(), entry.head.kind.is_data()) {
        (false, _, _) => "only declared",
        (true, true, false) => "a local function",
        (true, true, true) => "a local variable",
        (true, false, false) => "a function",
        (true, false, true) => "a variable",
    }
}

/// The appending arrays whose names are `wanted`.
pub(super) fn arrays(
    program: &Program,
    wanted: impl Fn(&[u8]) -> bool,
) -> impl Iterator<Item = Root> {
    let symbols = program.arrays.all.iter().map(|array| array.symbol);
    let symbols = symbols.filter(move |&symbol| wanted(program.symbols.name(symbol)));
    symbols.map(|symbol| (Global::Symbol(symbol).via(RefKind::Address), Reason::Array))
}

pub(super) fn named(program: &Program) -> impl Iterator<Item = Root> {
    program.held.named.iter().map(|&(reference, start)| (reference, Reason::Named(start)))
}

fn startup_sections(program: &Program) -> impl Iterator<Item = Root> {
    let sections = program.sections.variables.ids();
    let walked = sections.filter(|&id| program.sections.is_walked_at_startup(id));
    walked.map(|id| (Reference::new(RefKind::Section, id), Reason::Startup))
}
