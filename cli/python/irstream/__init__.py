"""Links and verifies LLVM IR text, in this process and with no LLVM."""

from ._commands import extract, link, verify
from ._diagnostic import Diagnostic, Error, LinkWarning, Note
from ._inputs import Module

__all__ = ["Diagnostic", "Error", "LinkWarning", "Module", "Note", "extract", "link", "verify"]
