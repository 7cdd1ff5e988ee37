"""`link` and `verify`."""

import os
import re
import subprocess
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, Protocol

from ._binary import find
from ._diagnostic import Diagnostic, Error, LinkWarning, parse


class Module(Protocol):
    """An `llvmlite.ir.Module` or an `llvmlite.binding.ModuleRef`: its `str` is IR text."""

    @property
    def triple(self) -> str: ...


Modules = str | Module | Iterable[str | Module]

_REFUSED = 1
_MODULE_ID = re.compile(rb"""\s*; ModuleID = ["']([^"'\r\n]+)""")


def link(
    modules: Modules,
    *,
    local_names: Literal["keep", "suffix"] | None = None,
    metadata_only: bool = False,
    weak_comdat: bool = False,
    dwarf: bool = False,
    dwarf_skip: str | Iterable[str] = (),
    dwarf_source: str | os.PathLike[str] | None = None,
    repair_debug: bool = False,
    strip_debug: bool = False,
    split_structs: bool = False,
    verify_ir: bool = False,
    threads: int | None = None,
) -> str:
    """Links modules into the text of one. The options are those of the command line.

    One string may hold several pasted modules. Each item of an iterable starts a new module, with
    or without a header. `dwarf_source` is where the input is kept for a debugger: a file for one
    string or module, and a folder for an iterable.

    Raises `Error` if the modules do not link, and issues a `LinkWarning` for each warning.
    """
    switches = {
        "--metadata-only": metadata_only,
        "--weak-comdat": weak_comdat,
        "--dwarf": dwarf,
        "--repair-debug": repair_debug,
        "--strip-debug": strip_debug,
        "--split-structs": split_structs,
        "--verify-ir": verify_ir,
    }
    values = {"--local-names": local_names, "--threads": threads}
    globs = [dwarf_skip] if isinstance(dwarf_skip, str) else dwarf_skip
    arguments = [
        *(name for name, is_on in switches.items() if is_on),
        *(f"{name}={value}" for name, value in values.items() if value is not None),
        *(f"--dwarf-skip={glob}" for glob in globs),
    ]
    if dwarf_source is not None and not dwarf:
        raise ValueError("dwarf_source needs dwarf=True")
    done = _run(arguments, modules, keep_in=dwarf_source)
    diagnostics = parse(done.stderr)
    if done.returncode != 0:
        raise _failure(done.returncode, diagnostics)
    for diagnostic in diagnostics:
        warnings.warn(LinkWarning(diagnostic), stacklevel=2)
    return done.stdout.decode("utf-8", "surrogateescape")


def verify(text: Modules) -> list[Diagnostic]:
    """Every error and warning in each module. The IR is valid if none is an error.

    Raises `Error` only if the check itself could not be made.
    """
    done = _run(["verify"], text)
    findings = parse(done.stdout) + parse(done.stderr)
    if done.returncode == 0 or (done.returncode == _REFUSED and _has_error(findings)):
        return findings
    raise _failure(done.returncode, findings)


def _run(
    arguments: list[str], modules: Modules, keep_in: str | os.PathLike[str] | None = None
) -> "subprocess.CompletedProcess[bytes]":
    command = [str(find()), *arguments, "--format=json"]
    if isinstance(modules, str | bytes | bytearray) or not isinstance(modules, Iterable):
        if keep_in is not None:
            command.append(f"--dwarf-source={os.fspath(keep_in)}")
        return subprocess.run(command, input=_encode(modules), capture_output=True, check=False)
    # Only a file is sure to start a module. Their names go in a response file, as Windows
    # limits a command line to 32,767 characters.
    with tempfile.TemporaryDirectory(prefix="irstream-") as scratch:
        folder = Path(scratch if keep_in is None else keep_in)
        folder.mkdir(parents=True, exist_ok=True)
        listing = Path(scratch, "modules.rsp").absolute()
        listing.write_text("\n".join(_save(modules, folder)), encoding="ascii")
        command.append(f"@{listing}")
        return subprocess.run(command, input=b"", capture_output=True, check=False, cwd=folder)


def _save(modules: Iterable[object], folder: Path) -> Iterator[str]:
    """Writes each module to a file that is named for its index and its `; ModuleID`."""
    for index, module in enumerate(modules):
        text = _encode(module)
        header = _MODULE_ID.match(text)
        title = "-" + re.sub(rb"[^\w.-]", b"_", header[1][-60:]).decode() if header else ""
        name = f"{index}{title.removesuffix('.ll')}.ll"
        (folder / name).write_bytes(text)
        yield name


def _encode(module: object) -> bytes:
    has_text = hasattr(module, "triple") or type(module).__str__ is not object.__str__
    if not has_text or isinstance(module, bytes | bytearray | os.PathLike):
        raise TypeError(f"expected IR text or an llvmlite module, not {type(module).__name__}")
    return str(module).encode("utf-8", "surrogateescape")


def _has_error(diagnostics: list[Diagnostic]) -> bool:
    return any(one.severity == "error" for one in diagnostics)


def _failure(status: int, diagnostics: list[Diagnostic]) -> Error:
    if _has_error(diagnostics):
        return Error(diagnostics)
    silence = Diagnostic("error", "process", f"irstream ended with status {status}")
    return Error([*diagnostics, silence])
