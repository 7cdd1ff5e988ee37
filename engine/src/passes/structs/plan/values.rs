//! The table by which a value that spans fields is put together or taken apart.

use super::pieces::{Arrays, Piece, Region};
use crate::passes::structs::limits::MAX_PIECES;
use crate::passes::structs::reason::Reason;
use crate::passes::structs::shape::{ScalarKind, Shape, ShapeKind};

/// A part of a value that has no struct in it.
pub(crate) struct Member<'a> {
    /// The indices for `extractvalue`. None if the value is no aggregate.
    pub(crate) path: Vec<u64>,
    pub(crate) part: Part<'a>,
}

pub(crate) struct Part<'a> {
    pub(crate) shape: &'a Shape<'a>,
    pub(crate) form: Form<'a>,
}

pub(crate) enum Form<'a> {
    /// It lies in one leaf.
    Direct(Piece<'a>),
    /// Its bits lie in several, in the order of their offsets.
    Bits(Vec<Piece<'a>>),
    /// It is a vector that goes lane by lane.
    Lanes(Vec<Part<'a>>),
}

/// The members of a value of `shape` at the start of `region`.
pub(super) fn members<'a>(
    region: &Region<'a>,
    shape: &'a Shape<'a>,
) -> Result<Vec<Member<'a>>, Reason> {
    let mut table = Table { region, path: Vec::new(), members: Vec::new(), budget: MAX_PIECES };
    table.add(shape, 0)?;
    if table.members.is_empty() { Err(Reason::Indivisible) } else { Ok(table.members) }
}

struct Table<'a, 'r> {
    region: &'r Region<'a>,
    path: Vec<u64>,
    members: Vec<Member<'a>>,
    budget: usize,
}

impl<'a> Table<'a, '_> {
    fn add(&mut self, shape: &'a Shape<'a>, at: u64) -> Result<(), Reason> {
        match shape.kind {
            _ if shape.size == 0 => {}
            ShapeKind::Struct { fields, .. } => {
                for field in fields.iter().filter(|field| !field.is_padding) {
                    self.add_inner(field.member as u64, field.shape, at + field.offset)?;
                }
            }
            ShapeKind::Array { length, element } if !self.is_in_one_leaf(shape, at) => {
                (0..length).try_for_each(|i| self.add_inner(i, element, at + i * element.size))?;
            }
            _ => {
                let part = self.part(shape, at)?;
                self.members.push(Member { path: self.path.clone(), part });
            }
        }
        Ok(())
    }

    fn add_inner(&mut self, index: u64, shape: &'a Shape<'a>, at: u64) -> Result<(), Reason> {
        self.path.push(index);
        self.add(shape, at)?;
        self.path.pop();
        Ok(())
    }

    fn is_in_one_leaf(&self, shape: &Shape, at: u64) -> bool {
        shape.is_plain
            && self.region.cut(at, shape.size, Arrays::Unroll).is_ok_and(|pieces| pieces.len() == 1)
    }

    fn part(&mut self, shape: &'a Shape<'a>, at: u64) -> Result<Part<'a>, Reason> {
        let mut pieces = self.region.cut(at, shape.store_size(), Arrays::Unroll)?;
        self.budget = self.budget.checked_sub(pieces.len()).ok_or(Reason::TooManyPieces)?;
        let form = match shape.scalar().map(|scalar| scalar.kind) {
            _ if pieces.len() == 1 => Form::Direct(pieces.remove(0)),
            Some(ScalarKind::Integer(_) | ScalarKind::Float) => Form::Bits(pieces),
            Some(ScalarKind::Vector { lanes, lane }) => {
                let lanes = (0..lanes).map(|index| self.part(lane, at + index * lane.size));
                Form::Lanes(lanes.collect::<Result<_, _>>()?)
            }
            // A pointer that was put together from bits would have lost its provenance.
            _ => return Err(Reason::Indivisible),
        };
        Ok(Part { shape, form })
    }
}

impl<'a> Part<'a> {
    pub(crate) fn for_each_piece(&self, visit: &mut impl FnMut(&Piece<'a>)) {
        match &self.form {
            Form::Direct(piece) => visit(piece),
            Form::Bits(pieces) => pieces.iter().for_each(visit),
            Form::Lanes(lanes) => lanes.iter().for_each(|lane| lane.for_each_piece(visit)),
        }
    }
}
