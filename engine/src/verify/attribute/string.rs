//! String attributes whose value has a syntax, or must agree with the function.

use irstream_grammar::full::{AttributeKind, AttributeValue};
use irstream_grammar::name::decimal;
use irstream_grammar::{Name, Span};
use memchr::memmem;

use super::holder::Holder;
use crate::ir::fault::{Checked, require};
use crate::ir::types::Signature;
use crate::ir::{Module, convention};

/// Whether LLVM takes the attribute `key` for a truth value wherever it stands.
pub(in crate::verify) fn is_boolean(key: &[u8]) -> bool {
    matches!(
        key,
        b"allow_direct_access_in_hot_patch_function"
            | b"less-precise-fpmad"
            | b"loader-replaceable"
            | b"marked_for_windows_hot_patching"
            | b"no-infs-fp-math"
            | b"no-inline-line-tables"
            | b"no-jump-tables"
            | b"no-nans-fp-math"
            | b"no-signed-zeros-fp-math"
            | b"profile-sample-accurate"
            | b"use-sample-profile"
    )
}

pub(super) fn is_truth(value: &[u8]) -> bool {
    matches!(value, b"" | b"true" | b"false")
}

/// What holds for the function attribute `key` by itself.
pub(super) fn check_value(module: &Module<'_>, key: &[u8], value: &[u8], span: Span) -> Checked {
    let one_of = |words: &[&str]| words.iter().any(|word| word.as_bytes() == value);
    let is_valid = match key {
        b"frame-pointer" => one_of(&["all", "non-leaf", "non-leaf-no-reserve", "none", "reserved"]),
        b"branch-target-enforcement" | b"branch-protection-pauth-lr" | b"guarded-control-stack" => {
            is_truth(value)
        }
        _ if is_boolean(key) => is_truth(value),
        b"target-features" => {
            value.is_empty()
                || value.split(|&byte| byte == b',').all(|one| matches!(one, [b'+' | b'-', ..]))
        }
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

/// The keys that [`check_against`] has a rule for.
pub(super) fn is_related(key: &[u8]) -> bool {
    matches!(
        key,
        b"aarch64_zt0_undef"
            | b"alloc-variant-zeroed"
            | b"modular-format"
            | b"sign-return-address-key"
            | b"vector-function-abi-variant"
    )
}

/// What the attribute `key` at `span` asks of its `holder`.
pub(super) fn check_against(
    module: &Module<'_>,
    holder: Holder<'_>,
    signature: Signature<'_>,
    key: &[u8],
    value: &[u8],
    span: Span,
) -> Checked {
    let count = signature.parameters.len();
    let (fits, what) = match key {
        b"aarch64_zt0_undef" => (matches!(holder, Holder::Call(_)), "a call"),
        b"alloc-variant-zeroed" => (
            is_zeroed_variant(module, holder, signature, value),
            "a function of the same type, convention and `alloc-family`, with `zeroed` in its `allockind`",
        ),
        b"modular-format" => {
            let fields = Vec::from_iter(value.splitn(5, |&byte| byte == b','));
            let first = fields.get(2).and_then(|number| decimal(number));
            let most = (count + usize::from(signature.variadic)) as u64;
            (
                fields.len() == 5 && first.is_some_and(|first| (1..=most).contains(&first)),
                "five fields, of which the third is the number of an argument",
            )
        }
        b"sign-return-address-key" => (
            module.groups.string(holder.own(), "sign-return-address").is_some(),
            "`\"sign-return-address\"`",
        ),
        b"vector-function-abi-variant" => (
            vector_parameters(value) == Some(count),
            "a name in the vector function ABI, with a letter for each parameter",
        ),
        _ => return Ok(()),
    };
    require!(fits, Attribute, span, "`\"{}\"` needs {what}", key.escape_ascii());
    Ok(())
}

/// A function that the module does not know may be anything.
fn is_zeroed_variant(
    module: &Module<'_>,
    holder: Holder<'_>,
    signature: Signature<'_>,
    name: &[u8],
) -> bool {
    let quoted = [b"\"", name, b"\""].concat();
    let Some(global) = module.find(Name::new(&quoted)) else { return true };
    let Some(variant) = global.function() else { return true };
    let family = |attributes| module.groups.string(attributes, "alloc-family");
    let kind = module.groups.find(variant.attributes, "allockind").map(|one| one.kind);
    let word = |written| convention::word(module.text, written);
    matches!(kind, Some(AttributeKind::Keyword(_, AttributeValue::Other(text))) if memmem::find(text, b"zeroed").is_some())
        && family(holder.own()).is_none_or(|own| family(variant.attributes) == Some(own))
        && global.signature.is_none_or(|other| other == signature)
        && !matches!(holder, Holder::Function(head) if convention::differ(word(head.convention), word(variant.convention)))
}

/// The number of parameters in `_ZGV<isa><mask><lanes><parameters>_<scalar name>[(<vector name>)]`.
fn vector_parameters(name: &[u8]) -> Option<usize> {
    fn after_number(text: &[u8]) -> (Option<u64>, &[u8]) {
        let (digits, rest) =
            text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
        (decimal(digits), rest)
    }
    let name = name.strip_prefix(b"_ZGV")?;
    let (isa, rest) = name.split_at_checked(if name.starts_with(b"_LLVM_") { 6 } else { 1 })?;
    let mut rest = match rest {
        [b'M' | b'N', b'x', rest @ ..] if matches!(isa, b"s" | b"r") => rest,
        [b'M' | b'N', rest @ ..] => Some(after_number(rest)).filter(|lanes| lanes.0 > Some(0))?.1,
        _ => return None,
    };
    for count in 0.. {
        rest = match rest {
            [b'_', names @ ..] => {
                let is_redirected = names.ends_with(b")") && !names.ends_with(b"()");
                let is_named =
                    !matches!(names, [] | [b'(', ..]) && (is_redirected || isa != b"_LLVM_");
                return (count > 0 && is_named).then_some(count);
            }
            [b'v' | b'u', rest @ ..] => rest,
            [b'l' | b'R' | b'L' | b'U', b's', rest @ ..] => {
                Some(after_number(rest)).filter(|step| step.0.is_some())?.1
            }
            [b'l' | b'R' | b'L' | b'U', b'n', rest @ ..]
            | [b'l' | b'R' | b'L' | b'U', rest @ ..] => after_number(rest).1,
            _ => break,
        };
        if let [b'a', alignment @ ..] = rest {
            rest = Some(after_number(alignment))
                .filter(|one| one.0.is_some_and(u64::is_power_of_two))?
                .1;
        }
    }
    None
}
