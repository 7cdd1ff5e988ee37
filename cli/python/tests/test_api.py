"""The module's own behaviour. These tests need neither LLVM nor llvmlite."""

import pickle
import subprocess
import sys
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import pytest

import irstream
from irstream._binary import find


def function(name: str, linkage: str = "") -> str:
    return f"define {linkage} i32 @{name}() {{\n  ret i32 0\n}}\n"


def test_one_module_comes_back_byte_for_byte() -> None:
    text = '; caf\u00e9 \udcff\r\n@a = constant [2 x i8] c"\r\n"\n'
    assert irstream.link(text) == text
    assert irstream.link([text]) == text


def test_no_modules_give_no_text() -> None:
    assert irstream.link([]) == ""


def test_items_are_separate_modules_with_no_header() -> None:
    helper = function("helper", "internal")
    assert irstream.link([helper + "; no line end", helper]).count("define") == 2
    with pytest.raises(irstream.Error):
        irstream.link(helper + helper)


def test_a_generator_of_many_modules() -> None:
    modules = (f'; ModuleID = "{"long/name " * 9}"\n{function(f"f{n}")}' for n in range(1000))
    assert irstream.link(modules).count("define") == 1000


def test_options_reach_the_engine() -> None:
    modules = [function("helper", "internal"), function("shared", "weak")]
    assert "@helper(" in irstream.link(modules)
    assert "@helper(" not in irstream.link(modules, local_names="suffix")
    assert "@helper(" in irstream.link(modules, local_names="keep", threads=1, verify_ir=True)
    assert "$shared = comdat any" in irstream.link(modules, weak_comdat=True)


def test_line_tables_point_at_the_kept_source(tmp_path: Path) -> None:
    folder, modules = tmp_path / "kept here", [function("f"), function("g")]
    linked = irstream.link(modules, dwarf=True, dwarf_source=folder, dwarf_skip="1.*")
    assert (folder / "0.ll").read_text() == modules[0]
    assert '0.ll"' in linked
    assert linked.count("!DISubprogram(") == 1
    assert "kept here" in linked
    assert "!dbg" not in irstream.link(linked, strip_debug=True)

    file = tmp_path / "one.ll"
    assert 'one.ll"' in irstream.link(modules[0], dwarf=True, dwarf_source=file)
    assert file.read_text() == modules[0]


def test_a_header_names_an_item_but_cannot_lead_out_of_the_folder(tmp_path: Path) -> None:
    modules = [f"; ModuleID = '../../a b.ll'\n{function('f')}", '; ModuleID = ""\n']
    irstream.link(modules, dwarf=True, dwarf_source=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0-.._.._a_b.ll", "1.ll"]


def test_a_refusal_carries_its_diagnostic() -> None:
    with pytest.raises(irstream.Error, match="@f") as raised:
        irstream.link([function("f"), "\n" + function("f")])
    diagnostic = raised.value.diagnostic
    assert (diagnostic.rule, diagnostic.file, diagnostic.line) == ("duplicate-symbol", "1.ll", 2)
    assert [(note.file, note.line) for note in diagnostic.notes] == [("0.ll", 1)]
    assert pickle.loads(pickle.dumps(raised.value)).diagnostic == diagnostic


def test_a_warning_is_a_python_warning() -> None:
    modules = [f'target triple = "{cpu}-linux"\n{function(cpu)}' for cpu in ("x86_64", "riscv64")]
    with pytest.warns(irstream.LinkWarning, match="triple") as caught:
        assert irstream.link(modules).count("define") == 2
    assert caught[0].filename == __file__


def test_verify_returns_every_finding() -> None:
    assert irstream.verify(function("f")) == []
    wrong = "define i32 @f() {\n  ret i32 %x\n}\ndefine i32 @g() {\n  ret void\n}"
    found = [(one.severity, one.function, one.line) for one in irstream.verify(wrong)]
    assert found == [("error", "f", 2), ("error", "g", 5)]
    assert {one.file for one in irstream.verify([function("f"), "nonsense"])} == {"1.ll"}


def test_verify_compares_the_modules_of_a_program() -> None:
    modules = ["@v = external global i64\n@p = global ptr @v\n", "\n@v = global i8 0\n"]
    assert irstream.verify(modules) == []
    [found] = irstream.verify(modules, program=True)
    assert (found.severity, found.rule) == ("warning", "program-size")
    [note] = found.notes
    assert (found.file, found.line, note.file, note.line) == ("0.ll", 1, "1.ll", 2)


def test_verify_goes_on_after_what_is_not_ir() -> None:
    found = irstream.verify([b"\x7fELF\x02\x01", "@g = global ptr @missing"])
    assert [(one.file, one.rule) for one in found] == [
        ("0.ll", "not-ir"),
        ("1.ll", "undefined-symbol"),
    ]


def test_verify_knows_the_versions_of_llvm() -> None:
    text = "@g = global ptr null"
    assert irstream.verify(text, llvm=15) == []
    assert [one.rule for one in irstream.verify(text, llvm=14)] == ["llvm-version"]


def test_a_failed_verification_carries_its_findings() -> None:
    with pytest.raises(irstream.Error) as raised:
        irstream.link("define i8 @f() {\n  ret i8 %x\n}\n", verify_ir=True)
    assert [one.rule for one in raised.value.diagnostics] == ["undefined-value", "verification"]


def test_items_may_be_bytes_or_paths(tmp_path: Path) -> None:
    path = tmp_path / "caf\u00e9 h.ll"
    path.write_text(function("h"))
    assert irstream.link(path) == irstream.link(function("h").encode()) == function("h")
    assert irstream.link([function("f"), function("g").encode(), path]).count("define") == 3
    with pytest.raises(irstream.Error) as raised:
        irstream.link([function("h"), path])
    assert raised.value.diagnostic.file == str(path)


def test_a_missing_file_is_an_error_of_its_own(tmp_path: Path) -> None:
    for job in (irstream.link, irstream.verify):
        with pytest.raises(irstream.Error, match=r"cannot read .*absent\.ll") as raised:
            job(tmp_path / "absent.ll")
        assert raised.value.diagnostic.rule == "io"


@pytest.mark.parametrize("modules", [None, [None], [["nested"]], 7, [7]])
def test_what_is_not_a_module_is_a_type_error(modules: Any) -> None:
    with pytest.raises(TypeError, match="expected IR text"):
        irstream.link(modules)


def test_a_bad_option_is_explained() -> None:
    with pytest.raises(irstream.Error, match="dwarf=True"):
        irstream.link("", dwarf_skip=["lib*"])
    with pytest.raises(irstream.Error, match="not a glob"):
        irstream.link("", dwarf=True, dwarf_skip="[")
    with pytest.raises(irstream.Error, match="at least 1"):
        irstream.link("", threads=0)
    with pytest.raises(irstream.Error, match="suffix"):
        irstream.link("", local_names="drop")  # type: ignore[arg-type]
    with pytest.raises(irstream.Error, match="from 14 to 22"):
        irstream.verify("", llvm=-1)
    with pytest.raises(ValueError, match="dwarf=True"):
        irstream.link([], dwarf_source="unused")


def test_the_binary_is_found_with_no_path(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", "")
    printed = subprocess.check_output([sys.executable, "-m", "irstream", "--version"], text=True)
    assert printed.split() == ["irstream", metadata.version("irstream")]


def test_the_command_is_native() -> None:
    assert not find().read_bytes().startswith(b"#!")


def test_the_package_is_typed() -> None:
    for name in ("py.typed", "_native.pyi"):
        assert resources.files("irstream").joinpath(name).is_file()
