"""What the way from a file to the first result loads, and does by itself instead."""

import pkgutil
import subprocess
import sys

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import helper

from postfuse.onnx import elements, operators, protos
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
assert not {"onnx", "ml_dtypes", "postfuse.onnx.operators.resize"} & set(sys.modules)

import onnx
assert onnx.onnx_ml_pb2.ModelProto is postfuse.onnx.protos.ModelProto
postfuse.compile(onnx.load(sys.argv[1]))
"""


def test_slow_imports_are_left_out(tmp_path):
    onnx.save(onnx.parser.parse_model(MODEL), tmp_path / "m.onnx")
    subprocess.run([sys.executable, "-c", PROGRAM, tmp_path / "m.onnx"], check=True)


def test_four_bit_constants_need_no_slow_import():
    program = """
import sys, numpy
from postfuse.onnx.elements import I4, U4
assert I4.convert(numpy.array([7, 8, -9])).tolist() == [7, -8, 7]
assert U4.convert(numpy.array(17)) == 1
assert "ml_dtypes" not in sys.modules"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("element", elements._BY_CODE.values(), ids=str)
def test_listed_numbers(element):
    values = [0, 1, 6] if element.kind == "unsigned" else [0, 1, -6]
    values = np.array(values).astype(element.dtype)
    tensor = helper.make_tensor("t", element.code, [3], values)
    assert not tensor.HasField("raw_data")
    data = ModelFile(onnx.parser.parse_model(MODEL)).read(tensor, element)
    decoded = element.decode(data, 3)
    np.testing.assert_array_equal(decoded, element.convert(values), strict=True)
    assert decoded.tolist() == values.tolist()


def test_each_module_of_operators_is_listed():
    modules = {x.name for x in pkgutil.iter_modules(operators.__path__)}
    assert modules - set(operators.MODULES) == {"heads", "ranges"}


@pytest.mark.parametrize("value", [1, 0.5, b"a", [1, 2], [0.5], [b"a"]])
def test_attributes(value):
    assert protos.value_of(helper.make_attribute("a", value)) == value
