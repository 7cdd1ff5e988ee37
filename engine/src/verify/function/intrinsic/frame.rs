//! Intrinsics that are tied to a function's frame, its blocks or its pads.

use foldhash::HashMap;
use irstream_grammar::full::{
    AddressSpace, AggregateKind, Alloca, EntityKind, Flags, Instruction, Op, Opcode, ValueKind,
};

use super::site::Site;
use crate::ir::fault::Checked;
use crate::ir::rule::Rule;
use crate::ir::types::Ty;
use crate::verify::context::Context;

const SETUP: &str = "call.preallocated.setup";

pub(super) fn check(site: &Site<'_, '_>) -> Checked {
    let checker = site.checker;
    let opcode_of = |index| {
        checker.locals.instruction(site.value(index)).map(|one| Some(one?.operation.opcode))
    };
    match site.stem {
        "lifetime.start" | "lifetime.end" => {
            let is_poison = matches!(site.value(0).kind, ValueKind::Poison);
            site.argument(0, is_poison || opcode_of(0)? == Some(Opcode::Alloca), "an `alloca`")
        }
        "va_start" => site.needs(checker.head.variadic, "a variadic function"),
        "stackprotector" => site.argument(1, alloca(site, 1)?.is_some(), "an `alloca`"),
        "gcroot" => {
            let slot = alloca(site, 0)?.map(|(_, slot)| checker.cx.types.resolve(&slot.ty));
            site.argument(0, slot.is_some(), "an `alloca`")?;
            site.argument(1, site.is_constant(1), "a constant")?;
            let is_described = slot.transpose()?.is_some_and(Ty::is_pointer) || !is_null(site, 1);
            site.argument(1, is_described, "metadata, for a root that is not a pointer,")
        }
        "get.dynamic.area.offset" => {
            let layout = checker.cx.types.layout();
            let size = Ty::Int(layout.pointer(layout.address_space(AddressSpace::Alloca)).bits);
            site.needs(
                site.result == size,
                format_args!("the result {size}, as wide as a stack address"),
            )
        }
        "localescape" => check_escape(site),
        "localrecover" => check_recover(site),
        "eh.exceptioncode" | "eh.exceptionpointer" => {
            site.argument(0, opcode_of(0)? == Some(Opcode::CatchPad), "a `catchpad`")
        }
        "coro.id" => check_coroutine(site),
        "callbr.landingpad" => check_landing(site),
        "call.preallocated.arg" | "call.preallocated.teardown" => {
            let setup = checker.result_of(site.value(0), SETUP)?;
            site.argument(0, setup.is_some(), format_args!("the result of `llvm.{SETUP}`"))?;
            if site.stem.ends_with("arg") {
                site.needs(checker.has(site.call, "preallocated"), "the attribute `preallocated`")?;
                let count =
                    setup.and_then(|setup| setup.arguments.first()?.operand.value.integer());
                count.map_or(Ok(()), |count| site.number_in(1, 0..count))?;
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

fn is_null(site: &Site<'_, '_>, index: usize) -> bool {
    site.types[index].is_pointer()
        && matches!(site.value(index).kind, ValueKind::Null | ValueKind::Zero)
}

/// The `alloca` that an argument points to, under any casts.
fn alloca<'b>(
    site: &Site<'b, '_>,
    index: usize,
) -> Checked<Option<(&'b Instruction<'b>, &'b Alloca<'b>)>> {
    let source = site.checker.locals.instruction(site.checker.without_casts(site.value(index))?)?;
    Ok(source.and_then(|source| match source.operation.op {
        Op::Alloca(alloca) => Some((source, alloca)),
        _ => None,
    }))
}

fn check_escape(site: &Site<'_, '_>) -> Checked {
    let checker = site.checker;
    let function = checker.head.symbol.name.span;
    let is_first = checker.cx.seen.borrow().escapes.last().is_none_or(|last| last.0 != function);
    checker.cx.seen.borrow_mut().escapes.push((function, site.types.len()));
    site.needs(checker.block_of(site.instruction) == 0, "to be in the entry block")?;
    site.needs(is_first, "to be called only once in a function")?;
    for index in (0..site.types.len()).filter(|&index| !is_null(site, index)) {
        let is_static = alloca(site, index)?.is_some_and(|(source, alloca)| {
            checker.block_of(source) == 0
                && !source.operation.flags.contains(Flags::INALLOCA)
                && alloca.count.is_none_or(|count| count.value.integer().is_some())
        });
        site.argument(index, is_static, "an `alloca` of a fixed size in the entry block")?;
    }
    Ok(())
}

fn check_recover(site: &Site<'_, '_>) -> Checked {
    let checker = site.checker;
    let parent = checker.global(checker.without_casts(site.value(0))?)?;
    let parent = parent.and_then(|global| global.function()).filter(|head| head.body.is_some());
    site.argument(0, parent.is_some(), "a function that this module defines")?;
    let recovery = parent.zip(site.number(2)).map(|(parent, index)| {
        (parent.symbol.name.span, index as u32 as usize, site.call.arguments[2].span)
    });
    checker.cx.seen.borrow_mut().recoveries.extend(recovery);
    Ok(())
}

/// Each `llvm.localrecover` names a local that has escaped.
pub(in crate::verify) fn check_recoveries(cx: &Context<'_>) {
    let seen = cx.seen.borrow();
    let counts: HashMap<_, _> = seen.escapes.iter().copied().collect();
    for &(function, index, span) in &seen.recoveries {
        let count = counts.get(&function).copied().unwrap_or(0);
        if index >= count {
            let message =
                format!("there is no local {index}, as `llvm.localescape` is given {count}");
            cx.report.add(Rule::Intrinsic.at(span, message).note(function, "in this function"));
        }
    }
}

fn check_coroutine(site: &Site<'_, '_>) -> Checked {
    let info = site.checker.without_casts(site.value(3))?;
    let is_table = site.checker.global(info)?.is_some_and(|global| match global.kind {
        EntityKind::Variable(variable) => {
            variable.constant
                && !variable.externally_initialized
                && !global.is_interposable()
                && variable.initializer.is_some_and(|value| {
                    matches!(value.kind, ValueKind::Aggregate(kind, [_, ..]) if kind != AggregateKind::Vector)
                })
        }
        _ => false,
    });
    let fits = is_table || matches!(info.kind, ValueKind::Null | ValueKind::Zero);
    site.argument(3, fits, "`null`, or a constant that holds a struct or an array,")
}

fn check_landing(site: &Site<'_, '_>) -> Checked {
    let checker = site.checker;
    let source = checker.locals.instruction(site.value(0))?;
    let source = source.filter(|source| source.operation.opcode == Opcode::CallBr);
    let Some((source, Op::Call(callbr))) = source.map(|one| (one, one.operation.op)) else {
        return site.argument(0, false, "the result of a `callbr`");
    };
    let block = checker.block_of(site.instruction);
    let is_target =
        callbr.targets[1..].iter().any(|&to| checker.locals.block(to).ok() == Some(block));
    let is_only =
        checker.flow.cfg.predecessors(block).iter().all(|&from| from == checker.block_of(source));
    let leads =
        checker.instructions_in(block).next().is_some_and(|one| one.span == site.instruction.span);
    site.needs(is_target && is_only && leads, "to start a block that only its `callbr` jumps to")
}
