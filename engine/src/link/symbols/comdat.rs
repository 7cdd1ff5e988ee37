//! Chooses among the comdat groups of one name, by LLVM's rules.

use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use foldhash::HashSet;
use irstream_grammar::keyword::{Linkage, Selection};

use super::{Handle, Resolver, State, Symbols};
use crate::input::Extent;
use crate::link::Program;
use crate::link::held::{Entry, Standing};
use crate::link::spot::Spot;
use crate::report::{Diagnostic, Error, Result, quoted};
use crate::text::key::{Key, is_numbered, spell};

/// Each name that some module has given a comdat.
#[derive(Debug, Default)]
pub(in crate::link) struct Comdats(Vec<Comdat>);

/// A place in [`Comdats`], from 1.
pub(in crate::link) type ComdatId = NonZeroU32;

#[derive(Clone, Copy, Debug)]
pub(in crate::link) struct Comdat {
    /// Its name, in the table of symbols.
    pub(in crate::link) name: u32,
    /// The last module that had it, and which of that module's groups it is.
    pub(in crate::link) group: (u32, u32),
    /// Whether any module's group has won. Until then, what follows means nothing.
    has_winner: bool,
    pub(in crate::link) selection: Selection,
    /// Whether any text is in it. LLVM knows no other comdats.
    pub(in crate::link) is_used: bool,
    /// Its latest held member, which leads to the others.
    pub(in crate::link) last_member: Option<u32>,
    spot: Spot,
}

/// A comdat as one module has it.
#[derive(Clone, Debug)]
pub(in crate::link) struct Group {
    /// `None` if the module uses it without declaring it.
    pub(in crate::link) selection: Option<Selection>,
    /// Its name, where it is declared or else first used.
    pub(in crate::link) extent: Extent,
    pub(in crate::link) spot: Spot,
    pub(in crate::link) verdict: Verdict,
    /// Whether llvm-link would link one of its members even if nothing used it.
    pub(in crate::link) is_eager: bool,
    pub(in crate::link) id: ComdatId,
    /// Its new name, with no sigil, if it is [`Verdict::Local`] and its key was renamed.
    pub(in crate::link) spelling: Option<Vec<u8>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::link) enum Verdict {
    /// It has no members.
    #[default]
    Unused,
    /// It is keyed on a local symbol and holds only such, so it has nothing to do with other modules.
    Local,
    Wins,
    Loses,
    /// Nothing uses the one before it, so it wins after all if anything uses one of its members.
    Challenges,
    /// It is `nodeduplicate`, and so is the one before it.
    Joins,
}

impl Comdats {
    /// The comdat that is named like the symbol `name`.
    #[inline]
    pub(in crate::link) fn intern(&mut self, name: u32, symbols: &mut Symbols) -> ComdatId {
        *symbols.table[name].comdat.get_or_insert_with(|| {
            self.0.push(Comdat {
                name,
                group: (0, 0),
                has_winner: false,
                selection: Selection::Any,
                is_used: false,
                last_member: None,
                spot: Spot::default(),
            });
            ComdatId::new(self.0.len() as u32).expect("it has one now")
        })
    }

    /// The comdat `key` of the output, if some module's has won.
    pub(in crate::link) fn get(&self, key: &Key, symbols: &Symbols) -> Option<&Comdat> {
        Some(&self[symbols.table.get(key)?.comdat?]).filter(|comdat| comdat.has_winner)
    }

    pub(in crate::link) fn used(&self) -> impl Iterator<Item = &Comdat> {
        self.0.iter().filter(|comdat| comdat.is_used)
    }
}

impl Index<ComdatId> for Comdats {
    type Output = Comdat;

    #[inline]
    fn index(&self, id: ComdatId) -> &Comdat {
        &self.0[id.get() as usize - 1]
    }
}

impl IndexMut<ComdatId> for Comdats {
    #[inline]
    fn index_mut(&mut self, id: ComdatId) -> &mut Comdat {
        &mut self.0[id.get() as usize - 1]
    }
}

impl Resolver<'_, '_, '_> {
    pub(super) fn choose_comdats(&mut self) -> Result<()> {
        for member in &self.index.scope.members {
            let Some(group) = member.comdat.map(|group| &mut self.index.comdats[group as usize])
            else {
                continue;
            };
            let is_local = member.linkage.is_local() && group.verdict != Verdict::Wins;
            group.verdict = if is_local { Verdict::Local } else { Verdict::Wins };
            group.is_eager |= !is_lazy(member.linkage);
        }
        for number in 0..self.index.comdats.len() as u32 {
            self.index.comdats[number as usize].verdict = self.choose(number)?;
        }
        Ok(())
    }

    /// Instrumentation puts a private record beside each inline function, and names it in
    /// `llvm.compiler.used`. As in llvm-link, a loser's record must not be emitted a second time.
    pub(super) fn demote_private_losers(&mut self) {
        let (scope, symbols) = (&mut self.index.scope, &mut self.program.symbols);
        let aliased: HashSet<u32> = scope.bases.values().copied().collect();
        for (member, index) in scope.members.iter_mut().zip(0..) {
            let has_lost = member
                .comdat
                .is_some_and(|group| self.index.comdats[group as usize].verdict == Verdict::Loses);
            let is_object = !member.hints.kind.is_indirect() && !aliased.contains(&index);
            let (Handle::Local(id), Linkage::Private, true) =
                (member.handle, member.linkage, has_lost && is_object)
            else {
                continue;
            };
            (member.is_demoted, member.comdat) = (true, None);
            let key = Key::new(scope.locals.name(id));
            let is_taken = symbols.is_pinned(&key);
            if !is_numbered(&key.bytes) && !is_taken && !symbols.suffixed.contains(&key.hash) {
                member.handle = Handle::External(symbols.table.intern(&key));
                member.linkage = Linkage::AvailableExternally;
            }
        }
    }

    fn choose(&mut self, number: u32) -> Result<Verdict> {
        let Group { selection, extent, spot, verdict, is_eager, id, .. } =
            self.index.comdats[number as usize];
        let Comdat { name, has_winner, .. } = self.program.comdats[id];
        if verdict == Verdict::Local
            && selection.is_some()
            && !has_winner
            && self.is_keyed_on_member(number)
        {
            return Ok(Verdict::Local);
        }
        if selection.is_some() && self.is_idle(id) {
            if !is_eager {
                return Ok(Verdict::Challenges);
            }
            self.program.dissolve(id);
            self.program.comdats[id].is_used = false;
        }
        let Comdat { is_used, selection: old, .. } = self.program.comdats[id];
        if is_used {
            return self.compare(number, id, old, selection.unwrap_or(old));
        }
        if verdict == Verdict::Unused {
            return Ok(Verdict::Unused);
        }
        let selection = selection.ok_or_else(|| self.comdat_error(number, "is not declared"))?;
        self.program.symbols.claim_for_comdat(name, || self.module.place(extent))?;
        let comdat = &mut self.program.comdats[id];
        *comdat = Comdat { has_winner: true, selection, last_member: None, spot, ..*comdat };
        Ok(Verdict::Wins)
    }

    /// Whether one of the group's local symbols has its name.
    fn is_keyed_on_member(&self, number: u32) -> bool {
        let scope = &self.index.scope;
        let key = scope.locals.get(&Key::new(self.group_name(number)));
        key.is_some_and(|&member| scope.members[member as usize].comdat == Some(number))
    }

    pub(super) fn group_name(&self, number: u32) -> &[u8] {
        self.program.comdat_name(self.index.comdats[number as usize].id)
    }

    fn compare(
        &mut self,
        number: u32,
        id: ComdatId,
        old: Selection,
        new: Selection,
    ) -> Result<Verdict> {
        use Selection::{Any, ExactMatch, Largest, NoDeduplicate, SameSize};
        let selection = match (old, new) {
            (Any, Any) => return Ok(Verdict::Loses),
            (NoDeduplicate, NoDeduplicate) => return Ok(Verdict::Joins),
            (Any | Largest, Any | Largest) => Largest,
            _ if old == new => new,
            _ => {
                let what = format!("is `{}` here and `{}` before", new.word(), old.word());
                return Err(self.comdat_conflict(number, id, &what));
            }
        };
        let (Some(old), Some(new_leader)) = (self.held_leader(id)?, self.arriving_leader(number)?)
        else {
            let what = format!("is `{}`, which needs a variable of that name", selection.word());
            return Err(self.comdat_conflict(number, id, &what));
        };
        match selection {
            ExactMatch if old.contents.is_none() || old.contents != new_leader.contents => {
                Err(self.comdat_conflict(number, id, "is `exactmatch`, and the contents differ"))
            }
            SameSize if old.size != new_leader.size => {
                Err(self.comdat_conflict(number, id, "is `samesize`, and the sizes differ"))
            }
            Largest if new_leader.size > old.size => {
                self.program.replace_comdat(id, &self.index.comdats[number as usize]);
                Ok(Verdict::Wins)
            }
            _ => Ok(Verdict::Loses),
        }
    }

    /// Whether llvm-link would have left the comdat out so far, as nothing needs any of its members.
    fn is_idle(&self, id: ComdatId) -> bool {
        let Program { comdats, held, symbols, .. } = &*self.program;
        let is_unused = |member: u32| match held.entries[member as usize] {
            Entry { owner: Some(Handle::External(id)), .. } => {
                is_lazy(symbols.table[id].linkage) && !symbols.table[id].is_referenced
            }
            local => !local.is_needed_outside_comdat,
        };
        comdats[id].last_member.is_some()
            && held.comdat_members(comdats[id].last_member).all(is_unused)
    }

    fn comdat_error(&self, number: u32, what: &str) -> Diagnostic {
        let name = quoted(&spell(b'$', self.group_name(number)));
        let place = self.module.place(self.index.comdats[number as usize].extent);
        Diagnostic::error("comdat", place, format!("the comdat {name} {what}"))
    }

    fn comdat_conflict(&self, number: u32, id: ComdatId, what: &str) -> Error {
        let earlier = self.program.symbols.modules.place(self.program.comdats[id].spot);
        self.comdat_error(number, what).note(earlier, "the earlier one is here").into()
    }
}

/// Whether llvm-link links a symbol only once something uses it.
fn is_lazy(linkage: Linkage) -> bool {
    linkage.is_local() || linkage.is_linkonce() || linkage == Linkage::AvailableExternally
}

impl Program {
    pub(in crate::link) fn comdat_name(&self, id: ComdatId) -> &[u8] {
        self.symbols.table.name(self.comdats[id].name)
    }

    /// Makes `group` the comdat `id`, in place of the one that had won.
    pub(in crate::link) fn replace_comdat(&mut self, id: ComdatId, group: &Group) {
        self.dissolve(id);
        let comdat = &mut self.comdats[id];
        (comdat.selection, comdat.spot) = (group.selection.unwrap_or(comdat.selection), group.spot);
    }

    /// Takes the definitions out of a comdat that has lost after all.
    fn dissolve(&mut self, id: ComdatId) {
        let members: Vec<_> =
            self.held.comdat_members(self.comdats[id].last_member.take()).collect();
        let entries = &mut self.held.entries;
        let keeps_locals =
            members.iter().any(|&member| entries[member as usize].is_needed_outside_comdat);
        for member in members {
            let entry = &mut entries[member as usize];
            match entry.owner {
                _ if entry.standing != Standing::Kept => {}
                Some(Handle::External(symbol)) => {
                    entry.standing = Standing::Declaration;
                    self.symbols.table[symbol].state = State::Declared;
                    self.counts.duplicates += 1;
                }
                _ if keeps_locals => {}
                _ => entry.standing = Standing::Lost,
            }
        }
    }
}
