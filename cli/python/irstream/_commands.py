"""The functions of the package."""

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

from . import _native
from ._diagnostic import Diagnostic, Error, LinkWarning, from_record
from ._explanation import Explanation, from_answer
from ._inputs import Modules, StrPath, inputs_of
from ._options import LinkOptions, linking, strings, thread_count

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._native import _Record

T = TypeVar("T")


def link(modules: Modules, **options: "Unpack[LinkOptions]") -> str:
    """Links modules into the text of one. The options are those of the command line.

    One string may hold several pasted modules. Each item of an iterable starts a new module, with
    or without a header. `dwarf_source` is where the input is kept for a debugger: a file for one
    string or module, and a folder for an iterable. Local names are kept by default.

    Raises `Error` if the modules do not link, and issues a `LinkWarning` for each warning.
    """
    return _text(_warn(_native.link(*linking(modules, **options))))


def split(modules: Modules, *, parts: int = 16, **options: "Unpack[LinkOptions]") -> list[str]:
    """Links and prunes modules, and cuts the program into `parts` that can be compiled apart.

    Their objects are to be linked in this order. Each is a whole module, and most edits change
    one, so its text can be the key of a cache. The options, errors and warnings are those of `link`.
    """
    inputs, keywords = linking(modules, **options)
    return list(map(_text, _warn(_native.split(inputs, max(parts, 0), keywords))))


def why(
    modules: Modules, names: str | Iterable[str], **options: "Unpack[LinkOptions]"
) -> list[Explanation]:
    """What becomes of each global that these names or globs match, and what keeps it.

    This takes the options of `link`, and prunes even if they do not ask for it.

    Raises `Error` if the modules do not link, or if a name matches nothing.
    """
    inputs, keywords = linking(modules, **options)
    return list(map(from_answer, _warn(_native.why(inputs, strings(names), keywords))))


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
            "functions": strings(functions),
            "globals": strings(globals),
            "recursive": bool(recursive),
            "delete": bool(delete),
            "threads": thread_count(threads),
        },
    )
    return _text(_warn(outcome))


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
    return _unpack(_native.verify(inputs, version, bool(program), thread_count(threads)))[1]


def _unpack(outcome: "tuple[T | None, list[_Record]]") -> tuple[T, list[Diagnostic]]:
    output, records = outcome
    diagnostics = [from_record(record) for record in records]
    if output is None:
        raise Error(diagnostics)
    return output, diagnostics


def _warn(outcome: "tuple[T | None, list[_Record]]") -> T:
    output, diagnostics = _unpack(outcome)
    for diagnostic in diagnostics:
        warnings.warn(LinkWarning(diagnostic), stacklevel=3)
    return output


def _text(output: bytes) -> str:
    return output.decode("utf-8", "surrogateescape")
