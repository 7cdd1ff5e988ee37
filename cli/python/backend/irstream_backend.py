"""maturin's build backend, with the `irstream` command added to its wheel.

maturin puts an extension or a binary in a wheel, but not both. It does take a folder of further
files, so each hook here runs with that folder in place, and the wheel's hooks fill it.
"""

import argparse
import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import maturin

Settings = Mapping[str, Any] | None

# maturin takes a backend of another name for a mistake.
os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"

get_requires_for_build_sdist = maturin.get_requires_for_build_sdist
get_requires_for_build_wheel = maturin.get_requires_for_build_wheel
get_requires_for_build_editable = maturin.get_requires_for_build_editable


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    with _scripts() as scripts:
        shutil.copy(_build_command(config_settings), scripts)
        return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    with _scripts() as scripts:
        shutil.copy(_build_command(config_settings), scripts)
        return maturin.build_editable(wheel_directory, config_settings, metadata_directory)


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    with _scripts():
        return maturin.build_sdist(sdist_directory, config_settings)


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: Settings = None
) -> str:
    with _scripts():
        return maturin.prepare_metadata_for_build_wheel(metadata_directory, config_settings)


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


@contextmanager
def _scripts() -> Iterator[Path]:
    """The folder whose files are installed as commands. It is gone afterwards, so none is stale."""
    data = Path(maturin.get_config()["data"])
    (data / "scripts").mkdir(parents=True, exist_ok=True)
    try:
        yield data / "scripts"
    finally:
        shutil.rmtree(data)


def _build_command(settings: Settings) -> Path:
    """Builds the binary with the profile and for the target that maturin will use."""
    config = maturin.get_config()
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--profile", default=config["profile"])
    parser.add_argument("--target")
    chosen, _ = parser.parse_known_args(maturin.get_maturin_pep517_args(settings))
    command = ["cargo", "build", "--bin=irstream", "--message-format=json-render-diagnostics"]
    command += [f"--{name}={value}" for name, value in vars(chosen).items() if value]
    command += [f"--manifest-path={config.get('manifest-path', 'Cargo.toml')}"]
    messages = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    [binary] = filter(None, (json.loads(message).get("executable") for message in messages))
    return Path(binary)
