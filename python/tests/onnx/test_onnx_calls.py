"""Optional inputs, chosen outputs, variants, and models in other processes."""

import copy
import cProfile
import multiprocessing
import pickle
import pstats
import threading
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import onnx
import pytest
from onnx_models import check, make, normal

import postfuse
from postfuse._cli import main
from postfuse.onnx import UnsupportedError
from postfuse.onnx.storage import ModelFile
from postfuse.onnx.translation import Translator


@pytest.mark.parametrize("rows", [2, "n"])
def test_input_with_a_default(rows):
    signature = f"(float[1] t, float[{rows}, 3] x, float[3] b) => (float[] y)"
    proto = make(signature, "q = Div(x, t)\ny = Add(q, b)", t=[2.0], b=np.zeros(3))
    model, x, b = postfuse.compile(proto), normal(2, 3), normal(3)
    assert [info.name for info in model.inputs] == ["x"]
    assert [info.name for info in model.optional_inputs] == ["t", "b"]
    for _ in range(2):
        np.testing.assert_array_equal(model(x), x / 2)
        np.testing.assert_array_equal(model(x, t=[4]), x / 4)
        np.testing.assert_array_equal(model(b=b, x=x, t=[8]), x / 8 + b)
    assert model.compilations == 3
    with pytest.raises(postfuse.Error, match=r"input 't': expected shape \[1\]"):
        model(x, t=b)


def test_initializer_of_an_old_model_is_no_input():
    proto = make("(float[n] x, float t) => (float[n] y)", "y = Div(x, t)", t=2.0)
    proto.ir_version = 3
    assert postfuse.compile(proto).optional_inputs == ()


def test_one_name_for_two_lengths():
    body = "t = Transpose(b)\ny = MatMul(a, t)"
    proto = make("(float[n, k] a, float[n, k] b) => (float[] y)", body)
    calls = [
        {"a": normal(m, 4), "b": normal(n, 4)} for m, n in [(2, 3), (5, 2), (3, 3)]
    ]
    model = check(proto, *calls)
    assert model.compilations == 2
    with pytest.raises(postfuse.Error, match=r"expected axis \d \(\w\) to be"):
        model(normal(2, 4), normal(2, 5))


@pytest.mark.parametrize("rows", [2, "n"])
def test_unsigned_array_is_not_read_as_signed(rows):
    model = postfuse.compile(make(f"(int8[{rows}] x) => (int8[] y)", "y = Abs(x)"))
    with pytest.raises(postfuse.Error, match="expected type int8, got uint8"):
        model(np.uint8([200, 1]))


def three_outputs():
    signature = "(float[n] x) => (float[n] a, float[n] b, int64[1, m] c)"
    return make(signature, "a = Neg(x)\nb = Abs(x)\nc = Unheard(x)")


def test_outputs_by_name():
    model = postfuse.compile(three_outputs(), outputs=["b", "a"])
    b, a = results = model([1, -2])
    assert (b.tolist(), a.tolist()) == ([1, 2], [-1, 2])
    assert results["a"] is a is results[1]
    assert pickle.loads(pickle.dumps(results))["b"].tolist() == [1, 2]
    with pytest.raises(KeyError, match="no output 'c': expected b, a"):
        results["c"]


def test_the_only_output_by_name():
    model = postfuse.compile(three_outputs(), outputs=["b"])
    for results in model.run_named([1, -2]), model.run_named(x=[1, -2]):
        assert {name: y.tolist() for name, y in results.items()} == {"b": [1, 2]}


@pytest.mark.parametrize("has_kind", [False, True])
@pytest.mark.parametrize("rows", ["n", 3], ids=["compiled at once", "at the call"])
def test_an_output_without_a_type(rows, has_kind):
    signature = f"(int32[{rows}, 2] x, int64[a, 1] i) => (float[] y)"
    proto = make(signature, "y = GatherElements<axis = 1>(x, i)")
    proto.graph.output[0].type.tensor_type.ClearField("elem_type")
    if not has_kind:
        proto.graph.output[0].ClearField("type")
    model = postfuse.compile(proto)
    assert model.outputs[0].dtype == np.int32
    assert model([[1, 2], [3, 4], [5, 6]], [[1], [0]]).tolist() == [[2], [3]]


@pytest.mark.parametrize(
    ("outputs", "message"),
    [(["x"], "no output 'x': expected a, b, c"), ([], "a list"), ("a", "a list")],
)
def test_outputs_that_cannot_be_chosen(outputs, message):
    with pytest.raises(postfuse.Error, match=message):
        postfuse.compile(three_outputs(), outputs=outputs)


def test_refusal_behind_a_node_that_needs_a_call():
    body = "r = ReduceSum(x, axes)\ny = Softmax<unheard_of = 1>(r)"
    proto = make("(float[n, 3] x, int64[1] axes) => (float[] y)", body)
    with pytest.raises(UnsupportedError, match="unheard_of"):
        postfuse.compile(proto)


def test_refusal_of_some_calls_waits_for_them():
    signature = "(float[2] x, bool trains) => (float[2] y)"
    model = postfuse.compile(make(signature, 'y = Dropout(x, "", trains)'))
    assert model([1, 2], False).tolist() == [1, 2]
    with pytest.raises(UnsupportedError, match="training mode"):
        model([1, 2], True)


def layer(rows, weights):
    signature = f"(float[{rows}, 128] x) => (float[{rows}, 64] y)"
    return make(signature, "y = MatMul(x, w)", w=weights)


@pytest.mark.parametrize("rows", [3, "n"])
def test_model_reaches_a_worker_without_its_files(tmp_path, rows):
    weights, x = normal(128, 64), normal(3, 128)
    onnx.save(layer(rows, weights), tmp_path / "m.onnx", save_as_external_data=True)
    model = postfuse.compile(tmp_path / "m.onnx", progress=lambda *_: None)
    for path in tmp_path.iterdir():
        path.unlink()
    np.testing.assert_array_equal(copy.deepcopy(model)(x), model(x))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        np.testing.assert_array_equal(pool.submit(model, x).result(), model(x))


@pytest.mark.parametrize("is_raw", [True, False])
def test_variants_hand_over_the_same_bytes(is_raw):
    proto = layer("n", normal(128, 64))
    if not is_raw:
        proto.graph.initializer[0].float_data.extend(normal(128 * 64))
        proto.graph.initializer[0].ClearField("raw_data")
    translator = Translator(ModelFile(proto))
    (first,), (second,) = (translator.translate().resources.values() for _ in "12")
    assert np.shares_memory(first, second)


def test_compiling_does_not_hold_up_other_variants():
    started, finished = threading.Event(), threading.Event()

    def progress(*_):
        if threading.current_thread() is not threading.main_thread():
            started.set()
            assert finished.wait(60)

    proto = make("(float[] x) => (float[] y)", "y = Neg(x)")
    model = postfuse.compile(proto, progress=progress)
    model([1]), model([1, 2])
    thread = threading.Thread(target=model, args=([1, 2, 3],))
    thread.start()
    assert started.wait(60)
    assert (model([1]).tolist(), model([1, 2]).tolist()) == ([-1], [-1, -2])
    assert model.compilations == 2
    finished.set()
    thread.join()
    assert model.compilations == 3


def test_python_does_no_work_for_each_input():
    ports = ", ".join(f"float[b, n] x{at}" for at in range(60))
    names = ", ".join(f"x{at}" for at in range(60))
    model = postfuse.compile(make(f"({ports}) => (float[] y)", f"y = Sum({names})"))
    model.run([normal(1, 2)] * 60)
    inputs = [normal(1, 3)] * 60
    with cProfile.Profile() as profile:
        model.run(inputs)
    assert pstats.Stats(profile).total_calls < 20


def test_model_reaches_a_worker_of_dask():
    distributed = pytest.importorskip("distributed")
    model, x = postfuse.compile(layer("n", normal(128, 64))), normal(3, 128)
    settings = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.Client(**settings) as client:
        np.testing.assert_array_equal(client.submit(model, x).result(), model(x))


def test_command_takes_an_archive_and_named_extents(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    signature = "(float[rows, 2] a, float[rows, 1] b, float t) => (float[] y)"
    onnx.save(make(signature, "s = Add(a, b)\ny = Div(s, t)", t=2.0), "m.onnx")
    a, b = np.float32([[1, 3]]), np.float32([[5]])
    np.savez_compressed("all.npz", b=b, a=a, t=np.float32(4), labels=[7])
    np.savez("unnamed.npz", a, b)
    np.savez("part.npz", a=a)
    np.save("b.npy", b)
    for flags, text in {
        "-i all.npz": "[1, 2] 1.5 2.0",
        "-i unnamed.npz": "[1, 2] 3.0 4.0",
        "-i part.npz -i b.npy": "[1, 2] 3.0 4.0",
        "--shape rows=3": "[3, 2]",
        "-i part.npz": "got none for 'b'",
        "--shape rows=3 --shape a=4x2": "gives 'rows' both 3 and 4",
    }.items():
        main(["run", "m.onnx", *flags.split()])
        assert text in "".join(capsys.readouterr())
