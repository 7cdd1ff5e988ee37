//! Rules on top-level entities.

mod alias;
mod block_address;
mod head;
mod order;
mod summary;
mod symbol;
mod variable;

pub(super) use alias::check_aliases;
pub(super) use block_address::check_block_addresses;
pub(super) use head::{
    check_deoptimizers, check_known_convention, suggest_intrinsics, unknown_intrinsic,
};
use irstream_grammar::full::{Entity, EntityKind};
pub(super) use order::{check_count, check_permutation, check_use_counts};
pub(super) use summary::check_summary;

use crate::ir::rule::Rule;
use crate::verify::attribute;
use crate::verify::context::Context;

/// Checks all of `entity` but its metadata, its blocks and the target of an alias.
pub(super) fn check<'m>(cx: &Context<'m>, entity: &Entity<'m>) {
    if let Some(symbol) = entity.symbol() {
        cx.report.take(symbol::check_linkage(entity.kind, symbol));
        cx.report.take(symbol::check_comdat(cx, entity.kind, symbol));
    }
    cx.report.take(match entity.kind {
        EntityKind::Variable(variable) => variable::check(cx, variable),
        EntityKind::Function(function) => head::check(cx, function),
        EntityKind::AttributeGroup(_, []) => {
            Err(Rule::Attribute.at(entity.span, "a group needs an attribute").into())
        }
        EntityKind::AttributeGroup(_, members) => attribute::check_group(cx, members),
        EntityKind::UseListOrder(order) => order::check(cx, order),
        _ => Ok(()),
    });
}
