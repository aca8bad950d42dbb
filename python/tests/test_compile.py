"""Sources, options, progress and module files."""

import gc
import io
import mmap
import re
import shutil
import subprocess
import sys
import time
import weakref
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import ADD, LAYER, WEIGHTS, dense_model, reorder

import postfuse
from postfuse import _progress

A = np.arange(6, dtype=np.float32).reshape(2, 3)
X = np.arange(8, dtype=np.float32).reshape(2, 4) - 5

PRODUCT = """
func.func @main(%x: tensor<?x3xf32>) -> tensor<?x4xf32> {
  %w = arith.constant dense_resource<w> : tensor<4x3xf32>
  %0 = postfuse.inner_product %x, %w
      : tensor<?x3xf32>, tensor<4x3xf32> -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}
"""


def test_mlir_sources(tmp_path):
    path = tmp_path / "modèle {1}.mlir"
    path.write_text(ADD)
    for source in ADD, ADD.encode(), ADD.replace("\n", " "), path, str(path):
        assert_array_equal(postfuse.compile(source)(A, A), 2 * A)


@pytest.mark.skipif(not shutil.which("postfuse-opt"), reason="a wheel has no tools")
def test_bytecode(tmp_path):
    path = tmp_path / "add.mlirbc"
    command = ["postfuse-opt", "--emit-bytecode", "-o", path]
    subprocess.run(command, input=ADD, text=True, check=True)
    for source in path, path.read_bytes():
        assert_array_equal(postfuse.compile(source)(a=A, b=A), 2 * A)


def test_onnx_sources(tmp_path):
    proto = dense_model()
    path = tmp_path / "without a suffix"
    path.write_bytes(proto.SerializeToString())
    for source in proto, path.read_bytes(), path, str(path):
        raw, active = postfuse.compile(source)(x=X)
        assert_array_equal(raw, X @ WEIGHTS)
        assert_array_equal(active, np.maximum(raw, 0))


def test_entry():
    two = ADD.replace("@main", "@add") + reorder("f32", "i8")
    assert len(postfuse.compile(two).inputs) == 1
    assert len(postfuse.compile(two, entry="add").inputs) == 2


@pytest.mark.parametrize(
    ("source", "keywords", "message"),
    [
        ("absent.onnx", {}, "cannot read absent.onnx: No such file"),
        ("func.func @main() {\n  nonsense\n}", {}, "<source>:2:3"),
        (b"\xff\xfe{", {}, "got UTF-16"),
        (b"\x89PFM", {}, "postfuse.load"),
        (3, {}, "expected a path, .* got int"),
        (ADD, {"target": "cuda"}, "expected the target cpu or vulkan, got 'cuda'"),
        (ADD, {"threads": 0}, "expected at least 1 thread, got 0"),
        (ADD, {"isa": "neon"}, "neon"),
        (ADD, {"entry": "other"}, "other"),
        (dense_model(), {"entry": "main"}, "are for MLIR"),
        (PRODUCT, {}, "resource"),
        (PRODUCT, {"resources": {"w": WEIGHTS[:2]}}, "24"),
    ],
)
def test_refusals(source, keywords, message):
    with pytest.raises(postfuse.Error, match=message):
        postfuse.compile(source, **keywords).bind()


def test_a_resource_lives_as_long_as_the_model():
    weights = WEIGHTS.copy()
    alive = weakref.ref(weights)
    model = postfuse.compile(PRODUCT, resources={"w": weights})
    del weights
    assert alive() is not None
    assert_array_equal(model(A), A @ WEIGHTS.T)
    del model
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("access", [mmap.ACCESS_READ, mmap.ACCESS_COPY])
def test_a_mapped_resource_keeps_its_contents(tmp_path, access):
    rows = 10_000
    (tmp_path / "w").write_bytes(np.ones((rows, 3), np.float32).tobytes())
    with open(tmp_path / "w", "rb") as file:
        weights = np.frombuffer(mmap.mmap(file.fileno(), 0, access=access), np.float32)
    if access == mmap.ACCESS_COPY:
        weights[:] = 2
    expected = weights.copy()
    model = postfuse.compile(
        PRODUCT.replace("4x", f"{rows}x"), resources={"w": weights}
    )
    assert_array_equal(model(A), A @ expected.reshape(rows, 3).T)
    assert_array_equal(weights, expected)


def test_the_compiler_makes_room_for_large_weights():
    def resident_file_kibibytes():
        status = Path("/proc/self/status").read_text()
        return int(re.search(r"RssFile:\s*(\d+)", status)[1])

    postfuse.compile(ADD)
    before = resident_file_kibibytes()
    weights = np.zeros((10**6, 3), np.float32)
    postfuse.compile(PRODUCT.replace("4x", "1000000x"), resources={"w": weights})
    assert resident_file_kibibytes() < before - 4_000
    assert_array_equal(postfuse.compile(ADD)(A, A), 2 * A)


def test_explanation():
    model = postfuse.compile(LAYER)
    assert "contraction" in model.explain()
    (remark,) = [each for each in model.remarks if each.name == "shift-to-linear"]
    assert remark.made
    assert remark.location == "<source>:6:8"
    assert "2^-2" in remark.reason


def test_progress_function():
    calls = []
    postfuse.compile(ADD, progress=lambda *call: calls.append(call))
    stages, parts = zip(*calls, strict=True)
    assert "fuse" in stages
    assert list(parts) == sorted(parts)
    assert 0 <= parts[0] < parts[-1] <= 1

    with pytest.raises(ZeroDivisionError):
        postfuse.compile(ADD, progress=lambda stage, done: 1 / 0)


@pytest.mark.parametrize(
    ("is_terminal", "wanted"), [(True, True), (True, False), (False, True)]
)
def test_progress_on_a_terminal(monkeypatch, is_terminal, wanted):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(_progress, "_QUIET_SECONDS", 0)
    with _progress.reporting(wanted) as report:
        assert (report is not None) == (is_terminal and wanted)
        if not report:
            return
        report("fuse", 0.5)
        deadline = time.monotonic() + 10
        while "fuse" not in stream.getvalue() and time.monotonic() < deadline:
            time.sleep(0.01)
    assert "[##########..........]" in stream.getvalue()
    assert stream.getvalue().endswith("\r\x1b[K")


def test_a_saved_model_is_the_same(tmp_path):
    path = tmp_path / "dense.pfm"
    model = postfuse.compile(dense_model())
    expected = model(X)
    model.save(path)
    for source in path, str(path), path.read_bytes():
        loaded = postfuse.load(source, threads=1)
        assert [info.name for info in loaded.outputs] == ["raw", "active"]
        assert_array_equal(loaded(x=X), expected)
        assert loaded.explain() == model.explain()
        assert loaded.remarks == model.remarks


def test_files_that_do_not_load_or_save(tmp_path):
    with pytest.raises(postfuse.Error, match=r"absent\.pfm"):
        postfuse.load(tmp_path / "absent.pfm")
    with pytest.raises(postfuse.Error, match="not a postfuse module"):
        postfuse.load(ADD.encode())
    with pytest.raises(postfuse.Error, match="No such file"):
        postfuse.compile(ADD).save(tmp_path / "absent" / "add.pfm")
    assert not list(tmp_path.iterdir())


def test_running_a_module_loads_neither_mlir_nor_onnx(tmp_path):
    postfuse.compile(dense_model()).save(tmp_path / "dense.pfm")
    program = """if True:
        import sys, postfuse
        assert postfuse.load(sys.argv[1])([[1, 0, 0, 0]])[0].sum() == -12
        print(*sys.modules, open("/proc/self/maps").read())
    """
    command = [sys.executable, "-c", program, tmp_path / "dense.pfm"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "postfuse._runtime" in loaded
    for name in "libMLIR", "libLLVM", "postfuse._compiler", " onnx", "ml_dtypes":
        assert name not in loaded


def test_vulkan(tmp_path):
    path = tmp_path / "dense.pfm"
    model = postfuse.compile(dense_model(), target="vulkan")
    model.save(path)
    for each in model, postfuse.load(path, target="vulkan"), postfuse.load(path):
        assert_array_equal(each(X)[0], X @ WEIGHTS)
    with pytest.raises(postfuse.Error, match="no such GPU"):
        postfuse.load(path, target="vulkan", device="no such GPU").bind()
