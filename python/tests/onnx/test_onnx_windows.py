"""Convolutions, poolings and resizing, against ONNX Runtime."""

import numpy as np
import pytest
from onnx_models import check, integers, make, normal, runtime, single

import postfuse
from postfuse.onnx import ModelError


def check_single(op, inputs, result=np.float32, **attributes):
    check(*single(op, inputs, result=result, **attributes), oracle=runtime)


@pytest.mark.parametrize(
    ("source", "weights", "attributes"),
    [
        ((2, 3, 19), (5, 3, 4), {"strides": [3], "pads": [2, 0]}),
        ((1, 6, 9, 8), (4, 3, 3, 2), {"group": 2, "dilations": [2, 3]}),
        ((1, 5, 7, 7), (5, 1, 3, 3), {"group": 5, "pads": [1, 0, 2, 1]}),
        ((2, 4, 6, 5), (12, 1, 2, 3), {"group": 4, "strides": [2, 1]}),
        ((1, 2, 6, 6), (18, 1, 3, 3), {"group": 2, "auto_pad": "SAME_LOWER"}),
        (
            (1, 2, 4, 5, 6),
            (3, 2, 2, 3, 2),
            {"strides": [1, 2, 3], "auto_pad": "SAME_UPPER"},
        ),
    ],
)
def test_convolution(source, weights, attributes):
    inputs = [normal(*source), normal(*weights), normal(weights[0])]
    check_single("Conv", inputs, **attributes)


@pytest.mark.parametrize(
    "attributes",
    [
        {"strides": [2, 2], "pads": [1, 1, 1, 1]},
        {"strides": [3, 2], "pads": [1, 0, 0, 3], "output_padding": [2, 1]},
        {"strides": [2, 1], "dilations": [2, 3], "group": 2},
        {"strides": [2, 3], "auto_pad": "SAME_UPPER", "group": 4},
        {"strides": [2, 2], "output_shape": [8, 11]},
    ],
)
def test_transposed_convolution(attributes):
    bias = normal(3 * attributes.get("group", 1))
    inputs = [normal(2, 4, 4, 5), normal(4, 3, 3, 4), bias]
    check_single("ConvTranspose", inputs, **attributes)


@pytest.mark.parametrize(
    "attributes",
    [
        "strides = [2, 2], pads = [1, 1, 1, 1]",
        "strides = [5, 2], output_padding = [2, 1], group = 2",
        "strides = [1, 4], dilations = [2, 6]",
        "strides = [3, 2], dilations = [2, 2], pads = [4, 0, 0, 7], group = 4",
    ],
)
def test_transposed_convolution_keeps_nan_to_its_window(attributes):
    weights = normal(4, 2, 3, 4)
    model = make(
        "(float[1, 4, h, w] x) => (float[] y)",
        f"y = ConvTranspose<{attributes}>(x, weights)",
        weights=weights,
    )
    x = normal(1, 4, 7, 8)
    x[0, 0, 1, 1], x[0, 3, 5, 6] = np.nan, np.inf
    check(model, {"x": x}, oracle=runtime)


@pytest.mark.parametrize("group", [1, 2, 4])
def test_padding_is_the_zero_point(group):
    x = integers(0, 256, 2, 4, 6, 5, dtype=np.uint8)
    weights = integers(0, 256, 8, 4 // group, 3, 3, dtype=np.uint8)
    inputs = [x, weights, np.uint8(200), np.uint8(31)]
    check_single("ConvInteger", inputs, np.int32, group=group, pads=[2, 1, 0, 1])


POOLS = {
    "max": "MaxPool<",
    "average": "AveragePool<",
    "counted": "AveragePool<count_include_pad = 1, ",
    "norm": "LpPool<p = 3, ",
}


@pytest.mark.parametrize("ceil", [0, 1])
@pytest.mark.parametrize("kind", POOLS)
def test_pooling_of_any_size(kind, ceil):
    model = make(
        "(float[n, 3, h, w] x) => (float[] y)",
        f"y = {POOLS[kind]} kernel_shape = [3, 2], strides = [2, 3],"
        f" pads = [1, 1, 0, 1], ceil_mode = {ceil}>(x)",
    )
    calls = [{"x": normal(2, 3, h, w)} for h, w in [(7, 7), (8, 5), (3, 6)]]
    check(model, *calls, oracle=runtime)


@pytest.mark.parametrize("order", [0, 1])
def test_indices_of_maxima(order):
    model = make(
        "(float[2, 3, 5, 6] x) => (float[] y, int64[] at)",
        "y, at = MaxPool<kernel_shape = [3, 2], strides = [2, 1], pads = [1, 1, 1, 0],"
        f" storage_order = {order}>(x)",
    )
    # There are ties, and elements below the padding.
    check(model, {"x": integers(-3, 1, 2, 3, 5, 6, dtype=np.float32)}, oracle=runtime)


def test_residual_network_of_any_size():
    model = make(
        "(float[n, 3, h, w] x) => (float[] y)",
        """
        stem = Conv<strides = [2, 2], pads = [2, 2, 2, 2]>(x, first)
        normed = BatchNormalization(stem, scale, shift, shift, scale)
        active = Relu(normed)
        pooled = MaxPool<kernel_shape = [3, 3], strides = [2, 2],
                         pads = [1, 1, 1, 1]>(active)
        each = Conv<group = 8, pads = [1, 1, 1, 1]>(pooled, depthwise)
        mixed = Conv<pads = [1, 1, 1, 1]>(each, second, shift)
        sum = Add(mixed, pooled)
        up = ConvTranspose<strides = [2, 2], pads = [1, 1, 1, 1]>(sum, last)
        y = Flatten(up)
        """,
        first=normal(8, 3, 5, 5, scale=0.1),
        depthwise=normal(8, 1, 3, 3, scale=0.3),
        second=normal(8, 8, 3, 3, scale=0.1),
        last=normal(8, 2, 4, 4, scale=0.1),
        scale=np.abs(normal(8)) + 1,
        shift=normal(8),
    )
    calls = [
        {"x": normal(n, 3, h, w)} for n, h, w in [(1, 16, 16), (2, 13, 22), (1, 1, 3)]
    ]
    check(model, *calls, oracle=runtime)


def test_window_that_does_not_fit():
    model, _ = single("Conv", [normal(1, 2, 4), normal(3, 2, 3)], dilations=[2])
    with pytest.raises(ModelError, match="spans 5, got the extent 4 and the padding 0"):
        postfuse.compile(model)
    model = make(
        "(float[1, 2, n] x) => (float[] y)", "y = Conv(x, w)", w=normal(3, 2, 5)
    )
    with pytest.raises(postfuse.Error, match="room for a window"):
        postfuse.compile(model)(normal(1, 2, 4))


@pytest.mark.parametrize("scales", [(1, 1, 2, 3), (1, 1, 0.6, 1.7)])
@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize(
    "transformation", ["half_pixel", "asymmetric", "align_corners"]
)
def test_resize(scales, mode, transformation):
    model = make(
        "(float[n, 3, h, 6] x) => (float[] y)",
        f'y = Resize<mode = "{mode}",'
        f' coordinate_transformation_mode = "{transformation}">(x, , scales)',
        scales=np.float32(scales),
    )
    check(model, {"x": normal(2, 3, 7, 6)}, oracle=runtime)
