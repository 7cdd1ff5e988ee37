#!/usr/bin/env python3
"""Measures --split-structs. Needs csmith, and clang and LLVM in versions 14 and 22.

counts   the struct objects left in the test programs, beside LLVM's passes
csmith   random programs print the same checksum before and after, at -O0 and -O1
zstd     Zstandard, from the IR files in --folder, compresses to the same bytes before and after
memory   the peak memory for a long string in a field
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measure import peak_mebibytes

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "cli/tests/structs/programs"
STRUCT_OBJECT = re.compile(rb"(?:= alloca|\b(?:global|constant)) (?:\[\d+ x )*(?:%|<?\{)")
LLVM_PIPELINES = {
    "`sroa`": "sroa",
    "`sroa`, `globalopt`, `argpromotion`": "function(sroa),globalopt,argpromotion,function(sroa)",
    "`opt -O2`": "default<O2>",
}


def run(
    *command: str | Path, stdin: bytes = b"", seconds: float = 120, folder: str | None = None
) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        command, input=stdin, capture_output=True, check=True, timeout=seconds, cwd=folder
    )


def compile_c(clang: str, source: bytes, *flags: str) -> bytes:
    emit = ["-w", "-Xclang", "-disable-O0-optnone", "-S", "-emit-llvm", "-o", "-", "-x", "c", "-"]
    return run(clang, *flags, *emit, stdin=source).stdout


def counts(irstream: Path) -> bool:
    rows: dict[str, list[int]] = {}
    for path in sorted(PROGRAMS.glob("*.c")):
        if not path.name.startswith("keep_"):
            before = compile_c("clang-22", path.read_bytes(), "-O0")
            texts = [before]
            for passes in LLVM_PIPELINES.values():
                texts.append(run("opt-22", "-S", f"-passes={passes}", stdin=before).stdout)
            texts.append(run(irstream, "--split-structs", stdin=before).stdout)
            rows[f"`{path.name}`"] = [len(STRUCT_OBJECT.findall(text)) for text in texts]
    rows["all"] = [sum(column) for column in zip(*rows.values(), strict=True)]
    heads = ["program", "before", *LLVM_PIPELINES, "`--split-structs`"]
    print("|", " | ".join(heads), "|\n|---" + "|--:" * (len(heads) - 1) + "|")
    for name, row in rows.items():
        print("|", " | ".join([name, *map(str, row)]), "|")
    return rows["all"][-1] == 0


def check(irstream: Path, version: int, before: bytes, checksum: bytes) -> Counter[str]:
    """Splits one module, and gives the counts. Raises an error if anything is wrong."""
    flags = ["--split-structs", "--verify-ir"]
    split = run(irstream, *flags, "--stats=json", stdin=before)
    if run(f"llvm-as-{version}", "-disable-output", stdin=split.stdout).stderr:
        raise ValueError("LLVM drops the debug info")
    if run(f"lli-{version}", "-O0", stdin=split.stdout).stdout != checksum:
        raise ValueError("the checksum differs")
    if run(irstream, *flags, stdin=split.stdout).stdout != split.stdout:
        raise ValueError("a second run changes the output")
    stats = json.loads(split.stderr)
    return Counter(split=stats["structs_split"], kept=stats["structs_kept"])


def csmith(irstream: Path, programs: int, seed: int, options: list[str]) -> bool:
    totals: dict[str, Counter[str]] = {"-O0": Counter(), "-O1": Counter()}
    done = endless = failed = 0
    while done < programs:
        seed += 1
        with tempfile.TemporaryDirectory() as folder:  # csmith leaves a file where it runs.
            source = run("csmith", "--seed", str(seed), *options, folder=folder).stdout
        if b"struct S" not in source and b"union U" not in source:
            continue
        version, debug = (14, 22)[seed % 2], ("-g0", "-g")[seed // 2 % 2]
        for level, total in totals.items():
            before = compile_c(f"clang-{version}", source, level, debug, "-I/usr/include/csmith")
            try:
                checksum = run(f"lli-{version}", "-O0", stdin=before, seconds=5).stdout
            except subprocess.TimeoutExpired:
                endless += 1
                break
            try:
                total += check(irstream, version, before, checksum)
            except (ValueError, subprocess.SubprocessError) as error:
                print(f"seed {seed}, clang {version} {level} {debug}: {error}", flush=True)
                failed += 1
        else:
            done += 1
    print(f"{done} programs, {failed} failures; {endless} more ran too long to compare")
    for level, total in totals.items():
        print(f"{level}: {total['split']} objects split, {total['kept']} kept")
    return failed == 0


def zstd(irstream: Path, folder: Path, assembly: Path) -> bool:
    """Splits the whole program with its symbols made internal, which leaves the most to split."""
    driver = compile_c("clang-22", (ROOT / "benches/zstd_round_trip.c").read_bytes(), "-O0")
    linked = run("llvm-link-22", "-", *sorted(folder.glob("*.ll")), stdin=driver).stdout
    internalize = ["-passes=internalize", "-internalize-public-api-list=main"]
    before = run("opt-22", "-S", *internalize, stdin=linked).stdout
    split = run(irstream, "--split-structs", "--verify-ir", "--stats=json", stdin=before)

    def printed(text: bytes) -> bytes:
        with tempfile.TemporaryDirectory() as scratch:
            inputs = [str(assembly.resolve()), "-x", "ir", "-"]
            run("clang-22", "-w", *inputs, stdin=text, seconds=600, folder=scratch)
            return run(Path(scratch) / "a.out", seconds=600).stdout

    stats, is_same = json.loads(split.stderr), printed(split.stdout) == printed(before)
    print(f"{stats['structs_split']} objects split, {stats['structs_kept']} kept")
    print("the output is the same" if is_same else "the output differs")
    return is_same


def memory(irstream: Path) -> bool:
    mebibytes = 40
    size = mebibytes << 20
    array = b"[%d x i8]" % size
    head = b'@s = internal global { i32, %s } { i32 1, %s c"' % (array, array)
    text = [head, b"a" * size, b'" }\n']
    ratio = peak_mebibytes([irstream, "--split-structs"], text) / mebibytes
    print(f"{ratio:.1f} bytes for each byte of the string")
    return ratio < 7.5


def main() -> bool:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("irstream", type=lambda path: Path(path).resolve(strict=True))
    parser.add_argument("job", choices=["counts", "csmith", "zstd", "memory"])
    parser.add_argument("--programs", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0, help="the seed before the first one")
    parser.add_argument("--options", default="", help="for csmith, as in --options=--no-pointers")
    parser.add_argument("--folder", type=Path, default=".", help="the IR files of Zstandard")
    parser.add_argument(
        "--assembly", type=Path, default="huf_decompress_amd64.S", help="that file of Zstandard"
    )
    args = parser.parse_args()
    if args.job == "zstd":
        return zstd(args.irstream, args.folder, args.assembly)
    if args.job == "memory":
        return memory(args.irstream)
    if args.job == "counts":
        return counts(args.irstream)
    return csmith(args.irstream, args.programs, args.seed, args.options.split())


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
