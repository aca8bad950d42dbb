"""Small models, written in ONNX's text syntax, and what to compare them with."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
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


def single(op, inputs, outputs=1, opset=21, result=np.float32, **attributes):
    """A model of one node, and the feeds that give it `inputs`; None is left out."""

    def port(name, dtype, shape):
        code = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return helper.make_tensor_value_info(name, code, shape)

    feeds = {f"x{at}": np.asarray(x) for at, x in enumerate(inputs) if x is not None}
    names = ["" if x is None else f"x{at}" for at, x in enumerate(inputs)]
    domain, _, op_type = op.rpartition(".")
    results = [f"y{at}" for at in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(op_type, names, results, domain=domain, **attributes)],
        "model",
        [port(name, x.dtype, x.shape) for name, x in feeds.items()],
        [port(name, result, None) for name in results],
    )
    imports = [helper.make_opsetid(*x) for x in {domain: 1, "": opset}.items()]
    return helper.make_model(graph, opset_imports=imports, ir_version=10), feeds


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
