//! Intrinsics for garbage collectors.

use irstream_grammar::full::{Call, Opcode, ValueKind};

use super::site::{Site, pointee};
use crate::ir::fault::{Checked, Fault};
use crate::ir::types::Ty;
use crate::verify::attribute::memory_of;
use crate::verify::function::checker::bundle;

const STATEPOINT: &str = "experimental.gc.statepoint";
/// A statepoint's own arguments come before those of the call that it wraps, and two counts after.
const OWN_ARGUMENTS: usize = 5;

pub(super) fn check(site: &Site<'_, '_>) -> Checked {
    let check: fn(&Site<'_, '_>) -> Checked = match site.stem {
        "gcroot" | "gcread" | "gcwrite" => |_| Ok(()),
        STATEPOINT => check_statepoint,
        "experimental.gc.result" => check_result,
        "experimental.gc.relocate" => return check_relocate(site),
        "experimental.gc.get.pointer.base" => {
            return site.needs(site.result == site.types[0], "to give the type that it takes");
        }
        _ => return Ok(()),
    };
    site.needs(site.checker.head.gc.is_some(), "a function with `gc`")?;
    check(site)
}

fn check_statepoint(site: &Site<'_, '_>) -> Checked {
    let memory = memory_of(site.checker.cx, site.call.attributes);
    site.needs(memory.writes && memory.reaches_beyond_arguments, "to be free to write any memory")?;
    site.number_is(1, |bytes| bytes >= 0, "a number of bytes")?;
    let Some(callee) = site.pointee(2)?.signature() else {
        return site.argument(2, false, "a function type as the `elementtype`");
    };
    let Some(count) = site.number(3) else { return Ok(()) };
    let needed = callee.parameters.len() as i128;
    let fits = count == needed || (callee.variadic && count > needed);
    site.argument(3, fits, format_args!("the number of arguments for {callee}"))?;
    site.argument(
        2,
        !callee.variadic || callee.result == Ty::Void,
        "`void` from a variadic callee",
    )?;
    site.number_in(4, 0..4)?;
    let end = OWN_ARGUMENTS + count as usize;
    site.needs(site.types.len() == end + 2, format_args!("{} arguments", end + 2))?;
    for (index, &ty) in (OWN_ARGUMENTS..).zip(callee.parameters) {
        site.argument(index, site.types[index] == ty, ty)?;
        site.argument(index, !(callee.variadic && site.has(index, "sret")), "no `sret`")?;
    }
    (end..end + 2).try_for_each(|index| site.argument(index, site.number(index) == Some(0), "0"))
}

/// The statepoint that the first argument comes from. In dead code there may be none.
fn statepoint<'b>(site: &Site<'b, '_>, may_unwind: bool) -> Checked<Option<&'b Call<'b>>> {
    let checker = site.checker;
    if matches!(site.value(0).kind, ValueKind::Undef | ValueKind::Poison) {
        return Ok(None);
    }
    let mut source = checker.locals.instruction(site.value(0))?;
    if let Some(pad) = source.filter(|one| may_unwind && one.operation.opcode == Opcode::LandingPad)
    {
        source = match *checker.flow.cfg.predecessors(checker.block_of(pad)) {
            [invoker] => checker.body.blocks[invoker as usize].terminator(),
            _ => None,
        };
    }
    let call = source.and_then(|source| checker.call_of(source, STATEPOINT));
    site.argument(0, call.is_some(), "the token of one statepoint").map(|()| call)
}

fn check_result(site: &Site<'_, '_>) -> Checked {
    let Some(call) = statepoint(site, false)? else { return Ok(()) };
    let callee = site.checker.cx.types.resolve(pointee(call, 2).ok_or(Fault::Known)?)?;
    let expected = callee.signature().ok_or(Fault::Known)?.result;
    site.needs(site.result == expected, format_args!("the result of the wrapped call, {expected}"))
}

fn check_relocate(site: &Site<'_, '_>) -> Checked {
    let (cx, result) = (site.checker.cx, site.result);
    site.needs(result.scalar().is_pointer(), "to give pointers")?;
    let Some(call) = statepoint(site, true)? else { return Ok(()) };
    let Some(collector) = site.checker.head.gc else {
        return site.needs(false, "a function with `gc`");
    };
    // LLVM's example collectors manage one address space.
    let is_narrow = matches!(collector.escaped, b"statepoint-example" | b"coreclr");
    for index in [1, 2] {
        let Some(place) = site.number(index).map(|place| place as u32 as usize) else { continue };
        let operand = match bundle(call, "gc-live") {
            Some(live) => live.get(place),
            None => call.arguments.get(place).map(|argument| &argument.operand),
        };
        let Some(operand) = operand else {
            return site.argument(index, false, "an index into the `gc-live` bundle");
        };
        let ty = cx.types.resolve(&operand.ty)?;
        let is_managed = matches!(ty.scalar(), Ty::Ptr(space) if space == 1 || !is_narrow);
        site.argument(
            index,
            is_managed,
            format_args!("a pointer that the collector manages, not {ty},"),
        )?;
        let is_alike =
            ty.scalar() == result.scalar() && ty.lanes().is_some() == result.lanes().is_some();
        site.needs(index == 1 || is_alike, format_args!("to give the {ty} that it relocates"))?;
    }
    Ok(())
}
