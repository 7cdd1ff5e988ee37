//! Where an exception may unwind to from inside nested pads.

use foldhash::{HashMap, HashSet};
use irstream_grammar::Span;
use irstream_grammar::full::{Ident, Instruction, Op, Opcode, ValueKind};

use super::checker::{Checker, bundle};
use crate::ir::fault::{Checked, require};
use crate::ir::rule::Rule;
use crate::ir::symbol::{is_reserved, without_casts};

/// A `catchswitch`, `catchpad` or `cleanuppad`. `None` stands for the function itself, or its caller.
type Pad<'b> = Option<&'b Instruction<'b>>;

/// For each pad that an exception leaves, where it goes, and the first instruction to send it there.
type Exits<'b> = HashMap<Span, (Pad<'b>, Span)>;

fn place(pad: Pad<'_>) -> Option<Span> {
    pad.map(|pad| pad.span)
}

fn is_pad(instruction: &Instruction<'_>) -> bool {
    matches!(instruction.operation.op, Op::Pad { .. } | Op::CatchSwitch { .. })
}

impl<'b> Checker<'b, '_> {
    pub(super) fn check_funclets(&self) -> Checked {
        let pads = Vec::from_iter(self.body.instructions().filter(|one| is_pad(one)));
        if pads.is_empty() {
            return Ok(());
        }
        check_circles(&pads, |pad| self.parent(pad), "this pad lies inside itself")?;
        let blocks = 0..self.body.blocks.len() as u32;
        let leaders =
            Vec::from_iter(blocks.map(|block| self.leader(block).filter(|one| is_pad(one))));
        let mut exits = Exits::default();
        for from in self.body.blocks.iter().filter_map(|block| block.terminator()) {
            let Some((inside, label)) = self.unwind_edge(from)? else { continue };
            let to = label.map(|&label| self.locals.block(label)).transpose()?;
            match to.map(|block| leaders[block as usize]) {
                // It is a `landingpad`, or has a message of its own.
                Some(None) => {}
                to => self.leave(from, inside, to.flatten(), &mut exits)?,
            }
        }
        let sibling = |pad: &Instruction<'b>| {
            exits.get(&pad.span)?.0.filter(|to| place(self.parent(to)) == place(self.parent(pad)))
        };
        check_circles(&pads, sibling, "this pad and its siblings handle each other's exceptions")?;
        self.check_runtime_calls(&leaders)
    }

    fn parent(&self, pad: &Instruction<'b>) -> Pad<'b> {
        let (Op::Pad { parent, .. } | Op::CatchSwitch { parent, .. }) = pad.operation.op else {
            return None;
        };
        self.locals.instruction(parent).ok()?.filter(|parent| is_pad(parent))
    }

    /// If the terminator `from` unwinds: the pad that it is in, and its label unless that is the caller.
    fn unwind_edge(
        &self,
        from: &'b Instruction<'b>,
    ) -> Checked<Option<(Pad<'b>, Option<&'b Ident<'b>>)>> {
        Ok(match (from.operation.opcode, from.operation.op) {
            // An intrinsic that does not throw is invoked only to keep a pad alive.
            (Opcode::Invoke, Op::Call(call)) if !call.direct_callee().is_some_and(is_reserved) => {
                let pad = bundle(call, "funclet").and_then(<[_]>::first);
                let pad = pad.map_or(Ok(None), |pad| self.locals.instruction(&pad.value))?;
                Some((pad, call.targets.last()))
            }
            (Opcode::CleanupRet, Op::PadReturn { pad, target }) => self
                .locals
                .instruction(pad)?
                .filter(|pad| is_pad(pad))
                .map(|pad| (Some(pad), target)),
            (_, Op::CatchSwitch { unwind, .. }) => Some((Some(from), unwind)),
            _ => None,
        })
    }

    /// Follows an exception out of the pad `inside` and those around it, until it can enter `to`.
    fn leave(
        &self,
        from: &Instruction<'b>,
        mut inside: Pad<'b>,
        to: Pad<'b>,
        exits: &mut Exits<'b>,
    ) -> Checked {
        let (span, outside) = (from.span, place(to.and_then(|to| self.parent(to))));
        let stays = from.operation.opcode == Opcode::CleanupRet && place(inside) == outside;
        require!(!stays, ExceptionPad, span, "a `cleanupret` must leave its `cleanuppad`");
        while place(inside) != outside {
            let Some(pad) = inside else {
                let message = "an exception can enter only one pad at a time";
                return Err(Rule::ExceptionPad.at(span, message).into());
            };
            require!(
                place(to) != Some(pad.span),
                ExceptionPad,
                span,
                "a pad cannot handle an exception from inside itself"
            );
            match exits.insert(pad.span, (to, span)) {
                Some((known, _)) if place(known) == place(to) => break,
                Some((_, first)) => {
                    let message = "all exceptions that leave a pad must unwind to one place";
                    let finding =
                        Rule::ExceptionPad.at(span, message).note(first, "this unwinds elsewhere");
                    return Err(finding.note(pad.span, "both leave this pad").into());
                }
                // A `catchswitch` that never unwinds has no way to say so but `unwind to caller`.
                None if to.is_none() && pad.operation.opcode == Opcode::CatchSwitch => break,
                None => inside = self.parent(pad),
            }
        }
        Ok(())
    }

    /// The intrinsics of Objective-C become calls, which a funclet drops unless they name it.
    fn check_runtime_calls(&self, leaders: &[Pad<'b>]) -> Checked {
        let has_funclets = self.head.personality.is_some_and(|one| {
            matches!(without_casts(&one.value).kind, ValueKind::Global(name) if matches!(
                &*name.bytes(),
                b"__CxxFrameHandler3" | b"__C_specific_handler" | b"_except_handler3"
                    | b"_except_handler4" | b"ProcessCLRException" | b"__gxx_wasm_personality_v0"
            ))
        });
        let mut stack = Vec::from_iter(has_funclets.then_some((0, false)));
        let mut seen = HashSet::default();
        while let Some((index, was_inside)) = stack.pop() {
            let block = self.body.blocks[index as usize];
            let mut is_inside = was_inside || leaders[index as usize].is_some();
            if !seen.insert((index, is_inside)) {
                continue;
            }
            for instruction in block.instructions {
                match (instruction.operation.opcode, instruction.operation.op) {
                    (_, Op::Call(call)) if is_inside && bundle(call, "funclet").is_none() => {
                        let meaning = call.direct_callee().and_then(|name| self.cx.meaning(name));
                        let stem = meaning.as_ref().map_or("", |meaning| meaning.stem());
                        require!(
                            !stem.starts_with("objc.") || stem.contains(".arc."),
                            Bundle,
                            instruction.span,
                            "inside a pad, this call needs a `funclet` bundle"
                        );
                    }
                    (Opcode::CatchRet, Op::PadReturn { pad, .. }) => {
                        let switch = self.locals.instruction(pad)?.and_then(|pad| self.parent(pad));
                        is_inside = switch.and_then(|switch| self.parent(switch)).is_some();
                    }
                    _ => {}
                }
            }
            stack.extend(self.flow.cfg.successors(index).iter().map(|&next| (next, is_inside)));
        }
        Ok(())
    }
}

/// Fails with `message` if `next` leads from one of the `pads` back to it.
fn check_circles<'b>(
    pads: &[&'b Instruction<'b>],
    next: impl Fn(&Instruction<'b>) -> Pad<'b>,
    message: &str,
) -> Checked {
    let mut walks = HashMap::default();
    for (walk, &start) in pads.iter().enumerate() {
        for pad in std::iter::successors(Some(start), |pad| next(pad)) {
            let Some(first) = walks.insert(pad.span, walk) else { continue };
            require!(first != walk, ExceptionPad, pad.span, "{message}");
            break;
        }
    }
    Ok(())
}
