//! The head of a function.

use foldhash::HashMap;
use irstream_grammar::full::{Convention, Function, LocalId};

use crate::ir::fault::{Checked, Fault, require};
use crate::ir::rule::Rule;
use crate::ir::symbol::{check_name, is_reserved};
use crate::ir::types::{Signature, Ty};
use crate::verify::attribute::{self, Holder};
use crate::verify::context::Context;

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
    if is_reserved(name.name) {
        // LLVM replaces the attributes of an intrinsic with its own.
        require!(
            head.body.is_none(),
            Intrinsic,
            name.span,
            "a function whose name starts with `llvm.` cannot be defined"
        );
        return attribute::check_positions(cx, head);
    }
    attribute::check(cx, Holder::Function(head), signature);
    let written = head.parameters.iter().map(|parameter| &parameter.ty);
    for (&ty, written) in
        signature.parameters.iter().zip(written).chain([(&signature.result, &head.result)])
    {
        require!(
            !matches!(ty, Ty::Metadata | Ty::Token | Ty::Amx),
            InvalidType,
            written.span,
            "only an intrinsic can take or return {ty}"
        );
    }
    head.convention.map_or(Ok(()), |convention| check_convention(head, convention, signature))
}

/// Warns once of each convention that only some fork of LLVM knows.
pub(in crate::verify) fn check_known_convention(convention: Option<Convention<'_>>) -> Checked {
    let Some(convention) = convention.filter(Convention::is_vendor) else { return Ok(()) };
    let word = convention.word.escape_ascii();
    let message = format!("`{word}` is not one of LLVM's calling conventions");
    Err(Fault::Once(Box::new(Rule::UnknownConvention.at(convention.span, message))))
}

fn check_convention(
    head: &Function<'_>,
    convention: Convention<'_>,
    signature: Signature<'_>,
) -> Checked {
    let (span, word) = (convention.span, convention.word.escape_ascii());
    let (gives_nothing, is_fixed) = match convention.word {
        b"amdgpu_kernel" | b"spir_kernel" | b"amdgpu_cs_chain" | b"amdgpu_cs_chain_preserve" => {
            (true, true)
        }
        b"amdgpu_vs" | b"amdgpu_hs" | b"amdgpu_gs" | b"amdgpu_ps" | b"amdgpu_cs" | b"fastcc"
        | b"coldcc" | b"intel_ocl_bicc" | b"ptx_kernel" | b"ptx_device" => (false, true),
        b"x86_intrcc" => {
            let frame = head.parameters.first();
            require!(
                frame.is_none_or(|frame| frame.attributes.iter().any(|one| one.is("byval"))),
                Convention,
                span,
                "the first parameter of an `{word}` function must be `byval`"
            );
            (false, false)
        }
        _ => (false, false),
    };
    require!(
        !gives_nothing || signature.result == Ty::Void,
        Convention,
        span,
        "a function that is `{word}` must return `void`"
    );
    require!(
        !(is_fixed && signature.variadic),
        Convention,
        span,
        "a function that is `{word}` cannot be variadic"
    );
    Ok(())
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
