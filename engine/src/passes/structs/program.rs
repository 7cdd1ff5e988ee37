//! The module in hand, and the facts about it that every phase needs.

use foldhash::HashMap;
use irstream_grammar::full::{
    AddressSpace, Attribute, AttributeKind, Body, EntityKind, Function, Module, Type, TypeKind,
    Variable,
};
use irstream_grammar::{Span, lex};

use crate::ir::data_layout::DataLayout;
use crate::report::Finding;

/// The place of a function among [`Program::functions`].
pub(crate) type FunctionId = usize;

pub(crate) struct Program<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) syntax: Module<'a>,
    /// The definitions, in text order.
    pub(crate) functions: Vec<(&'a Function<'a>, Body<'a>)>,
    pub(crate) groups: HashMap<u32, &'a [Attribute<'a>]>,
    pub(crate) data: DataLayout,
    /// Whether the module gives its data layout. If not, the back end will choose one.
    pub(crate) has_data_layout: bool,
    pub(crate) has_typed_pointers: bool,
}

impl<'a> Program<'a> {
    pub(crate) fn new(text: &'a [u8], syntax: Module<'a>) -> Result<Self, Box<Finding>> {
        let written = syntax.entities.iter().rev().find_map(|entity| match entity.kind {
            EntityKind::DataLayout(layout) if !layout.escaped.is_empty() => Some(layout),
            _ => None,
        });
        let data = match written {
            Some(layout) => DataLayout::parse(&layout.bytes())
                .map_err(|error| Finding::error("data-layout", layout.span, error.to_string()))?,
            None => DataLayout::default(),
        };
        let groups = syntax.entities.iter().filter_map(|entity| match entity.kind {
            EntityKind::AttributeGroup(id, attributes) => Some((id, attributes)),
            _ => None,
        });
        Ok(Self {
            text,
            groups: groups.collect(),
            functions: syntax.definitions().collect(),
            syntax,
            data,
            has_data_layout: written.is_some(),
            has_typed_pointers: has_typed_pointers(text),
        })
    }

    /// Each global variable, with the span of its whole definition.
    pub(crate) fn variables(&self) -> impl Iterator<Item = (Span, &'a Variable<'a>)> {
        self.syntax.entities.iter().filter_map(|entity| match entity.kind {
            EntityKind::Variable(variable) => Some((entity.span, variable)),
            _ => None,
        })
    }

    /// The `attributes`, with those of each group in its place.
    pub(crate) fn expand(
        &self,
        attributes: &'a [Attribute<'a>],
    ) -> impl Iterator<Item = &'a Attribute<'a>> {
        attributes.iter().flat_map(|attribute| match attribute.kind {
            AttributeKind::Group(id) => self.groups.get(&id).copied().unwrap_or_default(),
            _ => std::slice::from_ref(attribute),
        })
    }

    /// The number of an address space that is 0 unless it is written.
    pub(crate) fn space(&self, written: Option<AddressSpace>) -> u32 {
        written.map_or(0, |space| self.data.address_space(space))
    }

    /// The address space of `ty`, if it is a pointer.
    pub(crate) fn pointer_space(&self, ty: &Type) -> Option<u32> {
        match ty.kind {
            TypeKind::Pointer { address_space, .. } => Some(self.space(Some(address_space))),
            _ => None,
        }
    }
}

/// One `ptr` makes LLVM read every pointer as opaque.
fn has_typed_pointers(text: &[u8]) -> bool {
    let mut has_star = false;
    let mut tokens = lex::tokens(text).inspect(|token| has_star |= token.is(b'*'));
    !tokens.any(|token| token.is_word("ptr")) && has_star
}

/// Each byte as one `char`, so that text that is not UTF-8 can pass through `format!`.
pub(crate) fn to_chars(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

/// The inverse of [`to_chars`].
pub(crate) fn to_bytes(chars: &str) -> Vec<u8> {
    chars.chars().map(|one| one as u8).collect()
}
