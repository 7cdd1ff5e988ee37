"""The options of linking, from a caller's keywords to what the extension reads."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypedDict

from ._diagnostic import Diagnostic, Error
from ._inputs import Inputs, Modules, StrPath, inputs_of, save

if TYPE_CHECKING:
    from ._native import _LinkKeywords


class LinkOptions(TypedDict, total=False):
    """The keywords of `link`, `split` and `why`. They are the options of the command line."""

    local_names: Literal["keep", "suffix"] | None
    prune: bool
    only_needed: bool
    internalize: bool
    export: str | Iterable[str]
    export_if_defined: str | Iterable[str]
    override: Modules | None
    metadata_only: bool
    weak_comdat: bool
    dwarf: bool
    dwarf_skip: str | Iterable[str]
    dwarf_source: StrPath | None
    repair_debug: bool
    strip_debug: bool
    split_structs: bool
    verify_ir: bool
    llvm_dis: StrPath | None
    ignore_non_bitcode: bool
    threads: int | None


def linking(
    modules: Modules,
    *,
    local_names: Literal["keep", "suffix"] | None = None,
    prune: bool = False,
    only_needed: bool = False,
    internalize: bool = False,
    export: str | Iterable[str] = (),
    export_if_defined: str | Iterable[str] = (),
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
) -> tuple[Inputs, "_LinkKeywords"]:
    globs = strings(dwarf_skip)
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
    return inputs, {
        "keeps_local_names": local_names != "suffix",
        "prune": bool(prune),
        "only_needed": bool(only_needed),
        "internalize": bool(internalize),
        "export": strings(export),
        "export_if_defined": strings(export_if_defined),
        "metadata_only": bool(metadata_only),
        "weak_comdat": bool(weak_comdat),
        "dwarf": bool(dwarf),
        "dwarf_skip": globs,
        "dwarf_source": copy,
        "repair_debug": bool(repair_debug),
        "strip_debug": bool(strip_debug),
        "split_structs": bool(split_structs),
        "verify_ir": bool(verify_ir),
        "threads": thread_count(threads),
    }


def strings(one_or_more: str | Iterable[str]) -> list[str]:
    return [one_or_more] if isinstance(one_or_more, str) else list(one_or_more)


def thread_count(threads: int | None) -> int:
    """The engine takes 0 to mean that it may choose."""
    if threads is not None and threads < 1:
        raise _misuse(f"threads is at least 1, not {threads}")
    return threads or 0


def _misuse(message: str) -> Error:
    return Error([Diagnostic("error", "usage", message)])
