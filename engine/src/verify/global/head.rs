//! The head of a function.

use foldhash::HashMap;
use irstream_grammar::full::{AddressSpace, Convention, Function, LocalId, Parameter};
use irstream_grammar::{Name, Span};

use crate::ir::convention;
use crate::ir::fault::{Checked, Fault, fail, require};
use crate::ir::intrinsics::{Meaning, nearest};
use crate::ir::rule::Rule;
use crate::ir::symbol::{check_name, is_reserved};
use crate::ir::types::{Signature, Ty};
use crate::report::Finding;
use crate::verify::attribute::{self, Holder};
use crate::verify::context::Context;

const UNKNOWN: &str = "is not an intrinsic of LLVM 22";

pub(super) fn check<'m>(cx: &Context<'m>, head: &Function<'m>) -> Checked {
    let (name, report) = (head.symbol.name, &cx.report);
    report.take(check_known_convention(head.convention));
    for operand in [head.prefix, head.prologue, head.personality].into_iter().flatten() {
        report.take(cx.check_operand(operand));
        require!(
            head.body.is_some() || head.personality.is_none(),
            Linkage,
            operand.span,
            "a declaration cannot have a personality"
        );
    }
    if head.body.is_none() {
        report.take(check_parameter_names(head));
    }
    let parameters = head.parameters.iter().map(|parameter| &parameter.ty);
    let signature = cx.types.signature(&head.result, parameters, head.variadic)?;
    if let Some(meaning) = cx.meaning(name.name) {
        let message = "a function whose name starts with `llvm.` cannot be defined";
        require!(head.body.is_none(), Intrinsic, name.span, "{message}");
        match &*meaning {
            Meaning::Unknown => {
                report.add(unknown_intrinsic(Rule::UnknownIntrinsic, name.name, name.span))
            }
            // LLVM replaces the attributes of an intrinsic with its own.
            _ => return attribute::check_positions(cx, head),
        }
        attribute::check(cx, Holder::Function(head), signature, signature.parameters);
        return Ok(());
    }
    attribute::check(cx, Holder::Function(head), signature, signature.parameters);
    let written = head.parameters.iter().map(|parameter| &parameter.ty);
    for (&ty, written) in
        signature.parameters.iter().zip(written).chain([(&signature.result, &head.result)])
    {
        require!(
            !matches!(ty, Ty::Metadata | Ty::Amx) && !ty.is_token_like(),
            InvalidType,
            written.span,
            "only an intrinsic can take or return {ty}"
        );
    }
    head.convention
        .map_or(Ok(()), |convention| check_convention(cx, head, convention.span, signature))
}

/// Warns once of each convention that only some fork of LLVM knows.
pub(in crate::verify) fn check_known_convention(convention: Option<Convention<'_>>) -> Checked {
    let Some(convention) = convention.filter(Convention::is_vendor) else { return Ok(()) };
    let word = convention.word.escape_ascii();
    let message = format!("`{word}` is not one of LLVM's calling conventions");
    Err(Fault::Once(Box::new(Rule::UnknownConvention.at(convention.span, message))))
}

/// The finding for a `name` that starts with `llvm.` and is not an intrinsic's.
pub(in crate::verify) fn unknown_intrinsic(rule: Rule, name: Name<'_>, span: Span) -> Finding {
    rule.at(span, format!("`@{name}` {UNKNOWN}"))
}

/// Gives the first few of those findings the nearest name, as each takes a walk of the whole table.
pub(in crate::verify) fn suggest_intrinsics(text: &[u8], findings: &mut [Finding]) {
    const MOST: usize = 20;
    let is_unknown = |one: &&mut Finding| one.message.ends_with(UNKNOWN);
    for finding in findings.iter_mut().filter(is_unknown).take(MOST) {
        let near = nearest(&Name::after_sigil(&text[finding.span]).bytes());
        finding.help = near.map(|near| format!("the nearest name is `@{near}`"));
    }
}

/// Each `llvm.experimental.deoptimize` becomes a call of one function.
pub(in crate::verify) fn check_deoptimizers<'m>(cx: &Context<'m>) {
    let is_one = |head: &&Function<'_>| {
        let name = head.symbol.name.name;
        is_reserved(name) && name.bytes().starts_with(b"llvm.experimental.deoptimize")
    };
    let word = |head: &Function<'m>| convention::word(cx.text, head.convention);
    let mut all = cx.functions().filter(is_one);
    if let Some(first) = all.next()
        && let Some(other) = all.find(|other| convention::differ(word(first), word(other)))
    {
        let message = "each `llvm.experimental.deoptimize` must have the same calling convention";
        let finding = Rule::Convention.at(other.symbol.name.span, message);
        cx.report.add(finding.note(first.symbol.name.span, "this has another"));
    }
}

fn check_convention(
    cx: &Context<'_>,
    head: &Function<'_>,
    span: Span,
    signature: Signature<'_>,
) -> Checked {
    let word = convention::word(cx.text, head.convention);
    let is_kernel = matches!(
        word,
        "amdgpu_kernel" | "spir_kernel" | "amdgpu_cs_chain" | "amdgpu_cs_chain_preserve"
    );
    let is_entry = is_kernel
        || matches!(word, "amdgpu_vs" | "amdgpu_hs" | "amdgpu_gs" | "amdgpu_ps" | "amdgpu_cs");
    let is_whole_wave = word == "amdgpu_gfx_whole_wave";
    let is_fixed = is_entry
        || is_whole_wave
        || matches!(word, "fastcc" | "coldcc" | "intel_ocl_bicc" | "ptx_kernel" | "ptx_device");
    let first_is =
        |word| head.parameters.first().map(|first| first.attributes.iter().any(|one| one.is(word)));
    let stack = cx.types.pointer(AddressSpace::Alloca);
    let is_on_stack = |(parameter, &ty): (&Parameter<'_>, &Ty<'_>)| {
        parameter.attributes.iter().any(|one| match one.keyword().unwrap_or_default() {
            b"sret" => true,
            b"byval" | b"preallocated" | b"inalloca" => word != "spir_kernel",
            b"byref" => word != "spir_kernel" && ty == stack,
            _ => false,
        })
    };
    let is_vector_length = |bits: &i64| bits.count_ones() == 1 && (32..=65536).contains(bits);
    let complaint = if is_kernel && signature.result != Ty::Void {
        "must return `void`"
    } else if is_fixed && signature.variadic {
        "cannot be variadic"
    } else if is_entry && head.parameters.iter().zip(signature.parameters).any(is_on_stack) {
        "cannot take a parameter on its caller's stack"
    } else if word == "riscv_vls_cc"
        && !attribute::numbers(&cx.text[span]).iter().all(is_vector_length)
    {
        "needs a power of two from 32 to 65536"
    } else if word == "x86_intrcc" && first_is("byval") == Some(false) {
        "must take its first parameter `byval`"
    } else if is_whole_wave
        && (signature.parameters.first() != Some(&Ty::BOOL) || first_is("inreg") == Some(true))
    {
        "must first take an `i1` that is not `inreg`"
    } else {
        return Ok(());
    };
    fail!(Convention, span, "a function that is `{word}` {complaint}")
}

/// A definition's are checked with its other local names.
fn check_parameter_names(head: &Function<'_>) -> Checked {
    let (mut next, mut seen) = (0, HashMap::default());
    for parameter in head.parameters {
        check_name(&mut next, parameter.id, '%', parameter.span)?;
        if matches!(parameter.id, LocalId::Name(_))
            && let Some(first) = seen.insert(parameter.id, parameter.span)
        {
            return Err(Rule::DuplicateValue.repeated(parameter.id, parameter.span, first).into());
        }
    }
    Ok(())
}
