//! What the local symbols of a module are called.
//!
//! Under `keep` a local has its own name while that is free, as in llvm-link. Under `suffix` it gets
//! its module's number, unless something may refer to it by name.

use index_vec::{IndexVec, index_vec};

use super::comdats::{Comdats, Verdict, Verdicts};
use super::{library, names};
use crate::link::plan::Spellings;
use crate::link::resolve::liveness::Liveness;
use crate::link::resolve::scope::Scope;
use crate::link::resolve::settings::Resolved;
use crate::link::resolve::tables::late::Late;
use crate::link::resolve::tables::symbols::{Local, Owner, SymbolId, Symbols};
use crate::link::summary::{MemberId, Mention, Summary};
use crate::options::LocalNames;
use crate::report::Finding;
use crate::text::key::{Key, spell};

/// How much a local wants to keep its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Claim {
    None,
    /// It keeps it unless another symbol has it or comes to have it.
    Soft,
    /// Assembly names it, so a collision is refused.
    Pinned,
}

/// The claim of each member that is local and stays.
pub(crate) fn claims(
    summary: &Summary,
    scope: &Scope,
    verdicts: &Verdicts,
    live: &Liveness,
) -> IndexVec<MemberId, Claim> {
    let mut claims = index_vec![Claim::None; summary.members.len()];
    for (id, member) in summary.members.iter_enumerated() {
        if scope[id].symbol.is_some() || member.is_unnamed() || !live.is_defined(id) {
            continue;
        }
        // COFF needs a symbol with the name of a comdat that other modules share.
        let is_shared_key = keyed_comdat(id, summary, scope, verdicts)
            .is_some_and(|verdict| verdict != Verdict::Local);
        claims[id] = match summary.mentions.get(&id) {
            Some(Mention::Certain) if !scope[id].is_demoted => Claim::Pinned,
            None if !is_shared_key && !library::may_be_used_in_its_own_object(summary.name(id)) => {
                Claim::None
            }
            _ => Claim::Soft,
        };
    }
    claims
}

/// The verdict on the comdat that `id` is in and is the key of.
fn keyed_comdat(
    id: MemberId,
    summary: &Summary,
    scope: &Scope,
    verdicts: &Verdicts,
) -> Option<Verdict> {
    scope[id]
        .comdat
        .filter(|&comdat| summary.key_of(comdat) == Some(id))
        .map(|comdat| verdicts[comdat].0)
}

/// Names the locals of one module.
pub(crate) struct Naming<'a> {
    pub(crate) summary: &'a Summary,
    pub(crate) scope: &'a Scope,
    pub(crate) verdicts: &'a Verdicts,
    pub(crate) policy: LocalNames,
    pub(crate) comdats: &'a Comdats,
    pub(crate) symbols: &'a mut Symbols,
    pub(crate) late: &'a mut Late,
    pub(crate) spellings: &'a mut Spellings,
}

impl Naming<'_> {
    /// A word of assembly that is none of the module's names means an external symbol, so no other
    /// module's local may answer to it.
    pub(crate) fn reserve_foreign_names(&mut self) -> Resolved {
        for word in self.summary.foreign_mentions.iter().filter(|_| self.policy == LocalNames::Keep)
        {
            let id = self.symbols.intern(&Key::new(&word[..]));
            if !matches!(self.symbols[id].owner, Owner::Local(Local { is_pinned: true, .. })) {
                names::reserve(id, self.summary.facts.start, self.symbols, self.late)?;
            }
        }
        Ok(())
    }

    /// Returns the symbol whose name the local `id` has in the output, if it may have to give that up.
    pub(crate) fn name(&mut self, id: MemberId, claim: Claim) -> Resolved<Option<SymbolId>> {
        let summary = self.summary;
        let member = &self.summary.members[id];
        let key = summary.names.key(member.name);
        let has_comdat =
            keyed_comdat(id, summary, self.scope, self.verdicts) == Some(Verdict::Local);
        if claim == Claim::Pinned {
            self.clear_for_pinned(id, &key, has_comdat)?;
        }
        let wants_own =
            claim > Claim::None || self.policy == LocalNames::Keep && !member.is_unnamed();
        if claim == Claim::Pinned || wants_own && self.is_free(&key, has_comdat) {
            return Ok(Some(self.occupy(&key, id, claim == Claim::Pinned, has_comdat)));
        }
        let (token, symbol) = self.new_name(id, has_comdat);
        self.spellings.set(id, &token);
        Ok(symbol)
    }

    /// The token of a new name for `id` or for a copy of it, and any symbol as [`Self::name`] does.
    pub(crate) fn new_name(
        &mut self,
        id: MemberId,
        has_comdat: bool,
    ) -> (Vec<u8>, Option<SymbolId>) {
        let name = self.summary.name(id);
        let module = self.summary.facts.number;
        self.symbols.renamed += 1;
        if self.policy == LocalNames::Suffix {
            return (spell(b'@', &self.symbols.make_name(name, module).bytes), None);
        }
        let key = self.symbols.fresh_name(name, module);
        (spell(b'@', &key.bytes), Some(self.occupy(&key, id, false, has_comdat)))
    }

    fn is_free(&self, key: &Key, has_comdat: bool) -> bool {
        let is_free = |id| {
            self.symbols[id].owner == Owner::Nobody
                && !(has_comdat && self.comdats.is_taken(id, self.symbols))
        };
        self.symbols.find(key).is_none_or(is_free) && !self.symbols.was_made(&key.bytes)
    }

    fn clear_for_pinned(&mut self, id: MemberId, key: &Key, has_comdat: bool) -> Resolved {
        let symbol = self.symbols.intern(key);
        let location = self.summary.location(id);
        names::vacate(symbol, location, self.symbols, self.late)?;
        let is_taken = self.symbols[symbol].owner == Owner::External;
        if !(is_taken || has_comdat && self.comdats.is_taken(symbol, self.symbols)) {
            return Ok(());
        }
        let message = format!(
            "assembly names the local {}, so it cannot be renamed",
            self.summary.quoted(id)
        );
        let error = Finding::error("local-name", location, message).help("rename one of them");
        Err(if is_taken {
            error.note(self.symbols[symbol].location, "it collides with this")
        } else {
            error
        }
        .into())
    }

    fn occupy(
        &mut self,
        key: &Key,
        member: MemberId,
        is_pinned: bool,
        has_comdat: bool,
    ) -> SymbolId {
        let id = self.symbols.intern(key);
        let location = self.summary.location(member);
        let owner = Owner::Local(Local { first_module: location.module, is_pinned, has_comdat });
        self.symbols[id].owner = owner;
        self.symbols[id].location = location;
        id
    }
}
