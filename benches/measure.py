"""Timing and memory of whole processes, for the other scripts here."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LLVM = os.environ.get("LLVM_SUFFIX", "-22")
MIB = 1 << 20

Command = Sequence[str | Path]


def irstream_binary() -> Path:
    """$IRSTREAM, or else a fresh release build, as `cargo install` would make it."""
    if "IRSTREAM" in os.environ:
        return Path(os.environ["IRSTREAM"]).resolve()
    subprocess.run(["cargo", "build", "--quiet", "--release", "--locked"], cwd=ROOT, check=True)
    return ROOT / "target/release/irstream"


def modules(folder: Path) -> list[Path]:
    files = sorted(folder.glob("*.ll"))
    if not files:
        raise SystemExit(f"{folder} has no .ll files")
    return files


def seconds(*pipeline: Command) -> float:
    """The wall time of commands that are piped together, with the output thrown away."""
    processes: list[subprocess.Popen[bytes]] = []
    start = time.perf_counter()
    for position, command in enumerate(pipeline, 1):
        source = processes[-1].stdout if processes else None
        sink = subprocess.DEVNULL if position == len(pipeline) else subprocess.PIPE
        processes.append(subprocess.Popen(command, stdin=source, stdout=sink))
        if source:
            source.close()
    for process in processes:
        if process.wait():
            raise SystemExit(f"{process.args!r:.200} failed")
    return time.perf_counter() - start


def paired_medians(runs: int, *pipelines: Sequence[Command]) -> list[float]:
    """The median time of each pipeline. They take turns, so that noise falls on all alike."""
    rounds = [[seconds(*pipeline) for pipeline in pipelines] for _ in range(runs + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def peak_bytes(command: Command, stdin: Iterable[bytes] = ()) -> int:
    """Peak resident memory. GNU time measures it: a child of Python would inherit Python's."""
    with tempfile.NamedTemporaryFile("r") as report:
        timed = ["time", "--format=%M", "--output", report.name, *command]
        with subprocess.Popen(timed, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
            assert process.stdin
            process.stdin.writelines(stdin)
        if process.returncode:
            raise SystemExit(f"{command!r:.200} failed")
        return int(report.read()) * 1024


@contextmanager
def stolen_time_reported() -> Iterator[None]:
    """Says what share of the CPU time the host kept from this virtual machine meanwhile."""

    def ticks() -> tuple[int, int]:
        with open("/proc/stat") as counters:
            user, nice, system, *_, stolen = map(int, counters.readline().split()[1:9])
        return stolen, user + nice + system + stolen

    before = ticks()
    yield
    stolen, wanted = (now - then for now, then in zip(ticks(), before, strict=True))
    print(f"The host kept {stolen / max(wanted, 1):.0%} of the CPU time.\n", flush=True)


def print_table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print("| " + " | ".join(heading) + " |\n|" + "---|" * len(heading), flush=True)
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)
    print()
