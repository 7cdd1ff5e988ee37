//! `define` and `declare`.

use nom::Parser;

use super::atom::{self, Words, atom, attached_node, group, of_kind};
use super::{Global, GlobalKind, calls};
use crate::lex::{self, Kind};
use crate::scan::Marks;
use crate::{Parsed, Problem, Span};

/// What follows `define` or `declare`, up to any body.
pub(super) fn head<'a>(
    text: &'a [u8],
    is_definition: bool,
    mut input: &'a [u8],
) -> Parsed<'a, Global> {
    while !is_definition && atom::comes_next(input, b'!') {
        input = (of_kind(Kind::MetadataName, "an attachment"), attached_node).parse(input)?.0;
    }
    let mut function = Global::new(GlobalKind::Function);
    let (rest, (returns, name)) = through_name(function.prefix(text, input).rest)?;
    let (rest, parameters) = group(b'(').parse(rest)?;
    function.ty = Span::of(text, returns);
    function.name = Span::of(text, name);
    function.parameters = Span::of(text, parameters);
    let mut words = Words::of(rest);
    function.address(text, &mut words)?;
    let (rest, ()) = tail(text, &mut function, is_definition, words.rest)?;
    Ok((rest, function))
}

/// What follows `define`.
pub(super) fn definition<'a>(
    text: &'a [u8],
    input: &'a [u8],
    marks: Option<&mut Marks>,
) -> Parsed<'a, Global> {
    let (rest, function) = head(text, true, input)?;
    let (rest, braces) = body(text, rest, marks).map_err(|error| {
        error.map(|mut error| {
            if let Problem::Unclosed(what) = &mut error.problem {
                *what = "function body";
            }
            error
        })
    })?;
    Ok((rest, Global { value: Span::of(text, braces), ..function }))
}

fn body<'a>(text: &'a [u8], input: &'a [u8], marks: Option<&mut Marks>) -> Parsed<'a, &'a [u8]> {
    let Some(marks) = marks.filter(|_| atom::comes_next(input, b'{')) else {
        return group(b'{').parse(input);
    };
    let start = text.len() - lex::skip_trivia(input).len();
    let end = marks.body(text, start).map_err(nom::Err::Error)?;
    Ok((&text[end..], &text[start..end]))
}

/// What stands before the name, and the name.
fn through_name(input: &[u8]) -> Parsed<'_, (&[u8], &[u8])> {
    let mut rest = input;
    loop {
        let here = lex::skip_trivia(rest);
        let (after, next) = atom(here)?;
        rest = match next.kind {
            Kind::Global if rest.len() < input.len() => {
                return Ok((after, (atom::consumed(input, rest), next.text)));
            }
            Kind::Global => return Err(Problem::Expected("a return type").at(here)),
            Kind::Word if !atom::starts_entity(next, after) => after,
            Kind::String => atom::attribute_value(after)?.0,
            Kind::Local | Kind::Integer | Kind::Punct(b'*' | b'(' | b'{' | b'[' | b'<') => after,
            _ => return Err(Problem::Expected("the function's name").at(here)),
        };
    }
}

/// Attributes and clauses, up to the body or the next entity.
fn tail<'a>(
    text: &'a [u8],
    function: &mut Global,
    is_definition: bool,
    mut rest: &'a [u8],
) -> Parsed<'a, ()> {
    let here = |rest: &[u8]| Span::of(text, &rest[..0]);
    function.comdat_place = here(rest);
    // Set by the first clause that a comdat may not follow.
    let mut is_past_comdat = false;
    loop {
        let (after, next) = atom::continuation(rest)?;
        let mut precedes_comdat = false;
        rest = match (next.kind, next.text) {
            (Kind::Word, b"comdat") => {
                let (after, ()) = function.comdat(text, rest, after)?;
                if !is_past_comdat {
                    (function.comdat_place, is_past_comdat) = (function.comdat, true);
                }
                after
            }
            // This may stand among the attributes, or after the comdat.
            (Kind::Word, b"align") => atom(after)?.0,
            (Kind::Word, b"gc") => {
                is_past_comdat = true;
                of_kind(Kind::String, "a string").parse(after)?.0
            }
            (Kind::Word, b"prefix" | b"prologue" | b"personality") => {
                is_past_comdat = true;
                (atom::ty, atom::constant).parse(after)?.0
            }
            (Kind::MetadataName, _) if is_definition => {
                is_past_comdat = true;
                if calls::is_dbg(next) {
                    function.subprogram =
                        atom::id(Kind::MetadataId).parse(after).ok().map(|it| it.1);
                }
                attached_node(after)?.0
            }
            _ => {
                let Some(after) = attribute(next.kind, rest, after)? else { return Ok((rest, ())) };
                precedes_comdat = true;
                after
            }
        };
        if precedes_comdat && !is_past_comdat {
            function.comdat_place = here(rest);
        }
    }
}

/// Skips a piece of an attribute, if the token of this `kind` between `input` and `after` is one.
pub(super) fn attribute<'a>(
    kind: Kind,
    input: &'a [u8],
    after: &'a [u8],
) -> Result<Option<&'a [u8]>, nom::Err<crate::Error>> {
    Ok(match kind {
        Kind::Word | Kind::AttributeGroup | Kind::Integer => Some(after),
        Kind::String => Some(atom::attribute_value(after)?.0),
        Kind::Punct(b'(') => Some(group(b'(').parse(input)?.0),
        _ => None,
    })
}
