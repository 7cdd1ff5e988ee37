//! Decides, for each write of a function, whether it needs a barrier.

use irstream_grammar::Span;
use irstream_grammar::full::{Opcode, Type, TypeKind};

use super::fields::{self, Contents, Fields};
use super::flow::Flow;
use super::pointers::{Kind, Pointers, Spread};
use super::references::References;
use super::runtime::Runtime;
use super::writes::{Candidate, Payload, candidates};
use super::{Reason, carry, contents, disguise};
use crate::ir::safepoint::{Allocation, Search, Site};

#[derive(Debug)]
pub(super) struct Verdict {
    pub(super) write: Site,
    pub(super) reason: Reason,
    /// Whether references are only assumed to be among the bytes.
    pub(super) is_assumed: bool,
    /// Where the destination comes from, if that is why it needs a barrier.
    pub(super) origin: Option<Span>,
    pub(super) safepoint: Option<Span>,
    pub(super) path: Vec<u32>,
}

/// The verdict on each examined write, in text order.
pub(super) fn judge<'a>(
    flow: &Flow<'a>,
    runtime: &Runtime<'_>,
    references: &'a References<'a>,
    with_paths: bool,
) -> Vec<Verdict> {
    let candidates = candidates(flow);
    let pointers =
        Pointers::new(flow, runtime, candidates.iter().map(|one| (one.site, one.destination)));
    let origins = Origins::new(&pointers, references);
    let mut fields = Fields::new(references);
    let by_origin = |(candidate, write): (&Candidate<'a>, u32)| {
        let (mut reason, origin) = origins.of(&pointers, write);
        let contents = match candidate.payload {
            Payload::Value(value) => {
                origin?;
                reason = Reason::Store;
                let is_reference = references.are_in(&value.ty)
                    || disguise::is_cast_reference(flow, references, value);
                if is_reference {
                    Contents::References
                } else {
                    let length = fields.stored(&value.ty, &candidate.destination.ty);
                    disguise::overwritten(&pointers, &mut fields, write, length)
                }
            }
            Payload::Bytes(length) => match fields::signed(length) {
                Some(0) => Contents::Plain,
                Some(length @ 1..) => contents::of_copy(&pointers, &mut fields, write, length),
                _ => Contents::Unknown,
            },
        };
        (contents != Contents::Plain).then(|| Verdict {
            write: candidate.site,
            reason,
            is_assumed: contents == Contents::Unknown,
            origin: origin.map(|origin| pointers.get(origin).span),
            safepoint: None,
            path: Vec::new(),
        })
    };
    let mut verdicts: Vec<_> = candidates.iter().zip(0..).map(by_origin).collect();
    follow_paths(flow, &pointers, &mut verdicts, with_paths);
    verdicts.into_iter().flatten().collect()
}

/// The pointers that may point to each kind of memory.
struct Origins {
    old: Spread,
    allocated: Spread,
    stack: Spread,
    unknown: Spread,
}

impl Origins {
    fn new(pointers: &Pointers<'_>, references: &References<'_>) -> Self {
        let all = |is_seed: fn(Kind<'_>) -> bool| {
            pointers.iter().filter(move |(_, one)| is_seed(one.kind)).map(|(number, _)| number)
        };
        let unknown = pointers.spread(all(|kind| matches!(kind, Kind::Unknown)));
        let is_heap = |&number: &u32| may_point_to_heap(pointers.get(number).ty, references);
        let heap = unknown.members.iter().copied().filter(is_heap);
        let old = pointers.spread(all(|kind| matches!(kind, Kind::Global)).chain(heap));
        let allocated = pointers.spread(all(|kind| matches!(kind, Kind::Allocation)));
        let stack = pointers.spread(all(|kind| matches!(kind, Kind::Stack)));
        Self { old, allocated, stack, unknown }
    }

    /// The reason that origins alone give, and the origin if it is in the heap or a global.
    fn of(&self, pointers: &Pointers<'_>, write: u32) -> (Reason, Option<u32>) {
        if let Some(seed) = self.old.seed_of(write) {
            return match pointers.get(seed).kind {
                Kind::Global => (Reason::Global, Some(seed)),
                _ => (Reason::Heap, self.unknown.seed_of(seed)),
            };
        }
        match (self.allocated.seed_of(write), self.stack.seed_of(write)) {
            (Some(allocation), _) => (Reason::Fresh, Some(allocation)),
            (None, Some(_)) => (Reason::Stack, None),
            (None, None) => (Reason::Unmanaged, None),
        }
    }
}

/// A pointer from elsewhere is to the heap once it is typed so. An integer may be anything.
fn may_point_to_heap(ty: &Type<'_>, references: &References<'_>) -> bool {
    match ty.kind {
        TypeKind::Pointer { .. } => references.is_reference(ty),
        TypeKind::Vector { element, .. } => may_point_to_heap(element, references),
        // What is taken out of an aggregate is judged by its own type.
        TypeKind::Struct { .. } | TypeKind::Array { .. } | TypeKind::Named(_) => false,
        _ => true,
    }
}

/// Asks the path question of each allocation, for all its writes that still pass for fresh.
fn follow_paths(
    flow: &Flow<'_>,
    pointers: &Pointers<'_>,
    verdicts: &mut [Option<Verdict>],
    with_paths: bool,
) {
    let mut search = Search::new(&flow.cfg, &flow.safepoints);
    for (number, pointer) in pointers.iter() {
        let (Kind::Allocation, Some(site)) = (pointer.kind, pointer.site) else { continue };
        let derived = pointers.spread([number]);
        let open = derived.members.iter().filter_map(|&write| {
            let verdict = verdicts.get(write as usize)?.as_ref()?;
            (verdict.reason == Reason::Fresh).then_some((write, verdict.write))
        });
        let open: Vec<(u32, Site)> = open.collect();
        if open.is_empty() {
            continue;
        }
        let carried = carry::carried(flow, pointers, site, &derived);
        let is_invoke = flow.at(site).operation.opcode == Opcode::Invoke;
        for is_carried in [false, true] {
            let writes = open.iter().filter(|one| carried.seed_of(one.0).is_some() == is_carried);
            let allocation = Allocation { site, is_invoke, is_carried };
            let paths = search.run(allocation, writes.clone().map(|&(_, site)| site));
            for &(write, at) in writes {
                if let Some(crossing) = paths.crossing(at)
                    && let Some(verdict) = &mut verdicts[write as usize]
                {
                    verdict.reason = Reason::Safepoint;
                    verdict.origin = Some(pointer.span);
                    verdict.safepoint = Some(flow.at(crossing.safepoint).span);
                    verdict.path = if with_paths { paths.blocks(crossing) } else { Vec::new() };
                }
            }
        }
    }
}
