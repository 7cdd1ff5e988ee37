//! Holds the analysis to a brute-force search, on random functions given as text.

use std::collections::HashSet;
use std::fmt::Write as _;

use quickcheck::{Arbitrary, Gen, QuickCheck};

use super::{Options, analyze};
use crate::Input;
use crate::ir::cfg::Cfg;
use crate::ir::dominators::Dominators;

/// A block and an index in it, which also names the instruction's result.
type Point = (usize, usize);

#[derive(Clone, Debug, PartialEq)]
enum Step {
    /// One value, or `null`, for each edge into the block.
    Phi(Vec<Option<Point>>),
    Allocate,
    Select(Point, Point),
    Safepoint,
    Leaf,
    Copy(Point),
}

#[derive(Clone, Debug, Default)]
struct Block {
    steps: Vec<Step>,
    successors: Vec<usize>,
    /// Whether the last step is an `invoke`, with the two successors as its edges.
    invokes: bool,
}

/// A function in SSA form. Its graph is any graph whose blocks can all be reached.
#[derive(Clone, Debug)]
struct Program(Vec<Block>);

fn below(g: &mut Gen, bound: usize) -> usize {
    *g.choose(&(0..bound).collect::<Vec<_>>()).unwrap()
}

impl Arbitrary for Program {
    fn arbitrary(g: &mut Gen) -> Self {
        let count = 2 + below(g, 8);
        let mut program = Self(vec![Block::default(); count]);
        (1..count).for_each(|block| program.0[below(g, block)].successors.push(block));
        for _ in 0..below(g, count) {
            program.0[below(g, count)].successors.push(1 + below(g, count - 1));
        }
        let edges: Vec<_> = program.edges().map(|(from, to)| (from as u32, to as u32)).collect();
        let dominators = Dominators::new(&Cfg::from_edges(count, &edges));
        for block in 0..count {
            let phis = if block == 0 { 0 } else { below(g, 3) };
            program.0[block].steps = vec![Step::Phi(Vec::new()); phis];
            for _ in 0..below(g, 4) {
                let values = program.values_at(block, &dominators);
                let step = match (below(g, 12), g.choose(&values), g.choose(&values)) {
                    (0, ..) => Step::Safepoint,
                    (1, ..) => Step::Leaf,
                    (2, Some(&a), Some(&b)) => Step::Select(a, b),
                    (5.., Some(&destination), _) => Step::Copy(destination),
                    _ => Step::Allocate,
                };
                program.0[block].steps.push(step);
            }
            let Block { steps, successors, invokes } = &mut program.0[block];
            let is_call =
                matches!(steps.last(), Some(Step::Allocate | Step::Safepoint | Step::Leaf));
            *invokes = is_call && successors.len() == 2 && bool::arbitrary(g);
        }
        for (block, index) in program.points(|step| matches!(step, Step::Phi(_))) {
            let incoming = program.predecessors(block).map(|from| {
                g.choose(&program.values_at(from, &dominators)).copied().filter(|_| below(g, 4) > 0)
            });
            program.0[block].steps[index] = Step::Phi(incoming.collect());
        }
        program
    }
}

impl Program {
    fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        let blocks = self.0.iter().enumerate();
        blocks.flat_map(|(from, block)| block.successors.iter().map(move |&to| (from, to)))
    }

    fn predecessors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.edges().filter(move |&(_, to)| to == block).map(|(from, _)| from)
    }

    fn step(&self, (block, index): Point) -> Option<&Step> {
        self.0[block].steps.get(index)
    }

    fn points(&self, wanted: impl Fn(&Step) -> bool) -> Vec<Point> {
        let blocks = self.0.iter().enumerate();
        let all = blocks.flat_map(|(block, one)| (0..one.steps.len()).map(move |at| (block, at)));
        all.filter(|&point| self.step(point).is_some_and(&wanted)).collect()
    }

    /// The values that can be used at the end of `block`, as it stands.
    fn values_at(&self, block: usize, dominators: &Dominators) -> Vec<Point> {
        let mut values =
            self.points(|step| matches!(step, Step::Phi(_) | Step::Allocate | Step::Select(..)));
        values.retain(|&(home, _)| dominators.dominates(home as u32, block as u32));
        values
    }

    /// Each value that `point` uses, and where.
    fn uses(&self, point: Point) -> Vec<(Point, Point)> {
        match self.step(point) {
            Some(Step::Phi(values)) => {
                let ends = self.predecessors(point.0).map(|from| (from, self.0[from].steps.len()));
                values.iter().zip(ends).filter_map(|(&value, end)| Some((value?, end))).collect()
            }
            Some(&Step::Select(a, b)) => vec![(a, point), (b, point)],
            Some(&Step::Copy(destination)) => vec![(destination, point)],
            _ => Vec::new(),
        }
    }

    /// `point` and all that it derives from.
    fn sources(&self, point: Point) -> HashSet<Point> {
        closure(vec![point], |point| self.uses(point).into_iter().map(|one| one.0).collect())
    }

    fn next(&self, point @ (block, index): Point) -> Vec<Point> {
        match self.step(point) {
            Some(_) => vec![(block, index + 1)],
            None => self.0[block].successors.iter().map(|&to| (to, 0)).collect(),
        }
    }

    /// Whether some value between `allocation` and `write` is live across the allocation.
    fn is_carried(&self, allocation: Point, write: Point) -> bool {
        let mut uses = self.sources(write).into_iter().flat_map(|user| self.uses(user));
        uses.any(|(value, at)| {
            let avoiding = |point| if point == value { Vec::new() } else { self.next(point) };
            self.sources(value).contains(&allocation)
                && closure(vec![allocation], avoiding).contains(&at)
        })
    }

    /// Searches the states (instruction, crossed), each just before its instruction.
    fn crosses(&self, allocation @ (block, index): Point, write: Point) -> bool {
        let home = &self.0[block];
        let is_invoke = home.invokes && index + 1 == home.steps.len();
        let start = if is_invoke { (home.successors[0], 0) } else { (block, index + 1) };
        let is_carried = self.is_carried(allocation, write);
        let states = closure(vec![(start, false)], |(point, crossed)| {
            let crossed =
                crossed || matches!(self.step(point), Some(Step::Allocate | Step::Safepoint));
            let goes_on = point != allocation || is_carried;
            self.next(point).into_iter().filter(|_| goes_on).map(|next| (next, crossed)).collect()
        });
        states.contains(&(write, true))
    }

    fn allocations_of(&self, write: Point) -> impl Iterator<Item = Point> {
        self.sources(write).into_iter().filter(|&point| self.step(point) == Some(&Step::Allocate))
    }

    fn text(&self) -> String {
        let mut text = String::from("define void @f(i1 %c, i32 %n) gc \"cangjie\" {\n");
        for (number, block) in self.0.iter().enumerate() {
            writeln!(text, "b{number}:").unwrap();
            for index in 0..block.steps.len() {
                let is_invoke = block.invokes && index + 1 == block.steps.len();
                let call = if is_invoke { "invoke" } else { "call" };
                writeln!(text, "  {}", self.instruction((number, index), call)).unwrap();
            }
            let ending = match &block.successors[..] {
                [] => "ret void".into(),
                [normal, unwind] if block.invokes => {
                    format!("to label %b{normal} unwind label %b{unwind}")
                }
                [default, others @ ..] => {
                    let cases =
                        others.iter().zip(0..).map(|(to, n)| format!("i32 {n}, label %b{to}"));
                    format!(
                        "switch i32 %n, label %b{default} [{}]",
                        cases.collect::<Vec<_>>().join(" ")
                    )
                }
            };
            writeln!(text, "  {ending}").unwrap();
        }
        text + "}"
    }

    fn instruction(&self, point: Point, call: &str) -> String {
        const REF: &str = "ptr addrspace(1)";
        let name = |(block, index): Point| format!("%v{block}.{index}");
        let result = name(point);
        match self.step(point).unwrap() {
            Step::Phi(values) => {
                let pairs = values.iter().zip(self.predecessors(point.0));
                let pairs =
                    pairs.map(|(v, from)| format!("[{}, %b{from}]", v.map_or("null".into(), name)));
                format!("{result} = phi {REF} {}", pairs.collect::<Vec<_>>().join(", "))
            }
            Step::Allocate => format!("{result} = {call} {REF} @CJ_MCC_NewObject()"),
            &Step::Select(a, b) => {
                format!("{result} = select i1 %c, {REF} {}, {REF} {}", name(a), name(b))
            }
            Step::Safepoint => format!("{call} void @collect()"),
            Step::Leaf => format!("{call} void @leaf() \"gc-leaf-function\""),
            &Step::Copy(to) => {
                format!("call void @llvm.memcpy({REF} {}, ptr null, i64 8, i1 false)", name(to))
            }
        }
    }

    /// Whether `path` follows edges from an allocation of `write`, past a safepoint, to `write`.
    fn is_witness(&self, path: &[u32], write: Point) -> bool {
        let path: Vec<usize> = path.iter().map(|&block| block as usize).collect();
        let passes_safepoint = |allocation: Point| {
            path.iter().enumerate().any(|(hop, &block)| {
                let start = if hop == 0 { allocation.1 + 1 } else { 0 };
                let end = if hop + 1 == path.len() { write.1 } else { self.0[block].steps.len() };
                (start..end).any(|at| {
                    matches!(self.step((block, at)), Some(Step::Allocate | Step::Safepoint))
                })
            })
        };
        path.last() == Some(&write.0)
            && path.windows(2).all(|edge| self.0[edge[0]].successors.contains(&edge[1]))
            && self.allocations_of(write).any(|from| from.0 == path[0] && passes_safepoint(from))
    }
}

fn closure<T: Copy + Eq + std::hash::Hash>(
    mut pending: Vec<T>,
    next: impl Fn(T) -> Vec<T>,
) -> HashSet<T> {
    let mut seen = HashSet::new();
    while let Some(state) = pending.pop() {
        if seen.insert(state) {
            pending.extend(next(state));
        }
    }
    seen
}

fn agrees_with_brute_force(program: Program) {
    let (text, copies) = (program.text(), program.points(|step| matches!(step, Step::Copy(_))));
    let mut found = Vec::new();
    let options = Options { paths: true, ..Options::default() };
    analyze([Input::reader("random.ll", text.as_bytes())], &options, |function| {
        found.extend(function.writes().map(|one| (one.reason(), one.path().to_vec())));
    })
    .unwrap();
    assert_eq!(found.len(), copies.len(), "{text}");
    for (write, (reason, path)) in copies.into_iter().zip(found) {
        let expected = program.allocations_of(write).any(|from| program.crosses(from, write));
        assert_eq!(reason.needs_barrier(), expected, "{write:?} in\n{text}");
        assert_eq!(program.is_witness(&path, write), expected, "{path:?} to {write:?} in\n{text}");
    }
}

#[test]
fn random_graphs_agree_with_brute_force() {
    let mut check = QuickCheck::new().rng(Gen::from_size_and_seed(16, 7)).tests(4000);
    check.quickcheck(agrees_with_brute_force as fn(Program));
}
