//! `@FILE`: arguments that are listed in a file.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use crate::outcome::{Failure, Outcome};

/// `words` with each `@FILE` before any `--` replaced by the words in that file.
pub(super) fn expand(words: impl Iterator<Item = OsString>) -> Outcome<Vec<OsString>> {
    let mut expansion = Expansion::default();
    for word in words {
        expansion.push(word)?;
    }
    Ok(expansion.words)
}

#[derive(Default)]
struct Expansion {
    words: Vec<OsString>,
    open_files: Vec<PathBuf>,
    options_ended: bool,
}

impl Expansion {
    fn push(&mut self, word: OsString) -> Outcome {
        self.options_ended |= word == "--";
        let path = match word.as_encoded_bytes() {
            [b'@', path @ ..] if !path.is_empty() && !self.options_ended => os_string(path.into()),
            _ => {
                self.words.push(word);
                return Ok(());
            }
        };
        let path = PathBuf::from(path);
        let fault = |what| Failure::Usage(format!("the response file {} {what}", path.display()));
        if self.open_files.contains(&path) {
            return Err(fault("includes itself"));
        }
        let bytes = fs::read(&path);
        let bytes =
            bytes.map_err(|error| Failure::Io(format!("read {}", path.display()), error))?;
        let words = split(&decode(bytes)).ok_or_else(|| fault("has a quote that is not closed"))?;
        self.open_files.push(path);
        words.into_iter().try_for_each(|word| self.push(os_string(word)))?;
        self.open_files.pop();
        Ok(())
    }
}

/// Windows tools write these files with a byte-order mark, and some in UTF-16.
fn decode(bytes: Vec<u8>) -> Vec<u8> {
    let (rest, unit): (_, fn([u8; 2]) -> u16) = match &bytes[..] {
        [0xEF, 0xBB, 0xBF, rest @ ..] => return rest.to_vec(),
        [0xFF, 0xFE, rest @ ..] => (rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => (rest, u16::from_be_bytes),
        _ => return bytes,
    };
    let units: Vec<u16> = rest.as_chunks().0.iter().copied().map(unit).collect();
    String::from_utf16_lossy(&units).into_bytes()
}

/// Splits at blanks outside quotes. `None` if a quote is left open.
///
/// A backslash escapes only a blank, a quote or itself, and on Windows nothing, so that it can
/// stand in a path.
fn split(text: &[u8]) -> Option<Vec<Vec<u8>>> {
    let is_escaped = |next: &u8| !cfg!(windows) && b" \"'\\".contains(next);
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    let mut bytes = text.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'"' | b'\'', None) => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            (_, None) if byte.is_ascii_whitespace() => words.extend(word.take()),
            (b'\\', None | Some(b'"')) => {
                word.get_or_insert_default().push(bytes.next_if(is_escaped).unwrap_or(byte));
            }
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

#[cfg(unix)]
fn os_string(bytes: Vec<u8>) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(bytes)
}

#[cfg(not(unix))]
fn os_string(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_may_be_quoted_and_lines_may_end_in_crlf() {
        let words = split(b"a.ll\r\n\"b c.ll\"  'd \"e'.ll\r\ndir\\f.ll\r\n").unwrap();
        assert_eq!(words, [&b"a.ll"[..], b"b c.ll", b"d \"e.ll", b"dir\\f.ll"]);
        assert_eq!(split(b"\"open"), None);
    }

    #[test]
    fn marks_are_decoded() {
        assert_eq!(decode(b"\xFF\xFEa\0\xE9\0".to_vec()), "aé".as_bytes());
        assert_eq!(decode(b"\xEF\xBB\xBFa".to_vec()), b"a");
    }
}
