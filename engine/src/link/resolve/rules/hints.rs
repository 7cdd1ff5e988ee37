//! A symbol gets the narrowest visibility and the weakest promises that any module gives it.

use irstream_grammar::keyword::UnnamedAddr;
use irstream_grammar::outline::GlobalKind;

use crate::input::Head;
use crate::link::plan::{Change, HeadEdit};
use crate::link::resolve::settings::{Resolved, USE_A_DRAFT};
use crate::link::resolve::tables::late::Late;
use crate::link::resolve::tables::symbols::{Hints, Presence, SymbolId, Symbols, Text};
use crate::link::summary::Member;
use crate::report::Finding;

/// Merges the head of `member` into a symbol that llvm-link has already.
pub(crate) fn merge(
    id: SymbolId,
    member: &Member,
    symbols: &mut Symbols,
    late: &mut Late,
) -> Resolved {
    let (symbol, own) = (symbols[id], Hints::of(&member.head));
    let old = symbol.hints.unwrap_or(own);
    let are_declarations = symbol.presence == Presence::Declared && !member.head.is_definition;
    let is_mutable =
        are_declarations && (old.kind, own.kind) == (GlobalKind::Constant, GlobalKind::Variable);
    let mut new = Hints {
        visibility: old.visibility.min(own.visibility),
        unnamed_addr: old.unnamed_addr.min(own.unnamed_addr),
        kind: if is_mutable { own.kind } else { old.kind },
    };
    if symbol.text == Text::Written && new != old {
        // Text that is written has `unnamed_addr` or nothing, and dropping that is always safe.
        new.unnamed_addr = new.unnamed_addr.filter(|&hint| hint == UnnamedAddr::Global);
        let narrows = new.visibility != old.visibility && !symbol.is_dll_visible;
        let edit = HeadEdit {
            visibility: narrows.then_some(new.visibility),
            unnamed_addr: (new.unnamed_addr != old.unnamed_addr).then_some(None),
            ..HeadEdit::default()
        };
        let module = symbol.location.module;
        if edit != HeadEdit::default()
            && !late.add(&symbols.key(id), module..=module, Change::Head(edit), true)
        {
            let message = format!(
                "{} is {} here, so its definition must be too",
                symbols.quoted(id),
                new.visibility.word()
            );
            let error = Finding::error("visibility", member.location, message)
                .note(symbol.location, "the definition was already written here");
            return Err(error
                .help(format!("{USE_A_DRAFT}, or link this module before that one"))
                .into());
        }
    }
    symbols[id].hints = Some(new);
    Ok(())
}

/// The hints that a definition can be written with at once.
///
/// A later module may compare its address. That takes `local_unnamed_addr` away so often that it
/// is dropped in advance. `unnamed_addr` stays only if it can be taken back until the end.
pub(crate) fn when_written(mut hints: Hints, is_last_module: bool, is_buffered: bool) -> Hints {
    hints.unnamed_addr = hints
        .unnamed_addr
        .filter(|&hint| is_last_module || is_buffered && hint == UnnamedAddr::Global);
    hints
}

/// What must change in `head` for it to say no more than `hints`.
pub(crate) fn edit(head: &Head, hints: Hints) -> HeadEdit {
    // LLVM refuses a narrow symbol that crosses the edge of a DLL.
    let narrows = hints.visibility < head.visibility && head.dll_storage.is_none();
    HeadEdit {
        visibility: narrows.then_some(hints.visibility),
        unnamed_addr: (hints.unnamed_addr < head.unnamed_addr).then_some(hints.unnamed_addr),
        becomes_mutable: !head.is_definition
            && (head.kind, hints.kind) == (GlobalKind::Constant, GlobalKind::Variable),
        ..HeadEdit::default()
    }
}
