"""The options that choose which definitions the result has."""

import re

import pytest

import irstream


def function(name: str, callee: str = "", linkage: str = "") -> str:
    call = f"  call void @{callee}()\n" if callee else ""
    return f"define {linkage} void @{name}() {{\n{call}  ret void\n}}\n"


PROGRAM = function("main", "used") + "declare void @used()\n"
LIBRARY = function("used") + function("unused") + function("inline", linkage="linkonce_odr")


def defined(text: str) -> set[str]:
    """The names of the functions, with `internal` before those that are."""
    assert irstream.verify(text) == []
    heads = re.findall(r"^define +(internal )?.*@(\w+)\(", text, re.MULTILINE)
    return {"".join(head) for head in heads}


def test_each_option_drops_or_hides_more() -> None:
    modules = [PROGRAM, LIBRARY]
    assert defined(irstream.link(modules)) == {"main", "used", "unused", "inline"}
    assert defined(irstream.link(modules, prune=True)) == {"main", "used", "unused"}
    assert defined(irstream.link(modules, only_needed=True)) == {"main", "used"}
    hidden = {"main", "internal used", "internal unused"}
    assert defined(irstream.link(modules, internalize=True)) == hidden
    assert defined(irstream.link(modules, export="ma*")) == {"main", "internal used"}
    assert defined(irstream.link(modules, export=["used", "unused"])) == {"used", "unused"}


def test_an_override_replaces_a_definition() -> None:
    for override in ("@g = global i8 2", ["@g = global i8 2"]):
        linked = irstream.link(["@g = global i8 1"], override=override)
        assert re.findall(r"@g = .*", linked) == ["@g = global i8 2"]
    with pytest.raises(irstream.Error) as raised:
        irstream.link([PROGRAM, LIBRARY], override="nonsense")
    assert raised.value.diagnostic.file == "2.ll"


def test_extract() -> None:
    modules = [PROGRAM, LIBRARY + "@g = global i8 1\n"]
    assert defined(irstream.extract(modules, functions="main")) == {"main"}
    assert defined(irstream.extract(modules, functions=["main"], recursive=True)) == {
        "main",
        "used",
    }
    assert "main" not in defined(irstream.extract(modules, functions="main", delete=True))
    variable = irstream.extract(modules, globals="g")
    assert ("@g = global i8 1" in variable, defined(variable)) == (True, set())
    with pytest.raises(irstream.Error, match="absent"):
        irstream.extract(modules, functions="absent")


def test_a_name_that_may_be_missing() -> None:
    linked = irstream.link([PROGRAM, LIBRARY], export_if_defined=["used", "absent"])
    assert defined(linked) == {"used"}


def test_split() -> None:
    parts = irstream.split([PROGRAM, LIBRARY], parts=3, export="main")
    assert [len(defined(part)) for part in parts[2:]] == [0]
    assert defined(parts[0]) == {"main"}
    assert "hidden void @used.llvm." in parts[1]
    assert len(irstream.split(LIBRARY)) == 16
    with pytest.raises(irstream.Error, match="number of parts"):
        irstream.split(LIBRARY, parts=0)


def test_why() -> None:
    used, unused = irstream.why([PROGRAM, LIBRARY], "*used", export="main")
    steps = [(step.name, step.cause, step.file, step.line) for step in used.chain]
    assert steps == [("main", "exported", "0.ll", 1), ("used", "call", "0.ll", 2)]
    assert str(used).endswith("0.ll:2:13: @main calls @used")
    assert (unused.name, unused.verdict, unused.chain) == ("unused", "dropped", ())
    _, loser = irstream.why(["@g = weak global i8 1", "@g = weak global i8 2"], "g")
    assert (loser.verdict, loser.prevailing) == ("replaced", ("0.ll", 1, 1))
