//! The globals of one module, and what becomes of each.

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::keyword::Linkage;

use super::table::{Hints, Symbols};
use crate::input::{Extent, GIVE_FILES, Module};
use crate::link::spot::Spot;
use crate::link::table::Table;
use crate::report::{Diagnostic, Place, quoted};
use crate::text::key::{Key, is_numbered, spell};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::link) enum Fate {
    /// Nothing can beat it, so it is written at once.
    Write,
    /// A later module may beat it.
    Hold,
    /// Its elements join those of other modules.
    Append,
    /// It lost.
    Drop,
    /// It lost with its comdat, or is a second declaration, but is held if anything refers to it.
    HoldIfUsed,
    /// It lost with its comdat. A declaration stands in for it if anything refers to it.
    DeclareIfUsed,
    /// It lost in a comdat that keeps every copy, so it stays as a private one.
    Clone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::link) enum Handle {
    /// In the scope's own table. Unnamed globals are among these, whatever their linkage.
    Local(u32),
    External(u32),
}

/// One function, variable, alias or ifunc.
#[derive(Clone, Copy, Debug)]
pub(in crate::link) struct Member {
    pub(in crate::link) handle: Handle,
    /// Its text, and the name in that.
    pub(in crate::link) extent: Extent,
    pub(in crate::link) name: Span,
    pub(in crate::link) spot: Spot,
    pub(in crate::link) linkage: Linkage,
    pub(in crate::link) hints: Hints,
    pub(in crate::link) is_definition: bool,
    pub(in crate::link) address_space: u32,
    /// Which of the module's comdats it is in. An alias is in that of its target.
    pub(in crate::link) comdat: Option<u32>,
    pub(in crate::link) fate: Fate,
    /// What its uses become, in [`Scope::spellings`]. Empty if they stay as they are.
    pub(in crate::link) spelling: Span,
    /// Whether it repeats a declaration of its own module.
    pub(in crate::link) is_repeat: bool,
    /// Whether it was private, and lost with its comdat, and so is now `available_externally`.
    pub(in crate::link) is_demoted: bool,
    pub(in crate::link) is_referenced: bool,
    pub(in crate::link) is_referenced_outside_comdat: bool,
}

impl Member {
    /// Whether its text may be wanted after its turn.
    pub(in crate::link) fn may_be_revived(&self) -> bool {
        match self.fate {
            Fate::Write | Fate::Hold | Fate::Append => false,
            Fate::Drop => self.is_definition,
            Fate::HoldIfUsed | Fate::DeclareIfUsed | Fate::Clone => true,
        }
    }

    pub(in crate::link) fn place(&self, module: &Module) -> Place {
        module.place(self.extent.part(self.name))
    }
}

#[derive(Debug, Default)]
pub(in crate::link) struct Scope {
    /// The module's number.
    pub(in crate::link) number: u32,
    /// In the order of the text.
    pub(in crate::link) members: Vec<Member>,
    /// The member that has each local name.
    pub(super) locals: Table<u32>,
    spellings: Vec<u8>,
    /// The variable or function that each alias leads to.
    pub(super) bases: HashMap<u32, u32>,
}

impl Scope {
    pub(in crate::link) fn new(number: u32) -> Self {
        Self { number, ..Self::default() }
    }

    /// The member called `key`, or else any symbol of that name from other modules.
    #[inline]
    pub(in crate::link) fn find(&self, key: &Key, symbols: &Symbols) -> Result<u32, Option<u32>> {
        if let Some(&member) = self.locals.get(key) {
            return Ok(member);
        }
        let id = symbols.table.find(key).ok_or(None)?;
        let (module, member) = symbols.table[id].member;
        if module == self.number { Ok(member) } else { Err(Some(id)) }
    }

    /// Adds `member`, whose handle is still to be set, and says whether it repeats an earlier one.
    pub(in crate::link) fn add(
        &mut self,
        key: &Key,
        mut member: Member,
        symbols: &mut Symbols,
        module: &Module,
    ) -> Result<bool, Box<Diagnostic>> {
        let index = self.members.len() as u32;
        let is_local = member.linkage.is_local() || is_numbered(&key.bytes);
        let found = self.find(key, symbols);
        if let Ok(earlier) = found {
            let earlier = &mut self.members[earlier as usize];
            let is_external = !is_local && matches!(earlier.handle, Handle::External(_));
            if !is_external || (earlier.is_definition && member.is_definition) {
                return Err(defined_twice(
                    &spell(b'@', &key.bytes),
                    earlier.place(module),
                    member.place(module),
                ));
            }
            member.handle = earlier.handle;
            (earlier.is_repeat, member.is_repeat) = (member.is_definition, !member.is_definition);
        } else if is_local {
            member.handle = Handle::Local(self.locals.add(key, index));
        } else {
            let known = found.err().flatten();
            member.handle = Handle::External(
                known.unwrap_or_else(|| symbols.table.add(key, Default::default())),
            );
        }
        if let Handle::External(id) = member.handle
            && !member.is_repeat
        {
            symbols.table[id].member = (self.number, index);
        }
        self.members.push(member);
        Ok(found.is_ok())
    }

    /// Undoes the indexing of its module.
    pub(in crate::link) fn withdraw(&self, symbols: &mut Symbols) {
        symbols.modules.remove_last();
        for member in &self.members {
            if let Handle::External(id) = member.handle {
                symbols.table[id].member = (0, 0);
            }
        }
    }

    /// Puts each alias, given with the name of its target, in the comdat of what it leads to.
    pub(in crate::link) fn follow_aliases(
        &mut self,
        aliases: &[(u32, Vec<u8>)],
        symbols: &Symbols,
    ) {
        let target = |(alias, name): &(u32, Vec<u8>)| {
            Some((*alias, self.find(&Key::of(name), symbols).ok()?))
        };
        let mut targets: HashMap<u32, u32> = aliases.iter().filter_map(target).collect();
        for &(alias, _) in aliases {
            // Each step is removed as it is taken, which ends a cycle and keeps chains linear.
            let mut chain = vec![alias];
            chain
                .extend(std::iter::successors(targets.remove(&alias), |step| targets.remove(step)));
            let last = chain.pop().unwrap_or(alias);
            let base = self.bases.get(&last).copied().unwrap_or(last);
            for step in chain {
                self.bases.insert(step, base);
                self.members[step as usize].comdat = self.members[base as usize].comdat;
            }
        }
    }

    pub(in crate::link) fn name<'a>(&'a self, member: &Member, symbols: &'a Symbols) -> &'a [u8] {
        match member.handle {
            Handle::Local(id) => self.locals.name(id),
            Handle::External(id) => symbols.table.name(id),
        }
    }

    #[inline]
    pub(in crate::link) fn spelling(&self, member: u32) -> &[u8] {
        &self.spellings[self.members[member as usize].spelling.range()]
    }

    pub(super) fn respell(&mut self, member: u32, spelling: &[u8]) {
        let start = self.spellings.len();
        self.spellings.extend_from_slice(spelling);
        self.members[member as usize].spelling = Span::new(start, self.spellings.len());
    }
}

/// The error for a name that means two things in what reads as one module.
pub(in crate::link) fn defined_twice(name: &[u8], first: Place, second: Place) -> Box<Diagnostic> {
    let message = format!("{} is defined twice, and no module boundary lies between", quoted(name));
    let error = Diagnostic::error("duplicate-symbol", second, message);
    error.note(first, "it was first defined here").help(GIVE_FILES).into()
}
