//! Questions about debug info that several passes ask.

use std::borrow::Cow;

use irstream_grammar::Name;
use irstream_grammar::full::{Attachment, Call, Instruction, Metadata, NodeKind, Op};
use irstream_grammar::name::unescape;

use crate::ir::Module;
use crate::ir::metadata::{Item, Node};

/// The numbered nodes of `kind`, each with its number, in text order.
pub(super) fn nodes_of<'g>(
    module: &'g Module<'_>,
    kind: NodeKind,
) -> impl Iterator<Item = (u32, Node<'g>)> {
    let nodes = module.metadata.nodes().filter(move |node| node.kind() == Some(kind));
    nodes.filter_map(|node| Some((node.id()?, node)))
}

/// The bytes of `!"text"`, or of a field's `"text"`.
pub(super) fn string(item: Item<'_>) -> Option<Cow<'_, [u8]>> {
    item.text().map(unescape)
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
