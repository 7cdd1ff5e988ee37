//! Intrinsics on vectors and matrices.

use std::ops::Range;

use irstream_grammar::full::{AttributeKind, AttributeValue};

use super::site::Site;
use crate::ir::fault::Checked;
use crate::ir::types::Ty;
use crate::verify::attribute::numbers;

pub(super) fn check(site: &Site<'_, '_>) -> Checked {
    let &Site { result, types, .. } = site;
    match site.stem {
        "get.active.lane.mask" => site.needs(
            result.lanes().is_some() && result.scalar() == Ty::BOOL,
            "to give a vector of `i1`",
        ),
        "experimental.get.vector.length" => {
            site.number_is(1, |factor| factor > 0, "a number above zero")
        }
        "stepvector" => {
            site.needs(matches!(result.scalar(), Ty::Int(8..)), "integers of 8 bits or more")
        }
        "vector.reduce.fadd" | "vector.reduce.fmul" => {
            site.argument(1, types[1].scalar().is_float(), "floating-point elements")
        }
        "vector.reduce.fmax" | "vector.reduce.fmin" => {
            site.argument(0, types[0].scalar().is_float(), "floating-point elements")
        }
        "vector.reduce.fmaximum" | "vector.reduce.fminimum" => Ok(()),
        stem if stem.starts_with("vector.reduce.") => {
            site.argument(0, types[0].scalar().is_int(), "integer elements")
        }
        "vector.partial.reduce.add" | "vector.partial.reduce.fadd" => {
            let what = "a length that is a multiple of the accumulator's";
            site.argument(1, length(types[1]) % length(types[0]) == 0, what)
        }
        "vector.insert" => check_part(site, types[0], types[1], 2),
        "vector.extract" => check_part(site, types[0], result, 1),
        "vector.splice.left" if site.name.bytes().starts_with(b"llvm.vector.splice.left") => {
            check_splice(site, |length| 0..length)
        }
        "vector.splice.right" => check_splice(site, |length| 0..length + 1),
        "vector.splice.left" | "experimental.vp.splice" => {
            check_splice(site, |length| -length..length)
        }
        "experimental.vector.match" => {
            let element = types[0].scalar();
            site.argument(0, element.is_int(), "integer elements")?;
            let fits = !types[1].is_scalable() && types[1].scalar() == element;
            site.argument(1, fits, format_args!("a fixed vector of {element}"))
        }
        "matrix.multiply" => {
            check_matrix(site, types[0], result, [2, 3])?;
            check_matrix(site, types[1], result, [3, 4])?;
            check_matrix(site, result, result, [2, 4])
        }
        "matrix.transpose" => check_matrix(site, result, result, [1, 2]),
        "matrix.column.major.load" => check_strided(site, result, 1),
        "matrix.column.major.store" => check_strided(site, types[0], 2),
        _ => Ok(()),
    }
}

/// The number of elements, which for a scalable vector is the least.
fn length(vector: Ty<'_>) -> i128 {
    vector.lanes().map_or(1, |lanes| lanes.count.into())
}

/// `part` lies in `whole`, at the argument `index`.
fn check_part(site: &Site<'_, '_>, whole: Ty<'_>, part: Ty<'_>, index: usize) -> Checked {
    site.needs(whole.scalar() == part.scalar(), "vectors with one type of element")?;
    let Some(start) = site.number(index).map(|start| i128::from(start as u32)) else {
        return Ok(());
    };
    let count = length(part);
    site.argument(index, start % count == 0, format_args!("a multiple of {count}"))?;
    let is_inside = whole.is_scalable() != part.is_scalable() || start + count <= length(whole);
    site.argument(index, is_inside, format_args!("a place where {part} fits into {whole}"))
}

fn check_splice(site: &Site<'_, '_>, offsets: fn(i128) -> Range<i128>) -> Checked {
    let checker = site.checker;
    let scale =
        match checker.cx.groups.find(checker.head.attributes, "vscale_range").map(|one| one.kind) {
            Some(AttributeKind::Keyword(_, AttributeValue::Other(text))) => {
                numbers(text).first().copied()
            }
            _ => None,
        };
    let scale =
        scale.filter(|_| site.result.is_scalable() || site.stem.contains("vp")).unwrap_or(1);
    site.number_in(2, offsets(length(site.result) * i128::from(scale)))
}

/// `matrix` has the elements of `result`, in the rows and columns that two arguments give.
fn check_matrix(site: &Site<'_, '_>, matrix: Ty<'_>, result: Ty<'_>, shape: [usize; 2]) -> Checked {
    let element = result.scalar();
    site.needs(element.is_int() || element.is_float(), "integer or floating-point elements")?;
    site.needs(matrix.scalar() == element, "matrices with one type of element")?;
    let [Some(rows), Some(columns)] = shape.map(|index| site.number(index)) else { return Ok(()) };
    let fits = rows >= 0 && length(matrix) == rows * columns;
    site.needs(fits, format_args!("{rows} by {columns} elements, which {matrix} does not have"))
}

/// The argument `stride` is followed by a flag, and by the rows and columns of `matrix`.
fn check_strided(site: &Site<'_, '_>, matrix: Ty<'_>, stride: usize) -> Checked {
    check_matrix(site, matrix, matrix, [stride + 2, stride + 3])?;
    let (rows, bits) = (site.number(stride + 2).unwrap_or(0), site.types[stride].bits());
    site.number_is(stride, |_| bits <= Some(64), "at most 64 bits")?;
    site.number_is(
        stride,
        |step| !(0..rows).contains(&step),
        format_args!("a stride of {rows} or more"),
    )
}
