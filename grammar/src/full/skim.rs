//! Reads only those parts of a function that debug info has rules for.
//!
//! Of most instructions only the attachments matter, and of most calls only that they have a
//! location. The scanner finds both. Text that is in any way unusual is given to the grammar
//! instead, one instruction or the whole body, so skimming never hides anything that is there.

use bumpalo::Bump;
use bumpalo::collections::Vec;

use super::body::{Block, Body, Instruction, LocalId, Numbering, instruction};
use super::function::Function;
use super::input::Input;
use super::metadata::{Attachment, Metadata, MetadataKind, attachment};
use super::operation::Op;
use crate::lex::{self, Kind, short_metadata_id};
use crate::outline::calls::{after_plain_arguments, is_plainly_located};
use crate::{Span, scan};

impl<'a> Body<'a> {
    /// Like [`parse`](Self::parse), but it may leave out instructions, and errors in them.
    ///
    /// It keeps each instruction that has a record, a metadata operand or a `!DIAssignID`, and each
    /// call of `llvm.dbg.*`. The attachments of the others are in [`skipped`](Self::skipped). What it
    /// keeps may lack its name and its block, unless a call in the body is in need of a location.
    pub fn skim(text: &'a [u8], function: &Function<'_>, arena: &'a Bump) -> Self {
        let skimmed = function.body.and_then(|span| {
            let skimmer = Skimmer {
                text,
                start: span.start(),
                input: Input::new(&text[..span.end()], span.start(), arena),
                wants_locations: !function.symbol.attachments.is_empty(),
                instructions: Vec::new_in(arena),
                skipped: Vec::new_in(arena),
            };
            skimmer.run(span)
        });
        skimmed.unwrap_or_else(|| Self::parse(text, function, arena))
    }
}

/// Each of its steps gives the offset up to which it has read, or `None` if the body must be parsed.
struct Skimmer<'a> {
    /// All of it, so that the end of the body too can be read many bytes at a time.
    text: &'a [u8],
    /// Where the body starts.
    start: usize,
    /// Its text ends with the body, so that no fault carries the grammar into the next entity.
    input: Input<'a>,
    /// Whether the function may have a subprogram.
    wants_locations: bool,
    instructions: Vec<'a, Instruction<'a>>,
    skipped: Vec<'a, Attachment<'a>>,
}

impl<'a> Skimmer<'a> {
    fn run(mut self, span: Span) -> Option<Body<'a>> {
        let marks = scan::Backend::best().debug_marks(&self.text[span]);
        let mut marks = marks.iter().map(|&mark| span.start() + mark as usize);
        let mut passed = 0;
        while let Some(mark) = marks.next() {
            passed = match self.text[mark..] {
                _ if mark < passed => passed,
                [b'!', ..] => self.attachment(mark)?,
                [b'#', b'd', ..] => self.instruction(mark)?,
                [b'#', ..] => passed,
                _ => self.word(mark, marks.clone())?,
            };
        }
        let instructions = self.instructions.into_bump_slice();
        let block = Block { span, label: None, id: LocalId::Number(0), instructions };
        let blocks = self.input.arena().alloc([block]);
        let skipped = self.skipped.into_bump_slice();
        Some(Body { blocks, use_list_orders: &[], errors: &[], skipped })
    }

    /// Reads the attachment whose name is at `start`. No other `!` may be met outside a call.
    fn attachment(&mut self, start: usize) -> Option<usize> {
        let before = self.text[..start].strip_suffix(b", ")?.trim_ascii_end();
        let name = &self.text[start + 1..];
        let found = match name.strip_prefix(b"dbg ").and_then(short_metadata_id) {
            Some((id, length)) => {
                let node = start + "!dbg ".len();
                let node =
                    Metadata { span: Span::new(node, node + length), kind: MetadataKind::Id(id) };
                let span = Span::new(start, node.span.end());
                Attachment { span, previous_end: before.len() as u32, name: &name[..3], node }
            }
            None => attachment(self.input.at(before.len())).ok()?.1,
        };
        if found.span.start() != start {
            return None;
        }
        // Its rules depend on the instruction, which is likely to start the line.
        if found.name == b"DIAssignID" {
            let line = memchr::memrchr(b'\n', before).filter(|&line| line > self.start)?;
            let end = self.instruction(line)?;
            let mut attachments = self.instructions.last()?.attachments.iter();
            return attachments.any(|it| it.span == found.span).then_some(end);
        }
        self.skipped.push(found);
        Some(found.span.end())
    }

    /// Looks at the token that holds `mark`, and at the call if it starts one.
    fn word(&mut self, mark: usize, mut later: impl Iterator<Item = usize>) -> Option<usize> {
        let text = self.text;
        let is_in_token = |byte: &&u8| lex::is_name_byte(**byte) || b"%@".contains(byte);
        let start = mark - text[..mark].iter().rev().take_while(is_in_token).count();
        let (rest, token) = lex::token(&text[start..]).ok()?;
        let end = text.len() - rest.len();
        if end <= mark {
            return None;
        }
        if token.kind != Kind::Word || !matches!(token.text, b"call" | b"invoke" | b"callbr") {
            return Some(end);
        }
        if let Some(rest) = after_plain_arguments(rest)
            && (!self.wants_locations || is_plainly_located(rest))
        {
            let end = text.len() - rest.len();
            if later.find(|&mark| mark >= end || text[mark] == b'!').is_none_or(|mark| mark >= end)
            {
                return Some(end);
            }
        }
        self.instruction(start)
    }

    fn instruction(&mut self, start: usize) -> Option<usize> {
        let input = self.input.at(start);
        let (_, found) = instruction(input, &mut Numbering::default()).ok()?;
        if self.wants_locations && needs_location(&found) {
            return None;
        }
        self.instructions.push(found);
        Some(found.span.end())
    }
}

/// Whether it is a call with no location, of `llvm.dbg.*` or of anything but an intrinsic.
fn needs_location(instruction: &Instruction<'_>) -> bool {
    let Op::Call(call) = instruction.operation.op else { return false };
    let is_exempt = call.direct_callee().is_some_and(|name| {
        name.bytes().strip_prefix(b"llvm.").is_some_and(|rest| !rest.starts_with(b"dbg."))
    });
    !is_exempt && instruction.attachment("dbg").is_none()
}

#[cfg(test)]
mod tests {
    use crate::full::{Body, Bump, Entity, EntityKind};

    /// The instructions that are kept of `code`, and the attachments of the others, at each place in
    /// a block of the scanner. `None` if the body is parsed whole.
    #[track_caller]
    fn check(code: &str, expected: Option<[&[&str]; 2]>) {
        for indent in 0..70 {
            let text = format!("define void @f() !dbg !0 {{{:indent$} {code}\n  ret void\n}}", "");
            let arena = Bump::new();
            let entity = Entity::parse_at(text.as_bytes(), 0, &arena).unwrap();
            let EntityKind::Function(head) = entity.kind else { panic!() };
            let body = Body::skim(text.as_bytes(), head, &arena);
            let kept: Vec<_> = body.instructions().map(|it| &text[it.span.range()]).collect();
            let skipped: Vec<_> = body.skipped.iter().map(|it| &text[it.span.range()]).collect();
            let is_whole = kept.last() == Some(&"ret void");
            assert_eq!((!is_whole).then_some([&kept[..], &skipped[..]]), expected, "{text}");
        }
    }

    #[test]
    fn plain_instructions_leave_only_their_attachments() {
        check(
            "%call = load i8, ptr @invoke, !dbg !1, !tbaa !{}",
            Some([&[], &["!dbg !1", "!tbaa !{}"]]),
        );
        check("%c = tail call i8 (...) @\"g\"(i8 %call) #1, !dbg !1", Some([&[], &["!dbg !1"]]));
        check("call void %p() , !dbg !1", Some([&["call void %p() , !dbg !1"], &[]]));
        check("recall: ; call void @g(), !dbg !1\n store i8 0, ptr @\"call !\"", Some([&[], &[]]));
    }

    #[test]
    fn whatever_has_rules_of_its_own_is_kept() {
        for code in [
            "call void @g(metadata !1), !dbg !2",
            "call void @llvm.dbg.value(), !dbg !2",
            "call void @\"\\6Clvm.dbg.value\"(), !dbg !2",
            "call void @llvm.trap()",
        ] {
            check(code, Some([&[code], &[]]));
        }
        let assigned = "%x = alloca i8, !DIAssignID !1, !dbg !2";
        check(&format!("\n{assigned}"), Some([&[assigned], &[]]));
        check("#dbg_label(!1, !2) %x = phi i8 [0, %a]", Some([&["%x = phi i8 [0, %a]"], &[]]));
    }

    #[test]
    fn a_call_with_no_location_is_never_missed() {
        for code in [
            "call void @g()",
            "call void %p() store ptr null, ptr inttoptr (i8 1 to ptr), !dbg !1",
            "call void asm \"\", \"\"() call void @g(), !dbg !1",
            "call void null() call void @g(), !dbg !1",
            "call %t (i8) @g(i8 1) call void @g(), !dbg !1",
            "store i8 0, ptr %0call void @g()",
            "invoke void @g() to label %a unwind label %b",
            "callbr void asm \"\", \"\"() to label %a []",
            "call void @llvm.dbg.label(metadata !1)",
            "alloca i8, !DIAssignID !1",
            "\nalloca i8 call void @g(), !dbg !1, !DIAssignID !2",
        ] {
            check(code, None);
        }
    }
}
