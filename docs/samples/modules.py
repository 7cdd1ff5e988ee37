"""Prints two modules that both define the weak function `shared`."""

from llvmlite import ir

for name in ("first", "second"):
    module = ir.Module(name)
    module.triple = "x86_64-pc-windows-msvc"
    signature = ir.FunctionType(ir.VoidType(), [])
    shared = ir.Function(module, signature, "shared")
    shared.linkage = "weak_odr"
    ir.IRBuilder(shared.append_basic_block()).ret_void()
    builder = ir.IRBuilder(ir.Function(module, signature, name).append_basic_block())
    builder.call(shared, [])
    builder.ret_void()
    print(module)
