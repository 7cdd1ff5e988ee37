"""Modules as a compiler built on llvmlite makes them: each numbers its metadata from !0."""

from llvmlite import ir

I32 = ir.IntType(32)
STEP = ir.FunctionType(I32, [I32])


class Unit:
    """One module, with debug info for the source file `NAME.vp`."""

    def __init__(self, name: str, triple: str) -> None:
        self.module = module = ir.Module(name, context=ir.Context())
        module.triple = triple
        self.file = module.add_debug_info("DIFile", {"filename": f"{name}.vp", "directory": "src"})
        unit = {
            "language": ir.DIToken("DW_LANG_C"),
            "file": self.file,
            "emissionKind": ir.DIToken("FullDebug"),
        }
        self.unit = module.add_debug_info("DICompileUnit", unit, is_distinct=True)
        module.add_named_metadata("llvm.dbg.cu", self.unit)
        module.add_named_metadata("llvm.module.flags", [I32(2), "Debug Info Version", I32(3)])
        module.add_named_metadata("llvm.module.flags", [I32(2), "Dwarf Version", I32(4)])

    def define(self, name: str, linkage: str = "") -> ir.IRBuilder:
        module = self.module
        function = ir.Function(module, STEP, name)
        function.linkage = linkage
        subprogram = {
            "name": name,
            "file": self.file,
            "type": module.add_debug_info("DISubroutineType", {"types": module.add_metadata([])}),
            "spFlags": ir.DIToken("DISPFlagDefinition"),
            "unit": self.unit,
        }
        scope = module.add_debug_info("DISubprogram", subprogram, is_distinct=True)
        function.set_metadata("dbg", scope)
        builder = ir.IRBuilder(function.append_basic_block("entry"))
        location = {"line": len(module.functions), "scope": scope}
        builder.debug_metadata = module.add_debug_info("DILocation", location)
        return builder


def link_of_chain(prefix: str, index: int, triple: str) -> ir.Module:
    """`PREFIX<index>(x)` is `2 * PREFIX<index - 1>(x) + index`, through two weak functions.

    Every module defines `twice` and `same`, and a local `add` with a body of its own.
    """
    unit = Unit(f"{prefix}{index}", triple)

    same = unit.define("same", "weak_odr")
    same.ret(same.function.args[0])
    twice = unit.define("twice", "linkonce_odr")
    twice.ret(twice.mul(twice.function.args[0], I32(2)))
    add = unit.define("add", "internal")
    add.ret(add.add(add.function.args[0], I32(index)))

    previous = ir.Function(unit.module, STEP, f"{prefix}{index - 1}") if index else same.function
    step = unit.define(f"{prefix}{index}")
    value = step.function.args[0]
    for callee in (previous, twice.function, add.function):
        value = step.call(callee, [value])
    step.ret(value)
    return unit.module


def chain(prefix: str, count: int, triple: str) -> list[ir.Module]:
    return [link_of_chain(prefix, index, triple) for index in range(count)]


def result_of_chain(count: int, value: int) -> int:
    for index in range(count):
        value = (2 * value + index) % 2**32
    return value
