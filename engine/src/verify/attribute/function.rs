//! Attributes of a whole function or call.

use foldhash::{HashMap, HashSet};
use irstream_grammar::Span;
use irstream_grammar::full::{Attribute, AttributeKind, AttributeValue};
use irstream_grammar::keyword::UnnamedAddr;
use irstream_grammar::name::decimal;

use super::{Holder, Place, argument, check_rivals};
use crate::ir::Module;
use crate::ir::fault::{Checked, Fault, fail, require};
use crate::ir::rule::Rule;
use crate::ir::symbol::Global;
use crate::ir::types::Signature;
use crate::verify::context::Context;
use crate::verify::facts::GroupSummary;

const RIVALS: &[&[&str]] = &[
    &["noinline", "alwaysinline"],
    &["optnone", "optdebug", "optsize"],
    &["optnone", "optdebug", "minsize"],
    &["sanitize_realtime", "sanitize_realtime_blocking"],
];

/// Whether the rules of a keyword look at more than the attribute itself.
fn is_notable(attribute: &Attribute<'_>) -> bool {
    let is_rival = || RIVALS.iter().any(|set| set.iter().any(|word| attribute.is(word)));
    matches!(
        attribute.keyword(),
        Some(b"align" | b"builtin" | b"jumptable" | b"speculatable" | b"allocsize")
    ) || is_rival()
}

pub(in crate::verify) fn summarize_groups<'m>(
    module: &Module<'m>,
) -> HashMap<u32, GroupSummary<'m>> {
    let summarize = |members: &'m [Attribute<'m>]| {
        let mut notable: Vec<_> = members.iter().filter(|one| is_notable(one)).collect();
        let mut keywords = HashSet::default();
        notable.retain(|one| keywords.insert(one.keyword()));
        GroupSummary {
            checked: members.iter().try_for_each(|one| check_alone(module, one)),
            notable,
        }
    };
    module.groups.iter().map(|(id, group)| (id, summarize(group.members))).collect()
}

pub(super) fn check(cx: &Context<'_>, holder: Holder<'_>, signature: Signature<'_>) -> Checked {
    let mut notable = Vec::<&Attribute<'_>>::new();
    for attribute in holder.own() {
        if let AttributeKind::Group(id) = attribute.kind {
            let undefined =
                || Fault::undefined(Rule::AttributeGroup, attribute.span, format_args!("#{id}"));
            let group = cx.facts.groups.get(&id).ok_or_else(undefined)?;
            group.checked.clone()?;
            notable.extend(&group.notable);
        } else {
            check_alone(cx, attribute)?;
            notable.extend(is_notable(attribute).then_some(attribute));
        }
    }
    notable.iter().try_for_each(|attribute| check_keyword(cx, holder, signature, attribute))?;
    if notable.len() > 1 { check_rivals(cx, notable.iter().copied(), RIVALS) } else { Ok(()) }
}

/// What holds for a function attribute wherever it stands.
fn check_alone(module: &Module<'_>, attribute: &Attribute<'_>) -> Checked {
    match attribute.kind {
        // On a function this is its alignment.
        AttributeKind::Keyword(b"align", _) => Ok(()),
        AttributeKind::Keyword(word, value) => {
            Place::Function.admit(module, attribute)?;
            match value {
                AttributeValue::Other(text) => argument::check(module, word, text, attribute.span),
                _ => Ok(()),
            }
        }
        AttributeKind::String(key, value) => {
            let value = value.map_or(&[][..], |value| value.escaped);
            check_string(module, key.escaped, value, attribute.span)
        }
        AttributeKind::Group(_) => {
            fail!(Attribute, attribute.span, "a group cannot hold another group")
        }
    }
}

fn check_keyword(
    cx: &Context<'_>,
    holder: Holder<'_>,
    signature: Signature<'_>,
    attribute: &Attribute<'_>,
) -> Checked {
    let AttributeKind::Keyword(word, value) = attribute.kind else { return Ok(()) };
    let (fits, rule) = match (word, holder, value) {
        (b"optnone", ..) => {
            (cx.groups.find(holder.own(), "noinline").is_some(), "`optnone` needs `noinline`")
        }
        (b"align", Holder::Call(_), _) => return Place::Function.admit(cx, attribute),
        (b"builtin", Holder::Function(_), _) => (false, "`builtin` is only for calls"),
        (b"jumptable", Holder::Function(head), _) => (
            head.symbol.unnamed_addr == Some(UnnamedAddr::Global),
            "`jumptable` needs `unnamed_addr`",
        ),
        (b"jumptable", ..) => (false, "`jumptable` is only for functions"),
        (b"speculatable", Holder::Call(call), _) => {
            let callee = call.direct_callee().map(|name| cx.find(name));
            let allows = |found: &Global<'_>| {
                found.is_reserved
                    || found.function().is_some_and(|head| {
                        cx.groups.find(head.attributes, "speculatable").is_some()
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
