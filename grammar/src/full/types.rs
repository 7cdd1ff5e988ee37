//! Types.

use bumpalo::Bump;
use nom::Parser as _;
use nom::combinator::{cut, not, opt};
use nom::sequence::{delimited, preceded, terminated};

use super::combinator::{after, boxed, list, nested, parenthesized, repeated, variadic_list};
use super::input::{Input, Parsed};
use super::terminal::{Text, indices, likely_word, text, token, unsigned, unsigned32};
use crate::keyword::keywords;
use crate::lex::{Kind, is_type_word};
use crate::name::decimal;
use crate::{Error, Name, Span};

/// A type as it is written.
#[derive(Clone, Copy, Debug)]
pub struct Type<'a> {
    /// Where it is.
    pub span: Span,
    /// What it is.
    pub kind: TypeKind<'a>,
}

/// What a [`Type`] is.
#[derive(Clone, Copy, Debug)]
pub enum TypeKind<'a> {
    /// `void`
    Void,
    /// `label`
    Label,
    /// `token`
    Token,
    /// `metadata`
    Metadata,
    /// `x86_amx`
    X86Amx,
    /// `x86_mmx`, which LLVM 20 and later read as `<1 x i64>`.
    X86Mmx,
    /// `i32`, with its width in bits.
    Integer(u32),
    /// `double` and its kin.
    Float(FloatKind),
    /// `ptr addrspace(1)` or `i8 addrspace(1)*`.
    Pointer {
        /// Zero unless it is written.
        address_space: AddressSpace,
        /// What a typed pointer points to.
        pointee: Option<&'a Type<'a>>,
    },
    /// `[4 x i8]`
    Array {
        /// The number of elements.
        length: u64,
        /// Their type.
        element: &'a Type<'a>,
    },
    /// `<4 x i8>` or `<vscale x 4 x i8>`.
    Vector {
        /// The least number of elements.
        length: u32,
        /// Whether it has `vscale`.
        scalable: bool,
        /// The type of the elements.
        element: &'a Type<'a>,
    },
    /// `{ i8, i32 }` or `<{ i8, i32 }>`.
    Struct {
        /// Whether it has no padding.
        packed: bool,
        /// The types of its fields.
        fields: &'a [Type<'a>],
    },
    /// `i32 (ptr, ...)`
    Function(&'a FunctionType<'a>),
    /// `%name` or `%7`.
    Named(Name<'a>),
    /// `target("name", i8, 7)`
    Target(&'a TargetType<'a>),
}

keywords! {
    /// A floating-point type.
    FloatKind {
        Double = "double",
        Float = "float",
        Half = "half",
        BFloat = "bfloat",
        X86Fp80 = "x86_fp80",
        Fp128 = "fp128",
        PpcFp128 = "ppc_fp128",
    }
}

impl FloatKind {
    /// The width in bits.
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 | Self::PpcFp128 => 128,
        }
    }
}

/// What stands in `addrspace(...)`. The data layout gives the number for a letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AddressSpace {
    /// A number below 2^24.
    Number(u32),
    /// `"A"`
    Alloca,
    /// `"G"`
    Global,
    /// `"P"`
    Program,
}

/// The type of a function.
#[derive(Clone, Copy, Debug)]
pub struct FunctionType<'a> {
    /// What it returns.
    pub result: Type<'a>,
    /// What it takes.
    pub parameters: &'a [Type<'a>],
    /// Whether `...` follows them.
    pub variadic: bool,
}

/// A target extension type.
#[derive(Clone, Copy, Debug)]
pub struct TargetType<'a> {
    /// Its name.
    pub name: Text<'a>,
    /// Its type parameters.
    pub types: &'a [Type<'a>],
    /// Its integer parameters.
    pub integers: &'a [u32],
}

impl<'a> Type<'a> {
    /// The type at the start of `text`. Its span tells where it ends.
    pub fn parse(text: &'a [u8], arena: &'a Bump) -> Result<Self, Error> {
        Ok(ty(Input::new(text, 0, arena))?.1)
    }

    /// Visits the types that are written directly inside this one, pointees included.
    pub fn for_each_child(&self, mut visit: impl FnMut(&'a Type<'a>)) {
        match self.kind {
            TypeKind::Pointer { pointee, .. } => pointee.into_iter().for_each(visit),
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => visit(element),
            TypeKind::Struct { fields, .. } => fields.iter().for_each(visit),
            TypeKind::Function(function) => {
                visit(&function.result);
                function.parameters.iter().for_each(visit);
            }
            TypeKind::Target(target) => target.types.iter().for_each(visit),
            _ => {}
        }
    }

    fn height(&self) -> usize {
        let mut height = 0;
        self.for_each_child(|child| height = height.max(child.height() + 1));
        height
    }
}

/// Whether a type, and not some other word, starts with `word`.
pub(super) fn starts_type(word: &[u8]) -> bool {
    is_type_word(word) || word == b"target"
}

/// `addrspace(<n>)`
#[inline]
pub(super) fn address_space(input: Input<'_>) -> Parsed<'_, AddressSpace> {
    preceded("addrspace", cut(parenthesized(space))).parse(input)
}

fn space(input: Input<'_>) -> Parsed<'_, AddressSpace> {
    let (rest, first) = token(input)?;
    match first.text {
        b"\"A\"" => Ok((rest, AddressSpace::Alloca)),
        b"\"G\"" => Ok((rest, AddressSpace::Global)),
        b"\"P\"" => Ok((rest, AddressSpace::Program)),
        _ => match unsigned32(input)? {
            (rest, number) if number < 1 << 24 => Ok((rest, AddressSpace::Number(number))),
            _ => input.invalid("an address space must fit 24 bits"),
        },
    }
}

/// `<type>`
pub(super) fn ty(input: Input<'_>) -> Parsed<'_, Type<'_>> {
    let (rest, kind) = match input.bytes() {
        [b'[', ..] => nested(array_type).parse(input),
        [b'{', ..] => nested(struct_type).parse(input),
        [b'<', ..] if starts_packed(input) => nested(packed_struct_type).parse(input),
        [b'<', ..] => nested(vector_type).parse(input),
        _ => simple_type(input),
    }?;
    let ty = Type { span: input.span_to(rest), kind };
    match rest.bytes() {
        [b'*' | b'(', ..] | [b'a', b'd', b'd', b'r', ..] => suffixes(ty, rest),
        _ => Ok((rest, ty)),
    }
}

/// Whether `<{` comes next.
pub(super) fn starts_packed(input: Input<'_>) -> bool {
    input.eat("<").is_some_and(|rest| rest.sees("{"))
}

/// A type that starts with a word or a name.
#[inline]
fn simple_type(input: Input<'_>) -> Parsed<'_, TypeKind<'_>> {
    let (rest, first) = likely_word(input)?;
    let kind = match (first.kind, first.text) {
        (Kind::Local, _) => TypeKind::Named(first.name()),
        (Kind::Word, b"ptr") => {
            return match opt(address_space).parse(rest)? {
                (rest, _) if rest.sees("*") => input.invalid("`ptr*` is not a type: write `ptr`"),
                (rest, space) => Ok((rest, pointer(space, None))),
            };
        }
        (Kind::Word, [b'i', width @ ..]) if is_type_word(first.text) => match decimal(width) {
            Some(bits @ 1..=0x80_0000) => TypeKind::Integer(bits as u32),
            _ => return input.invalid("an integer type has 1 to 2^23 bits"),
        },
        (Kind::Word, b"void") => TypeKind::Void,
        (Kind::Word, b"label") => TypeKind::Label,
        (Kind::Word, b"metadata") => TypeKind::Metadata,
        (Kind::Word, b"token") => TypeKind::Token,
        (Kind::Word, b"x86_amx") => TypeKind::X86Amx,
        (Kind::Word, b"x86_mmx") => TypeKind::X86Mmx,
        (Kind::Word, b"target") => return nested(target_type).parse(input),
        _ => match FloatKind::from_word(first.text) {
            Some(float) => TypeKind::Float(float),
            None => return input.expected("a type"),
        },
    };
    Ok((rest, kind))
}

fn pointer<'a>(space: Option<AddressSpace>, pointee: Option<&'a Type<'a>>) -> TypeKind<'a> {
    TypeKind::Pointer { address_space: space.unwrap_or(AddressSpace::Number(0)), pointee }
}

/// `[<length> x <type>]`
fn array_type(input: Input<'_>) -> Parsed<'_, TypeKind<'_>> {
    ("[", unsigned, "x", boxed(ty), "]")
        .map(|(_, length, _, element, _)| TypeKind::Array { length, element })
        .parse(input)
}

/// `< [vscale x] <length> x <type> >`
fn vector_type(input: Input<'_>) -> Parsed<'_, TypeKind<'_>> {
    let scalable = after("vscale", "x").map(|vscale| vscale.is_some());
    ("<", scalable, unsigned32, "x", boxed(ty), ">")
        .map(|(_, scalable, length, _, element, _)| TypeKind::Vector { length, scalable, element })
        .parse(input)
}

/// `{ <type>, ... }`
fn struct_type(input: Input<'_>) -> Parsed<'_, TypeKind<'_>> {
    list("{", ty, "}").map(|fields| TypeKind::Struct { packed: false, fields }).parse(input)
}

/// `<{ <type>, ... }>`
fn packed_struct_type(input: Input<'_>) -> Parsed<'_, TypeKind<'_>> {
    delimited("<", list("{", ty, "}"), ">")
        .map(|fields| TypeKind::Struct { packed: true, fields })
        .parse(input)
}

/// `target("name" (, <type>)* (, <n>)*)`
fn target_type(input: Input<'_>) -> Parsed<'_, TypeKind<'_>> {
    let types = repeated(preceded((",", not(digit)), cut(ty)));
    let target = ("target", "(", text, types, indices, ")")
        .map(|(_, _, name, types, integers, _)| TargetType { name, types, integers });
    boxed(target).map(TypeKind::Target).parse(input)
}

fn digit(input: Input<'_>) -> Parsed<'_, ()> {
    match input.bytes() {
        [b'0'..=b'9', ..] => Ok((input, ())),
        _ => input.expected("a number"),
    }
}

/// Wraps `ty` in each `*` and parameter list that follows it.
fn suffixes<'a>(mut ty: Type<'a>, mut input: Input<'a>) -> Parsed<'a, Type<'a>> {
    while input.sees("(") || input.sees("*") || input.sees("addrspace") {
        let (rest, kind) =
            if input.sees("(") { function_type(ty, input) } else { typed_pointer(ty, input) }?;
        ty = Type { span: ty.span.to(input.span_to(rest)), kind };
        // Suffixes nest with no recursion here, but whoever walks the type will recurse.
        input.has_room(ty.height())?;
        input = rest;
    }
    Ok((input, ty))
}

/// `(<type>, ...)` after the type of the result.
fn function_type<'a>(result: Type<'a>, input: Input<'a>) -> Parsed<'a, TypeKind<'a>> {
    let function = nested(variadic_list(ty)).map(|(parameters, variadic)| FunctionType {
        result,
        parameters,
        variadic,
    });
    boxed(function).map(TypeKind::Function).parse(input)
}

/// `[addrspace(<n>)] *` after the pointee.
fn typed_pointer<'a>(pointee: Type<'a>, input: Input<'a>) -> Parsed<'a, TypeKind<'a>> {
    terminated(opt(address_space), "*")
        .map(|space| pointer(space, Some(input.arena().alloc(pointee))))
        .parse(input)
}
