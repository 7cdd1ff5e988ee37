//! The features that tokens show. Going by tokens reaches every place where a word may stand,
//! however deep in a constant or a node.

use irstream_grammar::Span;
use irstream_grammar::full::{NodeKind, Opcode};
use irstream_grammar::lex::{Kind, Token, comment, is_type_word, tokens};

use super::Judge;
use super::table::{self, Feature};

/// How a module writes its pointers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pointers {
    /// It writes none.
    Absent,
    /// All have a pointee.
    Typed,
    /// At least one is `ptr`.
    Opaque,
}

pub(super) fn check<'m>(judge: &Judge<'_, 'm>) -> Pointers {
    let text = judge.cx.text;
    let mut scan = Scan { judge, open: Vec::new(), opcode: None, pointers: Pointers::Absent };
    let mut before = [Token { kind: Kind::End, text: &text[..0] }; 2];
    for token in tokens(text) {
        scan.comments(Span::of(text, before[1].text).end(), Span::of(text, token.text).start());
        scan.token(before, token);
        before = [before[1], token];
    }
    scan.comments(Span::of(text, before[1].text).end(), text.len());
    scan.pointers
}

struct Scan<'j, 'c, 'm> {
    judge: &'j Judge<'c, 'm>,
    /// For each open parenthesis, the kind of node that it belongs to.
    open: Vec<Option<NodeKind>>,
    /// The last opcode, while only words such as flags have followed it.
    opcode: Option<(Opcode, Span)>,
    pointers: Pointers,
}

impl<'m> Scan<'_, '_, 'm> {
    /// Looks at `token`, which follows the two tokens `before`.
    fn token(&mut self, before: [Token<'m>; 2], token: Token<'m>) {
        let ([earlier, last], judge) = (before, self.judge);
        let span = |token: Token<'_>| Span::of(judge.cx.text, token.text);
        let meet = |feature, at| judge.meet(feature, span(at));
        let opcode = self.opcode.take();
        match token.kind {
            Kind::Word => {
                meet(Feature::Word(ascii(token.text)), token);
                match token.text {
                    b"ptr" => {
                        if self.pointers == Pointers::Typed && judge.llvm > 14 {
                            meet(table::PTR_AFTER_TYPED, token);
                        }
                        self.pointers = Pointers::Opaque;
                    }
                    b"vscale" if earlier.is_word("x") => meet(table::SCALABLE_ARRAY, token),
                    b"sanitize_memtag" if last.is(b',') => meet(table::TAGGED_GLOBAL, token),
                    b"inrange" if last.is(b',') => meet(table::INRANGE_INDEX, token),
                    _ => {}
                }
                self.opcode = match (Opcode::from_word(token.text), opcode) {
                    (Some(own), _) => Some((own, span(token))),
                    // The flags of an instruction end at its type, which may have parentheses too.
                    (None, Some(_)) if is_type_word(token.text) || token.text == b"target" => None,
                    (None, Some((opcode, at))) => {
                        meet(Feature::Flag(opcode, ascii(token.text)), token);
                        Some((opcode, at))
                    }
                    (None, None) => None,
                };
            }
            Kind::Label => {
                // Outside parentheses it names a block.
                match self.open.last() {
                    Some(&Some(node)) => {
                        meet(Feature::Field(node, ascii(token.name().spelling())), token);
                    }
                    Some(None) => meet(Feature::Word(ascii(token.text)), token),
                    None => {}
                }
            }
            Kind::DebugRecord => meet(Feature::Word(ascii(token.text)), token),
            Kind::Punct(b'(') => {
                let is_node = last.kind == Kind::MetadataName;
                self.open.push(is_node.then(|| NodeKind::from_word(&last.text[1..])).flatten());
                match last.kind {
                    Kind::MetadataName => meet(Feature::Word(ascii(last.text)), last),
                    Kind::Word => meet(Feature::Applied(ascii(last.text)), last),
                    _ => {}
                }
                if let Some((opcode, at)) = opcode {
                    judge.meet(Feature::Constant(opcode.word()), at);
                }
            }
            Kind::Punct(b')') => _ = self.open.pop(),
            Kind::Punct(b'*') if self.pointers == Pointers::Absent => {
                self.pointers = Pointers::Typed
            }
            Kind::String if earlier.is_word("addrspace") => meet(table::SYMBOLIC_SPACE, token),
            _ => {}
        }
    }

    /// Looks for a block comment between two tokens.
    fn comments(&self, mut at: usize, end: usize) {
        let text = &self.judge.cx.text[..end];
        while at < end {
            if text[at..].starts_with(b"/*") {
                return self.judge.meet(table::BLOCK_COMMENT, Span::new(at, at + 2));
            }
            at += comment(&text[at..]).map_or(1, |(_, comment)| comment.len());
        }
    }
}

/// Every word of the table is ASCII, so other text may stand as none.
fn ascii(text: &[u8]) -> &str {
    str::from_utf8(text).unwrap_or_default()
}
