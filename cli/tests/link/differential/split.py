"""`irstream split`: the parts are valid, and their objects behave as that of the whole does."""

from collections import Counter
from pathlib import Path

from cases import Case, Fault, Undecided
from fingerprints import definitions

from tools import LAYOUT, SUFFIX, Invalid, llvm, run

# The modules of a case may have no target.
LLC = ["-O0", "-mtriple=x86_64-pc-linux-gnu", "-relocation-model=pic", "-filetype=obj"]


def behaviour(objects: list[Path], program: Path) -> tuple[int, bytes] | None:
    """The exit code and the output of the program, if its objects link."""
    linker = ["clang" + SUFFIX, "-fuse-ld=lld", *map(str, objects), "-o", str(program)]
    if run(*linker).returncode:
        return None
    done = run(str(program))
    return done.returncode, done.stdout


def check(case: Case) -> None:
    case.choose_linking(0.15)
    case.reference()
    options = ["--export-if-defined=main"] if case.chance(0.5) else ["--prune"]
    case.buffered = True
    whole = case.link(options, "whole.ll")
    try:
        (case.folder / "whole.o").write_bytes(llvm("llc", whole, *LLC))
    except Invalid:
        raise Undecided("llc refuses the whole") from None
    want = behaviour([case.folder / "whole.o"], case.folder / "whole")

    count = case.rng.choice([2, 3, 5, 8])
    case.split([*options, f"--parts={count}"], ["llc" + SUFFIX, *LLC])
    parts = sorted((case.folder / "parts").glob("*.ll"))
    if len(parts) != count:
        raise Fault(f"count: {len(parts)} parts, and not {count}")
    defined = Counter[str]()
    for part in parts:
        text = llvm("opt", part.read_bytes(), f"-data-layout={LAYOUT}", "-S").decode("latin-1")
        copies = ("appending", "available_externally")
        own = [it for it in definitions(text).values() if not it.is_local]
        defined.update(it.name for it in own if it.linkage not in copies)
    if twice := [name for name, times in defined.items() if times > 1]:
        raise Fault(f"defined twice: {twice}")
    if want is not None and want[0] >= 0:
        case.features.add("a program that runs")
        got = behaviour([part.with_suffix(".o") for part in parts], case.folder / "program")
        if got != want:
            raise Fault(f"behaviour: gives {got!r} and not {want!r}")
