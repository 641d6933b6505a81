#!/usr/bin/env python3
"""Checks the files that Canontra finds in each Rust crate against rustc's dependency files.

    rust_modules.py target/release/devtools WORKSPACE [CARGO ARGUMENT...]

Runs `cargo check` in the workspace, with arguments such as `--all-targets`.
For each target, rustc's side is the workspace's files in its
dependency file. Canontra's is the files that it counts in the crate and that the root's imports lead to, and
those that they embed. Canontra evaluates no `cfg`, so it should find every file that rustc read, and may find more:
those of other platforms and features. Both shares are printed, and only the first can fail the check.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

LEAST_AGREEMENT = 0.99


def compiled(root: Path, arguments: list[str]) -> dict[str, set[str]]:
    """By crate root: the files that rustc read, in all of its builds."""
    command = ["cargo", "check", "--quiet", "--message-format=json", *arguments]
    output = subprocess.run(command, cwd=root, check=True, stdout=subprocess.PIPE, text=True).stdout
    crates: dict[str, set[str]] = defaultdict(set)
    for message in map(json.loads, output.splitlines()):
        if message["reason"] != "compiler-artifact":
            continue
        source, artifact = Path(message["target"]["src_path"]).resolve(), Path(message["filenames"][0])
        if not source.is_relative_to(root):
            continue
        is_script = "custom-build" in message["target"]["kind"]
        pattern = "*.d" if is_script else f"{artifact.stem.removeprefix('lib')}.d"
        for listing in artifact.parent.glob(pattern):
            crates[source.relative_to(root).as_posix()] |= listed_files(root, listing)
    return crates


def listed_files(root: Path, listing: Path) -> set[str]:
    """The files of a dependency file's first rule, less those outside the root and build output."""
    names = re.split(r"(?<!\\) ", listing.read_text().splitlines()[0].partition(": ")[2])
    paths = ((root / name.replace("\\ ", " ")).resolve() for name in names)
    inside = (path.relative_to(root) for path in paths if path.is_relative_to(root))
    return {path.as_posix() for path in inside if path.parts[0] != "target"}


def found(devtools: Path, root: Path) -> dict[str, set[str]]:
    """By crate root: Canontra's files. A source file that only stands in the crate's folder does not count."""

    def ask(command: str) -> dict[str, list[str]]:
        answer: dict[str, list[str]] = json.loads(subprocess.check_output([devtools, command, root]))
        return answer

    imports, crates = ask("imports"), {}
    for crate, files in ask("crates").items():
        members, reached, pending = set(files), {crate}, [crate]
        while pending:
            new = members.intersection(imports.get(pending.pop(), [])) - reached
            reached |= new
            pending.extend(new)
        crates[crate] = reached | {path for path in members if not path.endswith(".rs")}
    return crates


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("devtools", type=Path)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("cargo", nargs=argparse.REMAINDER, help="more arguments for cargo check")
    options = parser.parse_args()
    root = options.workspace.resolve()
    theirs, ours = compiled(root, options.cargo), found(options.devtools.resolve(), root)
    expected = {(crate, path) for crate, files in theirs.items() for path in files}
    actual = {(crate, path) for crate in theirs for path in ours.get(crate, set())}
    for label, pairs in (("missed", expected - actual), ("extra", actual - expected)):
        for crate, path in sorted(pairs):
            print(f"{label}: {path} in {crate}")
    shared = len(expected & actual)
    print(
        f"{len(theirs)} crates: found {shared} of rustc's {len(expected)} files; rustc read {shared} of {len(actual)}"
    )
    return 0 if expected and shared >= LEAST_AGREEMENT * len(expected) else 1


if __name__ == "__main__":
    sys.exit(main())
