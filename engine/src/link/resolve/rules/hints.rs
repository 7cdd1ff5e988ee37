//! A symbol gets the narrowest visibility and the weakest promises that any module gives it.

use irstream_grammar::keyword::{UnnamedAddr, Visibility};
use irstream_grammar::outline::GlobalKind;

use crate::input::{Head, Trait};
use crate::link::plan::{Change, HeadEdit};
use crate::link::resolve::settings::{Resolved, USE_A_DRAFT};
use crate::link::resolve::tables::late::Late;
use crate::link::resolve::tables::symbols::{Hints, Presence, SymbolId, Symbols, Text};
use crate::link::summary::{Location, Member};
use crate::report::Finding;

/// Merges the `own` hints of `member` into a symbol that llvm-link has already.
pub(crate) fn merge(
    id: SymbolId,
    (member, location): (&Member, Location),
    own: Hints,
    symbols: &mut Symbols,
    late: &mut Late,
) -> Resolved {
    let symbol = symbols[id];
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
            let name = symbols.quoted(id);
            let message = match new.visibility {
                _ if !narrows => {
                    format!("{name} is not `unnamed_addr` here, so its definition cannot be")
                }
                visibility => {
                    format!("{name} is {} here, so its definition must be too", visibility.word())
                }
            };
            let error = Finding::error("visibility", location, message)
                .note(symbol.location, "the definition was already written here");
            return Err(error
                .help(format!("{USE_A_DRAFT}, or link this module before that one"))
                .into());
        }
    }
    symbols[id].hints = Some(new);
    symbols[id].lacks_unnamed_addr &= own.unnamed_addr == Some(UnnamedAddr::Global);
    if member.head.has(Trait::RelativeTarget) {
        restore_unnamed_addr(id, location, symbols, late)?;
    }
    Ok(())
}

/// Whether a relative pointer to `head` needs its `unnamed_addr`. A function that another library may
/// replace is reached through the PLT, which LLVM allows only if its address means nothing.
pub(crate) fn serves_relative_pointers(head: &Head) -> bool {
    head.kind == GlobalKind::Function
        && head.unnamed_addr == Some(UnnamedAddr::Global)
        && head.visibility == Visibility::Default
        && !head.has(Trait::DsoLocal)
}

/// Gives back the `unnamed_addr` that `id` was written without, for a relative pointer at `location`.
fn restore_unnamed_addr(
    id: SymbolId,
    location: Location,
    symbols: &mut Symbols,
    late: &mut Late,
) -> Resolved {
    if !std::mem::take(&mut symbols[id].lacks_unnamed_addr) {
        return Ok(());
    }
    let unnamed_addr = Some(UnnamedAddr::Global);
    let definition = symbols[id].location;
    symbols[id].hints.iter_mut().for_each(|hints| hints.unnamed_addr = unnamed_addr);
    let edit = HeadEdit { unnamed_addr: Some(unnamed_addr), ..HeadEdit::default() };
    if late.add(&symbols.key(id), definition.module..=definition.module, Change::Head(edit), true) {
        return Ok(());
    }
    let message =
        format!("a relative pointer needs {} to keep its `unnamed_addr`", symbols.quoted(id));
    Err(Finding::error("unnamed-addr", location, message)
        .note(definition, "the definition was written without it here")
        .help(format!("{USE_A_DRAFT}, or link this module before that one"))
        .into())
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
    let weakens = hints.unnamed_addr < head.unnamed_addr && !head.has(Trait::JumpTable);
    HeadEdit {
        visibility: narrows.then_some(hints.visibility),
        unnamed_addr: weakens.then_some(hints.unnamed_addr),
        becomes_mutable: !head.is_definition
            && (head.kind, hints.kind) == (GlobalKind::Constant, GlobalKind::Variable),
        ..HeadEdit::default()
    }
}
