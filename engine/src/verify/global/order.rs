//! `uselistorder` at the top level.

use foldhash::HashMap;
use irstream_grammar::full::{Body, Bump, EntityKind, UseListOrder, Value, ValueKind};
use irstream_grammar::lex::{Kind, tokens};
use irstream_grammar::{Name, Span};

use crate::ir::fault::{Checked, require};
use crate::verify::context::{BlockAddress, Context};

pub(super) fn check(cx: &Context<'_>, order: &UseListOrder<'_>) -> Checked {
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

pub(in crate::verify) fn check_permutation(order: &UseListOrder<'_>) -> Checked {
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

/// An order has one index for each of the `uses` of its value.
pub(in crate::verify) fn check_count(order: &UseListOrder<'_>, uses: usize) -> Checked {
    let count = order.indices.len();
    require!(
        count == uses,
        UseListOrder,
        order.span,
        "this has {count} indices, but the number of uses is {uses}"
    );
    Ok(())
}

/// Counts the uses of each ordered global. One that a constant or metadata holds is left alone, as
/// LLVM folds and merges constants before it counts.
pub(in crate::verify) fn check_use_counts<'m>(cx: &Context<'m>) {
    let orders = Vec::from_iter(cx.entities.iter().filter_map(|entity| {
        let EntityKind::UseListOrder(order) = entity.kind else { return None };
        let ValueKind::Global(name) = order.value?.value.kind else { return None };
        cx.find(name).map(|_| (name, order))
    }));
    if orders.is_empty() {
        return;
    }
    // How often each name is written, and where it is an operand by itself.
    let mut names = HashMap::<Name<'m>, (usize, Vec<Span>)>::from_iter(
        orders.iter().map(|one| (one.0, Default::default())),
    );
    for token in tokens(cx.text).filter(|token| token.kind == Kind::Global) {
        names.entry(token.name()).and_modify(|(written, _)| *written += 1);
    }
    let mut count = |value: &Value<'_>| {
        if let ValueKind::Global(_) = value.kind {
            let name = Name::after_sigil(&cx.module.text[value.span]);
            names.entry(name).and_modify(|(_, uses)| uses.push(value.span));
        }
    };
    let mut scratch = Bump::new();
    for entity in &cx.entities {
        match entity.kind {
            EntityKind::Variable(variable) => variable.initializer.iter().for_each(&mut count),
            EntityKind::Alias(alias) => count(&alias.target),
            EntityKind::Function(head) if head.body.is_some() => {
                scratch.reset();
                for instruction in Body::parse(cx.text, head, &scratch).instructions() {
                    instruction.operation.for_each_value(|value, _| count(value));
                }
            }
            _ => {}
        }
    }
    for (name, order) in orders {
        let (written, uses) = &names[&name];
        // The other two are its definition and this directive.
        if *written == uses.len() + 2 && check_permutation(order).is_ok() {
            cx.report.take(check_count(order, uses.partition_point(|&one| one < order.span)));
        }
    }
}
