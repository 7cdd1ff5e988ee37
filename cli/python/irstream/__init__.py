"""Links and verifies LLVM IR text, by running the `irstream` binary of this package."""

from ._commands import Module, link, verify
from ._diagnostic import Diagnostic, Error, LinkWarning, Note

__all__ = ["Diagnostic", "Error", "LinkWarning", "Module", "Note", "link", "verify"]
