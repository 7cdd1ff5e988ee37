//! `split_structs` on modules of growing size. Equal throughput shows that it is linear.

use std::fmt::Write;

use criterion::{BenchmarkId, Criterion, Throughput};
use irstream_engine::{Input, Options};

const HEADER: &str = "target datalayout = \"e-i64:64\"
%pair = type { i32, i64 }
%body = type { [4 x %pair], double }
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
";

/// One object, handed down through `count` functions as unoptimised code does it.
fn call_chain(count: usize) -> String {
    let mut text = format!("{HEADER}define internal void @f0(ptr %p, i64 %i) {{ ret void }}\n");
    for n in 0..count {
        _ = writeln!(
            text,
            "define internal void @f{}(ptr %0, i64 %i) {{
  %2 = alloca ptr
  store ptr %0, ptr %2
  %3 = load ptr, ptr %2
  %4 = getelementptr inbounds %body, ptr %3, i64 0, i32 0, i64 %i, i32 1
  store i64 %i, ptr %4
  call void @f{n}(ptr %3, i64 %i)
  ret void
}}",
            n + 1
        );
    }
    text + &format!(
        "define void @main() {{ %b = alloca %body call void @f{count}(ptr %b, i64 1) ret void }}\n"
    )
}

/// One function with `count` objects, each copied from the one before.
fn many_objects(count: usize) -> String {
    let mut text = format!("{HEADER}define void @main() {{\n  %o0 = alloca %body\n");
    for (from, to) in (0..count).zip(1..) {
        _ = writeln!(
            text,
            "  %o{to} = alloca %body
  call void @llvm.memcpy.p0.p0.i64(ptr %o{to}, ptr %o{from}, i64 72, i1 false)
  %{to} = load i128, ptr %o{to}"
        );
    }
    text + "  ret void\n}\n"
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut options = Options::default();
    options.split_structs = true;
    let generators = [("call chain", call_chain as fn(_) -> _), ("many objects", many_objects)];
    for (name, generate) in generators {
        let mut group = criterion.benchmark_group(name);
        for count in [200, 2_000, 20_000] {
            let text = generate(count);
            let split = || {
                let input = Input::reader(name, text.as_bytes());
                let stats = irstream_engine::link([input], std::io::sink(), &options, drop);
                assert!(stats.is_ok_and(|stats| stats.get("structs_split") > 0));
            };
            group.throughput(Throughput::Bytes(text.len() as u64));
            group.bench_function(BenchmarkId::from_parameter(count), |bencher| bencher.iter(split));
        }
    }
    criterion.final_summary();
}
