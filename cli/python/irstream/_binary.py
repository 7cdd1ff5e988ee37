"""Finds the binary that was installed with this package. PATH may hold another version."""

import os
import sysconfig
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

_NAME = "irstream.exe" if os.name == "nt" else "irstream"


def find() -> Path:
    for path in _candidates():
        if path.is_file():
            return path
    raise FileNotFoundError(f"{_NAME} is missing: reinstall irstream")


def _candidates() -> Iterator[Path]:
    site = Path(__file__).absolute().parent.parent
    # `pip install --target` puts it here, and records a path that is wrong.
    yield site / "bin" / _NAME
    for distribution in metadata.distributions(name="irstream", path=[str(site)]):
        yield from (site / file for file in distribution.files or () if file.name == _NAME)
    # An editable install leaves this package in the checkout, away from its record.
    yield Path(sysconfig.get_path("scripts"), _NAME)
