"""What irstream says about its input."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from ._native import _Record


@dataclass(frozen=True)
class Note:
    """A second place that explains a diagnostic, such as the first of two definitions."""

    message: str
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: note: {self.message}"


@dataclass(frozen=True)
class Diagnostic:
    """One error or warning. Lines and byte columns count from 1; a usage error has no place."""

    severity: Literal["error", "warning"]
    rule: str
    message: str
    file: str | None = None
    line: int | None = None
    column: int | None = None
    function: str | None = None
    notes: tuple[Note, ...] = ()
    help: str | None = None

    def __str__(self) -> str:
        place = "" if self.file is None else f"{self.file}:{self.line}:{self.column}: "
        lines = [f"{place}{self.severity}[{self.rule}]: {self.message}", *map(str, self.notes)]
        return "\n".join([*lines, f"help: {self.help}"] if self.help else lines)


class Error(Exception):
    """The input was refused, or irstream could not do its job."""

    diagnostics: tuple[Diagnostic, ...]
    """All that was reported, warnings included. At least one is an error."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        # Pickling calls the class with these arguments, to cross a pool of processes.
        super().__init__(self.diagnostics)

    @property
    def diagnostic(self) -> Diagnostic:
        """The first error."""
        return next(one for one in self.diagnostics if one.severity == "error")

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class LinkWarning(UserWarning):
    """A warning from a link that succeeded."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic


def from_record(record: "_Record") -> Diagnostic:
    severity, rule, message, place, function, notes, help = record
    file, line, column = place or (None, None, None)
    others = tuple(Note(text, *where) for text, where in notes)
    return Diagnostic(severity, rule, message, file, line, column, function, others, help)
