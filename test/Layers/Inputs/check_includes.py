"""Prints each line of the C++ sources that goes against the project's layers."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each layer, and those right below it. A file belongs to the innermost layer that
# holds it, and may include its own layer and all that lie below.
BELOW = {
    "include": [],
    "lib/Core/Support": ["include"],
    "lib/Core/Index": ["lib/Core/Support"],
    "lib/Core/Scalar": ["lib/Core/Index"],
    "lib/Core/Plan": ["lib/Core/Scalar"],
    "lib/Core/File": ["lib/Core/Plan"],
    "lib/Runtime/Execution": ["lib/Core/File"],
    "lib/Runtime/Cpu/Schedule": ["lib/Runtime/Execution"],
    "lib/Runtime/Cpu/Isa": ["lib/Runtime/Cpu/Schedule"],
    "lib/Runtime/Cpu/Launch": ["lib/Runtime/Cpu/Isa"],
    "lib/Runtime/Cpu/X86": ["lib/Runtime/Cpu/Isa"],
    "lib/Runtime/Cpu": ["lib/Runtime/Cpu/Launch"],
    "lib/Runtime/Vulkan": ["lib/Runtime/Execution"],
    "lib/Runtime/Explanation": ["lib/Runtime/Execution"],
    "lib/Runtime/Api": [
        "lib/Runtime/Cpu",
        "lib/Runtime/Vulkan",
        "lib/Runtime/Explanation",
    ],
    "dialects/Graph": ["lib/Core/Plan"],
    "dialects/Kernel": ["dialects/Graph"],
    "passes/Expand": ["dialects/Kernel"],
    "passes/Analysis": ["passes/Expand"],
    "passes/Rewrite": ["passes/Analysis"],
    "passes/Decompose": ["passes/Rewrite"],
    "passes": ["passes/Decompose"],
    "lib/Compiler/Reference": ["dialects/Graph"],
    "lib/Compiler": ["passes", "lib/Compiler/Reference", "lib/Runtime/Api"],
    "tools": ["lib/Compiler"],
}
ROOTS = ["include", "lib", "dialects", "passes", "tools"]
FREE_OF_MLIR = ("lib/Core", "lib/Runtime")
X86 = "lib/Runtime/Cpu/X86"
INCLUDE = re.compile(r'#include ["<](.*)[">]')
NAMES_X86 = re.compile(r"\bXbyak::|<xbyak/|intrin\.h>|<cpuid\.h>|\b_mm\d*_[a-z]")


def layer_of(path: Path) -> str | None:
    return next((str(up) for up in path.parents if str(up) in BELOW), None)


def reachable(layer: str) -> set[str]:
    return {layer}.union(*map(reachable, BELOW[layer]))


def find_faults(project: Path, path: Path) -> Iterator[str]:
    layer = layer_of(path)
    if layer is None:
        yield f"{path}: is in no layer"
        return
    for number, line in enumerate((project / path).read_text().splitlines(), 1):
        where = f"{path}:{number}"
        if layer != X86 and NAMES_X86.search(line):
            yield f"{where}: names x86 outside {X86}"
        if not (include := INCLUDE.match(line)):
            continue
        name = include[1]
        if name.startswith(("mlir/", "llvm/")) and layer.startswith(FREE_OF_MLIR):
            yield f"{where}: {layer} includes MLIR or LLVM"
        for header in (Path(root, name) for root in ROOTS):
            if (project / header).exists() and layer_of(header) not in reachable(layer):
                yield f"{where}: {layer} includes {header}, which is not below it"


def main() -> None:
    project = Path(sys.argv[1])
    faults = [
        fault
        for root in ROOTS
        for path in sorted((project / root).rglob("*"))
        if path.suffix in (".h", ".cpp")
        for fault in find_faults(project, path.relative_to(project))
    ]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
