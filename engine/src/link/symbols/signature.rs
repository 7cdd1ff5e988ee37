//! Where a symbol's type matters: for intrinsics, and where pointers are typed.

use bumpalo::Bump;
use foldhash::HashMap;
use irstream_grammar::outline::{GlobalKind, parts};

use super::{Handle, Member, Resolver, State};
use crate::diagnostic::Severity;
use crate::error::Result;
use crate::link::canonical;
use crate::link::head::Head;
use crate::link::table::{Key, spell, suffixed};

#[derive(Debug, Default)]
pub(in crate::link) struct Signatures {
    /// The symbol that stands for each intrinsic with each signature.
    intrinsics: HashMap<(u32, Vec<u8>), u32>,
    /// The module that last declared each intrinsic, and the symbol that it got.
    latest: HashMap<u32, (u32, u32)>,
    has_typed_pointers: bool,
    has_warned: bool,
}

impl Resolver<'_, '_, '_> {
    /// Returns the symbol that the member at `index` really is, given that its name is `id`'s.
    pub(super) fn check_signature(&mut self, index: u32, id: u32) -> Result<u32> {
        let member = self.index.scope.members[index as usize];
        let signatures = &mut self.program.signatures;
        signatures.has_typed_pointers |= self.index.has_typed_pointers;
        let is_intrinsic = member.hints.kind == GlobalKind::Function
            && !member.is_definition
            && self.program.symbols.table.name(id).starts_with(b"llvm.");
        if is_intrinsic {
            return self.intrinsic(index, &member, id);
        }
        if signatures.has_typed_pointers && !signatures.has_warned {
            self.warn_of_missing_cast(&member, id)?;
        }
        Ok(id)
    }

    /// Versions of LLVM give one intrinsic different parameters. LLVM upgrades each declaration
    /// that it reads and ignores a suffix, so each signature gets a name of its own.
    fn intrinsic(&mut self, index: u32, member: &Member, id: u32) -> Result<u32> {
        let signature = self.signature(member)?;
        let (program, number) = (&mut *self.program, self.index.scope.number);
        let latest = program.signatures.latest.get(&id).copied();
        let variant = *program.signatures.intrinsics.entry((id, signature)).or_insert_with(|| {
            if latest.is_none() {
                return id;
            }
            let is_free = |key: &Key| program.symbols.is_free(key, &program.comdats);
            let key = suffixed(program.symbols.table.name(id), number, is_free);
            program.symbols.table.intern(&key)
        });
        if latest.is_some_and(|(module, earlier)| module == number && earlier != variant) {
            let what = "is declared with two signatures, and no module boundary lies between";
            let error = self.diagnose("duplicate-symbol", member, id, what);
            return Err(error.help(crate::input::GIVE_FILES).into());
        }
        program.signatures.latest.insert(id, (number, variant));
        if variant != id {
            self.index.scope.respell(index, &spell(b'@', program.symbols.table.name(variant)));
            self.index.scope.members[index as usize].handle = Handle::External(variant);
        }
        Ok(variant)
    }

    fn warn_of_missing_cast(&mut self, member: &Member, id: u32) -> Result<()> {
        let signature = Key::new(self.signature(member)?).hash as u32 | 1;
        let symbol = &mut self.program.symbols.table[id];
        let earlier = std::mem::replace(&mut symbol.signature, signature);
        let is_known = matches!(symbol.state, State::Declared | State::Defined);
        let is_appending = member.linkage == irstream_grammar::keyword::Linkage::Appending;
        if is_known && !is_appending && ![0, signature].contains(&earlier) {
            let what = "has another type than before, and typed pointers get no bitcast";
            let mut warning = self.diagnose("typed-pointers", member, id, what);
            warning.severity = Severity::Warning;
            let help = "LLVM 15 and later read the output; LLVM 14 needs `-opaque-pointers`";
            self.context.report(warning.help(help));
            self.program.signatures.has_warned = true;
        }
        Ok(())
    }

    /// The member's type, with no attributes or parameter names, in the output's type names.
    fn signature(&self, member: &Member) -> Result<Vec<u8>> {
        let text = self.module.read(member.extent)?;
        let global = Head::parse(&text).global;
        let mut ty = text[global.ty].to_vec();
        if global.kind == GlobalKind::Function {
            let arena = Bump::new();
            let parameters = parts::items(&arena, &text[global.parameters]).iter();
            let types: Vec<_> =
                parameters.map(|&p| parts::split_type(p).map_or(p, |(ty, _)| ty)).collect();
            ty = [parts::return_type(&ty), b"(", &types.join(&b','), b")"].concat();
        }
        Ok(canonical::of(&self.types.applied_to(&ty)))
    }
}
