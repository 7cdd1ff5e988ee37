//! Where a symbol's type matters: for intrinsics, and where pointers are typed.

use bumpalo::Bump;
use foldhash::HashMap;
use irstream_grammar::outline::{GlobalKind, parts};

use super::{Handle, Member, Resolver};
use crate::link::canonical;
use crate::link::head::Head;
use crate::report::{Diagnostic, Result, Severity};
use crate::text::key::{Key, spell, suffixed};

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
        let checks_casts = signatures.has_typed_pointers && !signatures.has_warned;
        let id = if is_intrinsic { self.intrinsic(index, &member, id)? } else { id };
        if checks_casts {
            self.warn_of_missing_cast(&member, id)?;
        }
        Ok(id)
    }

    /// Versions of LLVM give one intrinsic different parameters. LLVM upgrades each declaration
    /// that it reads and ignores a suffix, so each signature gets a name of its own.
    fn intrinsic(&mut self, index: u32, member: &Member, id: u32) -> Result<u32> {
        let signature = self.signature(member, canonical::with_opaque_pointers)?;
        let (program, number) = (&mut *self.program, self.index.scope.number);
        let latest = program.signatures.latest.get(&id).copied();
        let variant = *program.signatures.intrinsics.entry((id, signature)).or_insert_with(|| {
            if latest.is_none() {
                return id;
            }
            let is_free = |key: &Key| program.symbols.is_free(key);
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
            if !is_overloaded(program.symbols.table.name(id)) {
                let what = "has another signature than before, and LLVM may not know it once it is suffixed";
                let help = "pass the older modules through `opt -S` to upgrade them";
                let warning = self.diagnose("intrinsic", member, id, what).help(help);
                self.context.report(Diagnostic { severity: Severity::Warning, ..warning });
            }
        }
        Ok(variant)
    }

    fn warn_of_missing_cast(&mut self, member: &Member, id: u32) -> Result<()> {
        let signature = Key::new(self.signature(member, canonical::of)?).hash as u32 | 1;
        let symbol = &mut self.program.symbols.table[id];
        let earlier = std::mem::replace(&mut symbol.signature, signature);
        let is_known = symbol.state.is_declared();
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
    /// `reduce` is applied to each part.
    fn signature(&self, member: &Member, reduce: fn(&[u8]) -> Vec<u8>) -> Result<Vec<u8>> {
        let text = self.module.read(member.extent)?;
        let global = Head::parse(&text).global;
        let reduce = |ty| reduce(&self.types.applied_to(ty));
        if global.kind != GlobalKind::Function {
            return Ok(reduce(&text[global.ty]));
        }
        let arena = Bump::new();
        let parameters = parts::items(&arena, &text[global.parameters]).iter();
        let types = parameters
            .map(|&parameter| parts::split_type(parameter).map_or(parameter, |(ty, _)| ty));
        let all = std::iter::once(parts::return_type(&text[global.ty])).chain(types);
        Ok(all.flat_map(|ty| [reduce(ty), vec![b';']]).flatten().collect())
    }
}

/// Whether an intrinsic's name ends in a type, such as `.p0` or `.v4f32`. LLVM finds such a one
/// by the start of its name, whatever follows.
fn is_overloaded(name: &[u8]) -> bool {
    let last = name.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
    let prefix = &last[..last.iter().take_while(|byte| byte.is_ascii_lowercase()).count()];
    prefix.len() < last.len() && matches!(prefix, b"p" | b"i" | b"f" | b"v" | b"bf" | b"nxv")
}
