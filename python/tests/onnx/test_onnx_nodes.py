"""ONNX's own node tests: each one passes, or is listed as refused and is refused.

With POSTFUSE_UPDATE_REFUSALS=1, the tests that run bring the list up to date.
"""

import os
import re
import warnings
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import defs, helper, numpy_helper
from onnx.backend.test.loader import load_model_tests
from onnx.reference import ReferenceEvaluator

from postfuse.onnx import UnsupportedError, backend, translate

#: Each release has other cases, and `dev` installs this one.
ONNX_RELEASE = "1.24"
REFUSALS_FILE = Path(__file__).with_name("refused_node_tests.txt")
REFUSALS = dict(
    line.split(": ", 1) for line in REFUSALS_FILE.read_text("utf-8").splitlines()
)
IS_UPDATING = os.environ.get("POSTFUSE_UPDATE_REFUSALS") == "1"
#: One case in this many is also run in other forms.
SAMPLING_STEP = int(os.environ.get("POSTFUSE_ONNX_SAMPLING_STEP", 16))

with warnings.catch_warnings():
    # The cases compute their expected values, overflows and all, as they load.
    warnings.simplefilter("ignore")
    CASES = {case.name: case for case in load_model_tests(kind="node")}


def data_sets_of(case):
    def arrays(values):
        return [
            numpy_helper.to_array(x)
            if isinstance(x, onnx.TensorProto)
            else np.asarray(x)
            for x in values
        ]

    return [(arrays(inputs), arrays(outputs)) for inputs, outputs in case.data_sets]


def amend(case, inputs, found, expected):
    """The few cases whose recorded results do not follow from the specification."""
    if re.search(r"_FLOAT(16)?_to_U?INT4", case.name):
        # ONNX leaves a float that is out of range undefined, and what these cases
        # expect of one depends on the version of ml_dtypes.
        limits = ml_dtypes.iinfo(found.dtype)
        is_defined = (limits.min <= inputs[0]) & (inputs[0] <= limits.max)
        return found[is_defined], expected[is_defined]
    if re.fullmatch(r"test_logsoftmax_small_log_\S+_expanded(_ver18)?", case.name):
        # These graphs spell out log(1 + tiny), which loses the tiny part in f32.
        # Those in f16 are computed in f32 too, and rounded once.
        if found.dtype == np.float16:
            return found, expected
        return found, *ReferenceEvaluator(case.model).run(None, {"x": inputs[0]})
    return found, expected


def check(case, inputs, found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    found, expected = amend(case, inputs, found, expected)
    if "float" not in expected.dtype.name:
        np.testing.assert_array_equal(found, expected)
        return
    # As in ONNX's own runner.
    rtol = max(case.rtol, 2**-6) if expected.dtype.name == "bfloat16" else case.rtol
    if case.name == "test_attention_4d_causal_fp16_expanded":
        # The recorded softmax was rounded at each step, and ours is rounded once.
        rtol *= 2
    np.testing.assert_allclose(
        found.astype(np.float32), expected.astype(np.float32), rtol, case.atol
    )


@pytest.fixture(scope="module", autouse=True)
def pinned_cases():
    assert onnx.__version__.startswith(f"{ONNX_RELEASE}."), "expected another onnx"
    yield
    if IS_UPDATING:
        lines = (f"{name}: {reason}\n" for name, reason in sorted(REFUSALS.items()))
        REFUSALS_FILE.write_text("".join(lines), "utf-8")


def test_each_refusal_names_a_case():
    assert REFUSALS.keys() <= CASES.keys()


@pytest.mark.parametrize("name", sorted(CASES))
def test_node(name):
    case, reason = CASES[name], None
    try:
        prepared = backend.prepare(case.model, threads=1)
        for inputs, outputs in data_sets_of(case):
            for found, expected in zip(prepared.run(inputs), outputs, strict=True):
                check(case, inputs, found, expected)
    except UnsupportedError as error:
        # The first of the parts, without the names of its nodes.
        reason = str(error).splitlines()[:2][-1].strip().partition(": '")[0]
    if IS_UPDATING:
        REFUSALS.pop(name, None)
        REFUSALS.update({name: reason} if reason else {})
    assert reason == REFUSALS.get(name), f"see {REFUSALS_FILE.name}"


def with_dynamic_extents(model, inputs):
    for port in model.graph.input:
        for extent in port.type.tensor_type.shape.dim:
            extent.Clear()
    return inputs


def with_constant_inputs(model, inputs):
    for port, array in zip(model.graph.input, inputs, strict=True):
        model.graph.initializer.append(numpy_helper.from_array(array, port.name))
    return []


def with_default_attributes(model, inputs):
    opsets = {entry.domain: entry.version for entry in model.opset_import}
    for node in model.graph.node:
        schema = defs.get_schema(node.op_type, opsets[node.domain], node.domain)
        given = {attribute.name for attribute in node.attribute}
        node.attribute.extend(
            attribute.default_value
            for name, attribute in schema.attributes.items()
            if attribute.default_value.type and name not in given
        )
    return inputs


def copy_of(case):
    return onnx.ModelProto.FromString(case.model.SerializeToString())


SUPPORTED = sorted(CASES.keys() - REFUSALS.keys())


@pytest.mark.parametrize("change", [with_dynamic_extents, with_constant_inputs])
@pytest.mark.parametrize("name", SUPPORTED[::SAMPLING_STEP])
def test_changed_node(name, change):
    """The same results come by way of formulas, and of folding."""
    case, model = CASES[name], copy_of(CASES[name])
    inputs, outputs = data_sets_of(case)[0]
    results = backend.run_model(model, change(model, inputs), threads=1)
    for found, expected in zip(results, outputs, strict=True):
        check(case, inputs, found, expected)


def test_attributes_are_all_read():
    """Stating a default changes nothing, and an unknown attribute is refused."""
    for name in SUPPORTED:
        case, model = CASES[name], copy_of(CASES[name])
        if len(model.graph.node) > 1:
            continue
        inputs = data_sets_of(case)[0][0]
        with_constant_inputs(model, inputs)
        plain = translate(model).text
        with_default_attributes(model, inputs)
        assert translate(model).text == plain, name
        model.graph.node[0].attribute.append(helper.make_attribute("unheard_of", 1))
        with pytest.raises(UnsupportedError, match="unheard_of"):
            translate(model)
