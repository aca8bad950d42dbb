"""Measures how compile time and peak memory grow from 1,000 ops to 10,000.

`postfuse-compile` covers all up to the module file, and `postfuse-exec` loading
it, generating machine code and one call. Linear growth is a ratio of 10 at most.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

VALUE = "tensor<8x32xf32>"
WEIGHTS = "tensor<32x32xf32>"
BINARY = f"{VALUE}, {VALUE} -> {VALUE}"

# Each op is applied to the result of the one before.
CHAIN = [
    f"binary mul {{}}, %other : {BINARY}",
    f"eltwise abs {{}} : {VALUE}",
    f"binary sub {{}}, %other : {BINARY}",
    f"eltwise relu {{}} : {VALUE}",
]
LAYER = [f"inner_product {{}}, %weights : {VALUE}, {WEIGHTS} -> {VALUE}", *CHAIN[1:]]


def source(pattern: list[str], ops: int) -> str:
    body = "".join(
        f"  %v{n + 1} = postfuse.{pattern[n % len(pattern)].format(f'%v{n}')}\n"
        for n in range(ops)
    )
    return (
        f"func.func @main(%v0: {VALUE}, %other: {VALUE}, "
        f"%weights: {WEIGHTS} {{postfuse.constant}}) -> {VALUE} {{\n"
        f"{body}  return %v{ops} : {VALUE}\n}}\n"
    )


def measure(*command: str | Path) -> tuple[float, float]:
    """The seconds and the peak MiB of one run."""
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    programs = Path(__file__).parent.parent / "build/bin"
    parser.add_argument("--programs", type=Path, default=programs)
    parser.add_argument("--ops", type=int, nargs=2, default=[1000, 10000])
    parser.add_argument("--runs", type=int, default=3, help="the fastest counts")
    options = parser.parse_args()
    few, many = options.ops

    print(f"| Graph | Program | {few:,} ops | {many:,} ops | Ratios |")
    print("| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        tools: dict[str, Callable[[str], list[str]]] = {
            "postfuse-compile": lambda stem: [f"{stem}.mlir", "-o", f"{stem}.pfm"],
            "postfuse-exec": lambda stem: [f"{stem}.pfm", f"--output={stem}.npy"],
        }
        for graph, pattern in [("One chain", CHAIN), ("Layers of 4 ops", LAYER)]:
            for ops in options.ops:
                Path(f"{folder}/{ops}.mlir").write_text(source(pattern, ops))
            for tool, arguments in tools.items():
                small, large = (
                    min(
                        measure(options.programs / tool, *arguments(f"{folder}/{ops}"))
                        for _ in range(options.runs)
                    )
                    for ops in options.ops
                )
                print(
                    f"| {graph} | `{tool}` | {small[0]:.2f} s, {small[1]:.0f} MiB "
                    f"| {large[0]:.2f} s, {large[1]:.0f} MiB "
                    f"| {large[0] / small[0]:.1f}, {large[1] / small[1]:.1f} |"
                )


if __name__ == "__main__":
    main()
