//! `!DIExpression`.

use irstream_grammar::Span;
use irstream_grammar::full::NodeKind;

use crate::ir::fault::{Checked, fail, require};
use crate::ir::metadata::{Item, Node, operator};

const ARTIFICIAL: u64 = 1 << 6;

/// How many typedefs and qualifiers are followed to find a size.
const MOST_DERIVED: usize = 64;

/// The number of arguments of an operator that LLVM allows in IR.
fn arity(name: &str) -> Option<usize> {
    Some(match name {
        "LLVM_fragment"
        | "LLVM_convert"
        | "LLVM_extract_bits_sext"
        | "LLVM_extract_bits_zext"
        | "bregx" => 2,
        "constu" | "consts" | "plus_uconst" | "deref_size" | "regx" | "LLVM_arg"
        | "LLVM_tag_offset" | "LLVM_entry_value" => 1,
        "deref"
        | "xderef"
        | "stack_value"
        | "plus"
        | "minus"
        | "mul"
        | "div"
        | "mod"
        | "and"
        | "or"
        | "xor"
        | "not"
        | "neg"
        | "abs"
        | "shl"
        | "shr"
        | "shra"
        | "eq"
        | "ne"
        | "lt"
        | "le"
        | "gt"
        | "ge"
        | "lit0"
        | "dup"
        | "over"
        | "swap"
        | "rot"
        | "push_object_address"
        | "LLVM_implicit_pointer" => 0,
        _ => return None,
    })
}

fn elements(expression: Node<'_>) -> Vec<u64> {
    expression
        .operands()
        .map(|item| if let Item::Number(number) = item { number } else { 0 })
        .collect()
}

/// Each operator with its arguments. It ends with `None` at one that is unknown or cut short.
fn steps(mut elements: &[u64]) -> impl Iterator<Item = (&'static str, Option<&[u64]>)> {
    std::iter::from_fn(move || {
        let (&first, rest) = elements.split_first()?;
        let name = operator(first);
        let split = arity(name).and_then(|count| rest.split_at_checked(count));
        elements = split.map_or(&[], |(_, rest)| rest);
        Some((name, split.map(|(arguments, _)| arguments)))
    })
}

pub(super) fn check(expression: Node<'_>) -> Checked {
    let (elements, span) = (elements(expression), expression.span());
    let (mut steps, mut is_first) = (steps(&elements).peekable(), true);
    while let Some((name, arguments)) = steps.next() {
        // LLVM stops looking at a numbered register, and after an entry value.
        if name.trim_start_matches('b').strip_prefix("reg").is_some_and(|n| n.parse::<u8>().is_ok())
        {
            break;
        }
        let Some(arguments) = arguments else {
            require!(
                arity(name).is_none(),
                DebugExpression,
                span,
                "`DW_OP_{name}` lacks an argument"
            );
            fail!(DebugExpression, span, "this expression has an operator that LLVM does not allow")
        };
        let next = steps.peek().map(|&(name, _)| name);
        let (fits, what) = match name {
            "LLVM_fragment" => (next.is_none(), "must come last"),
            "stack_value" => {
                (matches!(next, None | Some("LLVM_fragment")), "can only be followed by a fragment")
            }
            "swap" => (elements.len() > 1, "needs two values"),
            "LLVM_entry_value" => {
                (is_first && arguments == [1], "must come first, and cover one operator")
            }
            _ => (true, ""),
        };
        require!(fits, DebugExpression, span, "`DW_OP_{name}` {what}");
        if name == "LLVM_entry_value" {
            break;
        }
        is_first &= name == "LLVM_arg" && arguments == [0];
    }
    Ok(())
}

pub(in crate::verify) fn is_entry_value(expression: Node<'_>) -> bool {
    let first = expression.operands().next();
    matches!(first, Some(Item::Number(number)) if operator(number) == "LLVM_entry_value")
}

/// A fragment must be a proper part of its variable. `span` is what joins the two.
pub(in crate::verify) fn check_fragment(
    variable: Node<'_>,
    expression: Node<'_>,
    span: Span,
) -> Checked {
    if expression.operands().len() < 3 {
        return Ok(());
    }
    let elements = elements(expression);
    let Some(("LLVM_fragment", Some(&[offset, size]))) = steps(&elements).last() else {
        return Ok(());
    };
    let types = std::iter::successors(variable.get("type").node(), |ty| {
        ty.get("baseType").node().filter(|_| ty.kind() == Some(NodeKind::DerivedType))
    });
    let whole = types.take(MOST_DERIVED).map(|ty| ty.number("size")).find(|&bits| bits > 0);
    let Some(whole) = whole.filter(|_| variable.number("flags") & ARTIFICIAL == 0) else {
        return Ok(());
    };
    require!(
        offset.saturating_add(size) <= whole,
        DebugExpression,
        span,
        "this fragment reaches past the {whole} bits of its variable"
    );
    require!(size != whole, DebugExpression, span, "this fragment is the whole variable");
    Ok(())
}
