//! `@FILE`: arguments that are listed in a file.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use crate::outcome::{Failure, Outcome};

/// The options that take a list of names from an `@FILE` in the place of their value.
const LISTS: [&str; 4] = ["--export", "--export-if-defined", "--func", "--glob"];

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
        let joined = word
            .to_str()
            .and_then(|word| word.split_once("=@"))
            .filter(|(option, _)| LISTS.contains(option));
        if let Some((option, path)) = joined.filter(|_| !self.options_ended) {
            return self.push(option.into()).and_then(|()| self.push(format!("@{path}").into()));
        }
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
        let split = if cfg!(windows) { split_windows } else { split_gnu };
        let words = split(&decode(bytes)).ok_or_else(|| fault("has a quote that is not closed"))?;
        if words.is_empty() {
            // With no files left, the command would read standard input and empty its output.
            return Err(fault("is empty"));
        }
        if let Some(option) = self.words.pop_if(|last| LISTS.iter().any(|option| last == option)) {
            let with_option =
                |name| OsString::from_iter([option.clone(), "=".into(), os_string(name)]);
            self.words.extend(words.into_iter().map(with_option));
            return Ok(());
        }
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

/// Splits at blanks outside quotes, as LLVM's tools do everywhere but on Windows. A backslash
/// escapes any byte, also between quotes. `None` if a quote is left open.
fn split_gnu(text: &[u8]) -> Option<Vec<Vec<u8>>> {
    let mut words = vec![Vec::new()];
    let mut quote = None;
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => words.last_mut()?.push(bytes.next().unwrap_or(byte)),
            (b'"' | b'\'', None) => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            (b' ' | b'\t' | b'\r' | b'\n', None) => words.push(Vec::new()),
            _ => words.last_mut()?.push(byte),
        }
    }
    words.retain(|word| !word.is_empty());
    quote.is_none().then_some(words)
}

/// The same on Windows, where only `"` quotes, and backslashes escape only before one.
fn split_windows(mut text: &[u8]) -> Option<Vec<Vec<u8>>> {
    let mut words = vec![Vec::new()];
    let mut is_quoted = false;
    while let [byte, rest @ ..] = text {
        let word = words.last_mut()?;
        let mut taken = 1;
        match byte {
            b'\\' => {
                taken = text.iter().take_while(|&&byte| byte == b'\\').count();
                let is_before_quote = text.get(taken) == Some(&b'"');
                word.extend(&text[..if is_before_quote { taken / 2 } else { taken }]);
                if is_before_quote && taken % 2 == 1 {
                    word.push(b'"');
                    taken += 1;
                }
            }
            b'"' if is_quoted && rest.starts_with(b"\"") => {
                word.push(b'"');
                taken = 2;
            }
            b'"' => is_quoted = !is_quoted,
            b' ' | b'\t' | b'\r' | b'\n' if !is_quoted => words.push(Vec::new()),
            _ => word.push(*byte),
        }
        text = &text[taken..];
    }
    words.retain(|word| !word.is_empty());
    (!is_quoted).then_some(words)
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
        let words = split_gnu(b"a.ll\r\n\"b c.ll\" '' 'd \"e'.ll\r\n").unwrap();
        assert_eq!(words, [&b"a.ll"[..], b"b c.ll", b"d \"e.ll"]);
        assert_eq!(split_gnu(b"\"open"), None);
    }

    #[test]
    fn a_backslash_escapes_anything() {
        let words = split_gnu(br#"a\(1\)\ b 'c\'\.' "\\\"" d\"#).unwrap();
        assert_eq!(words, [&b"a(1) b"[..], b"c'.", br#"\""#, br"d\"]);
    }

    #[test]
    fn on_windows_a_backslash_escapes_only_a_quote() {
        let words = split_windows(br#"\\host\it's.ll "a b\\" c\"d "e""f""#).unwrap();
        assert_eq!(words, [&br"\\host\it's.ll"[..], br"a b\", b"c\"d", b"e\"f"]);
        assert_eq!(split_windows(b"\"open"), None);
    }

    #[test]
    fn marks_are_decoded() {
        assert_eq!(decode(b"\xFF\xFEa\0\xE9\0".to_vec()), "aé".as_bytes());
        assert_eq!(decode(b"\xEF\xBB\xBFa".to_vec()), b"a");
    }
}
