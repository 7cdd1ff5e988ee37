"""Timing and memory of whole processes."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

# A command that is quicker than this runs again within its turn, as its times scatter more.
SHORTEST_TURN = 0.2

Command = Sequence[str | Path]


class CommandError(Exception):
    """A command did not succeed."""

    def __init__(self, command: Command) -> None:
        super().__init__(f"`{' '.join(map(str, command)):.200}` failed")


@dataclass
class Time:
    """In seconds."""

    wall: float
    cpu: float


class Pipeline:
    """Commands that are piped together. What the last one prints is thrown away."""

    def __init__(
        self,
        *commands: Command,
        stdout: Path | None = None,
        prepare: Callable[[], object] = lambda: None,
    ) -> None:
        """Before each run, and outside its time, `prepare` is called and `stdout` is removed."""
        self.commands, self.stdout, self.prepare = commands, stdout, prepare

    def run(self) -> Time:
        self.prepare()
        if self.stdout:
            self.stdout.unlink(missing_ok=True)
        processes: list[subprocess.Popen[bytes]] = []
        wall, cpu = time.perf_counter(), children_cpu()
        with open(self.stdout or os.devnull, "wb") as last:
            for position, command in enumerate(self.commands, 1):
                source = processes[-1].stdout if processes else None
                sink = last if position == len(self.commands) else subprocess.PIPE
                processes.append(subprocess.Popen(command, stdin=source, stdout=sink))
                if source:
                    source.close()
        codes = [process.wait() for process in processes]
        spent = Time(time.perf_counter() - wall, children_cpu() - cpu)
        for command, code in zip(self.commands, codes, strict=True):
            if code:
                raise CommandError(command)
        return spent


def children_cpu() -> float:
    usage = getrusage(RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def paired_medians(rounds: int, *pipelines: Pipeline) -> list[Time]:
    """The median time of each pipeline. They take turns, so that noise falls on all alike."""
    samples: list[list[Time]] = [[] for _ in pipelines]
    for _ in range(rounds):
        for pipeline, times in zip(pipelines, samples, strict=True):
            end = time.perf_counter() + SHORTEST_TURN
            times.append(pipeline.run())
            while time.perf_counter() < end:
                times.append(pipeline.run())
    median = statistics.median
    return [Time(median(t.wall for t in times), median(t.cpu for t in times)) for times in samples]


def peak_mebibytes(command: Command, stdin: Iterable[bytes] = ()) -> float:
    """Peak resident memory. GNU time measures it: a child of Python would inherit Python's."""
    with tempfile.NamedTemporaryFile("r") as report:
        feed(["time", "--format=%M", "--output", report.name, *command], stdin)
        return int(report.read()) / 1024


def feed(command: Command, stdin: Iterable[bytes] = ()) -> None:
    try:
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
            assert process.stdin
            process.stdin.writelines(stdin)
    except BrokenPipeError as error:
        raise CommandError(command) from error
    if process.returncode:
        raise CommandError(command)


@contextmanager
def conditions_reported() -> Iterator[None]:
    """Says how long it took, and what share of the CPU time a virtual machine's host kept."""

    def ticks() -> tuple[int, int]:
        with open("/proc/stat") as counters:
            user, nice, system, *_, stolen = map(int, counters.readline().split()[1:9])
        return stolen, user + nice + system + stolen

    start, before = time.perf_counter(), ticks()
    yield
    stolen, wanted = (now - then for now, then in zip(ticks(), before, strict=True))
    seconds, share = time.perf_counter() - start, stolen / max(wanted, 1)
    print(f"\nThis took {seconds:.0f} s, and the host kept {share:.0%} of the CPU time.\n")
