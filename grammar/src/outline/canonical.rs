//! Text reduced to its meaning, for comparing what different producers wrote.

use super::parts;
use crate::lex::{self, Kind, Token};
use crate::name;

/// Appends `token` in the one spelling that all of its spellings share.
pub(super) fn push_token(out: &mut Vec<u8>, token: Token<'_>) {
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
        (Kind::Float, [b'0', b'x', digits @ ..]) => parts::hexadecimal(digits),
        (Kind::Float, _) => str::from_utf8(text).ok()?.parse().ok().map(f64::to_bits),
        (Kind::Integer, _)
        | (Kind::Word, b"true" | b"false" | b"zeroinitializer" | [b'u', b'0', ..]) => {
            parts::integer_of_type(ty(), text).map(|(_, bits)| bits)
        }
        _ => None,
    }
}

/// `text` with one spelling for each token, and no comments.
pub fn of(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len() * 2);
    lex::all_tokens(text).for_each(|token| push_token(&mut out, token));
    out
}

/// Whether two texts differ only in spelling.
pub fn are_equal(one: &[u8], other: &[u8]) -> bool {
    one == other || of(one) == of(other)
}

/// A constant with its type, such that `[2 x i8] c"\00\00"`, `[2 x i8] [i8 0, i8 0]` and
/// `[2 x i8] zeroinitializer` are one, as they are to LLVM.
pub fn constant(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    let mut tokens = lex::all_tokens(text).peekable();
    // For each open bracket: where it starts, and whether it has held only zeros so far.
    let mut open: Vec<(usize, Option<bool>)> = Vec::new();
    let mut is_after_type = false;
    while let Some(token) = tokens.next() {
        let start = out.len();
        let is_zero = match (token.kind, token.text) {
            (Kind::Punct(b'[' | b'{' | b'<' | b'('), _) => {
                open.push((start, is_after_type.then_some(true)));
                push_token(&mut out, token);
                is_after_type &= token.is(b'<') && tokens.peek().is_some_and(|next| next.is(b'{'));
                continue;
            }
            (Kind::Punct(b']' | b'}' | b'>' | b')'), _) => {
                push_token(&mut out, token);
                let (start, zeros) = open.pop().unwrap_or_default();
                zeros.map(|are_zeros| (start, are_zeros && !token.is(b')')))
            }
            (Kind::Word, b"c") if tokens.peek().is_some_and(|next| next.kind == Kind::String) => {
                let bytes = name::unescape(tokens.next().map_or(&[], |string| string.contents()));
                let element = |&byte: &u8| match byte {
                    0 => "i8 0 ".into(),
                    _ => format!("i8 {byte} "),
                };
                let elements: Vec<String> = bytes.iter().map(element).collect();
                out.extend(format!("[ {}] ", elements.join(", ")).bytes());
                Some((start, bytes.iter().all(|&byte| byte == 0)))
            }
            _ => {
                push_token(&mut out, token);
                let is_value = is_after_type && !token.is(b'*') && !token.is_word("addrspace");
                let is_zero = matches!(&out[start..], b"0 " | b"null " | b"zeroinitializer ");
                (is_value && !token.is(b',')).then_some((start, is_zero))
            }
        };
        match (is_zero, open.last_mut()) {
            (Some((start, true)), _) => _ = out.splice(start.., *b"0 "),
            (Some((_, false)), Some((_, Some(zeros)))) => *zeros = false,
            _ => {}
        }
        let ends_type = match token.kind {
            Kind::Word => lex::is_type_word(token.text),
            kind => matches!(kind, Kind::Local | Kind::Punct(b'*' | b']' | b'}' | b'>' | b')')),
        };
        is_after_type = ends_type && is_zero.is_none();
    }
    out
}

/// Whether `types` has a pointer in the form that LLVM 14 writes.
pub fn has_typed_pointer(types: &[u8]) -> bool {
    memchr::memchr(b'*', types).is_some() && lex::all_tokens(types).any(|token| token.is(b'*'))
}

/// A type as LLVM 15 and later read it: `i8*` and `ptr` are then one.
pub fn with_opaque_pointers(ty: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    // Where the current type starts, within each open bracket.
    let mut starts = vec![0];
    let mut space: Option<usize> = None;
    for token in lex::all_tokens(ty) {
        if token.is(b'*') {
            let space = space.take().map_or_else(Vec::new, |start| out.split_off(start));
            out.truncate(starts.last().copied().unwrap_or(0));
            out.extend(b"ptr ".iter().chain(&space));
            continue;
        }
        if token.is_word("addrspace") {
            space = Some(out.len());
        }
        push_token(&mut out, token);
        match token.kind {
            Kind::Punct(b'(' | b'[' | b'{' | b'<') => starts.push(out.len()),
            Kind::Punct(b')' | b']' | b'}' | b'>') => _ = starts.pop(),
            _ if token.is(b',') || token.is_word("x") => {
                space = None;
                starts.last_mut().into_iter().for_each(|start| *start = out.len());
            }
            _ => {}
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_constant_are_equal() {
        let same = |one: &str, other: &str| constant(one.as_bytes()) == constant(other.as_bytes());
        assert!(same("[2 x i8] zeroinitializer", "[2 x i8] [i8 0, i8 0]"));
        assert!(same("[2 x i8] c\"\\00\\00\"", "[2 x i8] [i8 0, i8 u0x0]"));
        assert!(same("[2 x i8] c\"a\\00\"", "[2 x i8] [i8 97, i8 0]"));
        assert!(same(
            "<{ ptr, [1 x i1] }> <{ ptr null, [1 x i1] [i1 false] }>",
            "<{ ptr, [1 x i1] }> zeroinitializer"
        ));
        assert!(!same("[2 x i8] zeroinitializer", "[2 x i8] [i8 0, i8 1]"));
        assert!(!same("{ i8, i8 } zeroinitializer", "{ i8, i8 } { i8 0, i8 undef }"));
        assert!(!same("[1 x i8] zeroinitializer", "[2 x i8] zeroinitializer"));
    }

    #[test]
    fn typed_pointers_become_opaque_at_any_depth() {
        let typed = b"void ({ i32, void (i8*)*, <2 x %t addrspace(1)*> }, i8**)";
        let opaque = b"void ({ i32, ptr, <2 x ptr addrspace(1)> }, ptr)";
        assert_eq!(with_opaque_pointers(typed), with_opaque_pointers(opaque));
        assert_ne!(with_opaque_pointers(b"i8 addrspace(1)*"), with_opaque_pointers(b"ptr"));
    }
}
