"""ONNX's own node tests: each one passes, or is refused with a reason."""

import os
import re
import warnings
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.backend.test.loader import load_model_tests
from onnx.reference import ReferenceEvaluator

from postfuse.onnx import UnsupportedError, backend

LEAST_PASSING = 1250
#: One case in this many is also run in other forms.
SAMPLING_STEP = int(os.environ.get("POSTFUSE_ONNX_SAMPLING_STEP", 16))

with warnings.catch_warnings():
    # The cases compute their expected values, overflows and all, as they load.
    warnings.simplefilter("ignore")
    CASES = {case.name: case for case in load_model_tests(kind="node")}

outcomes = {}


def model_of(case):
    return case.model or onnx.load(Path(case.model_dir, "model.onnx"))


def data_sets_of(case):
    def arrays(values):
        return [
            numpy_helper.to_array(x)
            if isinstance(x, onnx.TensorProto)
            else np.asarray(x)
            for x in values
        ]

    def read(folder, stem):
        count = len(list(folder.glob(f"{stem}_*.pb")))
        return [onnx.load_tensor(folder / f"{stem}_{at}.pb") for at in range(count)]

    data_sets = case.data_sets or [
        (read(folder, "input"), read(folder, "output"))
        for folder in Path(case.model_dir).glob("test_data_set_*")
    ]
    return [(arrays(inputs), arrays(outputs)) for inputs, outputs in data_sets]


def amend(case, inputs, found, expected):
    """The few cases whose recorded results do not follow from the specification."""
    if re.search(r"_FLOAT(16)?_to_U?INT4", case.name):
        # ONNX leaves a float that is out of range undefined, and what these cases
        # expect of one depends on the version of ml_dtypes.
        limits = ml_dtypes.iinfo(found.dtype)
        is_defined = (limits.min <= inputs[0]) & (inputs[0] <= limits.max)
        return found[is_defined], expected[is_defined]
    if re.fullmatch(r"test_logsoftmax_small_log_\S+_expanded(_ver18)?", case.name):
        # These graphs spell out log(1 + tiny), which rounds to 0 in their type.
        return found, *ReferenceEvaluator(model_of(case)).run(None, {"x": inputs[0]})
    if re.match(r"test_qlinearmatmul_.D_int8", case.name):
        # In ONNX 1.21 these wrap where they should saturate.
        a, a_scale, a_zero, b, b_scale, b_zero, scale, zero = map(np.float64, inputs)
        exact = (a - a_zero) @ (b - b_zero) * a_scale * b_scale / scale + zero
        return found, np.where(exact < -128, np.int8(-128), expected)
    return found, expected


def check(case, inputs, found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    found, expected = amend(case, inputs, found, expected)
    if "float" not in expected.dtype.name:
        np.testing.assert_array_equal(found, expected)
        return
    # As in ONNX's own runner.
    rtol = max(case.rtol, 2**-6) if expected.dtype.name == "bfloat16" else case.rtol
    np.testing.assert_allclose(
        found.astype(np.float32), expected.astype(np.float32), rtol, case.atol
    )


@pytest.mark.parametrize("name", sorted(CASES))
def test_node(name):
    case = CASES[name]
    outcomes[name] = "failed"
    try:
        prepared = backend.prepare(model_of(case), threads=1)
        for inputs, outputs in data_sets_of(case):
            for found, expected in zip(prepared.run(inputs), outputs, strict=True):
                check(case, inputs, found, expected)
    except UnsupportedError as error:
        outcomes[name] = "refused"
        pytest.skip(" ".join(str(error).split()))
    outcomes[name] = "passed"


def with_dynamic_extents(model, inputs):
    for port in model.graph.input:
        for extent in port.type.tensor_type.shape.dim:
            extent.Clear()
    return inputs


def with_constant_inputs(model, inputs):
    for port, array in zip(model.graph.input, inputs, strict=True):
        model.graph.initializer.append(numpy_helper.from_array(array, port.name))
    return []


@pytest.mark.parametrize("change", [with_dynamic_extents, with_constant_inputs])
@pytest.mark.parametrize("name", sorted(CASES)[::SAMPLING_STEP])
def test_changed_node(name, change):
    """The same results come by way of formulas, and of folding."""
    case, model = CASES[name], onnx.ModelProto()
    model.CopyFrom(model_of(case))
    if not backend.is_compatible(model):
        pytest.skip("refused as it is")
    inputs, outputs = data_sets_of(case)[0]
    given = change(model, inputs)
    try:
        results = backend.run_model(model, given, threads=1)
    except UnsupportedError as error:
        pytest.skip(" ".join(str(error).split()))
    for found, expected in zip(results, outputs, strict=True):
        check(case, inputs, found, expected)


def test_enough_pass():
    if len(outcomes) < len(CASES):
        pytest.skip("only some of the node tests were run")
    assert list(outcomes.values()).count("passed") >= LEAST_PASSING
