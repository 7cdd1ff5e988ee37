//! The metadata on variables, functions and ifuncs, apart from `!dbg`.

use irstream_grammar::full::{Attachment, Entity, EntityKind, Symbol, ValueKind};

use super::{profile, range, shape};
use crate::ir::fault::{Checked, fail, require};
use crate::ir::metadata::{Item, Node};
use crate::ir::symbol::{is_declaration, without_casts};
use crate::ir::types::Ty;
use crate::verify::context::Context;

/// How many aliases are followed. They may form a circle.
const MOST_ALIASES: usize = 64;

pub(in crate::verify) fn check_global(cx: &Context<'_>, entity: &Entity<'_>) {
    let Some(symbol) = entity.symbol() else { return };
    for attachment in symbol.attachments.iter().filter(|one| one.name != b"dbg") {
        if let Some(node) = cx.used(&attachment.node).node() {
            cx.report.take(check(cx, entity.kind, symbol, attachment, node));
        }
    }
}

fn check(
    cx: &Context<'_>,
    kind: EntityKind<'_>,
    symbol: &Symbol<'_>,
    attachment: &Attachment<'_>,
    node: Node<'_>,
) -> Checked {
    let (span, name) = (attachment.span, attachment.name.escape_ascii());
    let is_function = matches!(kind, EntityKind::Function(_));
    let is_definition = is_function && !is_declaration(kind);
    if is_definition && matches!(attachment.name, b"prof" | b"kcfi_type") {
        let first = symbol.attachments.iter().find(|one| one.name == attachment.name);
        let is_first = first.is_some_and(|first| first.span == span);
        require!(is_first, Metadata, span, "a function can have only one `!{name}`");
    }
    let (fits, what) = match (attachment.name, &node.known_operands()?[..]) {
        (b"prof", _) if is_definition => return profile::check_entry_count(node),
        (b"prof", _) if !matches!(kind, EntityKind::Variable(_)) => {
            fail!(Metadata, span, "a declaration or an ifunc cannot have `!prof`")
        }
        (b"kcfi_type", operands) if is_function => (
            matches!(operands, [hash] if hash.bits() == Some(32) && hash.integer().is_some()),
            "one `i32`",
        ),
        (b"implicit.ref", _) if is_declaration(kind) => {
            fail!(Metadata, span, "a declaration cannot have `!{name}`")
        }
        (b"associated" | b"implicit.ref", operands) => {
            (points_elsewhere(cx, symbol, operands)?, "a pointer to another global")
        }
        (b"absolute_symbol", _) => {
            let pointer = cx.find(symbol.name.name).and_then(|global| global.pointer);
            let Some(Ty::Ptr(space)) = pointer else { return Ok(()) };
            return range::check(node, Ty::Int(cx.types.layout().pointer(space).bits), span, true);
        }
        _ if is_definition => return shape::check_no_location(attachment.name, node),
        _ => return Ok(()),
    };
    require!(fits, Metadata, span, "`!{name}` holds {what}");
    Ok(())
}

fn points_elsewhere(cx: &Context<'_>, own: &Symbol<'_>, operands: &[Item<'_>]) -> Checked<bool> {
    let [Item::Constant(pointer)] = operands else { return Ok(false) };
    let name_in = |value| match without_casts(value).kind {
        ValueKind::Global(name) => Some(name),
        _ => None,
    };
    let chain = std::iter::successors(name_in(&pointer.value), |&name| match cx.find(name)?.kind {
        EntityKind::Alias(alias) if !alias.is_ifunc => name_in(&alias.target),
        _ => None,
    });
    let is_other = chain.take(MOST_ALIASES).all(|name| name != own.name.name);
    Ok(is_other && cx.types.resolve(&pointer.ty)?.is_pointer())
}
