"""A prunable program on disk, with a random way to give it to irstream and to llvm-link."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from fingerprints import definitions
from programs import Generator

from tools import Done, Invalid, llvm, llvm_link, normalized, printed, run


class Fault(Exception):
    """irstream is wrong. The text before the first colon is the kind of fault."""


class Undecided(Exception):
    """The seed has no result to compare, for this reason."""


def archive(members: Sequence[bytes]) -> bytes:
    """Writes GNU's format, which saves a launch of llvm-ar."""
    data = b"!<arch>\n"
    for index, member in enumerate(members):
        header = f"{f'm{index}/':16}{0:<12}{0:<6}{0:<6}{644:<8}{len(member):<10}`\n"
        data += header.encode() + member + b"\n" * (len(member) % 2)
    return data


def stripped(module: bytes) -> bytes:
    """opt leaves the version of debug info, and with it a list of flags that irstream removes."""
    text = llvm("opt", module, "-strip-debug", "-S")
    if b'!"Debug Info Version"' in text:
        text = re.sub(rb"(?m)^!llvm.module.flags = !\{!\d+\}$", b"", text)
    return llvm("llvm-as", text)


class Case:
    def __init__(self, irstream: str, seed: int, folder: Path) -> None:
        self.irstream, self.folder = irstream, folder
        self.program = Generator(seed, prunable=True)
        self.rng, self.chance = self.program.rng, self.program.chance
        self.modules = [text.encode() for text in self.program.modules()]
        # The commands so far are shown with a fault, and the features are counted.
        self.steps: list[str] = []
        self.features: set[str] = set()
        self.strip_debug = self.program.debug and self.chance(0.3)
        self.weak_comdat = self.chance(0.15)
        self.buffered = self.chance(0.5)
        self.local_names = self.rng.choice(["", "", "keep", "suffix"])
        self.files = self.write_files()
        self.overriding: list[str] = []
        self.linking: list[str] = []
        # Pasted modules need headers to be told apart, and an archive cannot be pasted.
        pastable = self.program.headers in ("full", "source")
        self.pasted = pastable and not self.features and self.chance(0.5)

    def write_files(self) -> list[str]:
        """Writes each input twice, as llvm-link reads no text in an archive and strips nothing."""
        (self.folder / "llvm").mkdir()
        files, rest = list[str](), self.modules
        while rest:
            archived = self.chance(0.2)
            size = self.rng.randint(1, 3) if archived else 1
            members, rest = rest[:size], rest[size:]
            name = "abcde"[len(files)] + (".a" if archived else ".ll")
            ours, theirs = members, members
            if self.strip_debug:
                theirs = [stripped(member) for member in members]
            elif archived:
                theirs = [llvm("llvm-as", member) for member in members]
            if archived:
                bitcode = not self.strip_debug and self.chance(0.3)
                ours = theirs if bitcode else members
                self.features.add("an archive of " + ("bitcode" if bitcode else "text"))
            (self.folder / name).write_bytes(archive(ours) if archived else ours[0])
            (self.folder / "llvm" / name).write_bytes(archive(theirs) if archived else theirs[0])
            files.append(name)
        return files

    def choose_linking(self, p: float) -> None:
        """Takes each of the options that llvm-link has too, with the probability `p`."""
        self.linking = [flag for flag in ("--only-needed", "--internalize") if self.chance(p)]
        while len(self.files) > 1 and self.chance(p * 0.7):
            self.overriding.append(self.files.pop(self.rng.randrange(1, len(self.files))))
            # llvm-link would hide any symbol that has the name of a local in a second such file.
            if "--internalize" in self.linking:
                break

    def passes(self) -> list[str]:
        """The options that a second run repeats, beside those that select."""
        options = ["--strip-debug"] * self.strip_debug + ["--weak-comdat"] * self.weak_comdat
        return options + ([f"--local-names={self.local_names}"] if self.local_names else [])

    def reference(self, preamble: str = "") -> bytes:
        """What llvm-link makes of the case, after a first module if `preamble` gives one."""
        inputs = self.folder / "llvm"
        overrides = [f"--override={inputs / name}" for name in self.overriding]
        files = [inputs / name for name in self.files]
        if preamble:
            files.insert(0, inputs / "preamble.ll")
            files[0].write_text(preamble)
        done = llvm_link(files, *self.linking, *overrides)
        if re.search(rb"loading file '.*\.ll'", done.stderr):
            raise Invalid(done.stderr.decode("latin-1")[:300])
        # For a function in a nodeduplicate comdat, llvm-link prints an error and exits with 0.
        if done.returncode < 0 or re.search(b"is broken|not handled|invalid debug", done.stderr):
            raise Undecided("llvm-link gives no valid answer")
        if done.returncode or not done.stdout:
            if self.attempt(["--prune"], "out.ll").returncode != 1:
                raise Fault(f"accepted: {done.stderr[:300]!r}")
            raise Undecided("refused by both")
        (self.folder / "llvm" / "linked.bc").write_bytes(done.stdout)
        return done.stdout

    def attempt(self, options: Sequence[str], output: str, command: Sequence[str] = ()) -> Done:
        """Runs irstream on the inputs, and leaves the result at `output`."""
        arguments = [*options, *self.linking, *self.passes()]
        arguments += [f"--override={name}" for name in self.overriding]
        arguments += ["-o", output] if self.buffered else []
        self.features |= {word.partition("=")[0] for word in arguments if word[0] == "-"}
        stdin, prefix = b"", ""
        if self.pasted:
            self.features.add("pasted input")
            stdin = b"".join((self.folder / name).read_bytes() for name in self.files)
            prefix = f"cat {' '.join(self.files)} | "
        arguments += ["-"] if self.pasted else self.files
        arguments += ["--", *command] if command else []
        suffix = "" if self.buffered else f" > {output}"
        self.steps.append(f"{prefix}irstream {shlex.join(arguments)}{suffix}")
        done = run(self.irstream, *arguments, stdin=stdin, folder=self.folder)
        if not self.buffered:
            (self.folder / output).write_bytes(done.stdout)
        return done

    def link(self, options: Sequence[str], output: str = "out.ll") -> bytes:
        done = self.attempt(options, output)
        if (
            done.returncode == 1
            and not self.buffered
            and re.search(rb"help: .*\B-o\b", done.stderr)
        ):
            # A stream cannot change what it has written, and the remedy must work.
            self.buffered = True
            return self.link(options, output)
        if done.returncode == 1 and b"[local-name]" in done.stderr and self.local_names != "keep":
            self.local_names = "keep"
            return self.link(options, output)
        if done.returncode:
            raise Fault(f"refused: exit {done.returncode}, {done.stderr[:300]!r}")
        return (self.folder / output).read_bytes()

    def split(self, options: Sequence[str], command: Sequence[str]) -> None:
        """Leaves the parts and their objects in the folder `parts`."""
        self.buffered = True
        done = self.attempt(["split", *options], "parts", command)
        if done.returncode:
            raise Fault(f"refused: exit {done.returncode}, {done.stderr[:300]!r}")

    def require_nothing_forgotten(self, want: str, got: str) -> None:
        """As the manual says, irstream uses a linkonce definition that llvm-link has forgotten."""
        for name in self.program.linkonce:
            token = '@"?' + re.escape(name[1:].strip('"')) + '"?'
            undefined = (
                rf"(?m)^(?:declare|define available_\w+) .*{token}\(|^{token} = (?:extern|avail)"
            )
            if re.search(undefined, want) and not re.search(undefined, got):
                raise Undecided("llvm-link leaves a linkonce definition undefined")

    def check_passes(self, text: str) -> None:
        if self.strip_debug and "!DI" in text:
            raise Fault("debug info stays")
        if self.weak_comdat:
            for it in definitions(text).values():
                is_weak = it.linkage.startswith(("weak", "linkonce"))
                if is_weak and it.kind in ("function", "variable") and not it.comdat:
                    raise Fault(f"no comdat: {it.name}")

    def check_second_run(self, options: Sequence[str], output: bytes) -> None:
        arguments = [*options, *self.passes(), "out.ll", *(["-o", "-"] if self.buffered else [])]
        self.steps.append(f"irstream {shlex.join(arguments)} > again.ll")
        done = run(self.irstream, *arguments, folder=self.folder)
        (self.folder / "again.ll").write_bytes(done.stdout)
        if done.returncode or done.stdout != output:
            raise Fault(f"a second run differs: {done.stderr[:300]!r}")

    def check_behaviour(self, reference: bytes, output: bytes) -> None:
        """Some options leave symbols undefined, and then there is no program to compare with."""
        want = printed(reference)
        if want is not None:
            self.features.add("a program that runs")
            if want != (got := printed(output)):
                if want != printed(reference):
                    raise Undecided("the program prints an address")
                raise Fault(f"behaviour: prints {got!r} and not {want!r}")


def expected(code: bytes, *passes: str, options: Sequence[str] = ()) -> str:
    """Normalizes what LLVM made."""
    try:
        return normalized(code, *passes, options=options)
    except Invalid:
        raise Undecided("LLVM gives no valid answer") from None


def comparison(
    name: str, check: Callable[[Case], None]
) -> Callable[[str, int, Path, Counter[str]], list[str]]:
    """Makes a comparison of `check`, which raises an exception unless irstream agrees."""

    def try_seed(irstream: str, seed: int, folder: Path, tally: Counter[str]) -> list[str]:
        case = Case(irstream, seed, folder)
        try:
            check(case)
        except Undecided as reason:
            tally[f"{name}: {reason}"] += 1
            return []
        except (Fault, Invalid) as fault:
            problem = f"invalid: {fault}" if isinstance(fault, Invalid) else str(fault)
            tally[f"{name}: {problem.partition(':')[0]}"] += 1
            return [f"seed {seed} {name}: {problem}\n    {'; '.join(case.steps)}"]
        tally[f"{name}: agrees"] += 1
        tally.update(f"{name}: agrees, with {feature}" for feature in case.features)
        return []

    return try_seed
