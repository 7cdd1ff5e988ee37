//! The module in hand, and the facts about it that every phase needs.

use std::ops::Deref;

use irstream_grammar::full::{AddressSpace, EntityKind, Type, TypeKind, Variable};
use irstream_grammar::{Span, lex};

use crate::ir::WholeModule;
use crate::ir::data_layout::DataLayout;
use crate::report::Finding;

/// The place of a function among the module's `definitions`.
pub(crate) type FunctionId = usize;

pub(crate) struct Program<'a> {
    pub(crate) module: &'a WholeModule<'a>,
    pub(crate) data: &'a DataLayout,
    pub(crate) has_typed_pointers: bool,
}

impl<'a> Deref for Program<'a> {
    type Target = WholeModule<'a>;

    fn deref(&self) -> &WholeModule<'a> {
        self.module
    }
}

impl<'a> Program<'a> {
    pub(crate) fn new(module: &'a WholeModule<'a>) -> Result<Self, Box<Finding>> {
        let data = module.checked_layout()?;
        Ok(Self { module, data, has_typed_pointers: has_typed_pointers(module.text) })
    }

    /// Each global variable, with the span of its whole definition.
    pub(crate) fn variables(&self) -> impl Iterator<Item = (Span, &'a Variable<'a>)> {
        self.entities.iter().filter_map(|entity| match entity.kind {
            EntityKind::Variable(variable) => Some((entity.span, variable)),
            _ => None,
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
