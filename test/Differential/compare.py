#!/usr/bin/env python3
"""Runs random graphs, compiled and on the reference, and compares the results.

A graph depends only on its seed. One that fails is cut down to its first tensor
that is wrong, and printed. Arguments after `--` go to the compiled run:

    compare.py --runner=build/bin/postfuse-run --count=1000 -- --isa=avx2
"""

import argparse
import math
import subprocess
import sys
import tempfile
from pathlib import Path

from elements import is_float, read_npy, write_npy
from graph import render
from ops import generate

# Loose beside the errors in docs/numerics.md, which have tests of their own.
RELATIVE_ERROR = 1e-4
ABSOLUTE_ERROR = 1e-6
TIMEOUT_SECONDS = 60


def agree(tensor, got, expected):
    element = tensor.element
    if got == expected or not is_float(element):
        return got == expected
    left, right = element.decode(got), element.decode(expected)
    if math.isnan(left) or math.isnan(right):
        return math.isnan(left) and math.isnan(right)
    return tensor.approximate and (
        abs(got - expected) == 1
        or math.isclose(left, right, rel_tol=RELATIVE_ERROR, abs_tol=ABSOLUTE_ERROR)
    )


def describe_difference(tensor, got, expected):
    if got[0] != tensor.shape or expected[0] != tensor.shape:
        return f"has the shapes {got[0]} and {expected[0]}, not {tensor.shape}"
    pairs = list(zip(got[1], expected[1], strict=True))
    wrong = [index for index, pair in enumerate(pairs) if not agree(tensor, *pair)]
    if not wrong:
        return None
    left, right = map(tensor.element.decode, pairs[wrong[0]])
    return (
        f"differs at {len(wrong)} of {len(pairs)} elements; "
        f"at {wrong[0]} it is {left}, and the reference has {right}"
    )


class RunError(Exception):
    pass


def run(command, results, stem):
    """The shape and the values of each result."""
    paths = [Path(f"{stem}{index}.npy") for index in range(len(results))]
    command = [*command, *(f"--output={path}" for path in paths)]
    try:
        process = subprocess.run(
            command,
            check=False,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise RunError(f"the {stem.name} run did not end") from None
    if process.returncode:
        status = f"the {stem.name} run exited with {process.returncode}"
        raise RunError(f"{status}: {process.stderr.strip()}")
    return [
        read_npy(path, tensor.element)
        for path, tensor in zip(paths, results, strict=True)
    ]


def find_fault(options, folder, tensors, results):
    """What is wrong, with the graph, whose files stay in `folder`; or None."""
    text, arguments = render(tensors, results)
    (folder / "graph.mlir").write_text(text)
    command = [options.runner, folder / "graph.mlir"]
    for index, argument in enumerate(arguments):
        path = folder / f"input{index}.npy"
        write_npy(path, argument.element, argument.shape, argument.values)
        command.append(f"--input={path}")
    try:
        expected = run([*command, "--target=reference"], results, folder / "reference")
        got = run([*command, *options.flags], results, folder / "compiled")
    except RunError as error:
        return f"{error}\n{text}"
    for tensor, *arrays in zip(results, got, expected, strict=True):
        if difference := describe_difference(tensor, *arrays):
            return f"{tensor.name} {difference}\n{text}"
    return None


def check(options, folder, seed):
    """The smallest fault that is found in the graph of `seed`, or None."""
    tensors, results = generate(seed)
    if not find_fault(options, folder, tensors, results):
        return None
    for tensor in tensors:
        if tensor.operands and (
            fault := find_fault(options, folder, tensors, [tensor])
        ):
            return fault
    return find_fault(options, folder, tensors, results) or "failed only once"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--runner", default="postfuse-run", help="the program to test")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1, help="the number of graphs")
    parser.add_argument("--keep", type=Path, help="a folder for the last graph's files")
    parser.add_argument("flags", nargs="*", help="flags for the compiled run")
    options = parser.parse_args()

    failures = 0
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        for seed in range(options.seed, options.seed + options.count):
            if fault := check(options, folder, seed):
                failures += 1
                print(f"seed {seed}: {fault}", flush=True)
    print(f"{options.count - failures} of {options.count} graphs agree")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
