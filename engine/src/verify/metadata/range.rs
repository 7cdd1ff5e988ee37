//! Lists of ranges, as in `!range`.

use irstream_grammar::Span;
use irstream_grammar::full::{TypeKind, ValueKind};

use crate::ir::fault::{Checked, fail, require};
use crate::ir::metadata::{Item, Node};
use crate::ir::types::Ty;

/// Checks that `node` holds ascending, separate ranges of `ty`. `at` is where it is attached.
pub(super) fn check(node: Node<'_>, ty: Ty<'_>, at: Span, may_be_full: bool) -> Checked {
    let (bounds, span) = (node.known_operands()?, node.span());
    require!(
        !bounds.is_empty() && bounds.len() % 2 == 0,
        Metadata,
        span,
        "a list of ranges holds pairs of numbers"
    );
    for bound in &bounds {
        let Item::Constant(operand) = bound else {
            fail!(Metadata, span, "a bound must be a number")
        };
        let is_defined = !matches!(operand.value.kind, ValueKind::Undef | ValueKind::Poison);
        let (TypeKind::Integer(bits), true) = (operand.ty.kind, is_defined) else {
            fail!(Metadata, span, "a bound must be a number")
        };
        require!(
            Ty::Int(bits) == ty,
            Metadata,
            at,
            "a range of {} does not apply to {ty}",
            Ty::Int(bits)
        );
    }
    let Some(numbers) = bounds.iter().map(|bound| bound.integer()).collect::<Option<Vec<_>>>()
    else {
        return Ok(());
    };
    let ranges: Vec<_> = numbers.chunks(2).map(|pair| (pair[0], pair[1])).collect();
    for &(low, high) in &ranges {
        require!(
            low != high || (may_be_full && low == -1),
            Metadata,
            span,
            "a range cannot be empty or full"
        );
    }
    // Only the last range can wrap around, and it must then end before the first.
    let are_apart = ranges.windows(2).all(|pair| pair[0].0 < pair[0].1 && pair[0].1 < pair[1].0)
        && !matches!(ranges[..], [(first, _), .., (low, high)] if high < low && high >= first);
    require!(are_apart, Metadata, span, "ranges must ascend, and neither overlap nor touch");
    Ok(())
}
