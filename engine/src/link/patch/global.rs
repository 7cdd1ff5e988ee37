//! What a use of `@name` becomes, and what it shows to be needed.

use irstream_grammar::Span;

use super::{Changes, Job, Need, Patcher};
use crate::error::Result;
use crate::input::Extent;
use crate::key::{Key, is_numbered};
use crate::link::debug_form::Form;
use crate::link::spot::Spot;
use crate::link::symbols::{Fate, State, undeclared};

impl Patcher<'_, '_> {
    pub(super) fn global(
        &mut self,
        span: Span,
        short_hash: u32,
        job: &Job,
        changes: &mut Changes,
    ) -> Result<()> {
        let Job { text, own, .. } = *job;
        let key = Key::for_lookup(&text[span], short_hash);
        if key.bytes.starts_with(b"llvm.dbg.") {
            self.seen.debug_form = Some(Form::Calls);
        }
        let index = match self.scope.find(&key, &self.program.symbols) {
            Ok(index) => index,
            Err(symbol) => {
                return self.undeclared_use(&Key::of(&text[span]), symbol, job.extent.part(span));
            }
        };
        let user = own.map(|(user, _)| &self.scope.members[user as usize]);
        let (user_comdat, user_is_indirect) =
            user.map_or((None, false), |u| (u.comdat, u.hints.kind.is_indirect()));
        let is_anchor = follows_blockaddress(&text[..span.start()]);
        let member = &mut self.scope.members[index as usize];
        let has_lost = matches!(member.fate, Fate::Drop | Fate::DeclareIfUsed | Fate::Clone);
        if has_lost && member.is_definition && (is_anchor || user_is_indirect) {
            changes.replace(span, self.copy_of(index));
            return Ok(());
        }
        member.is_referenced_outside_comdat |= member.comdat != user_comdat;
        if !std::mem::replace(&mut member.is_referenced, true)
            && matches!(member.fate, Fate::HoldIfUsed | Fate::DeclareIfUsed)
        {
            self.seen.needs.push(Need { member: index, is_copy: false });
        }
        if !member.spelling.is_empty() {
            changes.replace(span, self.scope.spelling(index));
        }
        self.seen.anchors.extend(is_anchor.then_some(index));
        Ok(())
    }

    /// The token of an internal copy of `member`, which is made if it is asked for.
    pub(in crate::link) fn copy_of(&mut self, index: u32) -> &[u8] {
        self.copies.entry(index).or_insert_with(|| {
            self.seen.needs.push(Need { member: index, is_copy: true });
            let member = &self.scope.members[index as usize];
            let name = self.scope.name(member, &self.program.symbols).to_vec();
            self.program.new_local_name(&name, member.spot, false)
        })
    }

    /// A name that the module does not declare binds to an external symbol of another module.
    #[cold]
    fn undeclared_use(&mut self, key: &Key, symbol: Option<u32>, extent: Extent) -> Result<()> {
        let symbols = &mut self.program.symbols;
        let is_declared = symbol.is_some_and(|id| symbols.table[id].state.is_declared());
        // Intrinsics need no declaration, and `@""` can only be the name of a definition.
        if !is_declared && (key.bytes.starts_with(b"llvm.") || key.bytes.is_empty()) {
            return Ok(());
        }
        if !is_declared && (self.module.is_last || is_numbered(&key.bytes)) {
            return Err(undeclared(&key.bytes, self.module.place(extent)).into());
        }
        let id = symbol.unwrap_or_else(|| symbols.table.intern(key));
        symbols.claim(id, || self.module.place(extent))?;
        let symbol = &mut symbols.table[id];
        symbol.is_referenced = true;
        if !is_declared && symbol.state != State::Used {
            symbol.state = State::Used;
            symbol.spot = Spot::new(self.scope.number, self.module.position_at(extent.offset)?);
        }
        Ok(())
    }
}

#[inline]
fn follows_blockaddress(before: &[u8]) -> bool {
    let before = before.trim_ascii_end().strip_suffix(b"(");
    before.is_some_and(|before| before.trim_ascii_end().ends_with(b"blockaddress"))
}
