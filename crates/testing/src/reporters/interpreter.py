"""Prints what `canontra test` needs to know of this interpreter."""

import json
import os
import sys
import sysconfig

standard = sysconfig.get_path("stdlib")
known = {
    os.path.dirname(__file__),
    standard,
    os.path.join(standard, "lib-dynload"),
    sys.base_prefix,
}
known = {os.path.realpath(folder) for folder in known}
folders = [folder for folder in map(os.path.realpath, sys.path) if folder not in known]
print(json.dumps({"version": sys.version, "prefix": sys.prefix, "folders": folders}))
