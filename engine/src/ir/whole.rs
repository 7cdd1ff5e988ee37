//! A module together with the instructions of all its functions.

use std::ops::Deref;

use irstream_grammar::full::{self, Body, Bump, Function, Metadata, MetadataKind, SyntaxError};

use super::Module;
use super::metadata::Node;

/// What a pass works on. It has no syntax error, but may have any other fault.
pub(crate) struct WholeModule<'m> {
    module: Module<'m>,
    arena: &'m Bump,
    /// Each `define` with its blocks, in text order.
    pub(crate) definitions: Vec<(&'m Function<'m>, Body<'m>)>,
}

impl<'m> WholeModule<'m> {
    pub(crate) fn parse(text: &'m [u8], arena: &'m Bump) -> Result<Self, SyntaxError> {
        let module = Module::parse(text, arena)?;
        Ok(Self { definitions: module.definitions(arena)?, module, arena })
    }

    /// Like [`parse`](Self::parse), but its bodies are only [skimmed](Body::skim). That is enough to
    /// tell whether its debug info has a fault, and to find the calls that need a location.
    pub(crate) fn skim(text: &'m [u8], arena: &'m Bump) -> Result<Self, SyntaxError> {
        let module = Module::parse(text, arena)?;
        let mut definitions = Vec::new();
        for head in module.functions().filter(|head| head.body.is_some()) {
            let body = Body::skim(text, head, arena);
            if let Some(&error) = body.errors.first() {
                return Err(error);
            }
            definitions.push((head, body));
        }
        Ok(Self { module, arena, definitions })
    }

    /// The node that `metadata` names or spells out, even if it has a fault.
    pub(crate) fn node(&self, metadata: &Metadata<'_>) -> Option<Node<'_>> {
        match metadata.kind {
            MetadataKind::Id(id) => self.metadata.get(id),
            MetadataKind::Node(_) => self.metadata.node(metadata, self.arena),
            _ => None,
        }
    }

    /// How a numbered node is written, for an edit of its fields or operands.
    pub(crate) fn syntax<'g>(&'g self, node: Node<'g>) -> Option<&'g full::Node<'g>> {
        node.syntax(self.arena)
    }
}

impl<'m> Deref for WholeModule<'m> {
    type Target = Module<'m>;

    fn deref(&self) -> &Module<'m> {
        &self.module
    }
}
