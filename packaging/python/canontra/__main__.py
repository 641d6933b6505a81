"""Runs the program that this wheel installed."""

import os
import subprocess
import sys
from importlib import metadata


def main() -> None:
    names = {"canontra", "canontra.exe"}
    program = next(str(file.locate()) for file in metadata.files("canontra") or [] if file.name in names)
    if sys.platform == "win32":
        sys.exit(subprocess.call([program, *sys.argv[1:]]))
    os.execv(program, ["canontra", *sys.argv[1:]])


if __name__ == "__main__":
    main()
