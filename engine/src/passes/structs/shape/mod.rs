//! Types as maps of bytes.
//!
//! Padding is a field like any other, so every byte of an object belongs to one leaf. That makes
//! splitting exact whatever type the program views the object through.

mod catalog;
mod initializer;
mod respell;

use std::fmt::Write;

pub(crate) use catalog::Catalog;
pub(crate) use initializer::{Constant, Initializer};
pub(crate) use respell::{Hints, respell};

#[derive(Debug)]
pub(crate) struct Shape<'a> {
    pub(crate) kind: ShapeKind<'a>,
    pub(crate) size: u64,
    /// How many objects it splits into. It saturates.
    pub(crate) leaf_count: usize,
    pub(crate) height: usize,
    /// Equal for shapes that divide their bytes alike, whatever the types of their scalars.
    pub(crate) pattern: usize,
    /// Whether it has no struct in it, and so is a leaf as it stands.
    pub(crate) is_plain: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ShapeKind<'a> {
    Scalar(Scalar<'a>),
    Array { length: u64, element: &'a Shape<'a> },
    Struct { fields: &'a [Field<'a>], origin: Origin },
}

/// How a struct type is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Literal,
    PackedLiteral,
    Named,
    /// Named as clang names a union: the fields are only one of its members.
    Union,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scalar<'a> {
    pub(crate) ty: &'a str,
    pub(crate) kind: ScalarKind<'a>,
    pub(crate) store_size: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ScalarKind<'a> {
    Integer(u64),
    /// A floating-point type whose bits lie in memory as those of an integer do.
    Float,
    Pointer,
    /// A vector whose lanes lie in memory as an array's elements do.
    Vector {
        lanes: u64,
        lane: &'a Shape<'a>,
    },
    Other,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Field<'a> {
    pub(crate) shape: &'a Shape<'a>,
    pub(crate) offset: u64,
    /// Its index in the struct. Padding has that of the member before it.
    pub(crate) member: usize,
    pub(crate) is_padding: bool,
    /// How many leaves the fields before it have.
    pub(crate) first_leaf: usize,
}

/// What becomes one object: a scalar, in every array that lies on the way to it.
#[derive(Debug)]
pub(crate) struct Leaf<'a> {
    /// Such as `.0.1`.
    pub(crate) path: String,
    /// Of its first scalar, in the whole.
    pub(crate) offset: u64,
    /// Outermost first.
    pub(crate) dimensions: Vec<Dimension>,
    pub(crate) scalar: &'a Shape<'a>,
    pub(crate) is_padding: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dimension {
    pub(crate) length: u64,
    /// The distance between its elements before splitting.
    pub(crate) stride: u64,
}

impl<'a> Shape<'a> {
    pub(crate) fn scalar(&self) -> Option<Scalar<'a>> {
        match self.kind {
            ShapeKind::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// What a load or store of it touches.
    pub(crate) fn store_size(&self) -> u64 {
        self.scalar().map_or(self.size, |scalar| scalar.store_size)
    }

    /// The alignment of each copy of this scalar in a split object: at least its ABI alignment.
    pub(crate) fn natural_align(&self) -> u64 {
        common_align(1 << 32, self.size)
    }

    /// The field that a `getelementptr` index selects.
    pub(crate) fn member(&self, index: usize) -> Option<&'a Field<'a>> {
        let ShapeKind::Struct { fields, .. } = self.kind else { return None };
        fields.get(fields.partition_point(|field| field.member < index))
    }

    /// Whether nothing but padding follows `field` in this struct.
    pub(crate) fn is_last_member(&self, field: &Field) -> bool {
        let ShapeKind::Struct { fields, .. } = self.kind else { return false };
        fields_from(fields, field.end())
            .iter()
            .all(|later| later.is_padding || later.shape.size == 0)
    }

    /// The type of a plain shape.
    pub(crate) fn ty(&self) -> String {
        match self.kind {
            ShapeKind::Scalar(scalar) => scalar.ty.to_owned(),
            ShapeKind::Array { length, element } => format!("[{length} x {}]", element.ty()),
            ShapeKind::Struct { .. } => unreachable!("a plain shape has no struct"),
        }
    }

    /// The constant with no bit set.
    pub(crate) fn zero(&self) -> &'static str {
        match self.scalar().map(|scalar| scalar.kind) {
            Some(ScalarKind::Integer(_)) => "0",
            Some(ScalarKind::Pointer) => "null",
            _ => "zeroinitializer",
        }
    }

    pub(crate) fn leaves(&'a self) -> impl Iterator<Item = Leaf<'a>> {
        (0..self.leaf_count).map(|index| self.leaf(index))
    }

    pub(crate) fn leaf(&'a self, mut index: usize) -> Leaf<'a> {
        let (path, dimensions) = (String::new(), Vec::new());
        let mut leaf = Leaf { path, offset: 0, dimensions, scalar: self, is_padding: false };
        loop {
            leaf.scalar = match leaf.scalar.kind {
                ShapeKind::Scalar(_) => return leaf,
                ShapeKind::Array { length, element } => {
                    leaf.dimensions.push(Dimension { length, stride: element.size });
                    element
                }
                ShapeKind::Struct { fields, .. } => {
                    let field = fields[fields.partition_point(|f| f.first_leaf <= index) - 1];
                    let prefix = if field.is_padding { "pad" } else { "" };
                    _ = write!(leaf.path, ".{prefix}{}", field.member);
                    leaf.offset += field.offset;
                    leaf.is_padding |= field.is_padding;
                    index -= field.first_leaf;
                    field.shape
                }
            };
        }
    }
}

impl Field<'_> {
    pub(crate) fn end(&self) -> u64 {
        self.offset + self.shape.size
    }
}

/// The `fields` from the one that holds the byte at `offset` on.
pub(crate) fn fields_from<'a>(fields: &'a [Field<'a>], offset: u64) -> &'a [Field<'a>] {
    &fields[fields.partition_point(|field| field.end() <= offset)..]
}

impl Leaf<'_> {
    /// Its type, without the first `depth` dimensions.
    pub(crate) fn ty(&self, depth: usize) -> String {
        let wrap = |inner, dimension: &Dimension| format!("[{} x {inner}]", dimension.length);
        self.dimensions[depth..].iter().rev().fold(self.scalar.ty(), wrap)
    }

    pub(crate) fn size(&self) -> u64 {
        self.dimensions.iter().map(|dimension| dimension.length).product::<u64>() * self.scalar.size
    }

    /// Whether its bytes were side by side before splitting too.
    pub(crate) fn is_contiguous(&self) -> bool {
        let span = self.dimensions.iter().map(|d| (d.length - 1) * d.stride).sum::<u64>();
        span + self.scalar.size == self.size()
    }
}

/// The alignment of an address `offset` bytes after one that has `align`.
pub(crate) fn common_align(align: u64, offset: u64) -> u64 {
    1 << (align | offset).trailing_zeros()
}
