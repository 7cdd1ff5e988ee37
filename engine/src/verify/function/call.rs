//! `call`, `invoke` and `callbr`.

use irstream_grammar::Span;
use irstream_grammar::full::{
    AddressSpace, Call, Flags, Instruction, Opcode, Tail, TypeKind, ValueKind,
};

use super::Checker;
use super::locals::Origin;
use crate::verify::attribute::{self, Holder};
use crate::verify::global::check_known_convention;
use crate::verify::module::{Global, is_reserved};
use crate::verify::report::{Checked, require};
use crate::verify::rule::Rule;
use crate::verify::types::{Signature, Ty};

impl<'b, 'm> Checker<'b, 'm> {
    pub(super) fn callee_type(&self, call: &Call<'_>) -> Ty<'m> {
        self.module.types.pointer(call.address_space.unwrap_or(AddressSpace::Program))
    }

    pub(super) fn check_call(
        &self,
        instruction: &'b Instruction<'b>,
        call: &'b Call<'b>,
        result: Ty<'m>,
    ) -> Checked {
        let (module, span) = (self.module, instruction.span);
        module.report.take(check_known_convention(module, call.convention));
        let arguments = call.arguments.iter().map(|one| module.types.resolve(&one.operand.ty));
        let parameters = &*self.scratch.alloc_slice_try_fill_iter(arguments)?;
        let given = Signature { result, parameters, variadic: false };
        let signature = module.types.resolve(&call.ty)?.signature().unwrap_or(given);
        check_arguments(call, given.parameters, signature)?;
        attribute::check(module, Holder::Call(call), given);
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

        let is_callbr = instruction.operation.opcode == Opcode::CallBr;
        match call.callee.kind {
            ValueKind::InlineAsm(asm) => return super::asm::check(call, asm, signature, is_callbr),
            ValueKind::Global(name) if is_reserved(name) => {
                let declared = module.find(name).filter(|global| global.function().is_some());
                return self.check_intrinsic(instruction, call, declared, signature);
            }
            ValueKind::Global(name) => {
                let callee = module.check_global(name, call.callee.span, self.callee_type(call))?;
                module.report.take(check_agreement(call, callee, given));
            }
            _ => {}
        }
        require!(!is_callbr, Call, span, "`callbr` can only call inline assembly or an intrinsic");
        let special = signature.parameters.iter().find(|ty| matches!(ty, Ty::Metadata | Ty::Token));
        if let Some(ty) = special.or(Some(&result).filter(|ty| matches!(ty, Ty::Token | Ty::Amx))) {
            return Err(Rule::Call
                .at(span, format!("only an intrinsic can take or return {ty}"))
                .into());
        }
        let word = call.convention.map_or(&[][..], |convention| convention.word);
        let is_entry_point = matches!(
            word,
            b"spir_kernel"
                | b"amdgpu_kernel"
                | b"amdgpu_cs"
                | b"amdgpu_cs_chain"
                | b"amdgpu_cs_chain_preserve"
                | b"amdgpu_es"
                | b"amdgpu_gs"
                | b"amdgpu_hs"
                | b"amdgpu_ls"
                | b"amdgpu_ps"
                | b"amdgpu_vs"
        );
        require!(
            !is_entry_point,
            Convention,
            span,
            "a function that is `{}` cannot be called",
            word.escape_ascii()
        );
        Ok(())
    }

    /// The attributes that say where an argument comes from.
    fn check_passing(&self, call: &'b Call<'b>, signature: Signature<'_>) -> Checked {
        for (index, argument) in call.arguments.iter().enumerate() {
            let (value, span) = (&argument.operand.value, argument.span);
            for word in argument.attributes.iter().filter_map(|attribute| attribute.keyword()) {
                let local = || match value.kind {
                    ValueKind::Local(name) => self.locals.find(name),
                    _ => None,
                };
                match word {
                    b"sret" => require!(
                        index < signature.parameters.len()
                            || call.direct_callee().is_some_and(is_reserved),
                        Attribute,
                        span,
                        "a variadic argument cannot be `sret`"
                    ),
                    b"immarg" => super::intrinsic::check_immediate(argument)?,
                    b"swifterror" => {
                        let fits = local().is_some_and(|local| {
                            local.is_swift_error || matches!(local.origin, Origin::Unknown)
                        });
                        require!(
                            fits,
                            Attribute,
                            span,
                            "a `swifterror` argument must be a `swifterror` parameter or `alloca`"
                        );
                    }
                    b"inalloca" => {
                        let operation = self.locals.instruction(value)?.map(|one| one.operation);
                        let is_plain = operation.is_some_and(|one| {
                            one.opcode == Opcode::Alloca && !one.flags.contains(Flags::INALLOCA)
                        });
                        require!(
                            !is_plain,
                            Attribute,
                            span,
                            "an `inalloca` argument must come from `alloca inalloca`"
                        );
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }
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
    let wrong_result = || {
        let message = || {
            format!(
                "this call expects {}, but its callee returns {}",
                given.result, declared.result
            )
        };
        (given.result != declared.result).then(|| (call.result_type().span, message()))
    };
    let Some((span, message)) = difference(call, given.parameters, declared).or_else(wrong_result)
    else {
        return Ok(());
    };
    Err(Rule::CallSignature
        .at(span, message)
        .note(callee.symbol.name.span, "the callee is here")
        .into())
}
