#!/usr/bin/env python3
"""Prints the manual's tables of speed and memory, and fails if a figure misses its limit."""

import argparse
import itertools
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import (
    LLVM,
    MIB,
    Command,
    irstream_binary,
    modules,
    paired_medians,
    peak_bytes,
    print_table,
    stolen_time_reported,
)
from shapes import AXES, copies, functions
from side_by_side import Comparison, compare, print_comparisons

WORKLOADS = ["lua", "gtest", "rust"]
SMALL_MODULE = b'source_filename = "small"\n@small = global i8 0, !a !0\n!0 = !{}\n'


class Targets:
    def __init__(self, corpus: Path, scratch: Path, runs: int, chart: Path | None) -> None:
        self.irstream = irstream_binary()
        self.link: Command = [self.irstream, "--quiet"]
        self.corpus, self.scratch, self.runs, self.chart = corpus, scratch, runs, chart
        self.misses: list[str] = []

    def require(self, holds: bool, what: str) -> None:
        if not holds:
            self.misses.append(what)

    def speed(self) -> None:
        comparisons = [compare(self.irstream, self.corpus / name, self.runs) for name in WORKLOADS]
        print_comparisons(comparisons)
        for each in comparisons:
            self.require(each.speedup >= 60, f"speed on {each.name}")
        if self.chart:
            draw(comparisons, self.chart)

    def pipe(self) -> None:
        def row(name: str) -> list[str]:
            cat: Command = ["cat", *modules(self.corpus / name)]
            ours, plain = paired_medians(
                self.runs * 3, [cat, self.link, ["cat"]], [cat, ["cat"], ["cat"]]
            )
            self.require(ours <= 3 * plain, f"the pipe on {name}")
            return [name, f"{ours * 1000:.1f} ms", f"{plain * 1000:.1f} ms", f"{ours / plain:.2f}"]

        print_table(["workload", "through irstream", "through `cat`", "ratio"], map(row, WORKLOADS))

    def memory(self) -> None:
        def row(what: str, stdin: Iterator[bytes], limit: int) -> list[str]:
            peak = peak_bytes(self.link, stdin) / MIB
            self.require(peak <= limit, f"memory on {what}")
            return [what, f"{peak:.0f} MiB"]

        def rows() -> Iterator[list[str]]:
            for name in WORKLOADS:
                yield row(
                    f"1 GB of copies of {name}", copies(modules(self.corpus / name), 10**9), 64
                )
            large = self.scratch / "large.ll"
            with subprocess.Popen([*self.link, "-o", large], stdin=subprocess.PIPE) as process:
                assert process.stdin
                process.stdin.writelines(copies(modules(self.corpus / "lua"), 500 * 10**6))
            size, text = f"{large.stat().st_size / 1e6:.0f} MB", large.read_bytes()
            yield row(f"one {size} module, alone", iter([text]), 128)
            yield row(f"one {size} module, first", iter([text, SMALL_MODULE]), 128)
            yield row(f"one {size} module, second", iter([SMALL_MODULE, text]), 128)
            many = itertools.chain([SMALL_MODULE], functions(500_000, 500 * 10**6))
            yield row("one 500 MB module of 500,000 functions, second", many, 128)

        print_table(["through a pipe", "peak memory"], rows())

    def scale(self) -> None:
        def row(name: str) -> list[str]:
            shape, count, arguments = AXES[name]
            files = [self.scratch / "small.ll", self.scratch / "large.ll"]
            for file, size in zip(files, (count // 10, count), strict=True):
                file.write_text(shape(size))
            command: Command = [self.irstream, *arguments, "--quiet"]
            small, large = paired_medians(self.runs, *([[*command, file]] for file in files))
            self.require(large <= 12 * small, f"scale on {name}")
            return [f"{count:,} {name}", f"{large * 1000:.0f} ms", f"{large / small:.1f}"]

        print_table(["input", "time", "against a tenth of it"], map(row, AXES))

    def verify(self) -> None:
        def row(name: str) -> list[str]:
            linked = self.scratch / "linked.ll"
            link: Command = [f"llvm-link{LLVM}", "-S", *modules(self.corpus / name), "-o", linked]
            subprocess.run(link, check=True, stderr=subprocess.DEVNULL)
            commands: list[Command] = [
                [self.irstream, "verify", "--quiet", linked],
                [f"opt{LLVM}", "-passes=verify", "-disable-output", linked],
            ]
            ours, theirs = paired_medians(self.runs, *([command] for command in commands))
            peaks = [peak_bytes(command) / MIB for command in commands]
            self.require(theirs >= 5 * ours and peaks[0] < peaks[1], f"verifying {name}")
            times = [f"{ours * 1000:.0f} ms", f"{theirs * 1000:.0f} ms", f"{theirs / ours:.1f}"]
            return [name, *times, f"{peaks[0]:.0f} against {peaks[1]:.0f} MiB"]

        names = [*WORKLOADS, "lua-typed", "lua-mixed", "llvmlite"]
        print_table(
            ["workload", "irstream", "opt", "times as fast", "peak memory"], map(row, names)
        )

    def bitcode(self) -> None:
        def row(name: str) -> list[str]:
            files = modules(self.corpus / name)
            outputs = [self.scratch / "ours.bc", self.scratch / "theirs.bc"]
            ours: list[Command] = [[*self.link, *files], [f"llvm-as{LLVM}", "-o", outputs[0]]]
            times = paired_medians(3, ours, [[f"llvm-link{LLVM}", *files, "-o", outputs[1]]])
            pairs = zip(times, outputs, strict=True)
            return [
                name,
                *(f"{time:.2f} s, {file.stat().st_size / 1e6:.1f} MB" for time, file in pairs),
            ]

        print_table(["to bitcode", "`irstream \\| llvm-as`", "`llvm-link`"], map(row, WORKLOADS))


def draw(comparisons: list[Comparison], path: Path) -> None:
    """A bar for each tool's throughput on each workload, as SVG."""
    rates = [[each.size / time / 1e6 for time in each.seconds] for each in comparisons]
    scale = 400 / max(map(max, rates))
    shapes = []
    for row, (each, pair) in enumerate(zip(comparisons, rates, strict=True)):
        shapes.append(f'<text x="10" y="{row * 60 + 38}">{each.name}</text>')
        for bar, (tool, colour) in enumerate([("irstream", "#1f6feb"), ("llvm-link", "#8b949e")]):
            top, width = row * 60 + bar * 22 + 12, pair[bar] * scale
            shapes.append(
                f'<rect x="60" y="{top}" width="{width:.0f}" height="20" fill="{colour}"/>'
            )
            label = f"{tool}, {pair[bar]:,.0f} MB/s"
            shapes.append(f'<text x="{width + 66:.0f}" y="{top + 15}">{label}</text>')
    size = f'width="630" height="{len(rates) * 60 + 6}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14">'
    )
    path.write_text("\n".join([opening, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"]))


def main() -> None:
    tables = ["speed", "pipe", "memory", "scale", "bitcode", "verify"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder that benches/corpus/make has filled")
    parser.add_argument("--only", nargs="+", choices=tables, default=tables)
    parser.add_argument("--runs", type=int, default=21)
    parser.add_argument("--chart", type=Path, help="where to draw the speeds, as SVG")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        targets = Targets(arguments.corpus, Path(scratch), arguments.runs, arguments.chart)
        for table in arguments.only:
            with stolen_time_reported():
                getattr(targets, table)()
    if targets.misses:
        raise SystemExit("missed: " + ", ".join(targets.misses))


if __name__ == "__main__":
    main()
