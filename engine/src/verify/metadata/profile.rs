//! `!prof`.

use irstream_grammar::Span;
use irstream_grammar::full::{Instruction, Op, Opcode};

use crate::ir::fault::{Checked, fail, require};
use crate::ir::metadata::{Item, Node};

pub(super) fn check_entry_count(node: Node<'_>) -> Checked {
    let fits = matches!(
        node.known_operands()?[..],
        [
            Item::Text(b"function_entry_count" | b"synthetic_function_entry_count"),
            Item::Constant(_),
            ..
        ] | [Item::Text(b"unknown"), Item::Text([_, ..])]
    );
    require!(
        fits,
        Metadata,
        node.span(),
        "the `!prof` of a function holds `!\"function_entry_count\"` and a number"
    );
    Ok(())
}

/// `node` is attached to `instruction` at `span`.
pub(super) fn check(instruction: &Instruction<'_>, node: Node<'_>, span: Span) -> Checked {
    let is_call = matches!(instruction.operation.op, Op::Call(_));
    match node.known_operands()?[..] {
        [Item::Text(b"branch_weights"), Item::Text(b"expected"), ref weights @ ..]
        | [Item::Text(b"branch_weights"), ref weights @ ..] => {
            let (given, needed) = (weights.len(), outcomes(instruction, weights.len(), span)?);
            require!(
                given == needed,
                Metadata,
                span,
                "the number of branch weights must be {needed}, not {given}"
            );
            let are_numbers = weights.iter().all(|weight| weight.integer().is_some());
            require!(are_numbers, Metadata, node.span(), "a branch weight must be a number");
        }
        [Item::Text(b"unknown"), Item::Text([_, ..])] => _ = outcomes(instruction, 1, span)?,
        [Item::Text(b"VP"), kind, _, _, _, ref more @ ..] if more.len() % 2 == 0 => {
            // The kinds are the targets of a call, the sizes of a copy, and virtual tables.
            let fits = matches!((kind.integer(), is_call), (Some(0 | 1), true) | (Some(2), _));
            require!(
                fits,
                Metadata,
                span,
                "this kind of value profile does not suit its instruction"
            );
        }
        _ => fail!(
            Metadata,
            node.span(),
            "`!prof` holds `!\"branch_weights\"` and weights, `!\"unknown\"` and the name of a pass, \
             or `!\"VP\"`, a kind, a total and pairs of numbers"
        ),
    }
    Ok(())
}

/// How many weights `instruction` takes. An `invoke` has a choice, which the number `given` makes.
fn outcomes(instruction: &Instruction<'_>, given: usize, span: Span) -> Checked<usize> {
    let (operation, mut edges) = (&instruction.operation, 0);
    operation.for_each_successor(|_| edges += 1);
    Ok(match (operation.opcode, operation.op) {
        (Opcode::Call, _) => 1,
        (Opcode::Invoke, _) => given.clamp(1, 2),
        (_, Op::Select(_)) => 2,
        (_, Op::Br { .. } | Op::Switch { .. } | Op::IndirectBr { .. } | Op::Call(_)) => edges,
        (opcode, _) => fail!(Metadata, span, "`{}` cannot have branch weights", opcode.word()),
    })
}
