//! Cuts a range of bytes into the parts that lie in one leaf each.

use super::view::{Index, Site};
use crate::passes::structs::limits::MAX_PIECES;
use crate::passes::structs::reason::Reason;
use crate::passes::structs::shape::{Dimension, Shape, ShapeKind, common_align, fields_from};
use crate::passes::structs::trace::RootId;

/// Bytes that lie side by side in the object of one leaf.
#[derive(Clone)]
pub(crate) struct Piece<'a> {
    pub(crate) root: RootId,
    pub(crate) leaf: usize,
    pub(crate) scalar: &'a Shape<'a>,
    /// They lead to the scalar where it starts.
    pub(crate) indices: Vec<Index<'a>>,
    /// Where in that scalar it starts.
    pub(crate) byte: u64,
    /// Where in the range it starts.
    pub(crate) at: u64,
    pub(crate) size: u64,
    /// The arrays of structs that it gathers a field from. Empty if it was contiguous before.
    pub(crate) gathers: Vec<Dimension>,
}

impl Piece<'_> {
    pub(crate) fn align(&self) -> u64 {
        common_align(self.scalar.natural_align(), self.byte)
    }

    pub(crate) fn is_whole_scalar(&self) -> bool {
        self.byte == 0 && self.size == self.scalar.size
    }

    /// Whether it takes the same bytes of its range as `other`.
    pub(super) fn mirrors(&self, other: &Self) -> bool {
        (self.at, self.size, &self.gathers) == (other.at, other.size, &other.gathers)
    }
}

/// How to cut an array of structs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arrays {
    /// One piece for each field.
    Gather,
    /// One piece for each field of each element, in the order of their offsets.
    Unroll,
}

/// A site in the view of a root.
pub(super) struct Region<'a> {
    pub(super) root: RootId,
    pub(super) site: Site<'a>,
}

impl<'a> Region<'a> {
    /// The pieces of the `length` bytes from `at` on.
    pub(super) fn cut(
        &self,
        at: u64,
        length: u64,
        arrays: Arrays,
    ) -> Result<Vec<Piece<'a>>, Reason> {
        let Site { view, first_leaf, ref indices } = self.site;
        let mut cutter = Cutter {
            root: self.root,
            arrays,
            indices: indices.clone(),
            gathers: Vec::new(),
            pieces: Vec::new(),
        };
        if length > 0 {
            cutter.run(view.shape, first_leaf, Range { start: view.offset + at, length, at })?;
        }
        Ok(cutter.pieces)
    }
}

#[derive(Clone, Copy)]
struct Range {
    /// In the shape in hand.
    start: u64,
    length: u64,
    /// In the range that is being cut.
    at: u64,
}

impl Range {
    /// Its part between `start` and `end`, counted from `start`.
    fn within(self, start: u64, end: u64) -> Self {
        let (from, to) = (self.start.max(start), end.min(self.end()));
        Self { start: from - start, length: to - from, at: self.at + from - self.start }
    }

    fn end(self) -> u64 {
        self.start + self.length
    }
}

struct Cutter<'a> {
    root: RootId,
    arrays: Arrays,
    indices: Vec<Index<'a>>,
    gathers: Vec<Dimension>,
    pieces: Vec<Piece<'a>>,
}

impl<'a> Cutter<'a> {
    /// Cuts a range of the copies of `element` that the last index counts.
    fn run(&mut self, element: &'a Shape<'a>, leaf: usize, range: Range) -> Result<(), Reason> {
        let (last, stride) = (self.indices.len() - 1, element.size);
        let mut index = range.start / stride;
        while index * stride < range.end() {
            let start = index * stride;
            let whole = if start < range.start { 0 } else { (range.end() - start) / stride };
            let gathers = self.arrays == Arrays::Gather && !element.is_plain && whole > 1;
            let end = if element.is_plain { range.end() } else { start + stride };
            self.indices[last].constant += index as i64;
            self.gathers.extend(gathers.then_some(Dimension { length: whole, stride }));
            self.cut(element, leaf, range.within(start, end))?;
            self.gathers.truncate(self.gathers.len() - usize::from(gathers));
            self.indices[last].constant -= index as i64;
            index = if gathers { index + whole } else { end.div_ceil(stride) };
        }
        Ok(())
    }

    fn cut(&mut self, shape: &'a Shape<'a>, leaf: usize, range: Range) -> Result<(), Reason> {
        match shape.kind {
            ShapeKind::Scalar(_) if self.pieces.len() == MAX_PIECES => {
                return Err(Reason::TooManyPieces);
            }
            ShapeKind::Scalar(_) => self.pieces.push(Piece {
                root: self.root,
                leaf,
                scalar: shape,
                indices: self.indices.clone(),
                byte: range.start,
                at: range.at,
                size: self.gathers.iter().map(|one| one.length).product::<u64>() * range.length,
                gathers: self.gathers.clone(),
            }),
            ShapeKind::Array { element, .. } => {
                self.indices.push(Index::fixed(0));
                self.run(element, leaf, range)?;
                self.indices.pop();
            }
            ShapeKind::Struct { fields, .. } => {
                let fields = fields_from(fields, range.start).iter();
                for field in fields.take_while(|field| field.offset < range.end()) {
                    if field.shape.size > 0 {
                        let part = range.within(field.offset, field.end());
                        self.cut(field.shape, leaf + field.first_leaf, part)?;
                    }
                }
            }
        }
        Ok(())
    }
}
