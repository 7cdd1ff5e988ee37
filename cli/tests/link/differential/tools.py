"""Runs LLVM's programs. LLVM_SUFFIX picks their version."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

SUFFIX = os.environ.get("LLVM_SUFFIX", "-22")
LAYOUT = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
NAME = r'(?:"[^"]*"|[-\w$.]+)'
# A crash of LLVM takes seconds if it prints the names in its stack.
ENVIRONMENT = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1", "LLVM_DIS": "llvm-dis" + SUFFIX}

Done = subprocess.CompletedProcess[bytes]


class Invalid(Exception):
    """LLVM rejects a module, or warns about it."""


def run(*command: str, stdin: bytes = b"", folder: Path | None = None) -> Done:
    return subprocess.run(
        command,
        input=stdin,
        capture_output=True,
        timeout=60,
        check=False,
        cwd=folder,
        env=ENVIRONMENT,
    )


def llvm(tool: str, code: bytes, *options: str) -> bytes:
    done = run(tool + SUFFIX, *options, stdin=code)
    if done.returncode or done.stderr:
        raise Invalid(done.stderr.decode("latin-1")[:300])
    return done.stdout


def normalized(code: bytes, *passes: str, options: Sequence[str] = ()) -> str:
    """The module as opt prints it after `passes`, once types and values have lost their names."""
    pipeline = ",".join([*passes, "strip-nondebug", "instnamer"])
    text = llvm("opt", code, f"-data-layout={LAYOUT}", "-S", f"-passes={pipeline}", *options)
    return text.decode("latin-1")


def printed(code: bytes) -> bytes | None:
    """What the program prints, if it runs."""
    done = run("lli" + SUFFIX, "-jit-kind=mcjit", "-O0", stdin=code)
    return None if done.returncode else done.stdout


def llvm_link(files: Sequence[Path], *options: str) -> Done:
    arguments = ["-disable-debug-info-type-map", *options, *map(str, files), "-o", "-"]
    return run("llvm-link" + SUFFIX, *arguments)
