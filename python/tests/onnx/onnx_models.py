"""Small models, written in ONNX's text syntax, and what to compare them with."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator

import postfuse

random = np.random.default_rng(7)


def normal(*shape, scale=1.0):
    return (random.standard_normal(shape) * scale).astype(np.float32)


def integers(low, high, *shape, dtype=np.int64):
    return random.integers(low, high, shape).astype(dtype)


def make(signature, body, opset=21, functions="", **constants):
    """A model whose initializers are `constants`; Python's floats become f32."""
    imports = f'"" : {opset}, "com.microsoft" : 1, "local" : 1'
    model = onnx.parser.parse_model(
        f"<ir_version: 10, opset_import: [{imports}]>\n"
        f"model {signature} {{\n{body}\n}}\n{functions}"
    )
    for name, value in constants.items():
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    return model


def reference(model, feeds):
    with np.errstate(all="ignore"):
        return ReferenceEvaluator(model).run(None, feeds)


def runtime(model, feeds):
    ort = pytest.importorskip("onnxruntime")
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    return ort.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def check(model, *calls, oracle=reference, tolerance=2e-5):
    """Compiles `model` once, compares each call's results, and returns it."""
    compiled = postfuse.compile(model)
    for feeds in calls:
        results = compiled.run([feeds[info.name] for info in compiled.inputs])
        for found, expected in zip(results, oracle(model, feeds), strict=True):
            if found.dtype.kind == "f":
                np.testing.assert_allclose(
                    found, expected, tolerance, tolerance, strict=True
                )
            else:
                np.testing.assert_array_equal(found, expected, strict=True)
    return compiled
