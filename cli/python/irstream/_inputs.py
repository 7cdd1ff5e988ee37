"""From what a caller passes to what the extension reads."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


class Module(Protocol):
    """An `llvmlite.ir.Module` or an `llvmlite.binding.ModuleRef`: its `str` is IR text."""

    @property
    def triple(self) -> str: ...


Source = str | bytes | os.PathLike[str] | Module
Modules = Source | Iterable[Source]
StrPath = str | os.PathLike[str]

_MODULE_ID = re.compile(rb"""\s*; ModuleID = ["']([^"'\r\n]+)""")
_UNFIT = re.compile(rb"[^\w.-]")
_HEAD_BYTES = 8192


@dataclass(slots=True)
class Item:
    name: str | None
    content: str | bytes | Path
    overrides: bool = False


@dataclass(slots=True)
class Inputs:
    items: list[Item]
    llvm_dis: StrPath | None
    ignore_non_bitcode: bool


def items_of(modules: Modules) -> list[Item]:
    """One source has no name, as it is read like a pipe. Those of an iterable are like files."""
    if isinstance(modules, (str, bytes, bytearray)) or not isinstance(modules, Iterable):
        return [Item(None, _content(modules))]
    return [_named(index, _content(one)) for index, one in enumerate(modules)]


def overriding(modules: Modules, first_index: int) -> list[Item]:
    """The items of `override`, which are numbered on from the others."""
    contents = (item.content for item in items_of(modules))
    items = [_named(index, content) for index, content in enumerate(contents, first_index)]
    return [Item(item.name, item.content, overrides=True) for item in items]


def save(items: list[Item], folder: Path) -> None:
    """Moves the items that are in memory to files in `folder`, where a debugger can find them."""
    folder.mkdir(parents=True, exist_ok=True)
    for item in items:
        if item.name is not None and not isinstance(item.content, Path):
            path = (folder / item.name).absolute()
            path.write_bytes(_as_bytes(item.content))
            item.content = path


def _named(index: int, content: str | bytes | Path) -> Item:
    """Names an item for its index and its `; ModuleID`."""
    header = (
        None if isinstance(content, Path) else _MODULE_ID.match(_as_bytes(content[:_HEAD_BYTES]))
    )
    title = "-" + _UNFIT.sub(b"_", header[1][-60:]).decode() if header else ""
    return Item(f"{index}{title.removesuffix('.ll')}.ll", content)


def _as_bytes(text: str | bytes) -> bytes:
    return text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text


def _content(source: object) -> str | bytes | Path:
    if isinstance(source, str):
        # Python holds an ASCII string as its bytes, which the extension then borrows.
        return source if source.isascii() else _as_bytes(source)
    if isinstance(source, (bytes, bytearray)):
        return bytes(source)
    if isinstance(source, os.PathLike):
        return Path(source)
    if hasattr(source, "triple") or type(source).__str__ is not object.__str__:
        return _content(str(source))
    kind = type(source).__name__
    raise TypeError(f"expected IR text, bytes, a path or an llvmlite module, not {kind}")
