//! Names for the local symbols of a module.

use foldhash::HashSet;
use irstream_grammar::name;
use memchr::memmem;

use super::{Fate, Handle, Member, Resolver, State, Verdict, assembly};
use crate::link::Program;
use crate::link::spot::Spot;
use crate::options::LocalNames;
use crate::report::{Diagnostic, Result};
use crate::text::key::{Key, is_numbered, spell, suffixed};

impl Resolver<'_, '_, '_> {
    pub(super) fn name_locals(&mut self) -> Result<()> {
        let pinned = self.pin_what_assembly_names()?;
        for index in 0..self.index.scope.members.len() as u32 {
            let member = self.index.scope.members[index as usize];
            let Handle::Local(id) = member.handle else { continue };
            let verdict = member.comdat.map(|group| self.index.comdats[group as usize].verdict);
            self.index.scope.members[index as usize].fate = match verdict {
                _ if !member.linkage.is_local() => Fate::Write,
                _ if member.is_demoted => Fate::HoldIfUsed,
                Some(Verdict::Loses | Verdict::Challenges) if !pinned.contains(&index) => {
                    Fate::HoldIfUsed
                }
                Some(Verdict::Wins | Verdict::Joins) => Fate::Hold,
                _ => Fate::Write,
            };
            if is_numbered(self.index.scope.locals.name(id)) && self.can_stay_unnamed(index)? {
                let number = self.program.symbols.unnamed;
                self.program.symbols.unnamed += 1;
                self.index.scope.respell(index, format!("@{number}").as_bytes());
            } else if !pinned.contains(&index) {
                self.name_local(index, id);
            }
        }
        Ok(())
    }

    /// LLVM wants numbers in the order of the text, so only what is written at once can have one.
    fn can_stay_unnamed(&self, index: u32) -> Result<bool> {
        let member = &self.index.scope.members[index as usize];
        let may_be_held = member.fate != Fate::Write
            || memmem::find(&self.module.read(member.extent)?, b"blockaddress").is_some();
        Ok(!may_be_held || !member.linkage.is_local())
    }

    /// The comdat that `member` is in and is the key of.
    fn keyed_comdat(&self, member: &Member, id: u32) -> Option<(u32, Verdict)> {
        let (comdats, name) = (&self.index.comdats, self.index.scope.locals.name(id));
        member
            .comdat
            .filter(|&group| self.group_name(group) == name)
            .map(|group| (group, comdats[group as usize].verdict))
    }

    fn name_local(&mut self, index: u32, id: u32) {
        let member = self.index.scope.members[index as usize];
        let keyed = self.keyed_comdat(&member, id);
        let own_comdat =
            keyed.filter(|&(_, verdict)| verdict == Verdict::Local).map(|(group, _)| group);
        let (program, name) = (&mut *self.program, self.index.scope.locals.name(id));
        let is_keeping = program.naming == LocalNames::Keep;
        // COFF needs a symbol with the name of a comdat that other modules share.
        let is_shared_key = keyed.is_some_and(|(_, verdict)| {
            matches!(verdict, Verdict::Wins | Verdict::Loses | Verdict::Challenges)
        });
        if (is_keeping || is_shared_key) && !is_numbered(name) {
            let key = Key::new(name);
            let symbols = &mut program.symbols;
            let is_free = symbols.table.get(&key).is_none_or(|symbol| symbol.state == State::Free)
                && !symbols.suffixed.contains(&key.hash)
                && (own_comdat.is_none() || program.comdats.get(&key, symbols).is_none());
            if is_free {
                return program.occupy(&key, member.spot, !is_keeping, own_comdat.is_some());
            }
        }
        let spelling = program.new_local_name(name, member.spot, own_comdat.is_some());
        if let Some(group) = own_comdat {
            self.index.comdats[group as usize].spelling = Some(spelling[1..].to_vec());
        }
        self.index.scope.respell(index, &spelling);
    }

    /// Gives the members that assembly names their own names, and returns them.
    fn pin_what_assembly_names(&mut self) -> Result<HashSet<u32>> {
        let mut pinned = HashSet::default();
        let mut seen = HashSet::default();
        for (string, extent) in std::mem::take(&mut self.index.assembly) {
            let code = assembly::without_prose(&name::unescape(&string[1..string.len() - 1]));
            for word in assembly::words(&code)
                .chain(assembly::odd_names(&code))
                .filter(|word| seen.insert(word.to_vec()))
            {
                let locals = &self.index.scope.locals;
                let named: Vec<u32> =
                    assembly::names(word).filter_map(|n| locals.find(&Key::new(n))).collect();
                if named.is_empty() && self.program.naming == LocalNames::Keep {
                    // The word means an external symbol, so no other module's local may answer to it.
                    let key = Key::new(word);
                    let symbols = &mut self.program.symbols;
                    if !symbols.is_pinned(&key) {
                        let id = symbols.table.intern(&key);
                        symbols.reserve(id, || self.module.place(extent))?;
                    }
                }
                for id in named {
                    let index = self.index.scope.locals[id];
                    if !self.index.scope.members[index as usize].is_demoted && pinned.insert(index)
                    {
                        self.pin(id)?;
                    }
                }
            }
        }
        Ok(pinned)
    }

    fn pin(&mut self, id: u32) -> Result<()> {
        let scope = &self.index.scope;
        let member = scope.members[scope.locals[id] as usize];
        let has_comdat = self.keyed_comdat(&member, id).is_some_and(|(_, v)| v == Verdict::Local);
        let key = Key::new(scope.locals.name(id));
        let symbols = &mut self.program.symbols;
        let symbol = symbols.table.intern(&key);
        symbols.claim(symbol, || member.place(self.module))?;
        let is_taken =
            matches!(symbols.table[symbol].state, State::Used | State::Declared | State::Defined);
        let comdat_is_taken = has_comdat && self.program.comdats.get(&key, symbols).is_some();
        if is_taken || comdat_is_taken {
            let message = format!(
                "assembly names the local {}, so it cannot be renamed",
                symbols.quoted(symbol)
            );
            let error = Diagnostic::error("local-name", member.place(self.module), message);
            let error = if is_taken {
                error.note(symbols.place(symbol), "it collides with this")
            } else {
                error
            };
            return Err(error.help("rename one of them").into());
        }
        self.program.occupy(&key, member.spot, true, has_comdat);
        Ok(())
    }
}

impl Program {
    fn occupy(&mut self, key: &Key, spot: Spot, is_pinned: bool, has_comdat: bool) {
        let id = self.symbols.table.intern(key);
        let symbol = &mut self.symbols.table[id];
        (symbol.state, symbol.spot) = (State::Local { is_pinned, has_comdat }, spot);
    }

    /// Takes a name like `name` for the local symbol at `spot`, and returns its token.
    pub(in crate::link) fn new_local_name(
        &mut self,
        name: &[u8],
        spot: Spot,
        has_comdat: bool,
    ) -> Vec<u8> {
        let key = suffixed(name, spot.module, |key| self.symbols.is_free(key));
        match self.naming {
            LocalNames::Keep => self.occupy(&key, spot, false, has_comdat),
            LocalNames::Suffix => drop(self.symbols.suffixed.insert(key.hash)),
        }
        self.counts.renamed_locals += 1;
        spell(b'@', &key.bytes)
    }
}
