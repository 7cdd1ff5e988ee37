//! Byte-order marks and UTF-16, which LLVM refuses and Windows tools write.

use std::io::{self, Read};

/// A byte-order mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    Utf8,
    Utf16 { is_big_endian: bool },
}

impl Mark {
    /// The mark that `text` starts with, and its length.
    pub(super) fn starting(text: &[u8]) -> Option<(Self, usize)> {
        match text {
            [0xEF, 0xBB, 0xBF, ..] => Some((Self::Utf8, 3)),
            [0xFF, 0xFE, ..] => Some((Self::Utf16 { is_big_endian: false }, 2)),
            [0xFE, 0xFF, ..] => Some((Self::Utf16 { is_big_endian: true }, 2)),
            _ => None,
        }
    }
}

/// Passes bytes through, until it is told that they have turned into UTF-16.
pub(super) struct Decoder<R> {
    reader: R,
    has_ended: bool,
    /// Bytes that were read and are still to be decoded or passed on.
    raw: Vec<u8>,
    decoded: Vec<u8>,
    utf16: Option<Utf16>,
}

impl<R: Read> Decoder<R> {
    pub(super) fn new(reader: R) -> Self {
        Self { reader, has_ended: false, raw: Vec::new(), decoded: Vec::new(), utf16: None }
    }

    /// Takes back `text`, which follows a mark, to be read again as UTF-16.
    pub(super) fn reread_as_utf16(&mut self, text: &[u8], is_big_endian: bool) {
        self.raw.splice(..0, text.iter().copied());
        self.utf16 = Some(Utf16 { is_big_endian, within: Within::Code, previous: 0 });
    }

    /// Whether the next bytes would be the reader's next, as they are.
    pub(super) fn is_passing_through(&self) -> bool {
        self.utf16.is_none() && self.raw.is_empty() && self.decoded.is_empty() && !self.has_ended
    }

    pub(super) fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let Some(utf16) = self.utf16.as_mut().filter(|_| self.decoded.is_empty()) {
            let (used, is_over) = utf16.decode(&self.raw, self.has_ended, &mut self.decoded);
            self.raw.drain(..used);
            if is_over {
                self.utf16 = None;
            } else if self.decoded.is_empty() {
                let mut more = [0; 1 << 14];
                let count = self.read_raw(&mut more)?;
                self.raw.extend_from_slice(&more[..count]);
            }
        }
        let waiting = if self.decoded.is_empty() { &mut self.raw } else { &mut self.decoded };
        if waiting.is_empty() {
            return self.read_raw(out);
        }
        let count = waiting.as_slice().read(out)?;
        waiting.drain(..count);
        Ok(count)
    }

    fn read_raw(&mut self, out: &mut [u8]) -> io::Result<usize> {
        // A terminal would wait again after its end.
        while !self.has_ended {
            match self.reader.read(out) {
                Ok(0) => self.has_ended = true,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result,
            }
        }
        Ok(0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    Code,
    String,
    LineComment,
    BlockComment,
}

/// In a pipe nothing marks the end of UTF-16. But code is ASCII, and two bytes of any other
/// encoding make a unit that is not, so it ends at the first such unit outside strings and comments.
struct Utf16 {
    is_big_endian: bool,
    within: Within,
    previous: u32,
}

impl Utf16 {
    /// Decodes what it can. Returns the bytes used, and whether the UTF-16 is over.
    fn decode(&mut self, raw: &[u8], has_ended: bool, out: &mut Vec<u8>) -> (usize, bool) {
        const NEXT_MODULE: &[u8] = b"; ModuleID";
        let mut rest = raw;
        let is_over = loop {
            // A file that ends inside a comment ends only where the next one shows itself.
            if self.within == Within::LineComment && rest.starts_with(NEXT_MODULE) {
                out.push(b'\n');
                break true;
            }
            let Some(first) = self.unit(rest) else { break has_ended };
            if first > 0x7F && self.within == Within::Code {
                break true;
            }
            let starts_pair = (0xD800..0xDC00).contains(&first);
            if !has_ended && (NEXT_MODULE.starts_with(rest) || starts_pair && rest.len() < 4) {
                break false;
            }
            let (code, length) = match self.unit(&rest[2..]) {
                Some(low @ 0xDC00..0xE000) if starts_pair => {
                    (0x10000 + ((first & 0x3FF) << 10 | low & 0x3FF), 4)
                }
                _ => (first, 2),
            };
            self.push(code, out);
            rest = &rest[length..];
        };
        (raw.len() - rest.len(), is_over)
    }

    fn unit(&self, raw: &[u8]) -> Option<u32> {
        let from = if self.is_big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
        raw.first_chunk().map(|&bytes| from(bytes).into())
    }

    fn push(&mut self, code: u32, out: &mut Vec<u8>) {
        match char::from_u32(code) {
            Some(character) => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
            // Half a pair has no UTF-8. It keeps its value, in the form that its neighbours have.
            None => out.extend([0xED, 0x80 | (code >> 6 & 0x3F) as u8, 0x80 | (code & 0x3F) as u8]),
        }
        let ascii = |code| u8::try_from(code).unwrap_or(0);
        let within = match (self.within, ascii(self.previous), ascii(code)) {
            (Within::Code, _, b'"') => Within::String,
            (Within::Code, _, b';') => Within::LineComment,
            (Within::Code, b'/', b'*') => Within::BlockComment,
            (Within::String, _, b'"')
            | (Within::LineComment, _, b'\n' | b'\r')
            | (Within::BlockComment, b'*', b'/') => Within::Code,
            (within, ..) => within,
        };
        self.previous = if within == self.within { code } else { 0 };
        self.within = within;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn utf16_ends_where_other_text_starts() {
        let wide = "@\"é😀\" ; ü\n/* ß */ 0".encode_utf16().flat_map(u16::to_be_bytes);
        let raw: Vec<u8> = wide.chain(*b"; next\n").collect();
        let mut decoder = Decoder::new(&raw[3..]);
        decoder.reread_as_utf16(&raw[..3], true);
        let (mut text, mut byte) = (Vec::new(), [0]);
        while decoder.read(&mut byte).unwrap() == 1 {
            text.extend(byte);
        }
        assert_eq!(String::from_utf8(text).unwrap(), "@\"é😀\" ; ü\n/* ß */ 0; next\n");
    }
}
