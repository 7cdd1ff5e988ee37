//! Attributes of functions, parameters and results.

use nom::Parser as _;
use nom::combinator::{cut, opt};
use nom::sequence::preceded;

use super::combinator::{after, boxed, either, parenthesized, repeated, when};
use super::input::{Input, Parsed};
use super::terminal::{Text, balanced, group_id, keyword, power_of_two, text, unsigned};
use super::types::{Type, ty};
use super::value::{Value, value};
use crate::Span;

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

/// Whether `word` names an attribute.
pub(crate) fn is_attribute(word: &[u8]) -> bool {
    describe(word).is_some()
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

/// `<attribute>*`
#[inline]
pub(super) fn attributes(input: Input<'_>) -> Parsed<'_, &[Attribute<'_>]> {
    // Most places have none, and the name or punctuation that follows shows it.
    match input.bytes() {
        [b'a'..=b'z' | b'"' | b'#', ..] => repeated(attribute).parse(input),
        _ => Ok((input, &[])),
    }
}

fn attribute(input: Input<'_>) -> Parsed<'_, Attribute<'_>> {
    let (rest, kind) = match input.bytes() {
        [b'#', b'0'..=b'9', ..] => group_id.map(AttributeKind::Group).parse(input),
        [b'"', ..] => string_attribute(input),
        _ => keyword_attribute(input),
    }?;
    Ok((rest, Attribute { span: input.span_to(rest), kind }))
}

/// `"key" [= "value"]`
fn string_attribute(input: Input<'_>) -> Parsed<'_, AttributeKind<'_>> {
    (boxed(text), after("=", boxed(text)))
        .map(|(key, value)| AttributeKind::String(key, value))
        .parse(input)
}

/// `<keyword> [<argument>]`
#[inline]
fn keyword_attribute(input: Input<'_>) -> Parsed<'_, AttributeKind<'_>> {
    let (rest, (word, shape)) = keyword(|word| Some((word, describe(word)?.0))).parse(input)?;
    cut(|input| argument(shape, input)).map(|value| AttributeKind::Keyword(word, value)).parse(rest)
}

#[inline]
fn argument(shape: Shape, input: Input<'_>) -> Parsed<'_, AttributeValue<'_>> {
    match shape {
        Shape::Bare => Ok((input, AttributeValue::None)),
        Shape::Alignment => {
            either("(", parenthesized(power_of_two), preceded(opt("="), power_of_two))
                .map(AttributeValue::Integer)
                .parse(input)
        }
        Shape::Integer => parenthesized(unsigned).map(AttributeValue::Integer).parse(input),
        Shape::Type => parenthesized(boxed(ty)).map(AttributeValue::Type).parse(input),
        Shape::Range => range(input),
        Shape::Other => balanced.map(AttributeValue::Other).parse(input),
        Shape::OptionalOther => when("(", balanced)
            .map(|text| text.map_or(AttributeValue::None, AttributeValue::Other))
            .parse(input),
    }
}

/// `(<type> <low>, <high>)`
fn range(input: Input<'_>) -> Parsed<'_, AttributeValue<'_>> {
    let bounds = (value, ",", value).map(|(low, _, high)| [low, high]);
    parenthesized((boxed(ty), boxed(bounds)))
        .map(|(ty, bounds)| AttributeValue::Range(ty, bounds))
        .parse(input)
}
