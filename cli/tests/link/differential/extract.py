"""`irstream extract`: both parts are valid, and linked again they are the same program."""

import re

from cases import Case, Fault, Undecided
from fingerprints import Definition, definitions

from tools import LAYOUT, NAME, llvm, llvm_link, normalized


def companions(one: Definition, program: dict[str, Definition]) -> set[str]:
    """What the manual says must be selected with `one`, for the parts to link again."""
    found = set(one.uses()) if one.kind in ("alias", "ifunc") else set()
    for other in program.values():
        leads_here = other.kind in ("alias", "ifunc") and one.name in other.uses()
        if leads_here or (one.comdat and other.comdat == one.comdat):
            found.add(other.name)
    return found


def callees(one: Definition, program: dict[str, Definition]) -> set[str]:
    called = re.findall(rf"call i32 (@{NAME})\(", one.text)
    return {name for name in called if name in program and program[name].kind == "function"}


def select(
    case: Case, program: dict[str, Definition], recursive: bool
) -> tuple[set[str], set[str]]:
    """The names to ask for, and those that irstream must then take."""
    special = ("appending", "available_externally")
    names = [n for n, it in program.items() if it.linkage not in special and not n[1].isdigit()]
    asked = set(case.rng.sample(names, case.rng.randint(1, 3)))
    taken, pending = set[str](), sorted(asked)
    while pending:
        name = pending.pop()
        if name not in taken:
            taken.add(name)
            tied = companions(program[name], program) - {name}
            asked |= tied
            pending += sorted(tied | (callees(program[name], program) if recursive else set()))
    return asked, taken


def check(case: Case) -> None:
    reference = case.reference()
    # `extract` knows locals by the names that a link gives them, and its default is `keep`.
    case.local_names = case.local_names or "keep"
    whole = case.link([], "whole.ll")
    program = definitions(llvm("opt", whole, f"-data-layout={LAYOUT}", "-S").decode("latin-1"))
    recursive = case.chance(0.3)
    asked, taken = select(case, program, recursive)
    if any(name.startswith("@anon.") for name in asked):
        raise Undecided("an extraction may give this name to an unnamed global")
    options = ["extract", *["--recursive"] * recursive]
    for name in sorted(asked):
        flag = "--glob" if program[name].kind == "variable" else "--func"
        options.append(flag + "=" + name[1:].strip('"'))
    part = normalized(case.link(options, "part.ll"))
    rest = normalized(case.link([*options, "--delete"], "rest.ll"))
    case.check_passes(part)
    case.check_passes(rest)
    if names := definitions(part).keys() ^ taken:
        raise Fault(f"selection: {' '.join(sorted(names))}")
    if names := taken & definitions(rest).keys():
        raise Fault(f"not deleted: {' '.join(sorted(names))}")
    order = case.rng.sample(["part.ll", "rest.ll"], 2)
    case.steps.append(f"llvm-link {' '.join(order)}")
    again = llvm_link([case.folder / name for name in order])
    if again.returncode:
        raise Fault(f"the parts do not link: {again.stderr[:300]!r}")
    case.check_behaviour(reference, again.stdout)
