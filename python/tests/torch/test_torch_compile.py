"""`torch.compile` with postfuse, and `postfuse.compile` of an exported program."""

# ruff: noqa: E402

import copy
import gc
import os
import subprocess
import sys
import weakref

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from torch import nn
from torch.testing import assert_close

import postfuse.torch
from postfuse._compiled import CompiledModel
from postfuse.torch import changes, segment


@pytest.fixture(autouse=True)
def inference():
    torch.manual_seed(0)
    torch.compiler.reset()
    postfuse.torch.dynamo._graphs.clear()
    with torch.no_grad():
        yield


def spy(monkeypatch, owner, name):
    """A list that gets the arguments and the result of each call of a function."""
    calls, original = [], getattr(owner, name)

    def record(*arguments, **keywords):
        calls.append((arguments, original(*arguments, **keywords)))
        return calls[-1][1]

    monkeypatch.setattr(owner, name, record)
    return calls


def compiled(function, **keywords):
    return torch.compile(function, backend="postfuse", fullgraph=True, **keywords)


def left_to_pytorch():
    return [x.reason for x in postfuse.torch.remarks() if x.name == "translate"]


def perceptron():
    return nn.Sequential(nn.Linear(16, 64), nn.GELU(), nn.Linear(64, 8)).eval()


def convolutional():
    model = nn.Sequential(
        nn.Conv2d(3, 8, 3, padding=1),
        nn.BatchNorm2d(8),
        nn.ReLU(inplace=True),
        nn.MaxPool2d(2),
        nn.Conv2d(8, 8, 3, 2, groups=8, bias=False),
        nn.BatchNorm2d(8),
        nn.Hardswish(),
    )
    model(torch.randn(4, 3, 12, 12) + 1)
    return model.eval()


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens, self.places = nn.Embedding(50, 16), nn.Embedding(32, 16)
        self.layer = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True)

    def forward(self, ids):
        x = self.tokens(ids) + self.places(torch.arange(ids.shape[1]))
        return self.layer(x, src_key_padding_mask=ids == 49)


def test_one_module_serves_all_lengths(monkeypatch):
    compilations = spy(monkeypatch, segment, "compile_mlir")
    model = Encoder().eval()
    fast = compiled(model, dynamic=True)
    for shape in (3, 7), (2, 20), (5, 4):
        ids = torch.randint(49, shape)
        ids[0, -1] = 49
        assert_close(fast(ids), model(ids))
    assert (len(compilations), left_to_pytorch()) == (1, [])
    with pytest.raises(postfuse.Error, match="expected indices from 0 to 49, got 50"):
        fast(torch.full((3, 7), 50))


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_tensors_keep_their_strides_and_memory(monkeypatch, layout):
    runs = spy(monkeypatch, CompiledModel, "run")
    model = convolutional().to(memory_format=layout)
    x = torch.randn(2, 3, 12, 12).to(memory_format=layout)
    y = compiled(model)(x)
    assert_close(y, model(x), check_stride=True)
    (((_, (source,), _), (result,)),) = runs
    assert source.flags.c_contiguous
    assert (source.ctypes.data, result.ctypes.data) == (x.data_ptr(), y.data_ptr())
    assert left_to_pytorch() == []


def test_weights_are_packed_once_for_each_state(monkeypatch):
    model, other, x = perceptron(), perceptron(), torch.randn(4, 16)
    fast, fast_other = compiled(model), compiled(other)
    compilations = spy(monkeypatch, segment, "compile_mlir")
    packings = spy(monkeypatch, CompiledModel, "bind")
    edits = [
        lambda: None,
        lambda: model[0].weight[9, 3].add_(1),
        lambda: model[2].weight.data.mul_(2),
        lambda: model[2].bias.data[3].add_(1),
        lambda: model[0].weight.data[11, 7].add_(1),
        lambda: np.from_dlpack(model[0].weight.detach())[12].fill(1),
        lambda: model[0].weight.detach().numpy()[13].fill(1),
        lambda: setattr(model[0].weight, "data", torch.randn(64, 16)),
        lambda: setattr(model[0], "bias", nn.Parameter(torch.randn(64))),
        lambda: model.load_state_dict(perceptron().state_dict()),
        model.share_memory,
    ]
    for edit in edits:
        edit()
        for _ in range(2):
            assert_close(fast(x), model(x))
            assert_close(fast_other(x), other(x))
    assert (len(compilations), len(packings)) == (1, len(edits) + 1)


def own_weight(values, _):
    return torch.tensor(values), None


def viewed_weight(values, _):
    weight = torch.tensor(values)
    return weight, np.from_dlpack(weight.detach())


def numpy_weight(values, _):
    return torch.from_numpy(values), values


def mapped_weight(values, folder):
    torch.save(torch.tensor(values), folder / "weight.pt")
    return torch.load(folder / "weight.pt", mmap=True), None


@pytest.mark.parametrize(
    "make_weight", [own_weight, viewed_weight, numpy_weight, mapped_weight]
)
def test_a_write_of_one_element_is_seen(make_weight, tmp_path):
    model = nn.Linear(300, 200)
    model.weight.data, view = make_weight(np.ones((200, 300), np.float32), tmp_path)
    # Each size has a graph of its own, and both have to notice.
    fast = compiled(model, dynamic=False)
    for row in 57, 57, 130, 199:
        for x in torch.ones(1, 300), torch.ones(2, 300):
            assert_close(fast(x), model(x))
        (model.weight.data if view is None else view)[row, 123] += 50


def test_weights_that_nothing_writes_are_not_read_again(monkeypatch):
    fast, x = compiled(perceptron()), torch.randn(4, 16)
    fast(x)
    checksums = spy(monkeypatch, changes, "checksum")
    fast(x)
    assert checksums == []


def test_packed_weights_go_with_their_module(monkeypatch):
    kept, model = compiled(perceptron()), perceptron()
    kept(torch.randn(4, 16))
    packings = spy(monkeypatch, CompiledModel, "bind")
    compiled(model)(torch.randn(4, 16))
    bound = weakref.ref(packings.pop()[1])
    assert bound() is not None
    del model
    gc.collect()
    assert bound() is None


def test_weights_made_in_inference_mode():
    with torch.inference_mode():
        model, x = perceptron().bfloat16(), torch.randn(4, 16).bfloat16()
        fast = compiled(model)
        for _ in range(2):
            assert_close(fast(x), model(x), atol=0.02, rtol=0.02)
            model[2].weight.mul_(2)
    assert left_to_pytorch() == []


def test_an_op_that_we_lack_stays_in_pytorch(caplog):
    def function(x):
        y = (x + 1).T.lgamma()
        return torch.fft.rfft(y.T.reshape(-1)).abs() * x.shape[0], y + 1

    fast = compiled(function, dynamic=True)
    for rows in 3, 5:
        x = torch.rand(rows, 4)
        assert_close(fast(x), function(x))
    assert "aten.lgamma.default stays in PyTorch: no translation" in left_to_pytorch()
    assert "aten.lgamma" in caplog.text
    assert "aten.lgamma" in postfuse.torch.explain()


def test_gradients_come_from_pytorch():
    model, x = perceptron(), torch.randn(4, 16)
    twin, fast = copy.deepcopy(model), compiled(model)
    assert_close(fast(x), twin(x))
    with torch.enable_grad():
        fast(x).square().sum().backward()
        twin(x).square().sum().backward()
    assert_close(model[0].weight.grad, twin[0].weight.grad)
    assert "needs gradients" in left_to_pytorch()[0]


def test_changes_and_aliases_are_those_of_pytorch():
    def function(x, state):
        state[1:] += x[0]
        y = x * torch.tensor([1.0, 2, 3, 4])
        return x[1:, 2], y, y.T

    x, state = torch.randn(3, 4), torch.zeros(2, 4)
    view, y, transposed = compiled(function)(x, state)
    assert_close(state, torch.stack([torch.zeros(4), x[0]]))
    assert_close(view, x[1:, 2], check_stride=True)
    assert (view.data_ptr(), y.data_ptr()) == (
        x[1:, 2].data_ptr(),
        transposed.data_ptr(),
    )
    assert left_to_pytorch() == []


def test_an_assertion_is_kept():
    def function(x):
        torch._assert_async((x > 0).all(), "expected positive numbers")
        return x.log()

    fast = compiled(function)
    assert_close(fast(torch.ones(3)), torch.zeros(3))
    with pytest.raises(postfuse.Error, match="expected positive numbers"):
        fast(torch.tensor([1.0, -1, 1]))
    assert left_to_pytorch() == []


def test_numbers_that_vary():
    def function(x, count, factor):
        return x[:count] * factor + count, x.shape[0] * count

    fast, x = compiled(function, dynamic=True), torch.randn(9, 4)[:, :3]
    for numbers in (2, 0.5), (5, 1.5), (-3, 2.5):
        assert_close(fast(x, *numbers), function(x, *numbers))


def test_threads_are_those_of_pytorch(monkeypatch):
    choices = spy(monkeypatch, CompiledModel, "with_threads")
    fast, before = compiled(perceptron()), torch.get_num_threads()
    for threads in 1, 2, before:
        torch.set_num_threads(threads)
        fast(torch.randn(4, 16))
    assert [arguments[1] for arguments, _ in choices[:2]] == [1, 2]


def test_the_entry_point_needs_no_import(tmp_path):
    (folder := tmp_path / "postfuse-0.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: postfuse\nVersion: 0\n")
    (folder / "entry_points.txt").write_text(
        "[torch_dynamo_backends]\npostfuse = postfuse.torch:backend\n"
    )
    script = """import sys, postfuse
assert "torch" not in sys.modules
import torch
print(torch.compile(lambda x: x + 1, backend="postfuse")(torch.ones(1)).item())"""
    path = os.pathsep.join([str(tmp_path), *sys.path])
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert done.stdout == "2.0\n", done.stderr


def test_exported_program(tmp_path):
    model, length = Encoder().eval(), torch.export.Dim("length", max=32)
    example = torch.randint(49, (2, 5))
    exported = torch.export.export(model, (example,), dynamic_shapes=[{1: length}])
    ours = postfuse.compile(exported)
    ours.save(tmp_path / "m.pfm")
    ids = torch.randint(49, (2, 9))
    expected = model(ids).numpy()
    assert_close(exported.module()(ids).numpy(), expected)
    model.tokens.weight.zero_()
    for y in ours(ids=ids), postfuse.load(tmp_path / "m.pfm")(ids.numpy()):
        assert_close(y, expected)
    with pytest.raises(
        postfuse.Error, match=r"axis 1 \(\w+\) to be from \d to 32, got 33"
    ):
        ours(np.zeros((2, 33), np.int64))


@pytest.mark.parametrize(
    ("holds", "dim", "wrong"),
    [
        (lambda n: n % 2 == 0, torch.export.Dim.AUTO, 5),
        (lambda n: n <= 8, torch.export.Dim("n", max=8), 9),
        (lambda n: n // 3 != 4, torch.export.Dim.AUTO, 13),
    ],
)
def test_exported_program_refuses_sizes_of_another_branch(holds, dim, wrong, tmp_path):
    class Model(nn.Module):
        def forward(self, x):
            return x * 2 if holds(x.shape[0]) else x * 3

    exported = torch.export.export(Model(), (torch.ones(4),), dynamic_shapes=[{0: dim}])
    ours = postfuse.compile(exported)
    ours.save(tmp_path / "m.pfm")
    for model in ours, postfuse.load(tmp_path / "m.pfm"):
        assert model(np.ones(6, np.float32)).tolist() == [2] * 6
        with pytest.raises(postfuse.Error):
            model(np.ones(wrong, np.float32))


def test_a_large_divisor_that_varies():
    fast, x = compiled(lambda x, n: x % n), torch.tensor([7, 2**33 + 1])
    for n in 5, 6, 2**32:
        assert_close(fast(x, n), x % n)


def test_a_checkpoint_that_is_mapped_where_the_last_one_was(tmp_path):
    model, x = nn.Linear(8, 8, bias=False), torch.ones(1, 8)
    fast = compiled(model)
    for value in 1.0, 2.0, 3.0:
        torch.save(torch.full((8, 8), value), tmp_path / f"{value}.pt")
        model.weight.data = torch.empty(0)
        model.weight.data = torch.load(tmp_path / f"{value}.pt", mmap=True)
        assert fast(x)[0, 0] == 8 * value


def test_exported_program_with_an_op_that_we_lack(tmp_path):
    class Model(nn.Module):
        def forward(self, x, scale):
            return {"y": (x * scale).lgamma() + 1, "x": x}

    x = torch.rand(3, 4)
    ours = postfuse.compile(torch.export.export(Model(), (x, 3)))
    assert_close(list(ours(x)), [((x * 3).lgamma() + 1).numpy(), x.numpy()])
    with pytest.raises(postfuse.Error, match=r"aten\.lgamma\.default stays in PyTorch"):
        ours.save(tmp_path / "m.pfm")
