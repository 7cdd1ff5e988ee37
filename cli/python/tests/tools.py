"""Finds LLVM's programs for the tests that need them."""

import os
import shutil

import pytest


def llvm_tool(name: str) -> str:
    path = shutil.which(f"{name}-22") or shutil.which(name)
    if path is None:
        raise (pytest.fail if os.environ.get("IRSTREAM_NEEDS_LLVM") else pytest.skip)(f"no {name}")
    return path
