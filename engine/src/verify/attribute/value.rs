//! Attributes of parameters, arguments and results.

use irstream_grammar::full::{Attribute, AttributeKind, AttributeValue, ValueKind};

use super::{Holder, Place, argument, check_rivals};
use crate::ir::fault::{Checked, require};
use crate::ir::symbol::is_reserved;
use crate::ir::types::{Signature, Ty};
use crate::verify::context::Context;

const RIVALS: &[&[&str]] = &[
    &["byval", "byref", "inalloca", "preallocated", "nest", "sret"],
    &["byval", "byref", "inalloca", "preallocated", "nest", "inreg"],
    &["readnone", "readonly", "writeonly"],
    &["readnone", "readonly", "writable"],
    &["inalloca", "readonly"],
    &["sret", "returned"],
    &["signext", "zeroext"],
];

/// What at most one parameter can be.
const ROLES: [&str; 6] = ["sret", "returned", "nest", "swiftself", "swiftasync", "swifterror"];

/// Most attributes are these, which neither have rivals nor name a role.
fn is_plain(attribute: &Attribute<'_>) -> bool {
    matches!(attribute.keyword(), Some(b"noundef" | b"nonnull" | b"align" | b"dereferenceable"))
}

pub(super) fn check(
    cx: &Context<'_>,
    attributes: &[Attribute<'_>],
    ty: Ty<'_>,
    place: Place,
) -> Checked {
    for attribute in attributes {
        place.admit(cx, attribute)?;
        let AttributeKind::Keyword(word, value) = attribute.kind else { continue };
        let span = attribute.span;
        require!(applies(word, ty), Attribute, span, "{} does not apply to {ty}", cx.quote(span));
        match value {
            AttributeValue::None => {}
            AttributeValue::Integer(number) => {
                require!(
                    number > 0,
                    Attribute,
                    span,
                    "{} needs a number above zero",
                    cx.quote(span)
                );
            }
            AttributeValue::Type(written) => {
                let held = cx.types.resolve(written)?;
                require!(
                    held.is_sized() || matches!(word, b"elementtype" | b"sret"),
                    Attribute,
                    span,
                    "`{}` needs a type with a size, not {held}",
                    word.escape_ascii()
                );
            }
            AttributeValue::Range(written, bounds) => {
                let bounded = cx.types.resolve(written)?;
                let fits = bounded.is_int() && bounded.bits() == ty.scalar().bits();
                require!(fits, Attribute, span, "a `range` of {bounded} does not apply to {ty}");
                bounds.iter().try_for_each(|bound| cx.check_constant(bound, bounded))?;
                let [low, high] = bounds.map(|bound| bounded.wrap(&bound));
                require!(
                    low != high || low.unwrap_or(0) == 0,
                    Attribute,
                    span,
                    "an empty `range` is written with bounds of 0"
                );
            }
            AttributeValue::Other(text) => argument::check(cx, word, text, span)?,
        }
    }
    let notable = attributes.iter().filter(|attribute| !is_plain(attribute));
    if notable.clone().nth(1).is_some() { check_rivals(cx, notable, RIVALS) } else { Ok(()) }
}

fn applies(word: &[u8], ty: Ty<'_>) -> bool {
    match word {
        b"noundef" => ty != Ty::Void,
        b"align" => ty.scalar().is_pointer(),
        b"signext" | b"zeroext" | b"allocalign" => ty.is_int(),
        b"range" => ty.scalar().is_int(),
        b"nofpclass" => ty.holds_floats(),
        b"nonnull"
        | b"dereferenceable"
        | b"dereferenceable_or_null"
        | b"noalias"
        | b"nocapture"
        | b"captures"
        | b"readnone"
        | b"readonly"
        | b"writable"
        | b"initializes"
        | b"dead_on_unwind"
        | b"dead_on_return"
        | b"byval"
        | b"byref"
        | b"inalloca"
        | b"preallocated"
        | b"sret"
        | b"nest"
        | b"swifterror"
        | b"elementtype"
        | b"allocptr" => ty.is_pointer(),
        _ => true,
    }
}

/// Checks the attributes whose meaning depends on the other parameters, or on the callee.
pub(super) fn check_roles(holder: Holder<'_>, signature: Signature<'_>) -> Checked {
    let (calls_intrinsic, calls_assembly) = match holder {
        Holder::Function(_) => (false, false),
        Holder::Call(call) => {
            let is_assembly = matches!(call.callee.kind, ValueKind::InlineAsm(_));
            (call.direct_callee().is_some_and(is_reserved), is_assembly)
        }
    };
    let mut takers = [None; ROLES.len()];
    for (index, &ty) in signature.parameters.iter().enumerate() {
        for attribute in holder.parameter(index).iter().filter(|one| !is_plain(one)) {
            let span = attribute.span;
            if let Some(role) = ROLES.iter().position(|role| attribute.is(role)) {
                require!(
                    *takers[role].get_or_insert(index) == index,
                    Attribute,
                    span,
                    "only one parameter can be `{}`",
                    ROLES[role]
                );
            }
            let (fits, rule) = match attribute.keyword().unwrap_or_default() {
                b"sret" => (
                    index < 2 || calls_intrinsic,
                    "`sret` must be on the first or second parameter",
                ),
                b"inalloca" => (
                    index + 1 == signature.parameters.len(),
                    "`inalloca` must be on the last parameter",
                ),
                b"returned" => (
                    ty == signature.result || ty.has_bits_of(signature.result),
                    "a `returned` parameter must have the type of the result",
                ),
                b"immarg" => (calls_intrinsic, "`immarg` is only for intrinsics"),
                b"elementtype" => (
                    calls_intrinsic || calls_assembly,
                    "`elementtype` is only for calls of intrinsics and inline assembly",
                ),
                _ => continue,
            };
            require!(fits, Attribute, span, "{rule}");
        }
    }
    Ok(())
}
