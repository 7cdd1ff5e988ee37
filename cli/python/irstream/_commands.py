"""`link`, `extract` and `verify`."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from . import _native
from ._diagnostic import Diagnostic, Error, LinkWarning, from_record
from ._inputs import Modules, StrPath, inputs_of, save

if TYPE_CHECKING:
    from ._native import _Outcome


def link(
    modules: Modules,
    *,
    local_names: Literal["keep", "suffix"] | None = None,
    prune: bool = False,
    only_needed: bool = False,
    internalize: bool = False,
    export: str | Iterable[str] = (),
    override: Modules | None = None,
    metadata_only: bool = False,
    weak_comdat: bool = False,
    dwarf: bool = False,
    dwarf_skip: str | Iterable[str] = (),
    dwarf_source: StrPath | None = None,
    repair_debug: bool = False,
    strip_debug: bool = False,
    split_structs: bool = False,
    verify_ir: bool = False,
    llvm_dis: StrPath | None = None,
    ignore_non_bitcode: bool = False,
    threads: int | None = None,
) -> str:
    """Links modules into the text of one. The options are those of the command line.

    One string may hold several pasted modules. Each item of an iterable starts a new module, with
    or without a header. `dwarf_source` is where the input is kept for a debugger: a file for one
    string or module, and a folder for an iterable. Local names are kept by default.

    Raises `Error` if the modules do not link, and issues a `LinkWarning` for each warning.
    """
    globs = _strings(dwarf_skip)
    if local_names not in (None, "keep", "suffix"):
        raise _misuse(f'local_names is "keep" or "suffix", not {local_names!r}')
    if globs and not dwarf:
        raise _misuse("dwarf_skip needs dwarf=True")
    if dwarf_source is not None and not dwarf:
        raise ValueError("dwarf_source needs dwarf=True")
    inputs = inputs_of(modules, llvm_dis, ignore_non_bitcode)
    if override is not None:
        overriding = inputs_of(override).contents
        inputs.contents += overriding
        inputs.overrides = len(overriding)
    copy = None if dwarf_source is None else Path(dwarf_source)
    if copy is not None and not inputs.is_pipe:
        save(inputs.contents, copy)
        copy = None
    outcome = _native.link(
        inputs,
        {
            "keeps_local_names": local_names != "suffix",
            "prune": bool(prune),
            "only_needed": bool(only_needed),
            "internalize": bool(internalize),
            "export": _strings(export),
            "metadata_only": bool(metadata_only),
            "weak_comdat": bool(weak_comdat),
            "dwarf": bool(dwarf),
            "dwarf_skip": globs,
            "dwarf_source": copy,
            "repair_debug": bool(repair_debug),
            "strip_debug": bool(strip_debug),
            "split_structs": bool(split_structs),
            "verify_ir": bool(verify_ir),
            "threads": _threads(threads),
        },
    )
    return _text(outcome)


def extract(
    modules: Modules,
    *,
    functions: str | Iterable[str] = (),
    globals: str | Iterable[str] = (),
    recursive: bool = False,
    delete: bool = False,
    llvm_dis: StrPath | None = None,
    ignore_non_bitcode: bool = False,
    threads: int | None = None,
) -> str:
    """A module with the functions and variables that these names or globs select.

    It declares what they use. With `recursive` it also defines the functions that they call, and
    with `delete` it holds everything else instead. Several modules are linked first.

    Raises `Error` if nothing is selected, or if a name matches nothing.
    """
    outcome = _native.extract(
        inputs_of(modules, llvm_dis, ignore_non_bitcode),
        {
            "functions": _strings(functions),
            "globals": _strings(globals),
            "recursive": bool(recursive),
            "delete": bool(delete),
            "threads": _threads(threads),
        },
    )
    return _text(outcome)


def verify(
    text: Modules,
    *,
    llvm: int | None = None,
    program: bool = False,
    llvm_dis: StrPath | None = None,
    ignore_non_bitcode: bool = False,
    threads: int | None = None,
) -> list[Diagnostic]:
    """Every error and warning in each module. The IR is valid if none is an error.

    With `llvm`, from 14 to 22, what that version cannot read is an error too.

    With `program`, the modules are also compared: a duplicate definition is an error, and a used
    declaration that disagrees with its definition is a warning.

    Raises `Error` only if the check itself could not be made.
    """
    inputs = inputs_of(text, llvm_dis, ignore_non_bitcode)
    version = None if llvm is None else str(llvm)
    return _unpack(_native.verify(inputs, version, bool(program), _threads(threads)))[1]


def _unpack(outcome: "_Outcome") -> tuple[bytes, list[Diagnostic]]:
    output, records = outcome
    diagnostics = [from_record(record) for record in records]
    if output is None:
        raise Error(diagnostics)
    return output, diagnostics


def _text(outcome: "_Outcome") -> str:
    output, diagnostics = _unpack(outcome)
    for diagnostic in diagnostics:
        warnings.warn(LinkWarning(diagnostic), stacklevel=3)
    return output.decode("utf-8", "surrogateescape")


def _strings(one_or_more: str | Iterable[str]) -> list[str]:
    return [one_or_more] if isinstance(one_or_more, str) else list(one_or_more)


def _threads(threads: int | None) -> int:
    """The engine takes 0 to mean that it may choose."""
    if threads is not None and threads < 1:
        raise _misuse(f"threads is at least 1, not {threads}")
    return threads or 0


def _misuse(message: str) -> Error:
    return Error([Diagnostic("error", "usage", message)])
