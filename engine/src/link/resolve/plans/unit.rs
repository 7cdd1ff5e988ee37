//! `internalize`: what happens once a unit is linked, which is a module or a whole archive.

use irstream_grammar::outline::GlobalKind;

use super::program::Program;
use crate::link::resolve::rules::internalize::Internalizer;
use crate::link::resolve::tables::held::{Entry, Standing};
use crate::link::resolve::tables::symbols::SymbolId;
use crate::link::summary::Facts;

#[derive(Debug)]
pub(crate) struct OpenUnit {
    /// The numbers of its first module and of its latest.
    first: u32,
    last: u32,
    /// Where the entries start whose comdats have not been looked at. LLVM's pass sees the whole
    /// program, so the first time that is all of them.
    first_entry: usize,
    /// The appending arrays that it has added to.
    pub(super) arrays: Vec<SymbolId>,
}

/// Ends the unit before the module that has these `facts`, unless that belongs to it.
pub(super) fn enter(facts: &Facts, program: &mut Program) {
    if let Some(unit) = program.open_unit.as_mut().filter(|unit| unit.first == facts.unit) {
        unit.last = facts.number;
        return;
    }
    let first_entry = if program.open_unit.is_some() { program.held.entries.len() } else { 0 };
    close(program);
    if !facts.is_in_first_unit {
        let first = facts.unit;
        let last = facts.number;
        program.open_unit = Some(OpenUnit { first, last, first_entry, arrays: Vec::new() });
    }
}

/// Makes internal what the open unit defines.
pub(crate) fn close(program: &mut Program) {
    let Some(unit) = program.open_unit.take() else { return };
    let is_wasm = program.target.is_wasm();
    let Program { held, comdats, symbols, arrays, counts, .. } = program;
    let is_wanted = |_, entry: &Entry| {
        // llvm-link leaves an ifunc external, and an unnamed global.
        entry.module >= unit.first && entry.symbol.is_some() && entry.head.kind != GlobalKind::IFunc
    };
    let internalizer = Internalizer { held, comdats, symbols, is_wasm };
    for id in internalizer.run(unit.first_entry, |_, entry| entry.is_linked, is_wanted) {
        held[id].standing = Standing::Kept;
        held[id].symbol.into_iter().for_each(|symbol| symbols.retire(symbol, unit.last));
        counts.internalized += 1;
    }
    for symbol in unit.arrays {
        if !symbols.name(symbol).starts_with(b"llvm.") && arrays.internalize(symbol) {
            symbols.retire(symbol, unit.last);
        }
    }
}
