#!/usr/bin/env python3
"""Times the Python module against llvmlite on the small modules of a JIT, and prints a table.

It needs `pip install ./cli llvmlite`, and fails if a figure misses its limit.
"""

import statistics
import time
from collections.abc import Callable

import irstream
from llvmlite import binding, ir

CALLS = 1000
ROUNDS = 9
INSTRUCTIONS = 20


def module(index: int) -> str:
    """One function, which calls that of the module before it."""
    i32 = ir.IntType(32)
    signature = ir.FunctionType(i32, [i32])
    built = ir.Module(f"step{index}")
    function = ir.Function(built, signature, f"step{index}")
    builder = ir.IRBuilder(function.append_basic_block("entry"))
    value = builder.call(ir.Function(built, signature, f"step{index - 1}"), function.args)
    for number in range(INSTRUCTIONS - 2):
        value = (builder.add, builder.mul, builder.xor)[number % 3](value, i32(number + 2))
    builder.ret(value)
    return str(built)


def link_with_llvmlite(texts: list[str]) -> None:
    with binding.parse_assembly(texts[0]) as program:
        for text in texts[1:]:
            program.link_in(binding.parse_assembly(text))


def verify_with_llvmlite(text: str) -> None:
    with binding.parse_assembly(text) as parsed:
        parsed.verify()


def link_and_parse(texts: list[str]) -> None:
    binding.parse_assembly(irstream.link(texts)).close()


def seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    for _ in range(CALLS):
        job()
    return time.process_time() - start


def main() -> None:
    texts = [module(index) for index in (1, 2, 3)]
    assert irstream.verify(irstream.link(texts)) == []
    rows: list[tuple[str, float, Callable[[], object], Callable[[], object]]] = [
        ("link three modules", 3, lambda: irstream.link(texts), lambda: link_with_llvmlite(texts)),
        (
            "the same, and parse the result",
            0,
            lambda: link_and_parse(texts),
            lambda: link_with_llvmlite(texts),
        ),
        (
            "verify one module",
            1,
            lambda: irstream.verify(texts[0]),
            lambda: verify_with_llvmlite(texts[0]),
        ),
    ]
    misses = []
    print(f"| {CALLS:,} calls | irstream | llvmlite | times as fast |\n|---|---|---|---|")
    for name, limit, *jobs in rows:
        turns = [[seconds(job) for job in jobs] for _ in range(ROUNDS)]
        ours, theirs = map(statistics.median, zip(*turns, strict=True))
        print(f"| {name} | {ours * 1000:.0f} ms | {theirs * 1000:.0f} ms | {theirs / ours:.1f} |")
        if theirs / ours < limit:
            misses.append(f"missed: {name}: {theirs / ours:.2f}, under {limit}")
    if misses:
        raise SystemExit("\n".join(misses))


if __name__ == "__main__":
    main()
