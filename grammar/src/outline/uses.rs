//! What the text around a [mark](crate::scan::Marks) says of it.
//!
//! Each answer looks back over a few bytes. Only where a comment may stand between is the entity
//! lexed, once for all of its marks.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::Span;
use crate::lex::{self, Kind, Token};

/// The text of one entity.
#[derive(Debug)]
pub struct Surroundings<'a> {
    text: &'a [u8],
    tokens: Option<Vec<Token<'a>>>,
}

/// What a string in a global is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StringRole {
    /// The code of inline assembly.
    Assembly,
    /// The value of a string attribute.
    AttributeValue,
}

impl<'a> Surroundings<'a> {
    /// For `text`, which starts outside strings and comments.
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, tokens: None }
    }

    /// Whether the `@` at `offset` names the function of a `blockaddress`.
    #[inline]
    pub fn is_block_owner(&mut self, offset: usize) -> bool {
        let before = without_spaces(&self.text[..offset]);
        let before_bracket = before.strip_suffix(b"(").map(without_spaces);
        if may_end_in_comment(before_bracket.unwrap_or(before)) {
            return matches!(self.before(offset), [.., word, _] if word.is_word("blockaddress"));
        }
        before_bracket.is_some_and(|before| before.ends_with(b"blockaddress"))
    }

    /// The whole `blockaddress(...)` whose function is named at `offset`.
    pub fn block_address(&mut self, offset: usize) -> Option<Span> {
        let text = self.text;
        let [.., word, open] = *self.before(offset) else { return None };
        let (_, operands) = crate::scan::group(&text[Span::of(text, open.text).start()..]).ok()?;
        Some(Span::of(text, word.text).to(Span::of(text, operands)))
    }

    /// Where the constant starts that the `@` at `offset` is, with any keyword that belongs to it.
    pub fn constant_start(&self, offset: usize) -> usize {
        let before = self.text[..offset].trim_ascii_end();
        let keywords = [&b" dso_local_equivalent"[..], b" no_cfi"];
        let without = keywords.into_iter().find_map(|word| before.strip_suffix(word));
        without.map_or(offset, |before| before.len() + 1)
    }

    /// The role and the span of the string at `offset`, if it has one.
    #[inline]
    pub fn string(&mut self, offset: usize) -> Option<(StringRole, Span)> {
        const BEFORE_CODE: [&[u8]; 5] =
            [b"asm", b"sideeffect", b"alignstack", b"inteldialect", b"unwind"];
        let (rest, string) = lex::string(&self.text[offset..]).ok()?;
        let mut before = without_spaces(&self.text[..offset]);
        if rest.starts_with(b":") {
            return None;
        }
        if may_end_in_comment(before) {
            before = self.before(offset).last()?.text;
        }
        let role = match before {
            [.., b'='] => StringRole::AttributeValue,
            _ if BEFORE_CODE.iter().any(|word| before.ends_with(word)) => StringRole::Assembly,
            _ => return None,
        };
        Some((role, Span::of(self.text, string)))
    }

    /// The tokens before `offset`.
    #[cold]
    fn before(&mut self, offset: usize) -> &[Token<'a>] {
        let text = self.text;
        let tokens = self.tokens.get_or_insert_with(|| lex::all_tokens(text).collect());
        &tokens[..tokens.partition_point(|token| Span::of(text, token.text).start() < offset)]
    }
}

#[inline]
fn without_spaces(mut text: &[u8]) -> &[u8] {
    while let [rest @ .., b' '] = text {
        text = rest;
    }
    text
}

#[inline]
fn may_end_in_comment(text: &[u8]) -> bool {
    matches!(text.last(), Some(..b' ' | b'/'))
}

/// Whether `constants` must be in one object with the globals that they name, since an assembler
/// can take the difference of two addresses only if it has them.
pub fn needs_one_object(constants: &[u8]) -> bool {
    static PTRTO: LazyLock<Finder> = LazyLock::new(|| Finder::new("ptrto"));
    PTRTO.find(constants).is_some() && super::parts::words(constants, "sub").next().is_some()
}

/// How a text ends, which decides whether other text may follow it on the same line.
pub fn would_swallow_what_follows(text: &[u8]) -> bool {
    let last = lex::all_tokens(text).last();
    let trivia = &text[last.map_or(0, |token| Span::of(text, token.text).end())..];
    let ends_in_comment =
        memchr::memrchr3(b';', b'\n', b'\r', trivia).is_some_and(|at| trivia[at] == b';');
    ends_in_comment || text.last().is_some_and(|&byte| lex::is_name_byte(byte))
}

/// Whether the last token of `text` is a keyword, which may be what is left of a longer one.
pub fn ends_in_word(text: &[u8]) -> bool {
    let line = &text[memchr::memrchr2(b'\n', b' ', text).unwrap_or(0)..];
    lex::all_tokens(line).last().is_some_and(|token| token.kind == Kind::Word)
}
