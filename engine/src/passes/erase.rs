//! Deletions that leave no stray comma or empty line.

use irstream_grammar::full::{Attachment, Metadata};
use irstream_grammar::{Span, lex};

use crate::text::edit::Edits;

/// Deletes an entity, instruction or record, with its line if nothing else stands there.
pub(super) fn item(edits: &mut Edits, text: &[u8], span: Span) {
    let is_space = |byte: &&u8| matches!(byte, b' ' | b'\t');
    let start = span.start() - text[..span.start()].iter().rev().take_while(is_space).count();
    let end = span.end() + text[span.end()..].iter().take_while(is_space).count();
    edits.delete(match (&text[..start], &text[end..]) {
        ([] | [.., b'\n'], [b'\r', b'\n', ..]) => Span::new(start, end + 2),
        ([] | [.., b'\n'], [b'\n', ..]) => Span::new(start, end + 1),
        // Its neighbours must not become one token.
        _ if text[..span.start()].last().is_some_and(|&byte| lex::is_name_byte(byte)) => {
            return edits.replace(span, " ");
        }
        _ => span,
    });
}

/// Deletes a declaration, with the comment that LLVM prints between it and the entity before.
pub(super) fn declaration(edits: &mut Edits, text: &[u8], previous_end: usize, span: Span) {
    let between = text[previous_end..span.start()].trim_ascii();
    if between.starts_with(b"; Function Attrs:") && !between.contains(&b'\n') {
        edits.delete(Span::new(previous_end, span.end()));
    } else {
        item(edits, text, span);
    }
}

pub(super) fn attachment(edits: &mut Edits, attachment: &Attachment) {
    edits.delete(Span::new(attachment.previous_end as usize, attachment.span.end()));
}

/// Deletes the `operands` of one list that are `unwanted`.
pub(super) fn operands<'a>(
    edits: &mut Edits,
    operands: &[Metadata<'a>],
    unwanted: impl Fn(&Metadata<'a>) -> bool,
) {
    let mut any_kept = false;
    for (index, operand) in operands.iter().enumerate() {
        if !unwanted(operand) {
            any_kept = true;
        } else if any_kept {
            edits.delete(Span::new(operands[index - 1].span.end(), operand.span.end()));
        } else {
            let end = operands.get(index + 1).map_or(operand.span.end(), |next| next.span.start());
            edits.delete(Span::new(operand.span.start(), end));
        }
    }
}
