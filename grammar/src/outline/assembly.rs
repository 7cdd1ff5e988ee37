//! The symbols that assembly may name.
//!
//! Its syntax depends on the target, and a register looks just like a symbol on most. So each word
//! is judged by its position, and some are only possible.

use nom::branch::alt;
use nom::bytes::complete::{tag, take, take_till, take_until, take_while, take_while1};
use nom::character::complete::{digit1, one_of};
use nom::combinator::{iterator, opt, recognize, rest};
use nom::sequence::{delimited, preceded};
use nom::{AsChar, Parser};

use crate::Parsed;

/// How sure it is that a word is a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// It may as well be a register, a condition or an argument of a macro.
    Possible,
    /// Nothing but a symbol can stand there.
    Certain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Piece<'a> {
    /// A name, with any decoration such as that of `_f@8`.
    Word(&'a [u8]),
    Quoted(&'a [u8]),
    /// `%rax`, or a relocation such as `%hi`.
    Register,
    /// A parameter of a macro, a number, or an operand of inline assembly.
    Opaque,
    EndOfStatement,
    Blank,
    Other(u8),
}

/// Directives whose operands are symbols or expressions.
const TAKE_SYMBOLS: &str = "globl global weak weakref local hidden protected private_extern set equ \
    equiv type size long quad word int xword dword 4byte 8byte rva symver comm lcomm addrsig_sym \
    cfi_personality cfi_lsda";
/// Directives whose operands are text, names of other kinds, or settings.
const TAKE_NO_SYMBOLS: &str = "ascii asciz string ident file loc error warning print include incbin \
    macro purgem arch arch_extension cpu fpu syntax option intel_syntax att_syntax req unreq";
/// Instructions whose last operand is a symbol, unless it is a register.
const BRANCHES: &str =
    "call callq calll jmp jmpq j jal tail b bl blx bsr brasl rcall la lla adr adrp";
const SYSTEM_REGISTER_ACCESS: &str =
    "mrs msr csrr csrw csrs csrc csrrw csrrs csrrc csrwi csrsi csrci";

/// Directives that say something of their first operand which holds only within one object.
const QUALIFY: &str = "set equ equiv eqv thumb_set weakref weak_reference weak_definition symver \
    comm lcomm private_extern variant_pcs";
/// Directives that give meaning to words in later assembly.
const DEFINE_WORDS: &str = "macro include req";
/// Directives that change how later assembly is read.
const SET_MODES: &str = "altmacro arch arch_extension cpu fpu option machine code16 code16gcc code32 \
    intel_syntax";

fn is_listed(word: &[u8], list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed.as_bytes().eq_ignore_ascii_case(word))
}

/// Each word of `code` that may be a symbol, as the assembler spells it.
pub fn symbols(code: &[u8]) -> Vec<(&[u8], Certainty)> {
    let pieces: Vec<_> = iterator(code, piece).filter(|&piece| piece != Piece::Blank).collect();
    let mut found = Vec::new();
    for mut statement in pieces.split(|&piece| piece == Piece::EndOfStatement) {
        while let [label, Piece::Other(b':'), after @ ..] = statement {
            found.extend(name(*label).map(|label| (label, Certainty::Certain)));
            statement = after;
        }
        match statement {
            [_, Piece::Other(b'='), ..] => {
                let names = statement.iter().filter_map(|&piece| name(piece));
                found.extend(names.map(|name| (name, Certainty::Certain)));
            }
            [Piece::Word(mnemonic), operands @ ..] => add_operands(mnemonic, operands, &mut found),
            operands => add_operands(b"", operands, &mut found),
        }
    }
    found
}

/// What some assembly leaves behind for the rest of its object.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Effects<'a> {
    /// The symbols that it defines or qualifies, but for plain global labels.
    pub symbols: Vec<&'a [u8]>,
    /// Whether it may define macros or the like.
    pub defines_words: bool,
    /// Whether it changes the assembler's syntax or instruction set.
    pub sets_mode: bool,
}

/// The effects of `code`.
pub fn effects(code: &[u8]) -> Effects<'_> {
    let pieces: Vec<_> = iterator(code, piece).filter(|&piece| piece != Piece::Blank).collect();
    let (mut effects, mut labels, mut globals) = (Effects::default(), Vec::new(), Vec::new());
    for mut statement in pieces.split(|&piece| piece == Piece::EndOfStatement) {
        while let [label, Piece::Other(b':'), after @ ..] = statement {
            labels.extend(name(*label));
            statement = after;
        }
        match *statement {
            [symbol, Piece::Other(b'='), ..] => effects.symbols.extend(name(symbol)),
            [_, Piece::Word(b".req"), ..] => effects.defines_words = true,
            [Piece::Word([b'.', directive @ ..]), ref operands @ ..] => {
                let mut names = operands.iter().filter_map(|&operand| name(operand));
                if is_listed(directive, "globl global") {
                    globals.extend(names);
                } else if is_listed(directive, "weak local hidden protected internal") {
                    effects.symbols.extend(names);
                } else if is_listed(directive, QUALIFY) {
                    effects.symbols.extend(names.next());
                }
                effects.defines_words |= is_listed(directive, DEFINE_WORDS);
                effects.sets_mode |= is_listed(directive, SET_MODES);
            }
            _ => {}
        }
    }
    globals.sort_unstable();
    effects.symbols.extend(labels.into_iter().filter(|it| globals.binary_search(it).is_err()));
    effects
}

fn name(piece: Piece<'_>) -> Option<&[u8]> {
    match piece {
        Piece::Word(name) | Piece::Quoted(name @ [_, ..]) => Some(name),
        _ => None,
    }
}

fn add_operands<'a>(
    mnemonic: &[u8],
    operands: &[Piece<'a>],
    found: &mut Vec<(&'a [u8], Certainty)>,
) {
    use Piece::{Other, Quoted, Register, Word};
    let directive = mnemonic.strip_prefix(b".").unwrap_or_default();
    if is_listed(directive, TAKE_NO_SYMBOLS) || is_listed(mnemonic, SYSTEM_REGISTER_ACCESS) {
        return;
    }
    // A section has a name and flags, and only then perhaps the symbol of its group.
    let is_section = directive.ends_with(b"section");
    let flags = operands.iter().skip(1).position(|piece| matches!(piece, Quoted(_)));
    let first = if is_section { flags.map_or(operands.len(), |flags| flags + 2) } else { 0 };
    // Where registers have a `%`, or an address counts from `rip`, a bare word is a symbol.
    let has_only_symbols =
        is_listed(directive, TAKE_SYMBOLS) || directive.is_empty() && operands.contains(&Register);
    for (index, &operand) in operands.iter().enumerate().skip(first) {
        let Some(word) = name(operand) else { continue };
        let is_certain = match (&operands[..index], &operands[index + 1..]) {
            (_, [Other(b'='), ..]) | ([.., Other(b'@')], _) => continue,
            ([.., Other(b':')], [Other(b':'), ..]) => continue,
            _ if is_section => false,
            ([.., Other(b':' | b'$')] | [.., Other(b','), Other(b'=')], _) => true,
            ([.., Word(b"rip"), Other(b'+')], _) | (_, [Other(b'@'), ..]) => true,
            (_, []) if is_listed(mnemonic, BRANCHES) => !may_be_register(word),
            _ => has_only_symbols || matches!(operand, Quoted(_)) && directive.is_empty(),
        };
        found.push((word, if is_certain { Certainty::Certain } else { Certainty::Possible }));
    }
}

fn may_be_register(word: &[u8]) -> bool {
    let is_numbered = matches!(word, [_, b'0'..=b'9'] | [_, b'0'..=b'9', b'0'..=b'9']);
    is_numbered
        || is_listed(word, "rax rbx rcx rdx rsi rdi rbp eax ebx ecx edx esi edi ebp lr ip ra")
}

fn piece(input: &[u8]) -> Parsed<'_, Piece<'_>> {
    let to_line_end = || take_till(|byte| byte == b'\n');
    let comment = alt((
        preceded(alt((tag("# "), tag("#\t"), tag("//"))), to_line_end()),
        preceded(tag("/*"), recognize((take_until("*/"), take(2u8))).or(rest)),
    ));
    // Inline assembly writes the braces of `{att|intel}` so.
    let dialect_mark = recognize((tag("$"), one_of("(|)")));
    let blank = alt((comment, dialect_mark, take_while1(|byte: u8| byte.is_space())));
    let opaque = alt((
        recognize((tag("${"), take_till(|byte| byte == b'}'))),
        recognize((opt(tag("$")), digit1, take_while(is_word_byte))),
        recognize((tag("\\"), take_while(is_word_byte))),
    ));
    alt((
        blank.map(|_| Piece::Blank),
        one_of("\n\r;").map(|_| Piece::EndOfStatement),
        opaque.map(|_| Piece::Opaque),
        delimited(tag("\""), take_till(|byte| byte == b'"'), tag("\"")).map(Piece::Quoted),
        (tag("%"), take_while1(is_word_byte)).map(|_| Piece::Register),
        word.map(Piece::Word),
        take(1u8).map(|byte: &[u8]| Piece::Other(byte[0])),
    ))
    .parse(input)
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | 0x80..)
}

fn word(input: &[u8]) -> Parsed<'_, &[u8]> {
    let plain = || {
        let more = (take_while1(|byte| byte == b'$'), take_while1(is_word_byte));
        (take_while1(is_word_byte), nom::multi::many0_count(more))
    };
    let microsoft = (tag("?"), take_while1(|byte| is_word_byte(byte) || b"?@$".contains(&byte)));
    let decorated = (opt(tag("@")), plain(), tag("@"), opt(tag("@")), digit1);
    alt((recognize(microsoft), recognize(decorated), recognize(plain()))).parse(input)
}

/// The names in IR that `symbol` may stand for. Targets add prefixes, calling conventions add the
/// size of the arguments, and a leading `\01` forbids both.
pub fn names_in_ir(symbol: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    const PREFIXES: [&[u8]; 8] = [b"", b"_", b"@", b".L", b"L_", b"l_", b"L", b"L.."];
    let size = symbol.iter().skip(1).position(|&byte| byte == b'@').filter(|_| symbol[0] != b'?');
    let stems = [Some(symbol), size.map(|at| &symbol[..=at])].into_iter().flatten();
    let plain =
        stems.flat_map(|stem| PREFIXES.iter().filter_map(|prefix| stem.strip_prefix(*prefix)));
    plain.map(<[u8]>::to_vec).chain([[b"\x01", symbol].concat()])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The words of `code`, with a `?` after each that is only possible.
    fn judged(code: &str) -> String {
        let show = |(word, certainty): (&[u8], _)| {
            let doubt = if certainty == Certainty::Possible { "?" } else { "" };
            format!("{}{doubt}", word.escape_ascii())
        };
        symbols(code.as_bytes()).into_iter().map(show).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_word_is_judged_by_its_position() {
        for (code, expected) in [
            ("start: movl stash(%rip), %eax; call helper@PLT\ny = z", "start stash helper y z"),
            ("nop # a\n.ascii \"b # c\"; nop /* d */ // e", ""),
            ("$(call one$|call two$)", "one? call? two"),
            ("push $$table; mov ${0:q}, $1", "table"),
            ("adrp x0, page; add x0, x0, :lo12:page; blx r3", "x0? page x0? x0? page r3?"),
            ("mrs x0, daif; dsb sy", "sy?"),
            (".pushsection .marks,\"a\",@progbits; .type f,@function", "f"),
            (".macro m type:req; .long \\type; .endm; m type=1", ""),
            ("call \"a-b\"; call _f@8; call @g@4; jmp ?h@@YAXXZ", "a-b _f@8 @g@4 ?h@@YAXXZ"),
        ] {
            assert_eq!(judged(code), expected, "in {code}");
        }
    }

    #[test]
    fn a_decorated_symbol_stands_for_its_plain_name() {
        for symbol in ["f", "_f", ".Lf", "_f@8", "@f@8", "f@@16"] {
            assert!(names_in_ir(symbol.as_bytes()).any(|name| name == b"f"), "{symbol}");
        }
    }
}
