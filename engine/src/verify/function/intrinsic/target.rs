//! Intrinsics of one target.

use irstream_grammar::full::{Instruction, Opcode};

use super::site::Site;
use crate::ir::convention;
use crate::ir::fault::Checked;
use crate::ir::metadata::Item;
use crate::ir::types::{Lanes, Ty};
use crate::verify::function::checker::has;

pub(super) fn check(site: &Site<'_, '_>) -> Checked {
    let below =
        |ends: &[i128]| (1..).zip(ends).try_for_each(|(index, &end)| site.number_in(index, 0..end));
    match site.stem {
        "aarch64.ldaxr" | "aarch64.ldxr" | "arm.ldaex" | "arm.ldrex" => site.pointee(0).map(drop),
        "aarch64.stlxr" | "aarch64.stxr" | "arm.stlex" | "arm.strex" => site.pointee(1).map(drop),
        "aarch64.prefetch" => below(&[2, 4, 2, 2]),
        "aarch64.range.prefetch" => below(&[2, 2]),
        "nvvm.setmaxnreg.inc.sync.aligned.u32" | "nvvm.setmaxnreg.dec.sync.aligned.u32" => {
            site.number_is(0, |count| count % 8 == 0, "a multiple of 8")
        }
        stem => stem.strip_prefix("amdgcn.").map_or(Ok(()), |name| check_amdgcn(site, name)),
    }
}

fn check_amdgcn(site: &Site<'_, '_>, name: &str) -> Checked {
    let checker = site.checker;
    let caller = convention::word(checker.cx.text, checker.head.convention);
    let is_chained = caller.starts_with("amdgpu_cs_chain");
    let is_inreg =
        |index| checker.parameter(site.value(index)).map(|one| has(one.attributes, "inreg"));
    match name {
        "cs.chain" => {
            let is_shader = matches!(
                caller,
                "amdgpu_cs" | "amdgpu_es" | "amdgpu_gs" | "amdgpu_hs" | "amdgpu_ls" | "amdgpu_vs"
            );
            site.needs(is_chained || is_shader, "a caller with the convention of a shader")?;
            site.argument(2, site.has(2, "inreg"), "`inreg`")?;
            site.argument(3, !site.has(3, "inreg"), "no `inreg`")?;
            site.needs(
                is_dead_end(site, checker.after(site.instruction).next()),
                "`unreachable` after it",
            )
        }
        "kill" if site.instruction.operation.opcode == Opcode::CallBr => {
            let [_, target] = *site.call.targets else {
                return site.needs(false, "one indirect target");
            };
            let first = checker.instructions_in(checker.locals.block(target)?).next();
            site.needs(is_dead_end(site, first), "an indirect target that is `unreachable`")?;
            site.needs(site.call.bundles.is_empty(), "no bundles in a `callbr`")
        }
        "init.exec.from.input" => {
            site.argument(0, is_inreg(0) == Some(true), "an `inreg` parameter")
        }
        "set.inactive.chain.arg" => {
            site.needs(is_chained, "a caller that is `amdgpu_cs_chain`")?;
            let fits = is_inreg(1) == Some(false) && !site.has(1, "inreg");
            site.argument(1, fits, "a parameter that is not `inreg`")
        }
        "call.whole.wave" => check_whole_wave(site),
        "s.prefetch.data" => {
            let is_global = matches!(site.types[0], Ty::Ptr(0 | 1 | 4 | 10..));
            site.argument(0, is_global, "global or constant memory")
        }
        "mfma.scale.f32.16x16x128.f8f6f4" | "mfma.scale.f32.32x32x64.f8f6f4" => {
            check_format(site, 0, 3, [4, 6, 8])?;
            check_format(site, 1, 4, [4, 6, 8])
        }
        "wmma.f32.16x16x128.f8f6f4"
        | "wmma.scale.f32.16x16x128.f8f6f4"
        | "wmma.scale16.f32.16x16x128.f8f6f4" => {
            check_format(site, 1, 0, [8, 12, 16])?;
            check_format(site, 3, 2, [8, 12, 16])
        }
        _ if name.starts_with("cooperative.atomic.") => {
            site.argument(
                0,
                matches!(site.types[0], Ty::Ptr(0 | 1)),
                "a generic or global pointer",
            )?;
            let last = site.types.len() - 1;
            let scope = site.metadata(last).unwrap_or(Item::Null).known()?.node();
            let scope = scope.map_or(Ok(Vec::new()), |node| node.known_operands())?;
            site.argument(last, matches!(scope[..], [Item::Text(_)]), "a node with one string")
        }
        _ => Ok(()),
    }
}

fn is_dead_end<'b>(site: &Site<'b, '_>, instruction: Option<&Instruction<'b>>) -> bool {
    instruction.is_none_or(|one| {
        one.operation.opcode == Opcode::Unreachable
            || site.checker.call_of(one, "amdgcn.unreachable").is_some()
    })
}

/// The argument `matrix` has enough registers for the `format`: of 4, 6 or 8 bits, the `lengths`.
fn check_format(site: &Site<'_, '_>, matrix: usize, format: usize, lengths: [u32; 3]) -> Checked {
    site.number_in(format, 0..5)?;
    let allowed = match site.number(format) {
        Some(0 | 1) => &lengths[2..],
        Some(2 | 3) => &lengths[1..],
        _ => &lengths[..],
    };
    let ty = site.types[matrix];
    let fits = ty.scalar() == Ty::Int(32)
        && matches!(ty.lanes(), Some(Lanes { count, scalable: false }) if allowed.contains(&count));
    site.argument(matrix, fits, format_args!("a vector of `i32` with a length among {allowed:?}"))
}

fn check_whole_wave(site: &Site<'_, '_>) -> Checked {
    let (checker, word) = (site.checker, "amdgpu_gfx_whole_wave");
    let callee = checker.global(site.value(0))?.and_then(|one| one.function().zip(one.signature));
    let callee =
        callee.filter(|(head, _)| convention::word(checker.cx.text, head.convention) == word);
    let Some((head, signature)) = callee else {
        return site.argument(0, false, format_args!("a function that is `{word}`"));
    };
    // The callee takes the mask of active lanes where the call has the callee.
    let fits = signature.parameters.get(1..) == Some(&site.types[1..]);
    site.needs(fits, format_args!("all arguments but the first for {signature}"))?;
    (1..site.types.len()).try_for_each(|index| {
        let agrees = site.has(index, "inreg") == has(head.parameters[index].attributes, "inreg");
        site.argument(index, agrees, "`inreg` exactly if the callee has it")
    })
}
