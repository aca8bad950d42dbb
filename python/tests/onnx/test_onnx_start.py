"""What the way from a file to the first result loads, and does by itself instead."""

import subprocess
import sys

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import helper

from postfuse.onnx import elements, protos
from postfuse.onnx.storage import ModelFile

MODEL = """
<ir_version: 10, opset_import: ["": 21]>
m (float[n, 2] x) => (float[n, 2] y) <float[2] b = {1, 2}> {
  s = Add(x, b)
  y = LeakyRelu<alpha = 0.5>(s)
}"""

PROGRAM = """
import sys, numpy, postfuse
y = postfuse.compile(sys.argv[1])(numpy.float32([[-3, 1]]))
assert y.tolist() == [[-1, 3]]
assert not {"onnx", "ml_dtypes"} & set(sys.modules)

import onnx
assert onnx.onnx_ml_pb2.ModelProto is postfuse.onnx.protos.ModelProto
postfuse.compile(onnx.load(sys.argv[1]))
"""


def test_slow_imports_are_left_out(tmp_path):
    onnx.save(onnx.parser.parse_model(MODEL), tmp_path / "m.onnx")
    subprocess.run([sys.executable, "-c", PROGRAM, tmp_path / "m.onnx"], check=True)


@pytest.mark.parametrize("element", elements._BY_CODE.values(), ids=str)
def test_listed_numbers(element):
    values = [0, 1, 6] if element.kind == "unsigned" else [0, 1, -6]
    values = np.array(values).astype(element.dtype)
    tensor = helper.make_tensor("t", element.code, [3], values)
    assert not tensor.HasField("raw_data")
    data = ModelFile(onnx.parser.parse_model(MODEL)).read(tensor, element)
    np.testing.assert_array_equal(element.decode(data, 3), values, strict=True)


@pytest.mark.parametrize("value", [1, 0.5, b"a", [1, 2], [0.5], [b"a"]])
def test_attributes(value):
    assert protos.value_of(helper.make_attribute("a", value)) == value
