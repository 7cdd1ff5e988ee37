//! Attributes of functions, parameters and results.

use nom::Parser as _;
use nom::sequence::{preceded, separated_pair};

use super::parser::{
    Parser, Text, balanced, eat, id, keyword, of_kind, parenthesized, power_of_two, punct, unsigned,
};
use super::types::Type;
use super::value::Value;
use crate::lex::{Kind, skip_trivia};
use crate::{Parsed, Span};

/// One attribute, or a reference to a group of them.
#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    /// Where it is, with its argument.
    pub span: Span,
    /// What it is.
    pub kind: AttributeKind<'a>,
}

/// What an [`Attribute`] is.
#[derive(Clone, Copy, Debug)]
pub enum AttributeKind<'a> {
    /// One that LLVM defines: its keyword, and its argument.
    Keyword(&'a [u8], AttributeValue<'a>),
    /// `"key"` or `"key"="value"`.
    String(&'a Text<'a>, Option<&'a Text<'a>>),
    /// `#7`
    Group(u32),
}

/// The argument of a keyword attribute.
#[derive(Clone, Copy, Debug)]
pub enum AttributeValue<'a> {
    /// It has none.
    None,
    /// As in `align 8` or `dereferenceable(8)`.
    Integer(u64),
    /// As in `byval(%pair)`.
    Type(&'a Type<'a>),
    /// The type and the bounds in `range(i8 0, 2)`.
    Range(&'a Type<'a>, &'a [Value<'a>; 2]),
    /// The text in the parentheses of any other, such as `memory(argmem: read)`.
    Other(&'a [u8]),
}

impl<'a> Attribute<'a> {
    /// The keyword, unless it is a string or a group.
    pub fn keyword(&self) -> Option<&'a [u8]> {
        match self.kind {
            AttributeKind::Keyword(word, _) => Some(word),
            _ => None,
        }
    }

    /// Whether its keyword is `word`.
    pub fn is(&self, word: &str) -> bool {
        self.keyword() == Some(word.as_bytes())
    }

    /// Where LLVM allows it.
    pub fn positions(&self) -> Positions {
        match self.kind {
            AttributeKind::Keyword(word, _) => describe(word).map_or(ANY, |(_, found)| found),
            AttributeKind::String(..) => ANY,
            AttributeKind::Group(_) => FUNCTION,
        }
    }
}

/// The places where an attribute may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Positions {
    /// On a function or a call.
    pub function: bool,
    /// On a parameter or an argument.
    pub parameter: bool,
    /// On a result.
    pub result: bool,
}

const ANY: Positions = Positions { function: true, parameter: true, result: true };
const FUNCTION: Positions = Positions { parameter: false, result: false, ..ANY };
const PARAMETER: Positions = Positions { function: false, result: false, ..ANY };
const VALUE: Positions = Positions { function: false, ..ANY };
const NOT_RESULT: Positions = Positions { result: false, ..ANY };

/// How an attribute's argument is written.
#[derive(Clone, Copy)]
enum Shape {
    Bare,
    Alignment,
    Integer,
    Type,
    Range,
    Other,
    OptionalOther,
}

#[rustfmt::skip]
fn describe(word: &[u8]) -> Option<(Shape, Positions)> {
    Some(match word {
        b"align" => (Shape::Alignment, VALUE),
        b"alignstack" => (Shape::Alignment, ANY),
        b"dereferenceable" | b"dereferenceable_or_null" => (Shape::Integer, VALUE),
        b"byval" | b"byref" | b"sret" | b"inalloca" | b"elementtype" => (Shape::Type, PARAMETER),
        b"preallocated" => (Shape::Type, NOT_RESULT),
        b"range" => (Shape::Range, VALUE),
        b"nofpclass" => (Shape::Other, VALUE),
        b"captures" | b"initializes" => (Shape::Other, PARAMETER),
        b"memory" | b"allockind" | b"allocsize" | b"vscale_range" => (Shape::Other, FUNCTION),
        b"uwtable" => (Shape::OptionalOther, FUNCTION),
        b"noundef" | b"nonnull" | b"noalias" | b"signext" | b"zeroext" | b"noext" | b"inreg" => {
            (Shape::Bare, VALUE)
        }
        b"nofree" | b"readnone" | b"readonly" | b"writeonly" => (Shape::Bare, NOT_RESULT),
        b"allocalign" | b"allocptr" | b"dead_on_return" | b"dead_on_unwind" | b"immarg" | b"nest"
        | b"nocapture" | b"returned" | b"swiftasync" | b"swifterror" | b"swiftself"
        | b"writable" => (Shape::Bare, PARAMETER),
        b"alwaysinline" | b"argmemonly" | b"builtin" | b"cold" | b"convergent" | b"coro_elide_safe"
        | b"coro_only_destroy_when_complete" | b"disable_sanitizer_instrumentation"
        | b"fn_ret_thunk_extern" | b"hot" | b"hybrid_patchable" | b"inaccessiblememonly"
        | b"inaccessiblemem_or_argmemonly" | b"inlinehint" | b"jumptable" | b"minsize"
        | b"mustprogress" | b"naked" | b"nobuiltin" | b"nocallback" | b"nocf_check"
        | b"nocreateundeforpoison" | b"nodivergencesource" | b"noduplicate" | b"noimplicitfloat"
        | b"noinline" | b"nomerge" | b"nonlazybind" | b"noprofile" | b"norecurse" | b"noredzone"
        | b"noreturn" | b"nosanitize_bounds" | b"nosanitize_coverage" | b"nosync" | b"nounwind"
        | b"null_pointer_is_valid" | b"optdebug" | b"optforfuzzing" | b"optnone" | b"optsize"
        | b"presplitcoroutine" | b"returns_twice" | b"safestack" | b"sanitize_address"
        | b"sanitize_alloc_token" | b"sanitize_hwaddress" | b"sanitize_memory" | b"sanitize_memtag"
        | b"sanitize_numerical_stability" | b"sanitize_realtime" | b"sanitize_realtime_blocking"
        | b"sanitize_thread" | b"sanitize_type" | b"shadowcallstack" | b"skipprofile"
        | b"speculatable" | b"speculative_load_hardening" | b"ssp" | b"sspreq" | b"sspstrong"
        | b"strictfp" | b"willreturn" => (Shape::Bare, FUNCTION),
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    /// Any number of attributes.
    #[inline]
    pub(super) fn attributes(self, input: &'a [u8]) -> Parsed<'a, &'a [Attribute<'a>]> {
        self.repeated(|i| self.attribute(i), input)
    }

    fn attribute(self, input: &'a [u8]) -> Parsed<'a, Option<Attribute<'a>>> {
        let start = skip_trivia(input);
        let (rest, kind) = match start {
            [b'#', b'0'..=b'9', ..] => {
                let (rest, group) = of_kind(Kind::AttributeGroup, "an attribute group", start)?;
                (rest, AttributeKind::Group(id(group, start)?))
            }
            [b'"', ..] => {
                // A quoted label may follow a call.
                let Ok((rest, key)) = self.text(start) else { return Ok((input, None)) };
                let (rest, value) = match eat(b'=', rest) {
                    Some(rest) => self.text(rest).map(|(rest, v)| (rest, Some(self.alloc(v))))?,
                    None => (rest, None),
                };
                (rest, AttributeKind::String(self.alloc(key), value))
            }
            _ => match keyword(|word| describe(word).map(|(shape, _)| (word, shape)), start) {
                (rest, Some((word, shape))) => {
                    let (rest, value) = self.attribute_value(shape, rest)?;
                    (rest, AttributeKind::Keyword(word, value))
                }
                _ => return Ok((input, None)),
            },
        };
        Ok((rest, Some(Attribute { span: self.span(start, rest), kind })))
    }

    fn attribute_value(self, shape: Shape, input: &'a [u8]) -> Parsed<'a, AttributeValue<'a>> {
        let integer = |(rest, number)| (rest, AttributeValue::Integer(number));
        match shape {
            Shape::Bare => Ok((input, AttributeValue::None)),
            Shape::Alignment => match skip_trivia(input) {
                [b'(', ..] => parenthesized(power_of_two, input).map(integer),
                [b'=', rest @ ..] | rest => power_of_two(rest).map(integer),
            },
            Shape::Integer => parenthesized(unsigned, input).map(integer),
            Shape::Type => parenthesized(|i| self.boxed_type(i), input)
                .map(|(rest, ty)| (rest, AttributeValue::Type(ty))),
            Shape::Range => {
                let (rest, ty) = preceded(punct(b'('), |i| self.boxed_type(i)).parse(input)?;
                let (rest, (low, high)) =
                    separated_pair(|i| self.value(i), punct(b','), |i| self.value(i))
                        .parse(rest)?;
                Ok((punct(b')')(rest)?.0, AttributeValue::Range(ty, self.alloc([low, high]))))
            }
            Shape::OptionalOther if eat(b'(', input).is_none() => Ok((input, AttributeValue::None)),
            Shape::Other | Shape::OptionalOther => {
                balanced(input).map(|(rest, text)| (rest, AttributeValue::Other(text)))
            }
        }
    }
}
