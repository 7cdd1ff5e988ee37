//! Which definition of a name prevails, and which members are linked though nothing uses them.
//!
//! This follows llvm-link's `ModuleLinker` and `IRMover`. What llvm-link would leave out as unused is
//! found by a second search, and stays as a spare that any later definition replaces.

use index_vec::{IndexVec, index_vec};
use irstream_grammar::keyword::{DllStorage, Linkage};
use irstream_grammar::outline::GlobalKind;

use super::archive::{Share, Shares};
use super::comdats::{Verdict, Verdicts};
use crate::link::resolve::liveness::Need;
use crate::link::resolve::scope::Scope;
use crate::link::resolve::settings::Resolved;
use crate::link::resolve::tables::symbols::{Presence, Strength, Symbol, Symbols, Text};
use crate::link::summary::{ComdatId, Location, MemberId, Summary};
use crate::report::Finding;

/// How one module is linked.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mode<'a> {
    /// Only what earlier modules have declared is wanted of it.
    pub(crate) is_only_needed: bool,
    /// Its definitions replace those of earlier units.
    pub(crate) is_overriding: bool,
    /// If it is in an archive: what that makes of each member.
    pub(crate) shares: Option<&'a Shares>,
}

/// A module beside the symbols so far.
#[derive(Clone, Copy)]
pub(crate) struct Contest<'a> {
    pub(crate) summary: &'a Summary,
    pub(crate) scope: &'a Scope,
    pub(crate) verdicts: &'a Verdicts,
    pub(crate) symbols: &'a Symbols,
    pub(crate) mode: Mode<'a>,
}

/// The members that are linked whether or not anything uses them.
pub(crate) struct Eager {
    pub(crate) members: IndexVec<MemberId, bool>,
    /// The variables that two `nodeduplicate` comdats define, and whether the member is the winner.
    pub(crate) cloned: Vec<(MemberId, bool)>,
}

impl<'a> Contest<'a> {
    /// What llvm-link has of the member's name so far, if anything.
    fn rival(&self, id: MemberId) -> Option<&'a Symbol> {
        Some(&self.symbols[self.scope[id].symbol?])
            .filter(|symbol| symbol.presence != Presence::Absent)
    }

    /// What its archive makes of `id`, if it is in one and could meet another module's symbol there.
    pub(crate) fn share(&self, id: MemberId) -> Option<Share> {
        let is_shared =
            !self.summary.members[id].is_local() && self.scope[id].linkage != Linkage::Appending;
        self.mode.shares.filter(|_| is_shared).map(|shares| shares[id])
    }

    fn is_asked_for(&self, id: MemberId) -> bool {
        !self.mode.is_only_needed
            || self.scope[id].linkage == Linkage::Appending
            || self.rival(id).is_some_and(|rival| rival.presence == Presence::Declared)
    }

    /// Whether llvm-link looks at the definition at all before something uses it.
    pub(crate) fn considers(&self, id: MemberId) -> bool {
        self.share(id).map_or_else(|| self.is_asked_for(id), |share| share.is_needed)
    }

    /// Whether llvm-link merges the head of `id` with what earlier modules have said.
    pub(crate) fn merges_hints(&self, id: MemberId) -> bool {
        self.rival(id).is_some()
            && self.is_asked_for(id)
            && self.share(id).is_none_or(|share| share.hints.is_some())
            && self.summary.members[id].item().is_some()
            && self.scope[id].linkage != Linkage::Appending
    }

    /// `is_larger` says whether a common member is larger than the common symbol of its name.
    pub(crate) fn eager(&self, is_larger: impl Fn(MemberId) -> bool) -> Resolved<Eager> {
        let mut eager =
            Eager { members: index_vec![false; self.summary.members.len()], cloned: Vec::new() };
        for (id, member) in self.summary.members.iter_enumerated() {
            let binding = &self.scope[id];
            let rival = self.rival(id);
            let differs = |rival: &Symbol| {
                rival.presence == Presence::Defined
                    && (rival.linkage == Linkage::Appending)
                        != (binding.linkage == Linkage::Appending)
            };
            if member.head.is_definition && rival.is_some_and(differs) {
                return Err(self.conflict(
                    "appending",
                    id,
                    "is appending in one module and not in another",
                ));
            }
            let verdict = binding.comdat.map(|comdat| self.verdicts[comdat].0);
            let waits_for_use = binding.is_lazy()
                && rival.is_none()
                && (!self.mode.is_overriding || binding.symbol.is_none());
            // A later member of its archive may be what uses it.
            let is_passed_over =
                self.share(id).is_none() && (waits_for_use || verdict == Some(Verdict::Loses));
            if !self.considers(id) || !member.head.is_definition || is_passed_over {
                continue;
            }
            let wins = rival.map_or(Ok(true), |rival| self.prevails(id, rival, &is_larger))?;
            // Only a variable is cloned. Of any other kind, the one that prevails serves both modules.
            let is_clone = |rival: &Symbol| {
                let loser =
                    if wins { rival.hints.map(|it| it.kind) } else { Some(member.head.kind) };
                rival.presence == Presence::Defined && loser.is_some_and(GlobalKind::is_data)
            };
            if verdict == Some(Verdict::Joins) && rival.is_some_and(is_clone) {
                eager.cloned.push((id, wins));
            }
            eager.members[id] = wins;
        }
        Ok(eager)
    }

    /// Whether the definition `id` takes the place of `rival`.
    fn prevails(
        &self,
        id: MemberId,
        rival: &Symbol,
        is_larger: impl Fn(MemberId) -> bool,
    ) -> Resolved<bool> {
        let linkage = self.scope[id].linkage;
        let is_imported = self.summary.members[id].head.dll_storage == Some(DllStorage::Import);
        if self.mode.is_overriding && rival.location.module < self.summary.facts.unit
            || is_imported && !rival.is_defined()
        {
            return Ok(true);
        }
        match outranks(linkage, rival) {
            Some(wins) => Ok(wins),
            None if linkage == Linkage::Common => Ok(is_larger(id)),
            None => Err(self.conflict("duplicate-symbol", id, "is defined twice")),
        }
    }

    fn conflict(&self, rule: &'static str, id: MemberId, what: &str) -> Box<Finding<Location>> {
        let error = Finding::error(
            rule,
            self.summary.location(id),
            format!("{} {what}", self.summary.quoted(id)),
        );
        let first = self.rival(id).map(|rival| rival.location).unwrap_or_default();
        error.note(first, "it was first defined here").into()
    }

    /// The comdat whose linkonce members come along with the definition of `id`.
    pub(crate) fn comdat(&self, id: MemberId) -> Option<ComdatId> {
        self.scope[id].comdat.filter(|_| self.scope[id].symbol.is_some())
    }
}

/// Whether a definition of this `linkage` takes the place of `rival`. It is `None` if both are strong,
/// or both are common.
pub(crate) fn outranks(linkage: Linkage, rival: &Symbol) -> Option<bool> {
    Some(match (rival.linkage, linkage) {
        (_, Linkage::Appending) => true,
        (_, Linkage::AvailableExternally) => rival.presence == Presence::Declared,
        _ if !rival.is_defined() => true,
        (Linkage::Common, Linkage::Common) | (Linkage::External, Linkage::External) => return None,
        (old, Linkage::Common) => old != Linkage::External,
        (_, Linkage::External) => true,
        (old, new) => old.is_linkonce() && new.is_weak(),
    })
}

/// How much the text of `id` would give, if this much of it stayed.
pub(crate) fn strength(need: Need, linkage: Linkage) -> Strength {
    match need {
        Need::Name => Strength::Nothing,
        Need::Declaration => Strength::Declaration,
        Need::Definition if linkage == Linkage::AvailableExternally => {
            Strength::AvailableExternally
        }
        Need::Definition => Strength::Definition,
    }
}

/// What llvm-link makes of a member that is used, or else what becomes of a spare one.
pub(crate) struct Linking<'a> {
    pub(crate) contest: Contest<'a>,
    pub(crate) eager: &'a Eager,
    pub(crate) is_spare: bool,
}

impl Linking<'_> {
    pub(crate) fn need(&self, id: MemberId) -> Need {
        let Contest { summary, scope, symbols, mode, .. } = self.contest;
        let member = &summary.members[id];
        let binding = &scope[id];
        let Some(symbol) = binding.symbol.map(|symbol| &symbols[symbol]) else {
            return Need::Definition;
        };
        if self.eager.members[id] {
            return Need::Definition;
        }
        if member.item().is_none() || symbol.is_defined() {
            return Need::Name;
        }
        let is_outranked = self.contest.share(id).is_some_and(|share| share.is_outranked);
        let is_linked_on_use = member.head.is_definition
            && !is_outranked
            && (binding.is_lazy() || mode.is_only_needed);
        let adds_to_spares =
            !mode.is_only_needed && strength(Need::Definition, binding.linkage) > symbol.strength;
        if is_linked_on_use && (!self.is_spare || adds_to_spares) {
            return Need::Definition;
        }
        let is_new_to_llvm_link = !self.is_spare && symbol.presence == Presence::Absent;
        if is_new_to_llvm_link || symbol.text == Text::None {
            Need::Declaration
        } else {
            Need::Name
        }
    }

    /// A demoted member is never emitted, so it must not bring a loser back with it.
    pub(crate) fn keeps_blocks(&self, id: MemberId) -> bool {
        !self.contest.scope[id].is_demoted
    }
}

#[cfg(test)]
mod tests {
    use irstream_grammar::keyword::Linkage::*;

    use super::*;
    use crate::input::Head;
    use crate::link::resolve::liveness::Liveness;
    use crate::link::resolve::search::Search;
    use crate::reference::RefKind;
    use crate::text::key::Key;

    fn defined(linkage: Linkage) -> Head {
        let mut head = Head::declaration(GlobalKind::Variable);
        head.linkage = linkage;
        head.is_definition = true;
        head
    }

    /// The members whose definitions are linked, if `@a` is so far defined with the linkage `old`.
    fn linked(summary: &Summary, old: Option<Linkage>, mode: Mode) -> Resolved<Vec<usize>> {
        let mut symbols = Symbols::default();
        if let Some(linkage) = old {
            let a = symbols.intern(&Key::new(&b"a"[..]));
            symbols[a] = Symbol { presence: Presence::Defined, linkage, ..Symbol::default() };
        }
        let scope = Scope::new(summary, &mut symbols);
        let contest =
            Contest { summary, scope: &scope, verdicts: &Verdicts::new(), symbols: &symbols, mode };
        let eager = contest.eager(|_| false)?;
        let roots = summary.members.indices().filter(|&id| eager.members[id]);
        let roots = roots.map(|id| id.via(RefKind::Address));
        let linking = Linking { contest, eager: &eager, is_spare: false };
        let live = Liveness::none(summary).and(&mut Search::default(), &linking, None, roots);
        Ok(summary
            .members
            .indices()
            .filter(|&id| live.is_defined(id))
            .map(MemberId::index)
            .collect())
    }

    #[test]
    fn the_stronger_linkage_prevails_and_else_the_first() {
        let cases = [
            (Linkonce, Weak, true),
            (Weak, Weak, false),
            (Weak, External, true),
            (External, Common, false),
            (AvailableExternally, LinkonceOdr, true),
        ];
        for (old, new, wins) in cases {
            let summary = Summary::default().with_member("a", defined(new), &[]);
            assert_eq!(
                linked(&summary, Some(old), Mode::default()).unwrap().len(),
                usize::from(wins),
                "{old:?} and {new:?}"
            );
        }
    }

    #[test]
    fn two_strong_definitions_are_refused_unless_the_second_overrides() {
        let mut summary = Summary::default().with_member("a", defined(External), &[]);
        summary.facts.unit = 1;
        assert_eq!(
            linked(&summary, Some(External), Mode::default()).unwrap_err().rule,
            "duplicate-symbol"
        );
        assert_eq!(
            linked(&summary, Some(External), Mode { is_overriding: true, ..Mode::default() })
                .unwrap(),
            [0]
        );
    }

    #[test]
    fn a_loser_keeps_nothing_alive() {
        let summary = Summary::default()
            .with_member("a", defined(Weak), &[1])
            .with_member("helper", defined(Linkonce), &[2])
            .with_member("table", defined(Private), &[]);
        assert_eq!(linked(&summary, None, Mode::default()).unwrap(), [0, 1, 2]);
        assert_eq!(linked(&summary, Some(Weak), Mode::default()).unwrap(), [0; 0]);
        assert_eq!(
            linked(&summary, None, Mode { is_only_needed: true, ..Mode::default() }).unwrap(),
            [0; 0]
        );
    }
}
