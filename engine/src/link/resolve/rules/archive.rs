//! What is taken of an archive under `only_needed`, and of one that overrides.
//!
//! llvm-link links the members with each other, and then takes what it needs of the result. So a
//! member may be needed by a later one, and what the archive itself leaves unused overrides nothing.
//! This looks at all of them first, and each is then linked in its turn like any other module.

use foldhash::HashMap;
use index_vec::IndexVec;
use irstream_grammar::keyword::Linkage;

use crate::link::resolve::search::{Edges, Search};
use crate::link::resolve::settings::Resolved;
use crate::link::resolve::tables::symbols::{Presence, Symbols};
use crate::link::summary::{MemberId, Summary};
use crate::reference::{RefKind, Reference};
use crate::report::Finding;

/// What the archive makes of one global of one member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Share {
    Needed,
    Unneeded,
    /// The definition of another member prevails.
    Outranked,
}

pub(crate) type Shares = IndexVec<MemberId, Share>;

/// A global: the place of its module in the archive, and which member of that it is.
type At = (usize, MemberId);

struct Archive<'a> {
    modules: &'a [&'a Summary],
    /// The number of the first global of each module among those of all.
    starts: Vec<u32>,
    prevailing: HashMap<&'a [u8], At>,
    /// The program so far, if only what that needs is wanted.
    symbols: Option<&'a Symbols>,
}

/// The shares of each of `modules`, which are an archive, given the `symbols` before it if only
/// what those need is wanted.
pub(crate) fn shares(modules: &[&Summary], symbols: Option<&Symbols>) -> Resolved<Vec<Shares>> {
    let (mut starts, mut size) = (Vec::new(), 0);
    for module in modules {
        starts.push(size);
        size += module.members.len() as u32;
    }
    let archive = Archive { modules, starts, prevailing: prevailing(modules)?, symbols };
    let all = || {
        let members = |(index, module): (usize, &&Summary)| {
            (0..module.members.len() as u32).map(move |id| (index, MemberId::from_raw(id)))
        };
        modules.iter().enumerate().flat_map(members)
    };
    let roots = all().filter(|&at| archive.is_root(at)).filter_map(|at| archive.meant_by(at));
    let mut search = Search::default();
    search.run(&Edges { size: size as usize, edges: |vertex| archive.edges(vertex) }, roots);
    let mut shares = vec![Shares::new(); modules.len()];
    for at in all() {
        shares[at.0].push(archive.share(at, &search));
    }
    Ok(shares)
}

/// The definition that prevails for each name.
fn prevailing<'a>(modules: &[&'a Summary]) -> Resolved<HashMap<&'a [u8], At>> {
    let strength = |(index, id): At| match modules[index].members[id].head.linkage {
        Linkage::AvailableExternally => 0,
        Linkage::Linkonce | Linkage::LinkonceOdr => 1,
        Linkage::Common => 3,
        Linkage::External => 4,
        _ => 2,
    };
    let mut prevailing = HashMap::<&[u8], At>::default();
    for (index, module) in modules.iter().enumerate() {
        for (id, member) in module.members.iter_enumerated() {
            let linkage = member.head.linkage;
            if !member.head.is_definition || member.is_local() || linkage == Linkage::Appending {
                continue;
            }
            let first = prevailing.entry(module.name(id)).or_insert((index, id));
            if strength((index, id)) > strength(*first) {
                *first = (index, id);
            } else if first.0 != index && linkage == Linkage::External && member.comdat.is_none() {
                let message = format!("{} is defined twice", module.quoted(id));
                let error = Finding::error("duplicate-symbol", module.location(id), message);
                let location = modules[first.0].location(first.1);
                return Err(error.note(location, "it was first defined here").into());
            }
        }
    }
    Ok(prevailing)
}

impl Archive<'_> {
    fn vertex(&self, (index, id): At) -> Reference {
        Reference::new(RefKind::Address, self.starts[index] + id.raw())
    }

    fn presence(&self, (index, id): At) -> Presence {
        let module = self.modules[index];
        let key = module.names.key(module.members[id].name);
        let symbol = self.symbols.and_then(|symbols| Some(&symbols[symbols.find(&key)?]));
        // An `available_externally` definition is no request, and gives way to one that is used.
        let symbol =
            symbol.filter(|symbol| symbol.presence != Presence::Defined || symbol.is_defined());
        symbol.map_or(Presence::Absent, |symbol| symbol.presence)
    }

    fn is_root(&self, at: At) -> bool {
        let member = &self.modules[at.0].members[at.1];
        let linkage = member.head.linkage;
        let is_wanted = match self.symbols {
            Some(_) => self.presence(at) == Presence::Declared,
            None => {
                member.head.is_definition
                    && !linkage.is_linkonce()
                    && linkage != Linkage::AvailableExternally
            }
        };
        linkage == Linkage::Appending || is_wanted && !member.is_local()
    }

    /// The definition in the archive that a use of the global `at` would link.
    fn meant_by(&self, at: At) -> Option<Reference> {
        let (module, member) = (self.modules[at.0], &self.modules[at.0].members[at.1]);
        if member.is_local() || member.head.linkage == Linkage::Appending {
            return Some(self.vertex(at));
        }
        if self.presence(at) == Presence::Defined {
            return None;
        }
        self.prevailing.get(module.name(at.1)).map(|&at| self.vertex(at))
    }

    fn edges(&self, vertex: Reference) -> Vec<Reference> {
        let index = self.starts.partition_point(|&start| start <= vertex.number()) - 1;
        let (module, id) = (self.modules[index], vertex.number() - self.starts[index]);
        let (id, member) = (MemberId::from_raw(id), &module.members[MemberId::from_raw(id)]);
        let mut edges = Vec::new();
        for reference in module.references(id) {
            let Some(target) = reference.member() else { continue };
            edges.extend(self.meant_by((index, target)));
            if reference.kind() == RefKind::Block || member.head.kind.is_indirect() {
                edges.push(self.vertex((index, target)));
            }
        }
        // The members of a comdat come along with the first, and each of them leads to that one.
        if let Some(comdat) = member.comdat.filter(|_| !member.is_local()) {
            let mut members =
                module.members_of(comdat).filter(|&it| !module.members[it].is_local());
            match members.next() {
                Some(first) if first != id => edges.push(self.vertex((index, first))),
                _ => edges.extend(members.filter_map(|other| self.meant_by((index, other)))),
            }
        }
        edges
    }

    fn share(&self, at: At, search: &Search) -> Share {
        let (module, member) = (self.modules[at.0], &self.modules[at.0].members[at.1]);
        let winner = self.prevailing.get(module.name(at.1)).filter(|_| !member.is_local());
        let Some(&winner) = winner.filter(|_| member.head.is_definition) else {
            return Share::Unneeded;
        };
        // Each common symbol has a say in the size and the alignment.
        let is_common = |at: At| self.modules[at.0].members[at.1].head.linkage == Linkage::Common;
        if winner != at && !(is_common(at) && is_common(winner)) {
            Share::Outranked
        } else if search.has(self.vertex(winner)) && self.presence(at) != Presence::Defined {
            Share::Needed
        } else {
            Share::Unneeded
        }
    }
}
