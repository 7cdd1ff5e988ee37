from pathlib import Path
from typing import Literal, TypeAlias, TypedDict

from ._inputs import Inputs

_Place: TypeAlias = tuple[str, int, int]
_Notes: TypeAlias = list[tuple[str, _Place]]
_Record: TypeAlias = tuple[
    Literal["error", "warning"], str, str, _Place | None, str | None, _Notes, str | None
]
_Outcome: TypeAlias = tuple[bytes | None, list[_Record]]
_Located: TypeAlias = tuple[str, str | None, _Place]
_Answer: TypeAlias = tuple[
    _Located, Literal["kept", "dropped", "replaced"], list[tuple[_Located, str]], _Place | None, str
]

class _LinkKeywords(TypedDict):
    keeps_local_names: bool
    prune: bool
    only_needed: bool
    internalize: bool
    export: list[str]
    export_if_defined: list[str]
    metadata_only: bool
    weak_comdat: bool
    dwarf: bool
    dwarf_skip: list[str]
    dwarf_source: Path | None
    repair_debug: bool
    strip_debug: bool
    split_structs: bool
    verify_ir: bool
    threads: int

class _ExtractKeywords(TypedDict):
    functions: list[str]
    globals: list[str]
    recursive: bool
    delete: bool
    threads: int

def extract(inputs: Inputs, keywords: _ExtractKeywords) -> _Outcome: ...
def link(inputs: Inputs, keywords: _LinkKeywords) -> _Outcome: ...
def name(index: int, text: bytes) -> str: ...
def split(
    inputs: Inputs, parts: int, keywords: _LinkKeywords
) -> tuple[list[bytes] | None, list[_Record]]: ...
def verify(inputs: Inputs, llvm: str | None, program: bool, threads: int) -> _Outcome: ...
def why(
    inputs: Inputs, patterns: list[str], keywords: _LinkKeywords
) -> tuple[list[_Answer] | None, list[_Record]]: ...
