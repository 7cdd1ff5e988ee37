//! A parsed module, and the questions that the passes ask of its metadata.

use std::borrow::Cow;

use foldhash::HashMap;
use irstream_grammar::full::{
    self, Attachment, Bump, Call, Entity, EntityKind, Instruction, Metadata, MetadataKind, Node,
    NodeKind, Op, SyntaxError,
};
use irstream_grammar::name::{decimal, unescape};
use irstream_grammar::{Name, Span};

/// The named metadata that lists compile units.
pub(super) const UNITS: &str = "llvm.dbg.cu";
/// The named metadata that lists module flags.
pub(super) const FLAGS: &str = "llvm.module.flags";

pub(super) struct Module<'a> {
    pub(super) text: &'a [u8],
    pub(super) syntax: full::Module<'a>,
    numbered: HashMap<u32, &'a Node<'a>>,
}

impl<'a> Module<'a> {
    pub(super) fn parse(text: &'a [u8], arena: &'a Bump) -> Result<Self, SyntaxError> {
        let syntax = full::Module::parse(text, arena)?;
        let numbered = syntax.entities.iter().filter_map(numbered_node).collect();
        Ok(Self { text, syntax, numbered })
    }

    /// The numbered nodes, in text order.
    pub(super) fn nodes(&self) -> impl Iterator<Item = (u32, &'a Node<'a>)> {
        self.syntax.entities.iter().filter_map(numbered_node)
    }

    pub(super) fn nodes_of(&self, kind: NodeKind) -> impl Iterator<Item = (u32, &'a Node<'a>)> {
        self.nodes().filter(move |(_, node)| node.kind == Some(kind))
    }

    /// The node that `reference` names or spells out.
    pub(super) fn node(&self, reference: &Metadata<'a>) -> Option<&'a Node<'a>> {
        match reference.kind {
            MetadataKind::Id(id) => self.numbered.get(&id).copied(),
            MetadataKind::Node(node) => Some(node),
            _ => None,
        }
    }

    pub(super) fn node_of(&self, kind: NodeKind, reference: &Metadata<'a>) -> Option<&'a Node<'a>> {
        self.node(reference).filter(|node| node.kind == Some(kind))
    }

    /// The node in a field of `node`.
    pub(super) fn follow(&self, node: &Node<'a>, field: &str) -> Option<&'a Node<'a>> {
        self.node(&node.field(field)?.value)
    }

    /// The nodes that `node` refers to.
    pub(super) fn children(&self, node: &'a Node<'a>) -> impl Iterator<Item = &'a Node<'a>> {
        let values = node.fields.iter().map(|field| &field.value);
        node.operands.iter().chain(values).filter_map(|reference| self.node(reference))
    }

    /// Each definition of the named metadata `name`. LLVM joins them.
    pub(super) fn lists(&self, name: &str) -> impl Iterator<Item = (Span, &'a [Metadata<'a>])> {
        self.syntax.entities.iter().filter_map(move |entity| match entity.kind {
            EntityKind::NamedMetadata(own, operands) if *unescape(own) == *name.as_bytes() => {
                Some((entity.span, operands))
            }
            _ => None,
        })
    }

    /// The nodes in the named metadata `name`.
    pub(super) fn listed(&self, name: &str) -> impl Iterator<Item = &'a Node<'a>> {
        self.lists(name).flat_map(|(_, operands)| operands).filter_map(|one| self.node(one))
    }

    /// The value of the module flag `key`.
    pub(super) fn flag(&self, key: &str) -> Option<&'a Metadata<'a>> {
        self.listed(FLAGS).find_map(|flag| match flag.operands {
            [_, own, value] if string(own)?.as_ref() == key.as_bytes() => Some(value),
            _ => None,
        })
    }
}

fn numbered_node<'a>(entity: &Entity<'a>) -> Option<(u32, &'a Node<'a>)> {
    match entity.kind {
        EntityKind::Metadata(id, node) => Some((id, node)),
        _ => None,
    }
}

/// The bytes of `!"text"`, or of a field's `"text"`.
pub(super) fn string<'a>(metadata: &Metadata<'a>) -> Option<Cow<'a, [u8]>> {
    match metadata.kind {
        MetadataKind::String(escaped) | MetadataKind::Text(escaped) => Some(unescape(escaped)),
        _ => None,
    }
}

pub(super) fn string_field<'a>(node: &Node<'a>, field: &str) -> Option<Cow<'a, [u8]>> {
    string(&node.field(field)?.value)
}

/// The number, word or flags in a field.
pub(super) fn literal_field<'a>(node: &Node<'a>, field: &str) -> Option<&'a [u8]> {
    match node.field(field)?.value.kind {
        MetadataKind::Literal(literal) => Some(literal),
        _ => None,
    }
}

/// The line in a field, unless it is 0, which stands for none.
pub(super) fn line_field(node: &Node, field: &str) -> Option<u64> {
    decimal(literal_field(node, field)?).filter(|&line| line != 0)
}

pub(super) fn is_named(attachment: &Attachment, name: &str) -> bool {
    *unescape(attachment.name) == *name.as_bytes()
}

/// The `!dbg` among `attachments`. Of several, LLVM keeps the last.
pub(super) fn dbg<'a>(attachments: &'a [Attachment<'a>]) -> Option<&'a Metadata<'a>> {
    attachments.iter().rfind(|attachment| is_named(attachment, "dbg")).map(|last| &last.node)
}

pub(super) fn is_debug_intrinsic(name: Name) -> bool {
    name.bytes().starts_with(b"llvm.dbg.")
}

/// The call, if `instruction` is a debug record in the form of LLVM 18 and earlier.
pub(super) fn debug_call<'a>(instruction: &Instruction<'a>) -> Option<&'a Call<'a>> {
    let Op::Call(call) = instruction.operation.op else { return None };
    let is_inert = instruction.id.is_none() && call.targets.is_empty();
    (is_inert && is_debug_intrinsic(call.direct_callee()?)).then_some(call)
}
