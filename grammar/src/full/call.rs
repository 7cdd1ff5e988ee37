//! `call`, `invoke` and `callbr`, and calling conventions.

use nom::Parser as _;
use nom::sequence::preceded;

use super::attribute::Attribute;
use super::opcode::Opcode;
use super::parser::{Ident, Parser, Text, eat, keyword, parenthesized, unsigned32, word};
use super::types::{AddressSpace, Type, TypeKind, address_space};
use super::value::{Operand, Value, ValueKind};
use crate::keyword::keywords;
use crate::{Name, Parsed, Span};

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
        | b"msp430_intrcc" | b"avr_intrcc" | b"avr_signalcc" | b"m68k_rtdcc" | b"m68k_intrcc"
        | b"ptx_kernel" | b"ptx_device" | b"spir_kernel" | b"spir_func"
        | b"amdgpu_vs" | b"amdgpu_ls" | b"amdgpu_hs" | b"amdgpu_es" | b"amdgpu_gs" | b"amdgpu_ps"
        | b"amdgpu_cs" | b"amdgpu_cs_chain" | b"amdgpu_cs_chain_preserve" | b"amdgpu_kernel"
        | b"amdgpu_gfx" | b"amdgpu_gfx_whole_wave" | b"riscv_vector_cc" | b"riscv_vls_cc"
        | b"cheriot_compartmentcallcc" | b"cheriot_compartmentcalleecc"
        | b"cheriot_librarycallcc" => true,
        _ => false,
    }
}

impl<'a> Parser<'a> {
    pub(super) fn convention(self, input: &'a [u8]) -> Parsed<'a, Option<Convention<'a>>> {
        let lookup =
            |word: &'a [u8]| (word.ends_with(b"cc") || is_llvm_convention(word)).then_some(word);
        let (rest, Some(word)) = keyword(lookup, input) else { return Ok((input, None)) };
        let rest = match word {
            b"cc" => unsigned32(rest)?.0,
            b"riscv_vls_cc" if eat(b'(', rest).is_some() => parenthesized(unsigned32, rest)?.0,
            _ => rest,
        };
        Ok((rest, Some(Convention { span: self.span(input, rest), word })))
    }

    pub(super) fn call(
        self,
        opcode: Opcode,
        tail: Option<Tail>,
        input: &'a [u8],
    ) -> Parsed<'a, &'a Call<'a>> {
        let (rest, convention) = self.convention(input)?;
        let (rest, return_attributes) = self.attributes(rest)?;
        let (rest, address_space) = address_space(rest)?;
        let (rest, ty) = self.ty(rest)?;
        let (open, callee) = self.value(rest)?;
        let (rest, (arguments, forwards_varargs)) = self.parameter_list(Self::argument, open)?;
        let argument_list = self.span(open, rest);
        let (rest, attributes) = self.attributes(rest)?;
        let (rest, bundles) = match eat(b'[', rest) {
            Some(rest) => self.list(b']', |i| self.bundle(i), rest)?,
            None => (rest, &[][..]),
        };
        let (rest, targets) = self.call_targets(opcode, rest)?;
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
            bundles,
            targets,
        };
        Ok((rest, self.alloc(call)))
    }

    fn argument(self, input: &'a [u8]) -> Parsed<'a, Argument<'a>> {
        let (rest, ty) = self.ty(input)?;
        let (rest, attributes) = self.attributes(rest)?;
        let (rest, value) = self.value_of(&ty, rest)?;
        let span = ty.span.to(value.span);
        Ok((rest, Argument { span, operand: Operand { span, ty, value }, attributes }))
    }

    fn bundle(self, input: &'a [u8]) -> Parsed<'a, Bundle<'a>> {
        let (rest, tag) = self.text(input)?;
        let (rest, operands) = self.bracketed(b"()", |i| self.operand(i), rest)?;
        Ok((rest, Bundle { span: self.span(input, rest), tag, operands }))
    }

    fn call_targets(self, opcode: Opcode, input: &'a [u8]) -> Parsed<'a, &'a [Ident<'a>]> {
        if opcode == Opcode::Call {
            return Ok((input, &[]));
        }
        let (rest, normal) = preceded(word("`to`"), |i| self.label(i)).parse(input)?;
        if opcode == Opcode::Invoke {
            let (rest, unwind) = preceded(word("`unwind`"), |i| self.label(i)).parse(rest)?;
            return Ok((rest, self.alloc([normal, unwind])));
        }
        let (rest, others) = self.bracketed(b"[]", |i| self.label(i), rest)?;
        let targets = self.arena.alloc_slice_fill_copy(others.len() + 1, normal);
        targets[1..].copy_from_slice(others);
        Ok((rest, targets))
    }
}
