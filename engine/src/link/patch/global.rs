//! What a use of `@name` becomes, and what it shows to be needed.

use irstream_grammar::{Span, lex};

use super::{Changes, Job, Need, Patcher};
use crate::input::Extent;
use crate::link::debug_form::Form;
use crate::link::spot::Spot;
use crate::link::symbols::{Fate, State, undeclared};
use crate::report::Result;
use crate::text::key::{Key, is_numbered};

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
        let is_anchor = follows_blockaddress(text, span.start(), &mut changes.block_owners);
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

/// Whether the name at `offset` is the function of a `blockaddress`. If a comment may stand before
/// it, all such offsets are found by tokens, and kept in `known`.
#[inline]
fn follows_blockaddress(text: &[u8], offset: usize, known: &mut Option<Vec<usize>>) -> bool {
    fn without_spaces(mut text: &[u8]) -> &[u8] {
        while let [rest @ .., b' '] = text {
            text = rest;
        }
        text
    }
    let before = without_spaces(&text[..offset]);
    let before_bracket = before.strip_suffix(b"(").map(without_spaces);
    if matches!(before_bracket.unwrap_or(before).last(), Some(..b' ' | b'/')) {
        return known.get_or_insert_with(|| block_owners(text)).binary_search(&offset).is_ok();
    }
    before_bracket.is_some_and(|before| before.ends_with(b"blockaddress"))
}

#[cold]
fn block_owners(text: &[u8]) -> Vec<usize> {
    let mut tokens = lex::all_tokens(text);
    let next = || tokens.any(|token| token.is_word("blockaddress")).then(|| tokens.nth(1))?;
    std::iter::from_fn(next).map(|name| Span::of(text, name.text).start()).collect()
}
