//! How a module's references are spelled in the output, and what they keep alive there.

use index_vec::IndexVec;

use crate::link::plan::{Fragment, Plan};
use crate::link::resolve::tables::held::Link;
use crate::link::summary::{Hole, MemberId, Template};
use crate::text::key::spell;

/// Text for the end of the output, with what it refers to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Relocated {
    pub(crate) fragment: Fragment,
    pub(crate) links: Vec<Link>,
}

/// A module whose names and ids have all been decided.
pub(crate) struct Relocation<'a> {
    pub(crate) plan: &'a Plan,
    /// What a use of each member leads to. It is empty for a fragment.
    pub(crate) members: &'a IndexVec<MemberId, Link>,
    /// The output's number for each type.
    pub(crate) types: &'a [u32],
}

impl Relocation<'_> {
    pub(crate) fn of(&self, template: &Template) -> Relocated {
        let Plan { summary, names, types, nodes, .. } = self.plan;
        let spelling = |hole| match hole {
            Hole::Node(id) => nodes.get(id).map(|id| format!("!{id}").into_bytes()),
            Hole::Type(ty) => types.get(&summary.types.key(ty)).map(<[u8]>::to_vec),
            Hole::Member(id) if !names.changes(id) => None,
            Hole::Member(id) => {
                let token =
                    names.token(id).map_or_else(|| spell(b'@', summary.name(id)), <[u8]>::to_vec);
                Some(
                    names.casts.get(&id).map_or(token.clone(), |cast| {
                        [&cast.before[..], &token, &cast.after].concat()
                    }),
                )
            }
            Hole::Block(id) => {
                names.copies.get(&id).cloned().or_else(|| names.token(id).map(<[u8]>::to_vec))
            }
        };
        let link = |hole| match hole {
            Hole::Member(id) | Hole::Block(id) => self.members.get(id).copied(),
            _ if summary.graph.is_none() => None,
            Hole::Node(id) => nodes.get(id).map(Link::Node),
            Hole::Type(ty) => Some(Link::Type(self.types[ty as usize])),
        };
        let fragment =
            Fragment { module: summary.facts.number, text: template.fill(spelling).into() };
        Relocated { fragment, links: template.holes().filter_map(link).collect() }
    }
}
