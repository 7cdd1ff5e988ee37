//! Blanks and comments.

use memchr::{memchr2, memmem};

use crate::{Parsed, Problem};

/// Whether `byte` only separates tokens. LLVM counts NUL.
#[inline]
pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\t' | b'\r' | 0)
}

/// A `;` comment without its line end, or a `/* */` comment.
#[inline]
pub fn comment(input: &[u8]) -> Parsed<'_, &[u8]> {
    let length = match input {
        [b';', ..] => memchr2(b'\n', b'\r', input).unwrap_or(input.len()),
        [b'/', b'*', body @ ..] => match memmem::find(body, b"*/") {
            Some(close) => close + 4,
            None => return Err(Problem::Unclosed("comment").at(input)),
        },
        _ => return Err(Problem::Expected("a comment").at(input)),
    };
    Ok((&input[length..], &input[..length]))
}

/// What follows any blanks and comments. It stops at a comment that is never closed.
#[inline]
pub fn skip_trivia(input: &[u8]) -> &[u8] {
    // Nearly every token follows another directly, or after one space.
    let input = &input[usize::from(input.first() == Some(&b' '))..];
    match input.first() {
        Some(0..=b' ' | b';' | b'/') => skip_any_trivia(input),
        _ => input,
    }
}

fn skip_any_trivia(mut input: &[u8]) -> &[u8] {
    loop {
        input = match input {
            [byte, rest @ ..] if is_blank(*byte) => rest,
            [b';' | b'/', ..] => match comment(input) {
                Ok((rest, _)) => rest,
                Err(_) => return input,
            },
            _ => return input,
        };
    }
}
