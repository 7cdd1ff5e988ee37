//! Floating-point intrinsics, and the conversions and comparisons of any family.

use super::site::Site;
use crate::ir::fault::Checked;
use crate::ir::types::Ty;

const ROUNDINGS: [&str; 6] = [
    "round.dynamic",
    "round.tonearest",
    "round.tonearestaway",
    "round.downward",
    "round.upward",
    "round.towardzero",
];
const EXCEPTIONS: [&str; 3] = ["fpexcept.ignore", "fpexcept.maytrap", "fpexcept.strict"];
const FLOAT_PREDICATES: [&str; 14] = [
    "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule",
    "une",
];
const INTEGER_PREDICATES: [&str; 10] =
    ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];

pub(super) fn check(site: &Site<'_, '_>) -> Checked {
    match site.stem {
        "is.fpclass" | "vp.is.fpclass" => site.number_in(1, 0..1024),
        "fptrunc.round" => site.word_in(1, &ROUNDINGS[1..]),
        "lrint" | "llrint" | "lround" | "llround" => check_conversion(site, "lrint"),
        "vp.lrint" | "vp.llrint" => Ok(()),
        "vp.fcmp" => site.word_in(2, &FLOAT_PREDICATES),
        "vp.icmp" => site.word_in(2, &INTEGER_PREDICATES),
        stem => match (stem.strip_prefix("experimental.constrained."), stem.strip_prefix("vp.")) {
            (Some(operation), _) => check_constrained(site, operation),
            (_, Some(operation)) => check_conversion(site, operation),
            _ => Ok(()),
        },
    }
}

fn check_constrained(site: &Site<'_, '_>, operation: &str) -> Checked {
    let last = site.types.len() - 1;
    match operation {
        "fcmp" | "fcmps" => site.word_in(2, &FLOAT_PREDICATES)?,
        _ if site.types[last - 1] == Ty::Metadata => site.word_in(last - 1, &ROUNDINGS)?,
        _ => {}
    }
    site.word_in(last, &EXCEPTIONS)?;
    if matches!(operation, "lrint" | "llrint" | "lround" | "llround") {
        site.needs(site.result.lanes().or(site.types[0].lanes()).is_none(), "scalar types")?;
    }
    check_conversion(site, operation)
}

/// If `operation` is the name of a cast, the intrinsic converts what that cast does.
fn check_conversion(site: &Site<'_, '_>, operation: &str) -> Checked {
    let Some(&source) = site.types.first() else { return Ok(()) };
    let (from, to) = (source.scalar(), site.result.scalar());
    let (fits, what) = match operation {
        // The constrained `trunc` rounds, and is no cast.
        "trunc" if site.stem == "vp.trunc" => {
            (from.is_int() && to.is_int() && from.bits() > to.bits(), "a narrower integer")
        }
        "zext" | "sext" => {
            (from.is_int() && to.is_int() && from.bits() < to.bits(), "a wider integer")
        }
        "fptrunc" => (
            from.is_float() && to.is_float() && from.bits() > to.bits(),
            "a narrower floating-point type",
        ),
        "fpext" => (
            from.is_float() && to.is_float() && from.bits() < to.bits(),
            "a wider floating-point type",
        ),
        "fptoui" | "fptosi" | "lrint" | "llrint" => {
            (from.is_float() && to.is_int(), "an integer from a floating-point number")
        }
        "uitofp" | "sitofp" => {
            (from.is_int() && to.is_float(), "a floating-point number from an integer")
        }
        "ptrtoint" => (from.is_pointer() && to.is_int(), "an integer from a pointer"),
        "inttoptr" => (from.is_int() && to.is_pointer(), "a pointer from an integer"),
        _ => return Ok(()),
    };
    site.needs(fits, format_args!("to give {what}, not {to} from {from}"))?;
    site.needs(source.lanes() == site.result.lanes(), "as many results as operands")
}
