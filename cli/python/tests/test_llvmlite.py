"""Links what llvmlite builds, and has llvmlite parse and run the result."""

import ctypes
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from llvmlite import binding

import irstream
from compiler import chain, result_of_chain
from tools import llvm_tool

FORMS: dict[str, Callable[[list[Any]], Any]] = {
    "modules": lambda modules: modules,
    "parsed modules": lambda modules: [binding.parse_assembly(str(one)) for one in modules],
    "generator of strings": lambda modules: map(str, modules),
    "pasted": lambda modules: "".join(map(str, modules)),
}


def run(text: str, name: str, argument: int) -> int:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    module = binding.parse_assembly(text)
    module.verify()
    machine = binding.Target.from_default_triple().create_target_machine()
    with binding.create_mcjit_compiler(module, machine) as engine:
        engine.finalize_object()
        step = ctypes.CFUNCTYPE(ctypes.c_uint32, ctypes.c_uint32)
        return int(step(engine.get_function_address(name))(argument))


@pytest.mark.parametrize("form", FORMS)
def test_a_linked_program_runs(form: str, capfd: pytest.CaptureFixture[str]) -> None:
    linked = irstream.link(FORMS[form](chain("step", 20, binding.get_process_triple())))
    assert run(linked, "step19", 5) == result_of_chain(20, 5)
    assert irstream.verify(linked) == []
    assert linked.count("distinct !DICompileUnit") == 20
    # LLVM drops invalid debug info with no more than a line on standard error.
    assert capfd.readouterr().err == ""


def test_bitcode_is_read_through_llvm_dis() -> None:
    bitcode = binding.parse_assembly("define i32 @f(i32 %x) {\n  ret i32 %x\n}").as_bitcode()
    with pytest.raises(irstream.Error, match="no-such-program"):
        irstream.link([bitcode], llvm_dis="no-such-program")
    assert run(irstream.link([bitcode], llvm_dis=llvm_tool("llvm-dis")), "f", 5) == 5
    assert irstream.verify(bitcode, llvm_dis=llvm_tool("llvm-dis")) == []


def test_one_module_needs_no_list() -> None:
    [module] = chain("step", 1, binding.get_process_triple())
    assert irstream.link(module) == str(module)
    assert irstream.verify(module) == []


def test_a_diagnostic_names_the_module() -> None:
    with pytest.raises(irstream.Error) as raised:
        irstream.link(chain("step", 2, "") + chain("step", 1, ""))
    diagnostic = raised.value.diagnostic
    assert [diagnostic.file, diagnostic.notes[0].file] == ["2-step0.ll", "0-step0.ll"]


def test_the_example_in_the_manual_runs() -> None:
    page = Path(__file__).parents[3] / "docs" / "python.md"
    if not page.exists():
        pytest.skip("the manual is not beside the tests")
    [example] = re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    subprocess.run([sys.executable, "-c", example], check=True)
