//! Intrinsics on integers, pointers and memory.

use irstream_grammar::full::{AddressSpace, AttributeValue, Op};

use super::site::Site;
use crate::ir::convention;
use crate::ir::fault::Checked;
use crate::ir::metadata::Item;
use crate::ir::symbol::without_casts;
use crate::ir::types::Ty;
use crate::verify::function::checker::{bundle, is_result};
use crate::verify::metadata::is_alias_scope;

pub(super) fn check(site: &Site<'_, '_>) -> Checked {
    let &Site { checker, result, types, .. } = site;
    let (layout, width) = (checker.cx.types.layout(), result.scalar().bits().unwrap_or(0));
    match site.stem {
        "bswap" => site.needs(width % 16 == 0, "an even number of bytes"),
        "scmp" | "ucmp" => site.needs(
            result.lanes() == types[0].lanes() && width > 1,
            "a result of two bits or more for each pair of operands",
        ),
        "smul.fix" | "smul.fix.sat" | "sdiv.fix" | "sdiv.fix.sat" => {
            site.number_in(2, 0..width.into())
        }
        "umul.fix" | "umul.fix.sat" | "udiv.fix" | "udiv.fix.sat" => {
            site.number_in(2, 0..i128::from(width) + 1)
        }
        "ptrmask" => {
            let index_type = |space| Ty::Int(layout.pointer(space).index_bits);
            let mask = types[1].scalar();
            let fits = matches!(result.scalar(), Ty::Ptr(space) if mask == index_type(space));
            let what = "a mask as wide as an index for each pointer";
            site.needs(fits && result.lanes() == types[1].lanes(), what)
        }
        "prefetch" => {
            (1..).zip([2, 4, 2]).try_for_each(|(index, end)| site.number_in(index, 0..end))
        }
        "invariant.start" => site.number_is(0, |size| size >= -1, "a size, or -1"),
        "thread.pointer" => {
            let expected = checker.cx.types.pointer(AddressSpace::Global);
            site.needs(result == expected, format_args!("the result {expected}, as globals have"))
        }
        "threadlocal.address" => {
            let global = checker.global(without_casts(site.value(0)))?;
            let is_local = global.is_some_and(|one| one.symbol.thread_local.is_some());
            site.argument(0, is_local, "a `thread_local` global")
        }
        "init.trampoline" => {
            let target = checker.global(checker.without_casts(site.value(1))?)?;
            site.argument(1, target.is_some_and(|one| one.function().is_some()), "a function")
        }
        "experimental.memset.pattern" => {
            site.argument(1, types[1].is_sized(), "a type with a size")
        }
        "memcpy.element.unordered.atomic" | "memmove.element.unordered.atomic" => {
            check_elementwise(site, 2)
        }
        "memset.element.unordered.atomic" => check_elementwise(site, 1),
        "preserve.array.access.index" | "preserve.struct.access.index" => site.pointee(0).map(drop),
        "reloc.none" => {
            site.argument(0, site.metadata(0).and_then(Item::text).is_some(), "a string")
        }
        "experimental.noalias.scope.decl" => {
            let list = site.metadata(0).unwrap_or(Item::Null).known()?.node();
            let scopes = list.map_or(Ok(Vec::new()), |list| list.known_operands())?;
            let is_single = matches!(scopes[..], [Item::Node(scope)] if is_alias_scope(scope));
            site.argument(0, is_single, "a list of one scope")
        }
        "experimental.guard" => {
            site.needs(bundle(site.call, "deopt").is_some(), "a `deopt` bundle")
        }
        "experimental.deoptimize" => check_deoptimize(site),
        "experimental.patchpoint" => {
            let is_single =
                result.is_sized() && result.array().is_none() && result.structure().is_none();
            let in_register = convention::word(checker.cx.text, site.call.convention) == "anyregcc";
            site.needs(is_single || !in_register, "a result that fits a register, with `anyregcc`")
        }
        _ => Ok(()),
    }
}

/// What holds for a signature that LLVM upgrades.
pub(super) fn check_old_form(site: &Site<'_, '_>) -> Checked {
    let alignment = "a power of two as the alignment";
    match site.stem {
        "masked.load" => site.number_is(1, |bytes| bytes.count_ones() == 1, alignment),
        "masked.store" => site.number_is(2, |bytes| bytes.count_ones() == 1, alignment),
        "masked.gather" => site.number_is(1, |bytes| bytes.count_ones() <= 1, alignment),
        "masked.scatter" => site.number_is(2, |bytes| bytes.count_ones() <= 1, alignment),
        _ => Ok(()),
    }
}

/// Each of the first `pointers` arguments is aligned for an element.
fn check_elementwise(site: &Site<'_, '_>, pointers: usize) -> Checked {
    site.number_is(3, |size| (size as u32).is_power_of_two(), "a power of two")?;
    let size = site.number(3).unwrap_or(1) as u32;
    (0..pointers).try_for_each(|index| {
        let align = site.attribute(index, "align");
        let is_aligned =
            matches!(align, Some(AttributeValue::Integer(bytes)) if bytes >= size.into());
        site.argument(index, is_aligned, format_args!("`align {size}` or more"))
    })
}

fn check_deoptimize(site: &Site<'_, '_>) -> Checked {
    let checker = site.checker;
    site.needs(bundle(site.call, "deopt").is_some(), "a `deopt` bundle")?;
    let returned = checker.cx.types.result(&checker.head.result)?;
    site.needs(site.result == returned, format_args!("the result of its caller, {returned}"))?;
    let returns = match checker.after(site.instruction).next().map(|next| next.operation.op) {
        Some(Op::Ret(Some(value))) => is_result(&value.value, site.instruction),
        next => matches!(next, Some(Op::Ret(None)) | None),
    };
    site.needs(returns, "a `ret` of its result after it")
}
