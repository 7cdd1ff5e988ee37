//! Rules on the body of a function.

mod asm;
mod bundle;
mod call;
mod checker;
mod convergence;
mod flow;
mod funclets;
mod intrinsic;
mod locals;
mod musttail;
mod order;
mod pads;
mod phi;
mod tokens;
mod uses;

use foldhash::HashMap;
use irstream_grammar::full::{Body, Bump, Case, Function, Instruction, Op, Operand, ValueKind};

use self::checker::Checker;
use self::flow::Flow;
pub(super) use self::intrinsic::check_recoveries;
use self::locals::Locals;
use crate::ir::constant::names_global;
use crate::ir::fault::{Checked, fail, require};
use crate::ir::rule::Rule;
use crate::ir::types::Ty;
use crate::verify::context::Context;

/// Checks all of `body` but its metadata. Gives the type of each instruction that has no fault.
pub(super) fn check<'b, 'm>(
    cx: &'b Context<'m>,
    head: &'b Function<'b>,
    body: Body<'b>,
    scratch: &'b Bump,
) -> Vec<Option<Ty<'m>>> {
    let report = &cx.report;
    body.errors.iter().for_each(|error| report.syntax(error));
    let type_of = |one: &Instruction<'_>| report.take(cx.types.result_of(&one.operation, one.span));
    let mut types: Vec<_> = body.instructions().map(type_of).collect();
    let locals = Locals::new(cx, head, body, &types);
    let flow = Flow::new(report, head, body, &locals);
    let is_naked = cx.groups.find(head.attributes, "naked").is_some();
    let checker = Checker { cx, head, body, scratch, locals, flow, is_naked };

    let placed = body.blocks.iter().zip(0..).flat_map(|(block, index)| {
        block.instructions.iter().map(move |instruction| (instruction, index))
    });
    for ((instruction, block), ty) in placed.zip(&mut types) {
        // An instruction with one fault is judged no further, and its result suits any use.
        *ty = checker
            .check_uses(instruction, block, *ty)
            .and_then(|ty| report.take(checker.check_instruction(instruction, ty)).map(|()| ty));
        if ty.is_none() {
            checker.locals.forget_type(instruction);
        }
    }
    checker.check_phis();
    checker.check_pads();
    checker.check_use_list_orders();
    // These rules follow values and edges far, and would only repeat any other fault.
    if types.contains(&Some(Ty::Token)) && !types.contains(&None) && checker.flow.is_whole {
        checker.check_token_uses();
        report.take(checker.check_funclets());
        report.take(checker.check_convergence());
    }
    types
}

impl<'b, 'm> Checker<'b, 'm> {
    /// The rules that need more than the instruction's own types. Its result has type `ty`.
    fn check_instruction(&self, instruction: &'b Instruction<'b>, ty: Ty<'m>) -> Checked {
        if let (Some(name), Ty::Void) = (instruction.result, ty) {
            let opcode = instruction.operation.opcode.word();
            fail!(VoidResult, name, "this `{opcode}` gives no value to name");
        }
        match instruction.operation.op {
            Op::Call(call) => self.check_call(instruction, call, ty),
            Op::Alloca(_) if self.cx.facts.triple.is_amdgpu => {
                let message = "on this target `alloca` needs `addrspace(5)`";
                require!(ty == Ty::Ptr(5), OperandType, instruction.span, "{message}");
                Ok(())
            }
            Op::Ret(value) => self.check_return(instruction, value),
            Op::Switch { value, cases, .. } => self.check_cases(value, cases),
            _ => Ok(()),
        }
    }

    fn check_return(&self, instruction: &Instruction<'_>, value: Option<&Operand<'_>>) -> Checked {
        let types = &self.cx.types;
        let declared = types.result(&self.head.result)?;
        let given = value.map_or(Ok(Ty::Void), |value| types.resolve(&value.ty))?;
        if given == declared {
            return Ok(());
        }
        let message = format!("`ret` gives {given}, but the function returns {declared}");
        let finding = Rule::ReturnType.at(value.map_or(instruction.span, |one| one.span), message);
        Err(finding.note(self.head.result.span, "declared here").into())
    }

    fn check_cases(&self, value: &Operand<'_>, cases: &[Case<'_>]) -> Checked {
        let (tested, mut seen) = (self.cx.types.resolve(&value.ty)?, HashMap::default());
        for Operand { span, ty, value } in cases.iter().map(|case| case.value) {
            let ty = self.cx.types.resolve(&ty)?;
            require!(
                ty == tested,
                SwitchCase,
                span,
                "`switch` tests {tested}, but this case is {ty}"
            );
            let is_number =
                !matches!(value.kind, ValueKind::Local(_) | ValueKind::Undef | ValueKind::Poison)
                    && !names_global(&value);
            require!(is_number, SwitchCase, span, "a case must be a constant number");
            if let Some(first) = ty.wrap(&value).and_then(|number| seen.insert(number, span)) {
                let finding =
                    Rule::SwitchCase.at(span, "this `switch` has two cases for one value");
                return Err(finding.note(first, "the first is here").into());
            }
        }
        Ok(())
    }
}
