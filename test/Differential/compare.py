#!/usr/bin/env python3
"""Compares the reference on random graphs with each other route to their results.

    passes      the reference after each pass, up to fusion
    interfaces  the ranges and shapes that upstream's interfaces give
    x86         each instruction set; in place, and from two threads at once
    vulkan      the same on the first device, or that of VK_ICD_FILENAMES
    linalg      --postfuse-to-linalg, compiled by upstream

A graph depends only on its seed. One that fails is cut down and printed.

    compare.py --driver=build/bin/postfuse-differential --count=1000 passes x86
"""

import argparse
import contextlib
import json
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

from elements import from_bytes, to_bytes, write_npy
from generator import generate
from graph import needed_by, render
from sizes import SIZES

ROUTES = ["passes", "interfaces", "x86", "vulkan", "linalg"]
# These hold a tensor's whole span in memory of their own.
DENSE_ROUTES = {"vulkan", "linalg"}
# Faults.h describes them. Only x86 has more than the first.
FAULTS = [
    "addition",
    "window",
    "loop",
    "update",
    "scan",
    "scatter",
    "sort",
    "tiles",
    "border",
]
TIMEOUT_SECONDS = 120
# LLVM's optimizer shows where a lowering relies on poison, but it is slow.
SEEDS_PER_OPTIMIZED = 7
# Only without guard pages do a call's temporaries share memory, as they do in use.
GUARDS = ["none", "start", "end"]


class Driver:
    """A postfuse-differential process, which is replaced if it dies."""

    def __init__(self, program):
        self.program = program
        self.process = None

    def ask(self, request):
        """The outcome, with the last route that was entered."""
        self.process = self.process or subprocess.Popen(
            [self.program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        watchdog = threading.Timer(TIMEOUT_SECONDS, self.process.kill)
        watchdog.start()
        try:
            print(json.dumps(request), file=self.process.stdin, flush=True)
            outcome = {"route": "reference"}
            for line in self.process.stdout:
                outcome |= json.loads(line)
                if "fault" in outcome or "results" in outcome:
                    return outcome
            return outcome | {"fault": f"the driver exited with {self.close()}"}
        finally:
            watchdog.cancel()

    def close(self):
        process, self.process = self.process, None
        if process:
            process.communicate()
        return process and process.returncode


class Trial:
    """The graph of one seed."""

    def __init__(self, driver, seed, options):
        self.driver = driver
        self.tensors, self.results = generate(seed, options.size, options.long_integers)
        self.options = {
            "fold": seed % 2 == 0,
            "optimize": seed % SEEDS_PER_OPTIMIZED == 0,
            "guard": GUARDS[seed % len(GUARDS)],
            "force": options.force_shift_to_linear,
            "plant": options.plant_fault or "",
        }

    def run(self, routes, results=None):
        results = results or self.results
        text, arguments = render(self.tensors, results)
        if any(tensor.is_sparse for tensor in needed_by(self.tensors, results)):
            routes = [route for route in routes if route not in DENSE_ROUTES]
        request = {
            "text": text,
            "routes": routes,
            "arguments": [
                {
                    "type": x.element.core_name,
                    "shape": x.shape,
                    "data": to_bytes(x.element, x.values).hex(),
                }
                for x in arguments
            ],
            "approximate": [index for index, x in enumerate(results) if x.approximate],
        }
        return self.driver.ask(request | self.options)

    def reduce(self, route):
        """Cuts the graph down while it fails on `route`, and gives the fault."""
        routes = [route] if route in ROUTES else []

        def fails(results):
            return "fault" in self.run(routes, results)

        alone = ([tensor] for tensor in self.tensors if tensor.may_be_returned)
        self.results = next(filter(fails, alone), self.results)
        for tensor in reversed(self.tensors):
            is_needed = tensor in needed_by(self.tensors, self.results)
            if not is_needed or not tensor.text or tensor in self.results:
                continue
            # An argument with the same values takes the place of the tensor.
            definition = tensor.text, tensor.operands
            for digits in self.run([], [tensor]).get("results", []):
                tensor.values = from_bytes(tensor.element, bytes.fromhex(digits))
                tensor.text, tensor.operands = None, []
                if not fails(self.results):
                    tensor.text, tensor.operands = definition
        return self.run(routes).get("fault")

    def save(self, folder):
        """Writes the files that postfuse-run takes."""
        folder.mkdir(parents=True, exist_ok=True)
        text, arguments = render(self.tensors, self.results)
        (folder / "graph.mlir").write_text(text)
        for index, x in enumerate(arguments):
            write_npy(folder / f"input{index}.npy", x.element, x.shape, x.values)


def parse_options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("routes", nargs="+", choices=ROUTES)
    add("--driver", default="postfuse-differential", help="the program to test")
    add("--seed", type=int, default=0, help="the first seed")
    add("--count", type=int, default=1, help="the number of graphs")
    add("--size", choices=SIZES, help="the size of every graph; by default, mixed")
    add("--long-integers", action="store_true", help="make most tensors 64 bits wide")
    add("--stop", action="store_true", help="stop at the first graph that fails")
    add("--keep", type=Path, help="a folder for the files of graphs that fail")
    add("--events", action="store_true", help="count the graphs in each rewrite")
    add(
        "--force-shift-to-linear",
        action="store_true",
        help="skip that rewrite's proof, so that there are faults to find",
    )
    add(
        "--plant-fault",
        choices=FAULTS,
        help="make that part wrong, in the plan, the SPIR-V or the linalg",
    )
    return parser.parse_args()


def report(trial, seed, outcome):
    fault = trial.reduce(outcome["route"]) or f"once only, {outcome['fault']}"
    folding = "" if trial.options["fold"] else " with --no-fold"
    print(f"seed {seed}, {outcome['route']}{folding}: {fault}")
    print(render(trial.tensors, trial.results)[0], flush=True)


def main():
    options = parse_options()
    graphs = failures = 0
    events = Counter()
    with contextlib.closing(Driver(options.driver)) as driver:
        for seed in range(options.seed, options.seed + options.count):
            trial = Trial(driver, seed, options)
            graphs += 1
            outcome = trial.run(options.routes)
            events.update(outcome.get("events", []))
            if "fault" not in outcome:
                continue
            failures += 1
            report(trial, seed, outcome)
            if options.keep:
                trial.save(options.keep / str(seed))
            if options.stop:
                break
    for event, count in sorted(events.items()):
        if options.events or "excused" in event:
            print(f"{count:7} {event}")
    print(f"{graphs - failures} of {graphs} graphs agree")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
