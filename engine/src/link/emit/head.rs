//! Changes to the head of a function, variable, alias or ifunc.

use irstream_grammar::keyword::{Linkage, Visibility};
use irstream_grammar::outline::{self, Global, GlobalKind, parts, signature};
use irstream_grammar::{Span, lex};

use crate::link::plan::{Attachments, ComdatEdit, HeadEdit};
use crate::text::buffer::Buffer;
use crate::text::edit::Edits;
use crate::text::key::Key;

/// Edits the global that starts at `start` in `out`, and ends `out`. It stays a definition.
pub(super) fn apply(edit: &HeadEdit, out: &mut Buffer, start: usize) {
    let Some((global, end)) = outline::head(&out[start..]) else { return };
    // The byte after the head shows whether a word must be kept apart from it.
    let text = &out[start..out.len().min(start + end + 1)];
    let length = text.len();
    let edited = edits(text, &global, edit).apply(text);
    out.splice(start..start + length, &edited);
}

fn edits(text: &[u8], global: &Global, edit: &HeadEdit) -> Edits {
    let mut edits = Edits::default();
    if let Some(token) = &edit.name {
        edits.replace_tokens(text, global.name, token);
    }
    if edit.linkage.is_some() || edit.visibility.is_some() || edit.loses_dso_local {
        let words = prefix(global, edit).join(" ");
        match (global.prefix.is_empty(), words.is_empty()) {
            (_, true) => edits.delete_word(text, global.prefix),
            (true, _) => edits.insert(global.prefix.start(), words + " "),
            (false, _) => edits.replace(global.prefix, words),
        }
    }
    match (edit.unnamed_addr, global.unnamed_addr) {
        (Some(Some(hint)), Some(_)) => edits.replace(global.unnamed_addr_span, hint.word()),
        (Some(Some(hint)), None) => {
            edits.replace_tokens(text, global.unnamed_addr_span, format!(" {}", hint.word()));
        }
        (Some(None), Some(_)) => edits.delete_word(text, global.unnamed_addr_span),
        (Some(None), None) | (None, _) => {}
    }
    if edit.becomes_mutable && global.kind == GlobalKind::Constant {
        edits.replace(global.keyword, "global");
    }
    if let Some(comdat) = edit.comdat.as_ref().filter(|_| !edit.becomes_declaration) {
        change_comdat(text, global, comdat, &mut edits);
    }
    match edit.align.filter(|_| !edit.becomes_declaration) {
        Some(align) if !global.align.is_empty() => edits.replace(global.align, align.to_string()),
        Some(align) => edits.replace_tokens(
            text,
            Span::at(global.comdat_place.end()),
            format!(", align {align}"),
        ),
        None => {}
    }
    edits
}

/// The linkage, preemption, visibility and DLL keywords that `global` gets.
fn prefix(global: &Global, edit: &HeadEdit) -> Vec<&'static str> {
    let linkage = edit.linkage.unwrap_or(global.linkage);
    if linkage.is_local() {
        return vec![linkage.word()];
    }
    let is_implied = linkage == Linkage::External
        && (global.is_definition() || global.kind == GlobalKind::Function);
    let visibility = edit.visibility.unwrap_or(global.visibility);
    let is_dso_local = global.is_dso_local && !edit.loses_dso_local
        || global.linkage.is_local() && visibility == Visibility::Default;
    let words = [
        (!is_implied).then(|| linkage.word()),
        is_dso_local.then_some("dso_local"),
        (visibility != Visibility::Default).then(|| visibility.word()),
        global.dll_storage.map(|storage| storage.word()),
    ];
    words.into_iter().flatten().collect()
}

fn change_comdat(text: &[u8], global: &Global, change: &ComdatEdit, edits: &mut Edits) {
    let Global { comdat, comdat_place, comdat_name, .. } = *global;
    if *change == ComdatEdit::Remove || global.has_misplaced_comdat() {
        edits.delete_word(text, comdat);
    }
    let own = [b"$", &text[global.name][1..]].concat();
    let name = match change {
        ComdatEdit::Remove => return,
        ComdatEdit::Rename(token) => token,
        ComdatEdit::SpellOut if comdat_name.is_empty() => &own,
        ComdatEdit::SpellOut | ComdatEdit::Place => &text[comdat_name],
    };
    let lead: &[u8] = match global.kind {
        GlobalKind::Function if comdat_place.is_empty() => b" comdat",
        GlobalKind::Function => b"comdat",
        _ => b", comdat",
    };
    let clause = if name.is_empty() { lead.to_vec() } else { [lead, b"(", name, b")"].concat() };
    edits.replace_tokens(text, comdat_place, clause);
}

/// A declaration of the global that starts `text`. It keeps what a declaration may have.
/// `body_of` gives the body of a named type.
pub(super) fn declaration<'b>(
    text: &[u8],
    attachments: Attachments,
    body_of: &dyn Fn(&Key) -> Option<&'b [u8]>,
) -> Option<Vec<u8>> {
    let (global, end) = outline::head(text)?;
    let name = &text[global.name];
    let mut edits = Edits::default();
    let as_declared = Global { linkage: Linkage::External, value: Span::default(), ..global };
    let mut words =
        prefix(&Global { kind: GlobalKind::Function, ..as_declared }, &HeadEdit::default());
    words.retain(|&word| word != "dllexport");
    let words: Vec<u8> = words.iter().flat_map(|word| [word.as_bytes(), b" "].concat()).collect();
    Some(match global.kind {
        GlobalKind::Function => {
            [b"declare ", &words[..], &text[global.ty.start()..global.comdat_place.start()]]
                .concat()
                .trim_ascii_end()
                .into()
        }
        GlobalKind::Variable | GlobalKind::Constant => {
            let after_prefix = text.len() - text[global.prefix.end()..].trim_ascii_start().len();
            edits.replace(
                Span::new(global.prefix.start(), after_prefix),
                [b"external ", &words[..]].concat(),
            );
            edits.delete(Span::new(global.ty.end(), global.value.end()));
            edits.delete(global.comdat);
            let tail = &text[global.value.end()..global.attributes.start()];
            for (name, attachment) in parts::attachments(tail) {
                if !attachments.include(name) {
                    edits.delete(Span::of(text, attachment));
                }
            }
            edits.apply(&text[..end])
        }
        GlobalKind::Alias | GlobalKind::IFunc => {
            let space = signature::address_space(text, &global);
            let space = if space.is_empty() { Vec::new() } else { [b" addrspace", space].concat() };
            match signature::function_type(without_alias(&text[global.ty], body_of)) {
                Some((result, parameters)) => {
                    // A function would default to the program's space, and an alias does not.
                    let space = if space.is_empty() { b" addrspace(0)" } else { &space[..] };
                    [b"declare ", &words[..], result, b" ", name, parameters, space].concat()
                }
                None => {
                    let thread_local = text
                        .get(global.prefix.end()..global.unnamed_addr_span.start())
                        .unwrap_or_default();
                    let head = [b" = external ", &words[..], thread_local.trim_ascii()].concat();
                    [name, head.trim_ascii_end(), &space, b" global ", &text[global.ty]].concat()
                }
            }
        }
    })
}

/// The type that `ty` stands for, if it is a name.
fn without_alias<'t, 'b: 't>(ty: &'t [u8], body_of: &dyn Fn(&Key) -> Option<&'b [u8]>) -> &'t [u8] {
    // A chain that is longer than this is a cycle, which LLVM refuses.
    const MOST_STEPS: usize = 1 << 10;
    let is_name = |ty: &[u8]| ty.starts_with(b"%") && lex::all_tokens(ty).count() == 1;
    let bodies =
        std::iter::successors(
            Some(ty),
            |&ty| if is_name(ty) { body_of(&Key::of(ty)) } else { None },
        );
    bodies.take(MOST_STEPS).last().unwrap_or(ty)
}
