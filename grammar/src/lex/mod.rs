//! Tokens. These are the lexical rules of the whole crate.
//!
//! A string ends at the next `"`, whatever precedes it. Newlines mean nothing, except that they
//! end a `;` comment.

mod digits;
mod runs;
#[cfg(test)]
mod tests;
mod token;
mod trivia;

pub use digits::{Digits, short_metadata_id};
pub use runs::is_name_byte;
pub(crate) use runs::name_length;
pub use token::{Kind, Token};
pub use trivia::{comment, is_blank, skip_trivia};

use memchr::memchr;
use nom::Parser;
use nom::bytes::complete::{tag, take_while};
use nom::character::complete::{digit0, digit1, hex_digit1, one_of};
use nom::combinator::{opt, recognize};

use self::runs::{digit_count, is_word_byte, name_bytes, run_length};
use crate::{Parsed, Problem};

/// Whether `word` names a primitive type.
pub fn is_type_word(word: &[u8]) -> bool {
    match word {
        [b'i', width @ ..] => !width.is_empty() && width.iter().all(u8::is_ascii_digit),
        b"ptr" | b"void" | b"half" | b"bfloat" | b"float" | b"double" | b"fp128" | b"x86_fp80"
        | b"ppc_fp128" | b"x86_mmx" | b"x86_amx" | b"label" | b"token" | b"metadata" => true,
        _ => false,
    }
}

/// The next token, after any blanks and comments.
///
/// The commonest tokens are found in place, where each caller's branches are predicted apart.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn token(input: &[u8]) -> Parsed<'_, Token<'_>> {
    let input = skip_trivia(input);
    let after = |sigil: usize| sigil + run_length::<true>(&input[sigil..]);
    let (length, kind) = match *input {
        [b'%', b'a'..=b'z' | b'_' | b'.', ..] => (after(1), Kind::Local),
        [b'@', b'a'..=b'z' | b'_' | b'.', ..] => (after(1), Kind::Global),
        [b'$', b'a'..=b'z' | b'_' | b'.', ..] => (after(1), Kind::Comdat),
        [b'#', b'0'..=b'9', ..] => (1 + digit_count(&input[1..]), Kind::AttributeGroup),
        [b'%', b'0'..=b'9', ..] => (1 + digit_count(&input[1..]), Kind::Local),
        [b'!', b'0'..=b'9', ..] => (1 + digit_count(&input[1..]), Kind::MetadataId),
        [b'!', b'A'..=b'Z' | b'a'..=b'z', ..] => (after(1), Kind::MetadataName),
        [b'0'..=b'9', ..] => (digit_count(input), Kind::Integer),
        _ => return any_token(input),
    };
    let (text, rest) = input.split_at(length);
    match rest {
        [b',' | b' ' | b')' | b'(' | b'\n', ..] => Ok((rest, Token { kind, text })),
        _ => any_token(input),
    }
}

/// The token that starts `input`.
#[inline(never)]
fn any_token(input: &[u8]) -> Parsed<'_, Token<'_>> {
    let Some((&first, after)) = input.split_first() else {
        return Ok((input, Token { kind: Kind::End, text: input }));
    };
    let (rest, kind) = match first {
        b'=' | b',' | b'*' | b'|' | b':' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<'
        | b'>' => (after, Kind::Punct(first)),
        b'@' => (name(after)?.0, Kind::Global),
        b'%' => (name(after)?.0, Kind::Local),
        b'!' => after_exclamation(after),
        b'#' => after_hash(after).map_err(|_| Problem::Expected("`#N` or `#dbg_`").at(input))?,
        b'^' => (digit1(after)?.0, Kind::SummaryId),
        b'"' => match string(input)?.0 {
            [b':', rest @ ..] => (rest, Kind::Label),
            rest => (rest, Kind::String),
        },
        b'/' if after.starts_with(b"*") => return Err(Problem::Unclosed("comment").at(input)),
        _ => bare(input)?,
    };
    Ok((rest, Token { kind, text: &input[..input.len() - rest.len()] }))
}

/// The tokens of `text`, up to its end or to the first thing that is not a token.
pub fn tokens(mut text: &[u8]) -> impl Iterator<Item = Token<'_>> + Clone {
    std::iter::from_fn(move || {
        let (rest, token) = token(text).ok()?;
        text = rest;
        (token.kind != Kind::End).then_some(token)
    })
}

/// The tokens of `text`, without any bytes that are not part of one.
///
/// A linker must not lose its place at syntax from a later LLVM.
pub fn all_tokens(mut text: &[u8]) -> impl Iterator<Item = Token<'_>> + Clone {
    std::iter::from_fn(move || {
        loop {
            match token(text).map_err(crate::Error::from) {
                Ok((rest, token)) => {
                    text = rest;
                    return (token.kind != Kind::End).then_some(token);
                }
                Err(error) if matches!(error.problem, Problem::Unclosed(_)) => return None,
                Err(_) => text = &skip_trivia(text)[1..],
            }
        }
    })
}

/// A string with its quotes.
#[inline]
pub fn string(input: &[u8]) -> Parsed<'_, &[u8]> {
    let [b'"', body @ ..] = input else {
        return Err(Problem::Expected("a string").at(input));
    };
    let close = memchr(b'"', body).ok_or_else(|| Problem::Unclosed("string").at(input))?;
    Ok((&input[close + 2..], &input[..close + 2]))
}

/// What follows `@` or `%`: a string, a number or a bare name.
#[inline]
pub fn name(input: &[u8]) -> Parsed<'_, &[u8]> {
    match input.first() {
        Some(b'"') => string(input),
        Some(b'0'..=b'9') => digit1(input),
        Some(&first) if is_name_byte(first) => Ok(name_bytes(input)),
        _ => Err(Problem::Expected("a name").at(input)),
    }
}

/// The [`Kind::Word`] that starts `input`, if one does, in nom's order: the rest comes first.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn word(input: &[u8]) -> Option<(&[u8], &[u8])> {
    if !matches!(input, [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..]) {
        return None;
    }
    let (word, rest) = input.split_at(run_length::<false>(input));
    let may_go_on = matches!(rest, [b':' | b'-' | b'.' | b'$', ..]);
    (!may_go_on || bare_label(input).is_none()).then_some((rest, word))
}

/// The name of the unquoted [`Kind::Label`] that starts `input`, if one does, after the rest.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn bare_label(input: &[u8]) -> Option<(&[u8], &[u8])> {
    match name_bytes(input) {
        ([b':', rest @ ..], name @ [_, ..]) => Some((rest, name)),
        _ => None,
    }
}

#[inline]
fn after_exclamation(input: &[u8]) -> (&[u8], Kind) {
    let in_name = |byte: u8| is_name_byte(byte) || byte == b'\\';
    if input.first().is_some_and(|&first| in_name(first) && !first.is_ascii_digit()) {
        let length = input.iter().take_while(|&&byte| in_name(byte)).count();
        return (&input[length..], Kind::MetadataName);
    }
    let number: Parsed<'_, _> = digit1(skip_trivia(input));
    number.map_or((input, Kind::Punct(b'!')), |(rest, _)| (rest, Kind::MetadataId))
}

#[inline]
fn after_hash(input: &[u8]) -> Parsed<'_, Kind> {
    let group = digit1.map(|_| Kind::AttributeGroup);
    let record = (tag("dbg_"), take_while(is_word_byte)).map(|_| Kind::DebugRecord);
    group.or(record).parse(input)
}

/// A token that starts with no sigil of its own. Any run of name bytes before a colon is a label.
#[inline]
fn bare(input: &[u8]) -> Parsed<'_, Kind> {
    if let Some((rest, _)) = word(input) {
        return Ok((rest, Kind::Word));
    }
    if let Some((rest, _)) = bare_label(input) {
        return Ok((rest, Kind::Label));
    }
    match input {
        [b'0'..=b'9', ..] | [b'-' | b'+', b'0'..=b'9', ..] => number(input),
        [b'.', b'.', b'.', rest @ ..] => Ok((rest, Kind::Ellipsis)),
        [b'$', after @ ..] => Ok((name(after)?.0, Kind::Comdat)),
        _ => Err(Problem::Invalid("this character cannot start a token").at(input)),
    }
}

fn number(input: &[u8]) -> Parsed<'_, Kind> {
    let digits = digit_count(input);
    if digits > 0 && !matches!(input[digits..], [b'.' | b'x', ..]) {
        return Ok((&input[digits..], Kind::Integer));
    }
    let hexadecimal = (tag("0x"), opt(one_of("KLMHR")), hex_digit1).map(|_| Kind::Float);
    let exponent = (one_of("eE"), opt(one_of("+-")), digit1);
    let fraction = recognize((tag("."), digit0, opt(exponent)));
    let decimal = (opt(one_of("+-")), digit1, opt(fraction))
        .map(|(_, _, fraction)| if fraction.is_some() { Kind::Float } else { Kind::Integer });
    hexadecimal.or(decimal).parse(input)
}
