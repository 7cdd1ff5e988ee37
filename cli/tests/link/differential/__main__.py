"""Gives random programs to irstream and to LLVM's tools, and compares the results.

usage: python3 differential COMPARISON[,COMPARISON...] IRSTREAM FIRST_SEED COUNT

The comparisons are plain, prune, export, extract and split. The seeds take turns among those given.
The exit code is 1 on any difference, and the case is saved under ./differences/SEED.
LLVM_SUFFIX picks the tools (default -22).
"""

import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import export
import extract
import plain
import prune
import split
from cases import comparison

# A comparison tries one seed in a folder, counts the outcome, and returns the differences.
COMPARISONS: dict[str, Callable[[str, int, Path, Counter[str]], list[str]]] = {
    "plain": plain.try_seed,
    "prune": comparison("prune", prune.check),
    "export": comparison("export", export.check),
    "extract": comparison("extract", extract.check),
    "split": comparison("split", split.check),
}


def main() -> int:
    if len(sys.argv) != 5 or not set(sys.argv[1].split(",")) <= COMPARISONS.keys():
        sys.exit(__doc__)
    names, first, count = sys.argv[1].split(","), int(sys.argv[3]), int(sys.argv[4])
    # irstream runs in the folder of each case, where a relative path would not find it.
    irstream = str(Path(shutil.which(sys.argv[2]) or sys.argv[2]).absolute())
    tally: Counter[str] = Counter()
    failed = False
    for seed in range(first, first + count):
        try_seed = COMPARISONS[names[seed % len(names)]]
        with tempfile.TemporaryDirectory() as folder:
            if found := try_seed(irstream, seed, Path(folder), tally):
                failed = True
                print("\n".join(found), flush=True)
                shutil.copytree(folder, f"differences/{seed}", dirs_exist_ok=True)
    for key, number in sorted(tally.items()):
        print(f"{number:6} {key}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
