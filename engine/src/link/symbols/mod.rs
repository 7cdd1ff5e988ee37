//! Decides what becomes of each function, variable, alias and ifunc of a module.

pub(super) mod assembly;
mod comdat;
mod external;
mod local;
mod measure;
mod scope;
mod signature;
mod table;

pub(super) use comdat::{ComdatId, Comdats, Group, Verdict};
pub(super) use measure::Common;
pub(super) use scope::{Fate, Handle, Member, Scope, defined_twice};
pub(super) use signature::Signatures;
pub(super) use table::{Hints, State, Symbols, undeclared};

use super::Program;
use super::index::Index;
use super::types::Renames;
use crate::input::Module;
use crate::report::{Context, Result};

/// One module, and the program that it joins.
pub(super) struct Resolver<'r, 'a, 'c> {
    pub(super) program: &'r mut Program,
    pub(super) module: &'r Module,
    pub(super) index: &'r mut Index<'a>,
    pub(super) types: &'r Renames<'a>,
    pub(super) context: &'r mut Context<'c>,
}

impl Resolver<'_, '_, '_> {
    /// Sets the fate and the spelling of every member.
    pub(super) fn run(mut self) -> Result<()> {
        self.choose_comdats()?;
        self.demote_private_losers();
        self.resolve_externals()?;
        self.name_locals()
    }
}
