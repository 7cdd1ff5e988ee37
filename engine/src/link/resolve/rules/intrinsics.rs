//! Versions of LLVM give one intrinsic different parameters, and LLVM upgrades the old ones as it
//! reads them. So one declaration must not stand for calls of two signatures.
//!
//! LLVM ignores what follows the name of an overloaded intrinsic, so each signature gets a name of
//! its own. Any other loses its declaration, and LLVM then judges each call by itself.

use foldhash::{HashMap, HashSet};
use irstream_grammar::outline::canonical;

use super::types::renamed;
use crate::ir::intrinsics::lookup;
use crate::link::plan::{Spellings, TypeNames};
use crate::link::resolve::scope::Scope;
use crate::link::resolve::tables::symbols::{SymbolId, Symbols};
use crate::link::summary::Summary;
use crate::text::key::spell;

#[derive(Debug, Default)]
pub(crate) struct Intrinsics {
    /// For each name: its signatures as they were spelled, and the symbol that stands for each.
    variants: HashMap<SymbolId, Vec<(Vec<u8>, SymbolId)>>,
    undeclared: HashSet<SymbolId>,
}

impl Intrinsics {
    /// Binds each intrinsic of a module to the symbol that has its signature.
    pub(crate) fn bind(
        &mut self,
        summary: &Summary,
        types: &TypeNames,
        scope: &mut Scope,
        symbols: &mut Symbols,
        spellings: &mut Spellings,
    ) {
        for id in summary.members.indices().filter(|&id| summary.is_intrinsic(id)) {
            let (name, Some(symbol)) = (summary.name(id), scope[id].symbol) else { continue };
            let Some(detail) = summary.details.get(&id) else {
                self.undeclared.extend(lookup(name).map(|_| symbol));
                continue;
            };
            let own = renamed(&detail.ty, summary, types);
            let variants = self.variants.entry(symbol).or_default();
            let is_same = |known: &[u8]| {
                *known == *own
                    || canonical::with_opaque_pointers(known)
                        == canonical::with_opaque_pointers(&own)
            };
            let variant = variants
                .iter()
                .find(|(known, _)| is_same(known))
                .map(|&(_, variant)| variant)
                .unwrap_or_else(|| {
                    let variant = match variants.first().and_then(|_| lookup(name)) {
                        Some(intrinsic) if intrinsic.is_overloaded() => {
                            symbols.intern(&symbols.fresh_name(name, summary.facts.number))
                        }
                        other => {
                            self.undeclared.extend(other.map(|_| symbol));
                            symbol
                        }
                    };
                    variants.push((own.to_vec(), variant));
                    variant
                });
            if variant != symbol {
                spellings.set(id, &spell(b'@', symbols.name(variant)));
                scope[id].symbol = Some(variant);
            }
        }
    }

    /// Whether the output must not declare `symbol`.
    pub(crate) fn must_stay_undeclared(&self, symbol: SymbolId) -> bool {
        self.undeclared.contains(&symbol)
    }
}
