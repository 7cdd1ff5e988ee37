//! What follows `@name =`: variables, aliases and ifuncs.

use nom::Parser;
use nom::combinator::opt;

use super::atom::{self, Words, attached_node, group, punct};
use super::function::attribute;
use super::{Global, GlobalKind};
use crate::keyword::Linkage;
use crate::lex::{self, Kind};
use crate::{Error, Parsed, Problem, Span};

pub(super) fn variable<'a>(text: &'a [u8], name: Span, input: &'a [u8]) -> Parsed<'a, Global> {
    let (input, _) = punct(b'=').parse(input)?;
    let mut global = Global { name, ..Global::new(GlobalKind::Variable) };
    let mut words = global.prefix(text, input);
    if words.take("thread_local") {
        words = Words::of(opt(group(b'(')).parse(words.rest)?.0);
    }
    global.address(text, &mut words)?;
    global.is_externally_initialized = words.take("externally_initialized");
    let kind = kind(&words)?;
    (global.kind, global.keyword) = (kind, Span::of(text, words.next));
    let (rest, ty) = atom::ty(&text[global.keyword.end()..])?;
    global.ty = Span::of(text, ty);

    let says_external = text[global.prefix].starts_with(b"external");
    let (rest, value) = if kind.is_indirect() {
        target(punct(b',').parse(rest)?.0)?
    } else if says_external || global.linkage == Linkage::ExternWeak {
        (rest, &rest[..0])
    } else {
        atom::constant(rest)?
    };
    global.value = Span::of(text, value);
    let (rest, ()) = tail(text, &mut global, rest)?;
    Ok((rest, global))
}

fn kind(words: &Words) -> Result<GlobalKind, nom::Err<Error>> {
    match words.next {
        b"global" => Ok(GlobalKind::Variable),
        b"constant" => Ok(GlobalKind::Constant),
        b"alias" => Ok(GlobalKind::Alias),
        b"ifunc" => Ok(GlobalKind::IFunc),
        _ => {
            let expected = Problem::Expected("`global`, `constant`, `alias` or `ifunc`");
            Err(lex::token(words.rest).err().unwrap_or(expected.at(lex::skip_trivia(words.rest))))
        }
    }
}

/// An aliasee or a resolver. A cast or a `getelementptr` is written there with no type.
fn target(input: &[u8]) -> Parsed<'_, &[u8]> {
    let (rest, _) = match lex::token(input)?.1.text {
        b"bitcast" | b"getelementptr" | b"addrspacecast" | b"inttoptr" => atom::constant(input)?,
        _ => atom::constant(atom::ty(input)?.0)?,
    };
    Ok((rest, atom::consumed(input, rest)))
}

/// Properties after commas, then attributes, up to the next entity.
fn tail<'a>(text: &'a [u8], global: &mut Global, mut rest: &'a [u8]) -> Parsed<'a, ()> {
    let here = |rest: &[u8]| Span::of(text, &rest[..0]);
    global.comdat_place = here(rest);
    let mut is_past_comdat = false;
    loop {
        if global.attributes.is_empty() {
            global.attributes = here(rest);
        }
        let [b',', after @ ..] = lex::skip_trivia(rest) else {
            let (after, next) = atom::continuation(rest)?;
            let Some(after) = attribute(next.kind, rest, after)? else { return Ok((rest, ())) };
            global.attributes = global.attributes.to(here(after));
            (rest, is_past_comdat) = (after, true);
            continue;
        };
        let (value, property) = atom::continuation(after)?;
        rest = match (property.kind, property.text) {
            (Kind::Word, b"comdat") => {
                let (after, ()) = global.comdat(text, rest, value)?;
                // LLVM prints it before the attachments, but reads it after them too.
                if global.attributes.is_empty() {
                    (global.comdat_place, is_past_comdat) = (global.comdat, true);
                }
                after
            }
            (Kind::Word, b"section" | b"partition" | b"code_model") => {
                let (after, string) = atom::of_kind(Kind::String, "a string").parse(value)?;
                if property.text == b"section" {
                    global.section = Span::of(text, string.text);
                }
                if !is_past_comdat {
                    global.comdat_place = here(after);
                }
                after
            }
            (Kind::Word, b"align") => {
                let (after, number) = atom::constant(value)?;
                global.align = Span::of(text, number);
                after
            }
            (Kind::Word, _) => value,
            (Kind::MetadataName, _) => {
                is_past_comdat = true;
                attached_node(value)?.0
            }
            _ => return Err(Problem::Expected("a property").at(lex::skip_trivia(after))),
        };
    }
}
