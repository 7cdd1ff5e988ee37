//! The choices that depend on a variable's size or contents: common symbols, and some comdats.

use bumpalo::Bump;
use foldhash::HashMap;
use irstream_grammar::full::Type;
use irstream_grammar::keyword::Linkage;
use irstream_grammar::lex::{self, Kind};

use super::{Member, Resolver, State};
use crate::ir::layout::Layouts;
use crate::link::canonical;
use crate::link::head::Head;
use crate::report::Result;
use crate::text::key::Key;

/// The largest size and alignment that a common symbol has had.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::link) struct Common {
    size: Option<u64>,
    pub(in crate::link) align: Option<u64>,
}

/// The variable that a comdat is named for.
pub(super) struct Leader {
    pub(super) size: Option<u64>,
    /// `None` if it refers to symbols, as LLVM then never finds a match.
    pub(super) contents: Option<Vec<u8>>,
}

impl Resolver<'_, '_, '_> {
    /// Takes note of a common symbol, and says whether it is larger than those before it.
    pub(super) fn merge_common(&mut self, member: &Member, id: u32) -> Result<bool> {
        let text = self.module.read(member.extent)?;
        let head = Head::parse(&text);
        let size = self.size_of(&self.types.applied_to(&text[head.global.ty]));
        let known = &self.program.symbols.table[id];
        let follows_common = known.state == State::Defined && known.linkage == Linkage::Common;
        let old =
            self.program.commons.get(&id).copied().filter(|_| follows_common).unwrap_or_default();
        let merged = Common { size: old.size.max(size), align: old.align.max(head.align()) };
        self.program.commons.insert(id, merged);
        Ok(size > old.size)
    }

    pub(super) fn arriving_leader(&self, group: u32) -> Result<Option<Leader>> {
        let scope = &self.index.scope;
        let named = scope.find(&Key::new(self.group_name(group)), &self.program.symbols);
        let Ok(named) = named else { return Ok(None) };
        let base = scope.bases.get(&named).copied().unwrap_or(named);
        let text = self.module.read(scope.members[base as usize].extent)?;
        Ok(self.leader(&self.types.applied_to(&text)))
    }

    pub(super) fn held_leader(&self, comdat: super::ComdatId) -> Result<Option<Leader>> {
        let held = &self.program.held;
        let mut members = HashMap::default();
        for member in held.comdat_members(self.program.comdats[comdat].last_member) {
            let text = held.text(member)?;
            members
                .entry(Key::of(&text[Head::parse(&text).global.name]).bytes.into_owned())
                .or_insert(text);
        }
        let mut name = self.program.comdat_name(comdat).to_vec();
        while let Some(text) = members.remove(&name) {
            match Head::parse(&text).alias_target() {
                Some(target) => name = Key::of(target).bytes.into_owned(),
                None => return Ok(self.leader(&text)),
            }
        }
        Ok(None)
    }

    fn leader(&self, text: &[u8]) -> Option<Leader> {
        let global = Some(Head::parse(text).global).filter(|global| global.kind.is_data())?;
        let contents = &text[global.ty.to(global.value)];
        let is_plain = lex::all_tokens(contents).all(|token| token.kind != Kind::Global);
        let contents = is_plain.then(|| canonical::of(contents));
        Some(Leader { size: self.size_of(&text[global.ty]), contents })
    }

    /// The size of a type that is spelled as in the output.
    fn size_of(&self, ty: &[u8]) -> Option<u64> {
        let arena = Bump::new();
        let parse = |text| Type::parse(text, &arena).ok().map(|ty| &*arena.alloc(ty));
        let types = &self.program.types;
        let body_of = |name: irstream_grammar::Name| parse(types.body(&Key::named(name))?);
        let mut layouts = Layouts::new(self.program.header.data_layout(), body_of);
        layouts.of(parse(ty)?).map(|layout| layout.size)
    }
}
