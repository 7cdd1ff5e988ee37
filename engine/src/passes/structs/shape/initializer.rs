//! Cuts the initialiser of a global into one constant per leaf, by byte offset.

use std::borrow::Cow;

use irstream_grammar::Span;
use irstream_grammar::full::{Value, ValueKind};
use irstream_grammar::name::{unescape, write_string};

use super::{Leaf, ScalarKind, Shape, ShapeKind};
use crate::passes::structs::limits::MAX_ADDED_ELEMENTS;
use crate::passes::structs::program::to_chars;

/// A scalar that is not zero, or a string.
struct Atom<'a> {
    offset: u64,
    size: u64,
    content: Content<'a>,
}

enum Content<'a> {
    /// Its type and text, and its bits if it is an integer literal.
    Scalar {
        ty: &'a str,
        text: Span,
        bits: Option<u128>,
    },
    String(Cow<'a, [u8]>),
}

/// The constant for a leaf.
pub(crate) enum Constant {
    Zero,
    Written(Span),
    Integer(i128),
    Bytes(Vec<u8>),
    Array(Vec<Constant>),
}

pub(crate) struct Initializer<'a> {
    /// In order of offset.
    atoms: Vec<Atom<'a>>,
    /// Set if it is `undef` or `poison` as a whole, which some address spaces require.
    undefined: Option<Span>,
    big_endian: bool,
    /// How many more elements may be spelled out.
    budget: usize,
}

impl<'a> Initializer<'a> {
    /// Reads `value`, whose type has `shape`. None if they do not fit each other.
    pub(crate) fn read(value: &Value<'a>, shape: &Shape<'a>, big_endian: bool) -> Option<Self> {
        let is_undefined = matches!(value.kind, ValueKind::Undef | ValueKind::Poison);
        let mut atoms = Vec::new();
        flatten(value, shape, 0, &mut atoms)?;
        let budget = MAX_ADDED_ELEMENTS + 4 * value.span.len();
        Some(Self { atoms, undefined: is_undefined.then_some(value.span), big_endian, budget })
    }

    pub(crate) fn of(&mut self, leaf: &Leaf) -> Option<Constant> {
        match self.undefined {
            Some(span) => Some(Constant::Written(span)),
            None => self.elements(leaf, 0, leaf.offset),
        }
    }

    /// The part of `leaf` inside its first `depth` dimensions that starts at `offset`.
    fn elements(&mut self, leaf: &Leaf, depth: usize, offset: u64) -> Option<Constant> {
        let dimensions = &leaf.dimensions[depth..];
        let Some(dimension) = dimensions.first() else { return self.scalar(leaf.scalar, offset) };
        let last: u64 = dimensions.iter().map(|d| (d.length - 1) * d.stride).sum();
        let end = offset + last + leaf.scalar.size;
        let length = usize::try_from(dimension.length).ok()?;
        if dimensions.len() == 1 && leaf.scalar.ty() == "i8" && self.are_bytes(offset, end) {
            return self.string(offset, end, dimension.stride, length);
        }
        // Only elements that an atom touches are visited: the array may be vast.
        let (mut found, mut index) = (Vec::new(), 0);
        while index < dimension.length
            && let Some(next) = self.next_atom(offset + index * dimension.stride, end)
        {
            index = index.max(next.saturating_sub(offset) / dimension.stride);
            match self.elements(leaf, depth + 1, offset + index * dimension.stride)? {
                Constant::Zero => {}
                constant => found.push((index as usize, constant)),
            }
            index += 1;
        }
        if found.is_empty() {
            return Some(Constant::Zero);
        }
        self.budget = self.budget.checked_sub(length)?;
        let mut elements: Vec<_> = (0..length).map(|_| Constant::Zero).collect();
        found.into_iter().for_each(|(index, constant)| elements[index] = constant);
        let is_string = dimensions.len() == 1 && leaf.scalar.ty() == "i8";
        let bytes = is_string.then(|| elements.iter().map(Constant::byte).collect()).flatten();
        Some(bytes.map_or(Constant::Array(elements), Constant::Bytes))
    }

    fn atoms_in(&self, start: u64, end: u64) -> impl Iterator<Item = &Atom<'a>> + use<'_, 'a> {
        let first = self.atoms.partition_point(|atom| atom.offset + atom.size <= start);
        self.atoms[first..].iter().take_while(move |atom| atom.offset < end)
    }

    fn next_atom(&self, start: u64, end: u64) -> Option<u64> {
        self.atoms_in(start, end).next().map(|atom| atom.offset)
    }

    /// Whether every byte from `start` to `end` is known.
    fn are_bytes(&self, start: u64, end: u64) -> bool {
        self.atoms_in(start, end).all(|atom| self.byte(atom, 0).is_some())
    }

    /// The `length` bytes from `start` on, which are `stride` apart. They need no constant each.
    fn string(&mut self, start: u64, end: u64, stride: u64, length: usize) -> Option<Constant> {
        let mut bytes = Vec::new();
        for (at, byte) in self.bytes_in(start, end, stride) {
            if bytes.is_empty() {
                bytes = vec![0; Some(length).filter(|&length| length <= self.budget)?];
            }
            bytes[((at - start) / stride) as usize] = byte;
        }
        self.budget -= bytes.len();
        Some(if bytes.is_empty() { Constant::Zero } else { Constant::Bytes(bytes) })
    }

    /// Every `stride`th byte from `start` to `end` that is known not to be zero, with its offset.
    fn bytes_in(&self, start: u64, end: u64, stride: u64) -> impl Iterator<Item = (u64, u8)> {
        self.atoms_in(start, end).flat_map(move |atom| {
            let first = start + atom.offset.saturating_sub(start).next_multiple_of(stride);
            let offsets = (first..end.min(atom.offset + atom.size)).step_by(stride as usize);
            let byte = move |at| Some((at, self.byte(atom, at - atom.offset)?));
            offsets.filter_map(byte).filter(|&(_, byte)| byte != 0)
        })
    }

    fn scalar(&self, shape: &Shape, offset: u64) -> Option<Constant> {
        let (scalar, end) = (shape.scalar()?, offset + shape.size);
        let mut atoms = self.atoms_in(offset, end);
        if let (Some(atom), None) = (atoms.next(), atoms.next())
            && let Content::Scalar { ty, text, bits } = atom.content
            && (atom.offset, ty) == (offset, scalar.ty)
            && (ty != "i8" || bits.is_none())
        {
            return Some(Constant::Written(text));
        }
        self.are_bytes(offset, end).then_some(())?;
        let mut bytes = self.bytes_in(offset, end, 1).peekable();
        if bytes.peek().is_none() {
            return Some(Constant::Zero);
        }
        let ScalarKind::Integer(width @ ..=128) = scalar.kind else { return None };
        (width == shape.size * 8).then_some(())?;
        let placed =
            bytes.map(|(at, byte)| u128::from(byte) << self.shift(at - offset, shape.size));
        Some(Constant::Integer((placed.sum::<u128>() << (128 - width)) as i128 >> (128 - width)))
    }

    fn byte(&self, atom: &Atom, index: u64) -> Option<u8> {
        match &atom.content {
            Content::Scalar { bits, .. } => Some(((*bits)? >> self.shift(index, atom.size)) as u8),
            Content::String(bytes) => bytes.get(index as usize).copied(),
        }
    }

    /// Where the byte at `index` of an integer of `size` bytes lies among its bits.
    fn shift(&self, index: u64, size: u64) -> u64 {
        8 * if self.big_endian { size - 1 - index } else { index }
    }
}

/// Lists the atoms of `value`. An undefined part counts as zero, which is one of its values.
fn flatten<'a>(
    value: &Value<'a>,
    shape: &Shape<'a>,
    offset: u64,
    atoms: &mut Vec<Atom<'a>>,
) -> Option<()> {
    match (value.kind, shape.kind) {
        (ValueKind::Zero | ValueKind::Null | ValueKind::Undef | ValueKind::Poison, _) => {}
        (_, ShapeKind::Scalar(_)) if value.integer() == Some(0) => {}
        (_, ShapeKind::Scalar(scalar)) => {
            let size = scalar.store_size;
            let is_bytes = matches!(scalar.kind, ScalarKind::Integer(w @ ..=128) if w == size * 8);
            let bits = value.integer().filter(|_| is_bytes).map(|number| number as u128);
            let content = Content::Scalar { ty: scalar.ty, text: value.span, bits };
            atoms.push(Atom { offset, size, content });
        }
        (ValueKind::String(escaped), ShapeKind::Array { .. }) => {
            let bytes = Some(unescape(escaped)).filter(|bytes| bytes.len() as u64 == shape.size)?;
            if bytes.iter().any(|&byte| byte != 0) {
                atoms.push(Atom { offset, size: shape.size, content: Content::String(bytes) });
            }
        }
        (ValueKind::Aggregate(_, operands), ShapeKind::Array { length, element })
            if operands.len() as u64 == length =>
        {
            for (index, operand) in (0..).zip(operands) {
                flatten(&operand.value, element, offset + index * element.size, atoms)?;
            }
        }
        (ValueKind::Aggregate(_, operands), ShapeKind::Struct { .. }) => {
            for (index, operand) in operands.iter().enumerate() {
                let field = shape.member(index)?;
                flatten(&operand.value, field.shape, offset + field.offset, atoms)?;
            }
        }
        _ => return None,
    }
    Some(())
}

impl Constant {
    fn byte(&self) -> Option<u8> {
        match *self {
            Self::Zero => Some(0),
            Self::Integer(number) => Some(number as u8),
            _ => None,
        }
    }

    /// Its text, as the part of `leaf` inside `depth` dimensions. `copy` gives the text of a span.
    pub(crate) fn spell(
        &self,
        leaf: &Leaf,
        depth: usize,
        copy: &impl Fn(Span) -> String,
    ) -> String {
        match self {
            Self::Zero if depth == leaf.dimensions.len() => leaf.scalar.zero().to_owned(),
            Self::Zero => "zeroinitializer".to_owned(),
            Self::Written(span) => copy(*span),
            Self::Integer(number) => number.to_string(),
            Self::Bytes(bytes) => {
                let mut string = vec![b'c'];
                write_string(&mut string, bytes);
                to_chars(&string)
            }
            Self::Array(elements) => {
                let ty = leaf.ty(depth + 1);
                let spell = |one: &Self| format!("{ty} {}", one.spell(leaf, depth + 1, copy));
                format!("[{}]", elements.iter().map(spell).collect::<Vec<_>>().join(", "))
            }
        }
    }
}
