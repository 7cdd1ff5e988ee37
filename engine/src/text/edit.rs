//! The one way to change text: replacements of byte spans.

use irstream_grammar::{Span, lex};

/// Changes to one text, given in any order.
///
/// Insertions at one offset keep the order in which they were made, and come before a replacement
/// that starts there. An edit that starts inside a replaced span is dropped with that span.
#[derive(Clone, Debug, Default)]
pub(crate) struct Edits {
    /// Each replaced span, and the span of `inserted` that takes its place.
    changes: Vec<(Span, Span)>,
    inserted: Vec<u8>,
}

/// Leads from offsets in an edited text back to the text before the edits.
#[derive(Debug, Default)]
pub(crate) struct OffsetMap {
    /// Each replacement in order: where it is now, and the span that it replaced.
    moves: Vec<(Span, Span)>,
}

impl Edits {
    pub(crate) fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    pub(crate) fn replace(&mut self, span: Span, text: impl AsRef<[u8]>) {
        let start = self.inserted.len();
        self.inserted.extend_from_slice(text.as_ref());
        self.changes.push((span, Span::new(start, self.inserted.len())));
    }

    /// Replaces `span` of `text` by whole `tokens`, and keeps them apart from what follows.
    pub(crate) fn replace_tokens(&mut self, text: &[u8], span: Span, tokens: impl AsRef<[u8]>) {
        self.replace(span, [tokens.as_ref(), gap_before(&text[span.end()..])].concat());
    }

    pub(crate) fn insert(&mut self, offset: usize, text: impl AsRef<[u8]>) {
        self.replace(Span::at(offset), text);
    }

    pub(crate) fn delete(&mut self, span: Span) {
        self.replace(span, []);
    }

    /// Deletes the tokens at `span` of `text`, and one of the spaces around them.
    pub(crate) fn delete_word(&mut self, text: &[u8], span: Span) {
        let is_spaced = text[..span.start()].ends_with(b" ");
        match text.get(span.end()) {
            Some(b' ') if is_spaced => self.delete(Span::new(span.start(), span.end() + 1)),
            None | Some(b',' | b'\n' | b'\r') if is_spaced => {
                self.delete(Span::new(span.start() - 1, span.end()))
            }
            _ => self.replace_tokens(text, span, ""),
        }
    }

    /// `text` with the edits made.
    pub(crate) fn apply(self, text: &[u8]) -> Vec<u8> {
        self.apply_mapped(text).0
    }

    /// `text` with the edits made, and the way back.
    pub(crate) fn apply_mapped(mut self, text: &[u8]) -> (Vec<u8>, OffsetMap) {
        self.changes.sort_by_key(|(old, _)| (old.start(), !old.is_empty(), usize::MAX - old.end()));
        let mut edited = Vec::with_capacity(text.len() + self.inserted.len());
        let mut map = OffsetMap::default();
        let mut copied = 0;
        for (old, new) in self.changes {
            if old.start() < copied {
                copied = copied.max(old.end());
                continue;
            }
            edited.extend_from_slice(&text[copied..old.start()]);
            map.moves.push((Span::new(edited.len(), edited.len() + new.len()), old));
            edited.extend_from_slice(&self.inserted[new.range()]);
            copied = old.end();
        }
        edited.extend_from_slice(&text[copied..]);
        (edited, map)
    }
}

/// The space that must stand between a name or a word and `rest`, if one must.
#[inline]
pub(crate) fn gap_before(rest: &[u8]) -> &'static [u8] {
    if rest.first().is_some_and(|&byte| lex::is_name_byte(byte)) { b" " } else { b"" }
}

impl OffsetMap {
    /// Where the byte at `offset` came from. New text comes from the start of what it replaced.
    pub(crate) fn before(&self, offset: usize) -> usize {
        let passed = self.moves.partition_point(|(new, _)| new.start() <= offset);
        match self.moves[..passed].last() {
            None => offset,
            Some((new, old)) if offset < new.end() => old.start(),
            Some((new, old)) => old.end() + (offset - new.end()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_apply_in_text_order_and_map_back() {
        let mut edits = Edits::default();
        edits.replace(Span::new(4, 7), "2");
        edits.insert(4, "a");
        edits.insert(4, "b");
        edits.insert(5, "lost with the span around it");
        edits.delete(Span::new(0, 1));
        let (edited, map) = edits.apply_mapped(b"one two three");
        assert_eq!(edited, b"ne ab2 three");
        assert_eq!([0, 3, 5, 7].map(|offset| map.before(offset)), [1, 4, 4, 8]);
    }
}
