//! `call`, `invoke` and `callbr`, and calling conventions.

use nom::Parser as _;
use nom::combinator::{cut, opt};
use nom::sequence::preceded;

use super::attribute::{Attribute, attributes};
use super::combinator::{list, parenthesized, spanned, variadic_list, when};
use super::input::{Input, Parsed};
use super::opcode::Opcode;
use super::terminal::{Ident, Text, keyword, label, text, unsigned32};
use super::types::{AddressSpace, Type, TypeKind, address_space, ty};
use super::value::{Operand, Value, ValueKind, operand, operand_of, value};
use crate::keyword::keywords;
use crate::{Name, Span};

/// The operands of `call`, `invoke` or `callbr`.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// The word before `call`.
    pub tail: Option<Tail>,
    /// The calling convention.
    pub convention: Option<Convention<'a>>,
    /// The attributes of the result.
    pub return_attributes: &'a [Attribute<'a>],
    /// The address space of the callee.
    pub address_space: Option<AddressSpace>,
    /// The type of the result, or of the whole function.
    pub ty: Type<'a>,
    /// What is called.
    pub callee: Value<'a>,
    /// The arguments.
    pub arguments: &'a [Argument<'a>],
    /// The arguments with their parentheses.
    pub argument_list: Span,
    /// Whether `...` ends the arguments, as in a `musttail` call.
    pub forwards_varargs: bool,
    /// The function attributes.
    pub attributes: &'a [Attribute<'a>],
    /// The operand bundles.
    pub bundles: &'a [Bundle<'a>],
    /// The normal successor, then the unwind successor of `invoke` or the others of `callbr`.
    pub targets: &'a [Ident<'a>],
}

impl<'a> Call<'a> {
    /// The type of the result.
    pub fn result_type(&self) -> &Type<'a> {
        match self.ty.kind {
            TypeKind::Function(function) => &function.result,
            _ => &self.ty,
        }
    }

    /// The name of the callee, if that is a bare global.
    pub fn direct_callee(&self) -> Option<Name<'a>> {
        match self.callee.kind {
            ValueKind::Global(name) => Some(name),
            _ => None,
        }
    }
}

keywords! {
    /// Whether a call may, must or must not reuse its caller's frame.
    Tail {
        May = "tail",
        Must = "musttail",
        Never = "notail",
    }
}

/// One argument of a call.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    /// Its type, attributes and value.
    pub span: Span,
    /// Its type and value, with the same span.
    pub operand: Operand<'a>,
    /// Its attributes.
    pub attributes: &'a [Attribute<'a>],
}

/// `"tag"(operands)`
#[derive(Clone, Copy, Debug)]
pub struct Bundle<'a> {
    /// Where it is.
    pub span: Span,
    /// Its name.
    pub tag: Text<'a>,
    /// Its operands.
    pub operands: &'a [Operand<'a>],
}

/// A calling convention.
#[derive(Clone, Copy, Debug)]
pub struct Convention<'a> {
    /// The word and any number.
    pub span: Span,
    /// Such as `fastcc`, `cc` or `cc10`.
    pub word: &'a [u8],
}

impl Convention<'_> {
    /// Whether it ends in `cc` but is none of LLVM's own.
    pub fn is_vendor(&self) -> bool {
        !is_llvm_convention(self.word)
    }
}

#[rustfmt::skip]
fn is_llvm_convention(word: &[u8]) -> bool {
    match word {
        [b'c', b'c', number @ ..] if number.iter().all(u8::is_ascii_digit) => true,
        b"ccc" | b"fastcc" | b"coldcc" | b"tailcc" | b"ghccc" | b"graalcc" | b"anyregcc"
        | b"swiftcc" | b"swifttailcc" | b"cxx_fast_tlscc" | b"cfguard_checkcc" | b"webkit_jscc"
        | b"preserve_mostcc" | b"preserve_allcc" | b"preserve_nonecc" | b"hhvmcc" | b"hhvm_ccc"
        | b"x86_stdcallcc" | b"x86_fastcallcc" | b"x86_thiscallcc" | b"x86_vectorcallcc"
        | b"x86_regcallcc" | b"x86_intrcc" | b"x86_64_sysvcc" | b"win64cc" | b"intel_ocl_bicc"
        | b"arm_apcscc" | b"arm_aapcscc" | b"arm_aapcs_vfpcc" | b"aarch64_vector_pcs"
        | b"aarch64_sve_vector_pcs" | b"aarch64_sme_preservemost_from_x0"
        | b"aarch64_sme_preservemost_from_x1" | b"aarch64_sme_preservemost_from_x2"
        | b"msp430_intrcc" | b"avr_intrcc" | b"avr_signalcc" | b"m68k_rtdcc"
        | b"ptx_kernel" | b"ptx_device" | b"spir_kernel" | b"spir_func"
        | b"amdgpu_vs" | b"amdgpu_ls" | b"amdgpu_hs" | b"amdgpu_es" | b"amdgpu_gs" | b"amdgpu_ps"
        | b"amdgpu_cs" | b"amdgpu_cs_chain" | b"amdgpu_cs_chain_preserve" | b"amdgpu_kernel"
        | b"amdgpu_gfx" | b"amdgpu_gfx_whole_wave" | b"riscv_vector_cc" | b"riscv_vls_cc"
        | b"cheriot_compartmentcallcc" | b"cheriot_compartmentcalleecc"
        | b"cheriot_librarycallcc" => true,
        _ => false,
    }
}

/// `<cconv>`
#[inline]
pub(super) fn convention(input: Input<'_>) -> Parsed<'_, Convention<'_>> {
    let is_convention = |word: &&[u8]| word.ends_with(b"cc") || is_llvm_convention(word);
    let (rest, word) = keyword(|word| Some(word).filter(is_convention)).parse(input)?;
    let rest = match word {
        b"cc" => cut(unsigned32).parse(rest)?.0,
        b"riscv_vls_cc" => when("(", parenthesized(unsigned32)).parse(rest)?.0,
        _ => rest,
    };
    Ok((rest, Convention { span: input.span_to(rest), word }))
}

/// `[<cconv>] <attribute>* [addrspace(<n>)] <type> <callee>(<arguments>) <attribute>* [<bundles>]`,
/// and then the successors of `invoke` or `callbr`.
pub(super) fn call(opcode: Opcode, tail: Option<Tail>, input: Input<'_>) -> Parsed<'_, &Call<'_>> {
    let (rest, (convention, return_attributes, address_space, ty, callee)) =
        (opt(convention), attributes, opt(address_space), ty, value).parse(input)?;
    let (rest, ((argument_list, (arguments, forwards_varargs)), attributes, bundles)) =
        (spanned(variadic_list(argument)), attributes, when("[", bundles)).parse(rest)?;
    let (rest, targets) = match opcode {
        Opcode::Invoke => invoke_targets(rest)?,
        Opcode::CallBr => callbr_targets(rest)?,
        _ => (rest, &[][..]),
    };
    let call = Call {
        tail,
        convention,
        return_attributes,
        address_space,
        ty,
        callee,
        arguments,
        argument_list,
        forwards_varargs,
        attributes,
        bundles: bundles.unwrap_or_default(),
        targets,
    };
    Ok((rest, input.arena().alloc(call)))
}

/// `<type> <attribute>* <value>`
#[inline]
fn argument(input: Input<'_>) -> Parsed<'_, Argument<'_>> {
    let (rest, (ty, attributes)) = (ty, attributes).parse(input)?;
    let (rest, operand) = operand_of(&ty, rest)?;
    Ok((rest, Argument { span: operand.span, operand, attributes }))
}

/// `[ "tag"(<operand>, ...), ... ]`
fn bundles(input: Input<'_>) -> Parsed<'_, &[Bundle<'_>]> {
    let bundle = spanned((text, list("(", operand, ")"))).map(|(span, (tag, operands))| Bundle {
        span,
        tag,
        operands,
    });
    list("[", bundle, "]").parse(input)
}

/// `to label <normal> unwind label <exception>`
fn invoke_targets(input: Input<'_>) -> Parsed<'_, &[Ident<'_>]> {
    ("to", label, "unwind", label)
        .map(|(_, normal, _, unwind)| &input.arena().alloc([normal, unwind])[..])
        .parse(input)
}

/// `to label <fallthrough> [label <indirect>, ...]`
fn callbr_targets(input: Input<'_>) -> Parsed<'_, &[Ident<'_>]> {
    let (rest, (normal, others)) = (preceded("to", label), list("[", label, "]")).parse(input)?;
    let targets = input.arena().alloc_slice_fill_copy(others.len() + 1, normal);
    targets[1..].copy_from_slice(others);
    Ok((rest, targets))
}
