"""Model files, external data, and models that are malformed or unsupported."""

import contextlib
import os
import random
import tracemalloc

import numpy as np
import onnx
import pytest
from onnx import helper
from onnx_models import make, normal

import postfuse
from postfuse import Error
from postfuse._cli import main
from postfuse.onnx import ModelError, UnsupportedError, backend, translate

VECTOR = "(float[4] x) => (float[4] y)"


def layer(width=128):
    weights = normal(width, width)
    signature = f"(float[n, {width}] x) => (float[n, {width}] y)"
    return make(signature, "y = MatMul(x, w)", w=weights), weights


def check_layer(source, weights):
    found = postfuse.compile(source)(np.eye(len(weights), dtype=np.float32))
    np.testing.assert_array_equal(found, weights)


def test_weights_are_not_copied(tmp_path):
    model, weights = layer(1024)
    onnx.save(model, tmp_path / "modèle 1.onnx")
    tracemalloc.start()
    translation = translate(tmp_path / "modèle 1.onnx")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < weights.nbytes / 16
    assert [x.tobytes() for x in translation.resources.values()] == [weights.tobytes()]


def test_weights_may_be_numbers_or_in_a_constant_node():
    model, weights = layer()
    del model.graph.initializer[:]
    for raw in False, True:
        values = weights.tobytes() if raw else weights.ravel()
        tensor = helper.make_tensor(
            "", onnx.TensorProto.FLOAT, weights.shape, values, raw
        )
        model.graph.node.insert(
            0, helper.make_node("Constant", [], ["w"], value=tensor)
        )
        check_layer(model.SerializeToString(), weights)
        del model.graph.node[0]


def save_with_external_data(folder, **place):
    model, weights = layer()
    (tensor,) = model.graph.initializer
    (folder / "inner/data").mkdir(parents=True)
    for path in "outside.bin", "inner/data/w.bin":
        (folder / path).write_bytes(b"odd" + tensor.raw_data)
    (folder / "inner/link.bin").symlink_to(folder / "outside.bin")
    (folder / "inner/up").symlink_to(folder)
    os.mkfifo(folder / "inner/pipe")
    tensor.ClearField("raw_data")
    tensor.data_location = onnx.TensorProto.EXTERNAL
    for key, value in ({"location": "data/w.bin", "offset": 3} | place).items():
        tensor.external_data.add(key=key, value=str(value).format(folder))
    (folder / "inner/model.onnx").write_bytes(model.SerializeToString())
    return folder / "inner/model.onnx", weights


def test_external_data(tmp_path):
    path, weights = save_with_external_data(tmp_path)
    check_layer(path, weights)
    with pytest.raises(ModelError, match="expected the model's path"):
        postfuse.compile(path.read_bytes())


@pytest.mark.parametrize("size", [4, 8192])
@pytest.mark.parametrize("location, value", [("DEFAULT", 2), ("EXTERNAL", 1)])
def test_data_location_decides(tmp_path, size, location, value):
    signature = f"(float[{size}] x) => (float[{size}] y)"
    model = make(signature, "y = Add(x, w)", w=np.full(size, 2.0))
    (tensor,) = model.graph.initializer
    tensor.external_data.add(key="location", value="w.bin")
    tensor.data_location = onnx.TensorProto.DataLocation.Value(location)
    np.ones(size, np.float32).tofile(tmp_path / "w.bin")
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    y = postfuse.compile(tmp_path / "model.onnx")(np.zeros(size, np.float32))
    assert y.tolist() == [value] * size


def test_model_and_data_may_both_link_into_one_folder(tmp_path):
    path, weights = save_with_external_data(tmp_path, location="w.bin")
    blob = (path.parent / "data/w.bin").rename(path.parent / "blob")
    snapshot = tmp_path / "snapshot"
    snapshot.mkdir()
    (snapshot / "model.onnx").symlink_to(path)
    (snapshot / "w.bin").symlink_to(blob)
    check_layer(snapshot / "model.onnx", weights)

    (snapshot / "w.bin").unlink()
    (snapshot / "w.bin").symlink_to(tmp_path / "outside.bin")
    with pytest.raises(ModelError, match="inside the model's folder"):
        postfuse.compile(snapshot / "model.onnx")


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ({"location": "../outside.bin"}, "inside the model's folder"),
        ({"location": "{}/outside.bin"}, "inside the model's folder"),
        ({"location": "link.bin"}, "inside the model's folder"),
        ({"location": "up/outside.bin"}, "inside the model's folder"),
        ({"location": "missing.bin"}, "cannot read .*missing.bin"),
        ({"location": "pipe"}, "expected a regular file"),
        ({"location": "data"}, "expected a regular file"),
        ({"offset": 4}, "within the 65539 bytes"),
        ({"offset": -1}, "within the 65539 bytes"),
        ({"offset": "three"}, "expected an offset"),
        ({"length": 8}, "expected 65536 bytes .* got 8"),
    ],
)
def test_misplaced_external_data(tmp_path, place, message):
    with pytest.raises(ModelError, match=f"tensor 'w': .*{message}"):
        postfuse.compile(save_with_external_data(tmp_path, **place)[0])


def test_refusal_fits_a_screen():
    body = "\n".join(f"x{at + 1} = Unheard{at % 40}(x{at})" for at in range(400))
    with pytest.raises(UnsupportedError) as caught:
        postfuse.compile(make("(float[2] x0) => (float[2] x400)", body))
    lines = str(caught.value).splitlines()
    assert lines[1] == "  Unheard0: 'x1', 'x41', 'x81' and 7 more"
    assert lines[-1] == "  and 24 more kinds"


def test_all_that_is_unsupported_is_in_one_error():
    model = make(
        "(float[1, 1, 4] x, double[4] d) => (float[] y, double[4] e)",
        """
        [noise] a = RandomNormalLike(x)
        [again] b = RandomNormalLike(a)
        [warp] c = DeformConv(b, w, w)
        [odd] f = Relu<leak = 1>(x)
        [mine] y = local.Mystery(c, f)
        [unused] g = Det(x)
        e = Neg(d)
        """,
        w=normal(1, 1, 2),
    )
    with pytest.raises(UnsupportedError) as error:
        postfuse.compile(model)
    assert sorted(str(error.value).splitlines()[1:]) == [
        "  DeformConv: 'warp'",
        "  RandomNormalLike: 'noise', 'again'",
        "  Relu with the attribute 'leak': 'odd'",
        "  inputs with elements of type double: 'd'",
        "  local.Mystery: 'mine'",
    ]
    assert not backend.is_compatible(model)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = Add(x, nowhere)", "Add 'y': .* to define 'nowhere'"),
        ("y = Add(x)", "expected a tensor as input 1"),
        ("y = Add(x, three)", r"the shapes \[4\] and \[3\] to agree"),
        ("y = Add(x, index)", "one element type, got float32 and int64"),
        ("y = Add(x, z)\nz = Neg(y)", "expected no cycle"),
        ("y = Neg(x)\ny = Abs(x)", "one node to define 'y'"),
        ("y = Softmax<axis = 1>(x)", "an axis from -1 to 0, got 1"),
        ("y = Softmax<axis = 0.0>(x)", "int for the attribute 'axis', got float"),
        ("y = Reshape(x, index)", r"the sizes of \[4\] and \[7\]"),
        ("y = Gather(x, index)", "indices from -4 to 3, got 7"),
        ("y = Cast<to = 99>(x)", "an element type, got the code 99"),
        ("y = IsNaN(x)", "'y' to be of float32 as declared, got bool"),
        ('y = Einsum<equation = "ab->a">(x)', r"operands of ranks \[1\]"),
        ("y = ConstantOfShape(huge)", r"at most 2\^56 elements"),
        ("y = local.Forever(x)", "nest at most 64 deep"),
    ],
)
def test_malformed_model(body, message):
    forever = """<domain: "local", opset_import: ["local" : 1]>
        Forever(x) => (y) { y = local.Forever(x) }"""
    constants = {"three": normal(3), "index": [7], "huge": [1 << 40] * 2}
    with pytest.raises(ModelError, match=message):
        postfuse.compile(make(VECTOR, body, functions=forever, **constants))


def test_damaged_files_give_errors():
    model = make(
        "(float[n, 80] x) => (float[m, 8] y)",
        """a = Gemm<alpha = 2.0>(x, w)
        b = Reshape(a, to)
        y = Softmax<axis = 1>(b)""",
        w=normal(80, 80),
        to=[-1, 8],
    )
    data, generator = model.SerializeToString(), random.Random(1)
    for length in 0, 1, 50, len(data) // 2:
        with pytest.raises(ModelError, match="expected an ONNX model"):
            translate(data[:length])
    for _ in range(1000):
        damaged = bytearray(data)
        damaged[generator.randrange(-200, 200)] = generator.randrange(256)
        with contextlib.suppress(Error):
            assert "func.func" in translate(bytes(damaged)).text


def difference(left, right, result="y", extent=None):
    """`left - right`, of one element or of a dynamic number named `extent`."""
    model = make("(float[1] a, float[1] b) => (float[1] y)", "y = Sub(a, b)")
    graph, (node,) = model.graph, model.graph.node
    node.name, node.input[:], node.output[0] = left, [left, right], result
    for port, name in zip(
        [*graph.input, *graph.output], [left, right, result], strict=True
    ):
        port.name = name
        if extent:
            port.type.tensor_type.shape.dim[0].dim_param = extent
    return model


@pytest.mark.parametrize("is_dynamic", [False, True])
@pytest.mark.parametrize(
    ("name", "twin"),
    [
        ('é") }\n%0 = {0} \\', "<script>&amp;'</script>"),
        ('"', "\\22"),
        ("\n", "\\0A"),
        ("名前", "??"),
        ("an argument 7", "self"),
    ],
)
def test_names_stay_text(tmp_path, name, twin, is_dynamic):
    compiled = postfuse.compile(difference(name, twin, name * 2, is_dynamic and name))
    compiled.save(tmp_path / "m.pfm")
    for model in compiled, postfuse.load(tmp_path / "m.pfm"):
        names = [info.name for info in model.inputs + model.outputs]
        assert names == [name, twin, name * 2]
        assert model(**{twin: [1], name: [3]}).tolist() == [2]
        with pytest.raises(Error, match=r"expected|do not fit"):
            model([1, 2], [1, 2, 3])


@pytest.mark.parametrize("name", [b"a\0b", b"a\xffb"])
def test_a_name_that_is_not_text_is_refused(name):
    data = difference("odd", "b").SerializeToString().replace(b"odd", name)
    with pytest.raises(ModelError, match="expected a name in UTF-8 with no NUL"):
        postfuse.compile(data)


def test_backend_runs_a_node():
    x = normal(2, 3)
    outputs = backend.run_node(helper.make_node("Transpose", ["x"], ["y"]), [x])
    np.testing.assert_array_equal(outputs.y, x.T)
    assert backend.supports_device("CPU")
    assert not backend.supports_device("CUDA")


def test_a_shape_on_the_command_line_reaches_extents_of_its_names(tmp_path, capsys):
    model = make("(float[b, n] x, float[n] v) => (float[b, n] y)", "y = Add(x, v)")
    onnx.save(model, tmp_path / "add.onnx")
    assert main(["run", str(tmp_path / "add.onnx"), "--shape", "2x5"]) == 0
    assert capsys.readouterr().out.startswith("y: float32[2, 5]")
