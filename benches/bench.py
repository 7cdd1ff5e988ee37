"""What every table of one run shares: the binary, the workloads and the limits that were missed."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from measure import Command, Pipeline, feed, paired_medians

LLVM_SUFFIX = os.environ.get("LLVM_SUFFIX", "-22")
# Runs that take seconds on both sides scatter little, and get no more rounds than this.
SLOW_ROUNDS = 3

Rows = Iterator[list[str]]


def ms(*seconds: float) -> list[str]:
    return [f"{time * 1000:,.{int(time < 0.1)}f} ms" for time in seconds]


def llvm(tool: str) -> str:
    return tool + LLVM_SUFFIX


@dataclass
class Bench:
    irstream: Path
    corpus: Path
    scratch: Path
    rounds: int
    # The workloads that the user asked for, if any.
    chosen: list[str] | None
    # Generated inputs are made this many times smaller.
    shrink: int
    chart: Path | None
    misses: list[str] = field(default_factory=list)

    def workloads(self, usual: list[str]) -> list[str]:
        return self.chosen or usual

    def modules(self, workload: str) -> list[Path]:
        """Its files. A workload that the corpus lacks is compiled first."""
        folder = self.corpus / workload
        if not folder.is_dir():
            feed([Path(__file__).resolve().parent / "corpus/make", self.corpus, workload])
        files = sorted(folder.glob("*.ll"))
        if not files:
            raise SystemExit(f"{folder} has no .ll files")
        return files

    def bitcode(self, workload: str) -> list[Path]:
        """Its modules, as bitcode."""
        (self.scratch / workload).mkdir(exist_ok=True)
        files = {
            text: self.scratch / workload / f"{text.stem}.bc" for text in self.modules(workload)
        }
        for text, bitcode in files.items():
            if not bitcode.exists():
                feed([llvm("llvm-as"), text, "-o", bitcode])
        return list(files.values())

    def linked(self, workload: str) -> Path:
        """The one module that llvm-link makes of it."""
        linked = self.scratch / f"{workload}.ll"
        if not linked.exists():
            feed(self.llvm_link("-S", *self.modules(workload), "-o", linked))
        return linked

    def ours(self, *arguments: str | Path) -> Command:
        return [self.irstream, *arguments, "--quiet"]

    def llvm_link(self, *arguments: str | Path) -> Command:
        return [llvm("llvm-link"), "--suppress-warnings", *arguments]

    def wall_times(self, *commands: Command | Pipeline) -> list[float]:
        pipelines = [each if isinstance(each, Pipeline) else Pipeline(each) for each in commands]
        return [time.wall for time in paired_medians(self.rounds, *pipelines)]

    def slow_wall_times(self, *pipelines: Pipeline) -> list[float]:
        return [time.wall for time in paired_medians(min(self.rounds, SLOW_ROUNDS), *pipelines)]

    def at_least(self, limit: float, figure: float, what: str) -> None:
        if figure < limit:
            self.misses.append(f"{what}: {figure:.2f}, under {limit}")

    def at_most(self, limit: float, figure: float, what: str) -> None:
        if figure > limit:
            self.misses.append(f"{what}: {figure:.2f}, over {limit}")
