#!/usr/bin/env python3
"""Runs irstream and `llvm-link -S` on each folder of modules, and compares time and memory."""

import argparse
from dataclasses import dataclass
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
)


@dataclass
class Comparison:
    """Each pair is irstream's figure and then llvm-link's."""

    name: str
    size: int
    seconds: list[float]
    peak: list[int]

    @property
    def speedup(self) -> float:
        return self.seconds[1] / self.seconds[0]


def compare(irstream: Path, folder: Path, runs: int) -> Comparison:
    files = modules(folder)
    commands: list[Command] = [
        [irstream, "--quiet", *files],
        [f"llvm-link{LLVM}", "-S", "--suppress-warnings", *files],
    ]
    times = paired_medians(runs, *([command] for command in commands))
    size = sum(file.stat().st_size for file in files)
    return Comparison(folder.name, size, times, [peak_bytes(command) for command in commands])


def print_comparisons(comparisons: list[Comparison]) -> None:
    heading = ["workload", "irstream", "llvm-link", "times as fast", "peak memory", "times less"]
    rows = (
        [
            f"{each.name}, {each.size / 1e6:.1f} MB",
            *(f"{time * 1000:.1f} ms" for time in each.seconds),
            f"{each.speedup:.0f}",
            " against ".join(f"{peak / MIB:.0f}" for peak in each.peak) + " MiB",
            f"{each.peak[1] / each.peak[0]:.1f}",
        ]
        for each in comparisons
    )
    print_table(heading, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=11)
    arguments = parser.parse_args()
    irstream = irstream_binary()
    print_comparisons([compare(irstream, folder, arguments.runs) for folder in arguments.folders])


if __name__ == "__main__":
    main()
