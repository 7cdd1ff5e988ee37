"""Large inputs: copies of real programs, and the shapes that have made linkers quadratic."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

NAME = rb'@(?:"[^"]*|[-\w$.]+)'
NOT_STRONG = rb"(?!private|internal|linkonce|weak|common|available|appending|extern)"
STRONG = re.compile(
    rb"^define %s[^@\n]*(%s)|^(%s)\"? = %s" % (NOT_STRONG, NAME, NAME, NOT_STRONG), re.MULTILINE
)


def copies(files: list[Path], size: int) -> Iterator[bytes]:
    """At least `size` bytes of copies of a program. Each copy has its own strong symbols."""
    texts = [file.read_bytes() for file in files]
    strong = {b"".join(names) for text in texts for names in STRONG.findall(text)}
    marked = [
        re.sub(NAME, lambda name: name[0] + b"\0" * (name[0] in strong), text) for text in texts
    ]
    for copy in range(-(-size // sum(map(len, texts)))):
        for text in marked:
            yield text.replace(b"\0", b".%d" % copy)


def functions(count: int, size: int) -> Iterator[bytes]:
    """One module of about `size` bytes, which defines `count` external functions."""
    yield b'source_filename = "functions"\n'
    line = b"  store volatile i64 0, ptr %target, align 8\n"
    body = line * ((size // count - 60) // len(line))
    for number in range(count):
        yield b"define void @function.%d(ptr %%target) {\n%s  ret void\n}\n" % (number, body)


def each_module(count: int, body: str) -> str:
    """`count` modules, with each one's number for `N` in the body."""
    header = 'source_filename = "mN"\ntarget datalayout = "e"\ntarget triple = "x86_64"\n'
    return "".join((header + body).replace("N", str(number)) for number in range(count))


def tiny_modules(count: int) -> str:
    return each_module(
        count, "define void @fN() #0 {\n  ret void, !a !0\n}\nattributes #0 = { cold }\n!0 = !{}\n"
    )


def long_used_array(count: int) -> str:
    variables = "".join(f"@v{number} = internal global i8 0\n" for number in range(count // 2))
    entries = ", ".join(f"ptr @v{number}" for number in range(count // 2))
    return each_module(
        2, f"{variables}@llvm.used = appending global [{count // 2} x ptr] [{entries}]\n"
    )


def long_named_list(count: int) -> str:
    nodes = "".join(f"!{number} = !{{i32 {number}, i32 N}}\n" for number in range(count // 2))
    operands = ", ".join(f"!{number}" for number in range(count // 2))
    return each_module(2, f"!list = !{{{operands}}}\n{nodes}")


def many_bodies(count: int) -> str:
    return each_module(count, "%t = type { [N x i8] }\n@gN = global %t zeroinitializer\n")


def one_local_name(count: int) -> str:
    return each_module(count, "@local = internal global i8 0\n@gN = global ptr @local\n")


def one_comdat(count: int) -> str:
    return each_module(
        count, "$f = comdat any\ndefine linkonce_odr void @f() comdat {\n  ret void\n}\n"
    )


def one_huge_line(count: int) -> str:
    entities = (
        f"@gN.{number} = global i8 0, !a !{number} !{number} = !{{}} "
        for number in range(count // 2)
    )
    return each_module(2, "".join(entities) + "\n")


def huge_comdat(count: int) -> str:
    members = "".join(
        f"@v{number} = linkonce_odr global i8 0, comdat($c)\n" for number in range(count // 2)
    )
    return each_module(2, f"$c = comdat any\n@c = linkonce_odr global i8 0, comdat\n{members}")


def shared_attribute_group(count: int) -> str:
    """`count` calls that share one group of a tenth as many attributes."""
    calls = "  call void @f() #0\n" * count
    group = " ".join(f'"a{number}"' for number in range(count // 10))
    return f"define void @f() {{\n{calls}  ret void\n}}\nattributes #0 = {{ {group} }}\n"


def chains_of_nodes(count: int) -> str:
    """A chain of tuples in a loop's metadata and a chain of scopes, which meet at a location."""
    links = "".join(
        f"!{n} = !{{!{n + 2}}}\n!{n + 1} = distinct !DILexicalBlock(scope: !{n + 3})\n"
        for n in range(0, count // 2 * 2, 2)
    )
    last = count // 2 * 2
    return (
        f"define void @f() !dbg !{last + 1} {{\n  br label %1, !llvm.loop !0\n1:\n  ret void\n}}\n"
        f"{links}!{last} = !DILocation(line: 1, scope: !1)\n"
        f'!{last + 1} = distinct !DISubprogram(name: "f")\n'
    )


def chain_of_calls(count: int) -> str:
    """Each function calls the next, and has a type of its own."""
    return each_module(
        1,
        "".join(
            f"%t{n} = type {{ [{n} x i8] }}\ndefine void @f{n}() {{\n  alloca %t{n}\n"
            f"  call void @f{(n + 1) % count}()\n  ret void\n}}\n"
            for n in range(count)
        ),
    )


# Each shape with its larger count, and the arguments that irstream gets before the file.
AXES: dict[str, tuple[Callable[[int], str], int, list[str]]] = {
    "tiny modules": (tiny_modules, 500_000, []),
    "entries of `llvm.used`": (long_used_array, 400_000, []),
    "operands of one named list": (long_named_list, 400_000, []),
    "bodies for one type name": (many_bodies, 200_000, []),
    "modules with one local name": (one_local_name, 200_000, []),
    "duplicates of one comdat": (one_comdat, 200_000, []),
    "members of one comdat": (huge_comdat, 400_000, []),
    "entities on two huge lines": (one_huge_line, 400_000, []),
    "calls with one attribute group, `verify`": (shared_attribute_group, 400_000, ["verify"]),
    "functions and types in one chain, `--export`": (chain_of_calls, 200_000, ["--export", "f0"]),
    "nodes in two chains, `--strip-debug`": (chains_of_nodes, 1_000_000, ["--strip-debug"]),
}
