//! The combinators that nom lacks: those for spans, the arena, and choice by one token.
//!
//! Once the first token of a part is read, the rest of it is [`cut`]. So nothing backtracks, and
//! the first error is the right one.
//!
//! Inlining is forced only in optimised builds: in others it would swell the frames that nest.

use bumpalo::collections::Vec;
use nom::Parser as _;
use nom::combinator::{cut, not, opt, success};
use nom::sequence::{delimited, preceded};

use super::input::{Input, Parsed, Production};
use crate::Span;

/// `item`, with its span.
#[inline]
pub(super) fn spanned<'a, T>(mut item: impl Production<'a, T>) -> impl Production<'a, (Span, T)> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    move |input: Input<'a>| {
        let (rest, found) = item.parse(input)?;
        Ok((rest, (input.span_to(rest), found)))
    }
}

/// `item`, moved into the arena.
#[inline]
pub(super) fn boxed<'a, T: 'a>(mut item: impl Production<'a, T>) -> impl Production<'a, &'a T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    move |input: Input<'a>| {
        let (rest, found) = item.parse(input)?;
        Ok((rest, &*input.arena().alloc(found)))
    }
}

/// `item`, one level deeper. Every recursion of the grammar goes through this.
#[inline]
pub(super) fn nested<'a, T>(mut item: impl Production<'a, T>) -> impl Production<'a, T> {
    move |input: Input<'a>| {
        input.has_room(1)?;
        input.depth().update(|depth| depth + 1);
        let parsed = item.parse(input);
        input.depth().update(|depth| depth - 1);
        parsed
    }
}

/// `item`, which an error calls `what` if it does not start here.
#[inline]
pub(super) fn named<'a, T>(
    what: &'static str,
    mut item: impl Production<'a, T>,
) -> impl Production<'a, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    move |input: Input<'a>| match item.parse(input) {
        Err(nom::Err::Error(_)) => input.expected(what),
        parsed => parsed,
    }
}

/// `[lead]`: whether it is there.
#[inline]
pub(super) fn flag<'a, L>(lead: impl Production<'a, L>) -> impl Production<'a, bool> {
    opt(lead).map(|found| found.is_some())
}

/// `[lead item]`
#[inline]
pub(super) fn after<'a, L, T>(
    lead: impl Production<'a, L>,
    item: impl Production<'a, T>,
) -> impl Production<'a, Option<T>> {
    opt(preceded(lead, cut(item)))
}

/// `[item]`, where `item` starts with `first`.
#[inline]
pub(super) fn when<'a, T>(
    first: &'static str,
    item: impl Production<'a, T>,
) -> impl Production<'a, Option<T>> {
    either(first, cut(item).map(Some), |input| Ok((input, None)))
}

/// `item | other`, where only `item` starts with `first`.
#[inline]
pub(super) fn either<'a, T>(
    first: &'static str,
    mut item: impl Production<'a, T>,
    mut other: impl Production<'a, T>,
) -> impl Production<'a, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    move |input: Input<'a>| if input.sees(first) { item.parse(input) } else { other.parse(input) }
}

/// `(item)`
#[inline]
pub(super) fn parenthesized<'a, T>(item: impl Production<'a, T>) -> impl Production<'a, T> {
    delimited("(", item, ")")
}

/// `item*`, in the arena.
#[inline]
pub(super) fn repeated<'a, T: 'a>(item: impl Production<'a, T>) -> impl Production<'a, &'a [T]> {
    let mut item = opt(item);
    #[cfg_attr(not(debug_assertions), inline(always))]
    move |input: Input<'a>| -> Parsed<'a, &'a [T]> {
        let (rest, Some(first)) = item.parse(input)? else { return Ok((input, &[])) };
        // Most such lists have one item, which needs no vector.
        let (mut rest, Some(second)) = item.parse(rest)? else {
            return Ok((rest, input.arena().alloc([first])));
        };
        let mut items = Vec::with_capacity_in(4, input.arena());
        items.extend([first, second]);
        while let (after, Some(next)) = item.parse(rest)? {
            items.push(next);
            rest = after;
        }
        Ok((rest, items.into_bump_slice()))
    }
}

/// `item*`, in the arena, where `item` starts with `first`. Most such lists are empty.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn each<'a, T: 'a>(
    first: &'static str,
    mut item: impl Production<'a, T>,
    mut input: Input<'a>,
) -> Parsed<'a, &'a [T]> {
    let mut items = Vec::new_in(input.arena());
    while input.sees(first) {
        let (rest, next) = item.parse(input)?;
        if items.is_empty() && !rest.sees(first) {
            return Ok((rest, input.arena().alloc([next])));
        }
        items.push(next);
        input = rest;
    }
    Ok((input, items.into_bump_slice()))
}

/// `item (separator item)*`, in the arena.
#[inline]
pub(super) fn separated<'a, S, T: 'a>(
    mut separator: impl Production<'a, S>,
    mut item: impl Production<'a, T>,
) -> impl Production<'a, &'a [T]> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    move |mut input: Input<'a>| {
        let mut items = Vec::with_capacity_in(4, input.arena());
        loop {
            let (rest, next) = item.parse(input)?;
            items.push(next);
            match separator.parse(rest) {
                Ok((next, _)) => input = next,
                Err(_) => return Ok((rest, items.into_bump_slice())),
            }
        }
    }
}

/// `open [item (, item)*] close`
#[inline]
pub(super) fn list<'a, T: 'a>(
    open: &'static str,
    item: impl Production<'a, T>,
    close: &'static str,
) -> impl Production<'a, &'a [T]> {
    delimited(open, either(close, success(&[][..]), separated(",", item)), close)
}

/// `(item, item, ...)`: the items, and whether `...` ends them.
#[inline]
pub(super) fn variadic_list<'a, T: 'a>(
    item: impl Production<'a, T>,
) -> impl Production<'a, (&'a [T], bool)> {
    let items = (separated((",", not("...")), item), flag((",", "...")));
    let only_dots = "...".map(|()| (&[][..], true));
    parenthesized(either(")", success((&[][..], false)), either("...", only_dots, items)))
}
