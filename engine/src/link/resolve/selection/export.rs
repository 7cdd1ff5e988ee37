//! What stays external when the inputs are the whole program.

use foldhash::HashSet;
use irstream_grammar::keyword::Linkage;

use super::roots::{Reason, Root};
use crate::link::plan::EntryId;
use crate::link::resolve::plans::Program;
use crate::link::resolve::rules::internalize::{Internalizer, is_preserved};
use crate::link::resolve::search::Search;
use crate::link::resolve::tables::held::{Entry, Global};
use crate::reference::RefKind;

/// Makes internal all that `search` has reached, but for what is used by name.
pub(super) fn internalize(roots: &[Root], search: &Search, program: &mut Program) {
    let named = used_by_name(roots, search, program);
    // LLVM's optimiser sees none of those uses, and would drop what is only linkonce.
    for &id in &named {
        let entry = &mut program.held[id];
        entry.new_linkage = entry.new_linkage.or(surviving(entry.head.linkage));
    }
    let is_wasm = program.target.is_wasm();
    let Program { held, comdats, symbols, arrays, counts, .. } = program;
    let symbols = &*symbols;
    let is_wanted = |id, entry: &Entry| !named.contains(&id) && !is_preserved(entry, symbols);
    let internalizer = Internalizer { held, comdats, symbols, is_wasm };
    let stays = |id, _: &Entry| search.has(Entry::vertex(id));
    counts.internalized += internalizer.run(0, stays, is_wanted).len();
    for array in arrays.all.iter_mut().filter(|it| !symbols.name(it.symbol).starts_with(b"llvm.")) {
        let root = (Global::Symbol(array.symbol).via(RefKind::Address), Reason::Selected);
        array.is_internal |= !roots.contains(&root);
    }
}

/// The linkage that a definition needs to stay though its module does not use it, if it lacks that.
pub(in crate::link::resolve) fn surviving(linkage: Linkage) -> Option<Linkage> {
    match linkage {
        Linkage::Linkonce => Some(Linkage::Weak),
        Linkage::LinkonceOdr => Some(Linkage::WeakOdr),
        _ => None,
    }
}

/// The live entries that something outside the IR refers to.
fn used_by_name(roots: &[Root], search: &Search, program: &Program) -> HashSet<EntryId> {
    let mut named: HashSet<_> = roots.iter().filter_map(|&(root, _)| program.entry(root)).collect();
    for &vertex in search.order() {
        if let Some(section) = vertex.to(RefKind::Section) {
            named.extend(&program.sections.variables[section]);
        } else if let Some(Global::Entry(user)) = Global::of(vertex) {
            let references = program.held.references(user).iter();
            let mentions = references.filter(|it| it.kind() == RefKind::Mention);
            named.extend(mentions.filter_map(|&mention| program.entry(mention)));
        }
    }
    named.retain(|&id| search.has(Entry::vertex(id)));
    named
}
