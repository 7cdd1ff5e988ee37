//! Names and strings: one meaning, many spellings.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};

use crate::lex::name_length;

/// A name as it is spelled, without its sigil: `foo`, `"foo"`, `"\66oo"` or `7`.
///
/// Names compare and hash by meaning. The first three above are equal; `"7"` and `7` are not.
#[derive(Clone, Copy)]
pub struct Name<'a>(&'a [u8]);

impl<'a> Name<'a> {
    /// The name with this spelling, quotes included.
    #[inline]
    pub fn new(spelling: &'a [u8]) -> Self {
        Self(spelling)
    }

    /// The name in a token such as `@foo` or `%"a b"`.
    #[inline]
    pub fn after_sigil(token: &'a [u8]) -> Self {
        Self(&token[1..])
    }

    /// The spelling, quotes included.
    #[inline]
    pub fn spelling(self) -> &'a [u8] {
        self.0
    }

    /// Whether this is the number of an unnamed value.
    #[inline]
    pub fn is_number(self) -> bool {
        !self.0.is_empty() && self.0.iter().all(u8::is_ascii_digit)
    }

    /// The number of an unnamed value, if it is one and fits 32 bits.
    #[inline]
    pub fn number(self) -> Option<u32> {
        decimal(self.0)?.try_into().ok()
    }

    /// The bytes that the name stands for. For a number, its digits without leading zeros.
    #[inline]
    pub fn bytes(self) -> Cow<'a, [u8]> {
        match self.0 {
            [b'"', inner @ .., b'"'] => unescape(inner),
            [b'0', _, ..] if self.is_number() => {
                let zeros = self.0.iter().take_while(|&&digit| digit == b'0').count();
                Cow::Borrowed(&self.0[zeros.min(self.0.len() - 1)..])
            }
            bare => Cow::Borrowed(bare),
        }
    }
}

impl PartialEq for Name<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
            || (self.is_number() == other.is_number() && self.bytes() == other.bytes())
    }
}

impl Eq for Name<'_> {}

impl Hash for Name<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(&self.bytes());
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(self.0))
    }
}

impl fmt::Debug for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Name({self})")
    }
}

/// The value of a run of decimal digits, if that is all of `digits` and it fits 64 bits.
#[inline]
pub fn decimal(digits: &[u8]) -> Option<u64> {
    if digits.is_empty() {
        return None;
    }
    digits.iter().try_fold(0u64, |value, &digit| {
        let digit = char::from(digit).to_digit(10)?;
        value.checked_mul(10)?.checked_add(digit.into())
    })
}

/// The bytes that the text between two quotes stands for.
///
/// `\\` is one backslash and `\XX` is a byte in hexadecimal. Any other backslash is itself.
#[inline]
pub fn unescape(text: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\\', text).is_none() {
        return Cow::Borrowed(text);
    }
    let hex = |digit: u8| char::from(digit).to_digit(16).map(|value| value as u8);
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some(&first) = rest.first() {
        let escape = match *rest {
            [b'\\', b'\\', ..] => Some((b'\\', 2)),
            [b'\\', high, low, ..] => hex(high).zip(hex(low)).map(|(h, l)| (h << 4 | l, 3)),
            _ => None,
        };
        let (byte, length) = escape.unwrap_or((first, 1));
        bytes.push(byte);
        rest = &rest[length..];
    }
    Cow::Owned(bytes)
}

/// Appends `bytes` as a quoted string.
pub fn write_string(out: &mut Vec<u8>, bytes: &[u8]) {
    const HEX: &[u8; 16] = b"0123456789ABCDEF";
    let is_plain = |byte| matches!(byte, b' '..=b'~') & (byte != b'"') & (byte != b'\\');
    // With no early exit, the compiler tests many bytes at once.
    let are_plain = bytes.iter().fold(true, |all, &byte| all & is_plain(byte));
    let (plain, mixed) = bytes.split_at(if are_plain { bytes.len() } else { 0 });
    out.push(b'"');
    out.extend_from_slice(plain);
    for &byte in mixed {
        if is_plain(byte) {
            out.push(byte);
        } else {
            out.extend([b'\\', HEX[usize::from(byte >> 4)], HEX[usize::from(byte & 15)]]);
        }
    }
    out.push(b'"');
}

/// Appends the spelling of the name that stands for `bytes`, quoted only if it must be.
pub fn write_name(out: &mut Vec<u8>, bytes: &[u8]) {
    let starts_bare = bytes.first().is_some_and(|first| !first.is_ascii_digit());
    if starts_bare && name_length(bytes) == bytes.len() {
        out.extend_from_slice(bytes);
    } else {
        write_string(out, bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_are_equal() {
        assert_eq!(Name::new(b"foo"), Name::new(br#""foo""#));
        assert_eq!(Name::new(b"foo"), Name::new(br#""\66oo""#));
        assert_eq!(Name::new(b"007"), Name::new(b"7"));
        assert_ne!(Name::new(b"0"), Name::new(br#""0""#));
    }

    #[test]
    fn a_stray_backslash_is_itself() {
        assert_eq!(&*unescape(br"a\\b\5Cc\zz\"), br"a\b\c\zz\");
    }

    #[test]
    fn a_written_name_reads_back() {
        for bytes in [&b"plain.1"[..], b"7", b"a b", b"\"\\\n\xff"] {
            let mut spelling = Vec::new();
            write_name(&mut spelling, bytes);
            assert_eq!(&*Name::new(&spelling).bytes(), bytes);
            assert!(!Name::new(&spelling).is_number());
        }
    }
}
