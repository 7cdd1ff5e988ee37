//! Guesses where one entity ends and the next starts, from the two lines around that place.
//!
//! This lets blocks be outlined on any thread before the text ahead of them has been. A wrong guess
//! only costs time: the block before it then ends in an unfinished entity, which is read again.

use irstream_grammar::scan::Backend;
use memchr::{memchr, memrchr_iter};

/// The start of the first line in `text` that follows an entity. The line before it must start in
/// `text` too, so that the answer does not depend on what precedes `text`.
pub(super) fn first(text: &[u8]) -> Option<usize> {
    let mut end = 0;
    loop {
        let line = end + Backend::best().top_level_line(&text[end..])?;
        end = line + memchr(b'\n', &text[line..])?;
        if is_cut(text, line, end + 1) {
            return Some(end + 1);
        }
    }
}

/// The start of the last such line.
pub(super) fn last(text: &[u8]) -> Option<usize> {
    let mut starts = memrchr_iter(b'\n', text).map(|end| end + 1);
    let mut next = starts.next()?;
    starts.find_map(|line| {
        let end = std::mem::replace(&mut next, line);
        is_cut(text, line, end).then_some(end)
    })
}

/// How many bytes after a line [`first`] and [`last`] look at.
pub(super) const LOOKAHEAD: usize = 16;

fn is_cut(text: &[u8], line: usize, end: usize) -> bool {
    let ends_entity = match text[line..end].trim_ascii_end() {
        b"}" | [b'!' | b'@' | b'$' | b'%', ..] => true,
        line => line.starts_with(b"declare ") || line.starts_with(b"attributes "),
    };
    ends_entity && {
        let next = &text[end..text.len().min(end + LOOKAHEAD)];
        // Only a function's closing brace and a node are sure to end their entity.
        matches!(text[line], b'}' | b'!') || starts_entity(next.trim_ascii_start())
    }
}

/// Whether `text` starts with something that cannot continue a whole entity.
fn starts_entity(text: &[u8]) -> bool {
    const STARTS: [&[u8]; 7] = [b"@", b"$", b"%", b"define ", b"declare ", b"attributes ", b"!"];
    STARTS.iter().any(|start| text.starts_with(start))
        && !matches!(text, [b'!', next, ..] if !next.is_ascii_digit())
}

/// Whether the text after a cut shows that the entity before it is whole.
pub(super) fn is_confirmed_by(after: &[u8]) -> bool {
    starts_entity(after[..after.len().min(LOOKAHEAD)].trim_ascii_start()) && after.len() > 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_follows_an_entity() {
        let text =
            b"x\n  ret void\n}\n\n; note\n@a = global i8 0\n, align 1\n@b = global i8 0\n@c =";
        assert_eq!(&text[first(text).unwrap()..][..4], b"\n; n");
        assert_eq!(&text[last(text).unwrap()..], b"@c =");
        assert_eq!(last(b"\n@a = global i8 0\n"), None);
    }
}
