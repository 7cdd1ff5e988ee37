//! The symbols that assembly may name. Its syntax depends on the target, so this errs toward more.

use irstream_grammar::lex::{self, Kind};
use memchr::memmem;

/// The code of each `asm` in a function's body.
pub(in crate::link) fn inline(body: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut tokens = lex::all_tokens(body);
    std::iter::from_fn(move || {
        tokens.find(|token| token.is_word("asm"))?;
        tokens.find(|token| token.kind == Kind::String).map(|token| token.text)
    })
}

/// `code` without its comments, and without the text of directives such as `.ascii`.
pub(super) fn without_prose(code: &[u8]) -> Vec<u8> {
    const TO_END_OF_LINE: [&[u8]; 3] = [b"# ", b"#\t", b"//"];
    const BEFORE_TEXT: [&[u8]; 5] = [b".ascii", b".asciz", b".string", b".ident", b".file"];
    let mut kept = Vec::with_capacity(code.len());
    let mut rest = code;
    while let [first, after @ ..] = rest {
        let until = |end: &[u8]| memmem::find(after, end).map_or(&[][..], |at| &after[at..]);
        let is_text =
            || BEFORE_TEXT.iter().any(|directive| kept.trim_ascii_end().ends_with(directive));
        rest = if TO_END_OF_LINE.iter().any(|start| rest.starts_with(start)) {
            until(b"\n")
        } else if rest.starts_with(b"/*") {
            until(b"*/")
        } else if *first == b'"' && is_text() {
            until(b"\"").get(1..).unwrap_or_default()
        } else {
            kept.push(*first);
            after
        };
    }
    kept
}

/// The words of `code` that are labels or operands: not mnemonics, directives or `%` registers.
pub(super) fn words(code: &[u8]) -> impl Iterator<Item = &[u8]> {
    let in_word =
        |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | 0x80..);
    let mut rest = code;
    let mut starts_statement = true;
    std::iter::from_fn(move || {
        loop {
            let (gap, text) = rest.split_at(rest.iter().position(in_word)?);
            let word;
            (word, rest) = text.split_at(text.iter().take_while(|byte| in_word(byte)).count());
            starts_statement |= gap.iter().any(|byte| matches!(byte, b'\n' | b';'));
            let is_defined = matches!(rest.trim_ascii_start().first(), Some(b':' | b'='));
            let is_mnemonic = starts_statement && !is_defined;
            starts_statement &= is_defined && rest.first() == Some(&b':');
            // `$` starts an immediate, or an operand of inline assembly.
            let word = &word[word.iter().take_while(|&&byte| byte == b'$').count()..];
            let is_name = word.first().is_some_and(|first| !first.is_ascii_digit());
            if is_name && !is_mnemonic && !gap.ends_with(b"%") {
                return Some(word);
            }
        }
    })
}

/// The names in `code` that are no words: any in quotes, and those of Microsoft's C++.
pub(super) fn odd_names(code: &[u8]) -> impl Iterator<Item = &[u8]> {
    let quoted = code.split(|&byte| byte == b'"').skip(1).step_by(2);
    let runs = code.split(|byte| !byte.is_ascii_alphanumeric() && !b"?@$_".contains(byte));
    quoted.chain(runs.filter(|run| run.starts_with(b"?"))).filter(|name| !name.is_empty())
}

/// The names in IR that `word` may stand for, since targets add prefixes and `\01` forbids them.
pub(super) fn names(word: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    const PREFIXES: [&[u8]; 6] = [b"", b"_", b".L", b"L_", b"l_", b"L"];
    let plain = PREFIXES.iter().filter_map(|prefix| word.strip_prefix(*prefix)).map(<[u8]>::to_vec);
    plain.chain([[b"\x01", word].concat()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operands_and_labels_are_words() {
        let code = b".text\nstart: movl stash(%rip), %eax; call $$helper@PLT\n add $1, .Lx\ny = z";
        let code =
            without_prose(&[code, &b" # a\n.ascii \"b # c\"; nop /* d */ // e"[..]].concat());
        let found: Vec<_> = words(&code).map(|word| std::str::from_utf8(word).unwrap()).collect();
        assert_eq!(found, ["start", "stash", "helper", "PLT", ".Lx", "y", "z"]);
    }
}
