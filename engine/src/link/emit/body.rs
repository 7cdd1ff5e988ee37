//! The rare changes to a global that need its tokens. They are made before it is patched.

use std::borrow::Cow;

use irstream_grammar::Span;
use irstream_grammar::outline::uses::Surroundings;
use irstream_grammar::outline::{self, GlobalKind, parts};
use irstream_grammar::scan::{self, Locals, Sigils, SiteKind};

use super::debug_form::{self, Conversions};
use super::layout::{self, Implied, Unreadable};
use super::{head, locations};
use crate::input::Head;
use crate::input::Trait;
use crate::link::plan::{Attachments, DebugForm, HeadEdit, OwnLayout, Plan, Style};
use crate::link::summary::MemberId;
use crate::text::edit::Edits;
use crate::text::key::Key;

/// `text`, which is the member `id`, with the changes that `plan` and `edit` ask for. It fails if
/// what its data layout implies cannot be spelled out.
pub(super) fn rewritten<'t>(
    text: &'t [u8],
    (id, head): (MemberId, &Head),

    edit: Option<&HeadEdit>,
    plan: &Plan,
    conversions: &mut Conversions,
) -> Result<Cow<'t, [u8]>, Unreadable> {
    let mut text = Cow::Borrowed(text);
    let mut apply = |make: &mut dyn FnMut(&[u8]) -> Result<Edits, Unreadable>| {
        let edits = make(&text)?;
        if !edits.is_empty() {
            text = edits.apply(&text).into();
        }
        Ok::<_, Unreadable>(())
    };
    let is_declared = edit.is_some_and(|edit| edit.becomes_declaration);
    let has_body = head.kind == GlobalKind::Function && head.is_definition && !is_declared;
    let body_of = |key: &Key| plan.summary.types.get(key)?.body.as_ref().map(|body| &body.text[..]);
    if is_declared {
        let declaration = |text: &[u8]| head::declaration(text, Attachments::All, &body_of);
        apply(&mut |text| Ok(replacing(Span::new(0, text.len()), declaration(text))))?;
    }
    if has_body && edit.is_some_and(|edit| edit.adds_locations) {
        apply(&mut |text| Ok(locations::added(text)))?;
    }
    // These count the uses in one module, so they cannot stay once that changes.
    if has_body && matches!(plan.style, Style::Merged | Style::Selected) {
        apply(&mut |text| {
            Ok(parts::use_list_orders(text)
                .map_or_else(Edits::default, |span| replacing(span, Some(Vec::new()))))
        })?;
    }
    if head.has(Trait::NoCallback) && plan.style == Style::Merged && !plan.summary.is_intrinsic(id)
    {
        apply(&mut |text| {
            let mut edits = Edits::default();
            parts::words(text, "nocallback").for_each(|word| edits.delete_word(text, word));
            Ok(edits)
        })?;
    }
    if edit.is_some_and(|edit| edit.loses_blocks) {
        apply(&mut |text| Ok(without_block_addresses(text)))?;
    }
    if let Some(form) = plan
        .debug_form
        .filter(|&form| has_body && (form == DebugForm::Records || head.debug_records != 0))
    {
        apply(&mut |text| Ok(debug_form::convert(text, form, conversions)))?;
    }
    if let Some(OwnLayout { layout, moves_functions }) = &plan.layout {
        apply(&mut |text| {
            layout::spelled_out(
                text,
                &Implied { layout, moves_functions: *moves_functions, body_of: &body_of },
            )
        })?;
    }
    Ok(text)
}

fn replacing(span: Span, text: Option<Vec<u8>>) -> Edits {
    let mut edits = Edits::default();
    text.iter().for_each(|text| edits.replace(span, text));
    edits
}

/// LLVM gives this value to the address of a block that is gone.
fn without_block_addresses(text: &[u8]) -> Edits {
    let mut edits = Edits::default();
    let mut around = Surroundings::new(text);
    let mut scratch = Sigils::default();
    for site in
        scan::sites(text, Locals::None, &mut scratch).filter(|site| site.kind == SiteKind::Global)
    {
        if around.is_block_owner(site.span.start())
            && let Some(span) = around.block_address(site.span.start())
        {
            let pointer =
                if text[..span.start()].trim_ascii_end().ends_with(b"*") { "i8*" } else { "ptr" };
            edits.replace(span, format!("inttoptr (i32 1 to {pointer})"));
        }
    }
    edits
}

/// Where the name of the global that starts `text` is.
pub(super) fn name_offset(text: &[u8]) -> Option<usize> {
    outline::head(text).map(|(global, _)| global.name.start())
}
