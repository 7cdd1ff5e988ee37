//! Short texts of a module that move to the end of the output, and what they keep alive there.

use crate::link::plan::{Fragment, Plan};
use crate::link::resolve::tables::numbers::Numbers;
use crate::link::summary::{Part, Template};
use crate::reference::{RefKind, Reference};

/// Text for the end of the output, with what it refers to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Relocated {
    pub(crate) fragment: Fragment,
    pub(crate) references: Vec<Reference>,
}

impl Relocated {
    /// The node that it is a reference to, if it is no more than that and the program has a graph.
    pub(crate) fn node(&self) -> Option<u32> {
        let is_id = self.fragment.text.get(1).is_some_and(u8::is_ascii_digit);
        self.references.first().filter(|_| is_id)?.to(RefKind::Node)
    }
}

/// A module whose names and ids have all been decided.
pub(crate) struct Relocation<'a> {
    /// The plan that merged it.
    pub(crate) plan: &'a Plan,
    /// The plan that it is emitted by, which is another one if it stays in place.
    pub(crate) spelling: &'a Plan,
    pub(crate) numbers: &'a Numbers,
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
        Relocated { fragment, references: Vec::new() }
    }

    /// Appends the `part` of `template` to `out`.
    pub(crate) fn append(&self, template: &Template, part: &Part, out: &mut Relocated) {
        self.spelling.spell(template, part, &mut out.fragment.text);
        let references = template.references_in(part);
        out.references.extend(references.filter_map(|it| self.numbers.relocate(it, self.plan)));
    }
}
