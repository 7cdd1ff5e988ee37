"""One function for each table. Its docstring is the title, and its first row the heading."""

import itertools
import shutil
from collections.abc import Callable, Iterable
from functools import partial
from statistics import geometric_mean

import builds
import chart
from bench import Bench, Rows, llvm, ms
from measure import Command, Pipeline, feed, peak_mebibytes
from shapes import AXES, copies, functions

NINE = ["lua", "rust-app", "rust", "gtest", "cpp-opt", "zstd", "zig", "cpp-san", "opencl"]
THREE = ["lua", "gtest", "rust"]
# Typed pointers, and debug info that must be checked.
SLOW_PATHS = ["lua-typed", "llvmlite"]
SMALL_MODULE = b'source_filename = "small"\n@small = global i8 0, !a !0\n!0 = !{}\n'


def peaks(commands: Iterable[Command]) -> str:
    return " against ".join(f"{peak_mebibytes(command):.0f}" for command in commands) + " MiB"


def speed(bench: Bench) -> Rows:
    """Against `llvm-link -S`"""

    def measure(name: str) -> tuple[float, list[float], list[str]]:
        """The ratio, each side's megabytes per second, and the row."""
        files = bench.modules(name)
        megabytes = sum(file.stat().st_size for file in files) / 1e6
        commands = [bench.ours(*files), bench.llvm_link("-S", *files)]
        memory = peaks(commands)
        ours, theirs = bench.wall_times(*commands)
        row = [f"{name}, {megabytes:.1f} MB", *ms(ours, theirs), f"{theirs / ours:.0f}", memory]
        return theirs / ours, [megabytes / ours, megabytes / theirs], row

    yield ["workload", "irstream", "llvm-link", "times as fast", "peak memory"]
    ratios, rates = [], {}
    for name in bench.workloads(NINE):
        ratio, rates[name], row = measure(name)
        ratios.append(ratio)
        bench.at_least(42, ratio, f"speed on {name}")
        yield row
    bench.at_least(70, geometric_mean(ratios), "mean speed")
    yield ["geometric mean", "", "", f"{geometric_mean(ratios):.0f}", ""]
    for name in bench.workloads(SLOW_PATHS):
        if name not in rates:
            ratio, _, row = measure(name)
            bench.at_least(12, ratio, f"speed on {name}")
            yield row
    if bench.chart:
        bench.chart.write_text(chart.svg(rates))


def file(bench: Bench) -> Rows:
    """`-o FILE` against `cat *.ll > FILE`, each to a new file"""
    yield ["workload", "irstream", "cat", "times as long"]
    ratios, output = [], bench.scratch / "output.ll"
    for name in bench.workloads(NINE):
        files = bench.modules(name)
        ours, plain = bench.wall_times(
            Pipeline(
                bench.ours(*files, "-o", output), prepare=partial(output.unlink, missing_ok=True)
            ),
            Pipeline(["cat", *files], stdout=output),
        )
        ratios.append(ours / plain)
        yield [name, *ms(ours, plain), f"{ratios[-1]:.2f}"]
    bench.at_most(1.5, geometric_mean(ratios), "`-o FILE` against cat")
    yield ["geometric mean", "", "", f"{geometric_mean(ratios):.2f}"]


def pipe(bench: Bench) -> Rows:
    """`cat *.ll | irstream | cat` against `cat *.ll | cat | cat`"""
    yield ["workload", "through irstream", "through cat", "times as long"]
    for name in bench.workloads(THREE):
        cat: Command = ["cat", *bench.modules(name)]
        ours, plain = bench.wall_times(
            Pipeline(cat, bench.ours(), ["cat"]), Pipeline(cat, ["cat"], ["cat"])
        )
        bench.at_most(3, ours / plain, f"the pipe on {name}")
        yield [name, *ms(ours, plain), f"{ours / plain:.2f}"]


def memory(bench: Bench) -> Rows:
    """Peak memory"""

    def row(what: str, limit: int, command: Command, stdin: Iterable[bytes] = ()) -> list[str]:
        peak = peak_mebibytes(command, stdin)
        bench.at_most(limit, peak, f"MiB for {what}")
        return [what, f"{peak:.0f} MiB"]

    yield ["input, through a pipe unless it says otherwise", "peak memory"]
    size, link = 10**9 // bench.shrink, bench.ours()
    for name in bench.workloads(THREE):
        what = f"{size / 1e9:g} GB of copies of {name}"
        yield row(what, 64, link, copies(bench.modules(name), size))

    large = bench.scratch / "large.ll"
    feed(bench.ours("-o", large), copies(bench.modules("lua"), size // 2))
    text = large.read_bytes()
    what = f"one {len(text) / 1e6:.0f} MB module"
    yield row(f"{what}, alone", 128, link, [text])
    yield row(f"{what}, first", 128, link, [text, SMALL_MODULE])
    yield row(f"{what}, second", 128, link, [SMALL_MODULE, text])
    yield row(f"{what}, second, as a file", 128, bench.ours("-", large), [SMALL_MODULE])
    feed(bench.ours("-o", large), copies(bench.modules("lua"), size * 92 // 100))
    what = f"`split` of one {large.stat().st_size / 1e6:,.0f} MB module, as a file"
    yield row(what, 400, bench.ours("split", "-o", bench.scratch / "parts", large))
    shutil.rmtree(bench.scratch / "parts")
    large.unlink()
    count = 500_000 // bench.shrink
    what = f"one {size / 2e6:.0f} MB module of {count:,} functions, second"
    yield row(what, 128, link, itertools.chain([SMALL_MODULE], functions(count, size // 2)))


def growth(bench: Bench) -> Rows:
    """Time for ten times the work"""
    yield ["input", "time", "against a tenth of it"]
    files = [bench.scratch / "tenth.ll", bench.scratch / "whole.ll"]
    for name, (shape, full_count, arguments) in AXES.items():
        count = full_count // bench.shrink
        for path, size in zip(files, (count // 10, count), strict=True):
            path.write_text(shape(size))
        tenth, whole = bench.wall_times(*(bench.ours(*arguments, path) for path in files))
        bench.at_most(12, whole / tenth, f"growth with {name}")
        yield [f"{count:,} {name}", *ms(whole), f"{whole / tenth:.1f}"]


def verify(bench: Bench) -> Rows:
    """`irstream verify` against `opt -passes=verify`, on the linked workload"""
    yield ["workload", "irstream", "opt", "times as fast", "peak memory"]
    for name in bench.workloads([*THREE, "lua-typed", "lua-mixed", "llvmlite"]):
        linked = bench.linked(name)
        opt: Command = [llvm("opt"), "-passes=verify", "-disable-output", linked]
        commands = [bench.ours("verify", linked), opt]
        memory = peaks(commands)
        ours, theirs = bench.wall_times(*commands)
        bench.at_least(8 if name in THREE else 5, theirs / ours, f"verifying {name}")
        yield [name, *ms(ours, theirs), f"{theirs / ours:.1f}", memory]


def prune(bench: Bench) -> Rows:
    """Handing LLVM less"""

    def row(what: str, limit: float, ours: float, theirs: float) -> list[str]:
        ratio = theirs / ours
        bench.at_least(limit, ratio, what)
        return [what, *ms(ours, theirs), f"{ratio:.{2 * (ratio < 10)}f}"]

    yield ["measure", "irstream", "LLVM", "times as fast"]
    for name in ["gtest", "rust"]:
        files = bench.modules(name)
        times = bench.wall_times(bench.ours("--prune", *files), bench.llvm_link("-S", *files))
        yield row(f"`--prune` against `llvm-link -S`, {name}", 22, *times)

    for name in ["gtest", "rust-app"]:
        files = bench.modules(name)
        export: Command = ["--export", "main", *files]
        commands = (
            bench.ours(*export),
            bench.ours("why", "main", *export),
            bench.llvm_link("-S", *files),
        )
        ours, why, theirs = bench.wall_times(*commands)
        yield row(f"`--export main` against `llvm-link -S`, {name}", 18, ours, theirs)
        yield row(f"`why main --export main` against the same, {name}", theirs / ours, why, theirs)

    needed: Command = ["--only-needed", "--internalize", *bench.modules("opencl")]
    times = bench.wall_times(bench.ours(*needed), bench.llvm_link("-S", *needed))
    yield row("`--only-needed --internalize` against `llvm-link -S`, opencl", 20, *times)

    one: Command = ["--func", "_ZN7testing8UnitTest3RunEv", bench.linked("gtest")]
    times = bench.wall_times(bench.ours("extract", *one), [llvm("llvm-extract"), "-S", *one])
    yield row("`extract` of one function against `llvm-extract -S`, linked gtest", 15, *times)


def bitcode(bench: Bench) -> Rows:
    """From bitcode to bitcode"""
    yield ["workload", "irstream", "llvm-link", "times as long"]
    tools = ["--llvm-dis", llvm("llvm-dis"), "--llvm-as", llvm("llvm-as")]
    for name in bench.workloads(["lua", "rust"]):
        arguments: Command = [*bench.bitcode(name), "-o", bench.scratch / "output.bc"]
        pipelines = Pipeline(bench.ours(*tools, *arguments)), Pipeline(bench.llvm_link(*arguments))
        ours, theirs = bench.slow_wall_times(*pipelines)
        yield [name, *ms(ours, theirs), f"{ours / theirs:.1f}"]


TABLES: dict[str, Callable[[Bench], Rows]] = {
    table.__name__: table
    for table in [
        speed,
        file,
        pipe,
        memory,
        growth,
        verify,
        prune,
        bitcode,
        builds.build,
        builds.split,
        builds.inlining,
    ]
}
