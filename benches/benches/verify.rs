//! The verifier on one function of up to a million blocks, in the shapes that make dominators and
//! phis slow.
//!
//! Throughput is in blocks, so linear time shows as a level rate.

use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use irstream_engine::Input;

/// A function whose block `n` defines `%vN` from the one before, and may also go to `other(n)`.
fn function(blocks: u32, other: impl Fn(u32) -> String, join: &str) -> String {
    let block = |n| {
        let (before, next, other) = (n - 1, n + 1, other(n));
        format!(
            "b{n}:\n  %v{n} = add i32 %v{before}, 1\n  br i1 %c, label %b{next}, label %{other}\n"
        )
    };
    let (middle, last): (String, _) = ((1..blocks).map(block).collect(), blocks - 1);
    format!(
        "define i32 @f(i32 %v0, i1 %c) {{\n  br label %b1\n{middle}\
         b{blocks}:\n  ret i32 %v{last}\njoin:\n{join}  ret i32 0\n}}\n"
    )
}

/// Each block loops back halfway to the entry.
fn loops(blocks: u32) -> String {
    function(blocks, |n| format!("b{}", n.div_ceil(2)), "")
}

/// Each block may leave for one `phi`.
fn exits(blocks: u32) -> String {
    let entries: Vec<_> = (1..blocks).rev().map(|n| format!("[%v{n}, %b{n}]")).collect();
    function(blocks, |_| "join".into(), &format!("  %p = phi i32 {}\n", entries.join(", ")))
}

fn scaling(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("verify");
    group.sample_size(10).sampling_mode(SamplingMode::Flat).warm_up_time(Duration::from_secs(1));
    for blocks in [10_000, 100_000, 1_000_000] {
        group.throughput(Throughput::Elements(blocks.into()));
        for (name, text) in [("loops", loops(blocks)), ("exits", exits(blocks))] {
            let input = || [Input::reader("stress.ll", text.as_bytes())];
            let verify = || irstream_engine::verify(input(), |found| panic!("{found}")).unwrap();
            group.bench_function(BenchmarkId::new(name, blocks), |bencher| bencher.iter(verify));
        }
    }
    group.finish();
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    scaling(&mut criterion);
    criterion.final_summary();
}
