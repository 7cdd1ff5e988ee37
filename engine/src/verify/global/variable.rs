//! Global variables, and the lists among them that LLVM reads.

use irstream_grammar::full::{
    AddressSpace, EntityKind, Op, Opcode, Operation, Value, ValueKind, Variable,
};
use irstream_grammar::keyword::Linkage;
use irstream_grammar::name::unescape;

use crate::ir::fault::{Checked, fail, require};
use crate::ir::symbol::{is_special_list, without_casts};
use crate::ir::types::Ty;
use crate::verify::context::Context;
use crate::verify::float;

pub(super) fn check<'m>(cx: &Context<'m>, variable: &Variable<'m>) -> Checked {
    let (ty, symbol) = (cx.types.resolve(&variable.ty)?, &variable.symbol);
    let is_data = !matches!(ty, Ty::Void | Ty::Label | Ty::Metadata | Ty::Token | Ty::Amx);
    require!(
        is_data && ty.signature().is_none() && !ty.is_scalable() && ty.can_be_global(),
        InvalidType,
        variable.ty.span,
        "a global variable cannot hold {ty}"
    );
    let Some(initializer) = &variable.initializer else { return Ok(()) };
    require!(
        ty.is_sized(),
        InvalidType,
        variable.ty.span,
        "{ty} has no size, so it cannot be initialised"
    );
    cx.check_constant(initializer, ty)?;
    match symbol.linkage {
        Some(Linkage::Appending) => {
            require!(
                ty.array().is_some(),
                Linkage,
                variable.ty.span,
                "only an array can be `appending`, not {ty}"
            );
        }
        Some(Linkage::Common) => {
            require!(
                !variable.constant,
                Linkage,
                symbol.name.span,
                "a `common` variable cannot be constant"
            );
            require!(
                may_be_zero(initializer),
                Linkage,
                initializer.span,
                "a `common` variable must start as zero"
            );
        }
        _ => {}
    }
    if is_special_list(symbol.name.name) {
        check_list(cx, variable, ty, initializer)?;
    }
    Ok(())
}

fn may_be_zero(value: &Value<'_>) -> bool {
    match value.kind {
        ValueKind::Aggregate(_, elements) => elements.iter().all(|one| may_be_zero(&one.value)),
        ValueKind::Splat(element) => may_be_zero(&element.value),
        ValueKind::String(escaped) => unescape(escaped).iter().all(|&byte| byte == 0),
        ValueKind::Float(literal) => {
            float::double(literal).is_none_or(|number| number.to_bits() == 0)
        }
        ValueKind::Expression(Operation {
            opcode: Opcode::IntToPtr,
            op: Op::Cast { value, .. },
            ..
        }) => may_be_zero(&value.value),
        ValueKind::Global(_) | ValueKind::Undef | ValueKind::Poison => false,
        _ => value.integer().is_none_or(|number| number == 0),
    }
}

fn check_list<'m>(
    cx: &Context<'m>,
    variable: &Variable<'m>,
    ty: Ty<'m>,
    initializer: &Value<'m>,
) -> Checked {
    let (name, span) = (variable.symbol.name.name, variable.symbol.name.span);
    require!(
        variable.symbol.linkage == Some(Linkage::Appending),
        SpecialGlobal,
        span,
        "`@{name}` must be `appending`"
    );
    let Some((_, element)) = ty.array() else { return Ok(()) };
    if name.bytes().ends_with(b"tors") {
        let code = cx.types.pointer(AddressSpace::Program);
        let fields = element.structure().map_or(&[][..], |(fields, _)| fields);
        let fits = matches!(*fields, [Ty::Int(32), function, Ty::Ptr(_)] if function == code);
        require!(
            fits,
            SpecialGlobal,
            variable.ty.span,
            "`@{name}` holds `{{ i32, ptr, ptr }}`, not {element}"
        );
        return Ok(());
    }
    require!(
        element.is_pointer(),
        SpecialGlobal,
        variable.ty.span,
        "`@{name}` holds pointers, not {element}"
    );
    let ValueKind::Aggregate(_, members @ [_, ..]) = initializer.kind else {
        fail!(SpecialGlobal, initializer.span, "`@{name}` must list one member or more")
    };
    let is_ifunc = |name| matches!(cx.find(name).map(|one| one.kind), Some(EntityKind::Alias(alias)) if alias.is_ifunc);
    for member in members {
        match without_casts(&member.value).kind {
            ValueKind::Global(global) if !global.is_number() && !is_ifunc(global) => {}
            _ => fail!(
                SpecialGlobal,
                member.span,
                "a member of `@{name}` must be a named variable, function or alias"
            ),
        }
    }
    Ok(())
}
