//! Convergence control: where its tokens are made, and where they may be used.

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::full::{Call, Instruction, Op};

use super::checker::{Checker, bundle};
use crate::ir::cycles::Cycles;
use crate::ir::fault::{Checked, fail, require};

/// The three intrinsics that make a token.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Control {
    Entry,
    Anchor,
    Loop,
}

impl<'b> Checker<'b, '_> {
    pub(super) fn control(&self, instruction: &Instruction<'b>) -> Option<Control> {
        let Op::Call(call) = instruction.operation.op else { return None };
        match self
            .cx
            .meaning(call.direct_callee()?)?
            .stem()
            .strip_prefix("experimental.convergence.")?
        {
            "entry" => Some(Control::Entry),
            "anchor" => Some(Control::Anchor),
            _ => Some(Control::Loop),
        }
    }

    pub(super) fn check_convergence(&self) -> Checked {
        if self.body.instructions().all(|one| self.control(one).is_none()) {
            return Ok(());
        }
        (0..self.body.blocks.len() as u32)
            .try_for_each(|block| self.check_convergent_calls(block))?;
        self.check_regions(&Cycles::new(&self.flow.cfg))
    }

    /// The call whose token `instruction` has in its `convergencectrl` bundle.
    fn token(&self, instruction: &Instruction<'b>) -> Option<&'b Instruction<'b>> {
        let Op::Call(call) = instruction.operation.op else { return None };
        self.locals.instruction(&bundle(call, "convergencectrl")?.first()?.value).ok()?
    }

    fn is_convergent(&self, call: &Call<'_>) -> bool {
        let meaning = call.direct_callee().and_then(|name| self.cx.meaning(name));
        match meaning.as_ref().and_then(|meaning| meaning.definition()) {
            // LLVM replaces the attributes in the declaration of an intrinsic.
            Some(definition) => {
                definition.pattern.is_convergent
                    || self.cx.groups.find(call.attributes, "convergent").is_some()
            }
            None => self.has(call, "convergent"),
        }
    }

    fn check_convergent_calls(&self, block: u32) -> Checked {
        let mut is_first = true;
        for instruction in self.instructions_in(block) {
            let Op::Call(call) = instruction.operation.op else { continue };
            let (has_token, is_convergent) =
                (self.token(instruction).is_some(), self.is_convergent(call));
            let fault = match self.control(instruction) {
                Some(Control::Entry)
                    if self.cx.groups.find(self.head.attributes, "convergent").is_none() =>
                {
                    "only a `convergent` function has an entry token"
                }
                Some(Control::Entry) if block != 0 => {
                    "the entry token must be made in the entry block"
                }
                Some(Control::Entry | Control::Loop) if !is_first => {
                    "this must be the first convergent call in its block"
                }
                Some(Control::Entry | Control::Anchor) if has_token => {
                    "this call cannot have a `convergencectrl` bundle"
                }
                Some(Control::Loop) if !has_token => "this call needs a `convergencectrl` bundle",
                None if is_convergent && !has_token => {
                    "this call needs a `convergencectrl` bundle, as its function uses convergence control"
                }
                _ => {
                    is_first &= !is_convergent;
                    continue;
                }
            };
            fail!(Convergence, instruction.span, "{fault}");
        }
        Ok(())
    }

    /// The use of a token ends the regions of all tokens that were made after it.
    fn check_regions(&self, cycles: &Cycles) -> Checked {
        let mut live_in = HashMap::<u32, Vec<Span>>::default();
        for &block in &cycles.order {
            let mut live = live_in.remove(&block).unwrap_or_default();
            for user in self.instructions_in(block) {
                if let Some(token) = self.token(user) {
                    let Some(place) = live.iter().rposition(|&one| one == token.span) else {
                        fail!(
                            Convergence,
                            user.span,
                            "the region of this token does not nest in the others"
                        )
                    };
                    live.truncate(place + 1);
                    self.check_cycle(cycles, user, block, self.block_of(token))?;
                }
                live.extend(self.control(user).map(|_| user.span));
            }
            let mut pass_on = |next, live: Vec<Span>| match live_in.get_mut(&next) {
                Some(known) => known.retain(|one| live.contains(one)),
                None => _ = live_in.insert(next, live),
            };
            if let [others @ .., last] = self.flow.cfg.successors(block) {
                others.iter().for_each(|&next| pass_on(next, live.clone()));
                pass_on(*last, live);
            }
        }
        Ok(())
    }

    /// A token from the block `home` enters a cycle only through the loop intrinsic in its header.
    fn check_cycle(
        &self,
        cycles: &Cycles,
        user: &Instruction<'b>,
        block: u32,
        home: u32,
    ) -> Checked {
        let is_entered = |&header: &u32| cycles.around(home).all(|other| other != header);
        let Some(header) = cycles.around(block).take_while(is_entered).last() else {
            return Ok(());
        };
        require!(
            self.control(user) == Some(Control::Loop),
            Convergence,
            user.span,
            "in a cycle, only `llvm.experimental.convergence.loop` can use a token from outside it"
        );
        require!(
            block == header && cycles.is_reducible(header),
            Convergence,
            user.span,
            "this call must be in a block that dominates all cycles that its token enters"
        );
        Ok(())
    }
}
