//! How a module's references are spelled in the output, and what they keep alive there.

use std::borrow::Cow;

use index_vec::IndexVec;

use crate::link::plan::{Fragment, Plan};
use crate::link::resolve::tables::held::Link;
use crate::link::summary::{Hole, MemberId, Part, Template};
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
        let mut relocated = self.nothing();
        self.append(template, &template.whole(), &mut relocated);
        relocated
    }

    /// An empty text of this module.
    pub(crate) fn nothing(&self) -> Relocated {
        let fragment = Fragment { module: self.plan.summary.facts.number, text: Vec::new() };
        Relocated { fragment, links: Vec::new() }
    }

    /// Appends the `part` of `template` to `out`.
    pub(crate) fn append(&self, template: &Template, part: &Part, out: &mut Relocated) {
        template.fill_part(part, |hole| self.spelling(hole), &mut out.fragment.text);
        out.links.extend(template.holes_in(part).filter_map(|hole| self.link(hole)));
    }

    fn spelling(&self, hole: Hole) -> Option<Cow<'_, [u8]>> {
        let Plan { summary, names, types, nodes, .. } = self.plan;
        let token = |id| names.token(id).map(Cow::from);
        match hole {
            Hole::Node(id) => {
                Some([b"!", itoa::Buffer::new().format(nodes.get(id)?).as_bytes()].concat().into())
            }
            Hole::Type(ty) => types.get(&summary.types.key(ty)).map(Cow::from),
            Hole::Member(id) => {
                let Some(cast) = names.casts.get(&id) else { return token(id) };
                let token = token(id).unwrap_or_else(|| spell(b'@', summary.name(id)).into());
                Some([&cast.before[..], &token, &cast.after].concat().into())
            }
            Hole::Block(id) => names.copies.get(&id).map(Cow::from).or_else(|| token(id)),
        }
    }

    fn link(&self, hole: Hole) -> Option<Link> {
        match hole {
            Hole::Member(id) | Hole::Block(id) => self.members.get(id).copied(),
            _ if self.plan.summary.graph.is_none() => None,
            Hole::Node(id) => self.plan.nodes.get(id).map(Link::Node),
            Hole::Type(ty) => Some(Link::Type(self.types[ty as usize])),
        }
    }
}
