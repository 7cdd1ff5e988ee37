"""`--export` and `--export-if-defined`, with the running program and opt as the oracles."""

import re
from fnmatch import fnmatchcase

from cases import Case, Fault, Undecided, expected
from fingerprints import (
    Definition,
    census,
    definitions,
    differing,
    externals,
    without_types_in_nodes,
)

from tools import NAME, normalized

PATTERNS = ["probe?", "probe[1-2]", "types*", "al*", "spare*", "spare0", "absent*"]
PATTERNS += ["f", "g*", "h", "a b", "[d-k]*", "*"]


def matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(name[1:].strip('"'), pattern) for pattern in patterns)


def choose_patterns(case: Case) -> list[str]:
    patterns = case.rng.sample(PATTERNS, case.rng.choice([0, 0, 1, 2]))
    # An export keeps a linkonce definition that llvm-link drops. `user_of` makes up for that, but
    # it cannot reach into an archive, and would change what the other options mean.
    avoided = set[str]()
    if case.linking or case.overriding or any(name.endswith(".a") for name in case.files):
        avoided |= case.program.spares
    if case.linking:
        avoided |= case.program.linkonce
    patterns = [it for it in patterns if not any(matches(name, [it]) for name in avoided)]
    return ["main", *patterns]


def user_of(names: list[str]) -> str:
    """A module that keeps llvm-link from dropping these linkonce definitions, as an export does."""
    if not names:
        return ""
    lines = [f"{name} = extern_weak global i8\n" for name in sorted(names)]
    addresses = ", ".join(f"ptr {name}" for name in sorted(names))
    return "".join(lines) + f"@exports = global [{len(names)} x ptr] [{addresses}]\n"


def internalized(linked: str, patterns: list[str]) -> dict[str, Definition]:
    """What opt keeps, once it is corrected where irstream promises something else."""
    program = definitions(linked)
    # opt hides a member of `llvm.used` that has a comdat.
    used = program["@llvm.used"].uses() if "@llvm.used" in program else []
    public = patterns + [name[1:].strip('"') for name in used]
    for it in program.values():
        text = it.text
        if matches(it.name, patterns):
            # opt would drop an exported linkonce definition, so irstream makes it weak.
            text = text.replace(" linkonce", " weak", 1)
        elif it.kind == "ifunc" and not matches(it.name, public):
            # opt makes no ifunc internal.
            text = re.sub(" = .*?ifunc ", " = internal ifunc ", text)
        linked = linked.replace(it.text, text)
    option = f"-internalize-public-api-list={','.join(public)}"
    return definitions(expected(linked.encode(), "internalize", "globaldce", options=[option]))


def reached(text: str, program: dict[str, Definition], attachments: bool) -> set[str]:
    """What the external definitions lead to, with or without the tuples that are attached."""
    nodes = dict(re.findall(r"^(!\d+) = (?:distinct )?!\{(.*)", text, re.MULTILINE))
    found, pending = set[str](), [it.name for it in program.values() if not it.is_local]
    while pending:
        name = pending.pop()
        if name in found:
            continue
        found.add(name)
        own = program.get(name)
        if own and own.comdat:
            pending += [it.name for it in program.values() if it.comdat == own.comdat]
        tokens = re.findall(rf'[@!]{NAME}|"[^"]*"', own.text if own else nodes.get(name, ""))
        pending += [it for it in tokens if it in program or (attachments and it in nodes)]
    return found


def follows_name_into_comdat(case: Case, program: dict[str, Definition]) -> bool:
    """Whether an external alias leads into a comdat that no module with that alias declares."""
    for alias in program.values():
        comdats = [program[name].comdat for name in alias.uses() if name in program]
        if alias.kind == "alias" and not alias.is_local and any(comdats):
            homes = [text for text in case.modules if alias.name.encode() in text]
            declared = {it for text in homes for it in re.findall(rb'\$"?([^"\n]*?)"? = ', text)}
            if not any(it.strip('"').encode() in declared for it in comdats):
                return True
    return False


def check(case: Case) -> None:
    case.choose_linking(0.15)
    patterns = choose_patterns(case)
    reference = case.reference(user_of([n for n in case.program.spares if matches(n, patterns)]))
    linked = re.sub(r"(?m)^@exports = .*", "", without_types_in_nodes(expected(reference)))
    wanted = internalized(linked, patterns)
    options = []
    for pattern in patterns:
        certain = any(matches(name, [pattern]) for name in externals(wanted)) and case.chance(0.7)
        options.append(f"--export{'' if certain else '-if-defined'}={pattern}")
    output = case.link(options)
    got = normalized(output)
    case.check_passes(got)
    case.require_nothing_forgotten(linked, got)
    # `--internalize` hides main if a later module defines it.
    if "@main" in externals(wanted):
        case.check_behaviour(reference, output)
    kept = definitions(got)
    if follows_name_into_comdat(case, wanted):
        raise Undecided("opt exports a comdat for an alias from another module")
    if difference := differing(externals(wanted), externals(kept)):
        raise Fault(f"external definitions: {difference}")
    if missing := census(wanted.values()) - census(kept.values()):
        raise Fault(f"keeps too little: {list(missing)}")
    # opt drops what only an attachment names, though one such as `!callees` is then wrong.
    attached = reached(got, kept, True) - reached(got, kept, False)
    rest = [it for it in kept.values() if it.name not in attached]
    if surplus := census(rest) - census(wanted.values()):
        raise Fault(f"keeps too much: {list(surplus)}")
    case.check_second_run(options, output)
