//! Who has a name in the output. An external symbol takes it from any local one.

use crate::link::plan::Change;
use crate::link::resolve::settings::{Resolved, USE_A_DRAFT};
use crate::link::resolve::tables::late::Late;
use crate::link::resolve::tables::symbols::{Owner, Symbol, SymbolId, Symbols};
use crate::link::summary::Location;
use crate::report::Finding;
use crate::text::key::spell;

/// Frees the name `id` of any local symbol, for what stands at `location`.
#[inline]
pub(crate) fn vacate(
    id: SymbolId,
    location: Location,
    symbols: &mut Symbols,
    late: &mut Late,
) -> Resolved {
    let clash = |symbols: &Symbols, what: &str| {
        Finding::error("local-name", location, format!("{} {what}", symbols.quoted(id)))
    };
    match symbols[id].owner {
        Owner::Nobody if symbols.was_made(symbols.name(id)) => {
            Err(clash(symbols, "was already given to a local symbol")
                .help("use `--local-names keep`, which is the default with `-o -` and `-o FILE`")
                .into())
        }
        Owner::Local(local) => {
            let symbol = symbols[id];
            // The new name is chosen at the end, when no module can want it.
            let change = Change::Rename { token: Vec::new(), has_comdat: local.has_comdat };
            let modules = local.first_module..=symbol.location.module;
            if local.is_pinned
                || !late.add(&symbols.key(id), modules, change, symbol.is_in_written_text)
            {
                let error = clash(symbols, "collides with a local symbol that cannot be renamed");
                let (note, help) = if local.is_pinned {
                    ("assembly refers to this one by name", "rename one of them")
                } else {
                    ("that symbol is here", USE_A_DRAFT)
                };
                return Err(error.note(symbol.location, note).help(help).into());
            }
            symbols[id] = Symbol { comdat: symbol.comdat, ..Symbol::default() };
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Keeps the name `id` from local symbols, though no external symbol may have it.
pub(crate) fn reserve(
    id: SymbolId,
    location: Location,
    symbols: &mut Symbols,
    late: &mut Late,
) -> Resolved {
    vacate(id, location, symbols, late)?;
    if symbols[id].owner == Owner::Nobody {
        symbols[id].owner = Owner::Reserved;
    }
    Ok(())
}

/// Names the local symbols that lost their names. No module may come after this.
pub(crate) fn rename_evicted(symbols: &mut Symbols, late: &mut Late) {
    let names = &mut late.edits.names;
    for id in names.ids() {
        let name = names.name(id).to_vec();
        for edit in &mut names[id] {
            if let Change::Rename { token, .. } = &mut edit.change {
                *token = spell(b'@', &symbols.make_name(&name, *edit.modules.end()).bytes);
                symbols.renamed += 1;
            }
        }
    }
}
