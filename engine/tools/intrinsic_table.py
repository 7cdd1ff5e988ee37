"""Writes the table of intrinsics from an installed LLVM's definitions.

    python3 engine/tools/intrinsic_table.py llvm-config-22 > engine/src/ir/intrinsics/table.txt

It needs that LLVM's headers and `llvm-tblgen`. The format is described beside the table: that of
names in `table.rs`, and that of signatures in `pattern.rs`.
"""

import json
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import length_hint
from typing import Any

Records = dict[str, Any]

NAMES_PER_LINE = 32

PLAIN = {
    "Done": "void",
    "F16": "f16",
    "BF16": "bf16",
    "F32": "f32",
    "F64": "f64",
    "F128": "f128",
    "PPCF128": "ppcf128",
    "MMX": "v1i64",
    "AMX": "amx",
    "TOKEN": "token",
    "METADATA": "metadata",
    "EMPTYSTRUCT": "s0",
    "VARARG": "...",
    "PTR": "p0",
    "EXTERNREF": "p10",
    "FUNCREF": "p20",
    "AARCH64_SVCOUNT": "svcount0",
}
DERIVED = {
    "EXTEND_ARG": "wide",
    "TRUNC_ARG": "narrow",
    "VEC_ELEMENT": "element",
    "SUBDIVIDE2_ARG": "halves",
    "SUBDIVIDE4_ARG": "quarters",
    "VEC_OF_BITCASTS_TO_INT": "integers",
}
CLASSES = ["any", "int", "float", "vector", "ptr"]
PROPERTIES = {"IntrConvergent": "+convergent", "IntrSpeculatable": "+speculatable"}


def spell(kinds: dict[int, str], codes: Iterator[int]) -> str:
    """The next type in the codes that LLVM gives an intrinsic."""
    kind = kinds[next(codes)]
    if kind in PLAIN:
        return PLAIN[kind]
    if kind in DERIVED:
        return f"{DERIVED[kind]}{next(codes) >> 3}"
    if kind[1:].isdigit():
        return kind.lower() + (spell(kinds, codes) if kind[0] == "V" else "")
    match kind:
        case "SCALABLE_VEC":
            return "nx" + spell(kinds, codes)
        case "ANYPTR":
            return f"p{next(codes)}"
        case "STRUCT":
            count = next(codes) + 2
            return f"s{count}" + "".join(spell(kinds, codes) for _ in range(count))
        case "SAME_VEC_WIDTH_ARG":
            return f"lanes{next(codes) >> 3}{spell(kinds, codes)}"
        case "ONE_NTH_ELTS_VEC_ARG":
            return f"part{next(codes)}of{next(codes)}"
        case "VEC_OF_ANYPTRS_TO_ELT":
            return f"pointers{next(codes)}for{next(codes)}"
        case "ARG":
            number, code = divmod(next(codes), 8)
            return f"{CLASSES[code] if code < len(CLASSES) else 'T'}{number}"
    raise ValueError(f"IIT_{kind} is a new kind of type")


def signature(records: Records, kinds: dict[int, str], intrinsic: Records) -> str:
    codes = records[intrinsic["TypeInfo"]["def"]]["TypeSig"]
    rest, slots = iter(codes), []
    while length_hint(rest):
        slots.append(spell(kinds, rest))
    names = [one["def"] for one in intrinsic["IntrProperties"]]
    properties = [(records[name]["!superclasses"][-1], records[name]) for name in names]
    immediates = {one["ArgNo"] for kind, one in properties if kind == "ImmArg"}
    for place in immediates:
        slots[place] += "!"
    for kind, one in properties:
        if kind == "Range" and one["ArgNo"] in immediates:
            slots[one["ArgNo"]] += f"{one['Lower']}..{one['Upper']}"
    runs = [(slot, len(list(run))) for slot, run in groupby(slots or ["void"])]
    words = [slot if count == 1 else f"{slot}*{count}" for slot, count in runs]
    return " ".join(words + [word for name, word in PROPERTIES.items() if name in names])


def abbreviate(name: str, previous: str) -> str:
    """`name` with one dot for each leading word that it shares with `previous`."""
    words, shared = name.split("."), 0
    for own, other in zip(words[:-1], previous.split("."), strict=False):
        if own != other:
            break
        shared += 1
    return "." * shared + ".".join(words[shared:])


def output(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def main(config: str) -> None:
    version, tools, headers = output(config, "--version", "--bindir", "--includedir").splitlines()
    source = f"{headers}/llvm/IR/Intrinsics.td"
    records = json.loads(output(f"{tools}/llvm-tblgen", "--dump-json", "-I", headers, source))
    instances = records["!instanceof"]
    kinds = {records[kind]["Number"]: kind.removeprefix("IIT_") for kind in instances["IIT_Base"]}
    table, common = {}, set()
    for key in instances["Intrinsic"]:
        record = records[key]
        name = record["LLVMName"] or key.removeprefix("int_").replace("_", ".")
        table[name.removeprefix("llvm.")] = text = signature(records, kinds, record)
        if not record["TargetPrefix"]:
            common.add(text)

    # A signature is found by counting lines, so those that every target uses come first.
    uses = Counter(table.values())
    signatures = sorted(uses, key=lambda text: (text not in common, -uses[text], text))
    numbers = {text: number for number, text in enumerate(signatures)}
    print(f"# The intrinsics of LLVM {version.split('.')[0]}, from its llvm/IR/Intrinsics.td.")
    print("# That data is the LLVM Project's, under Apache-2.0 WITH LLVM-exception.")
    print("# Written by engine/tools/intrinsic_table.py. Do not edit.")
    print(*signatures, sep="\n")
    names = sorted(table)
    for start in range(0, len(names), NAMES_PER_LINE):
        line = names[start : start + NAMES_PER_LINE]
        words = [
            abbreviate(name, previous)
            + ("" if table[name] == table.get(previous) else f":{numbers[table[name]]}")
            for previous, name in zip(["", *line], line, strict=False)
        ]
        print("@" + " ".join(words))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
