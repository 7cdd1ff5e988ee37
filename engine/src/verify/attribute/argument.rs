//! The small languages in the parentheses of attributes.

use irstream_grammar::Span;
use irstream_grammar::lex::{Kind, Token, tokens};

use crate::ir::Module;
use crate::ir::fault::{Checked, require};

/// The numbers in `text`.
pub(super) fn numbers(text: &[u8]) -> Vec<i64> {
    tokens(text).filter_map(|token| str::from_utf8(token.text).ok()?.parse().ok()).collect()
}

/// Checks `text`, the argument of the attribute `word` at `span`.
pub(super) fn check(module: &Module<'_>, word: &[u8], text: &[u8], span: Span) -> Checked {
    let all = |known: fn(Token<'_>) -> bool| {
        tokens(text).next().is_some() && tokens(text).all(|one| one.is(b',') || known(one))
    };
    let is_valid = match word {
        b"uwtable" => all(|token| matches!(token.text, b"sync" | b"async")),
        b"memory" => all(is_memory_effect),
        b"captures" => all(is_capture),
        b"nofpclass" => all(is_float_class),
        b"allockind" => tokens(text).next().is_some_and(is_allocation_kind),
        b"allocsize" => match numbers(text)[..] {
            [size, count] => size != count,
            ref other => other.len() == 1,
        },
        b"vscale_range" => match numbers(text)[..] {
            [least] | [least, 0] => least.count_ones() == 1,
            [least, most] => least.count_ones() == 1 && most.count_ones() == 1 && least <= most,
            _ => false,
        },
        b"initializes" => {
            let bounds = numbers(text);
            !bounds.is_empty()
                && bounds.len().is_multiple_of(2)
                && bounds.is_sorted_by(|a, b| a < b)
        }
        _ => true,
    };
    require!(is_valid, Attribute, span, "{} has an invalid argument", module.quote(span));
    Ok(())
}

fn is_memory_effect(token: Token<'_>) -> bool {
    match token.text.strip_suffix(b":").unwrap_or(token.text) {
        b"none" | b"read" | b"write" | b"readwrite" => token.kind == Kind::Word,
        location => matches!(
            location,
            b"" | b"argmem" | b"inaccessiblemem" | b"errnomem" | b"target_mem0" | b"target_mem1"
        ),
    }
}

fn is_capture(token: Token<'_>) -> bool {
    let word = token.text.strip_suffix(b":").unwrap_or(token.text);
    matches!(
        word,
        b"" | b"ret"
            | b"none"
            | b"address"
            | b"address_is_null"
            | b"provenance"
            | b"read_provenance"
    )
}

fn is_float_class(token: Token<'_>) -> bool {
    match token.text {
        b"all" | b"nan" | b"snan" | b"qnan" | b"inf" | b"norm" | b"sub" | b"zero" => true,
        [b'n' | b'p', class @ ..] => matches!(class, b"inf" | b"norm" | b"sub" | b"zero"),
        mask => matches!(numbers(mask)[..], [1..1024]),
    }
}

/// One action, and modifiers that suit it.
fn is_allocation_kind(token: Token<'_>) -> bool {
    let words = || token.contents().split(|&byte| byte == b',');
    let count =
        |set: &[&str]| set.iter().filter(|one| words().any(|w| w == one.as_bytes())).count();
    let (actions, modifiers) =
        (["alloc", "realloc", "free"], ["zeroed", "uninitialized", "aligned"]);
    token.kind == Kind::String
        && words().all(|word| actions.iter().chain(&modifiers).any(|one| one.as_bytes() == word))
        && count(&actions) == 1
        && count(&modifiers[..2]) < 2
        && (count(&["free"]) == 0 || count(&modifiers) == 0)
}
