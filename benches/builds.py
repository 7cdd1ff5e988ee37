"""The tables of whole builds, from IR files to objects."""

import os
import random
import re
import shutil
import subprocess
from functools import partial
from pathlib import Path

from bench import Bench, Rows, llvm, ms
from measure import Command, Pipeline, feed

# Each workload, the level of `llc`, and how many times as fast a first build and a rebuild must be.
BUILDS = [("rust-app", "-O0", 2.5, 6), ("gtest", "-O0", 1.6, 5), ("lua", "-O2", 0, 0)]
FUNCTION = re.compile(rb'^define [^@\n]*(@"[^"]*"|@[^(]*)\(', re.MULTILINE)
STORE = b"  store volatile i8 0, ptr null\n"


class Editor:
    """Copies of some modules, in which each edit gives one more function that is in use a store."""

    def __init__(self, bench: Bench, workload: str) -> None:
        folder = bench.scratch / f"{workload}-edited"
        folder.mkdir()
        self.files = [Path(shutil.copy(file, folder)) for file in bench.modules(workload)]
        export = bench.ours("--export", "main", *self.files)
        self.names = FUNCTION.findall(
            subprocess.run(export, capture_output=True, check=True).stdout
        )
        random.Random(1).shuffle(self.names)
        # A link to the file that was edited last.
        self.latest = bench.scratch / f"{workload}-latest.ll"

    def edit(self) -> None:
        while True:
            head = rb"^define [^@\n]*%s\(.*\n(?:[^}].*\n|\n)*?(?=  ret )" % re.escape(
                self.names.pop()
            )
            for file in self.files:
                text = file.read_bytes()
                if found := re.search(head, text, re.MULTILINE):
                    file.write_bytes(text[: found.end()] + STORE + text[found.end() :])
                    self.latest.unlink(missing_ok=True)
                    self.latest.symlink_to(file)
                    return


def on_each(files: list[Path], command: Command) -> Pipeline:
    """Runs `command` on each file, the largest first, with every core."""
    names = sorted(files, key=lambda file: -file.stat().st_size)
    jobs = f"-P{len(os.sched_getaffinity(0))}"
    return Pipeline(["printf", "%s\\0", *names], ["xargs", "-0", "-n1", jobs, *command])


def in_parts(
    bench: Bench, files: list[Path], folder: Path, count: int, command: Command
) -> Command:
    split = bench.ours("split", "--export", "main", f"--parts={count}", "-o", folder, *files)
    return [*split, "--", *command]


def build(bench: Bench) -> Rows:
    """A whole build: times as fast as `llvm-link *.bc | llc`"""
    yield [
        "workload",
        "`llvm-link *.bc | llc`",
        "`llc` on each file",
        "`split` in 4 parts",
        "in 16",
        "after an edit: `llc` on that file",
        "`split` in 16 parts",
    ]
    for name, level, first_limit, edit_limit in BUILDS:
        llc = [llvm("llc"), level, "-filetype=obj"]
        files, editor = bench.modules(name), Editor(bench, name)
        fresh, kept = bench.scratch / "fresh", bench.scratch / f"{name}-parts"
        clear = partial(shutil.rmtree, fresh, ignore_errors=True)
        whole, *times = bench.slow_wall_times(
            Pipeline(bench.llvm_link(*bench.bitcode(name)), llc),
            on_each(files, [*llc, "-o", os.devnull]),
            Pipeline(in_parts(bench, files, fresh, 4, llc), prepare=clear),
            Pipeline(in_parts(bench, files, fresh, 16, llc), prepare=clear),
        )
        rebuild = in_parts(bench, editor.files, kept, 16, llc)
        feed(rebuild)
        ours, alone = bench.wall_times(
            Pipeline(rebuild, prepare=editor.edit),
            Pipeline([*llc, editor.latest, "-o", os.devnull]),
        )
        bench.at_least(first_limit, whole / times[1], f"a first build of {name}")
        bench.at_least(edit_limit, whole / ours, f"a rebuild of {name}")
        yield [
            f"{name}, `{level}`",
            *ms(whole),
            *(f"{whole / it:.1f}" for it in [*times, alone, ours]),
        ]


def split(bench: Bench) -> Rows:
    """`irstream split` against `llvm-split -j16`, on the linked workload"""
    yield ["workload", "irstream", "llvm-split", "times as fast", "bytes of the parts"]
    folder = bench.scratch / "fresh"
    for name in bench.workloads(["rust-app", "gtest"]):
        linked = bench.linked(name)
        ours, theirs = bench.slow_wall_times(
            Pipeline(
                bench.ours("split", "-o", folder, linked),
                prepare=partial(shutil.rmtree, folder, ignore_errors=True),
            ),
            Pipeline([llvm("llvm-split"), "-j16", "-o", bench.scratch / "llvm-part", linked]),
        )
        bench.at_least(8, theirs / ours, f"splitting {name}")
        growth = sum(part.stat().st_size for part in folder.glob("*.ll")) / linked.stat().st_size
        yield [name, *ms(ours, theirs), f"{theirs / ours:.0f}", f"{growth:.2f} of the whole"]


def inlining(bench: Bench) -> Rows:
    """The run time of Lua on a script, by how it is built with `clang -O2`"""
    yield ["build", "run time", "against the whole"]
    clang: Command = [llvm("clang"), "-O2", "-w"]
    main = bench.scratch / "main.ll"
    feed([*clang, "-S", "-emit-llvm", Path(__file__).with_name("lua_script.c"), "-o", main])
    files = [main, *(file for file in bench.modules("lua") if file.stem != "lua_main")]
    ways: dict[str, tuple[int, Command]] = {
        "whole": (1, []),
        "16 parts": (16, []),
        "16 parts, with ThinLTO": (16, ["-flto=thin"]),
    }
    programs: list[Path] = []
    for count, options in ways.values():
        folder = bench.scratch / f"lua{len(programs)}"
        feed(in_parts(bench, files, folder, count, [*clang, *options, "-c"]))
        programs.append(folder / "lua")
        objects = sorted(folder.glob("*.o"))
        feed([*clang, *options, "-fuse-ld=lld", *objects, "-lm", "-o", programs[-1]])
    times = bench.wall_times(*([program] for program in programs))
    for way, time in zip(ways, times, strict=True):
        yield [way, *ms(time), f"{time / times[0]:.2f}"]
