"""Ops at the edges of their types and shapes, which ONNX's node tests leave out."""

import numpy as np
import pytest
from onnx_models import check, integers, make, normal, runtime

import postfuse

END = (1 << 63) - 1


def test_celu_keeps_a_scalar():
    model = make("(float x) => (float y)", "y = Celu<alpha = 2.0>(x)")
    check(model, {"x": np.array(-1, np.float32)}, oracle=runtime)


@pytest.mark.parametrize("alpha", [-2.0, 1e-37])
def test_celu_takes_any_alpha(alpha):
    model = make("(float[4] x) => (float[4] y)", f"y = Celu<alpha = {alpha:.1e}>(x)")
    check(model, {"x": np.float32([-3, -0.5, 2, 1000])}, oracle=runtime)


@pytest.mark.parametrize("type", ["int32", "int64", "uint8"])
def test_an_old_clip_of_integers_has_the_ends_of_their_type(type):
    model = make(f"({type}[3] x) => ({type}[3] y)", "y = Clip<min = 2.0>(x)", opset=9)
    most = np.iinfo(type).max
    y = postfuse.compile(model)(np.array([0, 3, most], type))
    assert y.tolist() == [2, 3, most]


@pytest.mark.parametrize(
    ("limit", "delta"), [(1 << 62, 1 << 60), (END, 1 << 55), (9 - END, -(1 << 55))]
)
def test_a_range_takes_several_huge_steps(limit, delta):
    model = make(
        "(float[n] x) => (int64[] y)",
        "shape = Shape(x) start = Squeeze(shape) y = Range(start, limit, delta)",
        limit=np.int64(limit),
        delta=np.int64(delta),
    )
    check(model, {"x": normal(5)}, {"x": normal(3)}, oracle=runtime)


def test_an_old_clip_has_finite_defaults():
    model = make("(float[3] x) => (float[3] y)", "y = Clip<max = 2.0>(x)", opset=9)
    check(model, {"x": np.float32([-np.inf, 1, np.inf])})


@pytest.mark.parametrize("reduction", ["add", "mul", "max", "min"])
def test_a_scatter_of_bools_does_not_wrap(reduction):
    model = make(
        "(bool[4] x, bool[8] updates) => (bool[4] y)",
        f'y = ScatterElements<reduction = "{reduction}">(x, at, updates)',
        at=[0, 1, 2, 3] * 2,
    )
    x, updates = np.bool_([0, 0, 1, 1]), np.bool_([0, 1, 1, 0, 0, 1, 1, 1])
    expected = [0, 1, 1, 1] if reduction in ("add", "max") else [0, 0, 1, 0]
    assert postfuse.compile(model)(x, updates).tolist() == expected


@pytest.mark.parametrize("step", [1, -1, END, -END])
@pytest.mark.parametrize(("start", "end"), [(1, END), (-END - 1, -1), (END, -END - 1)])
def test_slices_with_the_ends_of_int64(start, end, step):
    model = make(
        "(float[m, n] x) => (float[k] y)",
        """flat = Reshape(x, minus)
        rest = Slice(flat, five, last)
        y = Slice(rest, start, end, "", step)""",
        minus=[-1],
        five=[5],
        last=[END],
        start=[start],
        end=[end],
        step=[step],
    )
    compiled = postfuse.compile(model)
    for x in normal(3, 4), normal(2, 3), normal(0, 2):
        np.testing.assert_array_equal(compiled(x), x.ravel()[5:][start:end:step])


def test_a_backward_slice_of_nothing():
    model = make(
        "(float[0] x, float[n] z) => (float[k] y)",
        """length = Shape(z)
        end = Neg(length)
        y = Slice(x, zero, end, zero, minus)""",
        zero=[0],
        minus=[-1],
    )
    assert postfuse.compile(model)(normal(0), normal(1)).shape == (0,)


def test_arithmetic_on_extents_wraps():
    model = make(
        "(float[n] x) => (int64[1] narrow, int64[1] wide, int64[1] back)",
        """n = Shape(x)
        small = Cast<to = 6>(n)
        product = Mul(small, large)
        narrow = Cast<to = 7>(product)
        half = Mul(n, huge)
        wide = Add(half, half)
        back = Div(half, huge)""",
        large=np.int32([1 << 30]),
        huge=[1 << 62],
    )
    check(model, *({"x": normal(n)} for n in (1, 2, 5)))


def test_products_of_extents_wrap():
    model = make(
        "(float[n] x) => (int64[1] back, bool[1] positive)",
        """n = Shape(x)
        square = Mul(n, n)
        scaled = Mul(square, large)
        back = Div(scaled, large)
        fourth = Mul(square, square)
        positive = Greater(fourth, zero)""",
        large=[1 << 28],
        zero=[0],
    )
    check(model, *({"x": normal(n)} for n in (5, 1 << 18, 6)), oracle=runtime)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint32", "uint64"])
@pytest.mark.parametrize("op", ["MatMul", 'Einsum<equation = "mk,kn">'])
def test_products_of_integers_wrap(op, dtype):
    x, w = (integers(-END, END, *shape, dtype=dtype) for shape in [(3, 7), (7, 5)])
    model = make(f"({dtype}[m, 7] x) => ({dtype}[m, 5] y)", f"y = {op}(x, w)", w=w)
    np.testing.assert_array_equal(postfuse.compile(model)(x), x @ w, strict=True)


def test_a_constant_sum_of_narrow_floats_rounds_once():
    x = np.float16([[2048, 2048], *[[1, 1]] * 8])
    model = make("() => (float16[1, 2] y)", "y = ReduceSum(x, zero)", x=x, zero=[0])
    assert postfuse.compile(model)().tolist() == [[2056, 2056]]


@pytest.mark.parametrize(
    ("left", "right", "left_scale", "right_scale"),
    [((4,), (2, 4, 3), (), (2, 1, 3)), ((3, 4), (4,), (3,), ())],
)
def test_scales_follow_the_product_of_a_vector(left, right, left_scale, right_scale):
    x, w = (integers(0, 9, *shape, dtype=np.uint8) for shape in (left, right))
    s, t = normal(*left_scale), normal(*right_scale)
    body = "y = com.microsoft.MatMulIntegerToFloat(x, w, s, t)"
    model = make(f"(uint8{list(left)} x) => (float[] y)", body, w=w, s=s, t=t)
    expected = (x * s[..., None]) @ (w * t)
    np.testing.assert_allclose(postfuse.compile(model)(x), expected, 1e-4, strict=True)


@pytest.mark.parametrize("mode", ["SAME_UPPER", "SAME_LOWER", "VALID", ""])
def test_automatic_padding_completes_the_last_tile(mode):
    model = make(
        "(float[1, 2, h, w] x) => (float[] y)",
        f'y = Conv<auto_pad = "{mode}", strides = [4, 2]>(x, weights)',
        weights=normal(3, 2, 4, 2),
    )
    check(model, {"x": normal(1, 2, 8, 4)}, {"x": normal(1, 2, 5, 3)}, oracle=runtime)
