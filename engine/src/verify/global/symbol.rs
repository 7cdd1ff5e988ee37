//! Linkage, visibility and comdats.

use irstream_grammar::full::{EntityKind, Symbol};
use irstream_grammar::keyword::{DllStorage, Linkage, Visibility};

use crate::ir::fault::{Checked, Fault, fail, require};
use crate::ir::rule::Rule;
use crate::ir::symbol::is_declaration;
use crate::verify::context::Context;

pub(super) fn check_linkage(kind: EntityKind<'_>, symbol: &Symbol<'_>) -> Checked {
    use Linkage::*;
    let (span, linkage) = (symbol.name.span, symbol.linkage.unwrap_or(External));
    let is_plain = !matches!(linkage, ExternWeak | Common | Appending);
    let (fits, what) = match kind {
        _ if is_declaration(kind) => (matches!(linkage, External | ExternWeak), "a declaration"),
        EntityKind::Function(_) => (is_plain, "a function definition"),
        EntityKind::Alias(alias) if alias.is_ifunc => {
            (is_plain && linkage != AvailableExternally, "an ifunc")
        }
        EntityKind::Alias(_) => (is_plain, "an alias"),
        _ => (true, "a variable"),
    };
    require!(fits, Linkage, span, "{what} cannot be `{}`", linkage.word());

    let visibility = symbol.visibility.filter(|&visibility| visibility != Visibility::Default);
    let conflict = match (symbol.dll_storage, visibility) {
        (_, Some(visibility)) if linkage.is_local() => Some((linkage.word(), visibility.word())),
        (Some(storage), _) if linkage.is_local() => Some((linkage.word(), storage.word())),
        (Some(storage @ DllStorage::Import), Some(visibility))
        | (Some(storage), Some(visibility @ Visibility::Hidden)) => {
            Some((visibility.word(), storage.word()))
        }
        (Some(DllStorage::Import), _) if symbol.dso_local => Some(("dso_local", "dllimport")),
        _ => None,
    };
    if let Some((one, other)) = conflict {
        fail!(Linkage, span, "a symbol cannot be both `{one}` and `{other}`");
    }
    let is_imported = symbol.dll_storage == Some(DllStorage::Import);
    require!(
        !is_imported || is_declaration(kind) || linkage == AvailableExternally,
        Linkage,
        span,
        "a definition cannot be `dllimport`"
    );
    Ok(())
}

pub(super) fn check_comdat(cx: &Context<'_>, kind: EntityKind<'_>, symbol: &Symbol<'_>) -> Checked {
    require!(
        !(cx.facts.triple.is_coff
            && symbol.linkage == Some(Linkage::Private)
            && cx.comdats.contains_key(&symbol.name.name)),
        Comdat,
        symbol.name.span,
        "in COFF the symbol that a comdat is named for cannot be `private`"
    );
    let Some(comdat) = symbol.comdat else { return Ok(()) };
    let (span, name) = (comdat.span, comdat.name);
    require!(!name.is_number(), Comdat, span, "a comdat needs a name");
    if !cx.comdats.contains_key(&name) {
        return Err(Fault::undefined(Rule::UndefinedComdat, span, format_args!("${name}")));
    }
    require!(!is_declaration(kind), Comdat, span, "a declaration cannot be in a comdat");
    if let Some(linkage @ (Linkage::AvailableExternally | Linkage::Common)) = symbol.linkage {
        fail!(Comdat, span, "a symbol that is `{}` cannot be in a comdat", linkage.word());
    }
    let follows_metadata = symbol.attachments.iter().any(|one| one.span < span);
    if follows_metadata && matches!(kind, EntityKind::Function(_)) {
        let finding = Rule::Comdat.at(span, "`comdat` must come before a function's metadata");
        return Err(finding.help("linking with irstream moves it to its place").into());
    }
    Ok(())
}
