//! Attributes of functions and calls.

mod argument;
mod function;
mod holder;
mod memory;
mod string;
mod value;

pub(super) use argument::numbers;
pub(super) use function::summarize_groups;
pub(super) use holder::Holder;
use irstream_grammar::full::{Attribute, Function};
pub(super) use memory::memory_of;
pub(super) use string::is_boolean;

use self::holder::Place;
use crate::ir::fault::Checked;
use crate::ir::types::{Signature, Ty};
use crate::verify::context::Context;

/// Checks every attribute of `holder`. `passed` has the type of each parameter or argument.
pub(super) fn check(
    cx: &Context<'_>,
    holder: Holder<'_>,
    signature: Signature<'_>,
    passed: &[Ty<'_>],
) {
    let report = &cx.report;
    report.take(value::check(cx, holder.result(), signature.result, Place::Result));
    for (index, &ty) in passed.iter().enumerate() {
        report.take(value::check(cx, holder.parameter(index), ty, Place::Parameter));
    }
    report.take(value::check_roles(cx, holder, Signature { parameters: passed, ..signature }));
    report.take(function::check(cx, holder, signature));
}

/// LLVM looks at where the `members` of a group may stand even if nothing uses the group.
pub(super) fn check_group(cx: &Context<'_>, members: &[Attribute<'_>]) -> Checked {
    members.iter().filter(|one| !one.is("align")).try_for_each(|one| Place::Function.admit(cx, one))
}

/// Checks only that each attribute of `head` may stand where it does.
pub(super) fn check_positions(cx: &Context<'_>, head: &Function<'_>) -> Checked {
    let mut parameters = head.parameters.iter().flat_map(|parameter| parameter.attributes);
    head.return_attributes.iter().try_for_each(|one| Place::Result.admit(cx, one))?;
    parameters.try_for_each(|one| Place::Parameter.admit(cx, one))
}
