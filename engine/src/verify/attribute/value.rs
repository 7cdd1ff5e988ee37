//! Attributes of parameters, arguments and results.

use irstream_grammar::Span;
use irstream_grammar::full::{Attribute, AttributeKind, AttributeValue, Value, ValueKind};

use super::holder::{Holder, Place, check_rivals};
use super::memory::memory_of;
use super::{argument, string};
use crate::ir::fault::{Checked, fail, require};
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
        let span = attribute.span;
        let (word, value) = match attribute.kind {
            AttributeKind::Keyword(word, value) => (word, value),
            AttributeKind::String(key, Some(value)) if string::is_boolean(key.escaped) => {
                require!(
                    string::is_truth(value.escaped),
                    Attribute,
                    span,
                    "{} has an invalid value",
                    cx.quote(span)
                );
                continue;
            }
            _ => continue,
        };
        require!(applies(word, ty), Attribute, span, "{} does not apply to {ty}", cx.quote(span));
        match value {
            AttributeValue::None if word == b"immarg" => {
                let is_alone = attributes.iter().all(|one| one.is("immarg") || one.is("range"));
                require!(is_alone, Attribute, span, "only `range` can stand beside `immarg`");
            }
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
                check_held(cx, word, cx.types.resolve(written)?, span)?
            }
            AttributeValue::Range(written, bounds) => {
                let bounded = cx.types.resolve(written)?;
                let fits = bounded.is_int() && bounded.bits() == ty.scalar().bits();
                require!(fits, Attribute, span, "a `range` of {bounded} does not apply to {ty}");
                bounds.iter().try_for_each(|bound| cx.check_constant(bound, bounded))?;
                let bits = bounded.bits().unwrap_or(0).min(126);
                let is_inside = |bound: &Value<'_>| {
                    bits == 126
                        || bound
                            .integer()
                            .is_none_or(|one| (-1 << (bits - 1)..1 << bits).contains(&one))
                };
                require!(
                    bounds.iter().all(is_inside),
                    Attribute,
                    span,
                    "a bound does not fit {bounded}"
                );
                let [low, high] = bounds.map(|bound| bounded.wrap(&bound));
                require!(
                    low != high || low.unwrap_or(0) == 0,
                    Attribute,
                    span,
                    "an empty `range` is written with bounds of 0"
                );
            }
            AttributeValue::Other(text) => {
                require!(
                    argument::is_valid(word, text),
                    Attribute,
                    span,
                    "{} has an invalid argument",
                    cx.quote(span)
                );
            }
        }
    }
    let notable = attributes.iter().filter(|attribute| !is_plain(attribute));
    if notable.clone().nth(1).is_some() { check_rivals(cx, notable, RIVALS) } else { Ok(()) }
}

/// The type that the attribute `word` says a pointer points to.
fn check_held(cx: &Context<'_>, word: &[u8], held: Ty<'_>, span: Span) -> Checked {
    let what = match word {
        _ if held == Ty::Void => "another type",
        b"elementtype" | b"sret" => return Ok(()),
        _ if !held.is_sized() => "a type with a size",
        _ if held.least_bytes(cx.types.layout()) >= 1 << 32 => "a type of less than 4 GiB",
        b"byval" if !held.can_be_local() => "a type that the stack can hold",
        _ => return Ok(()),
    };
    fail!(Attribute, span, "`{}` needs {what}, not {held}", word.escape_ascii())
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

/// Whether one vector is the bits of another.
fn is_recast(from: Ty<'_>, to: Ty<'_>) -> bool {
    [from, to].iter().all(|&ty| ty.lanes().is_some() || ty == Ty::Amx) && from.has_bits_of(to)
}

/// Checks the attributes whose meaning depends on the other parameters, or on the callee.
pub(super) fn check_roles(
    cx: &Context<'_>,
    holder: Holder<'_>,
    signature: Signature<'_>,
) -> Checked {
    let (is_intrinsic, is_assembly) = match holder {
        Holder::Function(head) => (is_reserved(head.symbol.name.name), false),
        Holder::Call(call) => (
            call.direct_callee().is_some_and(is_reserved),
            matches!(call.callee.kind, ValueKind::InlineAsm(_)),
        ),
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
                b"sret"
                    if matches!(holder, Holder::Function(_)) && signature.result != Ty::Void =>
                {
                    (false, "a function with an `sret` parameter must return `void`")
                }
                b"sret" => {
                    (index < 2 || is_intrinsic, "`sret` must be on the first or second parameter")
                }
                b"writable" => (
                    memory_of(cx, holder.own()).writes_arguments,
                    "`writable` needs a function that may write its arguments' memory",
                ),
                b"inalloca" => (
                    index + 1 == signature.parameters.len(),
                    "`inalloca` must be on the last parameter",
                ),
                b"returned" => (
                    ty == signature.result || is_recast(ty, signature.result),
                    "a `returned` parameter must have the type of the result",
                ),
                b"immarg" => (is_intrinsic, "`immarg` is only for intrinsics"),
                b"elementtype" => (
                    matches!(holder, Holder::Call(_)) && (is_intrinsic || is_assembly),
                    "`elementtype` is only for calls of intrinsics and inline assembly",
                ),
                _ => continue,
            };
            require!(fits, Attribute, span, "{rule}");
        }
    }
    Ok(())
}
