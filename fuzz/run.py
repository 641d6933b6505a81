#!/usr/bin/env python3
"""Builds a fuzz target with stable Rust, seeds it from the project's test cases, and runs it.

fuzz/run.py TARGET [SECONDS]    run for that long, or for ten minutes
fuzz/run.py TARGET FILE         run one input, such as a finding in fuzz/artifacts
"""

import hashlib
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
CRATES = HERE.parent / "crates"
COVERAGE = (
    "--cfg fuzzing -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3"
    " -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table"
    " -Cllvm-args=-sanitizer-coverage-trace-compares"
)


def main(target: str, limit: str = "600") -> int:
    program = build(target)
    arguments = [limit]
    if limit.isdigit():
        corpus, findings = HERE / "corpus" / target, HERE / "artifacts" / target
        for folder in (corpus, findings):
            folder.mkdir(parents=True, exist_ok=True)
        for seed in seeds(target):
            (corpus / hashlib.sha256(seed).hexdigest()).write_bytes(seed)
        arguments = [str(corpus), f"-max_total_time={limit}", f"-artifact_prefix={findings}/"]
    # libFuzzer runs inputs on the main thread, which needs the stack that the command's threads have.
    resource.setrlimit(resource.RLIMIT_STACK, (resource.getrlimit(resource.RLIMIT_STACK)[1],) * 2)
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"CANONTRA_HOME": scratch, "TMPDIR": scratch}
        options = ["-max_len=4096", "-timeout=300", "-print_final_stats=1"]
        return subprocess.call([program, *options, *arguments], env=environment)


def build(target: str) -> Path:
    # The same versions as the product's.
    shutil.copy(HERE.parent / "Cargo.lock", HERE)
    # Naming the platform keeps the instrumentation out of build scripts.
    host = subprocess.check_output(["rustc", "--print", "host-tuple"], text=True).strip()
    command = ["cargo", "build", "--release", "--target", host, "--target-dir", "target", "--bin", target]
    subprocess.check_call(command, cwd=HERE, env=os.environ | {"RUSTFLAGS": COVERAGE})
    return HERE / "target" / host / "release" / target


def seeds(target: str) -> Iterator[bytes]:
    """Inputs for a target. Where its source lists file names, an input's first byte is a place in that list."""
    source = (HERE / "fuzz_targets" / f"{target}.rs").read_text()
    for included in re.findall(r'include_(?:str|bytes)!\("(.*?)"\)', source):
        yield (HERE / "fuzz_targets" / included).read_bytes()
    names: list[str] = re.findall(r'"([\w.-]+\.\w+)"', source)
    files = [file for path in CRATES.glob("canontra/tests/cases/*/*.toml") for file in files_in(path)]
    settings = re.findall(r"```toml\n(.*?)```", (HERE.parent / "docs/settings.md").read_text(), re.DOTALL)
    for path, text in [*files, *(("canontra.toml", example) for example in settings)]:
        for place, name in enumerate(names):
            is_alike = Path(path).name == name if target == "settings" else Path(path).suffix == Path(name).suffix
            if is_alike:
                yield bytes([place]) + text.encode()


def files_in(cases: Path) -> Iterator[tuple[str, str]]:
    """The files of some test cases. Two versions of one have a form feed between them."""
    for case in tomllib.loads(cases.read_text())["case"]:
        if isinstance(case.get("a"), str) and "file" in case:
            yield case["file"], f"{case['a']}\f{case['b']}"
        trees: list[dict[str, Any]] = [value for value in case.values() if isinstance(value, dict)]
        yield from ((path, text) for tree in trees for path, text in tree.items() if isinstance(text, str))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else __doc__)
