//! What a node must look like wherever it is attached under a name.

use irstream_grammar::full::{FloatKind, NodeKind, TypeKind, ValueKind};

use crate::ir::fault::{Checked, require};
use crate::ir::metadata::{Item, Node};
use crate::verify::float;

/// How many nodes under an attachment are searched for a location.
const MOST_SEARCHED: usize = 64;

pub(super) fn check(name: &[u8], node: Node<'_>) -> Checked {
    let operands = &node.known_operands()?[..];
    let number = match operands {
        [only] if only.bits() == Some(64) => only.integer(),
        _ => None,
    };
    let all_nodes =
        |fits: fn(Node<'_>) -> bool| operands.iter().all(|one| one.node().is_some_and(fits));
    let (fits, what) = match name {
        b"nonnull" | b"nofree" => (operands.is_empty(), "nothing"),
        b"align" => (
            number.is_some_and(|bytes| bytes.count_ones() == 1 && bytes <= 1 << 32),
            "one `i64` that is a power of two",
        ),
        b"dereferenceable" | b"dereferenceable_or_null" => (number.is_some(), "one `i64`"),
        b"fpmath" => (matches!(*operands, [only] if is_accuracy(only)), "one `float` above zero"),
        b"alias.scope" | b"noalias" => {
            (all_nodes(is_alias_scope), "scopes, each with a name or itself, and a domain")
        }
        b"llvm.access.group" => (
            is_access_group(node) || all_nodes(is_access_group),
            "access groups, which are `distinct !{}`",
        ),
        b"annotation" => {
            let is_annotation = |one: &Item<'_>| {
                is_text(*one) || one.node().is_some_and(|tuple| holds(tuple, is_text))
            };
            (
                !operands.is_empty() && operands.iter().all(is_annotation),
                "strings, or tuples of them",
            )
        }
        b"mmra" => (
            is_tag(node) || (node.kind().is_none() && all_nodes(is_tag)),
            "two strings, or tuples of two strings",
        ),
        b"memprof" => (
            !operands.is_empty() && all_nodes(is_allocation_context),
            "a call stack, a string and any pairs of numbers for each context",
        ),
        b"callsite" => (is_call_stack(node), "numbers"),
        b"callee_type" => {
            (all_nodes(is_callee_type), "tuples of 0 and a name that ends in `.generalized`")
        }
        b"captures" => {
            let is_component = |one: &Item<'_>| {
                matches!(
                    one.text(),
                    Some(b"address" | b"address_is_null" | b"provenance" | b"read_provenance")
                )
            };
            (
                !operands.is_empty() && operands.iter().all(is_component),
                "the strings that `captures(...)` takes, but `none`",
            )
        }
        b"alloc_token" => {
            (matches!(*operands, [Item::Text(_), flag] if is_number(flag)), "a string and a number")
        }
        b"llvm.loop" => return Ok(()),
        _ => return check_no_location(name, node),
    };
    require!(fits, Metadata, node.span(), "`!{}` holds {what}", name.escape_ascii());
    Ok(())
}

pub(super) fn check_no_location(name: &[u8], node: Node<'_>) -> Checked {
    let mut stack = Vec::from_iter(node.children());
    for _ in 0..MOST_SEARCHED {
        let Some(inner) = stack.pop() else { break };
        let is_location = inner.kind() == Some(NodeKind::Location);
        require!(
            !is_location,
            DebugAttachment,
            node.span(),
            "`!{}` cannot hold a location",
            name.escape_ascii()
        );
        // A distinct tuple may be a loop, which has locations by right.
        if inner.kind().is_none() && !inner.is_distinct() {
            stack.extend(inner.children().take(MOST_SEARCHED));
        }
    }
    Ok(())
}

/// Whether `node` is a tuple of operands that pass `test`, or have a fault of their own.
fn holds(node: Node<'_>, test: fn(Item<'_>) -> bool) -> bool {
    node.kind().is_none() && node.operands().all(|one| test(one) || one.is_unknown())
}

fn is_text(item: Item<'_>) -> bool {
    item.text().is_some()
}

fn is_number(item: Item<'_>) -> bool {
    item.integer().is_some()
}

fn is_accuracy(item: Item<'_>) -> bool {
    let Item::Constant(operand) = item else { return false };
    let (TypeKind::Float(FloatKind::Float), ValueKind::Float(literal)) =
        (operand.ty.kind, operand.value.kind)
    else {
        return false;
    };
    float::double(literal).is_some_and(|ulps| ulps.is_finite() && ulps > 0.0)
}

fn is_access_group(node: Node<'_>) -> bool {
    node.is_distinct() && node.operands().len() == 0
}

fn is_tag(node: Node<'_>) -> bool {
    node.operands().len() == 2 && holds(node, is_text)
}

fn is_call_stack(node: Node<'_>) -> bool {
    node.operands().len() > 0 && holds(node, is_number)
}

fn is_allocation_context(node: Node<'_>) -> bool {
    let is_pair = |item: &Item<'_>| {
        item.node().is_some_and(|pair| pair.operands().len() == 2 && holds(pair, is_number))
    };
    node.known_operands().ok().is_none_or(|operands| {
        matches!(&operands[..], [Item::Node(stack), Item::Text(_), sizes @ ..] if is_call_stack(*stack) && sizes.iter().all(is_pair))
    })
}

fn is_callee_type(node: Node<'_>) -> bool {
    node.known_operands().ok().is_none_or(|operands| {
        matches!(operands[..], [offset, Item::Text(name)] if offset.integer() == Some(0) && name.ends_with(b".generalized"))
    })
}

/// A scope has a name, a domain and perhaps a description. A domain is the same without a domain.
pub(in crate::verify) fn is_alias_scope(scope: Node<'_>) -> bool {
    let is_described = |node: Node<'_>, first: Item<'_>, rest: &[Item<'_>]| {
        (is_text(first) || first.node().is_some_and(|first| first.span() == node.span()))
            && matches!(rest, [] | [Item::Text(_)])
    };
    let is_domain = |domain: Node<'_>| {
        domain.known_operands().ok().is_none_or(
            |all| matches!(&all[..], [first, rest @ ..] if is_described(domain, *first, rest)),
        )
    };
    scope.known_operands().ok().is_none_or(|all| {
        matches!(&all[..], [first, Item::Node(domain), rest @ ..] if is_described(scope, *first, rest) && is_domain(*domain))
    })
}
