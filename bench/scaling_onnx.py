"""Measures how the time to import and compile ONNX grows with the number of nodes,
and how long it takes to refuse a model that is past the limits."""

import gc
import resource
import time
from collections.abc import Callable

import onnx

import postfuse
from postfuse.onnx import ModelError, translate

# As exporters write a layer: with a shape that is computed from its input.
LAYER = """
a{0} = MatMul(x{0}, w)
s{0} = Shape(a{0})
r{0} = Reshape(a{0}, s{0})
x{1} = Relu(r{0})
"""
CHAIN = "x{1} = Sin(x{0})\n"
# Unrolled, it reaches the limit on nodes, or on ops if its step becomes many.
ENDLESS_LOOP = """
<ir_version: 10, opset_import: ["": 21]>
model (float[4] x) => (float[4] y) <int64 count = {{1000000000}}, int64[1] k = {{4}}> {{
  y = Loop(count, "", x) <body = step (int64 i, bool c, float[4] state)
    => (bool c, float[4] next) {{ {0} }}>
}}
"""


def make_model(pattern: str, nodes: int) -> onnx.ModelProto:
    repeats = nodes // pattern.count("=")
    body = "".join(pattern.format(at, at + 1) for at in range(repeats))
    return onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 21]>'
        f"model (float[n, 8] x0, float[8, 8] w) => (float[n, 8] x{repeats}) {{{body}}}"
    )


def seconds(job: Callable[[onnx.ModelProto], object], model: onnx.ModelProto) -> float:
    gc.collect()
    start = time.process_time()
    job(model)
    return time.process_time() - start


def refuse(model: onnx.ModelProto) -> None:
    try:
        translate(model)
    except ModelError as error:
        print(error)
    else:
        raise SystemExit("expected the model to be past a limit")


def main() -> None:
    for step in "next = Neg(state)", "next, at = TopK(state, k)":
        taken = seconds(refuse, onnx.parser.parse_model(ENDLESS_LOOP.format(step)))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        print(f"Refused after {taken:.1f} s, in at most {peak} MiB\n")
    postfuse.compile(make_model(LAYER, 4))  # This loads the compiler.
    print("| Graph | Job | 1,000 nodes | 10,000 nodes | Ratio |")
    print("| --- | --- | --- | --- | --- |")
    for graph, pattern in ("One chain", CHAIN), ("Layers of 4 nodes", LAYER):
        for job in translate, postfuse.compile:
            few, many = (seconds(job, make_model(pattern, n)) for n in (1000, 10_000))
            times = f"{few:.2f} s | {many:.2f} s | {many / few:.1f}"
            print(f"| {graph} | `{job.__name__}` | {times} |")


if __name__ == "__main__":
    main()
