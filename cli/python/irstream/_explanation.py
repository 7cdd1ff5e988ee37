"""What `why` says of a global."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from ._native import _Answer


@dataclass(frozen=True)
class Step:
    """One global on the way from a root. The place is that of the reference to it."""

    name: str
    demangled: str | None
    file: str
    line: int
    column: int
    cause: str
    """What makes it a root, such as `exported`, or how the step before keeps it, such as `call`."""


@dataclass(frozen=True)
class Explanation:
    """What becomes of one global. Its `str` is what `irstream why` prints."""

    name: str
    demangled: str | None
    file: str
    line: int
    column: int
    verdict: Literal["kept", "dropped", "replaced"]
    chain: tuple[Step, ...]
    """If it is kept: a shortest chain to it, which starts at a root."""
    prevailing: tuple[str, int, int] | None
    """If it is replaced: the file, line and column of the definition that prevails."""
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


def from_answer(answer: "_Answer") -> Explanation:
    (name, demangled, place), verdict, steps, prevailing, text = answer
    chain = tuple(Step(other, form, *where, cause) for (other, form, where), cause in steps)
    return Explanation(name, demangled, *place, verdict, chain, prevailing, text)
