"""Scatters, running sums and top-k, at sizes that take each path of the kernels."""

import numpy as np
import pytest
from onnx_models import make

import postfuse

rng = np.random.default_rng(0)


def run(model, *inputs):
    """The results, which are the same on one thread and on several."""
    one, many = (postfuse.compile(model, threads=n).run(list(inputs)) for n in (1, 3))
    for left, right in zip(one, many, strict=True):
        np.testing.assert_array_equal(left, right)
    return one


@pytest.mark.parametrize("largest", [0, 1])
@pytest.mark.parametrize("count", [0, 1, 16, 17, 300, 2501, 5003])
@pytest.mark.parametrize("order", ["random", "rising"])
def test_top_k_takes_any_k_and_keeps_ties_in_order(order, count, largest):
    model = make(
        "(float[n, m] x, int64[1] k) => (float[n, c] values, int64[n, c] indices)",
        f"values, indices = TopK<largest = {largest}>(x, k)",
    )
    x = rng.integers(-900, 900, (7, 5003)).astype(np.float32)
    if order == "rising":
        x.sort(1)
    values, indices = run(model, x, np.array([count]))
    expected = np.argsort(-x if largest else x, 1, kind="stable")[:, :count]
    np.testing.assert_array_equal(indices, expected)
    np.testing.assert_array_equal(values, np.take_along_axis(x, expected, 1))


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_running_sum_goes_along_any_dynamic_axis(axis):
    model = make(
        "(int64[a, b, c] x) => (int64[a, b, c] y)",
        f"axis = Constant<value_int = {axis}>()\n y = CumSum(x, axis)",
    )
    x = rng.integers(-(2**40), 2**40, (5, 37, 1100))
    np.testing.assert_array_equal(run(model, x)[0], x.cumsum(axis))


def test_a_long_running_sum_does_not_drift():
    model = make(
        "(float[n] x) => (float[n] y)",
        "axis = Constant<value_int = 0>()\n y = CumSum(x, axis)",
    )
    x = np.full(3_000_000, 0.7, np.float32)
    np.testing.assert_allclose(run(model, x)[0], x.cumsum(dtype=float), rtol=1e-6)


def test_repeated_indices_are_added_in_their_order():
    model = make(
        "(float[r, c] x, int64[n, c] at, float[n, c] updates) => (float[r, c] y)",
        'y = ScatterElements<reduction = "add">(x, at, updates)',
    )
    x, updates = (rng.standard_normal((n, 70), np.float32) for n in (50, 4000))
    at = rng.integers(-50, 50, updates.shape)
    (found,) = run(model, x, at, updates)
    np.add.at(x, (at, np.arange(70)), updates)
    np.testing.assert_array_equal(found, x)


ROWS = make(
    "(float[9, 40] x, int64[n, 1] at, float[n, 40] updates) => (float[9, 40] y)",
    "y = ScatterND(x, at, updates)",
)


def test_the_last_row_at_an_index_wins():
    x, updates = (rng.standard_normal((n, 40), np.float32) for n in (9, 4))
    (found,) = run(ROWS, x, np.array([[3], [-1], [3], [0]]), updates)
    x[[8, 3, 0]] = updates[1:]
    np.testing.assert_array_equal(found, x)


def test_a_row_out_of_range_is_an_error():
    x = np.zeros((9, 40), np.float32)
    with pytest.raises(postfuse.Error, match=r"ScatterND.*got 9"):
        run(ROWS, x, np.array([[9]]), x[:1])
