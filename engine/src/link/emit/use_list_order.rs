//! `uselistorder` inside a function. It counts the uses in one module, so it cannot stay.

use irstream_grammar::{Span, lex};
use memchr::{memmem, memrchr2};

use crate::link::head::Head;

/// Those directives end a body, and each ends in `}`. Most bodies show at once that they have none.
pub(super) fn may_be_in(body: &[u8]) -> bool {
    let inside = body[..body.len() - 1].trim_ascii_end();
    let ends_in_comment = memrchr2(b'\n', b';', inside).is_some_and(|at| inside[at] == b';');
    let is_in_doubt = matches!(inside.last(), Some(b'}' | b'/')) || ends_in_comment;
    is_in_doubt && memmem::find(body, b"uselistorder").is_some()
}

pub(super) fn removed_from(function: &[u8]) -> Vec<u8> {
    let body = Head::parse(function).global.value;
    match lex::all_tokens(&function[body]).find(|token| token.is_word("uselistorder")) {
        Some(first) => {
            [&function[..Span::of(function, first.text).start()], &function[body.end() - 1..]]
                .concat()
        }
        None => function.to_vec(),
    }
}
