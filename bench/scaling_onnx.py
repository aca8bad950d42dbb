"""Measures how the time to import and compile ONNX grows with the number of nodes."""

import time
from collections.abc import Callable

import onnx

import postfuse
from postfuse.onnx import translate

# As exporters write a layer: with a shape that is computed from its input.
LAYER = """
a{0} = MatMul(x{0}, w)
s{0} = Shape(a{0})
r{0} = Reshape(a{0}, s{0})
x{1} = Relu(r{0})
"""
CHAIN = "x{1} = Sin(x{0})\n"


def make_model(pattern: str, nodes: int) -> onnx.ModelProto:
    repeats = nodes // pattern.count("=")
    body = "".join(pattern.format(at, at + 1) for at in range(repeats))
    return onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 21]>'
        f"model (float[n, 8] x0, float[8, 8] w) => (float[n, 8] x{repeats}) {{{body}}}"
    )


def seconds(job: Callable[[onnx.ModelProto], object], model: onnx.ModelProto) -> float:
    start = time.process_time()
    job(model)
    return time.process_time() - start


def main() -> None:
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
