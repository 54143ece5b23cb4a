"""Checks that includes point one way, with no circle, and that no folder is crowded."""

import graphlib
import posixpath
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

MOST_MODULES = 12
BASE = ["base", "base/containers", "base/io", "base/rows"]
SKETCH = ["sketch/sets", "sketch/countmin", "sketch/window", "sketch/held", "sketch/pairs"]
# A folder may include those before it in a chain.
CHAINS = [
    [*BASE, "text/scan", "text/format", "text/detect", "text/order", "text/input", "text/read"],
    [*BASE, *SKETCH, "wire", "wire/segment", "wire/export"],
]
# The mathematics knows no file or terminal.
FORBIDDEN = {"sketch": {"base/io/input", "base/io/output", "base/io/replace"}}


def may_include(folder, other):
    if folder.startswith("cms-"):
        return not other.startswith("cms-") or folder.split("/")[0] == other.split("/")[0]
    return folder == other or any(
        folder in chain and other in chain[:chain.index(folder)] for chain in CHAINS)


def folder_of(module):
    return module.rpartition("/")[0]


def read_includes(tools):
    includes = defaultdict(set)
    for path in sorted(tools.rglob("*.[ch]*")):
        if path.suffix not in (".c", ".h", ".cpp"):
            continue
        name = path.relative_to(tools).with_suffix("").as_posix()
        module = name.removeprefix("lib/").removesuffix("_kernel")
        includes[module] |= {
            posixpath.normpath(f"{folder_of(module)}/{header}")
            if (path.parent / f"{header}.h").exists() else header
            for header in re.findall(r'#include "(.*)\.h"', path.read_text())} - {module}
    return includes


def faults(includes):
    for module, headers in includes.items():
        for header in headers:
            if (header not in includes or header in FORBIDDEN.get(module.split("/")[0], ())
                    or not may_include(folder_of(module), folder_of(header))):
                yield f"{module} may not include {header}"
    for folder, count in Counter(map(folder_of, includes)).items():
        if count > MOST_MODULES:
            yield f"{folder} has {count} modules"
    try:
        graphlib.TopologicalSorter(includes).prepare()
    except graphlib.CycleError as error:
        yield "a circle: " + " <- ".join(error.args[1])


sys.exit("\n".join(faults(read_includes(Path(sys.argv[1])))) or 0)
