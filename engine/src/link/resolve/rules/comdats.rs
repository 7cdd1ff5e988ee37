//! Chooses among the comdats of one name, by LLVM's rules.

use foldhash::HashSet;
use index_vec::IndexVec;
use irstream_grammar::keyword::{Linkage, Selection};

use super::names;
use super::target::Target;
use super::types::{Types, renamed};
use crate::link::plan::{EntryId, Fragment, TypeNames};
use crate::link::resolve::scope::Scope;
use crate::link::resolve::settings::Resolved;
use crate::link::resolve::tables::held::{Held, Standing};
use crate::link::resolve::tables::late::Late;
use crate::link::resolve::tables::symbols::{
    Local, OutputComdatId, Owner, Presence, Strength, SymbolId, Symbols,
};
use crate::link::summary::{ComdatId, Location, Summary};
use crate::report::{Finding, quoted};
use crate::text::key::{Key, spell};
use crate::text::table::Table;

/// The comdats of the output.
#[derive(Debug, Default)]
pub(crate) struct Comdats {
    pub(crate) all: IndexVec<OutputComdatId, OutputComdat>,
    /// The types of their leaders, as they are spelled.
    types: Table<()>,
}

#[derive(Debug)]
pub(crate) struct OutputComdat {
    pub(crate) name: SymbolId,
    /// Its token, if it belongs to one module alone.
    pub(crate) own_token: Option<Fragment>,
    pub(crate) selection: Selection,
    /// Whether llvm-link has it. If not, any members that it has are spares.
    pub(crate) is_linked: bool,
    /// Whether text that was not held is in it.
    pub(crate) is_in_written_text: bool,
    /// Its latest held member, which leads to the others.
    pub(crate) last_member: Option<EntryId>,
    leader: Option<Leader>,
    location: Location,
}

/// The variable that a comdat is named for.
#[derive(Debug)]
struct Leader {
    ty: u32,
    contents: Option<Box<u128>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// It is keyed on a local symbol and holds only such, so it has nothing to do with other modules.
    Local,
    Wins,
    Loses,
    /// It is `nodeduplicate`, and so is the one before it.
    Joins,
}

/// The verdict on each comdat of a module, and which of the output's it is.
pub(crate) type Verdicts = IndexVec<ComdatId, (Verdict, OutputComdatId)>;

/// What choosing needs besides the tables that it changes.
pub(crate) struct Choice<'a> {
    pub(crate) summary: &'a Summary,
    pub(crate) type_names: &'a TypeNames,
    pub(crate) types: &'a Types,
    pub(crate) target: &'a Target,
}

impl Choice<'_> {
    /// The leader of `comdat`, whose type is added to `types`.
    fn leader(&self, comdat: ComdatId, types: &mut Table<()>) -> Option<Leader> {
        let summary = self.summary;
        let ty = &summary.leader_types[summary.comdats[comdat].leader_type?];
        let detail = summary.leader_of(comdat).and_then(|id| summary.details.get(&id));
        Some(Leader {
            ty: types.intern(&Key::new(renamed(ty, summary, self.type_names))),
            contents: detail.and_then(|detail| detail.contents).map(Box::new),
        })
    }

    fn error(&self, comdat: ComdatId, what: &str) -> Finding<Location> {
        let comdat = &self.summary.comdats[comdat];
        let name = quoted(&spell(b'$', self.summary.names.name(comdat.name)));
        Finding::error("comdat", comdat.location, format!("the comdat {name} {what}"))
    }
}

impl Comdats {
    /// Whether the output has a comdat of this name that modules share.
    pub(crate) fn is_taken(&self, name: SymbolId, symbols: &Symbols) -> bool {
        symbols[name]
            .comdat
            .is_some_and(|id| self.all[id].is_linked || self.all[id].last_member.is_some())
    }

    /// Judges each comdat of a module. One that replaces another takes that one's definitions away.
    pub(crate) fn choose(
        &mut self,
        choice: &Choice,
        scope: &Scope,
        symbols: &mut Symbols,
        held: &mut Held,
    ) -> Resolved<Verdicts> {
        let summary = choice.summary;
        let mut verdicts = Verdicts::with_capacity(summary.comdats.len());
        for (id, comdat) in summary.comdats.iter_enumerated() {
            let key = summary.key_of(id);
            let name = key.and_then(|key| scope[key].symbol);
            let name = name.unwrap_or_else(|| symbols.intern(&summary.names.key(comdat.name)));
            let selection = comdat.declaration.map(|(_, selection)| selection);
            let mut new_comdat = |own_token| {
                let selection = selection.unwrap_or(Selection::Any);
                let location = comdat.location;
                let (is_linked, is_in_written_text, last_member, leader) = Default::default();
                self.all.push(OutputComdat {
                    name,
                    own_token,
                    selection,
                    is_linked,
                    is_in_written_text,
                    last_member,
                    leader,
                    location,
                })
            };
            let is_local = selection.is_some()
                && symbols[name].comdat.is_none()
                && key.is_some_and(|key| summary.members[key].comdat == Some(id))
                && summary
                    .members_of(id)
                    .all(|member| summary.members[member].head.linkage.is_local());
            if is_local {
                let text = spell(b'$', summary.names.name(comdat.name));
                verdicts.push((
                    Verdict::Local,
                    new_comdat(Some(Fragment { module: summary.facts.number, text })),
                ));
                continue;
            }
            let output = *symbols[name].comdat.get_or_insert_with(|| new_comdat(None));
            let verdict = match selection {
                _ if self.all[output].is_linked => self.compare(choice, id, output, selection)?,
                None if self.all[output].last_member.is_none() => {
                    return Err(choice.error(id, "is not declared").into());
                }
                _ => Verdict::Wins,
            };
            if verdict == Verdict::Wins && self.all[output].is_linked {
                self.dissolve(output, symbols, held);
            }
            verdicts.push((verdict, output));
        }
        Ok(verdicts)
    }

    fn compare(
        &mut self,
        choice: &Choice,
        comdat: ComdatId,
        output: OutputComdatId,
        new: Option<Selection>,
    ) -> Resolved<Verdict> {
        use Selection::{Any, ExactMatch, Largest, NoDeduplicate, SameSize};
        let output = &self.all[output];
        let old = output.selection;
        let new = new.unwrap_or(output.selection);
        let conflict = |what: &str| {
            Err(choice.error(comdat, what).note(output.location, "the earlier one is here").into())
        };
        let selection = match (old, new) {
            (Any, Any) => return Ok(Verdict::Loses),
            (NoDeduplicate, NoDeduplicate) => return Ok(Verdict::Joins),
            (Any | Largest, Any | Largest) => Largest,
            _ if old == new => new,
            _ => return conflict(&format!("is `{}` here and `{}` before", new.word(), old.word())),
        };
        let (Some(old), Some(new)) = (&output.leader, choice.leader(comdat, &mut self.types))
        else {
            return conflict(&format!(
                "is `{}`, which needs a variable of that name",
                selection.word()
            ));
        };
        let size = |leader: &Leader| {
            choice.types.size_of(self.types.name(leader.ty), choice.target.data_layout())
        };
        match selection {
            ExactMatch if old.contents.is_none() || old.contents != new.contents => {
                conflict("is `exactmatch`, and the contents differ")
            }
            SameSize if size(old) != size(&new) => conflict("is `samesize`, and the sizes differ"),
            Largest if size(&new) > size(old) => Ok(Verdict::Wins),
            _ => Ok(Verdict::Loses),
        }
    }

    /// Records that a definition stays in `comdat`, which has won. If llvm-link `links` it, any spares give way.
    pub(crate) fn admit(
        &mut self,
        choice: &Choice,
        (comdat, id): (ComdatId, OutputComdatId),
        links: bool,
        (symbols, held, late): (&mut Symbols, &mut Held, &mut Late),
    ) -> Resolved {
        let own = &choice.summary.comdats[comdat];
        let output = &self.all[id];
        if !links && (output.is_linked || output.last_member.is_some()) {
            return Ok(());
        }
        let name = output.name;
        if matches!(symbols[name].owner, Owner::Local(Local { has_comdat: true, .. }))
            || symbols.was_made(symbols.name(name))
        {
            names::reserve(name, own.location, symbols, late)?;
        }
        self.dissolve(id, symbols, held);
        let output = &mut self.all[id];
        output.selection = own.declaration.map_or(output.selection, |(_, selection)| selection);
        output.is_linked = links;
        output.leader = choice.leader(comdat, &mut self.types);
        output.location = own.location;
        Ok(())
    }

    /// Takes the definitions out of a comdat that has lost after all.
    fn dissolve(&mut self, id: OutputComdatId, symbols: &mut Symbols, held: &mut Held) {
        let mut next = self.all[id].last_member.take();
        while let Some(entry) = next.map(|member| &mut held[member]) {
            next = entry.previous_in_comdat;
            match entry.symbol.map(|symbol| &mut symbols[symbol]) {
                _ if !entry.standing.is_current() => {}
                Some(symbol) if self.all[id].is_linked && symbol.presence == Presence::Defined => {
                    symbol.presence = Presence::Declared;
                    symbol.strength = Strength::Declaration;
                    entry.standing = Standing::Declaration;
                }
                _ => entry.standing = Standing::Optional,
            }
        }
    }
}

/// Instrumentation puts a private record beside each inline function, and names it in
/// `llvm.compiler.used`. As in llvm-link, a loser's record must not be emitted a second time.
pub(crate) fn demote_private_losers(
    summary: &Summary,
    verdicts: &Verdicts,
    scope: &mut Scope,
    symbols: &mut Symbols,
) {
    let losers = summary.comdats.indices().filter(|&comdat| verdicts[comdat].0 == Verdict::Loses);
    let mut aliased: Option<HashSet<_>> = None;
    for id in losers.flat_map(|comdat| summary.members_of(comdat)) {
        let member = &summary.members[id];
        let bases = || summary.aliased().collect();
        if member.head.linkage != Linkage::Private
            || member.head.kind.is_indirect()
            || aliased.get_or_insert_with(bases).contains(&id)
        {
            continue;
        }
        scope[id].is_demoted = true;
        scope[id].comdat = None;
        scope[id].linkage = Linkage::AvailableExternally;
        // It now answers to its name across modules, unless that cannot be had.
        let key = summary.names.key(member.name);
        let is_pinned = |symbol: SymbolId| {
            matches!(symbols[symbol].owner, Owner::Local(Local { is_pinned: true, .. }))
        };
        if !member.is_unnamed()
            && !symbols.was_made(&key.bytes)
            && !symbols.find(&key).is_some_and(is_pinned)
        {
            scope[id].symbol = Some(symbols.intern(&key));
        }
    }
}
