//! A common symbol gets the largest size and the largest alignment that any module gives it.

use foldhash::{HashMap, HashSet};
use irstream_grammar::keyword::Linkage;

use super::comdats::Choice;
use super::types::renamed;
use crate::link::resolve::scope::Scope;
use crate::link::resolve::tables::symbols::{Presence, SymbolId, Symbols};
use crate::link::summary::MemberId;

#[derive(Debug, Default)]
pub(crate) struct Commons(HashMap<SymbolId, Common>);

#[derive(Clone, Copy, Debug, Default)]
struct Common {
    size: Option<u64>,
    align: Option<u64>,
}

impl Commons {
    /// Takes note of the common members that `counts`, and returns those that are the largest so far.
    pub(crate) fn add(
        &mut self,
        choice: &Choice,
        scope: &Scope,
        symbols: &Symbols,
        counts: impl Fn(MemberId) -> bool,
    ) -> HashSet<MemberId> {
        let mut larger = HashSet::default();
        for (id, symbol) in
            scope.externals().filter(|&(id, _)| scope[id].linkage == Linkage::Common)
        {
            let Some(detail) = choice.summary.details.get(&id) else { continue };
            let follows_common = symbols[symbol].presence == Presence::Defined
                && symbols[symbol].linkage == Linkage::Common;
            if follows_common && !counts(id) {
                continue;
            }
            let size = choice.types.size_of(
                &renamed(&detail.ty, choice.summary, choice.type_names),
                choice.target.data_layout(),
            );
            let old = self.0.get(&symbol).copied().filter(|_| follows_common).unwrap_or_default();
            self.0.insert(
                symbol,
                Common { size: old.size.max(size), align: old.align.max(detail.align) },
            );
            larger.extend((size > old.size).then_some(id));
        }
        larger
    }

    pub(crate) fn align(&self, symbol: SymbolId) -> Option<u64> {
        self.0.get(&symbol)?.align
    }
}
