//! The head of a function.

use memchr::memmem;
use nom::Parser as _;
use nom::combinator::{cond, opt, peek};

use super::attribute::{Attribute, AttributeKind, AttributeValue, attributes};
use super::body::{LocalId, Numbering};
use super::call::{Convention, convention};
use super::combinator::{after, boxed, spanned, variadic_list, when};
use super::global::{Symbol, comdat_use, symbol};
use super::input::{Input, Parsed};
use super::metadata::head_attachments;
use super::terminal::{Alignment, Ident, Text, alignment, global, keyword, local, text};
use super::types::{Type, address_space, ty};
use super::value::{Operand, operand};
use crate::keyword::UnnamedAddr;
use crate::lex::{comment, skip_trivia, string};
use crate::limits::MAX_NESTING;
use crate::{Span, scan};

/// A `declare`, or a `define` without its blocks.
#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    /// Its name and properties.
    pub symbol: Symbol<'a>,
    /// The calling convention.
    pub convention: Option<Convention<'a>>,
    /// The attributes of the result.
    pub return_attributes: &'a [Attribute<'a>],
    /// The type of the result.
    pub result: Type<'a>,
    /// The parameters.
    pub parameters: &'a [Parameter<'a>],
    /// The parameters with their parentheses.
    pub parameter_list: Span,
    /// Whether `...` ends them.
    pub variadic: bool,
    /// The function attributes.
    pub attributes: &'a [Attribute<'a>],
    /// The name of its garbage collector.
    pub gc: Option<Text<'a>>,
    /// Its prefix data.
    pub prefix: Option<&'a Operand<'a>>,
    /// Its prologue data.
    pub prologue: Option<&'a Operand<'a>>,
    /// Its personality function.
    pub personality: Option<&'a Operand<'a>>,
    /// From `define` or `declare` to the last token before any `{`.
    pub head: Span,
    /// The body with its braces, for [`Body::parse`](super::Body::parse). None for a declaration.
    pub body: Option<Span>,
}

/// One parameter of a function.
#[derive(Clone, Copy, Debug)]
pub struct Parameter<'a> {
    /// Its type, attributes and name.
    pub span: Span,
    /// Its type.
    pub ty: Type<'a>,
    /// Its attributes.
    pub attributes: &'a [Attribute<'a>],
    /// Its name, if one is written.
    pub name: Option<Ident<'a>>,
    /// Its name or number.
    pub id: LocalId<'a>,
}

/// `define <header> <attachment>* { ... }`
pub(super) fn definition(input: Input<'_>) -> Parsed<'_, Function<'_>> {
    let (rest, (_, mut function, attachments)) =
        ("define", header, head_attachments).parse(input)?;
    let symbol = &mut function.symbol;
    // Some producers put the comdat last. The linker moves it, and the verifier reports it.
    let may_follow = symbol.comdat.is_none() && !attachments.is_empty();
    let (open, (comdat, _)) =
        (cond(may_follow, opt(comdat_use(symbol.name))), peek("{")).parse(rest)?;
    symbol.comdat = comdat.unwrap_or(symbol.comdat);
    symbol.attachments = attachments;
    let rest = open.advance(after_body(open.bytes()));
    Ok((rest, Function { head: input.span_to(open), body: Some(open.span_to(rest)), ..function }))
}

/// `declare <attachment>* <header>`
pub(super) fn declaration(input: Input<'_>) -> Parsed<'_, Function<'_>> {
    spanned(("declare", head_attachments, header))
        .map(|(head, (_, attachments, function))| Function {
            symbol: Symbol { attachments, ..function.symbol },
            head,
            ..function
        })
        .parse(input)
}

/// ```text
/// <symbol> [<cconv>] <attribute>* <type> @name(<parameters>)
/// [<unnamed_addr>] [addrspace(<n>)] <attribute>*
/// [section "name"] [partition "name"] [comdat [($name)]] [align <n>]
/// [gc "name"] [prefix <operand>] [prologue <operand>] [personality <operand>]
/// ```
fn header(input: Input<'_>) -> Parsed<'_, Function<'_>> {
    let (rest, (symbol, convention, return_attributes, result, name)) =
        (symbol, opt(convention), attributes, ty, global).parse(input)?;
    let (rest, (parameter_list, (parameters, variadic))) = spanned(parameters).parse(rest)?;
    let (rest, (unnamed_addr, address_space, attributes)) =
        (opt(keyword(UnnamedAddr::from_word)), opt(address_space), attributes).parse(rest)?;
    let (rest, (section, partition, comdat, align)) =
        (after("section", text), after("partition", text), opt(comdat_use(name)), opt(alignment))
            .parse(rest)?;
    let constant = |word| after(word, boxed(operand));
    let (rest, (gc, prefix, prologue, personality)) =
        (after("gc", text), constant("prefix"), constant("prologue"), constant("personality"))
            .parse(rest)?;
    let align = align.or_else(|| attributes.iter().find_map(alignment_attribute));
    let function = Function {
        symbol: Symbol {
            name,
            unnamed_addr,
            address_space,
            section,
            partition,
            comdat,
            align,
            ..symbol
        },
        convention,
        return_attributes,
        result,
        parameters,
        parameter_list,
        variadic,
        attributes,
        gc,
        prefix,
        prologue,
        personality,
        head: input.span_to(rest),
        body: None,
    };
    Ok((rest, function))
}

/// `(<type> <attribute>* [%name], ...)`
fn parameters(input: Input<'_>) -> Parsed<'_, (&[Parameter<'_>], bool)> {
    let mut numbering = Numbering::default();
    let parameter =
        spanned((ty, attributes, when("%", local))).map(|(span, (ty, attributes, name))| {
            Parameter { span, ty, attributes, name, id: numbering.define(name) }
        });
    variadic_list(parameter).parse(input)
}

fn alignment_attribute(attribute: &Attribute<'_>) -> Option<Alignment> {
    match attribute.kind {
        AttributeKind::Keyword(b"align", AttributeValue::Integer(bytes)) => {
            Some(Alignment { span: attribute.span, bytes })
        }
        _ => None,
    }
}

/// What follows the `}` that closes a body. If the braces do not balance, the body is taken to
/// end before the next `define`, and parsing it finds the fault.
fn after_body(braced: &[u8]) -> &[u8] {
    // The scanner is faster, but would read all that follows each body that is never closed.
    const WINDOW: usize = 64 << 10;
    if let Ok((_, whole)) = scan::group(&braced[..braced.len().min(WINDOW)]) {
        return &braced[whole.len()..];
    }
    let body = &braced[1..];
    let (mut rest, mut depth) = (body, 1);
    while let Some(at) = next_structural(rest).filter(|_| depth <= MAX_NESTING + 1) {
        let found = &rest[at..];
        rest = match found[0] {
            b'}' if depth == 1 => return &found[1..],
            b'"' => string(found).map_or(&[], |(rest, _)| rest),
            b';' | b'/' => comment(found).map_or(&[], |(rest, _)| rest),
            brace => {
                depth = if brace == b'{' { depth + 1 } else { depth - 1 };
                &found[1..]
            }
        };
    }
    let next = memmem::find(body, b"\ndefine ").unwrap_or(body.len());
    let close = memmem::find(&body[..next], b"\n}").map_or(next, |at| at + 2);
    if skip_trivia(&body[close..]).is_empty() { &body[body.len()..] } else { &body[close..] }
}

/// The offset of the next brace, quote or start of a comment.
fn next_structural(text: &[u8]) -> Option<usize> {
    let is_structural = |b: u8| (b == b'{') | (b == b'}') | (b == b'"') | (b == b';') | (b == b'/');
    // With no early exit inside a chunk, the compiler tests its bytes all at once.
    let is_plain = |chunk: &&[u8]| !chunk.iter().fold(false, |any, &b| any | is_structural(b));
    let start = text.chunks_exact(16).take_while(is_plain).count() * 16;
    text[start..].iter().position(|&byte| is_structural(byte)).map(|at| start + at)
}
