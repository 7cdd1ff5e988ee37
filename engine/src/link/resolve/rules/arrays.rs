//! Appending arrays, such as `llvm.global_ctors` and `llvm.used`, are joined at the end.

use foldhash::HashMap;
use irstream_grammar::full::AddressSpace;
use irstream_grammar::keyword::{UnnamedAddr, Visibility};
use irstream_grammar::outline::{GlobalKind, canonical};

use super::relocation::{Relocated, Relocation};
use super::types::Types;
use crate::link::plan::{Elements, Fragment, Line};
use crate::link::resolve::settings::Resolved;
use crate::link::resolve::tables::symbols::{SymbolId, Symbols};
use crate::link::summary::{Array, MemberId};
use crate::reference::Reference;
use crate::report::Finding;

#[derive(Debug, Default)]
pub(crate) struct Arrays {
    pub(crate) all: Vec<Joined>,
    by_symbol: HashMap<SymbolId, usize>,
}

#[derive(Debug)]
pub(crate) struct Joined {
    pub(crate) symbol: SymbolId,
    pub(crate) is_internal: bool,
    head: Fragment,
    element_type: Relocated,
    /// What each module adds.
    pieces: Vec<Piece>,
    tail: Relocated,
    /// As in llvm-link, those of the latest module count.
    attributes: Relocated,
    traits: Traits,
}

#[derive(Debug)]
struct Piece {
    /// They stand end to end.
    values: Relocated,
    elements: Vec<ElementEnd>,
}

#[derive(Clone, Copy, Debug, Default)]
struct ElementEnd {
    text: usize,
    references: usize,
    key: Option<Reference>,
    /// How much of its text comes before the value of that key.
    before_key: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Element<'a> {
    pub(crate) module: u32,
    text: &'a [u8],
    pub(crate) references: &'a [Reference],
    /// A constructor runs only if its object defines this global.
    pub(crate) key: Option<Reference>,
    before_key: usize,
}

/// What every module must agree on.
#[derive(Debug)]
struct Traits {
    element_type: Vec<u8>,
    kind: GlobalKind,
    align: Option<u64>,
    visibility: Visibility,
    is_unnamed_addr: bool,
    section: Vec<u8>,
    space: AddressSpace,
}

impl Traits {
    fn difference(&self, other: &Self) -> Option<&'static str> {
        let Self { element_type, kind, align, visibility, is_unnamed_addr, section, space } = self;
        let differences = [
            ("element type", *element_type != other.element_type),
            ("constness", *kind != other.kind),
            ("alignment", *align != other.align),
            ("visibility", *visibility != other.visibility),
            ("`unnamed_addr`", *is_unnamed_addr != other.is_unnamed_addr),
            ("section", *section != other.section),
            ("address space", *space != other.space),
        ];
        differences.into_iter().find(|&(_, differs)| differs).map(|(what, _)| what)
    }
}

impl Arrays {
    /// Adds the elements of the member `id`, but for constructors whose key's definition is not the
    /// one that `is_linked`.
    pub(crate) fn add(
        &mut self,
        (id, array, symbol): (MemberId, &Array, SymbolId),
        is_linked: impl Fn(MemberId) -> bool,
        relocation: &Relocation,
        types: &Types,
        symbols: &Symbols,
    ) -> Resolved {
        let summary = &relocation.plan.summary;
        let head = &summary.members[id].head;
        let element_type = relocation.of(&array.element_type);
        let structure = types.structure(&element_type.fragment.text);
        let traits = Traits {
            element_type: canonical::with_opaque_pointers(structure),
            kind: head.kind,
            align: array.align,
            visibility: head.visibility,
            is_unnamed_addr: head.unnamed_addr == Some(UnnamedAddr::Global),
            section: array.section.clone(),
            space: head.address_space().unwrap_or(AddressSpace::Number(0)),
        };
        let slot = *self.by_symbol.entry(symbol).or_insert(self.all.len());
        if let Some(what) = self.all.get(slot).and_then(|first| first.traits.difference(&traits)) {
            let name = summary.quoted(id);
            let message = format!("the appending array {name} has another {what} than before");
            let error = Finding::error("appending", summary.location(id), message);
            return Err(error.note(symbols[symbol].location, "it was first defined here").into());
        }
        if slot == self.all.len() {
            self.all.push(Joined {
                symbol,
                is_internal: false,
                head: Fragment { module: summary.facts.number, text: array.head.clone() },
                element_type,
                pieces: Vec::new(),
                tail: relocation.of(&array.tail),
                attributes: Relocated::default(),
                traits,
            });
        }
        let mut piece = Piece { values: relocation.nothing(), elements: Vec::new() };
        for element in array.elements.iter().filter(|element| element.key.is_none_or(&is_linked)) {
            relocation.append(&array.values, &element.part, &mut piece.values);
            let mut before_key = Vec::new();
            if let Some(part) = &element.before_key {
                relocation.spelling.spell(&array.values, part, &mut before_key);
            }
            piece.elements.push(ElementEnd {
                before_key: before_key.len(),
                text: piece.values.fragment.text.len(),
                references: piece.values.references.len(),
                key: element.key.map(|key| relocation.numbers.globals[key]),
            });
        }
        self.all[slot].pieces.push(piece);
        self.all[slot].attributes = relocation.of(&array.attributes);
        Ok(())
    }

    /// Makes the array of `symbol` internal. Returns `false` if it is already.
    pub(crate) fn internalize(&mut self, symbol: SymbolId) -> bool {
        let array = self.by_symbol.get(&symbol).map(|&slot| &mut self.all[slot]);
        array.is_some_and(|array| !std::mem::replace(&mut array.is_internal, true))
    }

    pub(crate) fn get(&self, symbol: SymbolId) -> Option<&Joined> {
        self.by_symbol.get(&symbol).map(|&slot| &self.all[slot])
    }
}

impl Joined {
    pub(crate) fn elements(&self) -> impl Iterator<Item = Element<'_>> {
        self.pieces.iter().flat_map(|Piece { values, elements }| {
            let starts = [ElementEnd::default()].into_iter().chain(elements.iter().copied());
            starts.zip(elements).map(|(start, end)| Element {
                module: values.fragment.module,
                text: &values.fragment.text[start.text..end.text],
                references: &values.references[start.references..end.references],
                key: end.key,
                before_key: end.before_key,
            })
        })
    }

    /// What it refers to outside its elements.
    pub(crate) fn own_references(&self) -> impl Iterator<Item = Reference> {
        let parts = [&self.element_type, &self.tail, &self.attributes];
        parts.into_iter().flat_map(|part| part.references.iter().copied())
    }

    pub(crate) fn references(&self) -> impl Iterator<Item = Reference> {
        let values = self.pieces.iter().flat_map(|piece| piece.values.references.iter().copied());
        self.own_references().chain(values)
    }

    /// The array with just these `elements`.
    pub(crate) fn line<'a>(&self, elements: impl IntoIterator<Item = Element<'a>>) -> Line {
        self.line_with_keys(elements, |_| true)
    }

    /// The same, where each key that does not `stay` becomes `null`, so that its constructor still runs.
    pub(crate) fn line_with_keys<'a>(
        &self,
        elements: impl IntoIterator<Item = Element<'a>>,
        stays: impl Fn(Reference) -> bool,
    ) -> Line {
        let mut pieces: Vec<Elements> = Vec::new();
        for Element { module, text, references: _, key, before_key } in elements {
            if pieces.last().is_none_or(|piece| piece.values.module != module) {
                let values = Fragment { module, text: Vec::new() };
                pieces.push(Elements { values, ends: Vec::new() });
            }
            if let Some(Elements { values, ends }) = pieces.last_mut() {
                if key.is_none_or(&stays) {
                    values.text.extend_from_slice(text);
                } else {
                    values.text.extend(text[..before_key].iter().chain(b"null }"));
                }
                ends.push(values.text.len());
            }
        }
        let mut tail = self.tail.fragment.clone();
        tail.text.extend(&self.attributes.fragment.text);
        Line::Array {
            head: self.head.clone(),
            is_internal: self.is_internal,
            element_type: self.element_type.fragment.text.clone(),
            elements: pieces,
            tail,
        }
    }
}
