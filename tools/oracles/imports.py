#!/usr/bin/env python3
"""Checks Canontra's resolved imports against an ecosystem's own tool.

    imports.py target/release/devtools python|go FOLDER...

Python is compared with `ruff analyze graph`, file by file. Go is compared with `go list`, as edges from
a package, or from its tests, to a package. Canontra does not evaluate build constraints, so only the
files that `go list` builds for this platform are compared. Only edges inside the folder count.

Prints each edge that one side lacks, and exits 1 if either side has less than 99% of the other's.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

LEAST_SHARE = 0.99

Edges = set[tuple[str, str]]
Imports = dict[str, list[str]]


def run(command: list[str], folder: Path, **variables: str) -> str:
    return subprocess.run(
        command,
        cwd=folder,
        env=os.environ | variables,
        check=True,
        stdout=subprocess.PIPE,
        text=True,
    ).stdout


def python_edges(root: Path, ours: Imports) -> tuple[Edges, Edges]:
    """Our edges and ruff's, from the files that both read."""
    # ruff has to be told of namespace packages, or it takes them for roots.
    folders = {file.parent for file in root.glob("src/*/**/*.py")}
    namespaces = [str(each) for each in folders if not (each / "__init__.py").exists()]
    setting = f"namespace-packages={json.dumps(namespaces)}"
    command = ["ruff", "analyze", "graph", "-q", "--config", setting]
    theirs: Imports = json.loads(run(command, root))
    shared = ours.keys() & theirs.keys()

    def edges(imports: Imports) -> Edges:
        return {(file, to) for file in shared for to in imports[file] if to != file}

    return edges(ours), edges(theirs)


def go_packages(module: Path) -> Iterator[dict[str, Any]]:
    fields = "Dir,ImportPath,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles"
    command = ["go", "list", "-e", f"-json={fields},Imports,TestImports,XTestImports"]
    try:
        output = run([*command, "./..."], module, GOPROXY="off", GOTOOLCHAIN="local")
    except subprocess.CalledProcessError:
        print(f"  left out: {module}, which Go cannot load without a download")
        return
    decoder = json.JSONDecoder()
    while output := output.lstrip():
        package, end = decoder.raw_decode(output)
        output = output[end:]
        yield package


def go_edges(root: Path, ours: Imports) -> tuple[Edges, Edges]:
    """Our edges and Go's, from the files that Go builds."""
    modules = [file.parent for file in root.rglob("go.mod")]
    packages = [package for module in modules for package in go_packages(module)]
    folders = {
        package["ImportPath"]: Path(package["Dir"]).relative_to(root).as_posix()
        for package in packages
        if "Dir" in package
    }
    loaded = set(folders.values())
    parts = {
        "": (["GoFiles", "CgoFiles"], ["Imports"]),
        " (tests)": (["TestGoFiles", "XTestGoFiles"], ["TestImports", "XTestImports"]),
    }
    our_edges: Edges = set()
    their_edges: Edges = set()
    for package in packages:
        folder = folders.get(package["ImportPath"], "")
        for part, (file_keys, import_keys) in parts.items():
            files = [file for key in file_keys for file in package.get(key, [])]
            paths = [path for key in import_keys for path in package.get(key, [])]
            found = {to for file in files for to in ours.get(str(PurePosixPath(folder, file)), [])}
            found &= loaded
            wanted = {folders[path] for path in paths if path in folders}
            our_edges |= {(folder + part, to) for to in found - {folder}}
            their_edges |= {(folder + part, to) for to in wanted - {folder}}
    return our_edges, their_edges


def check(devtools: Path, language: str, root: Path) -> bool:
    imports: Imports = json.loads(run([str(devtools), "imports", "."], root))
    ours, theirs = (python_edges if language == "python" else go_edges)(root, imports)
    for side, edges in [("only ours", ours - theirs), ("only theirs", theirs - ours)]:
        for source, target in sorted(edges):
            print(f"  {side}: {source} -> {target}")
    shared = len(ours & theirs)
    print(f"{root.name}: {shared} shared, of {len(theirs)} theirs and {len(ours)} ours")
    return shared > 0 and shared >= LEAST_SHARE * max(len(ours), len(theirs))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("devtools", type=Path)
    parser.add_argument("language", choices=["python", "go"])
    parser.add_argument("folders", type=Path, nargs="+")
    arguments = parser.parse_args()
    results = [
        check(arguments.devtools.resolve(), arguments.language, folder.resolve()) for folder in arguments.folders
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
