//! Takes apart the few bodies that a linker must understand: lists, types and constants.

use bumpalo::Bump;
use bumpalo::collections::Vec;
use nom::Parser;

use super::atom;
pub use super::atom::starts_type;
use crate::lex::{self, Kind, Token};
use crate::{Parsed, Problem, scan};

/// The tokens of `text`, with each bracketed group as one token of its opening bracket's kind.
pub fn atoms(mut text: &[u8]) -> impl Iterator<Item = Token<'_>> + Clone {
    std::iter::from_fn(move || {
        let (rest, next) = atom::atom(text).ok()?;
        text = rest;
        (next.kind != Kind::End).then_some(next)
    })
}

/// What stands between the commas of `group`, a list with its brackets.
pub fn items<'a>(arena: &'a Bump, group: &'a [u8]) -> &'a [&'a [u8]] {
    let mut items = Vec::new_in(arena);
    let mut rest = group.get(1..group.len().saturating_sub(1)).unwrap_or_default();
    let mut item = rest;
    loop {
        match atom::atom(rest) {
            Ok((after, next)) if next.is(b',') => {
                items.push(atom::consumed(item, rest));
                (item, rest) = (after, after);
            }
            Ok((after, next)) if next.kind != Kind::End => rest = after,
            Ok(_) => break,
            // What cannot be read stays in the item, for LLVM to refuse.
            Err(_) => rest = &rest[rest.len()..],
        }
    }
    items.extend(Some(atom::consumed(item, rest)).filter(|last| !last.is_empty()));
    items.into_bump_slice()
}

/// The type that starts `text`, and what follows it from its next token on.
pub fn split_type(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (rest, ty) = atom::ty(text).ok()?;
    Some((ty, lex::skip_trivia(rest)))
}

/// The return type in a function's [`ty`](super::Global::ty), without what precedes it.
pub fn return_type(text: &[u8]) -> &[u8] {
    let first = atoms(text).find(|&atom| atom::starts_type(atom));
    first.map_or(text, |first| &text[crate::Span::of(text, first.text).start()..])
}

/// The length and the element type of `[N x T]`.
pub fn array_type(text: &[u8]) -> Option<(u64, &[u8])> {
    let length = atom::token_as("a length", |token| crate::name::decimal(token.text));
    let (_, (_, length, _, element, _)) =
        (atom::punct(b'['), length, atom::word("x"), atom::ty, atom::punct(b']'))
            .parse(text)
            .ok()?;
    Some((length, element))
}

/// What follows the keyword of a `uselistorder` or `uselistorder_bb` directive.
pub fn use_list_order(mut input: &[u8]) -> Parsed<'_, ()> {
    loop {
        let (rest, next) = atom::atom(input)?;
        if next.kind == Kind::End || next.is(b'=') {
            return Err(Problem::Expected("a list of indexes").at(lex::skip_trivia(input)));
        }
        if next.is(b',') && atom::comes_next(rest, b'{') {
            return scan::group(lex::skip_trivia(rest)).map(|(rest, _)| (rest, ()));
        }
        input = rest;
    }
}
