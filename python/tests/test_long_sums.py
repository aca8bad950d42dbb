"""Float sums of many equal terms, which drift most in a single accumulator."""

import numpy as np
import pytest

import postfuse

TERM = np.float32(0.7)


def run_on_any_threads(text, *inputs):
    one, *others = (postfuse.compile(text, threads=n)(*inputs) for n in (1, 2, 5))
    for other in others:
        np.testing.assert_array_equal(other, one)
    return one


def reduction(axis):
    result = "tensor<?x1xf32>" if axis else "tensor<1x?xf32>"
    return f"""func.func @main(%x: tensor<?x?xf32>) -> {result} {{
      %0 = postfuse.reduce sum %x axes [{axis}] : tensor<?x?xf32> -> {result}
      return %0 : {result} }}"""


def product(weights):
    w = f"tensor<3x?x{weights}>"
    return f"""func.func @main(%x: tensor<?x?xf32>, %w: {w}) -> tensor<?x3xf32> {{
      %0 = postfuse.inner_product %x, %w : tensor<?x?xf32>, {w} -> tensor<?x3xf32>
      return %0 : tensor<?x3xf32> }}"""


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((1_000_003, 3), 0), ((40_001, 70), 0), ((1, 9_000_001), 1), ((9, 300_007), 1)],
)
def test_a_reduction_does_not_drift(shape, axis):
    found = run_on_any_threads(reduction(axis), np.full(shape, TERM))
    np.testing.assert_allclose(found, shape[axis] * float(TERM), rtol=2e-5)


@pytest.mark.parametrize("axis", [0, 1])
def test_a_long_reduction_takes_each_term_once(axis):
    x = np.random.default_rng(0).integers(-9, 9, (200_003, 5)).astype(np.float32)
    x = x.T.copy() if axis else x
    found = run_on_any_threads(reduction(axis), x)
    np.testing.assert_array_equal(found, x.sum(axis, keepdims=True))


@pytest.mark.parametrize(("weights", "dtype"), [("f32", np.float32), ("i8", np.int8)])
def test_an_inner_product_does_not_drift(weights, dtype):
    depth = 400_003
    x, w = np.full((8, depth), TERM), np.ones((3, depth), dtype)
    found = run_on_any_threads(product(weights), x, w)
    np.testing.assert_allclose(found, depth * float(TERM), rtol=1e-4)


def test_a_deep_row_has_the_same_bits_alone_and_in_a_batch():
    rng = np.random.default_rng(0)
    x, w = (rng.standard_normal((n, 20_011), np.float32) for n in (15, 3))
    together = run_on_any_threads(product("f32"), x, w)
    np.testing.assert_allclose(together, x.astype(float) @ w.T, atol=1e-2)
    alone = postfuse.compile(product("f32"))(x[9:10], w)
    np.testing.assert_array_equal(alone, together[9:10])
