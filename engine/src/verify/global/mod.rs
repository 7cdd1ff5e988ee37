//! Rules on top-level entities.

mod alias;
mod block_address;
mod head;
mod symbol;
mod variable;

pub(super) use alias::without_casts;
pub(super) use block_address::check_block_addresses;
pub(super) use head::check_known_convention;
use irstream_grammar::full::{Entity, EntityKind, UseListOrder};
pub(super) use variable::is_special_list;

use super::module::Module;
use super::report::{Checked, require};
use super::rule::Rule;

/// Checks all of `entity` but its metadata and its blocks.
pub(super) fn check<'m>(module: &Module<'m>, entity: &Entity<'m>) {
    if let Some(symbol) = entity.symbol() {
        module.report.take(symbol::check_linkage(entity.kind, symbol));
        module.report.take(symbol::check_comdat(module, entity.kind, symbol));
    }
    module.report.take(match entity.kind {
        EntityKind::Variable(variable) => variable::check(module, variable),
        EntityKind::Alias(alias) => alias::check(module, alias),
        EntityKind::Function(function) => head::check(module, function),
        EntityKind::AttributeGroup(_, []) => {
            Err(Rule::Attribute.at(entity.span, "a group needs an attribute").into())
        }
        EntityKind::UseListOrder(order) => check_global_order(module, order),
        _ => Ok(()),
    });
}

fn check_global_order(module: &Module<'_>, order: &UseListOrder<'_>) -> Checked {
    if let Some(value) = &order.value {
        module.check_mention(&value.value, module.types.resolve(&value.ty)?)?;
    }
    if let Some((function, block)) = order.block {
        module.global(function.name, function.span)?;
        require!(
            !block.name.is_number(),
            UseListOrder,
            block.span,
            "`uselistorder_bb` needs a named block"
        );
        module.block_addresses.borrow_mut().push((function.span, block.span));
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
