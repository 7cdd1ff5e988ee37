//! Chooses among the external symbols of one name, by LLVM's rules.

use irstream_grammar::keyword::Linkage;
use irstream_grammar::outline::GlobalKind;

use super::table::Symbol;
use super::{Fate, Handle, Member, Resolver, State, Symbols, Verdict};
use crate::link::held::Standing;
use crate::report::{Diagnostic, Error, Result};
use crate::text::key::spell;

impl Resolver<'_, '_, '_> {
    pub(super) fn resolve_externals(&mut self) -> Result<()> {
        for index in 0..self.index.scope.members.len() as u32 {
            let member = self.index.scope.members[index as usize];
            let Handle::External(id) = member.handle else { continue };
            let id = self.check_signature(index, id)?;
            let fate =
                if member.is_repeat { Fate::Drop } else { self.resolve(index, &member, id)? };
            self.index.scope.members[index as usize].fate = fate;
        }
        Ok(())
    }

    fn resolve(&mut self, index: u32, member: &Member, id: u32) -> Result<Fate> {
        self.program.symbols.claim(id, || member.place(self.module))?;
        let known = self.program.symbols.table[id];
        let verdict = member.comdat.map(|comdat| self.index.comdats[comdat as usize].verdict);
        let fate = if member.linkage == Linkage::Appending || known.linkage == Linkage::Appending {
            self.appending_fate(member, id)?
        } else if !member.is_definition {
            match known.state {
                State::Defined => Fate::Drop,
                State::Declared if known.is_referenced => Fate::Drop,
                // llvm-link ignores a declaration that nothing uses.
                State::Declared => Fate::HoldIfUsed,
                _ => Fate::Hold,
            }
        } else if verdict == Some(Verdict::Challenges) && known.is_idle() {
            Fate::HoldIfUsed
        } else if matches!(verdict, Some(Verdict::Loses | Verdict::Challenges)) {
            fate_in_losing_comdat(member, &known)
        } else {
            self.contest(member, id, verdict)?
        };
        let is_chosen = matches!(fate, Fate::Write | Fate::Hold);
        let is_challenger = fate == Fate::HoldIfUsed && known.is_idle();
        if known.is_in_use() && !is_challenger && member.address_space != known.address_space {
            self.bridge_address_spaces(index, id, is_chosen)?;
        }
        self.program.symbols.table[id].merge_hints(member);
        if is_chosen || (fate == Fate::Append && known.state != State::Defined) {
            if let Some(beaten) = self.program.symbols.adopt(id, member) {
                let keeps_all = verdict == Some(Verdict::Joins) && known.state == State::Defined;
                let standing = if keeps_all { Standing::Clone } else { Standing::Lost };
                self.program.held.entries[beaten as usize].standing = standing;
            }
            self.program.counts.duplicates += usize::from(known.state == State::Defined);
        } else if fate != Fate::Append {
            self.program.counts.duplicates += usize::from(member.is_definition);
        }
        Ok(fate)
    }

    fn appending_fate(&self, member: &Member, id: u32) -> Result<Fate> {
        let known = &self.program.symbols.table[id];
        if !member.is_definition {
            Ok(Fate::Drop)
        } else if known.state == State::Defined && known.linkage != member.linkage {
            Err(self.conflict(
                "appending",
                member,
                id,
                "is appending in one module and not in another",
            ))
        } else {
            Ok(Fate::Append)
        }
    }

    /// A definition against whatever has its name.
    fn contest(&mut self, member: &Member, id: u32, verdict: Option<Verdict>) -> Result<Fate> {
        let known = self.program.symbols.table[id];
        let (old, new) = (known.linkage, member.linkage);
        let is_larger_common = new == Linkage::Common && self.merge_common(member, id)?;
        let wins = match (old, new) {
            _ if known.state != State::Defined => true,
            (_, Linkage::AvailableExternally) => false,
            (Linkage::AvailableExternally, _) => true,
            (Linkage::Common, Linkage::Common) => is_larger_common,
            (_, Linkage::Common) => old != Linkage::External,
            (Linkage::External, Linkage::External) => {
                return Err(self.conflict("duplicate-symbol", member, id, "is defined twice"));
            }
            (_, Linkage::External) => true,
            _ => old.is_linkonce() && new.is_weak(),
        };
        if verdict == Some(Verdict::Joins) && known.state == State::Defined {
            let loser = if wins { known.hints.kind } else { member.hints.kind };
            if !loser.is_data() {
                let what = "is defined twice in a nodeduplicate comdat, and is not a variable";
                return Err(self.conflict("comdat", member, id, what));
            }
            return Ok(if wins { Fate::Hold } else { Fate::Clone });
        }
        Ok(match wins {
            true if member.is_demoted => Fate::HoldIfUsed,
            true if new == Linkage::External && verdict.is_none() => Fate::Write,
            true => Fate::Hold,
            // llvm-link takes these only once they are used, and so may not have the earlier one.
            false if new.is_linkonce() && known.is_idle() && !self.is_in_comdat(&known) => {
                Fate::HoldIfUsed
            }
            false if old == Linkage::AvailableExternally => Fate::HoldIfUsed,
            false => Fate::Drop,
        })
    }

    fn is_in_comdat(&self, symbol: &Symbol) -> bool {
        symbol.held.is_some_and(|entry| self.program.held.entries[entry as usize].is_in_comdat)
    }

    /// A member is in another address space than the symbol that earlier modules know.
    fn bridge_address_spaces(&mut self, index: u32, id: u32, is_chosen: bool) -> Result<()> {
        let member = self.index.scope.members[index as usize];
        let known = self.program.symbols.table[id];
        if is_chosen && known.is_referenced {
            let what = "is defined in another address space than earlier modules use it in";
            let help = "link the module that defines it first";
            return Err(self.diagnose("address-space", &member, id, what).help(help).into());
        }
        if !is_chosen {
            let name = spell(b'@', self.program.symbols.table.name(id));
            let from = format!("addrspacecast (ptr addrspace({}) ", known.address_space);
            let to = format!(" to ptr addrspace({}))", member.address_space);
            self.index.scope.respell(index, &[from.as_bytes(), &name, to.as_bytes()].concat());
        }
        Ok(())
    }

    fn conflict(&self, rule: &'static str, member: &Member, id: u32, what: &str) -> Error {
        self.diagnose(rule, member, id, what).into()
    }

    pub(super) fn diagnose(
        &self,
        rule: &'static str,
        member: &Member,
        id: u32,
        what: &str,
    ) -> Diagnostic {
        let symbols = &self.program.symbols;
        let earlier =
            if symbols.table[id].state == State::Defined { "defined" } else { "declared" };
        Diagnostic::error(rule, member.place(self.module), format!("{} {what}", symbols.quoted(id)))
            .note(symbols.place(id), format!("it was first {earlier} here"))
    }
}

/// The winning comdat may lack a symbol that the loser's module needs.
fn fate_in_losing_comdat(member: &Member, known: &Symbol) -> Fate {
    let is_defined = known.state == State::Defined && known.linkage != Linkage::AvailableExternally;
    match member.linkage {
        _ if is_defined => Fate::Drop,
        linkage if linkage.is_linkonce() => Fate::HoldIfUsed,
        _ if known.state.is_declared() => Fate::Drop,
        _ => Fate::DeclareIfUsed,
    }
}

impl Symbol {
    /// Whether it is a linkonce definition that nothing has used so far.
    fn is_idle(&self) -> bool {
        self.state == State::Defined && self.linkage.is_linkonce() && !self.is_referenced
    }

    /// Whether llvm-link would have it in its output so far.
    fn is_in_use(&self) -> bool {
        self.state == State::Defined || (self.state == State::Declared && self.is_referenced)
    }

    fn merge_hints(&mut self, member: &Member) {
        if !self.is_in_use() {
            self.hints = member.hints;
            return;
        }
        self.hints.visibility = self.hints.visibility.min(member.hints.visibility);
        self.hints.unnamed_addr = self.hints.unnamed_addr.min(member.hints.unnamed_addr);
        let are_declarations = self.state == State::Declared && !member.is_definition;
        let kinds = (self.hints.kind, member.hints.kind);
        if are_declarations && kinds == (GlobalKind::Constant, GlobalKind::Variable) {
            self.hints.kind = GlobalKind::Variable;
        }
    }
}

impl Symbols {
    /// Makes `member` the symbol's text. Returns the held text that it beats.
    pub(in crate::link) fn adopt(&mut self, id: u32, member: &Member) -> Option<u32> {
        let symbol = &mut self.table[id];
        symbol.state = if member.is_definition { State::Defined } else { State::Declared };
        symbol.linkage = member.linkage;
        symbol.hints.kind = member.hints.kind;
        symbol.address_space = member.address_space;
        symbol.spot = member.spot;
        symbol.held.take()
    }
}
