//! Rules on top-level entities.

mod alias;
mod block_address;
mod head;
mod symbol;
mod variable;

pub(super) use alias::{check_aliases, without_casts};
pub(super) use block_address::check_block_addresses;
pub(super) use head::check_known_convention;
use irstream_grammar::full::{Entity, EntityKind, UseListOrder};

use crate::ir::fault::{Checked, require};
use crate::ir::rule::Rule;
use crate::verify::context::{BlockAddress, Context};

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
        EntityKind::UseListOrder(order) => check_global_order(cx, order),
        _ => Ok(()),
    });
}

fn check_global_order(cx: &Context<'_>, order: &UseListOrder<'_>) -> Checked {
    if let Some(value) = &order.value {
        cx.check_mention(&value.value, cx.types.resolve(&value.ty)?)?;
    }
    if let Some((function, block)) = order.block {
        cx.global(function.name, function.span)?;
        require!(
            !block.name.is_number(),
            UseListOrder,
            block.span,
            "`uselistorder_bb` needs a named block"
        );
        let address = BlockAddress { function: function.span, block: block.span, is_taken: false };
        cx.seen.borrow_mut().block_addresses.push(address);
    }
    check_permutation(order)
}

pub(super) fn check_permutation(order: &UseListOrder<'_>) -> Checked {
    let mut sorted = order.indices.to_vec();
    sorted.sort_unstable();
    let count = sorted.len() as u32;
    require!(
        sorted.iter().copied().eq(0..count),
        UseListOrder,
        order.span,
        "these indices must be distinct and below {count}"
    );
    require!(
        sorted != order.indices,
        UseListOrder,
        order.span,
        "these indices do not change the order"
    );
    Ok(())
}
