//! Whether a `%name` is a type, or a value or label that is spelled like one.

use crate::Span;
use crate::full::Opcode;
use crate::lex::{self, Kind, Token};

/// Tells the types among the names of one text, each by the cheapest evidence that settles it.
pub struct TypeFinder<'a> {
    text: &'a [u8],
    /// The offsets of all types, if ever a name's own line has left it in doubt.
    offsets: Option<Vec<usize>>,
}

impl<'a> TypeFinder<'a> {
    /// `text` must be whole entities.
    pub fn of(text: &'a [u8]) -> Self {
        Self { text, offsets: None }
    }

    /// Whether the `%name` at `name` is a type.
    #[inline]
    pub fn is_type(&mut self, name: Span) -> bool {
        let text = self.text;
        if is_plainly_value(text, name) {
            return false;
        }
        is_plainly_type(text, name)
            || is_type_by_its_line(text, name).unwrap_or_else(|| {
                let offsets = self.offsets.get_or_insert_with(|| offsets(text));
                offsets.binary_search(&name.start()).is_ok()
            })
    }
}

/// Whether its neighbours alone show that `name` in `text` is a type. This settles most names.
#[inline]
pub fn is_plainly_type(text: &[u8], name: Span) -> bool {
    const BEFORE_TYPES: [&[u8]; 8] = [
        b" inbounds ",
        b" nuw ",
        b" alloca ",
        b" getelementptr ",
        b" x ",
        b" load ",
        b" constant ",
        b" global ",
    ];
    let before = &text[..name.start()];
    text.get(name.end()) == Some(&b'*')
        || before.ends_with(b"(")
        || BEFORE_TYPES.iter().any(|word| before.ends_with(word))
}

/// Whether its neighbours alone show that `name` in `text` is no type: it is being defined, or a
/// primitive type or a typed pointer stands before it.
#[inline]
fn is_plainly_value(text: &[u8], name: Span) -> bool {
    let follows_type = |before: &[u8]| {
        let length = before.iter().rev().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        match before.split_at(before.len() - length) {
            ([.., b'*'], []) => true,
            ([.., b' ' | b'('], word) => word != b"metadata" && lex::is_type_word(word),
            _ => false,
        }
    };
    text[name.end()..].starts_with(b" =")
        || text[..name.start()].strip_suffix(b" ").is_some_and(follows_type)
}

/// Whether `name` in `text` is a type, if its own line is enough to tell.
///
/// It is enough if it starts an instruction or a function. A line that only seems to, within a string,
/// puts the name into a string. One within a comment has the comment's end before the name.
fn is_type_by_its_line(text: &[u8], name: Span) -> Option<bool> {
    const LONGEST: usize = 4096;
    let near = name.start().saturating_sub(LONGEST);
    let line = &text[near + memchr::memrchr(b'\n', &text[near..name.start()])?..];
    let before = &line[..line.len() - (text.len() - name.start())];
    if memchr::memchr_iter(b'/', before).any(|at| before[..at].ends_with(b"*")) {
        return None;
    }
    let mut tokens = lex::tokens(line).peekable();
    let first = *tokens.peek()?;
    let starts_instruction = match first.kind {
        Kind::Local => tokens.clone().nth(1)?.is(b'='),
        Kind::Word => matches!(
            first.text,
            b"store" | b"call" | b"tail" | b"invoke" | b"ret" | b"switch" | b"resume" | b"define"
        ),
        kind => kind == Kind::DebugRecord,
    };
    let mut walk = Walk::default();
    while starts_instruction && let Some(token) = tokens.next() {
        let start = Span::of(text, token.text).start();
        if start >= name.start() {
            let is_assigned = tokens.peek().is_some_and(|next| next.is(b'='));
            return (start == name.start()).then_some(!is_assigned && !walk.level.has_type);
        }
        walk.step(token);
    }
    None
}

/// The offset of each `%name` in `text` that is a type, in order.
///
/// An operand is a type and then a value, so a name is a value if a type came just before it.
/// The exceptions are the few operands that share the type of an earlier one.
pub fn offsets(text: &[u8]) -> Vec<usize> {
    let mut walk = Walk::default();
    let mut tokens = lex::all_tokens(text).peekable();
    let mut offsets = Vec::new();
    while let Some(token) = tokens.next() {
        let is_assigned = tokens.peek().is_some_and(|next| next.is(b'='));
        if token.kind == Kind::Local && !is_assigned && !walk.level.has_type {
            offsets.push(Span::of(text, token.text).start());
        }
        walk.step(token);
    }
    offsets
}

/// The `%` names in the type `text`, but for those behind a typed pointer.
pub fn held_by_value(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut tokens = lex::all_tokens(text).peekable();
    std::iter::from_fn(move || {
        loop {
            let name = tokens.find(|token| token.kind == Kind::Local)?;
            if !tokens.peek().is_some_and(|next| next.is(b'*') || next.is_word("addrspace")) {
                return Some(name.text);
            }
        }
    })
}

/// The state within one pair of brackets.
#[derive(Clone, Copy, Default)]
struct Level {
    /// Whether the current operand has its type, so that a name is its value.
    has_type: bool,
    opcode: Option<Opcode>,
    /// Whether what follows a comma comes with no type.
    shares_type: bool,
}

#[derive(Default)]
struct Walk {
    level: Level,
    outer: Vec<Level>,
    /// The level before the latest opcode, while that may yet open a constant expression.
    before_opcode: Option<Level>,
    is_after_blockaddress: bool,
}

impl Walk {
    fn step(&mut self, token: Token) {
        let is_blockaddress = std::mem::take(&mut self.is_after_blockaddress);
        let level = &mut self.level;
        match token.kind {
            Kind::Word => return self.word(token.text),
            Kind::Local => level.has_type = !level.has_type,
            Kind::Global | Kind::Label | Kind::Punct(b'=') => level.has_type = false,
            Kind::Punct(b',') => level.has_type = level.shares_type,
            Kind::Punct(b'(') => {
                self.outer.push(self.before_opcode.unwrap_or(*level));
                *level = Level { shares_type: is_blockaddress, ..Level::default() };
            }
            Kind::Punct(open @ (b'[' | b'{' | b'<')) => {
                let is_incoming =
                    open == b'[' && level.has_type && level.opcode == Some(Opcode::Phi);
                // With no type before them the brackets are one, and after a type they are its value.
                self.outer.push(Level { has_type: !level.has_type, ..*level });
                *level = Level { has_type: is_incoming, opcode: None, shares_type: is_incoming };
            }
            Kind::Punct(b')' | b']' | b'}' | b'>') => *level = self.outer.pop().unwrap_or_default(),
            _ => {}
        }
        self.before_opcode = None;
    }

    fn word(&mut self, word: &[u8]) {
        let level = &mut self.level;
        let is_operation = level.opcode == Some(Opcode::AtomicRmw) && self.before_opcode.is_some();
        match word {
            b"blockaddress" => self.is_after_blockaddress = true,
            b"metadata" | b"to" | b"x" | b"catch" | b"filter" | b"personality" | b"prefix"
            | b"prologue" | b"uselistorder" => level.has_type = false,
            _ if lex::is_type_word(word) || matches!(word, b"target" | b"within" | b"from") => {
                (level.has_type, self.before_opcode) = (true, None);
            }
            _ => {
                if let Some(opcode) = Opcode::from_word(word).filter(|_| !is_operation) {
                    self.before_opcode = Some(*level);
                    let shares_type = shares_type(opcode);
                    *level = Level { has_type: false, opcode: Some(opcode), shares_type };
                }
            }
        }
    }
}

fn shares_type(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        Add | Sub
            | Mul
            | Shl
            | LShr
            | AShr
            | And
            | Or
            | Xor
            | UDiv
            | SDiv
            | URem
            | SRem
            | FAdd
            | FSub
            | FMul
            | FDiv
            | FRem
            | ICmp
            | FCmp
            | Phi
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_within_a_comment_or_a_string_starts_no_instruction() {
        for (text, is_type) in [
            ("@g = global /*\ncall i32 /* */ %T undef", true),
            ("ret %U /*\nswitch /* */ %T", false),
            ("@g = global { [9 x i8] c\"\ncall {} \", /**/ %T undef }, section \"\"", true),
        ] {
            let at = text.find("%T").unwrap();
            let found = TypeFinder::of(text.as_bytes()).is_type(Span::new(at, at + 2));
            assert_eq!(found, is_type, "{text}");
        }
    }

    #[test]
    fn types_are_told_from_values_and_labels() {
        let text = br"define %T @f(%T %v, ptr byval(%T) noundef %v) personality %T @p {
              %v = add nuw %T %v, %v
              %v = icmp eq %T add (%T 1, %T 2), %v
              store %T add nsw (%T 1, %T 2), %T %v
              %v = va_arg ptr %v, %T
              call noundef %T (%T, ...) %v(%T %v, { i8, %T } { i8 0, %T 1 }) [ x(%T %v) ]
              %v = phi [2 x %T] [ %v, %v ], [ [%T 1, %T 2], %v ]
              %v = atomicrmw volatile add ptr %v, %T %v seq_cst
              %v = bitcast <{ %T }> %v to %T
              switch %T %v, label %v [ %T 0, label %v %T 1, label %v ]
              %v = catchpad within %v [%T %v]
              #dbg_value(!DIArgList(%T %v), !1)
              call void @g(metadata %T %v, ptr blockaddress(@f, %v), %T addrspace(1)* %v)
              ret void
            v: ret %T %v
            }";
        let expected: Vec<_> = memchr::memmem::find_iter(text, "%T").collect();
        assert_eq!(offsets(text), expected);
        let by_line = |at| is_type_by_its_line(text, Span::new(at, at + 2));
        assert!(expected.iter().all(|&at| by_line(at) != Some(false)));
        assert!(expected.iter().filter(|&&at| by_line(at).is_some()).count() > 15);
        assert!(memchr::memmem::find_iter(text, "%v").all(|at| by_line(at) != Some(true)));
        let is_plain = |at| is_plainly_type(text, Span::new(at, at + 2));
        assert!(!memchr::memmem::find_iter(text, "%v").any(is_plain));
        let is_value = |&at: &usize| is_plainly_value(text, Span::new(at, at + 2));
        assert!(!expected.iter().any(is_value));
        assert_eq!(memchr::memmem::find_iter(text, "%v").filter(is_value).count(), 13);
    }
}
