"""From what a caller passes to what the extension reads."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from . import _native


class Module(Protocol):
    """An `llvmlite.ir.Module` or an `llvmlite.binding.ModuleRef`: its `str` is IR text."""

    @property
    def triple(self) -> str: ...


Source = str | bytes | os.PathLike[str] | Module
Modules = Source | Iterable[Source]
StrPath = str | os.PathLike[str]
Content = str | bytes | Path


@dataclass(slots=True)
class Inputs:
    contents: list[Content]
    is_pipe: bool
    """Whether the first is a lone source, and not an item of an iterable."""
    llvm_dis: StrPath | None
    ignore_non_bitcode: bool
    overrides: int = 0
    """How many at the end replace the definitions of those before."""


def inputs_of(
    modules: Modules, llvm_dis: StrPath | None = None, ignore_non_bitcode: bool = False
) -> Inputs:
    if isinstance(modules, (str, bytes, bytearray)) or not isinstance(modules, Iterable):
        return Inputs([_content(modules)], True, llvm_dis, bool(ignore_non_bitcode))
    return Inputs(list(map(_content, modules)), False, llvm_dis, bool(ignore_non_bitcode))


def save(contents: list[Content], folder: Path) -> None:
    """Moves what is in memory to files in `folder`, where a debugger can find it."""
    folder.mkdir(parents=True, exist_ok=True)
    for index, content in enumerate(contents):
        if not isinstance(content, Path):
            text = content.encode() if isinstance(content, str) else content
            contents[index] = path = (folder / _native.name(index, text)).absolute()
            path.write_bytes(text)


def _content(source: object) -> Content:
    if isinstance(source, str):
        # Python holds an ASCII string as its bytes, which the extension then borrows.
        return source if source.isascii() else source.encode("utf-8", "surrogateescape")
    if isinstance(source, (bytes, bytearray)):
        return bytes(source)
    if isinstance(source, os.PathLike):
        return Path(source)
    if hasattr(source, "triple") or type(source).__str__ is not object.__str__:
        return _content(str(source))
    kind = type(source).__name__
    raise TypeError(f"expected IR text, bytes, a path or an llvmlite module, not {kind}")
