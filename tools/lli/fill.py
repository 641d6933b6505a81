"""Times `llic build` and `llic verify` on programs that fill a quarter, a half and all of the code region.

fill.py LLIC
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

WORDS = 1 << 18
START = ["routine main()", "i = load count", "a = load x"]


def straight(words: int) -> Iterator[str]:
    yield from START
    yield from ["a = silu a"] * words


def branches(words: int) -> Iterator[str]:
    yield from START
    for number in range(words // 8):
        yield from [f"jz i, at{number}", "a = add a, a", "i = add i, i", f"at{number}:", f"jnz i, at{number}"]


def nested_loops(words: int) -> Iterator[str]:
    yield from START
    for number in range(words // 6):
        yield from [f"at{number}:", "a = silu a"]
    for number in reversed(range(words // 6)):
        yield from [f"jnz i, at{number}", "i = add i, i"]


def routines(words: int) -> Iterator[str]:
    for number in range(words // 8):
        yield from [f"routine scale{number}(a: f32[16]) -> f32[16]", f"a = mul a, {number}.5", "ret a", "end"]
    yield from START
    yield from (f"a = scale{number} a" for number in range(words // 8))


def measure(llic: str, work: Path, lines: Callable[[int], Iterator[str]], words: int) -> str:
    source, image = work / "big.lli", work / "big.image"
    source.write_text("\n".join(["input x : f32[16]", "input count : u32", *lines(words - 4), "end"]))
    times = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.check_output([llic, "build", source, "-o", image])
        report = subprocess.check_output([llic, "verify", image], text=True)
        times.append(time.perf_counter() - start)
    size = int(report.partition("bytes: ")[2].split()[0])
    return f"{size >> 10} KiB in {statistics.median(times) * 1000:.0f} ms"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CANONTRA_HOME"] = scratch
        for kind in (straight, branches, nested_loops, routines):
            print(kind.__name__, [measure(sys.argv[1], Path(scratch), kind, WORDS // part) for part in (4, 2, 1)])
