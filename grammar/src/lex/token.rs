//! What the lexer hands out.

use crate::name::{Name, decimal};

/// What a [`Token`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A keyword or a primitive type: `define`, `i32`, `DW_TAG_member`, `u0x1F`.
    Word,
    /// A block label or a field name, with its colon: `entry:`, `"a b":`, `7:`, `line:`.
    Label,
    /// `@foo`, `@"foo"` or `@7`.
    Global,
    /// `%foo`, `%"foo"` or `%7`: a value, a block or a type.
    Local,
    /// `$foo` or `$"foo"`.
    Comdat,
    /// `!dbg` or `!DILocation`.
    MetadataName,
    /// `!7`. LLVM allows blanks and comments between the two parts.
    MetadataId,
    /// `#7`.
    AttributeGroup,
    /// `#dbg_value` and its kin.
    DebugRecord,
    /// `^7`.
    SummaryId,
    /// A string with its quotes.
    String,
    /// `7` or `-7`.
    Integer,
    /// `1.5e3` or `0x3FF0000000000000`.
    Float,
    /// `...`
    Ellipsis,
    /// One of `= , * | : ! ( ) [ ] { } < >`.
    Punct(u8),
    /// The end of the text.
    End,
}

/// A token and its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    /// What it is.
    pub kind: Kind,
    /// Its bytes, with any sigil, quotes and colon.
    pub text: &'a [u8],
}

impl<'a> Token<'a> {
    /// Whether this is the keyword `word`.
    #[inline]
    pub fn is_word(&self, word: &str) -> bool {
        self.kind == Kind::Word && self.text == word.as_bytes()
    }

    /// Whether this is the punctuation `byte`.
    #[inline]
    pub fn is(&self, byte: u8) -> bool {
        self.kind == Kind::Punct(byte)
    }

    /// The name in a label, or in a token that starts with a sigil.
    #[inline]
    pub fn name(&self) -> Name<'a> {
        match self.kind {
            Kind::Label => Name::new(&self.text[..self.text.len() - 1]),
            _ => Name::after_sigil(self.text),
        }
    }

    /// The number in `!7` or `#7`, if it fits 32 bits as LLVM requires.
    #[inline]
    pub fn id(&self) -> Option<u32> {
        let digits = self.text.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        decimal(&self.text[self.text.len() - digits..])?.try_into().ok()
    }

    /// The text between a string's quotes, still escaped.
    #[inline]
    pub fn contents(&self) -> &'a [u8] {
        &self.text[1..self.text.len() - 1]
    }
}
