//! `llvm.dbg.*` calls and `#dbg_*` records, which say the same things in two forms.

use std::borrow::Cow;

use nom::Parser;
use nom::combinator::verify;
use nom::multi::many0_count;

use super::atom::{self, attached_node, group, of_kind, punct};
use super::parts;
use crate::full::Opcode;
use crate::lex::{self, Kind, Token};
use crate::{Parsed, Span};

/// One call or record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DebugCall<'a> {
    /// All of it, with a call's attachments.
    pub span: Span,
    /// `value`, `declare` and so on.
    pub kind: Cow<'a, [u8]>,
    /// Its operands, without the keyword `metadata`.
    pub operands: Vec<&'a [u8]>,
    /// Its debug location.
    pub location: Option<&'a [u8]>,
}

/// The records in `function`.
pub fn records(function: &[u8]) -> impl Iterator<Item = DebugCall<'_>> {
    lex::all_tokens(function).filter(|token| token.kind == Kind::DebugRecord).filter_map(|token| {
        let start = Span::of(function, token.text);
        let (_, parentheses) = group(b'(').parse(&function[start.end()..]).ok()?;
        let mut operands: Vec<_> = parts::items(parentheses).collect();
        let (location, kind) = (operands.pop(), token.text[b"#dbg_".len()..].into());
        Some(DebugCall {
            span: start.to(Span::of(function, parentheses)),
            kind,
            operands,
            location,
        })
    })
}

/// The calls of `llvm.dbg.*` in `function`.
pub fn calls(function: &[u8]) -> impl Iterator<Item = DebugCall<'_>> {
    let (mut previous, mut start) = (None::<Token<'_>>, 0);
    lex::all_tokens(function).filter_map(move |token| {
        let marker = previous.replace(token).filter(is_tail_marker);
        if token.is_word("call") {
            start = Span::of(function, marker.unwrap_or(token).text).start();
        }
        let name = Some(token).filter(|token| token.kind == Kind::Global)?.name().bytes();
        let kind = name.strip_prefix(b"llvm.dbg.")?.split(|&byte| byte == b'.').next()?;
        let after_callee = &function[Span::of(function, token.text).end()..];
        let (rest, (operands, location)) = call_tail(after_callee).ok()?;
        let span = Span::new(start, function.len() - rest.len());
        Some(DebugCall { span, kind: kind.to_vec().into(), operands, location })
    })
}

type Tail<'a> = (Vec<&'a [u8]>, Option<&'a [u8]>);

/// The operands and the location in what follows a callee.
fn call_tail(input: &[u8]) -> Parsed<'_, Tail<'_>> {
    let attribute = verify(atom::atom, |atom: &Token<'_>| match atom.kind {
        Kind::Word => Opcode::from_word(atom.text).is_none() && !is_tail_marker(atom),
        kind => matches!(kind, Kind::AttributeGroup | Kind::String | Kind::Punct(b'(' | b'=')),
    });
    let (mut rest, (parentheses, _)) = (group(b'('), many0_count(attribute)).parse(input)?;
    let mut location = None;
    while let Ok((node, (_, name))) =
        (punct(b','), of_kind(Kind::MetadataName, "an attachment")).parse(rest)
    {
        rest = attached_node(node)?.0;
        location = location.or((name.text == b"!dbg").then(|| atom::consumed(node, rest)));
    }
    let operands = parts::items(parentheses)
        .map(|item| lex::skip_trivia(item.strip_prefix(b"metadata").unwrap_or(item)));
    Ok((rest, (operands.collect(), location)))
}

fn is_tail_marker(token: &Token<'_>) -> bool {
    token.kind == Kind::Word && matches!(token.text, b"tail" | b"musttail" | b"notail")
}
