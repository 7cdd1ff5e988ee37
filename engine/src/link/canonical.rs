//! Text reduced to its meaning, for comparing what different producers wrote.

use irstream_grammar::lex::{self, Kind, Token};
use irstream_grammar::name;

/// Appends `token` in the one spelling that all of its spellings share.
pub(super) fn push_token(out: &mut Vec<u8>, token: Token) {
    match (token.kind, token.text) {
        (Kind::Global | Kind::Local, [sigil, ..]) if !token.name().is_number() => {
            out.push(*sigil);
            name::write_name(out, &token.name().bytes());
        }
        (Kind::String, _) => name::write_string(out, &name::unescape(token.contents())),
        (Kind::Word, b"true") => out.push(b'1'),
        (Kind::Word, b"false") => out.push(b'0'),
        (Kind::Integer, [b'0', ..]) => out.extend_from_slice(&name::Name::new(token.text).bytes()),
        (_, text) => out.extend_from_slice(text),
    }
    out.push(b' ');
}

pub(super) fn of(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len() * 2);
    lex::all_tokens(text).for_each(|token| push_token(&mut out, token));
    out
}

pub(super) fn are_equal(one: &[u8], other: &[u8]) -> bool {
    one == other || of(one) == of(other)
}
