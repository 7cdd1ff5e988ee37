//! `call`, `invoke` and `callbr`.

use irstream_grammar::Span;
use irstream_grammar::full::{
    AddressSpace, Argument, Attribute, Call, Flags, Instruction, Opcode, Tail, TypeKind, Value,
    ValueKind,
};

use super::checker::{Checker, bundle, has};
use super::locals::Origin;
use crate::ir::convention;
use crate::ir::fault::{Checked, fail, require};
use crate::ir::rule::Rule;
use crate::ir::symbol::{Global, is_reserved};
use crate::ir::types::{Signature, Ty};
use crate::verify::attribute::{self, Holder};
use crate::verify::global::check_known_convention;

impl<'b, 'm> Checker<'b, 'm> {
    pub(super) fn callee_type(&self, call: &Call<'_>) -> Ty<'m> {
        self.cx.types.pointer(call.address_space.unwrap_or(AddressSpace::Program))
    }

    pub(super) fn check_call(
        &self,
        instruction: &'b Instruction<'b>,
        call: &'b Call<'b>,
        result: Ty<'m>,
    ) -> Checked {
        let (cx, span) = (self.cx, instruction.span);
        cx.report.take(check_known_convention(call.convention));
        let arguments = call.arguments.iter().map(|one| cx.types.resolve(&one.operand.ty));
        let parameters = &*self.scratch.alloc_slice_try_fill_iter(arguments)?;
        let given = Signature { result, parameters, variadic: false };
        let signature = cx.types.resolve(&call.ty)?.signature().unwrap_or(given);
        check_arguments(call, given.parameters, signature)?;
        attribute::check(cx, Holder::Call(call), signature, parameters);
        self.check_passing(call, signature)?;
        self.check_bundles(call)?;
        if call.tail == Some(Tail::Must) {
            self.check_musttail(instruction, call, signature)?;
        }
        require!(
            !call.forwards_varargs || (call.tail == Some(Tail::Must) && self.head.variadic),
            Call,
            call.argument_list,
            "only a `musttail` call in a variadic function can pass `...`"
        );

        if call.convention.is_some() {
            let word = convention::word(cx.text, call.convention);
            let is_callable = !ENTRY_POINTS.contains(&word);
            require!(is_callable, Convention, span, "a function that is `{word}` cannot be called");
        }

        let is_callbr = instruction.operation.opcode == Opcode::CallBr;
        match call.callee.kind {
            ValueKind::InlineAsm(asm) => {
                super::asm::check(call, asm, signature, is_callbr)?;
                return check_callable(signature, span);
            }
            ValueKind::Global(name) if is_reserved(name) => {
                return self.check_intrinsic(instruction, call, signature, given.parameters);
            }
            ValueKind::Global(name) => {
                let callee = cx.check_global(name, call.callee.span, self.callee_type(call))?;
                callee.usage.note_call();
                self.check_declared_passing(call, callee, signature)?;
                cx.report.take(check_agreement(call, callee, given));
            }
            _ => {}
        }
        require!(!is_callbr, Call, span, "`callbr` can only call inline assembly or an intrinsic");
        check_callable(signature, span)
    }

    /// The attributes that say where an argument comes from.
    fn check_passing(&self, call: &'b Call<'b>, signature: Signature<'_>) -> Checked {
        for (index, argument) in call.arguments.iter().enumerate() {
            self.check_source(call, argument, argument.attributes)?;
            require!(
                index < signature.parameters.len()
                    || !has(argument.attributes, "sret")
                    || call.direct_callee().is_some_and(is_reserved),
                Attribute,
                argument.span,
                "a variadic argument cannot be `sret`"
            );
        }
        Ok(())
    }

    /// A call of the right type takes those attributes from its callee too.
    fn check_declared_passing(
        &self,
        call: &'b Call<'b>,
        callee: &Global<'_>,
        signature: Signature<'_>,
    ) -> Checked {
        let head = callee.function().filter(|_| callee.signature == Some(signature));
        let mut pairs = call.arguments.iter().zip(head.map_or(&[][..], |head| head.parameters));
        pairs.try_for_each(|(argument, parameter)| {
            self.check_source(call, argument, parameter.attributes)
        })
    }

    fn check_source(
        &self,
        call: &Call<'_>,
        argument: &'b Argument<'b>,
        attributes: &[Attribute<'_>],
    ) -> Checked {
        let value = &argument.operand.value;
        for word in attributes.iter().filter_map(|attribute| attribute.keyword()) {
            let (fits, rule) = match word {
                b"swifterror" => (
                    self.is_swift_error(value)?,
                    "a `swifterror` argument must be a `swifterror` parameter or `alloca`",
                ),
                b"inalloca" => (
                    !self
                        .locals
                        .instruction(self.without_casts(value)?)?
                        .is_some_and(is_plain_alloca),
                    "an `inalloca` argument must come from `alloca inalloca`",
                ),
                b"preallocated" => (
                    bundle(call, "preallocated").is_some() != (call.tail == Some(Tail::Must)),
                    "a `preallocated` argument needs either its bundle or `musttail`",
                ),
                _ => continue,
            };
            require!(fits, Attribute, argument.span, "{rule}");
        }
        Ok(())
    }

    fn is_swift_error(&self, value: &Value<'b>) -> Checked<bool> {
        let ValueKind::Local(name) = value.kind else { return Ok(false) };
        let local = self.locals.value(name, value.span)?;
        Ok(local.is_swift_error || matches!(local.origin, Origin::Unknown))
    }
}

fn is_plain_alloca(instruction: &Instruction<'_>) -> bool {
    let operation = &instruction.operation;
    operation.opcode == Opcode::Alloca && !operation.flags.contains(Flags::INALLOCA)
}

/// The conventions of functions that only a runtime or an intrinsic starts.
#[rustfmt::skip]
const ENTRY_POINTS: [&str; 12] = [
    "spir_kernel", "amdgpu_kernel", "amdgpu_cs", "amdgpu_cs_chain", "amdgpu_cs_chain_preserve",
    "amdgpu_es", "amdgpu_gs", "amdgpu_hs", "amdgpu_ls", "amdgpu_ps", "amdgpu_vs",
    "amdgpu_gfx_whole_wave",
];

/// Whether an ordinary function with this signature can be called at all.
fn check_callable(signature: Signature<'_>, span: Span) -> Checked {
    let taken = signature.parameters.iter().find(|ty| **ty == Ty::Metadata || ty.is_token_like());
    let given = Some(&signature.result).filter(|ty| **ty == Ty::Amx || ty.is_token_like());
    if let Some(ty) = taken.or(given) {
        fail!(Call, span, "only an intrinsic can take or return {ty}");
    }
    for &ty in signature.parameters.iter().chain([&signature.result]) {
        require!(
            !ty.is_overaligned(),
            Call,
            span,
            "a call cannot pass {ty}, which is aligned to more than 4 GiB"
        );
    }
    Ok(())
}

/// The first difference between the types of the arguments and the parameters of `signature`.
fn difference(
    call: &Call<'_>,
    given: &[Ty<'_>],
    signature: Signature<'_>,
) -> Option<(Span, String)> {
    let (count, needed) = (given.len(), signature.parameters.len());
    if count < needed || (count > needed && !signature.variadic) {
        let plural = if count == 1 { "" } else { "s" };
        return Some((
            call.argument_list,
            format!("this call passes {count} argument{plural}, but {signature} takes {needed}"),
        ));
    }
    let index = given.iter().zip(signature.parameters).position(|(one, other)| one != other)?;
    let (ty, parameter) = (given[index], signature.parameters[index]);
    Some((
        call.arguments[index].span,
        format!("this call passes {ty} where {signature} takes {parameter}"),
    ))
}

fn check_arguments(call: &Call<'_>, given: &[Ty<'_>], signature: Signature<'_>) -> Checked {
    difference(call, given, signature)
        .map_or(Ok(()), |(span, message)| Err(Rule::Call.at(span, message).into()))
}

/// With opaque pointers LLVM accepts a call that disagrees with its callee, but it rarely works.
fn check_agreement(call: &Call<'_>, callee: &Global<'_>, given: Signature<'_>) -> Checked {
    // Unprototyped C functions are called with whatever their callers think right.
    let is_unprototyped = matches!(call.ty.kind, TypeKind::Function(ty) if ty.variadic);
    let Some(declared) = callee.signature.filter(|_| !is_unprototyped) else { return Ok(()) };
    let (expected, returned) = (given.result, declared.result);
    let (span, message) = match difference(call, given.parameters, declared) {
        Some(found) => found,
        None if expected == returned => return Ok(()),
        None => {
            let message =
                format!("this call expects {expected}, but its callee returns {returned}");
            (call.result_type().span, message)
        }
    };
    let finding = Rule::CallSignature.at(span, message);
    Err(finding.note(callee.symbol.name.span, "the callee is here").into())
}
