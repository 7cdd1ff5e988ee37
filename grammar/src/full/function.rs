//! The head of a function.

use memchr::memmem;

use super::attribute::{Attribute, AttributeKind, AttributeValue};
use super::body::{LocalId, Numbering};
use super::call::Convention;
use super::global::Symbol;
use super::metadata::Attachment;
use super::parser::{Alignment, Ident, Parser, Text, after_word, eat, keyword, punct};
use super::types::{Type, address_space};
use super::value::Operand;
use crate::keyword::UnnamedAddr;
use crate::lex::{comment, skip_trivia, string};
use crate::limits::MAX_NESTING;
use crate::{Parsed, Span, scan};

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

impl<'a> Parser<'a> {
    /// The function at `start`, where `input` follows its `define` or `declare`.
    pub(super) fn function(
        self,
        defined: bool,
        start: &'a [u8],
        input: &'a [u8],
    ) -> Parsed<'a, &'a Function<'a>> {
        let (rest, leading) =
            if defined { (input, &[][..]) } else { self.head_attachments(input)? };
        let (rest, mut symbol) = self.symbol(rest);
        symbol.attachments = leading;
        let (rest, convention) = self.convention(rest)?;
        let (rest, return_attributes) = self.attributes(rest)?;
        let (mut open, result) = self.ty(rest)?;
        (open, symbol.name) = self.global(open)?;
        let mut numbering = Numbering::default();
        let (mut rest, (parameters, variadic)) =
            self.parameter_list(|parser, i| parser.parameter(&mut numbering, i), open)?;
        let parameter_list = self.span(open, rest);
        (rest, symbol.unnamed_addr) = keyword(UnnamedAddr::from_word, rest);
        (rest, symbol.address_space) = address_space(rest)?;
        let (mut rest, attributes) = self.attributes(rest)?;
        (rest, symbol.section) = after_word("section", |i| self.text(i), rest)?;
        (rest, symbol.partition) = after_word("partition", |i| self.text(i), rest)?;
        (rest, symbol.comdat) = self.comdat_use(symbol.name.name, rest)?;
        (rest, symbol.align) = self.alignment(rest)?;
        symbol.align = symbol.align.or_else(|| attributes.iter().find_map(alignment_attribute));
        let (rest, gc) = after_word("gc", |i| self.text(i), rest)?;
        let (rest, prefix) = after_word("prefix", |i| self.boxed_operand(i), rest)?;
        let (rest, prologue) = after_word("prologue", |i| self.boxed_operand(i), rest)?;
        let (mut rest, personality) = after_word("personality", |i| self.boxed_operand(i), rest)?;
        if defined {
            (rest, symbol.attachments) = self.head_attachments(rest)?;
            // Some producers put it here. The linker moves it, and the verifier reports it.
            if symbol.comdat.is_none() && !symbol.attachments.is_empty() {
                (rest, symbol.comdat) = self.comdat_use(symbol.name.name, rest)?;
            }
        }
        let head = self.span(start, rest);
        let end =
            if defined { punct(b'{')(rest).map(|_| after_body(skip_trivia(rest)))? } else { rest };
        let body = defined.then(|| self.span(rest, end));
        let function = Function {
            symbol,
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
            head,
            body,
        };
        Ok((end, self.alloc(function)))
    }

    fn parameter(self, numbering: &mut Numbering, input: &'a [u8]) -> Parsed<'a, Parameter<'a>> {
        let (rest, ty) = self.ty(input)?;
        let (rest, attributes) = self.attributes(rest)?;
        let (rest, name) = match eat(b'%', rest) {
            Some(_) => self.local(rest).map(|(rest, name)| (rest, Some(name)))?,
            None => (rest, None),
        };
        let id = numbering.define(name);
        Ok((rest, Parameter { span: self.span(input, rest), ty, attributes, name, id }))
    }

    fn head_attachments(self, input: &'a [u8]) -> Parsed<'a, &'a [Attachment<'a>]> {
        let next = |input| match eat(b'!', input) {
            Some(_) => self.attachment(input, input).map(|(rest, one)| (rest, Some(one))),
            None => Ok((input, None)),
        };
        self.repeated(next, input)
    }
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
