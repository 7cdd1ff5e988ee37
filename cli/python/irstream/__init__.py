"""Links and verifies LLVM IR text, in this process and with no LLVM."""

from ._commands import extract, link, split, verify, why
from ._diagnostic import Diagnostic, Error, LinkWarning, Note
from ._explanation import Explanation, Step
from ._inputs import Module
from ._options import LinkOptions

__all__ = [
    "Diagnostic",
    "Error",
    "Explanation",
    "LinkOptions",
    "LinkWarning",
    "Module",
    "Note",
    "Step",
    "extract",
    "link",
    "split",
    "verify",
    "why",
]
