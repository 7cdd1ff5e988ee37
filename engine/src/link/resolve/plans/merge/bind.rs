//! Gives the members of a module their symbols, and judges its comdats and its common symbols.

use foldhash::HashSet;

use crate::link::plan::Plan;
use crate::link::resolve::plans::program::Program;
use crate::link::resolve::rules::comdats::{self, Choice, Verdicts};
use crate::link::resolve::rules::prevailing::{Contest, Mode};
use crate::link::resolve::scope::Scope;
use crate::link::resolve::settings::Resolved;
use crate::link::summary::MemberId;

pub(super) struct Bound {
    pub(super) scope: Scope,
    pub(super) verdicts: Verdicts,
    /// The common members that are the largest of their names so far.
    pub(super) larger: HashSet<MemberId>,
}

pub(super) fn bind(plan: &mut Plan, mode: Mode, program: &mut Program) -> Resolved<Bound> {
    let Program { symbols, held, comdats, commons, intrinsics, types, target, .. } = program;
    let summary = &*plan.summary;
    let mut scope = Scope::new(summary, symbols);
    intrinsics.bind(summary, &plan.types, &mut scope, symbols, &mut plan.names);
    let choice = Choice { summary, type_names: &plan.types, types, target };
    let verdicts = comdats.choose(&choice, &scope, symbols, held)?;
    comdats::demote_private_losers(summary, &verdicts, &mut scope, symbols);
    let contest = Contest { summary, scope: &scope, verdicts: &verdicts, symbols, mode };
    let larger = commons.add(&choice, &scope, symbols, |id| contest.considers(id));
    Ok(Bound { scope, verdicts, larger })
}
