#!/usr/bin/env python3
"""Prints the manual's tables of speed and memory as Markdown, and fails if a figure misses its limit.

It needs Linux, GNU time and LLVM 22; LLVM_SUFFIX names another version, as in LLVM_SUFFIX=-19.
Workloads that the corpus lacks are compiled by corpus/make, which lists what that needs.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from bench import Bench
from measure import CommandError, conditions_reported
from tables import TABLES

ROOT = Path(__file__).resolve().parent.parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("corpus", type=Path, help="the folder of workloads, each a folder of .ll files")
    add("--only", nargs="+", choices=TABLES, default=TABLES, help="the tables to make")
    add("--workloads", nargs="+", metavar="NAME", help="other rows, in the tables by workload")
    add("--irstream", type=Path, metavar="BINARY", help="default: a fresh release build")
    add("--rounds", type=int, default=5, help="how many turns each command gets (default: 5)")
    add("--quick", action="store_true", help="one round on small generated inputs, with no verdict")
    add("--chart", type=Path, metavar="SVG", help="where to draw the speeds")
    return parser.parse_args()


def release_build() -> Path:
    subprocess.run(["cargo", "build", "--quiet", "--release", "--locked"], cwd=ROOT, check=True)
    return ROOT / "target/release/irstream"


def print_table(name: str, bench: Bench) -> None:
    table = TABLES[name]
    print(f"## {table.__doc__}\n")
    for number, row in enumerate(table(bench)):
        print("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |", flush=True)
        if number == 0:
            print("|" + "---|" * len(row), flush=True)


def main() -> None:
    arguments = parse_arguments()
    irstream = arguments.irstream.resolve() if arguments.irstream else release_build()
    rounds, shrink = (1, 50) if arguments.quick else (arguments.rounds, 1)
    failures = []
    with tempfile.TemporaryDirectory() as scratch:
        corpus, workloads, chart = arguments.corpus, arguments.workloads, arguments.chart
        bench = Bench(irstream, corpus, Path(scratch), rounds, workloads, shrink, chart)
        for name in arguments.only:
            with conditions_reported():
                # The other tables are still worth having.
                try:
                    print_table(name, bench)
                except CommandError as error:
                    failures.append(f"the table {name} is incomplete: {error}")
    if not arguments.quick:
        failures += [f"missed: {miss}" for miss in bench.misses]
    if failures:
        raise SystemExit("\n".join(failures))


if __name__ == "__main__":
    main()
