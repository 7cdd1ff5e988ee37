//! Cuts the selected program into parts that are compiled apart.
//!
//! Three aims pull against each other. The objects must behave as that of the whole, which wants
//! definitions together. The cores want parts of equal size. And a rebuild wants each part's text to
//! depend on nothing but its own code, which rules out the best balance: a scheme that weighs the
//! whole program moves every cut when one function grows.
//!
//! They are settled in that order. [`groups`] joins what needs one object, whatever that costs.
//! [`cuts`] gives up some balance for cuts that stay where they are. Then [`contents`] searches what
//! each part needs, [`names`] frees its names of all that came before it, and [`plan`] orders it.

mod contents;
mod cuts;
mod definitions;
mod groups;
mod names;
mod plan;

use std::sync::Arc;

use foldhash::HashSet;

use self::contents::Contents;
use self::definitions::Definitions;
use self::groups::Groups;
use self::names::Names;
use super::plans::Program;
use super::plans::finish::Globals;
use super::selection::Selection;
use crate::link::plan::{EntryId, LateEdits};
use crate::link::summary::Location;
use crate::pool::Pool;
use crate::reference::Reference;

/// Where the text of a global is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Home {
    Part(u32),
    /// Each part that uses it has a copy. So it is with a declaration too.
    EveryUser,
}

/// The home of each vertex of a global.
struct Homes(Vec<Home>);

impl Homes {
    fn of(&self, vertex: Reference, definitions: &Definitions, program: &Program) -> Home {
        // A declaration may have the number of a copy of the definition that it once was.
        let is_declaration = definitions.is_declaration(vertex, program);
        if is_declaration { Home::EveryUser } else { self.0[vertex.number() as usize] }
    }
}

/// What each part has. It does not change, so the parts can be planned on any threads.
pub(crate) struct Partition {
    definitions: Definitions,
    homes: Homes,
    parts: Vec<Contents>,
    /// The definitions that another part than their own declares.
    shared: HashSet<EntryId>,
    names: Names,
    /// The start of each module that stays in one part, and why.
    pub(crate) uncut: Vec<(Location, String)>,
}

/// A partition with all that its parts are planned from.
pub(crate) struct Parts {
    pub(super) partition: Partition,
    pub(super) program: Program,
    pub(super) late: Arc<LateEdits>,
}

impl Partition {
    /// Cuts `globals`, which are those of `selection`, into `count` parts.
    pub(super) fn new(
        globals: Globals,
        selection: &Selection,
        program: &Program,
        count: usize,
        pool: &Pool,
    ) -> Self {
        let definitions = Definitions::new(globals, selection, program);
        let groups = Groups::new(&definitions, program);
        let homes = cuts::homes(&groups, &definitions, program, count);
        let whole = contents::Whole::new(&definitions, &groups, &homes, selection, program);
        let roots = whole.roots(count).into_iter().zip(0..).collect();
        let parts = pool.map(roots, program.counts.bytes, |(roots, part)| whole.part(part, roots));
        let shared = parts.iter().flat_map(|part| part.borrowed.iter().copied()).collect();
        let names = Names::new(&definitions, &groups, &shared, program);
        Self { definitions, homes, parts, shared, names, uncut: groups.uncut }
    }

    /// The entries whose text some part may need.
    pub(super) fn entries(&self) -> HashSet<EntryId> {
        self.definitions.globals.texts.iter().map(|text| text.entry).collect()
    }

    /// How many definitions are no longer local, as another part uses them.
    pub(super) fn promoted(&self, program: &Program) -> usize {
        self.shared.iter().filter(|&&id| definitions::is_local(&program.held[id])).count()
    }
}

impl Parts {
    /// The number of each part, from the largest to the smallest, and a guess at its bytes.
    pub(crate) fn by_size(&self) -> Vec<(usize, usize)> {
        let mut sizes: Vec<_> =
            self.partition.parts.iter().map(|it| it.bytes).enumerate().collect();
        sizes.sort_by_key(|&(_, bytes)| std::cmp::Reverse(bytes));
        sizes
    }
}
