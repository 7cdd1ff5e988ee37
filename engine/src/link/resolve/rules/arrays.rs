//! Appending arrays, such as `llvm.global_ctors` and `llvm.used`, are joined at the end.

use foldhash::HashMap;
use irstream_grammar::full::AddressSpace;
use irstream_grammar::keyword::UnnamedAddr;
use irstream_grammar::outline::canonical;

use super::relocation::Relocation;
use super::types::Types;
use crate::link::plan::{Elements, Fragment, Line};
use crate::link::resolve::settings::Resolved;
use crate::link::resolve::tables::held::Link;
use crate::link::resolve::tables::symbols::{SymbolId, Symbols};
use crate::link::summary::{Array, MemberId};
use crate::report::Finding;

#[derive(Debug, Default)]
pub(crate) struct Arrays {
    arrays: Vec<Joined>,
    by_symbol: HashMap<SymbolId, usize>,
}

#[derive(Debug)]
struct Joined {
    head: Fragment,
    is_internal: bool,
    element_type: Vec<u8>,
    elements: Vec<Elements>,
    tail: Fragment,
    /// As in llvm-link, those of the latest module count.
    attributes: Vec<u8>,
    /// What every module must agree on.
    traits: [(&'static str, Vec<u8>); 7],
}

impl Arrays {
    /// Adds the elements of the member `id`, but for constructors whose key's definition is not the
    /// one that `is_linked`. Returns what they refer to.
    pub(crate) fn add(
        &mut self,
        (id, array, symbol): (MemberId, &Array, SymbolId),
        is_linked: impl Fn(MemberId) -> bool,
        relocation: &Relocation,
        types: &Types,
        symbols: &Symbols,
    ) -> Resolved<Vec<Link>> {
        let summary = &relocation.plan.summary;
        let (member, element_type, tail) =
            (&summary.members[id], relocation.of(&array.element_type), relocation.of(&array.tail));
        let debug = |value: &dyn std::fmt::Debug| format!("{value:?}").into_bytes();
        let traits = [
            (
                "element type",
                canonical::with_opaque_pointers(types.structure(&element_type.fragment.text)),
            ),
            ("constness", debug(&member.head.kind)),
            ("alignment", debug(&array.align)),
            ("visibility", debug(&member.head.visibility)),
            ("`unnamed_addr`", debug(&(member.head.unnamed_addr == Some(UnnamedAddr::Global)))),
            ("section", array.section.clone()),
            ("address space", debug(&member.head.address_space.unwrap_or(AddressSpace::Number(0)))),
        ];
        let slot = *self.by_symbol.entry(symbol).or_insert(self.arrays.len());
        let mut links = Vec::new();
        match self
            .arrays
            .get(slot)
            .map(|first| first.traits.iter().zip(&traits).find(|(old, new)| old != new))
        {
            None => {
                links = [element_type.links, tail.links].concat();
                let head = Fragment { module: summary.facts.number, text: array.head.clone() };
                let element_type = element_type.fragment.text;
                self.arrays.push(Joined {
                    head,
                    is_internal: false,
                    element_type,
                    elements: Vec::new(),
                    tail: tail.fragment,
                    attributes: Vec::new(),
                    traits,
                });
            }
            Some(Some(((what, _), _))) => {
                let message = format!(
                    "the appending array {} has another {what} than before",
                    summary.quoted(id)
                );
                let error = Finding::error("appending", member.location, message);
                return Err(error
                    .note(symbols[symbol].location, "it was first defined here")
                    .into());
            }
            Some(None) => {}
        }
        let (mut own, mut ends) = (relocation.nothing(), Vec::new());
        for element in array.elements.iter().filter(|element| element.key.is_none_or(&is_linked)) {
            relocation.append(&array.values, &element.part, &mut own);
            ends.push(own.fragment.text.len());
        }
        self.arrays[slot].elements.push(Elements { values: own.fragment, ends });
        let attributes = relocation.of(&array.attributes);
        self.arrays[slot].attributes = attributes.fragment.text;
        Ok([links, own.links, attributes.links].concat())
    }

    /// Makes the array of `symbol` internal. A later one of that name starts anew.
    pub(crate) fn internalize(&mut self, symbol: SymbolId) {
        self.by_symbol
            .remove(&symbol)
            .into_iter()
            .for_each(|slot| self.arrays[slot].is_internal = true);
    }

    pub(crate) fn lines(&mut self) -> impl Iterator<Item = Line> {
        self.arrays.drain(..).map(|joined| {
            let Joined { head, is_internal, element_type, elements, mut tail, attributes, .. } =
                joined;
            tail.text.extend(attributes);
            Line::Array { head, is_internal, element_type, elements, tail }
        })
    }
}
