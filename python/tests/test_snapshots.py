"""A live model does not depend on the files that it came from."""

import os
import re
import resource
from pathlib import Path

import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal

import postfuse

IDS = np.array([0, 999])


def lookup(value, rows=1000):
    """Gives rows of `value`s. Each `shape` is a variant, and the first is late."""
    model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 21]>
    lookup (int64[2] ids, int64[n] shape) => (float[] y) {
      rows = Gather(table, ids)
      y = Reshape(rows, shape)
    }""")
    model.graph.output[0].type.tensor_type.ClearField("shape")
    table = np.full((rows, 64), value, np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
    return model


def overwrite_all(folder, size):
    for path in folder.iterdir():
        with path.open("r+b") as file:
            file.write(b"\xff" * path.stat().st_size)
            file.truncate(size)


def mapped_files():
    return re.findall(
        r"/\S*postfuse-\w{6} \(deleted\)", Path("/proc/self/maps").read_text()
    )


@pytest.mark.parametrize("size", [None, 0])
@pytest.mark.parametrize("is_external", [False, True])
def test_each_variant_has_the_weights_that_were_loaded(tmp_path, is_external, size):
    onnx.save(lookup(3), tmp_path / "m.onnx", save_as_external_data=is_external)
    model = postfuse.compile(tmp_path / "m.onnx")
    overwrite_all(tmp_path, size)
    for shape in [128], [4, 32], [2, 2, 32]:
        assert_array_equal(model(IDS, shape), np.full(shape, 3))


@pytest.fixture
def module(tmp_path):
    source = """
    func.func @main(%x: tensor<50000xf32>) -> tensor<50000xf32> {
      %w = arith.constant dense_resource<w> : tensor<50000xf32>
      %0 = postfuse.binary add %x, %w
          : tensor<50000xf32>, tensor<50000xf32> -> tensor<50000xf32>
      return %0 : tensor<50000xf32>
    }"""
    ramp = np.arange(50_000, dtype=np.float32)
    np.save(tmp_path / "w.npy", ramp)
    postfuse.compile(source, resources={"w": ramp}).save(tmp_path / "m.pfm")
    return source, ramp


@pytest.mark.parametrize("size", [None, 0])
@pytest.mark.parametrize("mode", ["r", "r+", "c"])
def test_a_module_and_a_mapped_resource(tmp_path, module, mode, size):
    source, ramp = module
    mapped = np.load(tmp_path / "w.npy", mmap_mode=mode)
    compiled = postfuse.compile(source, resources={"w": mapped})
    loaded = postfuse.load(tmp_path / "m.pfm")
    loaded(ramp)
    overwrite_all(tmp_path, size)
    assert_array_equal(compiled(ramp), 2 * ramp)
    assert_array_equal(loaded(ramp), 2 * ramp)


def test_the_copy_has_no_name_and_goes_with_the_model(tmp_path, module, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    descriptors = os.listdir("/proc/self/fd")
    model = postfuse.load(tmp_path / "m.pfm")
    assert sum(name.startswith(str(folder)) for name in mapped_files()) == 1
    assert not os.listdir(folder)
    assert os.listdir("/proc/self/fd") == descriptors
    del model
    assert not any(name.startswith(str(folder)) for name in mapped_files())


@pytest.mark.parametrize("obstacle", ["no folder", "a limit on files"])
def test_the_copy_is_in_memory_if_it_must_be(tmp_path, module, monkeypatch, obstacle):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    if obstacle == "no folder":
        monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    else:
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        model = postfuse.load(tmp_path / "m.pfm")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    overwrite_all(tmp_path, 0)
    _, ramp = module
    assert_array_equal(model(ramp), 2 * ramp)
