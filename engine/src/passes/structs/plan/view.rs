//! Where in an object a pointer is.
//!
//! A root's [`View`] is the largest part of an object that is the same wherever the root points.
//! An address is placed by walking down from its root's view along its constant offset. Each array
//! on the way takes the variable indices that are sure to stay inside it.

use irstream_grammar::full::{Flags, Operand};

use crate::passes::structs::reason::Reason;
use crate::passes::structs::shape::{Origin, Shape, ShapeKind, fields_from};
use crate::passes::structs::trace::{Address, Bounds};

#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub(crate) shape: &'a Shape<'a>,
    /// Where in `shape` the pointer is.
    pub(crate) offset: u64,
    room: Room,
    /// Counted from the start of `shape`.
    bounds: Bounds,
}

/// What lies around a view, from the least room to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Room {
    /// Other fields.
    Alone,
    /// An array of the same shape, which ends at most `reach` bytes after the view's start.
    Array { reach: u64 },
    /// The same shape up to both ends of the object, so that any step is safe.
    Whole,
}

/// A constant plus multiples of variables.
#[derive(Clone)]
pub(crate) struct Index<'a> {
    pub(crate) constant: i64,
    pub(crate) terms: Vec<(&'a Operand<'a>, u64)>,
}

/// A part of a root's view.
#[derive(Clone)]
pub(crate) struct Site<'a> {
    pub(crate) view: View<'a>,
    /// The place of its first leaf among those of the root.
    pub(crate) first_leaf: usize,
    /// The steps over the root's whole view, and then the index in each array on the way.
    pub(crate) indices: Vec<Index<'a>>,
}

struct Walk<'a> {
    site: Site<'a>,
    /// Where it began.
    top: &'a Shape<'a>,
    /// The variables that no array has taken yet, with their strides and bounds.
    terms: Vec<(&'a Operand<'a>, u64, Bounds)>,
}

impl Index<'_> {
    pub(super) fn fixed(constant: u64) -> Self {
        Self { constant: constant as i64, terms: Vec::new() }
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.constant == 0 && self.terms.is_empty()
    }
}

impl<'a> View<'a> {
    /// `is_named` says that a pointer to a field of the object would have named that field.
    pub(super) fn of_object(shape: &'a Shape<'a>, is_named: bool) -> Self {
        let bounds = if is_named { Bounds::named(0, shape.size) } else { Bounds::VAGUE };
        Self { shape, offset: 0, room: Room::Whole, bounds }
    }

    fn is_like(&self, other: &Self) -> bool {
        (self.shape.pattern, self.offset) == (other.shape.pattern, other.offset)
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.is_like(other) && (self.room, self.bounds) == (other.room, other.bounds)
    }

    /// The smallest part that holds the `length` bytes at `address`. If they run over several
    /// elements of an array, it is the first of those.
    pub(super) fn locate(self, address: &Address<'a>, length: u64) -> Result<Site<'a>, Reason> {
        let mut walk = Walk::start(self, address)?;
        let View { shape, offset, room, .. } = walk.site.view;
        let steps = walk.site.indices[0].constant;
        let end =
            i128::from(steps) * i128::from(shape.size) + i128::from(offset) + i128::from(length);
        match room {
            Room::Alone if end > shape.size.into() => return Err(Reason::Steps),
            Room::Array { reach } if end > reach.into() => return Err(Reason::Steps),
            _ => while walk.descend(length.max(1)) {},
        }
        if walk.terms.is_empty() { Ok(walk.site) } else { Err(Reason::Index) }
    }

    /// The largest view that `address` can give to another root.
    pub(super) fn offered(self, address: &Address<'a>) -> Result<Self, Reason> {
        Ok(Walk::to_point(self, address)?.site.view)
    }

    /// The part at `address` that a root with the view `wanted` stands for.
    pub(super) fn find(self, address: &Address<'a>, wanted: &Self) -> Result<Site<'a>, Reason> {
        let mut walk = Walk::to_point(self, address)?;
        let is_found = walk.descend_until(|walk| walk.site.view.is_like(wanted));
        if is_found { Ok(walk.site) } else { Err(Reason::MeetsOtherLayout) }
    }

    /// The view of a root that may have either.
    pub(super) fn meet(self, other: Self) -> Option<Self> {
        let mut walks = [Walk::at(self), Walk::at(other)];
        loop {
            let [one, other] = walks.each_ref().map(|walk| walk.site.view);
            // An array is not a view: its elements are, and then know what lies around them.
            if one.is_like(&other) && !matches!(one.shape.kind, ShapeKind::Array { .. }) {
                let (room, bounds) = (one.room.min(other.room), one.bounds.or(other.bounds));
                return Some(Self { room, bounds, ..one });
            }
            let rank = |view: Self| (view.shape.size, view.shape.height);
            walks[usize::from(rank(one) < rank(other))].descend(1).then_some(())?;
        }
    }

    /// The view of a root that may also point to memory that is not split. Only the start of a
    /// scalar is the same pointer before and after.
    pub(super) fn shared(self) -> Option<Self> {
        let mut walk = Walk::at(self);
        while walk.descend(1) {}
        Some(walk.site.view).filter(|view| view.offset == 0)
    }
}

impl<'a> Walk<'a> {
    fn at(view: View<'a>) -> Self {
        let site = Site { view, first_leaf: 0, indices: Vec::new() };
        Self { site, top: view.shape, terms: Vec::new() }
    }

    /// Begins at the copy of `view` that `address` lies in.
    fn start(view: View<'a>, address: &Address<'a>) -> Result<Self, Reason> {
        let (size, origin) = (view.shape.size, view.offset as i64);
        let position = origin + address.constant;
        let steps = position.checked_div_euclid(size as i64).ok_or(Reason::Steps)?;
        let may_step = match view.room {
            Room::Alone => false,
            // Counting in bytes is also how `container_of` leaves an array.
            Room::Array { .. } if address.counts_bytes => {
                steps > 0 && address.constant % size as i64 == 0
            }
            Room::Array { .. } => steps > 0 || !view.bounds.is_vague,
            Room::Whole => true,
        };
        if steps != 0 && !may_step {
            return Err(Reason::Steps);
        }
        let placed = |own: Option<Bounds>| own.map_or(view.bounds, |own| own.shifted(origin));
        let mut walk = Self::at(View { bounds: placed(address.bounds), ..view });
        for term in address.terms {
            let mut bounds = placed(term.bounds);
            // The constant has to lead to the array that a vague index is for. It does if the
            // index and all that is added later go forward, or if it never left that array.
            let goes_forward = term.flags.contains(Flags::NUW) && address.constant >= term.anchor;
            if bounds.is_vague && !term.flags.contains(Flags::INBOUNDS) {
                // An optimiser drops the flag when it turns `a[i - 5]` into `(a - 5)[i]`.
                bounds = bounds.or(Bounds::named(steps * size as i64, size));
            } else if bounds.is_vague && !goes_forward {
                bounds = bounds.or(Bounds::named(origin + term.anchor, 1));
            }
            walk.terms.push((term.index, term.stride, bounds));
        }
        walk.take_index(steps, size, |_, stride| match view.room {
            Room::Alone => false,
            Room::Array { .. } => !view.bounds.is_vague || stride == size,
            Room::Whole => true,
        });
        walk.move_by(steps * size as i64);
        walk.site.view.offset = (position - steps * size as i64) as u64;
        if view.room != Room::Alone {
            walk.for_all_bounds(|bounds| bounds.clipped(size));
        }
        Ok(walk)
    }

    /// Goes as far as it must to place every variable.
    fn to_point(view: View<'a>, address: &Address<'a>) -> Result<Self, Reason> {
        let mut walk = Self::start(view, address)?;
        if walk.descend_until(|walk| walk.terms.is_empty()) { Ok(walk) } else { Err(Reason::Index) }
    }

    fn descend_until(&mut self, is_done: impl Fn(&Self) -> bool) -> bool {
        while !is_done(self) {
            if !self.descend(1) {
                return false;
            }
        }
        true
    }

    /// Enters the field or the array that holds `length` bytes from the offset on, if one does.
    fn descend(&mut self, length: u64) -> bool {
        let View { shape, offset, room, .. } = self.site.view;
        let (inner, start, room) = match shape.kind {
            _ if length > shape.size - offset => return false,
            ShapeKind::Scalar(_) => return false,
            ShapeKind::Struct { fields, origin } => {
                let field = fields_from(fields, offset)[0];
                if offset + length > field.end() {
                    return false;
                }
                if origin == Origin::Union {
                    // A pointer that names no member may be one to a longer member.
                    let whole = Bounds::named(0, shape.size);
                    self.for_all_bounds(|b| if b.is_vague { b.or(whole) } else { b });
                }
                self.site.first_leaf += field.first_leaf;
                let fills = field.shape.size == shape.size;
                (field.shape, field.offset, if fills { room } else { Room::Alone })
            }
            ShapeKind::Array { element, .. } => {
                (element, offset - offset % element.size, self.enter_array(element))
            }
        };
        self.move_by(start as i64);
        if matches!(shape.kind, ShapeKind::Array { .. }) && room == Room::Whole {
            self.for_all_bounds(|bounds| bounds.clipped(inner.size));
        }
        self.site.view = View { shape: inner, offset: offset - start, room, ..self.site.view };
        true
    }

    /// Takes the index into the array in view, and gives the room that its element has.
    fn enter_array(&mut self, element: &Shape) -> Room {
        let (View { shape, offset, room, bounds }, top) = (self.site.view, self.top);
        // Optimisers move constants across variables, so the offset alone does not tell which
        // array a vague index is for. And any struct may be read as bytes.
        let stays_inside = |bounds: Bounds, stride| {
            let is_only_fit =
                || stride == element.size && stride > 1 && arrays_of(top, stride) == 1;
            room == Room::Whole
                || bounds.is_within(shape.size) && (!bounds.is_vague || is_only_fit())
        };
        let index = offset / element.size;
        self.take_index(index as i64, element.size, stays_inside);
        let start = index * element.size;
        self.for_all_bounds(|bounds| match bounds.is_within(shape.size) {
            true => bounds.shifted(-(start as i64)).clipped(element.size).shifted(start as i64),
            false => bounds,
        });
        match room {
            Room::Whole => Room::Whole,
            _ if !stays_inside(bounds, element.size) => Room::Alone,
            Room::Array { reach } => Room::Array { reach: reach.max(shape.size) - start },
            Room::Alone => Room::Array { reach: shape.size - start },
        }
    }

    /// Adds an index over elements of `size` bytes, with each variable that may be part of it.
    fn take_index(&mut self, constant: i64, size: u64, accepts: impl Fn(Bounds, u64) -> bool) {
        let taken = self.terms.extract_if(.., |&mut (_, stride, bounds)| {
            stride % size == 0 && accepts(bounds, stride)
        });
        let terms = taken.map(|(variable, stride, _)| (variable, stride / size)).collect();
        self.site.indices.push(Index { constant, terms });
    }

    fn move_by(&mut self, bytes: i64) {
        self.for_all_bounds(|bounds| bounds.shifted(-bytes));
    }

    fn for_all_bounds(&mut self, change: impl Fn(Bounds) -> Bounds) {
        self.site.view.bounds = change(self.site.view.bounds);
        self.terms.iter_mut().for_each(|(.., bounds)| *bounds = change(*bounds));
    }
}

/// How many arrays in `shape` have elements of `size` bytes.
fn arrays_of(shape: &Shape, size: u64) -> usize {
    match shape.kind {
        _ if shape.size < size => 0,
        ShapeKind::Scalar(_) => 0,
        ShapeKind::Array { element, .. } => {
            usize::from(element.size == size) + arrays_of(element, size)
        }
        ShapeKind::Struct { fields, .. } => fields.iter().map(|f| arrays_of(f.shape, size)).sum(),
    }
}
