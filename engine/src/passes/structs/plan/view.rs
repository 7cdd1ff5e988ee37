//! Where in an object a pointer is.
//!
//! A root's [`View`] is the largest part of an object that is the same wherever the root points.
//! An address is placed by walking down from its root's view along its constant offset. Each array
//! on the way takes the variable indices whose ranges stay inside it.

use irstream_grammar::full::Operand;

use crate::passes::structs::reason::Reason;
use crate::passes::structs::shape::{Origin, Shape, ShapeKind, fields_from};
use crate::passes::structs::trace::{Address, Range, Term};

#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub(crate) shape: &'a Shape<'a>,
    /// Where in `shape` the pointer is.
    pub(crate) offset: u64,
    around: Surroundings,
}

/// What lies around a view. Its *run* is the copies of its shape that lie side by side with it.
/// They still do after splitting, so a pointer may step within the run, and nowhere else.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Surroundings {
    /// How many bytes of the run are sure to come before the view. [`ENDLESS`] if the run starts
    /// the object, as a step back then stays in the run or has no meaning.
    before: u64,
    /// The same for the bytes after the view, and a run that ends the object.
    after: u64,
    /// Whether the run may be more than the view.
    is_repeated: bool,
    /// Whether it may lie in a union, where the code may see other structs than the shape has.
    is_in_union: bool,
}

const ENDLESS: u64 = u64::MAX;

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
    /// The variables that no array has taken yet.
    terms: Vec<Term<'a>>,
    /// Whether the view is the last member of a struct.
    is_last_member: bool,
}

impl Index<'_> {
    pub(super) fn fixed(constant: u64) -> Self {
        Self { constant: constant as i64, terms: Vec::new() }
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.constant == 0 && self.terms.is_empty()
    }
}

impl Surroundings {
    /// Those of an element that starts `first` bytes into the view at the earliest, and ends `last`
    /// bytes before its end at the latest. None if it may lie outside the run.
    fn of_element(self, first: i128, last: i128) -> Option<Self> {
        let moved = |room: u64, by: i128| match room {
            ENDLESS => Some(ENDLESS),
            _ => u64::try_from(by.saturating_add(room.into()).min(i64::MAX.into())).ok(),
        };
        Some(Self { before: moved(self.before, first)?, after: moved(self.after, last)?, ..self })
    }

    /// Those of a field that has `first` bytes of its struct before it, and `last` after it.
    fn of_field(self, first: u64, last: u64) -> Self {
        if first + last == 0 {
            return self;
        }
        let room = |room, gap| match room == ENDLESS && gap == 0 && !self.is_repeated {
            true => ENDLESS,
            false => 0,
        };
        let (before, after) = (room(self.before, first), room(self.after, last));
        Self { before, after, is_repeated: false, ..self }
    }

    /// What holds for a pointer that may have either.
    fn or(self, other: Self) -> Self {
        Self {
            before: self.before.min(other.before),
            after: self.after.min(other.after),
            is_repeated: self.is_repeated | other.is_repeated,
            is_in_union: self.is_in_union | other.is_in_union,
        }
    }
}

impl<'a> View<'a> {
    /// `is_repeated` is for an `alloca` with a count.
    pub(super) fn of_object(shape: &'a Shape<'a>, is_repeated: bool) -> Self {
        let around =
            Surroundings { before: ENDLESS, after: ENDLESS, is_repeated, is_in_union: false };
        Self { shape, offset: 0, around }
    }

    fn is_like(&self, other: &Self) -> bool {
        (self.shape.pattern, self.offset) == (other.shape.pattern, other.offset)
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.is_like(other) && self.around == other.around
    }

    /// The smallest part that holds the `length` bytes at `address`. If they run over several
    /// elements of an array, it is the first of those.
    pub(super) fn locate(self, address: &Address<'a>, length: u64) -> Result<Site<'a>, Reason> {
        let mut walk = Walk::start(self, address)?;
        while walk.descend(length.max(1)) {}
        let View { shape, offset, around } = walk.site.view;
        if !walk.terms.is_empty() {
            Err(Reason::Index)
        } else if offset + length > around.after.saturating_add(shape.size) {
            Err(Reason::Steps)
        } else {
            Ok(walk.site)
        }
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
                return Some(Self { around: one.around.or(other.around), ..one });
            }
            let rank = |view: Self| (view.shape.size, view.shape.height);
            walks[usize::from(rank(one) < rank(other))].descend(1).then_some(())?;
        }
    }

    /// The view with no room left on any side where it has less than `old` had.
    pub(super) fn exhausted(mut self, old: &Self) -> Self {
        self.around.before *= u64::from(self.around.before >= old.around.before);
        self.around.after *= u64::from(self.around.after >= old.around.after);
        self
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
        Self { site, terms: Vec::new(), is_last_member: false }
    }

    /// Begins at the copy of `view` that `address` lies in.
    fn start(view: View<'a>, address: &Address<'a>) -> Result<Self, Reason> {
        let mut walk = Self { terms: address.terms.to_vec(), ..Self::at(view) };
        let position = view.offset as i64 + address.constant;
        if walk.enter(view.shape, position, false) { Ok(walk) } else { Err(Reason::Steps) }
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
        let View { shape, offset, around } = self.site.view;
        match shape.kind {
            _ if length > shape.size - offset => false,
            ShapeKind::Scalar(_) => false,
            ShapeKind::Struct { fields, origin } => {
                let field = fields_from(fields, offset)[0];
                if offset + length > field.end() {
                    return false;
                }
                let mut around = around.of_field(field.offset, shape.size - field.end());
                around.is_in_union |= origin == Origin::Union;
                self.is_last_member = shape.is_last_member(&field);
                self.site.first_leaf += field.first_leaf;
                self.site.view = View { shape: field.shape, offset: offset - field.offset, around };
                true
            }
            ShapeKind::Array { length, element } => {
                let has_own_end = !std::mem::take(&mut self.is_last_member) && !around.is_in_union;
                self.site.view.around.is_repeated |= length > 1;
                self.enter(element, offset as i64, has_own_end)
            }
        }
    }

    /// Moves to the `element` at `position` in the view's run, with the variables that keep it in
    /// that run. `has_own_end` says that the view is an array which no idiom runs past.
    fn enter(&mut self, element: &'a Shape<'a>, position: i64, has_own_end: bool) -> bool {
        let View { shape, around, .. } = self.site.view;
        let Some(constant) = position.checked_div_euclid(element.size as i64) else { return false };
        let start = constant * element.size as i64;
        let range = |term: &Term| match term.subscript {
            Some(array)
                if around.after == ENDLESS
                    || has_own_end && !array.may_be_flexible && array.size == shape.size =>
            {
                let high = (array.size / term.stride).max(1) - 1;
                term.range.within(Range { low: 0, high: high.into() })
            }
            // An idiom may run past the end of such an array, but none runs past its start.
            Some(array) if array.size == shape.size => {
                term.range.within(Range { low: 0, ..term.range })
            }
            _ => term.range,
        };
        let reaching = |terms: &mut dyn Iterator<Item = &Term>| {
            let (mut first, mut last) = (i128::from(start), i128::from(start));
            for term in terms {
                first += range(term).low * i128::from(term.stride);
                last += range(term).high * i128::from(term.stride);
            }
            around.of_element(first, i128::from(shape.size) - last - i128::from(element.size))
        };
        let is_multiple = |term: &Term| term.stride.is_multiple_of(element.size);
        let with_terms = reaching(&mut self.terms.iter().filter(|term| is_multiple(term)));
        let Some(mut around) = with_terms.or_else(|| reaching(&mut [].iter())) else {
            return false;
        };
        let taken = self.terms.extract_if(.., |term| with_terms.is_some() && is_multiple(term));
        let terms = taken.map(|term| (term.index, term.stride / element.size)).collect();
        let index = Index { constant, terms };
        // An optimiser may step out of an object, and then come back in by a variable.
        around.is_repeated |= !index.is_zero();
        self.site.indices.push(index);
        self.site.view = View { shape: element, offset: (position - start) as u64, around };
        true
    }
}
