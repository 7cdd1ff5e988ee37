//! Proves bounds for the variable indices of one function.
//!
//! It knows arithmetic, and the counters of loops as compilers write them: in a stack slot before
//! optimisation, and in a `phi` after it. Whatever else it meets may have any value of its type.

use foldhash::{HashMap, HashSet};
use irstream_grammar::full::{
    Body, Flags, Incoming, Instruction, LocalId, Op, Opcode, Operand, Type, TypeKind, Value,
};

use super::slots::local;
use crate::ir::cfg::Cfg;
use crate::passes::structs::limits::{MAX_PROOF_BLOCKS, MAX_PROOF_DEPTH};

/// The signed numbers from `low` to `high`, with both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    pub(crate) low: i128,
    pub(crate) high: i128,
}

impl Range {
    /// Every value of an integer of at most 64 `bits`.
    pub(super) fn of_width(bits: u32) -> Self {
        Self { low: -(1 << (bits - 1)), high: (1 << (bits - 1)) - 1 }
    }

    fn only(number: i128) -> Self {
        Self { low: number, high: number }
    }

    fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The part that is also in `other`. If there is none, the code cannot run, and any answer does.
    pub(crate) fn within(self, other: Self) -> Self {
        let common = Self { low: self.low.max(other.low), high: self.high.min(other.high) };
        if common.low <= common.high { common } else { self }
    }
}

pub(super) struct Ranges<'a> {
    body: Body<'a>,
    cfg: Cfg,
    numbers: HashMap<LocalId<'a>, u32>,
    /// Each instruction that has a result, and its block.
    definitions: HashMap<LocalId<'a>, (&'a Instruction<'a>, u32)>,
    counters: HashMap<LocalId<'a>, Counter>,
}

/// A slot that is only ever written as a whole.
struct Counter {
    bits: u32,
    /// What it may hold at any time.
    range: Range,
    /// The offsets in the text of its first and last store in each block.
    stores: HashMap<u32, [usize; 2]>,
}

impl<'a> Ranges<'a> {
    /// `slots` leads from each name of a slot to that of its `alloca`.
    pub(super) fn new(body: Body<'a>, slots: &HashMap<LocalId<'a>, LocalId<'a>>) -> Self {
        let numbers: HashMap<_, _> = body.blocks.iter().map(|block| block.id).zip(0..).collect();
        let cfg = Cfg::of_body(&body, |label| numbers.get(&label.name.into()).copied());
        let placed = body.blocks.iter().zip(0..);
        let placed = placed.flat_map(|(block, at)| block.instructions.iter().map(move |i| (i, at)));
        let definitions = placed.clone().filter_map(|one| Some((one.0.id?, one))).collect();
        let mut ranges = Self { body, cfg, numbers, definitions, counters: HashMap::default() };

        let mut stores: HashMap<LocalId, Vec<_>> = HashMap::default();
        for (instruction, block) in placed {
            if let Op::Store { value, pointer, .. } = instruction.operation.op
                && let Some(&slot) = local(&pointer.value).and_then(|name| slots.get(&name))
            {
                stores.entry(slot).or_default().push((value, block));
            }
        }
        let counter = |(&slot, stores): (_, &Vec<_>)| Some((slot, ranges.counter(slot, stores)?));
        ranges.counters = stores.iter().filter_map(counter).collect();
        ranges
    }

    fn counter(&self, slot: LocalId<'a>, stores: &[(&'a Operand<'a>, u32)]) -> Option<Counter> {
        let bits = width(&stores.first()?.0.ty)?;
        let any = Range::of_width(bits);
        let mut range = Range { low: any.high, high: any.low };
        let mut places = HashMap::default();
        for &(Operand { ty, value, .. }, block) in stores {
            (width(ty)? == bits).then_some(())?;
            let step = self.step(value, bits).filter(|&(from, _, flags)| {
                flags.contains(Flags::NSW) && self.load(from, bits).is_some_and(|l| l.0 == slot)
            });
            match (constant(value, bits), step) {
                (Some(number), _) => range = range.hull(Range::only(number)),
                (_, Some((_, 0.., _))) => range.high = any.high,
                (_, Some(_)) => range.low = any.low,
                _ => range = any,
            }
            let at = value.span.start();
            places.entry(block).or_insert([at; 2])[1] = at;
        }
        (range.low <= range.high).then_some(Counter { bits, range, stores: places })
    }

    /// The values that `value`, an integer of at most 64 `bits`, may have.
    pub(super) fn of(&self, value: &Value<'a>, bits: u32) -> Range {
        self.bounded(value, bits, MAX_PROOF_DEPTH)
    }

    fn bounded(&self, value: &Value<'a>, bits: u32, depth: u32) -> Range {
        let any = Range::of_width(bits);
        let exact = constant(value, bits).map(Range::only);
        let range = exact.or_else(|| self.unwrapped(value, bits, depth.checked_sub(1)?));
        range.filter(|range| any.low <= range.low && range.high <= any.high).unwrap_or(any)
    }

    /// The result of an instruction, as if its type were wide enough for it.
    fn unwrapped(&self, value: &Value<'a>, bits: u32, depth: u32) -> Option<Range> {
        let (instruction, _) = self.definition(value)?;
        let of = |one: &Operand<'a>| Some(self.bounded(&one.value, width(&one.ty)?, depth));
        match (instruction.operation.opcode, instruction.operation.op) {
            (Opcode::SExt | Opcode::Trunc, Op::Cast { value, .. }) => of(value),
            (Opcode::ZExt, Op::Cast { value, .. }) => match of(value)? {
                range if range.low >= 0 => Some(range),
                _ => Some(Range { low: 0, high: (1 << width(&value.ty)?) - 1 }),
            },
            (_, Op::Select([_, one, other])) => Some(of(one)?.hull(of(other)?)),
            (opcode, Op::Binary(left, right)) => binary(opcode, of(left)?, of(right)?),
            (_, Op::Phi { incoming: [one, other], .. }) => {
                let counts = |start, next| self.counted_phi(value, start, next, bits);
                counts(one, other).or_else(|| counts(other, one))
            }
            (_, Op::Load { .. }) => self.counted_load(value, bits),
            _ => None,
        }
    }

    /// The range of a `phi` that starts at a constant, and goes up while its loop's test allows.
    fn counted_phi(
        &self,
        phi: &Value<'a>,
        start: &Incoming<'a>,
        next: &Incoming<'a>,
        bits: u32,
    ) -> Option<Range> {
        let low = constant(&start.value, bits)?;
        let (from, step @ 1.., _) = self.step(&next.value, bits)? else { return None };
        (local(from) == local(phi)).then_some(())?;
        let latch = *self.numbers.get(&next.block.name.into())?;
        let (tested, predicate, limit) = self.test(latch, self.definition(phi)?.1)?;
        let high = match predicate {
            "ne" if low < limit && (limit - low) % step == 0 => limit - step,
            _ => passing(predicate, limit, bits)?.high,
        };
        let high = low.max(match local(&tested.value) {
            tested if tested == local(&next.value) => high,
            tested if tested == local(phi) && predicate != "ne" => high + step,
            _ => return None,
        });
        (high + step <= Range::of_width(bits).high).then_some(Range { low, high })
    }

    /// The range of a load from a counter, given the tests that it must have passed.
    fn counted_load(&self, load: &Value<'a>, bits: u32) -> Option<Range> {
        let (slot, block) = self.load(load, bits)?;
        let counter = self.counters.get(&slot).filter(|counter| counter.bits == bits)?;
        let at = self.definition(load)?.0.span.start();
        if counter.stores.get(&block).is_some_and(|&[first, _]| first < at) {
            return Some(counter.range);
        }
        let any = Range::of_width(bits);
        let below = self.guard(slot, block, |range| range.high < any.high);
        let above = self.guard(slot, block, |range| range.low > any.low);
        Some([below, above].into_iter().flatten().fold(counter.range, Range::within))
    }

    /// What a counter holds at the start of `block`, if every path there has passed a test that
    /// `is_wanted` since its last store.
    fn guard(
        &self,
        slot: LocalId<'a>,
        block: u32,
        is_wanted: impl Fn(&Range) -> bool,
    ) -> Option<Range> {
        let (mut pending, mut seen) = (vec![block], HashSet::default());
        let (mut found, mut budget) = (None, MAX_PROOF_BLOCKS);
        while let Some(to) = pending.pop() {
            (to != 0).then_some(())?;
            for &from in self.cfg.predecessors(to) {
                budget = budget.checked_sub(1)?;
                match self.tested_range(slot, from, to).filter(&is_wanted) {
                    Some(range) => found = Some(range.hull(found.unwrap_or(range))),
                    None if self.counters[&slot].stores.contains_key(&from) => return None,
                    None => pending.extend(seen.insert(from).then_some(from)),
                }
            }
        }
        found
    }

    /// What a counter holds on an edge, if the branch is a test of it.
    fn tested_range(&self, slot: LocalId<'a>, from: u32, to: u32) -> Option<Range> {
        let counter = &self.counters[&slot];
        let (tested, predicate, limit) = self.test(from, to)?;
        let operation = self.definition(&tested.value)?.0.operation;
        let load = match (operation.opcode, operation.op) {
            (Opcode::SExt, Op::Cast { value, .. }) => &value.value,
            _ => &tested.value,
        };
        let at = self.definition(load)?.0.span.start();
        let is_current = self.load(load, counter.bits)? == (slot, from)
            && counter.stores.get(&from).is_none_or(|&[_, last]| last < at);
        let range = passing(predicate, limit, width(&tested.ty)?).filter(|_| is_current)?;
        Some(Range::of_width(counter.bits).within(range))
    }

    /// The comparison with a constant that holds on an edge.
    fn test(&self, from: u32, to: u32) -> Option<(&'a Operand<'a>, &'static str, i128)> {
        const OPPOSITES: [[&str; 2]; 5] =
            [["eq", "ne"], ["slt", "sge"], ["sle", "sgt"], ["ult", "uge"], ["ule", "ugt"]];
        let branch = self.body.blocks[from as usize].terminator()?.operation.op;
        let Op::Br { condition: Some(condition), targets: [yes, no] } = branch else { return None };
        let [yes, no] = [yes, no].map(|label| self.numbers.get(&label.name.into()) == Some(&to));
        let comparison = self.definition(&condition.value).filter(|_| yes != no)?.0.operation.op;
        let Op::Compare { predicate, left, right } = comparison else { return None };
        let predicates = OPPOSITES.as_flattened();
        let written = predicates.iter().position(|known| known.as_bytes() == predicate)?;
        Some((
            left,
            predicates[written ^ usize::from(no)],
            constant(&right.value, width(&left.ty)?)?,
        ))
    }

    /// The value and the constant that `value` is the sum of, and the flags of that sum.
    fn step(&self, value: &Value<'a>, bits: u32) -> Option<(&'a Value<'a>, i128, Flags)> {
        let operation = self.definition(value)?.0.operation;
        let (Opcode::Add, Op::Binary(from, step)) = (operation.opcode, operation.op) else {
            return None;
        };
        Some((&from.value, constant(&step.value, bits)?, operation.flags))
    }

    /// The pointer that `value` is loaded from, and the block where that happens.
    fn load(&self, value: &Value<'a>, bits: u32) -> Option<(LocalId<'a>, u32)> {
        let (instruction, block) = self.definition(value)?;
        let Op::Load { ty, pointer, .. } = instruction.operation.op else { return None };
        (width(ty)? == bits).then_some((local(&pointer.value)?, block))
    }

    fn definition(&self, value: &Value<'a>) -> Option<(&'a Instruction<'a>, u32)> {
        self.definitions.get(&local(value)?).copied()
    }
}

/// The numbers that stand in the relation `predicate` to `limit`, if they are one range.
fn passing(predicate: &str, limit: i128, bits: u32) -> Option<Range> {
    let any = Range::of_width(bits);
    Some(match predicate {
        "slt" => Range { high: limit - 1, ..any },
        "sle" => Range { high: limit, ..any },
        "sgt" => Range { low: limit + 1, ..any },
        "sge" => Range { low: limit, ..any },
        "ult" if limit > 0 => Range { low: 0, high: limit - 1 },
        "ule" if limit >= 0 => Range { low: 0, high: limit },
        _ => return None,
    })
}

fn binary(opcode: Opcode, left: Range, right: Range) -> Option<Range> {
    let Range { low, high } = left;
    // The result is monotonic in each operand, so its extremes come from theirs.
    let corners = |apply: fn(i128, i128) -> i128| {
        let pairs = [(low, right.low), (low, right.high), (high, right.low), (high, right.high)];
        pairs.map(|(a, b)| Range::only(apply(a, b))).into_iter().reduce(Range::hull)
    };
    let is_shift = right.low >= 0 && right.high < 64;
    match opcode {
        Opcode::Add => corners(|a, b| a + b),
        Opcode::Sub => corners(|a, b| a - b),
        Opcode::Mul => corners(|a, b| a * b),
        Opcode::Shl if is_shift => corners(|a, b| a << b),
        Opcode::LShr | Opcode::AShr if is_shift && low >= 0 => corners(|a, b| a >> b),
        Opcode::SDiv | Opcode::UDiv if right.low > 0 && low >= 0 => corners(|a, b| a / b),
        Opcode::SRem if right.low > 0 && low < 0 => {
            Some(Range { low: 1 - right.high, high: right.high - 1 })
        }
        Opcode::SRem | Opcode::URem if right.low > 0 => {
            Some(Range { low: 0, high: right.high - 1 })
        }
        Opcode::And if right.low >= 0 => Some(Range { low: 0, high: right.high }),
        _ => None,
    }
}

pub(super) fn width(ty: &Type) -> Option<u32> {
    match ty.kind {
        TypeKind::Integer(bits @ 1..=64) => Some(bits),
        _ => None,
    }
}

/// The signed value of a literal.
pub(super) fn constant(value: &Value, bits: u32) -> Option<i128> {
    Some(value.integer()? << (128 - bits) >> (128 - bits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_range_of_an_operation_holds_each_of_its_results() {
        use Opcode::*;
        type Evaluate = fn(i8, i8) -> Option<i8>;
        let operations: [(Opcode, Evaluate); 11] = [
            (Add, |a, b| Some(a.wrapping_add(b))),
            (Sub, |a, b| Some(a.wrapping_sub(b))),
            (Mul, |a, b| Some(a.wrapping_mul(b))),
            (And, |a, b| Some(a & b)),
            (Shl, |a, b| a.checked_shl(b as u32)),
            (AShr, |a, b| a.checked_shr(b as u32)),
            (LShr, |a, b| (a as u8).checked_shr(b as u32).map(|n| n as i8)),
            (SDiv, i8::checked_div),
            (SRem, i8::checked_rem),
            (UDiv, |a, b| (a as u8).checked_div(b as u8).map(|n| n as i8)),
            (URem, |a, b| (a as u8).checked_rem(b as u8).map(|n| n as i8)),
        ];
        let ends = [-9, -1, 0, 1, 3, 7];
        let ranges = ends.map(|low| ends.map(|high| Range { low, high }));
        let ranges = ranges.as_flattened().iter().filter(|range| range.low <= range.high);
        let values = |range: Range| range.low as i8..=range.high as i8;
        for (opcode, evaluate) in operations {
            for (&left, &right) in ranges.clone().flat_map(|a| ranges.clone().map(move |b| (a, b)))
            {
                let fits = |range: &Range| range.hull(Range::of_width(8)) == Range::of_width(8);
                let Some(range) = binary(opcode, left, right).filter(fits) else { continue };
                for result in
                    values(left).flat_map(|a| values(right).flat_map(move |b| evaluate(a, b)))
                {
                    assert!(values(range).contains(&result), "{opcode:?} {left:?} {right:?}");
                }
            }
        }
    }
}
