//! Tokens. These are the lexical rules of the whole crate.
//!
//! A string ends at the next `"`, whatever precedes it. Newlines mean nothing, except that they
//! end a `;` comment.

use memchr::{memchr, memchr2, memmem};
use nom::Parser;
use nom::bytes::complete::{tag, take_while};
use nom::character::complete::{digit0, digit1, hex_digit1, one_of};
use nom::combinator::{opt, recognize};
use wide::i8x16;

use crate::name::{Name, decimal};
use crate::{Parsed, Problem};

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

const NAME_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut index = 0;
    while index < 256 {
        let byte = index as u8;
        table[index] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_');
        index += 1;
    }
    table
};

/// Whether `byte` may stand in a name or a label without quotes.
#[inline]
pub fn is_name_byte(byte: u8) -> bool {
    NAME_BYTES[usize::from(byte)]
}

/// Whether `byte` only separates tokens. LLVM counts NUL.
#[inline]
pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\t' | b'\r' | 0)
}

/// Whether `word` names a primitive type.
pub fn is_type_word(word: &[u8]) -> bool {
    match word {
        [b'i', width @ ..] => !width.is_empty() && width.iter().all(u8::is_ascii_digit),
        b"ptr" | b"void" | b"half" | b"bfloat" | b"float" | b"double" | b"fp128" | b"x86_fp80"
        | b"ppc_fp128" | b"x86_mmx" | b"x86_amx" | b"label" | b"token" | b"metadata" => true,
        _ => false,
    }
}

/// A `;` comment without its line end, or a `/* */` comment.
#[inline]
pub fn comment(input: &[u8]) -> Parsed<'_, &[u8]> {
    let length = match input {
        [b';', ..] => memchr2(b'\n', b'\r', input).unwrap_or(input.len()),
        [b'/', b'*', body @ ..] => match memmem::find(body, b"*/") {
            Some(close) => close + 4,
            None => return Err(Problem::Unclosed("comment").at(input)),
        },
        _ => return Err(Problem::Expected("a comment").at(input)),
    };
    Ok((&input[length..], &input[..length]))
}

/// What follows any blanks and comments. It stops at a comment that is never closed.
#[inline]
pub fn skip_trivia(input: &[u8]) -> &[u8] {
    // Nearly every token follows another directly, or after one space.
    let input = &input[usize::from(input.first() == Some(&b' '))..];
    match input.first() {
        Some(0..=b' ' | b';' | b'/') => skip_any_trivia(input),
        _ => input,
    }
}

fn skip_any_trivia(mut input: &[u8]) -> &[u8] {
    loop {
        input = match input {
            [byte, rest @ ..] if is_blank(*byte) => rest,
            [b';' | b'/', ..] => match comment(input) {
                Ok((rest, _)) => rest,
                Err(_) => return input,
            },
            _ => return input,
        };
    }
}

/// The next token, after any blanks and comments.
///
/// The commonest tokens are found in place, where each caller's branches are predicted apart.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn token(input: &[u8]) -> Parsed<'_, Token<'_>> {
    let input = skip_trivia(input);
    let after = |sigil: usize| sigil + run_length::<true>(&input[sigil..]);
    let (length, kind) = match *input {
        [b'%', b'a'..=b'z' | b'_' | b'.', ..] => (after(1), Kind::Local),
        [b'@', b'a'..=b'z' | b'_' | b'.', ..] => (after(1), Kind::Global),
        [b'%', b'0'..=b'9', ..] => (1 + digit_count(&input[1..]), Kind::Local),
        [b'!', b'0'..=b'9', ..] => (1 + digit_count(&input[1..]), Kind::MetadataId),
        [b'!', b'A'..=b'Z' | b'a'..=b'z', ..] => (after(1), Kind::MetadataName),
        [b'0'..=b'9', ..] => (digit_count(input), Kind::Integer),
        _ => return any_token(input),
    };
    let (text, rest) = input.split_at(length);
    match rest {
        [b',' | b' ' | b')' | b'(' | b'\n', ..] => Ok((rest, Token { kind, text })),
        _ => any_token(input),
    }
}

#[inline(always)]
fn digit_count(input: &[u8]) -> usize {
    input.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(input.len())
}

/// The token that starts `input`.
#[inline(never)]
fn any_token(input: &[u8]) -> Parsed<'_, Token<'_>> {
    let Some((&first, after)) = input.split_first() else {
        return Ok((input, Token { kind: Kind::End, text: input }));
    };
    let (rest, kind) = match first {
        b'=' | b',' | b'*' | b'|' | b':' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<'
        | b'>' => (after, Kind::Punct(first)),
        b'@' => (name(after)?.0, Kind::Global),
        b'%' => (name(after)?.0, Kind::Local),
        b'!' => after_exclamation(after),
        b'#' => after_hash(after).map_err(|_| Problem::Expected("`#N` or `#dbg_`").at(input))?,
        b'^' => (digit1(after)?.0, Kind::SummaryId),
        b'"' => match string(input)?.0 {
            [b':', rest @ ..] => (rest, Kind::Label),
            rest => (rest, Kind::String),
        },
        b'/' if after.starts_with(b"*") => return Err(Problem::Unclosed("comment").at(input)),
        _ => bare(input)?,
    };
    Ok((rest, Token { kind, text: &input[..input.len() - rest.len()] }))
}

/// The tokens of `text`, up to its end or to the first thing that is not a token.
pub fn tokens(mut text: &[u8]) -> impl Iterator<Item = Token<'_>> + Clone {
    std::iter::from_fn(move || {
        let (rest, token) = token(text).ok()?;
        text = rest;
        (token.kind != Kind::End).then_some(token)
    })
}

/// The tokens of `text`, without any bytes that are not part of one.
///
/// A linker must not lose its place at syntax from a later LLVM.
pub fn all_tokens(mut text: &[u8]) -> impl Iterator<Item = Token<'_>> + Clone {
    std::iter::from_fn(move || {
        loop {
            match token(text).map_err(crate::Error::from) {
                Ok((rest, token)) => {
                    text = rest;
                    return (token.kind != Kind::End).then_some(token);
                }
                Err(error) if matches!(error.problem, Problem::Unclosed(_)) => return None,
                Err(_) => text = &skip_trivia(text)[1..],
            }
        }
    })
}

/// A string with its quotes.
#[inline]
pub fn string(input: &[u8]) -> Parsed<'_, &[u8]> {
    let [b'"', body @ ..] = input else {
        return Err(Problem::Expected("a string").at(input));
    };
    let close = memchr(b'"', body).ok_or_else(|| Problem::Unclosed("string").at(input))?;
    Ok((&input[close + 2..], &input[..close + 2]))
}

/// What follows `@` or `%`: a string, a number or a bare name.
#[inline]
pub fn name(input: &[u8]) -> Parsed<'_, &[u8]> {
    match input.first() {
        Some(b'"') => string(input),
        Some(b'0'..=b'9') => digit1(input),
        Some(&first) if is_name_byte(first) => Ok(name_bytes(input)),
        _ => Err(Problem::Expected("a name").at(input)),
    }
}

/// The number and the length of `!N` at the start of `input`, with no branch on how long it is.
///
/// One stands in every 40 bytes or so. `None` leaves the rare forms to [`token`]: eight digits or
/// more, a blank after the `!`, and the last bytes of the text.
#[inline(always)]
pub fn short_metadata_id(input: &[u8]) -> Option<(u32, usize)> {
    const EACH: u64 = u64::from_ne_bytes([1; 8]);
    let [b'!', eight @ ..] = *input.first_chunk::<9>()? else { return None };
    let values = u64::from_le_bytes(eight) ^ (EACH * 0x30);
    // Digits are now 0 to 9. Any other byte has its top bit set, or gets it by adding 0x76.
    let others = (values.wrapping_add(EACH * 0x76) | values) & (EACH * 0x80);
    let digits = others.trailing_zeros() as usize / 8;
    if !(1..8).contains(&digits) {
        return None;
    }
    // Shifting pads the number to eight digits. Each multiplication then joins neighbours.
    let ones = values << (64 - 8 * digits);
    let twos = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    Some(((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32, 1 + digits))
}

/// Splits off the leading name bytes, in nom's order: the rest comes first.
#[inline]
fn name_bytes(input: &[u8]) -> (&[u8], &[u8]) {
    let length = run_length::<true>(input);
    (&input[length..], &input[..length])
}

/// How many name bytes start `input`.
#[inline]
pub(crate) fn name_length(input: &[u8]) -> usize {
    run_length::<true>(input)
}

/// How many name bytes, or else word bytes, start `input`.
///
/// A loop over bytes ends on a branch that no processor predicts, so this tests 16 at once.
#[cfg_attr(not(debug_assertions), inline(always))]
fn run_length<const NAME: bool>(input: &[u8]) -> usize {
    let splat = |byte: u8| i8x16::splat(byte as i8);
    let within = |bytes: i8x16, low: u8, high: u8| {
        bytes.simd_gt(splat(low - 1)) & bytes.simd_lt(splat(high + 1))
    };
    let mut length = 0;
    while let Some(chunk) = input[length..].first_chunk::<16>() {
        let bytes = i8x16::from_array(chunk.map(u8::cast_signed));
        let mut fits = within(bytes | splat(0x20), b'a', b'z')
            | within(bytes, b'0', b'9')
            | bytes.simd_eq(splat(b'_'));
        if NAME {
            fits |= within(bytes, b'-', b'.') | bytes.simd_eq(splat(b'$'));
        }
        let run = fits.to_bitmask().trailing_ones() as usize;
        if run < 16 {
            return length + run;
        }
        length += 16;
    }
    let fits = if NAME { is_name_byte } else { is_word_byte };
    length + input[length..].iter().take_while(|&&byte| fits(byte)).count()
}

/// The [`Kind::Word`] that starts `input`, if one does, in nom's order: the rest comes first.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn word(input: &[u8]) -> Option<(&[u8], &[u8])> {
    if !matches!(input, [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..]) {
        return None;
    }
    let (word, rest) = input.split_at(run_length::<false>(input));
    let may_go_on = matches!(rest, [b':' | b'-' | b'.' | b'$', ..]);
    (!may_go_on || bare_label(input).is_none()).then_some((rest, word))
}

/// The name of the unquoted [`Kind::Label`] that starts `input`, if one does, after the rest.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn bare_label(input: &[u8]) -> Option<(&[u8], &[u8])> {
    match name_bytes(input) {
        ([b':', rest @ ..], name @ [_, ..]) => Some((rest, name)),
        _ => None,
    }
}

#[inline]
fn after_exclamation(input: &[u8]) -> (&[u8], Kind) {
    let in_name = |byte: u8| is_name_byte(byte) || byte == b'\\';
    if input.first().is_some_and(|&first| in_name(first) && !first.is_ascii_digit()) {
        let length = input.iter().take_while(|&&byte| in_name(byte)).count();
        return (&input[length..], Kind::MetadataName);
    }
    let number: Parsed<'_, _> = digit1(skip_trivia(input));
    number.map_or((input, Kind::Punct(b'!')), |(rest, _)| (rest, Kind::MetadataId))
}

#[inline]
fn after_hash(input: &[u8]) -> Parsed<'_, Kind> {
    let group = digit1.map(|_| Kind::AttributeGroup);
    let record = (tag("dbg_"), take_while(is_word_byte)).map(|_| Kind::DebugRecord);
    group.or(record).parse(input)
}

/// A token that starts with no sigil of its own. Any run of name bytes before a colon is a label.
#[inline]
fn bare(input: &[u8]) -> Parsed<'_, Kind> {
    if let Some((rest, _)) = word(input) {
        return Ok((rest, Kind::Word));
    }
    if let Some((rest, _)) = bare_label(input) {
        return Ok((rest, Kind::Label));
    }
    match input {
        [b'0'..=b'9', ..] | [b'-' | b'+', b'0'..=b'9', ..] => number(input),
        [b'.', b'.', b'.', rest @ ..] => Ok((rest, Kind::Ellipsis)),
        [b'$', after @ ..] => Ok((name(after)?.0, Kind::Comdat)),
        _ => Err(Problem::Invalid("this character cannot start a token").at(input)),
    }
}

#[inline]
fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn number(input: &[u8]) -> Parsed<'_, Kind> {
    let digits = digit_count(input);
    if digits > 0 && !matches!(input[digits..], [b'.' | b'x', ..]) {
        return Ok((&input[digits..], Kind::Integer));
    }
    let hexadecimal = (tag("0x"), opt(one_of("KLMHR")), hex_digit1).map(|_| Kind::Float);
    let exponent = (one_of("eE"), opt(one_of("+-")), digit1);
    let fraction = recognize((tag("."), digit0, opt(exponent)));
    let decimal = (opt(one_of("+-")), digit1, opt(fraction))
        .map(|(_, _, fraction)| if fraction.is_some() { Kind::Float } else { Kind::Integer });
    hexadecimal.or(decimal).parse(input)
}

#[cfg(test)]
mod tests {
    use super::Kind::*;
    use super::*;

    fn lexed(text: &str) -> Vec<(Kind, &str)> {
        tokens(text.as_bytes()).map(|t| (t.kind, std::str::from_utf8(t.text).unwrap())).collect()
    }

    #[test]
    fn a_backslash_does_not_escape_a_quote() {
        assert_eq!(lexed(r#"c"a\" @n"#), [(Word, "c"), (String, r#""a\""#), (Global, "@n")]);
    }

    #[test]
    fn only_digits_make_a_reference() {
        assert_eq!(
            lexed("!dbg !12 ! /* */ 3 !{ #dbg_value #4"),
            [
                (MetadataName, "!dbg"),
                (MetadataId, "!12"),
                (MetadataId, "! /* */ 3"),
                (Punct(b'!'), "!"),
                (Punct(b'{'), "{"),
                (DebugRecord, "#dbg_value"),
                (AttributeGroup, "#4"),
            ]
        );
    }

    #[test]
    fn a_dollar_may_be_in_a_name_or_start_a_label() {
        assert_eq!(lexed("@a$b $c: $d"), [(Global, "@a$b"), (Label, "$c:"), (Comdat, "$d")]);
    }

    #[test]
    fn runs_are_the_same_in_vectors_and_in_bytes() {
        for (byte, at) in (0..=u8::MAX).flat_map(|byte| [0, 15, 16, 35].map(|at| (byte, at))) {
            let mut text = [b'a'; 40];
            text[at] = byte;
            assert_eq!(run_length::<true>(&text), if is_name_byte(byte) { 40 } else { at });
            assert_eq!(run_length::<false>(&text), if is_word_byte(byte) { 40 } else { at });
        }
    }

    #[test]
    fn the_short_way_finds_the_same_tokens() {
        let starts = ["%a", "%a.1", "%7", "@_b", "!7", "!dbg", "!a\\41", "7", "0x1", "1.5", "7a"];
        for (start, byte) in starts.iter().flat_map(|start| (0..=u8::MAX).map(move |b| (start, b)))
        {
            let text = [start.as_bytes(), &[byte], b"1: "].concat();
            assert_eq!(token(&text), any_token(&text));
        }
    }

    #[test]
    fn numbers() {
        assert_eq!(
            lexed("-7 1.5e+3 0xK1F 7: ..."),
            [
                (Integer, "-7"),
                (Float, "1.5e+3"),
                (Float, "0xK1F"),
                (Label, "7:"),
                (Ellipsis, "...")
            ]
        );
    }

    #[test]
    fn a_carriage_return_ends_a_comment() {
        assert_eq!(lexed("; \"\r@a /* ; */ @b"), [(Global, "@a"), (Global, "@b")]);
    }

    #[test]
    fn an_open_string_is_reported_where_it_opens() {
        let text = b"  \"abc";
        let error = crate::Error::from(token(text).unwrap_err());
        assert_eq!((error.offset(text), error.problem), (2, Problem::Unclosed("string")));
    }
}
