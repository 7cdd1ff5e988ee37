//! Attributes of a whole function or call.

use irstream_grammar::Span;
use irstream_grammar::full::{Attribute, AttributeKind, AttributeValue};
use irstream_grammar::keyword::UnnamedAddr;
use irstream_grammar::name::decimal;

use super::{Holder, Place, argument, check_rivals, expand};
use crate::verify::module::{Global, Module};
use crate::verify::report::{Checked, fail, require};
use crate::verify::rule::Rule;
use crate::verify::types::Signature;

const RIVALS: &[&[&str]] = &[
    &["noinline", "alwaysinline"],
    &["optnone", "optdebug", "optsize"],
    &["optnone", "optdebug", "minsize"],
    &["sanitize_realtime", "sanitize_realtime_blocking"],
];

pub(super) fn check(module: &Module<'_>, holder: Holder<'_>, signature: Signature<'_>) -> Checked {
    for attribute in holder.own() {
        if let AttributeKind::Group(id) = attribute.kind
            && !module.groups.contains_key(&id)
        {
            let name = format_args!("#{id}");
            return Err(module.report.undefined(Rule::AttributeGroup, attribute.span, name));
        }
    }
    let all = expand(module, holder.own());
    let mut has_rivals = false;
    for attribute in all.clone() {
        match attribute.kind {
            // On a function this is its alignment.
            AttributeKind::Keyword(b"align", _) if matches!(holder, Holder::Function(_)) => {}
            AttributeKind::Keyword(word, value) => {
                Place::Function.admit(module, attribute)?;
                if let AttributeValue::Other(text) = value {
                    argument::check(module, word, text, attribute.span)?;
                }
                check_keyword(module, holder, signature, attribute)?;
                has_rivals |= matches!(
                    word,
                    b"alwaysinline" | b"optnone" | b"optdebug" | b"sanitize_realtime"
                );
            }
            AttributeKind::String(key, value) => {
                let value = value.map_or(&[][..], |value| value.escaped);
                check_string(module, key.escaped, value, attribute.span)?;
            }
            AttributeKind::Group(_) => {
                fail!(Attribute, attribute.span, "a group cannot hold another group")
            }
        }
    }
    if has_rivals { check_rivals(module, all, RIVALS) } else { Ok(()) }
}

fn check_keyword(
    module: &Module<'_>,
    holder: Holder<'_>,
    signature: Signature<'_>,
    attribute: &Attribute<'_>,
) -> Checked {
    let AttributeKind::Keyword(word, value) = attribute.kind else { return Ok(()) };
    let has = |attributes, word| expand(module, attributes).any(|one| one.is(word));
    let (fits, rule) = match (word, holder, value) {
        (b"optnone", ..) => (has(holder.own(), "noinline"), "`optnone` needs `noinline`"),
        (b"builtin", Holder::Function(_), _) => (false, "`builtin` is only for calls"),
        (b"jumptable", Holder::Function(head), _) => (
            head.symbol.unnamed_addr == Some(UnnamedAddr::Global),
            "`jumptable` needs `unnamed_addr`",
        ),
        (b"jumptable", ..) => (false, "`jumptable` is only for functions"),
        (b"speculatable", Holder::Call(call), _) => {
            let callee = call.direct_callee().map(|name| module.find(name));
            let allows = |found: &Global<'_>| {
                found.is_reserved
                    || found.function().is_some_and(|head| {
                        expand(module, head.attributes).any(|one| one.is("speculatable"))
                    })
            };
            (
                callee.is_some_and(|found| found.is_none_or(allows)),
                "a call can only be `speculatable` if its callee is",
            )
        }
        (b"allocsize", _, AttributeValue::Other(text)) => {
            let is_integer =
                |index| signature.parameters.get(index as usize).is_some_and(|ty| ty.is_int());
            (
                argument::numbers(text).into_iter().all(is_integer),
                "`allocsize` must name integer parameters",
            )
        }
        _ => return Ok(()),
    };
    require!(fits, Attribute, attribute.span, "{rule}");
    Ok(())
}

fn check_string(module: &Module<'_>, key: &[u8], value: &[u8], span: Span) -> Checked {
    let one_of = |words: &[&str]| words.iter().any(|word| word.as_bytes() == value);
    let is_valid = match key {
        b"frame-pointer" => one_of(&["all", "non-leaf", "non-leaf-no-reserve", "none", "reserved"]),
        b"less-precise-fpmad"
        | b"no-infs-fp-math"
        | b"no-nans-fp-math"
        | b"no-signed-zeros-fp-math"
        | b"no-jump-tables"
        | b"no-inline-line-tables"
        | b"profile-sample-accurate"
        | b"use-sample-profile" => one_of(&["", "true", "false"]),
        b"sign-return-address" => one_of(&["none", "all", "non-leaf"]),
        b"sign-return-address-key" => one_of(&["a_key", "b_key"]),
        b"patchable-function-prefix" | b"patchable-function-entry" | b"warn-stack-size" => {
            decimal(value).is_some_and(|number| u32::try_from(number).is_ok())
        }
        b"patchable-function-entry-section" | b"alloc-variant-zeroed" => !value.is_empty(),
        b"denormal-fp-math" | b"denormal-fp-math-f32" => {
            value.splitn(2, |&byte| byte == b',').all(|mode| {
                matches!(mode, b"" | b"ieee" | b"preserve-sign" | b"positive-zero" | b"dynamic")
            })
        }
        _ => true,
    };
    require!(is_valid, Attribute, span, "{} has an invalid value", module.quote(span));
    Ok(())
}
