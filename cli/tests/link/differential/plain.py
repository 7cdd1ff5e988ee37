"""Plain links, with llvm-link as the oracle.

Each seed is linked in two of several ways: as files, pasted, as a tree of partial links, or by
relinking suffixed output. LLVM must accept the output, and each external definition, named list and
flag must have the same fingerprint. lli runs every tenth seed too. Some refusals are only counted:
of pasted text with no headers, for a local name, and on standard output with help that names -o.
"""

import random
import re
from collections import Counter
from pathlib import Path

from fingerprints import fingerprints
from programs import Generator

from tools import Invalid, llvm_link, normalized, printed, run


class Refused(Exception):
    pass


class Links:
    """The ways to link one list of files."""

    def __init__(self, irstream: str, folder: Path, rng: random.Random) -> None:
        self.irstream, self.folder, self.rng = irstream, folder, rng
        self.steps: list[str] = []
        self.plan: list[tuple[list[Path], Path]] = []

    def link(self, files: list[Path], pasted: bool, keep: bool) -> Path:
        out = self.folder / f"out{len(self.steps)}.ll"
        names = " ".join(file.name for file in files)
        step = f"cat {names} | irstream" if pasted else f"irstream {names}"
        self.steps.append(f"{step} {'-o' if keep else '>'} {out.name}")
        self.plan.append((files, out))
        arguments = [] if pasted else [str(file) for file in files]
        stdin = b"".join(file.read_bytes() for file in files) if pasted else b""
        done = run(self.irstream, *arguments, *(["-o", str(out)] if keep else []), stdin=stdin)
        if done.returncode:
            errors = [
                line for line in done.stderr.decode("latin-1").splitlines() if "error" in line
            ]
            late = " [too late]" if not keep and re.search(rb"help: .*\B-o\b", done.stderr) else ""
            raise Refused(f"exit {done.returncode}: {errors[:1]}{late}")
        if not keep:
            out.write_bytes(done.stdout)
        return out

    def perform(self, way: str, files: list[Path]) -> Path:
        rng, keep = self.rng, self.rng.random() < 0.5
        cut = rng.randint(1, len(files) - 1)
        if way == "chain":
            return self.link(
                [self.link(files[: cut + 1], False, keep), *files[cut + 1 :]], False, keep
            )
        if way == "relink":
            return self.link(
                [self.link(files[: cut + 1], False, False), *files[cut + 1 :]], True, keep
            )
        if way == "tree":
            parts = [
                self.link(part, False, rng.random() < 0.7) for part in (files[:cut], files[cut:])
            ]
            return self.link(parts, False, keep)
        return self.link(files, way == "pasted", keep)


def meaning(code: bytes) -> dict[str, object] | str:
    """The fingerprints, or LLVM's complaint."""
    try:
        return fingerprints(normalized(code, "globaldce"))
    except Invalid as complaint:
        return str(complaint)


def compare(reference: bytes, want: dict[str, object], output: bytes, execute: bool) -> str:
    got = meaning(output)
    if isinstance(got, str):
        return f"invalid: {got}"
    differing = sorted(name for name in want if got.get(name) != want[name])
    if (execute or differing) and (text := printed(reference)) and text != printed(output):
        return f"behaviour: {' '.join(differing)}"
    return f"structure: {' '.join(differing)}" if differing else ""


def same_steps(links: Links, first: int) -> bytes:
    """What llvm-link makes of the same partial links; it is not associative either."""
    made: dict[Path, Path] = {}
    for files, out in links.plan[first:]:
        made[out] = out.with_suffix(".bc")
        made[out].write_bytes(llvm_link([made.get(file, file) for file in files]).stdout)
    return made[out].read_bytes()


def try_seed(irstream: str, seed: int, folder: Path, tally: Counter[str]) -> list[str]:
    generator = Generator(seed)
    files = [folder / f"{'abcde'[i]}.ll" for i in range(generator.count)]
    for file, text in zip(files, generator.modules(), strict=True):
        file.write_text(text, newline="")
    linked = llvm_link(files)
    if linked.returncode and b"loading file" in linked.stderr:
        tally["invalid input"] += 1
        return []
    want = None if linked.returncode else meaning(linked.stdout)
    # For a function in a nodeduplicate comdat, llvm-link prints an error and exits with 0.
    if (
        isinstance(want, str)
        or linked.returncode < 0
        or re.search(b"is broken|not handled", linked.stderr)
    ):
        tally["llvm-link gives no valid answer"] += 1
        return []
    tally["refused by llvm-link" if want is None else "linked by llvm-link"] += 1
    links, found = Links(irstream, folder, generator.rng), []
    ways = [
        generator.rng.choice(["files", "pasted"]),
        generator.rng.choice(["chain", "relink", "tree"]),
    ]
    for way in ways:
        first = len(links.steps)
        try:
            output = links.perform(way, files).read_bytes()
        except Refused as refusal:
            message = str(refusal)
            problem = f"refused: {message}" if want or not message.startswith("exit 1") else ""
            unbounded = way in ("pasted", "relink") and generator.headers in ("none", "mixed")
            if (
                problem
                and message.startswith("exit 1")
                and (unbounded or "[local-name]" in message or "[too late]" in message)
            ):
                tally[
                    f"{way}: refused, {'with no headers' if unbounded else 'for written text'}"
                ] += 1
                continue
        else:
            problem = f"accepted: {linked.stderr[-200:]!r}"
            if want is not None:
                problem = compare(linked.stdout, want, output, seed % 10 == 0)
            if problem and way != ways[0] and (stepwise := same_steps(links, first)):
                other = meaning(stepwise)
                if not isinstance(other, str) and not compare(stepwise, other, output, False):
                    tally[f"{way}: agrees only with llvm-link in the same steps"] += 1
                    continue
        tally[f"{way}: {problem.partition(':')[0] or 'agrees'}"] += 1
        if problem:
            found.append(f"seed {seed} {way}: {problem}\n    {'; '.join(links.steps[first:])}")
    return found
