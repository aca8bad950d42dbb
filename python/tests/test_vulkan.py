"""Sums on Vulkan that are too long for the reference interpreter."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import postfuse


@pytest.mark.parametrize(
    ("shape", "axis", "kept"),
    [((6_000_000, 3), 0, "1x3"), ((1, 18_000_000), 1, "1x1")],
)
def test_a_long_sum_does_not_drift(shape, axis, kept):
    extents = "x".join("?" if extent > 3 else str(extent) for extent in shape)
    source, result = f"tensor<{extents}xf32>", f"tensor<{kept}xf32>"
    model = postfuse.compile(
        f"""func.func @main(%x: {source}) -> {result} {{
          %y = postfuse.reduce sum %x axes [{axis}] : {source} -> {result}
          return %y : {result}
        }}""",
        target="vulkan",
    )
    x = np.full(shape, 0.7, np.float32)
    total = model(x)
    assert_allclose(total, 0.7 * shape[axis], rtol=1e-5)
    assert_array_equal(model(x), total)


def test_a_product_outlasts_the_loop_limit_of_lavapipe():
    # It has 65,536 steps of the one shader that few rows take, and one term more.
    depth = 65_536 * 64 + 1
    source, weights = f"tensor<4x{depth}xi8>", f"tensor<1x{depth}xi32>"
    model = postfuse.compile(
        f"""func.func @main(%x: {source}, %w: {weights}) -> tensor<4x1xi32> {{
          %y = postfuse.inner_product %x, %w : {source}, {weights} -> tensor<4x1xi32>
          return %y : tensor<4x1xi32>
        }}""",
        target="vulkan",
    )
    y = model(np.ones((4, depth), np.int8), np.ones((1, depth), np.int32))
    assert_array_equal(y, depth)
