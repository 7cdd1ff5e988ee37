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
    for (start, byte) in starts.iter().flat_map(|start| (0..=u8::MAX).map(move |b| (start, b))) {
        let text = [start.as_bytes(), &[byte], b"1: "].concat();
        assert_eq!(token(&text), any_token(&text));
    }
}

#[test]
fn numbers() {
    assert_eq!(
        lexed("-7 1.5e+3 0xK1F 7: ..."),
        [(Integer, "-7"), (Float, "1.5e+3"), (Float, "0xK1F"), (Label, "7:"), (Ellipsis, "...")]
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
