//! The scanner, the outline parser and the whole link.
//!
//! `CORPUS` names a folder of modules to use in place of generated ones.

use std::hint::black_box;
use std::{env, fs, io};

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use irstream_engine::{Input, Options};
use irstream_fuzz::Program;
use irstream_grammar::outline;
use irstream_grammar::scan::{self, Backend, Locals, Sigils, plain};

fn modules() -> Vec<Vec<u8>> {
    let Some(folder) = env::var_os("CORPUS") else {
        let bytes: Vec<u8> = (0..512u32).map(|index| (index * 167 % 251) as u8).collect();
        return Program::from_bytes(&bytes).texts();
    };
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().map(|path| fs::read(path).unwrap()).collect()
}

fn stages(criterion: &mut Criterion) {
    let modules = modules();
    let mut group = criterion.benchmark_group("link");
    group.throughput(Throughput::Bytes(modules.iter().map(|text| text.len() as u64).sum()));
    let mut each = |name: &str, job: &mut dyn FnMut(&[u8]) -> usize| {
        group.bench_function(name, |bencher| {
            bencher.iter(|| modules.iter().map(|text| job(black_box(text))).sum::<usize>());
        });
    };

    for (name, backend) in [("scan/best", Backend::best()), ("scan/portable", Backend::Portable)] {
        let mut scratch = Sigils::new(backend);
        each(name, &mut |text| scan::sites(text, Locals::None, &mut scratch).count());
    }
    each("scan/lexer", &mut |text| plain::sites(text, Locals::None).unwrap().len());
    each("outline", &mut |text| outline::entities(text).map(Result::unwrap).count());
    group.bench_function("whole", |bencher| {
        bencher.iter(|| {
            let inputs = modules.iter().map(|text| Input::reader("module", &text[..]));
            irstream_engine::link(inputs, io::sink(), &Options::default(), drop).unwrap()
        });
    });
    group.finish();
}

criterion_group!(benches, stages);
criterion_main!(benches);
