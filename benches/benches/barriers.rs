//! The barrier analysis on one function of up to a million blocks, beside a quadratic baseline.
//!
//! Both read the same text. Throughput is in blocks, so linear time shows as a level rate.

use std::collections::HashMap;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use irstream_engine::generate::{SafepointMode, Shape};
use irstream_engine::{Input, barriers};
use irstream_grammar::full::{Block, Bump, LocalId, Module, Op};

const BLOCKS_PER_LOOP: u32 = 25;
const LARGEST_BASELINE: u32 = 10_000;

fn module(blocks: u32) -> Vec<u8> {
    let mut shape = Shape::default();
    (shape.loops, shape.diamonds, shape.exits) = (blocks / BLOCKS_PER_LOOP, 4, 5);
    shape.safepoints = SafepointMode::Then;
    let mut text = Vec::new();
    shape.write(&mut text).unwrap();
    text
}

fn two_searches(text: &[u8]) -> bool {
    let mut needs_barrier = false;
    barriers::analyze([Input::reader("stress.ll", text)], &Default::default(), |function| {
        needs_barrier |= function.writes().any(|write| write.reason().needs_barrier());
    })
    .unwrap();
    needs_barrier
}

/// Walks from the allocation, in the first block, and asks of each edge whether it leads to the
/// write, in the last.
fn search_per_edge(text: &[u8]) -> bool {
    let arena = Bump::new();
    let (_, body) = Module::parse(text, &arena).unwrap().definitions().next().unwrap();
    let numbers: HashMap<_, _> = body.blocks.iter().map(|block| block.id).zip(0..).collect();
    let successors = body.blocks.iter().map(|block| {
        let mut targets = Vec::new();
        let terminator = block.terminator().unwrap().operation;
        terminator.for_each_successor(|to| targets.push(numbers[&LocalId::from(to.name)]));
        targets
    });
    let successors: Vec<Vec<usize>> = successors.collect();
    let write = successors.len() - 1;
    let on_a_path = search(&successors, 0, |to| search(&successors, to, |_| true)[write]);
    body.blocks.iter().zip(on_a_path).any(|(block, is_on)| is_on && has_safepoint(block))
}

/// Which blocks can be reached from `start`, along the edges whose target it may `follow`.
fn search(successors: &[Vec<usize>], start: usize, follow: impl Fn(usize) -> bool) -> Vec<bool> {
    let (mut reached, mut pending) = (vec![false; successors.len()], vec![start]);
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut reached[block], true) {
            pending.extend(successors[block].iter().filter(|&&to| follow(to)));
        }
    }
    reached
}

fn has_safepoint(block: &Block<'_>) -> bool {
    block.instructions.iter().any(|one| match one.operation.op {
        Op::Call(call) => {
            call.direct_callee().is_some_and(|f| f.spelling() == b"MCC_SafepointStub")
        }
        _ => false,
    })
}

fn scaling(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("barriers");
    group.sample_size(10).sampling_mode(SamplingMode::Flat).warm_up_time(Duration::from_secs(1));
    for blocks in [100, 1_000, 10_000, 100_000, 1_000_000] {
        let text = module(blocks);
        group.throughput(Throughput::Elements(blocks.into()));
        let mut measure = |name, analysis: fn(&[u8]) -> bool| {
            let id = BenchmarkId::new(name, blocks);
            group.bench_function(id, |bencher| bencher.iter(|| assert!(analysis(&text))));
        };
        measure("two searches", two_searches);
        if blocks <= LARGEST_BASELINE {
            measure("search per edge", search_per_edge);
        }
    }
    group.finish();
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    scaling(&mut criterion);
    criterion.final_summary();
}
