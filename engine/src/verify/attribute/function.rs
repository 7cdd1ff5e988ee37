//! Attributes of a whole function or call.

use foldhash::{HashMap, HashSet};
use irstream_grammar::full::{Attribute, AttributeKind, AttributeValue, Call};
use irstream_grammar::keyword::UnnamedAddr;

use super::holder::{Holder, Place, check_rivals, key};
use super::{argument, memory, string};
use crate::ir::Module;
use crate::ir::fault::{Checked, Fault, fail, require};
use crate::ir::rule::Rule;
use crate::ir::types::Signature;
use crate::verify::context::Context;
use crate::verify::facts::GroupSummary;

const RIVALS: &[&[&str]] = &[
    &["noinline", "alwaysinline"],
    &["optnone", "optdebug", "optsize"],
    &["optnone", "optdebug", "minsize"],
    &["sanitize_realtime", "sanitize_realtime_blocking"],
    &["aarch64_pstate_sm_enabled", "aarch64_pstate_sm_compatible"],
    &[
        "aarch64_new_za",
        "aarch64_in_za",
        "aarch64_out_za",
        "aarch64_inout_za",
        "aarch64_preserves_za",
        "aarch64_za_state_agnostic",
    ],
    &[
        "aarch64_new_zt0",
        "aarch64_in_zt0",
        "aarch64_out_zt0",
        "aarch64_inout_zt0",
        "aarch64_preserves_zt0",
        "aarch64_za_state_agnostic",
    ],
];

/// Whether its rules look at more than the attribute itself.
fn is_notable(attribute: &Attribute<'_>) -> bool {
    let key = key(attribute);
    matches!(
        key,
        b"align" | b"builtin" | b"jumptable" | b"speculatable" | b"allocsize" | b"preallocated"
    ) || string::is_related(key)
        || RIVALS.iter().any(|set| set.iter().any(|word| word.as_bytes() == key))
}

pub(in crate::verify) fn summarize_groups<'m>(
    module: &Module<'m>,
) -> HashMap<u32, GroupSummary<'m>> {
    let summarize = |members: &'m [Attribute<'m>]| {
        let mut notable: Vec<_> = members.iter().filter(|one| is_notable(one)).collect();
        let mut keys = HashSet::default();
        notable.retain(|one| keys.insert(key(one)));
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
    notable.iter().try_for_each(|attribute| check_related(cx, holder, signature, attribute))?;
    if notable.len() > 1 { check_rivals(cx, notable.iter().copied(), RIVALS) } else { Ok(()) }
}

/// What holds for a function attribute wherever it stands.
fn check_alone(module: &Module<'_>, attribute: &Attribute<'_>) -> Checked {
    match attribute.kind {
        // On a function this is its alignment.
        AttributeKind::Keyword(b"align", _) => Ok(()),
        AttributeKind::Keyword(word, value) => {
            Place::Function.admit(module, attribute)?;
            let is_valid = match (word, value) {
                (b"memory", AttributeValue::Other(text)) => memory::parse(text).is_some(),
                (_, AttributeValue::Other(text)) => argument::is_valid(word, text),
                _ => true,
            };
            let span = attribute.span;
            require!(is_valid, Attribute, span, "{} has an invalid argument", module.quote(span));
            Ok(())
        }
        AttributeKind::String(key, value) => {
            let value = value.map_or(&[][..], |value| value.escaped);
            string::check_value(module, key.escaped, value, attribute.span)
        }
        AttributeKind::Group(_) => {
            fail!(Attribute, attribute.span, "a group cannot hold another group")
        }
    }
}

/// What a notable attribute asks of its holder.
fn check_related(
    cx: &Context<'_>,
    holder: Holder<'_>,
    signature: Signature<'_>,
    attribute: &Attribute<'_>,
) -> Checked {
    let (word, value) = match attribute.kind {
        AttributeKind::Keyword(word, value) => (word, value),
        AttributeKind::String(key, value) => {
            let value = value.map_or(&[][..], |value| value.escaped);
            return string::check_against(
                cx,
                holder,
                signature,
                key.escaped,
                value,
                attribute.span,
            );
        }
        AttributeKind::Group(_) => return Ok(()),
    };
    let meaning = |call: &Call<'_>| cx.meaning(call.direct_callee()?);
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
            let is_declared = || {
                let head = cx.find(call.direct_callee()?)?.function()?;
                cx.groups.find(head.attributes, "speculatable").map(|_| true)
            };
            let is_defined =
                meaning(call).and_then(|one| Some(one.definition()?.pattern.is_speculatable));
            (
                is_defined.or_else(is_declared) == Some(true),
                "a call can only be `speculatable` if its callee is",
            )
        }
        (b"preallocated", Holder::Call(call), _) => (
            meaning(call).is_some_and(|one| one.stem() == "call.preallocated.arg"),
            "only a call of `llvm.call.preallocated.arg` can be `preallocated`",
        ),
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
