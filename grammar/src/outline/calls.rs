//! Finds the calls that have no debug location, with no look at any other instruction.
//!
//! LLVM wants a location on a call whose callee has a body with debug info. A module cannot know
//! that of a callee which it only declares, so even verified text has calls that linking makes
//! faulty. Each of them names a global, and the outline visits those names anyway.

use nom::Parser;

use super::atom::{self, attached_node, of_kind, punct, word};
use crate::full::{Opcode, Tail, is_attribute};
use crate::lex::{self, Kind, Token};
use crate::{Span, name, scan};

/// Looks at the globals in one function, in the order of the text.
#[derive(Debug)]
pub struct Calls<'a> {
    /// It ends with the function.
    text: &'a [u8],
    /// Where the latest arguments end. No callee lies in them, so no text is scanned twice.
    passed: usize,
}

impl<'a> Calls<'a> {
    /// The calls of the function with which `text` ends.
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, passed: 0 }
    }

    /// Where a location belongs, if the global at `callee` is called by an instruction that has
    /// none. Intrinsics are left out, as no module can define one.
    #[inline]
    pub fn missing_location(&mut self, callee: Span) -> Option<usize> {
        let text = self.text;
        if callee.start() < self.passed || is_intrinsic(&text[callee.start()..]) {
            return None;
        }
        let arguments = match lex::skip_trivia(text.get(callee.end()..)?) {
            arguments @ [b'(', ..] => arguments,
            casts @ [b't', b'o', ..] => after_casts(casts)?,
            _ => return None,
        };
        let rest = scan::group(arguments).map_or(&[][..], |(rest, _)| rest);
        self.passed = text.len() - rest.len();
        if rest.is_empty() || is_plainly_located(rest) {
            return None;
        }
        let attachments = after_clauses(rest)?;
        lacks_location(attachments).then(|| text.len() - attachments.len())
    }
}

#[inline]
fn is_intrinsic(token: &[u8]) -> bool {
    token.starts_with(b"@llvm.") || token.starts_with(b"@\"llvm.")
}

/// What follows the arguments of the call that goes on with `rest` after its keyword, if it plainly
/// calls a name other than `llvm.dbg.*`.
pub(crate) fn after_plain_arguments(mut rest: &[u8]) -> Option<&[u8]> {
    loop {
        let (after, next) = atom::atom(rest).ok()?;
        rest = after;
        match next.kind {
            Kind::Global | Kind::Local if rest.starts_with(b"(") => {
                let name = next.text[1..].strip_prefix(b"\"").unwrap_or(&next.text[1..]);
                let may_be_debug = name.starts_with(b"llvm.dbg.") || name.contains(&b'\\');
                let (after, _) = scan::group(rest).ok()?;
                // A local name and its parentheses may be a function type, which a callee follows.
                let is_type = lex::skip_trivia(after).starts_with(b"@");
                return (!may_be_debug && !is_type).then_some(after);
            }
            // A callee that is no name must not let this run on into the next call.
            Kind::Word if matches!(next.text, b"call" | b"invoke" | b"callbr") => return None,
            Kind::Word | Kind::Local | Kind::Integer => {}
            Kind::Punct(b'*' | b'(' | b'{' | b'[' | b'<') => {}
            _ => return None,
        }
    }
}

/// The arguments that follow `to <type>)`. A cast of a callee folds away if the definition that is
/// linked in has that type, which makes the call a direct one.
fn after_casts(mut rest: &[u8]) -> Option<&[u8]> {
    loop {
        rest = lex::skip_trivia((word("to"), atom::ty, punct(b')')).parse(rest).ok()?.0);
        if rest.starts_with(b"(") {
            return Some(rest);
        }
    }
}

/// Whether `rest`, which follows the arguments, is what LLVM prints for a call with a location.
#[inline]
pub(crate) fn is_plainly_located(mut rest: &[u8]) -> bool {
    if let [b' ', b'#', group @ ..] = rest {
        rest = &group[group.iter().take_while(|byte| byte.is_ascii_digit()).count()..];
    }
    if let Some(successors) = rest.strip_prefix(b"\n          to label %") {
        let unwind = after_bare_name(successors).strip_prefix(b" unwind label %");
        rest = unwind.map_or(rest, after_bare_name);
    }
    rest.starts_with(b", !dbg ")
}

#[inline]
fn after_bare_name(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|&&byte| lex::is_name_byte(byte)).count()..]
}

/// What follows the attributes, the bundles and the successors of a call.
fn after_clauses(mut rest: &[u8]) -> Option<&[u8]> {
    loop {
        let (after, next) = atom::atom(rest).ok()?;
        rest = match next.kind {
            Kind::Word if next.is_word("label") => {
                of_kind(Kind::Local, "a block").parse(after).ok()?.0
            }
            Kind::Word if continues_call(next, &rest[..rest.len() - after.len()]) => after,
            Kind::AttributeGroup | Kind::String | Kind::Integer => after,
            Kind::Punct(b'(' | b'[' | b'=') => after,
            _ => return Some(rest),
        };
    }
}

/// Whether `word`, with which `spaced` ends, belongs to the call before it. A word from a later LLVM
/// is taken for an attribute, unless it starts a line.
fn continues_call(word: Token<'_>, spaced: &[u8]) -> bool {
    if word.is_word("to") || word.is_word("unwind") || is_attribute(word.text) {
        return true;
    }
    let starts_instruction = Opcode::from_word(word.text).is_some()
        || Tail::from_word(word.text).is_some()
        || word.is_word("uselistorder");
    !starts_instruction && !spaced.contains(&b'\n') && !spaced.contains(&b'\r')
}

/// Whether the attachments that start `rest` can be read, and none of them is `!dbg`.
fn lacks_location(mut rest: &[u8]) -> bool {
    while let [b',', attachment @ ..] = lex::skip_trivia(rest) {
        let mut parser = (of_kind(Kind::MetadataName, "an attachment"), attached_node);
        match parser.parse(attachment) {
            Ok((after, (name, ()))) if !is_dbg(name) => rest = after,
            _ => return false,
        }
    }
    true
}

/// Whether `name` is `!dbg`, however it is spelled.
#[inline]
pub(super) fn is_dbg(name: Token<'_>) -> bool {
    name.text == b"!dbg" || *name::unescape(name.text) == *b"!dbg"
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Requires a location to be missing just where `marked` has a `^`, if it has one.
    #[track_caller]
    fn check(marked: &str) {
        let text = marked.replace('^', "") + "\n}";
        let callee = lex::tokens(text.as_bytes()).find(|token| token.kind == Kind::Global).unwrap();
        let found =
            Calls::new(text.as_bytes()).missing_location(Span::of(text.as_bytes(), callee.text));
        assert_eq!(found, marked.find('^'), "{marked}");
    }

    #[test]
    fn a_location_belongs_before_the_attachments() {
        check("call void @f()^");
        check("call void @f (i8 1,\n i8 2) #12^ ; , !dbg !1\n ret void, !dbg !1");
        check("call void @f()^ call void @g(), !dbg !1");
        check("call void @f() nounwind^ tail call void @g(), !dbg !1");
        check("call void @f()^ %x = call i8 @g(), !dbg !1");
        check("call void @f(metadata !\"), !dbg \")^, !srcloc !1, !x !{}");
        check("call void @f()\n memory(none) \"a\" = \"b\" align 4 [ \"deopt\"(i8 1) ]^\n\"x\":");
        check("call void @f() later_attribute^\n later_instruction i8 1, !dbg !1");
        check("call void @f()^ #dbg_value(i8 0, !1, !2, !3)");
        check("call void @f()^ uselistorder i8 1, {1, 0}");
        check("invoke void @f() #1\n to label %a unwind label %\"b c\"^\n7:");
        check("invoke void @f()\n          to label %1 unwind label %2^, !prof !1");
        check("callbr void @f() to label %a [label %b]^");
        check("call void bitcast (i8* bitcast (void (i8)* @f to i8*) to void ()*)()^");
    }

    #[test]
    fn nothing_else_needs_one() {
        check("call void @f() #1, !dbg !1");
        check("call void @f() , !srcloc !2 ,\n /* */ !\\64bg !DILocation(scope: !1)");
        check("invoke void @f()\n to label %a unwind label %b, !dbg !1");
        check("invoke void @f() #1\n          to label %1 unwind label %a.b, !dbg !1");
        check("call void @llvm.trap()");
        check("call void @\"llvm.trap\"()");
        check("call void %f(ptr @g)");
        check("call void %f(i8* bitcast (i32* @g to i8*))");
        check("%x = ptrtoint ptr @g to i64 call void %f()");
    }
}
