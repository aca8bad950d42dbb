"""Opsets, attributes and precision, where ONNX's node tests do not reach."""

import ml_dtypes
import numpy as np
import pytest
from onnx_models import check, integers, make, normal, runtime, single

import postfuse
from postfuse.onnx import ModelError, UnsupportedError, translate

MICROSOFT = "com.microsoft."
VECTOR = "(float[3] x) => (float[3] y)"


def run(model, feeds):
    return postfuse.compile(model).run(list(feeds.values()))[0]


@pytest.mark.parametrize("opset", [1, 6, 30])
def test_opset_out_of_range(opset):
    with pytest.raises(UnsupportedError, match=f"from 7 to 29, got {opset}"):
        translate(make(VECTOR, "y = PRelu(x, x)", opset))


@pytest.mark.parametrize(
    ("opset", "attributes", "message"),
    [(6, "", "from 7 to 29, got 6"), (21, "<beta = 1.0>", "the attribute 'beta'")],
)
def test_function_is_checked(opset, attributes, message):
    function = f"""<domain: "local", opset_import: ["" : {opset}]>
        Leak <alpha> (x) => (y) {{ y = LeakyRelu<alpha: float = @alpha>(x) }}"""
    with pytest.raises(UnsupportedError, match=message):
        translate(make(VECTOR, f"y = local.Leak{attributes}(x)", functions=function))


def test_kernel_shape_must_match():
    model, _ = single("Conv", [normal(1, 2, 4), normal(3, 2, 1)], kernel_shape=[1, 1])
    with pytest.raises(ModelError, match="kernel_shape"):
        translate(model)


def test_old_batch_normalization_for_each_element():
    inputs = [normal(2, 3, 4), *normal(3, 3, 4), normal(3, 4) ** 2]
    check(*single("BatchNormalization", inputs, opset=7, spatial=0), oracle=runtime)


def test_old_dropout_mask_has_the_type_of_the_data():
    model, feeds = single("Dropout", [normal(3)], 2, opset=7)
    assert postfuse.compile(model)(**feeds)[1].tolist() == [1, 1, 1]


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize(
    ("op", "parameters", "attributes"),
    [
        ("Softmax", 0, {}),
        ("LogSoftmax", 0, {}),
        ("ReduceMean", 0, {}),
        ("ReduceL2", 0, {}),
        ("LayerNormalization", 2, {}),
        ("RMSNormalization", 1, {}),
        ("Mean", 2, {}),
        (MICROSOFT + "SkipLayerNormalization", 3, {"epsilon": 1e-5}),
    ],
)
def test_narrow_floats_are_rounded_once(op, parameters, attributes, dtype):
    wide = [normal(1, 1, 70000, scale=0.1) + 2, *normal(parameters, 70000)]
    narrow = [x.astype(dtype) for x in wide]
    widened = [x.astype(np.float32) for x in narrow]
    found = run(*single(op, narrow, opset=23, result=dtype, **attributes))
    exact = run(*single(op, widened, opset=23, **attributes))
    # Half a unit in the last place, and what the two f32 results may differ by.
    limits = ml_dtypes.finfo(dtype)
    slack = float(limits.smallest_subnormal) + 1e-6 * np.abs(exact).max()
    np.testing.assert_allclose(np.float32(found), exact, float(limits.eps) / 2, slack)


SPELLED_OUT = {
    "layer": """mean = ReduceMean<axes = [-1]>(x)
        centred = Sub(x, mean)
        squares = Pow(centred, two)
        variance = ReduceMean<axes = [-1]>(squares)
        safe = Add(variance, tiny)
        deviation = Sqrt(safe)
        y = Div(centred, deviation)""",
    "rms": """squares = Mul(x, x)
        power = ReduceMean<axes = [1]>(squares)
        root = Sqrt(power)
        inverse = Reciprocal(root)
        y = Mul(x, inverse)""",
    "unit": "length = ReduceL2<axes = [1]>(x)\ny = Div(x, length)",
}


@pytest.mark.parametrize("extents", ["2, 70000", "m, n"])
@pytest.mark.parametrize("name", SPELLED_OUT)
def test_spelled_out_norm_is_rounded_once(name, extents):
    x, results = normal(2, 70000, scale=300).astype(np.float16), []
    for type, dtype in ("float16", np.float16), ("float", np.float32):
        signature = f"({type}[{extents}] x) => ({type}[] y)"
        model = make(signature, SPELLED_OUT[name], 17, two=dtype(2), tiny=dtype(1e-3))
        results.append(np.float32(run(model, {"x": x.astype(dtype)})))
    np.testing.assert_allclose(*results, 2**-11, 1e-6)


@pytest.mark.parametrize(
    ("op", "values", "expected"),
    [
        ("ReduceMean", np.int32([2**31 - 1, 2**31 - 3]), 2**31 - 2),
        ("ReduceMean", np.uint32([2**32 - 1] * 3), 2**32 - 1),
        ("ReduceMean", np.int32([-4, -3]), -3),
        ("ReduceMean", np.int64([2**63 - 1, 2**63 - 2, 2**63 - 2]), 2**63 - 2),
        ("ReduceMean", np.int64([-(2**63)] * 3), -(2**63)),
        ("ReduceMean", np.uint64([2**64 - 1, 2**64 - 3]), 2**64 - 2),
        ("ReduceMean", np.int64([4, -1]), 1),
        ("ReduceMean", np.int64([-4, 1]), -1),
        ("ReduceL2", np.int32([3 * 100000001, 4 * 100000001]), 500000005),
        ("ReduceL2", np.int64([2**30, 2**15]), 2**30),
        ("ReduceL2", np.int32([2, 2]), 2),
        ("ReduceL2", np.int32([0, 0]), 0),
    ],
)
def test_integers_are_reduced_exactly(op, values, expected):
    assert run(*single(op, [values], result=values.dtype)).item() == expected


def test_einsum_keeps_its_first_product_wide():
    large, small = np.full((2, 2), 300, np.float16), np.eye(2, dtype=np.float16) / 64
    call = single("Einsum", [large, large, small], result="f2", equation="ab,bc,cd")
    assert run(*call).tolist() == [[2812, 2812]] * 2


def test_quantized_embedding_out_of_range_is_zero():
    model = make(
        "(int64[n] ids) => (float[n, 32] y)",
        "y = com.microsoft.GatherBlockQuantized<block_size = 16>(table, ids, scales)",
        table=integers(0, 256, 6, 16, dtype=np.uint8),
        scales=normal(6, 2),
    )
    check(model, {"ids": np.int64([5, 6, -6, -7, 2**40])}, oracle=runtime)


@pytest.mark.parametrize("op", ["QLinearAdd", "QLinearMul"])
def test_ties_with_an_odd_zero_point(op):
    zero, one, unit = np.uint8(0), np.uint8(1), np.float32(1)
    inputs = [np.uint8([1, 3, 5]), unit / 2, zero, np.uint8([1]), unit, zero, unit, one]
    check(*single(MICROSOFT + op, inputs, result=np.uint8), oracle=runtime)


def test_quantized_softmax_with_any_scale():
    model = make(
        "(uint8[2] x) => (uint8[2] y)",
        "y = com.microsoft.QLinearSoftmax<axis = -1, opset = 13>(x, s, z, t, z)",
        s=0.1,
        t=1 / 100.9,
        z=np.uint8(3),
    )
    check(model, {"x": np.uint8([1, 200])}, oracle=runtime)
