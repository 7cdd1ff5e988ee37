//! Where the search starts in a module on its own, and what it makes of what it reaches.

use foldhash::{HashMap, HashSet};
use index_vec::{IndexVec, index_vec};
use irstream_grammar::keyword::Linkage;

use crate::link::resolve::liveness::{Need, Policy};
use crate::link::resolve::rules::{internalize, library};
use crate::link::resolve::settings::{Goal, Patterns};
use crate::link::summary::{ComdatId, Member, MemberId, Reference, Summary};
use crate::report::Error;

pub(super) struct Selection<'a> {
    summary: &'a Summary,
    goal: &'a Goal,
    /// The members that the user's patterns ask for.
    pub(super) chosen: IndexVec<MemberId, bool>,
    /// By index: the node that stands for each. It is empty if each stands for itself.
    pub(super) representatives: Vec<u32>,
    /// The nodes past which the search does not go.
    pub(super) barriers: HashSet<u32>,
}

impl<'a> Selection<'a> {
    pub(super) fn new(summary: &'a Summary, goal: &'a Goal) -> Result<Self, Error> {
        let mut chosen = index_vec![false; summary.members.len()];
        match goal {
            Goal::Link | Goal::Prune => {}
            Goal::Export(patterns) => {
                let is_exportable =
                    |member: &Member| member.head.is_definition && !member.is_local();
                choose(
                    summary,
                    patterns,
                    ("--export", "external definition"),
                    is_exportable,
                    &mut chosen,
                )?;
            }
            Goal::Extract { functions, globals, is_recursive, deletes } => {
                let is_code =
                    |member: &Member| member.item.is_some() && !member.head.kind.is_data();
                choose(summary, functions, ("--func", "function"), is_code, &mut chosen)?;
                let is_data = |member: &Member| member.item.is_some() && !member.is_function();
                choose(summary, globals, ("--glob", "variable"), is_data, &mut chosen)?;
                add_what_comes_along(summary, *is_recursive, !deletes, &mut chosen);
                if *deletes {
                    add_dependents(summary, &mut chosen);
                    chosen.iter_mut().for_each(|is_chosen| *is_chosen ^= true);
                }
            }
        }
        Ok(Self {
            summary,
            goal,
            chosen,
            representatives: Vec::new(),
            barriers: HashSet::default(),
        })
    }

    pub(super) fn drops_units(&self) -> bool {
        matches!(self.goal, Goal::Extract { .. })
    }

    pub(super) fn is_root(&self, id: MemberId) -> bool {
        let member = &self.summary.members[id];
        match self.goal {
            Goal::Extract { deletes: false, .. } => self.chosen[id],
            _ if !member.head.is_definition => false,
            Goal::Extract { .. } => {
                self.chosen[id] && member.head.linkage != Linkage::AvailableExternally
            }
            Goal::Export(_)
                if self.chosen[id] || library::may_be_called_by_back_end(self.summary.name(id)) =>
            {
                true
            }
            Goal::Export(_) => !member.is_lazy() && internalize::is_preserved(id, self.summary),
            Goal::Link | Goal::Prune => !member.is_lazy(),
        }
    }
}

impl Policy for Selection<'_> {
    fn need(&self, id: MemberId) -> Need {
        let member = &self.summary.members[id];
        match member.head.is_definition
            && (self.chosen[id] || !matches!(self.goal, Goal::Extract { .. }))
        {
            true => Need::Definition,
            false if member.item.is_some() => Need::Declaration,
            false => Need::Name,
        }
    }

    fn comdat(&self, id: MemberId) -> Option<ComdatId> {
        let member = &self.summary.members[id];
        member.comdat.filter(|_| matches!(self.goal, Goal::Export(_)) || !member.is_local())
    }

    fn comes_along(&self, id: MemberId) -> bool {
        matches!(self.goal, Goal::Export(_)) || self.summary.members[id].head.linkage.is_linkonce()
    }

    fn drops_constructors(&self) -> bool {
        false
    }

    fn node(&self, index: u32) -> Option<u32> {
        let node = self.representatives.get(index as usize).copied().unwrap_or(index);
        (!self.barriers.contains(&node)).then_some(node)
    }
}

/// Marks the candidates that `patterns` match. One that matches none is an error, since an empty
/// result would look like a success.
fn choose(
    summary: &Summary,
    patterns: &Patterns,
    (option, noun): (&str, &str),
    is_candidate: impl Fn(&Member) -> bool,
    chosen: &mut IndexVec<MemberId, bool>,
) -> Result<(), Error> {
    let candidates = || summary.members.indices().filter(|&id| is_candidate(&summary.members[id]));
    let mut has_matched = vec![false; patterns.names.len()];
    for id in candidates().filter(|_| patterns.names.len() > 0) {
        patterns
            .matching(summary.name(id))
            .for_each(|pattern| (has_matched[pattern as usize], chosen[id]) = (true, true));
    }
    let Some(missed) = has_matched.iter().position(|&has| !has) else { return Ok(()) };
    let pattern = String::from_utf8_lossy(patterns.names.name(missed as u32));
    let is_other_kind =
        |id| patterns.matching(summary.name(id)).any(|found| found as usize == missed);
    let hint = match summary.members.indices().find(|&id| is_other_kind(id)) {
        Some(id) => format!("; {} is {}", summary.quoted(id), describe(&summary.members[id])),
        None => near_names(&pattern, candidates().map(|id| summary.name(id))),
    };
    Err(Error::Usage(format!("`{option} {pattern}` matches no {noun}{hint}")))
}

fn describe(member: &Member) -> &'static str {
    match member {
        _ if !member.head.is_definition => "only declared",
        _ if member.is_local() && member.is_function() => "a local function",
        _ if member.is_local() => "a local variable",
        _ if member.is_function() => "a function",
        _ => "a variable",
    }
}

/// A suggestion of the names that are spelled most like `pattern`, or that hold it as a mangled name does.
fn near_names<'a>(pattern: &str, names: impl Iterator<Item = &'a [u8]>) -> String {
    let wanted = pattern.replace(['*', '?'], "");
    let distance = |name: &str| match name.contains(&wanted) && wanted.len() > 2 {
        true => Some(3 + name.len()),
        false if name.len().abs_diff(wanted.len()) > 3 => None,
        false => Some(strsim::osa_distance(name, &wanted))
            .filter(|&edits| edits <= (wanted.len() / 3).clamp(1, 3)),
    };
    let mut near: Vec<_> = names
        .map(String::from_utf8_lossy)
        .filter_map(|name| Some((distance(&name)?, name)))
        .collect();
    near.sort_unstable();
    let shown: Vec<_> = near.iter().take(3).map(|(_, name)| format!("`{name}`")).collect();
    if shown.is_empty() { String::new() } else { format!("; did you mean {}?", shown.join(" or ")) }
}

/// The definitions that must be in one module with `id`: the target of an alias, the resolver of an
/// ifunc, and the function of a `blockaddress`.
fn bodies_needed_by(summary: &Summary, id: MemberId) -> impl Iterator<Item = MemberId> {
    let member = &summary.members[id];
    let needs_body =
        |it: &&Reference| member.head.kind.is_indirect() || matches!(it, Reference::Block(_));
    summary.references(member.references()).iter().filter(needs_body).map(Reference::member)
}

/// Adds the functions that the chosen members call, or the bodies that they need, and so on.
fn add_what_comes_along(
    summary: &Summary,
    takes_callees: bool,
    takes_bodies: bool,
    chosen: &mut IndexVec<MemberId, bool>,
) {
    let mut stack: Vec<_> = summary.members.indices().filter(|&id| chosen[id]).collect();
    while let Some(id) = stack.pop() {
        let callee = |reference: &Reference| match *reference {
            Reference::Call(callee) if takes_callees && summary.members[callee].is_function() => {
                Some(callee)
            }
            _ => None,
        };
        let callees =
            summary.references(summary.members[id].references()).iter().filter_map(callee);
        let along = callees.chain(bodies_needed_by(summary, id).filter(|_| takes_bodies));
        let defined = along.filter(|&other| summary.members[other].head.is_definition);
        stack.extend(defined.filter(|&other| !std::mem::replace(&mut chosen[other], true)));
    }
}

/// Adds the members that cannot stay once the bodies of the chosen ones are gone.
fn add_dependents(summary: &Summary, chosen: &mut IndexVec<MemberId, bool>) {
    let mut dependents = HashMap::<_, Vec<_>>::default();
    for id in summary.members.indices() {
        bodies_needed_by(summary, id).for_each(|body| dependents.entry(body).or_default().push(id));
    }
    let mut stack: Vec<_> = dependents.keys().copied().filter(|&id| chosen[id]).collect();
    while let Some(id) = stack.pop() {
        let others = dependents.remove(&id).into_iter().flatten();
        stack.extend(others.inspect(|&other| chosen[other] = true));
    }
}
