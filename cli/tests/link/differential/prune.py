"""`--prune`, `--only-needed`, `--internalize` and `--override`, with llvm-link as the oracle."""

import re

from cases import Case, Fault, expected
from fingerprints import (
    census,
    definitions,
    differing,
    externals,
    fingerprints,
    without_comdats,
    without_types_in_nodes,
)

from tools import normalized


def meaning(case: Case, text: str) -> dict[str, object]:
    # LLVM makes a node distinct when it replaces or removes a global that the node names.
    text = re.sub(r"= distinct (?=!\{.*(?:ptr @|null)|!DITemplate)", "= ", text)
    if case.weak_comdat:
        text = without_comdats(text)
    if case.strip_debug:
        text = without_debug_version(text)
    return fingerprints(without_types_in_nodes(text))


def without_debug_version(text: str) -> str:
    """opt leaves this flag when it strips debug info, and irstream removes it."""
    flag = re.search(r'^(!\d+) = !\{i32 2, !"Debug Info Version"', text, re.MULTILINE)
    return re.sub(rf"{flag[1]}(?=[,}}])", "", text) if flag else text


def check(case: Case) -> None:
    case.choose_linking(0.4)
    reference = case.reference()
    want = expected(reference)
    # The other options imply `--prune`.
    implied = (case.linking or case.overriding) and case.chance(0.7)
    output = case.link([] if implied else ["--prune"])
    got = normalized(output)
    case.check_passes(got)
    case.require_nothing_forgotten(want, got)
    wanted, kept = definitions(want), definitions(got)
    if difference := differing(externals(wanted), externals(kept)):
        raise Fault(f"external definitions: {difference}")
    if surplus := census(kept.values()) - census(wanted.values()):
        raise Fault(f"keeps too much: {list(surplus)}")
    # llvm-link also keeps what only a replaced definition used, and irstream need not.
    needed = [it for it in wanted.values() if it.number() in case.program.indispensable]
    if missing := census(needed) - census(kept.values()):
        raise Fault(f"keeps too little: {list(missing)}")
    meanings = [meaning(case, want), meaning(case, got)]
    if census(wanted.values()) - census(kept.values()):
        # Where named metadata has such a leftover, irstream has `null`.
        meanings = [{k: v for k, v in it.items() if k[0] == "@" or "flags" in k} for it in meanings]
    if difference := differing(*meanings):
        raise Fault(f"structure: {difference}")
    # Equal fingerprints leave little for a run to find.
    if case.chance(0.25):
        case.check_behaviour(reference, output)
    # As with llvm-link, these two can leave unused definitions, which the next run prunes.
    if "--internalize" not in case.linking and not case.overriding:
        case.check_second_run(["--prune"], output)
