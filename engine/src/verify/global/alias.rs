//! Aliases and ifuncs.

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::full::{Alias, EntityKind, Op, Operation, Value, ValueKind};
use irstream_grammar::keyword::Linkage;

use crate::ir::fault::{Checked, Fault, fail, require};
use crate::ir::symbol::{Global, without_casts};
use crate::ir::types::Ty;
use crate::verify::context::Context;

/// The global that each alias met so far leads to, by the span of its name.
type Ends<'m> = HashMap<Span, Option<&'m Global<'m>>>;

pub(in crate::verify) fn check_aliases(cx: &Context<'_>) {
    let mut ends = Ends::default();
    for entity in &cx.entities {
        if let EntityKind::Alias(alias) = entity.kind {
            cx.report.take(check(cx, alias, &mut ends));
        }
    }
}

fn check<'m>(cx: &Context<'m>, alias: &'m Alias<'m>, ends: &mut Ends<'m>) -> Checked {
    let held = cx.types.resolve(&alias.ty)?;
    require!(held != Ty::Void, InvalidType, alias.ty.span, "an alias or ifunc cannot be of {held}");
    let (symbol, target) = (&alias.symbol, &alias.target);
    let is_plain = symbol.section.is_none() && symbol.comdat.is_none() && symbol.align.is_none();
    require!(
        is_plain && (alias.is_ifunc || symbol.attachments.is_empty()),
        Alias,
        symbol.name.span,
        "only `partition`, or for an ifunc metadata, can follow the target"
    );
    let ty = match (&alias.target_type, target.kind) {
        (None, ValueKind::Expression(operation)) => cx.types.result_of(operation, target.span)?,
        (ty, _) => cx.types.resolve(ty.as_ref().ok_or(Fault::Known)?)?,
    };
    require!(ty.is_pointer(), Alias, target.span, "an alias or ifunc needs a pointer, not {ty}");
    cx.check_constant(target, ty)?;
    let end = follow(cx, alias, ends)?;
    if alias.is_ifunc {
        return check_resolver(end, target);
    }
    let is_address = matches!(target.kind, ValueKind::Global(_) | ValueKind::Expression(_));
    require!(is_address, Alias, target.span, "an alias must point to a global");
    let mut globals = Vec::new();
    target.walk(&mut |value| {
        if let ValueKind::Global(name) = value.kind {
            globals.extend(cx.find(name).map(|global| (global, name, value.span)));
        }
    });
    let available = Some(Linkage::AvailableExternally);
    require!(
        alias.symbol.linkage != available
            || matches!(without_casts(target).kind, ValueKind::Global(_)),
        Alias,
        target.span,
        "an `available_externally` alias must point straight to a global"
    );
    for (global, name, span) in globals {
        if alias.symbol.linkage == available {
            require!(
                global.symbol.linkage == available,
                Alias,
                span,
                "`@{name}` must be `available_externally`, as its alias is"
            );
        } else {
            require!(
                !global.is_external(),
                Alias,
                span,
                "an alias must point to a definition, and `@{name}` is not one"
            );
        }
        let is_alias = matches!(global.kind, EntityKind::Alias(next) if !next.is_ifunc);
        require!(
            !(is_alias && global.is_interposable()),
            Alias,
            span,
            "an alias cannot point to `@{name}`, an alias that the linker may replace"
        );
    }
    Ok(())
}

/// The global that the chain of aliases from `start` ends at. Each link is followed once.
fn follow<'m>(
    cx: &Context<'m>,
    start: &'m Alias<'m>,
    ends: &mut Ends<'m>,
) -> Checked<Option<&'m Global<'m>>> {
    let (mut chain, mut alias) = (Vec::new(), start);
    let end = loop {
        let span = alias.symbol.name.span;
        match ends.get(&span) {
            Some(&end) if !chain.contains(&span) => break end,
            Some(_) => fail!(Alias, span, "`@{}` is an alias of itself", alias.symbol.name.name),
            None => _ = ends.insert(span, None),
        }
        chain.push(span);
        let ValueKind::Global(name) = base(&alias.target).kind else { break None };
        match cx.find(name) {
            Some(Global { kind: EntityKind::Alias(next), .. }) if !next.is_ifunc => alias = next,
            other => break other,
        }
    };
    ends.extend(chain.into_iter().map(|span| (span, end)));
    Ok(end)
}

/// What `value` points into, at any offset.
fn base<'a>(value: &'a Value<'a>) -> &'a Value<'a> {
    let value = without_casts(value);
    match value.kind {
        ValueKind::Expression(Operation { op: Op::GetElementPtr { pointer, .. }, .. }) => {
            base(&pointer.value)
        }
        _ => value,
    }
}

fn check_resolver(resolver: Option<&Global<'_>>, target: &Value<'_>) -> Checked {
    let resolver = resolver.filter(|_| matches!(without_casts(target).kind, ValueKind::Global(_)));
    let defined = resolver.filter(|found| found.function().is_some() && !found.is_external());
    let Some(resolver) = defined else {
        fail!(Alias, target.span, "the resolver of an ifunc must be a function definition")
    };
    let result = resolver.signature.ok_or(Fault::Known)?.result;
    require!(
        result.is_pointer(),
        Alias,
        target.span,
        "the resolver of an ifunc must return a pointer, not {result}"
    );
    Ok(())
}
