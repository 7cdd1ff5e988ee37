//! Pairs the pieces of a copy's target with those of its source.

use foldhash::HashSet;

use super::pieces::{Arrays, Piece, Region};
use crate::passes::structs::reason::Reason;
use crate::passes::structs::shape::{ScalarKind, Shape};

/// A part of a copy that is contiguous at both ends.
pub(crate) struct Move<'a> {
    /// The target, then the source. None for an end that is not split.
    pub(crate) ends: [Option<Piece<'a>>; 2],
    /// Where in the copy it starts.
    pub(crate) at: u64,
    pub(crate) size: u64,
}

impl<'a> Move<'a> {
    fn new(ends: [Option<Piece<'a>>; 2]) -> Option<Self> {
        let &Piece { at, size, .. } = ends.iter().flatten().next()?;
        Some(Self { ends, at, size })
    }

    /// The scalar that one load and one store can carry, with every bit of it.
    pub(crate) fn scalar(&self) -> Option<&'a Shape<'a>> {
        let whole = self.ends.iter().flatten().filter(|piece| piece.is_whole_scalar());
        let mut shapes = whole.map(|piece| piece.scalar);
        let first = shapes.next()?;
        let scalar = first.scalar().filter(|scalar| scalar.store_size == first.size)?;
        // Copying a pointer as an integer would lose its provenance.
        let agrees = shapes.all(|other| other.ty() == scalar.ty);
        let fills = match scalar.kind {
            ScalarKind::Integer(bits) => bits == first.size * 8,
            ScalarKind::Other => false,
            _ => true,
        };
        (agrees && fills).then_some(first)
    }
}

/// The moves that gather whole arrays, if both ends divide the `length` bytes alike.
pub(super) fn gathered<'a>(ends: &[Option<Region<'a>>; 2], length: u64) -> Option<Vec<Move<'a>>> {
    let [Some(target), Some(source)] = ends else { return None };
    let targets = target.cut(0, length, Arrays::Gather).ok()?;
    let sources = source.cut(0, length, Arrays::Gather).ok()?;
    let is_alike = targets.len() == sources.len()
        && targets.iter().zip(&sources).all(|(target, source)| target.mirrors(source));
    let pairs = targets.into_iter().zip(sources).map(|(one, other)| [Some(one), Some(other)]);
    is_alike.then(|| pairs.filter_map(Move::new).collect())
}

/// The moves between any two ends, cut wherever either is.
pub(super) fn unrolled<'a>(
    ends: &[Option<Region<'a>>; 2],
    length: u64,
) -> Result<Vec<Move<'a>>, Reason> {
    let mut cuts = vec![length];
    for end in ends.iter().flatten() {
        cuts.extend(end.cut(0, length, Arrays::Unroll)?.iter().map(|piece| piece.at));
    }
    cuts.sort_unstable();
    cuts.dedup();
    let between = |cuts: &[u64]| {
        let (at, size) = (cuts[0], cuts[1] - cuts[0]);
        let piece = |end: &Region<'a>| end.cut(at, size, Arrays::Unroll).ok()?.pop();
        Move { ends: ends.each_ref().map(|end| end.as_ref().and_then(piece)), at, size }
    };
    Ok(cuts.windows(2).map(between).collect())
}

/// Whether no move can overwrite what another has yet to read, though the ends may overlap.
/// `have_one_view` says that equal leaves of the two roots are the only ones that can be one.
pub(super) fn are_independent(moves: &[Move], have_one_view: bool) -> bool {
    let mut leaves = HashSet::default();
    let keeps_to_its_leaf = |one: &Move| match &one.ends {
        [Some(target), Some(source)] => target.leaf == source.leaf && leaves.insert(target.leaf),
        _ => false,
    };
    // Scalars are all loaded before any is stored.
    moves.len() == 1
        || moves.iter().all(|one| one.scalar().is_some())
        || have_one_view && moves.iter().all(keeps_to_its_leaf)
}
