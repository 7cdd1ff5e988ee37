//! Calls of intrinsics: the name, the signature and the constants that the table asks for, and then
//! what each family asks beyond that.

mod assume;
mod collector;
mod float;
mod frame;
mod general;
mod site;
mod target;
mod vector;

pub(in crate::verify) use frame::check_recoveries;
use irstream_grammar::full::{Call, Instruction, Opcode};

use self::site::Site;
use super::checker::{Checker, has};
use crate::ir::fault::{Checked, Fault, require};
use crate::ir::intrinsics::{Definition, Meaning, Pattern};
use crate::ir::rule::Rule;
use crate::ir::types::{Signature, Ty};
use crate::verify::global::unknown_intrinsic;

impl<'b, 'm> Checker<'b, 'm> {
    /// `signature` is what the call takes its callee to have, and `types` are its arguments'.
    pub(super) fn check_intrinsic(
        &self,
        instruction: &'b Instruction<'b>,
        call: &'b Call<'b>,
        signature: Signature<'b>,
        types: &'b [Ty<'b>],
    ) -> Checked {
        let Some(name) = call.direct_callee() else { return Ok(()) };
        let Some(meaning) = self.cx.meaning(name) else { return Ok(()) };
        let (span, global) = (call.callee.span, self.cx.find(name));
        // LLVM rewrites the old atomics of AMDGPU whatever their declaration says.
        let is_free =
            matches!(*meaning, Meaning::Retired) && name.bytes().starts_with(b"llvm.amdgcn.");
        if let Some(global) = global.filter(|_| !is_free)
            && let Some(declared) = global.signature.filter(|&declared| declared != signature)
        {
            let message = format!("`@{name}` is declared as {declared}, but called as {signature}");
            let finding = Rule::Intrinsic.at(span, message);
            return Err(finding.note(global.symbol.name.span, "declared here").into());
        }
        let (stem, result) = (meaning.stem(), signature.result);
        let site = Site { checker: self, instruction, call, name, stem, result, types };
        match &*meaning {
            Meaning::Retired => return Ok(()),
            // LLVM 21 and later need no declaration, but then they must know the name.
            Meaning::Unknown if global.is_none() => {
                return Err(Fault::Once(unknown_intrinsic(Rule::Intrinsic, name, span).into()));
            }
            Meaning::Unknown => check_declared_immediates(&site)?,
            Meaning::Defined(definition) => match find_pattern(definition, signature) {
                Some(pattern) => {
                    check_immediates(&site, pattern)?;
                    match std::ptr::eq(pattern, &definition.pattern) {
                        true => check_families(&site)?,
                        false => general::check_old_form(&site)?,
                    }
                }
                None if definition.is_retyped
                    || was_valid(definition, signature, self.cx.facts.llvm) => {}
                None => {
                    let span = global.map_or(span, |global| global.symbol.name.span);
                    let message = format!("the intrinsic `@{name}` cannot have type {signature}");
                    let help = format!("its type is {}", definition.pattern);
                    return Err(Rule::Intrinsic.at(span, message).help(help).into());
                }
            },
        }
        check_opcode(&site)
    }
}

fn find_pattern<'d>(definition: &'d Definition, signature: Signature<'_>) -> Option<&'d Pattern> {
    let mut all = [&definition.pattern].into_iter().chain(&definition.old_patterns);
    all.find(|pattern| pattern.matches(signature))
}

/// Whether an older LLVM may take `signature`, though LLVM 22 does not upgrade it. The table does not
/// know how each target's intrinsics have changed.
fn was_valid(definition: &Definition, signature: Signature<'_>, llvm: Option<u32>) -> bool {
    let is_listed = || definition.lost_patterns.iter().any(|pattern| pattern.matches(signature));
    llvm.map_or_else(is_listed, |llvm| llvm < 22 && (definition.is_of_target || is_listed()))
}

fn check_immediates(site: &Site<'_, '_>, pattern: &Pattern) -> Checked {
    for (index, range) in &pattern.immediates {
        site.check_immediate(*index, range.clone())?;
    }
    let is_immediate = |index| pattern.immediates.iter().any(|one| one.0 == index);
    check_marks(site, is_immediate)
}

/// A name that LLVM does not know is held to the `immarg` in its declaration.
fn check_declared_immediates(site: &Site<'_, '_>) -> Checked {
    let parameters = site.checker.callee(site.call).map_or(&[][..], |head| head.parameters);
    let is_immediate =
        |index: usize| parameters.get(index).is_some_and(|one| has(one.attributes, "immarg"));
    for (index, parameter) in
        (0..site.types.len()).zip(parameters).filter(|one| is_immediate(one.0))
    {
        site.check_immediate(index, site.range_in(index, parameter.attributes))?;
    }
    check_marks(site, is_immediate)
}

/// A call may repeat `immarg`, but not add it.
fn check_marks(site: &Site<'_, '_>, is_immediate: impl Fn(usize) -> bool) -> Checked {
    for (index, argument) in site.call.arguments.iter().enumerate() {
        require!(
            !has(argument.attributes, "immarg") || is_immediate(index),
            Attribute,
            argument.span,
            "this parameter of `@{}` is not `immarg`",
            site.name
        );
    }
    Ok(())
}

fn check_families(site: &Site<'_, '_>) -> Checked {
    for index in (0..site.types.len()).filter(|&index| site.types[index] == Ty::Amx) {
        site.argument(index, !site.is_constant(index), "a value that is not a constant")?;
    }
    let families = [
        general::check,
        assume::check,
        float::check,
        vector::check,
        frame::check,
        collector::check,
        target::check,
    ];
    families.iter().try_for_each(|check| check(site))
}

fn check_opcode(site: &Site<'_, '_>) -> Checked {
    let opcode = site.instruction.operation.opcode;
    let is_allowed = match opcode {
        Opcode::CallBr => site.stem == "amdgcn.kill",
        Opcode::Invoke => {
            ["seh.try.", "seh.scope.", "coro.await.suspend.", "experimental.patchpoint"]
                .iter()
                .any(|start| site.stem.starts_with(start))
                || matches!(
                    site.stem,
                    "donothing"
                        | "fake.use"
                        | "coro.resume"
                        | "coro.destroy"
                        | "experimental.gc.statepoint"
                        | "wasm.throw"
                        | "wasm.rethrow"
                )
        }
        _ => true,
    };
    let (span, name) = (site.call.callee.span, site.name);
    require!(is_allowed, Intrinsic, span, "`{}` cannot be used on `@{name}`", opcode.word());
    Ok(())
}
