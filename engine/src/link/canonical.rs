//! Text reduced to its meaning, for comparing what different producers wrote.

use bumpalo::Bump;
use irstream_grammar::lex::{self, Kind, Token};
use irstream_grammar::name;
use irstream_grammar::outline::parts;
use memchr::memchr;

/// Appends `token` in the one spelling that all of its spellings share.
pub(super) fn push_token(out: &mut Vec<u8>, token: Token) {
    match (token.kind, token.text) {
        (Kind::Global | Kind::Local, [sigil, ..]) if !token.name().is_number() => {
            out.push(*sigil);
            name::write_name(out, &token.name().bytes());
        }
        (Kind::String, _) => name::write_string(out, &name::unescape(token.contents())),
        (kind, text) => match number(kind, text, out) {
            Some(bits) => out.extend_from_slice(itoa::Buffer::new().format(bits).as_bytes()),
            None => out.extend_from_slice(text),
        },
    }
    out.push(b' ');
}

/// The bits of a token that is a number, given the canonical text `before` it.
fn number(kind: Kind, text: &[u8], before: &[u8]) -> Option<u64> {
    let ty = || before.trim_ascii_end().rsplit(|&byte| byte == b' ').next().unwrap_or_default();
    match (kind, text) {
        (Kind::Float, [b'0', b'x', digits @ ..]) => hexadecimal(digits),
        (Kind::Float, _) => str::from_utf8(text).ok()?.parse().ok().map(f64::to_bits),
        (Kind::Integer, _)
        | (Kind::Word, b"true" | b"false" | b"zeroinitializer" | [b'u', b'0', ..]) => {
            integer(ty(), text)
        }
        _ => None,
    }
}

/// The constant `text` of the type `ty` as an unsigned number, if it is an integer of up to 64 bits.
pub(super) fn integer(ty: &[u8], text: &[u8]) -> Option<u64> {
    let bits = name::decimal(ty.strip_prefix(b"i")?).filter(|bits| (1..=64).contains(bits))?;
    let number = match text {
        b"true" => 1,
        b"false" | b"zeroinitializer" => 0,
        [b'u', b'0', b'x', digits @ ..] => hexadecimal(digits)?,
        [b'-', digits @ ..] => name::decimal(digits)?.wrapping_neg(),
        digits => name::decimal(digits)?,
    };
    Some(number & u64::MAX >> (64 - bits))
}

fn hexadecimal(digits: &[u8]) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

pub(super) fn of(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len() * 2);
    lex::all_tokens(text).for_each(|token| push_token(&mut out, token));
    out
}

pub(super) fn are_equal(one: &[u8], other: &[u8]) -> bool {
    one == other || of(one) == of(other)
}

pub(super) fn has_typed_pointer(types: &[u8]) -> bool {
    memchr(b'*', types).is_some() && lex::all_tokens(types).any(|token| token.is(b'*'))
}

/// A type, or a struct of types, as LLVM 15 and later read it: `i8*` and `ptr` are then one.
pub(super) fn with_opaque_pointers(ty: &[u8]) -> Vec<u8> {
    let field = |field: &[u8]| {
        let atoms: Vec<_> = parts::atoms(field).collect();
        match atoms[..] {
            [.., word, space, star] if star.is(b'*') && word.is_word("addrspace") => {
                of(&[b"ptr addrspace", space.text].concat())
            }
            [.., star] if star.is(b'*') => of(b"ptr"),
            _ => of(field),
        }
    };
    let [b'{', .., b'}'] = ty else { return field(ty) };
    parts::items(&Bump::new(), ty).iter().flat_map(|ty| [field(ty), vec![b',']]).flatten().collect()
}
