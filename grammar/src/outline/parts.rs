//! Takes apart the few bodies that a linker must understand: lists, types and constants.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};
use nom::Parser;
use nom::combinator::{eof, opt};
use nom::sequence::{delimited, preceded, terminated};

use super::atom;
use crate::full::AddressSpace;
use crate::lex::{self, Kind, Token};
use crate::{Parsed, Problem, Span, name, scan};

pub(super) static ADDRSPACE: LazyLock<Finder> = LazyLock::new(|| Finder::new("addrspace"));
static ALIGN: LazyLock<Finder> = LazyLock::new(|| Finder::new(", align "));
static ALIGNED: LazyLock<[Finder; 5]> =
    LazyLock::new(|| ["load", "store", "alloca", "cmpxchg", "atomicrmw"].map(Finder::new));

/// The tokens of `text`, with each bracketed group as one token of its opening bracket's kind.
pub fn atoms(mut text: &[u8]) -> impl Iterator<Item = Token<'_>> + Clone {
    std::iter::from_fn(move || {
        let (rest, next) = atom::atom(text).ok()?;
        text = rest;
        (next.kind != Kind::End).then_some(next)
    })
}

/// What stands between the commas of `group`, a list with its brackets.
pub fn items(group: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    let mut rest = group.get(1..group.len().saturating_sub(1)).unwrap_or_default();
    std::iter::from_fn(move || {
        let start = rest;
        loop {
            let item = atom::consumed(start, rest);
            match atom::atom(rest) {
                Ok((_, next)) if next.kind == Kind::End => {
                    return Some(item).filter(|last| !last.is_empty());
                }
                Ok((after, next)) => {
                    rest = after;
                    if next.is(b',') {
                        return Some(item);
                    }
                }
                // What cannot be read stays in the item, for LLVM to refuse.
                Err(_) => rest = &rest[rest.len()..],
            }
        }
    })
}

/// The type that starts `text`, and what follows it from its next token on.
pub fn split_type(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (rest, ty) = atom::ty(text).ok()?;
    Some((ty, lex::skip_trivia(rest)))
}

/// The length and the element type of `[N x T]`.
pub fn array_type(text: &[u8]) -> Option<(u64, &[u8])> {
    let length = atom::token_as("a length", |token| unsigned(token.text));
    let (_, (_, length, _, element, _)) =
        (atom::punct(b'['), length, atom::word("x"), atom::ty, atom::punct(b']'))
            .parse(text)
            .ok()?;
    Some((length, element))
}

/// Whether `body`, which follows `%name = type`, is a struct. Any other makes the name an alias.
pub fn is_struct(body: &[u8]) -> bool {
    let is_opened = (opt(atom::punct(b'<')), atom::punct(b'{')).parse(body).is_ok();
    is_opened && matches!(body.last(), Some(b'}' | b'>'))
}

/// The value of a token such as `64` or `u0x40`.
pub fn unsigned(token: &[u8]) -> Option<u64> {
    match token {
        [b'u', b'0', b'x', digits @ ..] => hexadecimal(digits),
        digits => name::decimal(digits),
    }
}

pub(super) fn hexadecimal(digits: &[u8]) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

/// The width and the bits of a constant such as `i32 -1`, if it is an integer of up to 64 bits.
pub fn integer(constant: &[u8]) -> Option<(u32, u64)> {
    let (ty, value) = split_type(constant)?;
    integer_of_type(ty, value)
}

pub(super) fn integer_of_type(ty: &[u8], value: &[u8]) -> Option<(u32, u64)> {
    let width = name::decimal(ty.strip_prefix(b"i")?).filter(|width| (1..=64).contains(width))?;
    let bits = match value {
        b"true" => 1,
        b"false" | b"zeroinitializer" => 0,
        [b'-', digits @ ..] => name::decimal(digits)?.wrapping_neg(),
        _ => unsigned(value)?,
    };
    Some((width as u32, bits & u64::MAX >> (64 - width)))
}

/// The bytes of a constant such as `c"ab"`.
pub fn byte_string(constant: &[u8]) -> Option<Vec<u8>> {
    let string = atom::of_kind(Kind::String, "a string");
    let (_, string) = delimited(atom::word("c"), string, eof).parse(constant).ok()?;
    Some(name::unescape(string.contents()).into())
}

/// The address space in `parentheses`, which follow `addrspace`.
pub fn address_space(parentheses: &[u8]) -> Option<AddressSpace> {
    let space = atom::token_as("an address space", |token| match token.text {
        b"\"A\"" => Some(AddressSpace::Alloca),
        b"\"G\"" => Some(AddressSpace::Global),
        b"\"P\"" => Some(AddressSpace::Program),
        number => unsigned(number)?.try_into().ok().map(AddressSpace::Number),
    });
    let mut parser = preceded(atom::punct(b'('), terminated(space, atom::punct(b')')));
    parser.parse(parentheses).ok().map(|(_, space)| space)
}

/// Each `addrspace("A")` and its kin in `text`, with the span of its parentheses.
pub fn symbolic_address_spaces(text: &[u8]) -> impl Iterator<Item = (Span, AddressSpace)> {
    // Text for a GPU has a numbered space on most lines, and must not be lexed for those.
    let may_be_symbolic = |after: &[u8]| !matches!(after, [b'(', b'0'..=b'9', ..]);
    words_before(text, "addrspace", may_be_symbolic).filter_map(|word| {
        let (_, parentheses) = atom::group(b'(').parse(&text[word.end()..]).ok()?;
        let space = address_space(parentheses)?;
        (!matches!(space, AddressSpace::Number(_))).then(|| (Span::of(text, parentheses), space))
    })
}

/// Each place where the keyword `word` stands in `text`.
pub fn words<'a>(text: &'a [u8], word: &'a str) -> impl Iterator<Item = Span> {
    words_before(text, word, |_| true)
}

/// Those [`words`] after which the text `is_wanted`. A text that has none is not lexed.
fn words_before<'a>(
    text: &'a [u8],
    word: &'a str,
    is_wanted: fn(&[u8]) -> bool,
) -> impl Iterator<Item = Span> {
    let may_have_one = memmem::find_iter(text, word).any(|at| is_wanted(&text[at + word.len()..]));
    let found = lex::all_tokens(if may_have_one { text } else { &[] });
    let found = found.filter(move |token| token.is_word(word));
    found.map(|token| Span::of(text, token.text)).filter(move |span| is_wanted(&text[span.end()..]))
}

/// Whether some instruction of `function` may leave its alignment to the data layout.
///
/// Compilers write one instruction to a line, with its alignment. Any other text may.
pub fn may_omit_alignment(function: &[u8]) -> bool {
    let is_apart = |byte: Option<&u8>| {
        byte.is_none_or(|&byte| !lex::is_name_byte(byte) && !b"%@!".contains(&byte))
    };
    ALIGNED.iter().any(|word| {
        word.find_iter(function).any(|at| {
            let rest = &function[at + word.needle().len()..];
            let line = &rest[..memchr::memchr3(b'\n', b';', b'=', rest).unwrap_or(rest.len())];
            let aligned = ALIGN.find(line);
            let is_own = |end: usize| {
                !["load ", "store ", "/*"]
                    .iter()
                    .any(|other| memmem::find(&line[..end], other.as_bytes()).is_some())
            };
            is_apart(function[..at].last())
                && is_apart(rest.first())
                && !aligned.is_some_and(is_own)
        })
    })
}

/// The length of `instruction` without its attachments.
pub fn before_attachments(instruction: &[u8]) -> usize {
    let mut rest = instruction;
    loop {
        let attachment =
            (atom::punct(b','), atom::of_kind(Kind::MetadataName, "an attachment")).parse(rest);
        match atom::atom(rest) {
            Ok((after, next)) if attachment.is_err() && next.kind != Kind::End => rest = after,
            _ => return instruction.len() - rest.len(),
        }
    }
}

/// Whether `constant`, which is of type `ty`, is bytes of which just the last is zero.
pub fn is_c_string(ty: &[u8], constant: &[u8]) -> bool {
    if constant == b"zeroinitializer" {
        return ty == b"[1 x i8]";
    }
    constant.ends_with(b"\\00\"")
        && byte_string(constant)
            .is_some_and(|bytes| memchr::memchr(0, &bytes) == Some(bytes.len() - 1))
}

/// The kind of each attachment in `tail`, which is what follows a variable's value, and all of its
/// text from its comma on.
pub fn attachments(tail: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut rest = &tail[before_attachments(tail)..];
    std::iter::from_fn(move || {
        let kind = atoms(rest).nth(1)?.text;
        let length = Span::of(rest, kind).end();
        let attachment = rest.split_off(..length + before_attachments(&rest[length..]))?;
        Some((kind, attachment))
    })
}

/// The `uselistorder` directives at the end of `body`, which ends in a function's closing brace.
pub fn use_list_orders(body: &[u8]) -> Option<Span> {
    // Each directive ends in `}`, so most bodies show at once that they have none.
    let inside = body[..body.len() - 1].trim_ascii_end();
    let ends_in_comment =
        memchr::memrchr2(b'\n', b';', inside).is_some_and(|at| inside[at] == b';');
    (matches!(inside.last(), Some(b'}' | b'/')) || ends_in_comment).then_some(())?;
    Some(Span::new(words(body, "uselistorder").next()?.start(), body.len() - 1))
}

/// What follows the keyword of a `uselistorder` or `uselistorder_bb` directive.
pub(super) fn use_list_order(mut input: &[u8]) -> Parsed<'_, ()> {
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
