//! The small languages in the parentheses of attributes.

use irstream_grammar::lex::{Kind, Token, tokens};

/// The numbers in `text`.
pub(in crate::verify) fn numbers(text: &[u8]) -> Vec<i64> {
    tokens(text).filter_map(|token| number(token.text)).collect()
}

fn number(word: &[u8]) -> Option<i64> {
    str::from_utf8(word).ok()?.parse().ok()
}

/// The tokens of `text`, with the colon of a label as one of its own.
pub(super) fn words(text: &[u8]) -> Vec<&[u8]> {
    let split = tokens(text).flat_map(|token| match token.text.strip_suffix(b":") {
        Some(label) => [label, b":"],
        None => [token.text, b""],
    });
    split.filter(|word| !word.is_empty()).collect()
}

/// Whether `text` is a valid argument of the attribute `word`. That of `memory` has its own parser.
pub(super) fn is_valid(word: &[u8], text: &[u8]) -> bool {
    let small = |word| number(word).and_then(|number| u32::try_from(number).ok());
    match (word, &words(text)[..]) {
        (b"uwtable", [b"sync" | b"async"]) => true,
        (b"captures", words) => is_capture_list(words),
        (b"nofpclass", [mask]) if matches!(number(mask), Some(1..1024)) => true,
        (b"nofpclass", words @ [_, ..]) => words.iter().all(|word| is_float_class(word)),
        (b"allockind", [_]) => tokens(text).all(is_allocation_kind),
        (b"allocsize", [size]) => small(size).is_some(),
        (b"allocsize", [size, b",", count]) => {
            small(size).zip(small(count)).is_some_and(|(size, count)| size != count)
        }
        (b"vscale_range", [least] | [least, b",", b"0"]) => {
            small(least).is_some_and(u32::is_power_of_two)
        }
        (b"vscale_range", [least, b",", most]) => {
            small(least) <= small(most)
                && [least, most].iter().all(|one| small(one).is_some_and(u32::is_power_of_two))
        }
        (b"initializes", words) => {
            let is_range = |range: &[&[u8]]| {
                matches!(range, [b"(", _, b",", _, b")", b","] | [b"(", _, b",", _, b")"])
            };
            let bounds = numbers(text);
            words.len() % 6 == 5
                && words.chunks(6).all(is_range)
                && bounds.len() * 3 == words.len() + 1
                && bounds.is_sorted_by(|a, b| a < b)
        }
        _ => false,
    }
}

/// What is captured, and then perhaps after `ret:` what the result captures.
fn is_capture_list(words: &[&[u8]]) -> bool {
    let are_components = |words: &[&[u8]]| {
        let is_component = |item: &[&[u8]]| {
            matches!(item, [b"address" | b"address_is_null" | b"provenance" | b"read_provenance"])
        };
        matches!(words, [b"none"]) || words.split(|word| *word == b",").all(is_component)
    };
    match words.iter().position(|word| *word == b"ret").map(|at| words.split_at(at)) {
        None => are_components(words),
        Some(([], [_, b":", returned @ ..])) => are_components(returned),
        Some(([own @ .., b","], [_, b":", returned @ ..])) => {
            are_components(own) && are_components(returned)
        }
        Some(_) => false,
    }
}

fn is_float_class(word: &[u8]) -> bool {
    match word {
        b"all" | b"nan" | b"snan" | b"qnan" | b"inf" | b"norm" | b"sub" | b"zero" => true,
        [b'n' | b'p', class @ ..] => matches!(class, b"inf" | b"norm" | b"sub" | b"zero"),
        _ => false,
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
