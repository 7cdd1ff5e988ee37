"""Writes the names of LLVM's runtime library calls from an installed LLVM's definitions.

    python3 engine/tools/libcall_table.py llvm-config-22 \\
        > engine/src/link/resolve/rules/library/libcalls.txt

It needs that LLVM's headers and `llvm-tblgen`. The format is described in `library.rs`.
"""

import json
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from typing import Any

Records = dict[str, Any]


def output(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def read_records(config: str, path: str) -> Records:
    headers = output(config, "--includedir")
    tblgen = output(config, "--bindir") + "/llvm-tblgen"
    records: Records = json.loads(output(tblgen, "--dump-json", "-I", headers, f"{headers}/{path}"))
    return records


def of_class(records: Records, name: str) -> list[Records]:
    return [records[key] for key in records["!instanceof"][name]]


def references(value: object) -> Iterator[str]:
    """The names of the records that `value` refers to, however deep."""
    if isinstance(value, dict):
        if value.get("kind") == "def":
            yield value["def"]
        yield from references(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from references(item)


def libcalls(config: str) -> set[str]:
    runtime = read_records(config, "llvm/IR/RuntimeLibcalls.td")
    optimiser = read_records(config, "llvm/Analysis/TargetLibraryInfo.td")
    recognised = {function["String"] for function in of_class(optimiser, "TargetLibCall")}
    libraries = of_class(runtime, "SystemRuntimeLibrary") + of_class(runtime, "LibcallImpls")
    on_some_target = set(references(libraries))
    names = set()
    for call in of_class(runtime, "RuntimeLibcallImpl"):
        name = call["LibCallFuncName"]
        # The table also lists functions such as `read`, which LLVM knows but never calls by itself.
        if call["IsDefault"] or call["!name"] in on_some_target or name not in recognised:
            # Arm64EC's mark is added to a function's name when it is compiled.
            names.add(name.removeprefix("#"))
    return names


def main() -> None:
    config = sys.argv[1]
    print(f"# Made by engine/tools/libcall_table.py from LLVM {output(config, '--version')}.")
    print(textwrap.fill(" ".join(sorted(libcalls(config))), 100, break_on_hyphens=False))


if __name__ == "__main__":
    main()
