"""Compares `irstream verify --program` with what llvm-link makes of random programs.

usage: random_programs.py IRSTREAM SEED COUNT

llvm-link says whether a program has a duplicate. If it has none, the linked module shows which
definition of each name prevailed, and so which users must be warned of, and against which module.
"""

import json
import random
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

NAMES = ["a", "b", "c"]
LINKAGES = ["", "weak", "weak_odr", "linkonce", "linkonce_odr", "common", "internal"]
SIZES = {"i8": 1, "i32": 4, "[3 x i16]": 6, "{ i8, i32 }": 8}


@dataclass(frozen=True)
class Symbol:
    module: int
    name: str
    # None for a declaration.
    linkage: str | None
    is_function: bool
    # The type of a variable, or of a function's parameter.
    type: str
    # Whether a variable is thread-local, or a function is fastcc.
    is_special: bool
    has_comdat: bool
    is_used: bool

    def text(self) -> str:
        """A definition carries the number of its module in its section."""
        mark = f'section "m{self.module}"'
        comdat = "comdat" if self.has_comdat else ""
        if self.is_function:
            head = f"{'fastcc' * self.is_special} void @{self.name}({self.type})"
            body = f"define {self.linkage} {head} {mark} {comdat} {{ ret void }}"
            entity = f"declare {head}" if self.linkage is None else body
        else:
            head = f"{'thread_local' * self.is_special} global {self.type}"
            value = f"{self.linkage} {head} zeroinitializer, {mark}{comdat and ', comdat'}"
            entity = f"@{self.name} = " + (f"external {head}" if self.linkage is None else value)
        use = f"@use.{self.name}.{self.module} = global ptr @{self.name}\n" * self.is_used
        return f"${self.name} = comdat any\n" * self.has_comdat + f"{entity}\n{use}"


def random_symbol(rng: random.Random, module: int, name: str) -> Symbol:
    is_function = (name == "a") != (rng.random() < 0.1)
    linkage = rng.choice([None, None, None, *LINKAGES])
    if linkage == "common" and is_function:
        linkage = "weak"
    return Symbol(
        module=module,
        name=name,
        linkage=linkage,
        is_function=is_function,
        type=rng.choice(list(SIZES)),
        is_special=rng.random() < 0.15,
        has_comdat=name == "c" and linkage not in (None, "common", "internal"),
        # llvm-link leaves out a linkonce definition that nothing has used so far.
        is_used=rng.random() < 0.7 or (linkage or "").startswith("linkonce"),
    )


def broken_rule(user: Symbol, definition: Symbol) -> str | None:
    if user.is_function != definition.is_function:
        return "program-kind"
    if user.is_function and user.type != definition.type:
        return "program-signature"
    if user.is_special != definition.is_special:
        return "program-convention" if user.is_function else "program-thread-local"
    return "program-size" if SIZES[user.type] > SIZES[definition.type] else None


def expected_warnings(symbols: list[Symbol], linked: str) -> list[tuple[str, str, str]]:
    shared = {(one.name, one.module): one for one in symbols if one.linkage != "internal"}
    warnings = []
    for user in shared.values():
        pattern = rf'^(?!.*internal)(?:define.*)?@{user.name}[ (].*section "m(\d+)"'
        winner = re.search(pattern, linked, re.MULTILINE)
        if winner and user.is_used:
            rule = broken_rule(user, shared[user.name, int(winner[1])])
            warnings += [(rule, f"{user.module}.ll", f"{winner[1]}.ll")] if rule else []
    return warnings


def check(irstream: Path, rng: random.Random, folder: Path) -> None:
    files = [f"{module}.ll" for module in range(rng.randint(2, 4))]
    symbols = [random_symbol(rng, module, name) for module in range(len(files)) for name in NAMES]
    texts = ["".join(s.text() for s in symbols if s.module == m) for m in range(len(files))]
    for file, text in zip(files, texts, strict=True):
        (folder / file).write_text(text)

    def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
        words = [*command, *files]
        return subprocess.run(words, check=False, cwd=folder, capture_output=True, text=True)

    linked = run("llvm-link-22", "-S")
    verified = run(irstream, "verify", "--program", "--format", "json")
    findings = [json.loads(line) for line in verified.stdout.splitlines()]
    found = [(one["rule"], one["file"], one["notes"][0]["file"]) for one in findings]
    if "multiply defined" in linked.stderr:
        agrees = verified.returncode == 1 and "duplicate-symbol" in verified.stdout
    else:
        agrees = linked.returncode == 0 and found == expected_warnings(symbols, linked.stdout)
    if not agrees:
        raise SystemExit("\n".join([*texts, linked.stderr, linked.stdout, verified.stdout]))


def main() -> None:
    irstream, seed, count = Path(sys.argv[1]).resolve(), int(sys.argv[2]), int(sys.argv[3])
    with tempfile.TemporaryDirectory() as folder:
        for number in range(seed, seed + count):
            check(irstream, random.Random(number), Path(folder))
    print(f"{count} programs agree")


if __name__ == "__main__":
    main()
