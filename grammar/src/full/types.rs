//! Types.

use bumpalo::Bump;
use nom::Parser as _;
use nom::sequence::terminated;

use super::parser::{
    Parser, Text, after_word, eat, eat_word, expected, invalid, parenthesized, punct, unsigned,
    unsigned32, word,
};
use crate::keyword::keywords;
use crate::lex::{self, Kind, Token, is_type_word, skip_trivia, token};
use crate::name::decimal;
use crate::{Error, Name, Parsed, Span};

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
        Ok(Parser::new(text, arena).ty(text)?.1)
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

/// `addrspace(N)`, if that comes next.
#[inline]
pub(super) fn address_space(input: &[u8]) -> Parsed<'_, Option<AddressSpace>> {
    fn inner(input: &[u8]) -> Parsed<'_, AddressSpace> {
        let (rest, token) = token(input)?;
        match token.text {
            b"\"A\"" => Ok((rest, AddressSpace::Alloca)),
            b"\"G\"" => Ok((rest, AddressSpace::Global)),
            b"\"P\"" => Ok((rest, AddressSpace::Program)),
            _ => match unsigned32(input)? {
                (rest, number) if number < 1 << 24 => Ok((rest, AddressSpace::Number(number))),
                _ => invalid("an address space must fit 24 bits", input),
            },
        }
    }
    after_word("addrspace", |rest| parenthesized(inner, rest), input)
}

impl<'a> Parser<'a> {
    pub(super) fn ty(self, input: &'a [u8]) -> Parsed<'a, Type<'a>> {
        let input = skip_trivia(input);
        let (rest, kind) = match input {
            [b'[', rest @ ..] => self.deeper(input)?.array_type(rest),
            [b'{', rest @ ..] => self.deeper(input)?.struct_type(false, rest),
            [b'<', rest @ ..] => match eat(b'{', rest) {
                Some(rest) => self.deeper(input)?.struct_type(true, rest),
                None => self.deeper(input)?.vector_type(rest),
            },
            _ => self.simple_type(input),
        }?;
        let ty = Type { span: Span::new(self.offset(input), self.offset(rest)), kind };
        match skip_trivia(rest) {
            [b'*' | b'(', ..] | [b'a', b'd', b'd', b'r', ..] => self.type_suffixes(ty, rest),
            _ => Ok((rest, ty)),
        }
    }

    pub(super) fn boxed_type(self, input: &'a [u8]) -> Parsed<'a, &'a Type<'a>> {
        self.ty(input).map(|(rest, ty)| (rest, self.alloc(ty)))
    }

    #[inline]
    fn simple_type(self, input: &'a [u8]) -> Parsed<'a, TypeKind<'a>> {
        let (rest, token) = match lex::word(input) {
            Some((rest, text)) => (rest, Token { kind: Kind::Word, text }),
            None => token(input)?,
        };
        let kind = match (token.kind, token.text) {
            (Kind::Local, _) => TypeKind::Named(token.name()),
            (Kind::Word, b"ptr") => {
                let (rest, space) = address_space(rest)?;
                if eat(b'*', rest).is_some() {
                    return invalid("`ptr*` is not a type: write `ptr`", input);
                }
                let address_space = space.unwrap_or(AddressSpace::Number(0));
                return Ok((rest, TypeKind::Pointer { address_space, pointee: None }));
            }
            (Kind::Word, [b'i', width @ ..]) if is_type_word(token.text) => match decimal(width) {
                Some(bits @ 1..=0x80_0000) => TypeKind::Integer(bits as u32),
                _ => return invalid("an integer type has 1 to 2^23 bits", input),
            },
            (Kind::Word, b"void") => TypeKind::Void,
            (Kind::Word, b"label") => TypeKind::Label,
            (Kind::Word, b"metadata") => TypeKind::Metadata,
            (Kind::Word, b"token") => TypeKind::Token,
            (Kind::Word, b"x86_amx") => TypeKind::X86Amx,
            (Kind::Word, b"x86_mmx") => TypeKind::X86Mmx,
            (Kind::Word, b"target") => return self.deeper(input)?.target_type(rest),
            _ => match FloatKind::from_word(token.text) {
                Some(float) => TypeKind::Float(float),
                None => return expected("a type", input),
            },
        };
        Ok((rest, kind))
    }

    fn array_type(self, input: &'a [u8]) -> Parsed<'a, TypeKind<'a>> {
        let (rest, length) = terminated(unsigned, word("`x`")).parse(input)?;
        let (rest, element) = self.boxed_type(rest)?;
        Ok((punct(b']')(rest)?.0, TypeKind::Array { length, element }))
    }

    fn vector_type(self, input: &'a [u8]) -> Parsed<'a, TypeKind<'a>> {
        let (rest, vscale) = after_word("vscale", word("`x`"), input)?;
        let (rest, length) = terminated(unsigned32, word("`x`")).parse(rest)?;
        let (rest, element) = self.boxed_type(rest)?;
        Ok((punct(b'>')(rest)?.0, TypeKind::Vector { length, scalable: vscale.is_some(), element }))
    }

    fn struct_type(self, packed: bool, input: &'a [u8]) -> Parsed<'a, TypeKind<'a>> {
        let (rest, fields) = self.list(b'}', |i| self.ty(i), input)?;
        let rest = if packed { punct(b'>')(rest)?.0 } else { rest };
        Ok((rest, TypeKind::Struct { packed, fields }))
    }

    fn target_type(self, input: &'a [u8]) -> Parsed<'a, TypeKind<'a>> {
        let (rest, name) = self.text(punct(b'(')(input)?.0)?;
        let is_number = |i: &[u8]| skip_trivia(i).first().is_some_and(u8::is_ascii_digit);
        let ty = |i| match eat(b',', i) {
            Some(i) if !is_number(i) => self.ty(i).map(|(rest, ty)| (rest, Some(ty))),
            _ => Ok((i, None)),
        };
        let (rest, types) = self.repeated(ty, rest)?;
        let (rest, integers) = self.indices(rest)?;
        Ok((
            punct(b')')(rest)?.0,
            TypeKind::Target(self.alloc(TargetType { name, types, integers })),
        ))
    }

    /// Wraps `ty` in each `*` and parameter list that follows it.
    fn type_suffixes(self, mut ty: Type<'a>, mut input: &'a [u8]) -> Parsed<'a, Type<'a>> {
        loop {
            let (rest, kind) = if eat(b'(', input).is_some() {
                let (rest, (parameters, variadic)) =
                    self.deeper(input)?.parameter_list(|p, i| p.ty(i), input)?;
                let function = FunctionType { result: ty, parameters, variadic };
                (rest, TypeKind::Function(self.alloc(function)))
            } else if eat(b'*', input).or_else(|| eat_word("addrspace", input)).is_some() {
                let (rest, space) = terminated(address_space, punct(b'*')).parse(input)?;
                let address_space = space.unwrap_or(AddressSpace::Number(0));
                (rest, TypeKind::Pointer { address_space, pointee: Some(self.alloc(ty)) })
            } else {
                return Ok((input, ty));
            };
            ty = Type { span: Span::new(ty.span.start(), self.offset(rest)), kind };
            // Suffixes nest with no recursion here, but whoever walks the type will recurse.
            self.has_room(ty.height(), input)?;
            input = rest;
        }
    }

    /// Items in parentheses, and whether `...` ends them.
    pub(super) fn parameter_list<T>(
        self,
        mut item: impl FnMut(Self, &'a [u8]) -> Parsed<'a, T>,
        input: &'a [u8],
    ) -> Parsed<'a, (&'a [T], bool)> {
        let (mut rest, ()) = punct(b'(')(input)?;
        let mut items = bumpalo::collections::Vec::new_in(self.arena);
        let mut more = eat(b')', rest).is_none();
        while more {
            if let Some(rest) = skip_trivia(rest).strip_prefix(b"...") {
                return Ok((punct(b')')(rest)?.0, (items.into_bump_slice(), true)));
            }
            let (after, next) = item(self, rest)?;
            items.push(next);
            (rest, more) = eat(b',', after).map_or((after, false), |rest| (rest, true));
        }
        Ok((punct(b')')(rest)?.0, (items.into_bump_slice(), false)))
    }
}
