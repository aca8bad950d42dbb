"""Absurd models are refused quickly, and the cost of others grows as they do."""

import gc
import os
import resource
import sys
from itertools import count, pairwise
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx_models import make, normal

import postfuse
from postfuse import Error
from postfuse.onnx import ModelError, graph, importer, translate, wire
from postfuse.onnx.model import MAX_VARIANTS

VECTOR = "(float[4] x) => (float[] y)"


def loop(body, times, signature=VECTOR, **constants):
    """Runs `body`, which makes `next` from `state`."""
    ports = "(int64 i, bool c, float[] state) => (bool c, float[] next)"
    node = f'y = Loop(count, "", x) <body = step {ports} {{ {body} }}>'
    return make(signature, node, count=times, **constants)


def nest(depth, nodes=1):
    """`If`s inside each other, around a chain of `nodes` negations."""
    model = make(VECTOR, "y = Neg(x)", c=True)
    body, name = model.graph, "y"
    del body.node[:]
    for _ in range(depth):
        node = body.node.add(op_type="If", input=["c"], output=[name])
        body = node.attribute.add(name="then_branch", type="GRAPH").g
        name = body.output.add(name=name + "'").name
    names = ["x", *map(str, range(nodes - 1)), name]
    for operand, result in pairwise(names):
        body.node.add(op_type="Neg", input=[operand], output=[result])
    return model


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = Tile(x, huge)", r"at most 2\^56 elements"),
        ("y = Pad(x, pads)", r"at most 2\^56 elements"),
        ("y = Reshape(x, long)", "at most 1024 numbers in input 1, got 50000"),
        (f"y = Transpose<perm = {[0] * 2000}>(x)", "at most 1024 numbers in the attr"),
    ],
    ids=["tile", "pad", "input", "attribute"],
)
def test_huge_extents_and_lists(body, message):
    constants = {"huge": [1 << 61], "pads": [1 << 62] * 2, "long": [1 << 62] * 50_000}
    with pytest.raises(ModelError, match=message):
        translate(make(VECTOR, body, **constants))


@pytest.mark.parametrize(
    ("extents", "message"),
    [
        ([1 << 62] * 50_000, "50000 axes, where the limit is 12"),
        ([1 << 40] * 2, r"at most 2\^56 elements"),
        ([1 << 40], "expected 4398046511104 bytes"),
        ([-4], "no negative extent"),
    ],
)
def test_weights_with_absurd_extents(extents, message):
    model = make(VECTOR, "y = Add(x, w)", w=normal(4))
    model.graph.initializer[0].dims[:] = extents
    with pytest.raises(Error, match=message):
        translate(model)


def test_nesting():
    assert postfuse.compile(nest(30))([1, 2, 3, 4]).tolist() == [-1, -2, -3, -4]
    for depth in 40, 500:
        with pytest.raises(ModelError, match="expected an ONNX model"):
            translate(nest(depth))


def test_a_download_that_ends_in_zeros(tmp_path):
    (tmp_path / "m.onnx").write_bytes(b"\x08\x0a")
    os.truncate(tmp_path / "m.onnx", 1 << 30)
    with pytest.raises(ModelError, match="the field at byte 2 has no number"):
        postfuse.compile(tmp_path / "m.onnx")


@pytest.mark.parametrize(
    ("module", "limit", "source", "message"),
    [
        (wire, "_MAX_FIELDS", b"\x08" * 5000, "more than 1000 fields"),
        (
            importer,
            "_MAX_INLINED_NODES",
            loop("next = Neg(state)", 1 << 60),
            "1000 inl",
        ),
        (importer, "_MAX_INLINED_NODES", nest(20, 100), "1000 inlined nodes"),
        (graph, "MAX_OPS", loop("next = LogSoftmax(state)", 99), "1000 ops"),
    ],
    ids=["fields", "iterations", "nested", "ops"],
)
def test_work_is_bounded(monkeypatch, module, limit, source, message):
    """The real limits take seconds to reach."""
    monkeypatch.setattr(module, limit, 1000)
    monkeypatch.setattr("postfuse.onnx.translation._MAX_UNROLLED", 0)
    with pytest.raises(ModelError, match=message):
        translate(source)


def test_weights_in_a_body_are_held_once():
    model = loop(
        "w = Constant<value = float[1] {0}>()\nnext = MatMul(state, w)",
        9,
        "(float[128] x) => (float[] y)",
    )
    weights = model.graph.node[0].attribute[0].g.node[0].attribute[0].t
    weights.CopyFrom(onnx.numpy_helper.from_array(normal(128, 128)))
    assert len(translate(model).resources) == 1


def test_small_external_tensors_hold_no_descriptors(tmp_path):
    constants = {f"w{at}": normal(4) for at in range(100)}
    model = make(VECTOR, f"y = Sum(x, {', '.join(constants)})", **constants)
    path = tmp_path / "m.onnx"
    apart = {"all_tensors_to_one_file": False, "size_threshold": 0}
    onnx.save(model, path, save_as_external_data=True, **apart)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "n"
    path.write_bytes(model.SerializeToString())
    before = len(os.listdir("/proc/self/fd"))
    compiled = postfuse.compile(path)
    assert len(os.listdir("/proc/self/fd")) <= before
    np.testing.assert_allclose(compiled([0] * 4), sum(constants.values()), 1e-5)


def test_import_is_linear():
    """This counts Python's calls, which a busy machine does not change."""

    def calls(layers):
        body = "".join(
            f"""a{at} = MatMul(x{at}, w)
            s{at} = Shape(a{at})
            r{at} = Reshape(a{at}, s{at})
            x{at + 1} = Relu(r{at})
            """
            for at in range(layers)
        )
        model = make(f"(float[n, 8] x0) => (float[] x{layers})", body, w=normal(8, 8))
        counter = count()
        sys.setprofile(lambda *_: next(counter))
        try:
            translate(model)
        finally:
            sys.setprofile(None)
        return next(counter)

    assert calls(500) < 10.5 * calls(50)


def resident_bytes():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="ASan keeps what is freed")
@pytest.mark.parametrize(("extents", "shapes"), [("n, 8", 1000), ("", 200)])
def test_memory_is_flat_over_many_shapes(extents, shapes):
    """With no rank, each shape is a module of its own."""
    body = "a = MatMul(x, w)\ny = Softmax<axis = 0>(a)"
    model = make(f"(float[{extents}] x) => (float[] y)", body, w=normal(8, 8))
    compiled, x = postfuse.compile(model, threads=1), normal(2 * shapes, 8)
    for rows in range(shapes, shapes + 4 * MAX_VARIANTS):
        compiled(x[:rows])
    before = resident_bytes()
    for rows in range(shapes):
        compiled(x[:rows])
    assert resident_bytes() - before < 4 << 20
