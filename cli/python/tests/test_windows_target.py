"""A compiler pastes 67 llvmlite modules, and builds the result for Windows with LLVM's tools."""

import re
import subprocess
from pathlib import Path

import pytest

import irstream
from compiler import chain
from tools import llvm_tool

COUNT = 67
TRIPLE = "x86_64-pc-windows-msvc"
HEADER = re.compile(r"^(; ModuleID|target ).*\n", re.MULTILINE)


def tool(name: str, *arguments: str | Path) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(
        [llvm_tool(name), *arguments], capture_output=True, text=True, check=False
    )


def output(name: str, *arguments: str | Path) -> str:
    done = tool(name, *arguments)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def pasted(prefix: str, with_headers: bool) -> str:
    text = "\n".join(map(str, chain(prefix, COUNT, TRIPLE)))
    return text if with_headers else HEADER.sub("", text)


def build(folder: Path, with_headers: bool, weak_comdat: bool) -> list[Path]:
    """Two objects, which both define the weak functions."""
    objects = [folder / "left.obj", folder / "right.obj"]
    for path in objects:
        linked = irstream.link(pasted(path.stem, with_headers), weak_comdat=weak_comdat)
        path.with_suffix(".ll").write_text(linked, encoding="utf-8")
        output(
            "llc", f"-mtriple={TRIPLE}", "-O0", "-filetype=obj", path.with_suffix(".ll"), "-o", path
        )
    return objects


def lld_link_arguments(objects: list[Path]) -> list[str | Path]:
    library = objects[0].with_name("both.dll")
    exports = [f"-export:{path.stem}{COUNT - 1}" for path in objects]
    return [
        "-dll",
        "-noentry",
        "-nodefaultlib",
        "-debug:dwarf",
        f"-out:{library}",
        *exports,
        *objects,
    ]


@pytest.mark.parametrize("with_headers", [True, False])
def test_every_weak_function_gets_a_comdat_before_its_debug_info(with_headers: bool) -> None:
    linked = irstream.link(pasted("left", with_headers), weak_comdat=True)
    weak = re.findall(r"^define (?:weak|linkonce)_odr .*", linked, re.MULTILINE)
    assert [bool(re.search(r"\) +comdat(\(.*\))? +!dbg !", head)) for head in weak] == [True, True]
    assert linked.count(" = comdat any") == 2


@pytest.mark.parametrize("with_headers", [True, False])
def test_two_objects_link_and_keep_their_line_tables(tmp_path: Path, with_headers: bool) -> None:
    output("lld-link", *lld_link_arguments(build(tmp_path, with_headers, weak_comdat=True)))
    tables = output("llvm-dwarfdump", "--debug-line", tmp_path / "both.dll").split("debug_line[")
    with_rows = "".join(table for table in tables if "end_sequence" in table)
    sources = {f"{prefix}{index}.vp" for prefix in ("left", "right") for index in range(COUNT)}
    assert set(re.findall(r'name: "(\w+\.vp)"', with_rows)) == sources


def test_without_comdats_the_weak_functions_collide(tmp_path: Path) -> None:
    done = tool("lld-link", *lld_link_arguments(build(tmp_path, True, weak_comdat=False)))
    assert done.returncode != 0
    assert "duplicate symbol" in done.stderr
