//! What is known of each global name, across modules.

use foldhash::{HashMap, HashSet};
use irstream_grammar::keyword::{Linkage, UnnamedAddr, Visibility};
use irstream_grammar::name;
use irstream_grammar::outline::GlobalKind;

use super::comdat::ComdatId;
use crate::link::spot::{ModuleNames, Spot};
use crate::link::table::Table;
use crate::output::Rename;
use crate::report::{Diagnostic, Place, quoted};
use crate::text::key::{Key, spell, suffixed};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::link) enum State {
    #[default]
    Free,
    /// Assembly or a comdat has the name, so no local symbol may take it.
    Reserved,
    /// A module uses it without declaring it.
    Used,
    Declared,
    Defined,
    /// A local symbol has the name. One that `is_pinned` cannot give it up.
    Local {
        is_pinned: bool,
        has_comdat: bool,
    },
}

impl State {
    /// Whether some module has declared or defined an external symbol of this name.
    pub(in crate::link) fn is_declared(self) -> bool {
        matches!(self, Self::Declared | Self::Defined)
    }
}

/// The parts of a head that other modules can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::link) struct Hints {
    pub(in crate::link) kind: GlobalKind,
    pub(in crate::link) visibility: Visibility,
    pub(in crate::link) unnamed_addr: Option<UnnamedAddr>,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::link) struct Symbol {
    pub(in crate::link) state: State,
    pub(in crate::link) linkage: Linkage,
    pub(in crate::link) hints: Hints,
    pub(in crate::link) is_referenced: bool,
    pub(in crate::link) address_space: u32,
    /// Its text, if that waits for the end.
    pub(in crate::link) held: Option<u32>,
    pub(in crate::link) spot: Spot,
    /// A hash of its type, or 0. It is worked out only where pointers are typed.
    pub(in crate::link) signature: u32,
    /// The last module that declared or defined it, and which of that module's members it is.
    pub(in crate::link) member: (u32, u32),
    /// The comdat of this name. Nearly every comdat has a symbol's name, which is then kept once.
    pub(in crate::link) comdat: Option<ComdatId>,
}

impl Default for Symbol {
    fn default() -> Self {
        let hints = Hints {
            kind: GlobalKind::Variable,
            visibility: Visibility::Default,
            unnamed_addr: None,
        };
        Self {
            state: State::Free,
            linkage: Linkage::External,
            hints,
            is_referenced: false,
            address_space: 0,
            held: None,
            spot: Spot::default(),
            signature: 0,
            member: (0, 0),
            comdat: None,
        }
    }
}

#[derive(Debug, Default)]
pub(in crate::link) struct Symbols {
    pub(in crate::link) table: Table<Symbol>,
    pub(in crate::link) modules: ModuleNames,
    /// Hashes of the names that the `suffix` policy made. They are too many to keep whole.
    pub(super) suffixed: HashSet<u64>,
    /// Local symbols that lost their names: the module, the name, and whether a comdat goes along.
    evicted: Vec<(u32, u32, bool)>,
    /// How many unnamed globals the output has.
    pub(super) unnamed: u32,
}

impl Symbols {
    pub(in crate::link) fn quoted(&self, id: u32) -> String {
        quoted(&spell(b'@', self.table.name(id)))
    }

    pub(in crate::link) fn place(&self, id: u32) -> Place {
        self.modules.place(self.table[id].spot)
    }

    /// Takes a name from any local symbol that has it, for what stands at `place`.
    #[inline]
    pub(in crate::link) fn claim(
        &mut self,
        id: u32,
        place: impl Fn() -> Place,
    ) -> Result<(), Box<Diagnostic>> {
        let symbol = self.table[id];
        let clash = |message| Diagnostic::error("local-name", place(), message);
        match symbol.state {
            State::Free if self.was_made_by_suffixing(id) => {
                let message = format!("{} was already given to a local symbol", self.quoted(id));
                Err(clash(message).help("use `--local-names keep`, or `-o`").into())
            }
            State::Local { is_pinned: true, .. } => {
                let message = format!(
                    "{} collides with a local symbol that cannot be renamed",
                    self.quoted(id)
                );
                let note = "assembly or a comdat refers to this one by name";
                let help = "rename one of them; for a comdat, `--local-names keep` will do";
                Err(clash(message).note(self.place(id), note).help(help).into())
            }
            State::Local { has_comdat, .. } => {
                self.evicted.push((symbol.spot.module, id, has_comdat));
                self.table[id].state = State::Free;
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Keeps a name from local symbols, though no external symbol may have it.
    pub(in crate::link) fn reserve(
        &mut self,
        id: u32,
        place: impl Fn() -> Place,
    ) -> Result<(), Box<Diagnostic>> {
        self.claim(id, place)?;
        if self.table[id].state == State::Free {
            self.table[id].state = State::Reserved;
        }
        Ok(())
    }

    /// Takes a name from any local symbol that has a comdat of that name too.
    pub(super) fn claim_for_comdat(
        &mut self,
        id: u32,
        place: impl Fn() -> Place,
    ) -> Result<(), Box<Diagnostic>> {
        let has_comdat = matches!(self.table[id].state, State::Local { has_comdat: true, .. });
        if has_comdat || self.was_made_by_suffixing(id) {
            self.reserve(id, place)?;
        }
        Ok(())
    }

    /// Whether a local symbol that cannot be renamed has the name `key`.
    pub(super) fn is_pinned(&self, key: &Key) -> bool {
        self.table
            .get(key)
            .is_some_and(|symbol| matches!(symbol.state, State::Local { is_pinned: true, .. }))
    }

    fn was_made_by_suffixing(&self, id: u32) -> bool {
        let name = self.table.name(id);
        name.last().is_some_and(u8::is_ascii_digit) && self.suffixed.contains(&Key::new(name).hash)
    }

    /// Whether no symbol and no comdat has the name `key` so far.
    pub(super) fn is_free(&self, key: &Key) -> bool {
        self.table.find(key).is_none() && !self.suffixed.contains(&key.hash)
    }

    /// A name like `id`'s that nothing has. No module may come after this.
    pub(in crate::link) fn last_name_like(&mut self, id: u32, module: u32) -> Key<'static> {
        let key = suffixed(self.table.name(id), module, |key| self.is_free(key));
        self.suffixed.insert(key.hash);
        key
    }

    /// New names for the local symbols that lost theirs, by module and old name.
    pub(in crate::link) fn rename_evicted(&mut self) -> HashMap<u32, HashMap<Vec<u8>, Rename>> {
        let mut renames = HashMap::<_, HashMap<_, _>>::default();
        for (module, id, has_comdat) in std::mem::take(&mut self.evicted) {
            let mut spelling = Vec::new();
            name::write_name(&mut spelling, &self.last_name_like(id, module).bytes);
            let rename = Rename { spelling, has_comdat };
            renames.entry(module).or_default().insert(self.table.name(id).to_vec(), rename);
        }
        renames
    }

    /// Fails on a name that a module used and none declared.
    pub(in crate::link) fn check_all_declared(&self) -> Result<(), Box<Diagnostic>> {
        match self.table.ids().find(|&id| self.table[id].state == State::Used) {
            Some(id) => Err(undeclared(self.table.name(id), self.place(id))),
            None => Ok(()),
        }
    }
}

pub(in crate::link) fn undeclared(name: &[u8], place: Place) -> Box<Diagnostic> {
    let message =
        format!("{} is used, and no module declares or defines it", quoted(&spell(b'@', name)));
    let help = "declare it, or check whether the input is cut off";
    Diagnostic::error("undefined-symbol", place, message).help(help).into()
}
