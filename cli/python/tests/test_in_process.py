"""What it takes to share a process: threads, signals and panics."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import irstream
from irstream import _commands, _native

needs_fifos = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="the system has no FIFOs")


def functions(prefix: str, count: int) -> str:
    return "".join(
        f"define internal void @{prefix}{n}() {{\n  ret void\n}}\n" for n in range(count)
    )


def python(script: str, *arguments: Path) -> "subprocess.Popen[str]":
    command: list[str | Path] = [sys.executable, "-c", script, *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def finish(child: "subprocess.Popen[str]") -> str:
    """What the child prints. The fault that these tests look for would make it wait for ever."""
    try:
        return child.communicate(timeout=60)[0]
    finally:
        child.kill()


def test_many_threads_get_their_own_results() -> None:
    # The last is large enough for a thread of its own, and for the engine's threads too.
    jobs = [[functions(f"f{count}_", count)] * 2 for count in [*range(1, 40), 8000]] * 2

    def work(modules: list[str]) -> tuple[str, list[irstream.Diagnostic]]:
        linked = irstream.link(modules)
        return linked, irstream.verify(linked)

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(work, jobs))
    assert results == [(irstream.link(modules), []) for modules in jobs]


@needs_fifos
def test_other_threads_run_during_a_link(tmp_path: Path) -> None:
    script = """
import irstream, pathlib, sys, threading
fifo = pathlib.Path(sys.argv[1])
def feed():
    # This opens only once the link is reading.
    with fifo.open("w") as writer:
        writer.write("@g = global i8 0")
threading.Thread(target=feed).start()
print(irstream.link(fifo))
"""
    os.mkfifo(tmp_path / "fifo")
    assert finish(python(script, tmp_path / "fifo")).strip() == "@g = global i8 0"


@needs_fifos
@pytest.mark.parametrize("job", ["link", "verify"])
def test_ctrl_c_ends_a_call_that_would_never_return(tmp_path: Path, job: str) -> None:
    script = f"""
import irstream, pathlib, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    irstream.{job}(pathlib.Path(sys.argv[1]))
except KeyboardInterrupt:
    print("interrupted, and then", irstream.link("@g = global i8 0"))
"""
    os.mkfifo(tmp_path / "fifo")
    child = python(script, tmp_path / "fifo")
    with (tmp_path / "fifo").open("w"):
        child.send_signal(signal.SIGINT)
        assert finish(child).strip() == "interrupted, and then @g = global i8 0"
    assert child.returncode == 0


@pytest.mark.parametrize("is_small", [True, False])
def test_a_panic_is_an_exception(is_small: bool) -> None:
    panic = getattr(_native, "panic", None)
    if panic is None:
        pytest.skip("only a debug build can panic on purpose")
    with pytest.raises(irstream.Error, match="on purpose") as raised:
        _commands._unpack(panic(is_small))
    assert raised.value.diagnostic.rule == "internal"
