//! The shape of a `!tbaa` tag.

use crate::ir::fault::{Checked, fail, require};
use crate::ir::metadata::{Item, Node};

/// How many parents of a type are followed. Real hierarchies are a few levels deep.
const MOST_PARENTS: usize = 1000;

pub(super) fn check_tag(tag: Node<'_>) -> Checked {
    let (operands, span) = (tag.known_operands()?, tag.span());
    require!(!operands.is_empty(), Metadata, span, "a `!tbaa` tag cannot be empty");
    // LLVM upgrades any other tag as one of the old, scalar kind.
    let [Item::Node(_), access, offset, ref rest @ ..] = operands[..] else { return Ok(()) };
    let Item::Node(access) = access else {
        fail!(Metadata, span, "the access type of a `!tbaa` tag must be a node")
    };
    let is_sized =
        access.operands().len() >= 3 && access.operands().next().and_then(Item::node).is_some();
    let immutable = rest.get(usize::from(is_sized)..).filter(|flags| flags.len() < 2);
    let Some(immutable) = immutable else {
        fail!(Metadata, span, "this `!tbaa` tag has the wrong number of operands")
    };
    require!(
        offset.integer().is_some(),
        Metadata,
        span,
        "the offset of a `!tbaa` tag must be a number"
    );
    require!(
        immutable.iter().all(|flag| matches!(flag.integer(), Some(-1..=1))),
        Metadata,
        span,
        "the last operand of this `!tbaa` tag must be 0 or 1"
    );
    require!(
        is_sized || is_scalar(access)?,
        Metadata,
        span,
        "the access type of a `!tbaa` tag must be a scalar type"
    );
    Ok(())
}

/// A scalar type has a name and a parent, which is a scalar type or a root.
fn is_scalar(mut ty: Node<'_>) -> Checked<bool> {
    for _ in 0..MOST_PARENTS {
        if ty.operands().len() > 3 {
            break;
        }
        ty = match ty.known_operands()?[..] {
            [Item::Text(_), Item::Node(parent)] => parent,
            [Item::Text(_), Item::Node(parent), offset] if offset.integer() == Some(0) => parent,
            _ => break,
        };
        if ty.operands().len() < 2 {
            return Ok(true);
        }
    }
    Ok(false)
}
