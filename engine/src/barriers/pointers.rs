//! Where the destinations of writes come from: a graph that all writes of a function share.

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::full::{LocalId, Op, Opcode, Operand, Operation, Type, Value, ValueKind};

use super::flow::{Flow, Local};
use super::runtime::{Runtime, forwarded};
use crate::ir::cfg::Cfg;
use crate::ir::safepoint::Site;

/// One value on the way from an origin to a write.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pointer<'a> {
    pub(super) kind: Kind<'a>,
    pub(super) ty: &'a Type<'a>,
    /// Its definition, or for a constant its use.
    pub(super) span: Span,
    /// None unless it is an instruction.
    pub(super) site: Option<Site>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind<'a> {
    /// The write itself, whose one input is its destination.
    Write,
    /// It points into the memory that one of its inputs points to. See [`for_each_input`].
    Derived(&'a Operation<'a>),
    Stack,
    Allocation,
    Global,
    /// `null`, `undef` and the like, which point to no memory.
    Nowhere,
    /// A parameter, or the result of a load or of any other instruction.
    Unknown,
}

/// Pointers are numbered, and the first are the writes, in the order given.
#[derive(Debug)]
pub(super) struct Pointers<'a> {
    all: Vec<Pointer<'a>>,
    edges: Cfg,
}

impl<'a> Pointers<'a> {
    /// Walks back from each write, which is given with its destination.
    pub(super) fn new(
        flow: &Flow<'a>,
        runtime: &Runtime<'_>,
        writes: impl Iterator<Item = (Site, &'a Operand<'a>)> + Clone,
    ) -> Self {
        let all = writes.clone().map(|(site, destination)| Pointer {
            kind: Kind::Write,
            ty: &destination.ty,
            span: flow.at(site).span,
            site: Some(site),
        });
        let mut walk = Walk {
            flow,
            runtime,
            all: all.collect(),
            edges: Vec::new(),
            numbers: HashMap::default(),
        };
        writes.zip(0..).for_each(|((_, destination), write)| walk.add_operand(destination, write));
        let mut next = 0;
        while let Some(pointer) = walk.all.get(next as usize) {
            if let Kind::Derived(operation) = pointer.kind {
                for_each_input(operation, |value, ty| walk.add_input(value, ty, next));
            }
            next += 1;
        }
        Self { edges: Cfg::from_edges(walk.all.len(), &walk.edges), all: walk.all }
    }

    pub(super) fn get(&self, pointer: u32) -> &Pointer<'a> {
        &self.all[pointer as usize]
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (u32, &Pointer<'a>)> {
        (0..).zip(&self.all)
    }

    /// In the order of its operands.
    pub(super) fn inputs(&self, pointer: u32) -> &[u32] {
        self.edges.predecessors(pointer)
    }

    /// The `seeds` and all that derive from them.
    pub(super) fn spread(&self, seeds: impl IntoIterator<Item = u32>) -> Spread {
        let mut spread = Spread::default();
        seeds.into_iter().for_each(|seed| spread.add(seed, seed));
        let mut next = 0;
        while let Some(&pointer) = spread.members.get(next) {
            next += 1;
            let seed = spread.seeds[&pointer];
            self.edges.successors(pointer).iter().for_each(|&user| spread.add(user, seed));
        }
        spread
    }
}

/// A set of pointers, each with the nearest seed that it derives from.
#[derive(Debug, Default)]
pub(super) struct Spread {
    pub(super) members: Vec<u32>,
    seeds: HashMap<u32, u32>,
}

impl Spread {
    pub(super) fn seed_of(&self, pointer: u32) -> Option<u32> {
        self.seeds.get(&pointer).copied()
    }

    fn add(&mut self, pointer: u32, seed: u32) {
        self.seeds.entry(pointer).or_insert_with(|| {
            self.members.push(pointer);
            seed
        });
    }
}

struct Walk<'a, 'w> {
    flow: &'w Flow<'a>,
    runtime: &'w Runtime<'w>,
    all: Vec<Pointer<'a>>,
    edges: Vec<(u32, u32)>,
    numbers: HashMap<LocalId<'a>, u32>,
}

impl<'a> Walk<'a, '_> {
    fn add_operand(&mut self, operand: &'a Operand<'a>, user: u32) {
        self.add_input(&operand.value, &operand.ty, user);
    }

    fn add_input(&mut self, value: &Value<'a>, ty: &'a Type<'a>, user: u32) {
        let new = self.all.len() as u32;
        let input = match value.kind {
            ValueKind::Local(name) => *self.numbers.entry(name.into()).or_insert(new),
            _ => new,
        };
        if input == new {
            self.all.push(self.describe(value, ty));
        }
        self.edges.push((input, user));
    }

    fn describe(&self, value: &Value<'a>, ty: &'a Type<'a>) -> Pointer<'a> {
        let kind = match value.kind {
            ValueKind::Local(name) => match self.flow.definition(name.into()) {
                Some(Local::Result(site)) => {
                    let instruction = self.flow.at(site);
                    let kind = self.classify(&instruction.operation);
                    return Pointer { kind, ty, span: instruction.span, site: Some(site) };
                }
                Some(Local::Parameter(span)) => {
                    return Pointer { kind: Kind::Unknown, ty, span, site: None };
                }
                _ => Kind::Unknown,
            },
            ValueKind::Expression(operation) => self.classify(operation),
            ValueKind::Global(_) => Kind::Global,
            ValueKind::Null | ValueKind::Zero | ValueKind::Undef | ValueKind::Poison => {
                Kind::Nowhere
            }
            _ => Kind::Unknown,
        };
        Pointer { kind, ty, span: value.span, site: None }
    }

    fn classify(&self, operation: &'a Operation<'a>) -> Kind<'a> {
        let mut has_input = false;
        for_each_input(operation, |_, _| has_input = true);
        match operation.op {
            Op::Call(call) if self.runtime.is_allocation(call) => Kind::Allocation,
            Op::Alloca(_) => Kind::Stack,
            _ if has_input => Kind::Derived(operation),
            _ => Kind::Unknown,
        }
    }
}

/// Visits the operands whose address `operation` hands on, in order, each with its type.
pub(super) fn for_each_input<'a>(
    operation: &Operation<'a>,
    mut visit: impl FnMut(&'a Value<'a>, &'a Type<'a>),
) {
    use Opcode::{AddrSpaceCast, BitCast, Freeze, IntToPtr, PtrToInt};
    let inputs = match (operation.opcode, operation.op) {
        (_, Op::Phi { ty, incoming }) => {
            return incoming.iter().for_each(|one| visit(&one.value, ty));
        }
        (AddrSpaceCast | BitCast | IntToPtr | PtrToInt, Op::Cast { value: input, .. })
        | (Freeze, Op::Unary(input))
        | (_, Op::GetElementPtr { pointer: input, .. })
        | (_, Op::ExtractElement([input, _]) | Op::ExtractValue { aggregate: input, .. }) => {
            [Some(input), None]
        }
        (_, Op::Select([_, one, other]) | Op::ShuffleVector([one, other, _]))
        | (_, Op::InsertElement([one, other, _]))
        | (_, Op::InsertValue { aggregate: one, element: other, .. }) => [Some(one), Some(other)],
        (_, Op::Call(call)) => [forwarded(call), None],
        _ => return,
    };
    inputs.into_iter().flatten().for_each(|input| visit(&input.value, &input.ty));
}
