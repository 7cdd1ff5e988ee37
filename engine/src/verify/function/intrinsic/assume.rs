//! The bundles of `llvm.assume`, each of which states an attribute.

use irstream_grammar::full::{Attribute, AttributeKind, AttributeValue, Bundle};

use super::site::Site;
use crate::ir::fault::{Checked, fail, require};
use crate::ir::types::Ty;
use crate::verify::attribute::is_boolean;

pub(super) fn check(site: &Site<'_, '_>) -> Checked {
    if site.stem != "assume" || site.call.bundles.is_empty() {
        return Ok(());
    }
    site.argument(
        0,
        site.number(0).is_some_and(|truth| truth != 0),
        "`true`, beside its bundles,",
    )?;
    site.call.bundles.iter().try_for_each(|bundle| check_bundle(site, bundle))
}

fn check_bundle(site: &Site<'_, '_>, bundle: &Bundle<'_>) -> Checked {
    let types = bundle.operands.iter().map(|operand| site.checker.cx.types.resolve(&operand.ty));
    let (types, tag) = (types.collect::<Checked<Vec<_>>>()?, bundle.tag.escaped);
    let (fits, what) = match tag {
        b"separate_storage" => (matches!(types[..], [Ty::Ptr(_), Ty::Ptr(_)]), "two pointers"),
        b"align" => (
            matches!(types[..], [Ty::Ptr(_), Ty::Int(_)] | [Ty::Ptr(_), Ty::Int(_), Ty::Int(_)]),
            "a pointer and one or two integers",
        ),
        b"dereferenceable" => {
            (matches!(types[..], [Ty::Ptr(_), Ty::Int(_)]), "a pointer and an integer")
        }
        b"allockind"
        | b"allocsize"
        | b"alignstack"
        | b"captures"
        | b"dereferenceable_or_null"
        | b"memory"
        | b"nofpclass"
        | b"uwtable"
        | b"vscale_range" => (
            matches!(bundle.operands, [_, number] if number.value.integer().is_some()),
            "a value and a number",
        ),
        // These are older attributes, which LLVM reads only where attributes stand.
        b"nocapture"
        | b"argmemonly"
        | b"inaccessiblememonly"
        | b"inaccessiblemem_or_argmemonly" => {
            return unknown(bundle);
        }
        _ if tag == b"ignore" || is_boolean(tag) => (types.len() <= 2, "at most two operands"),
        _ => {
            let kind = AttributeKind::Keyword(tag, AttributeValue::None);
            let positions = Attribute { span: bundle.span, kind }.positions();
            match (positions.function, positions.parameter, positions.result) {
                // Only a word that is no attribute, and `alignstack`, may stand anywhere.
                (true, true, true) => return unknown(bundle),
                (_, true, _) => (types.len() == 1, "one operand"),
                _ => (types.is_empty(), "no operand"),
            }
        }
    };
    require!(fits, Bundle, bundle.span, "an assumption of `{}` takes {what}", tag.escape_ascii());
    Ok(())
}

fn unknown(bundle: &Bundle<'_>) -> Checked {
    let tag = bundle.tag.escaped.escape_ascii();
    fail!(Bundle, bundle.tag.span, "`llvm.assume` cannot state `{tag}`, which is not an attribute")
}
