//! What takes the place of each load, store, copy, fill and lifetime marker.

use irstream_grammar::full::{Access, Op, Type};

use super::Planner;
use super::copies::{self, Move};
use super::pieces::{Arrays, Piece, Region};
use super::values::{self, Member};
use crate::passes::structs::limits::MAX_SIZE;
use crate::passes::structs::reason::Reason;
use crate::passes::structs::shape::Catalog;
use crate::passes::structs::trace::{Address, Storage, Transfer, Use, UseKind};

/// `align` is what an access promised of its old address.
pub(crate) enum Action<'a> {
    /// The access stays, with a new address.
    Redirect {
        piece: Piece<'a>,
        align: u64,
    },
    Load {
        members: Vec<Member<'a>>,
        align: u64,
    },
    Store {
        members: Vec<Member<'a>>,
        align: u64,
    },
    Fill(Vec<Piece<'a>>),
    Copy(Vec<Move<'a>>),
    Lifetime,
}

impl<'a> Planner<'a, '_> {
    /// The action for a use whose class is open, as things stand. If there is none that would do,
    /// this keeps the class.
    pub(super) fn action(
        &mut self,
        one: &Use<'a>,
        catalog: &mut Catalog<'a>,
    ) -> Option<Action<'a>> {
        let ends = match one.kind {
            UseKind::Copy(transfer) => transfer.ends,
            UseKind::Access { address, .. }
            | UseKind::Fill { address, .. }
            | UseKind::Lifetime { address, .. } => [Some(address), None],
        };
        let ends = ends.map(|end| end.filter(|address| self.classes.is_open(address.root)));
        let first = ends.iter().flatten().next()?;
        let action = match one.kind {
            UseKind::Access { ty, access, .. } => self.access(one, first, ty, access, catalog),
            UseKind::Fill { length, .. } => self
                .sized_region(first, length)
                .and_then(|region| region.cut(0, length, Arrays::Gather))
                .map(Action::Fill),
            UseKind::Copy(transfer) => self.copy(&Transfer { ends, ..transfer }).map(Action::Copy),
            UseKind::Lifetime { size, .. } => self.lifetime(first, size),
        };
        // Both ends of a copy are kept: with one split, a second run might find a way.
        let keep = |reason: Reason| {
            for end in ends.iter().flatten() {
                self.keep(end.root, reason, one.statement.instruction.span);
            }
        };
        action.map_err(keep).ok()
    }

    fn region(&self, address: &Address<'a>, length: u64) -> Result<Region<'a>, Reason> {
        let view = self.views[address.root].filter(|_| length <= MAX_SIZE).ok_or(Reason::Steps)?;
        let is_one_object = self.graph.object(address.root).is_some_and(
            |object| !matches!(object.storage, Storage::Stack(_, alloca) if alloca.count.is_some()),
        );
        let is_inside =
            u64::try_from(address.constant).is_ok_and(|at| at + length <= view.shape.size);
        if is_one_object && address.terms.is_empty() && !is_inside {
            return Err(Reason::Steps);
        }
        if address.counts_bytes {
            self.require_layout(view)?;
        }
        Ok(Region { root: address.root, site: view.locate(address, length)? })
    }

    /// For a `length` that is given as a number, and not by a type.
    fn sized_region(&self, address: &Address<'a>, length: u64) -> Result<Region<'a>, Reason> {
        let region = self.region(address, length)?;
        let shape = region.site.view.shape;
        if shape.is_plain || shape.size != length {
            self.views[address.root].map_or(Ok(()), |view| self.require_layout(view))?;
        }
        Ok(region)
    }

    fn access(
        &self,
        one: &Use<'a>,
        address: &Address<'a>,
        ty: &Type<'a>,
        access: &Access,
        catalog: &mut Catalog<'a>,
    ) -> Result<Action<'a>, Reason> {
        let shape = catalog.of(ty).ok_or(Reason::Indivisible)?;
        let size = shape.store_size();
        let region = self.region(address, size)?;
        let align = access.align.map_or_else(|| catalog.abi_align(ty), |align| align.bytes);
        let is_atomic = access.ordering.is_some();
        let pieces = shape.is_plain.then(|| region.cut(0, size, Arrays::Unroll)).transpose()?;
        match (pieces.and_then(|pieces| <[Piece; 1]>::try_from(pieces).ok()), is_atomic) {
            // An atomic access with less than its size for alignment becomes a library call.
            (Some([piece]), true) if piece.align() < size => Err(Reason::Atomic),
            (Some([piece]), _) => Ok(Action::Redirect { piece, align }),
            (None, true) => Err(Reason::Atomic),
            (None, false) => values::members(&region, shape).map(|members| {
                match one.statement.instruction.operation.op {
                    Op::Load { .. } => Action::Load { members, align },
                    _ => Action::Store { members, align },
                }
            }),
        }
    }

    fn copy(&mut self, transfer: &Transfer<'a>) -> Result<Vec<Move<'a>>, Reason> {
        let region = |end: &Option<Address<'a>>| {
            end.as_ref().map(|address| self.sized_region(address, transfer.length)).transpose()
        };
        let regions = [region(&transfer.ends[0])?, region(&transfer.ends[1])?];
        let unrolled = copies::unrolled(&regions, transfer.length);
        let [Some(target), Some(source)] = transfer.ends.map(|end| Some(end?.root)) else {
            return unrolled;
        };
        let may_be_one_object = self.classes.may_share_object(target, source)
            && (target == source
                || self.graph.object(target).and(self.graph.object(source)).is_none());
        let moves = match (copies::gathered(&regions, transfer.length), unrolled) {
            (Some(moves), Err(_)) => {
                // Neither end could be split without the other.
                self.classes.join(target, source);
                moves
            }
            (Some(moves), _) | (None, Ok(moves)) => moves,
            (None, Err(reason)) => return Err(reason),
        };
        let pattern = |root: usize| self.views[root].map(|view| view.shape.pattern);
        let is_safe = !transfer.may_overlap
            || !may_be_one_object
            || copies::are_independent(&moves, pattern(target) == pattern(source));
        if is_safe { Ok(moves) } else { Err(Reason::Overlap) }
    }

    fn lifetime(&self, address: &Address, size: Option<u64>) -> Result<Action<'a>, Reason> {
        let object = self.graph.object(address.root).filter(|object| {
            let is_whole = address.is_root() && size.is_none_or(|size| size == object.shape.size);
            is_whole && matches!(object.storage, Storage::Stack(..))
        });
        object.map(|_| Action::Lifetime).ok_or(Reason::OtherUse)
    }
}
