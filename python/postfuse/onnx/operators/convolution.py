"""Convolutions, poolings, and the other ops that slide a window."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..elements import Element
from ..errors import ModelError
from ..extents import Extent, describe, fixed, fixed_shape
from ..graph import Tensor
from ..idioms import positions, squeeze, unsqueeze, widen
from ..node import Node, Results, translates
from ..windows import Window, convolution, pool, spatial_extents, unfold

_NO_INDEX = np.iinfo(np.int64).max


def _per_axis(node: Node, name: str, count: int, default: int) -> list[int]:
    numbers = node.integers(name, [default] * count) or [default] * count
    if len(numbers) != count or min(numbers) < default:
        raise ModelError(
            f"expected {count} numbers of at least {default} as {name!r}, got {numbers}"
        )
    return numbers


def _read_windows(node: Node, sizes: Sequence[int]) -> tuple[list[Window], str]:
    """The windows that the attributes state, and the mode of automatic padding."""
    count = len(sizes)
    # ONNX Runtime also takes an empty mode.
    mode = node.choice("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", "")
    pads = _per_axis(node, "pads", 2 * count, 0)
    if any(pads) and mode not in ("NOTSET", ""):
        raise ModelError(f"expected no 'pads' with {mode} as 'auto_pad', got {pads}")
    strides = _per_axis(node, "strides", count, 1)
    dilations = _per_axis(node, "dilations", count, 1)
    windows = map(Window, sizes, strides, dilations, pads[:count], pads[count:])
    return list(windows), mode or "NOTSET"


def _share_padding(window: Window, total: int, mode: str) -> Window:
    """The odd element goes after the axis for SAME_UPPER, and else before it."""
    low = total // 2 if mode == "SAME_UPPER" else total - total // 2
    return replace(window, low=low, high=total - low)


def _sliding_windows(node: Node, x: Tensor, sizes: Sequence[int]) -> list[Window]:
    windows, mode = _read_windows(node, sizes)
    if mode.startswith("SAME"):
        for axis, window in enumerate(windows):
            is_even = window.stride == 1 or window.span == 1
            rest = 0 if is_even else (fixed(x.shape[2 + axis]) - 1) % window.stride
            windows[axis] = _share_padding(window, max(window.span - 1 - rest, 0), mode)
    return windows


def _kernel_of(node: Node, x: Tensor, weights: Tensor) -> Sequence[int]:
    spatial_extents(x)
    sizes = fixed_shape(weights.expect_rank(x.rank).shape[2:])
    if tuple(stated := node.integers("kernel_shape", sizes)) != sizes:
        raise ModelError(f"expected {describe(sizes)} as 'kernel_shape', got {stated}")
    return sizes


def convolve(
    node: Node,
    x: Tensor,
    weights: Tensor,
    element: Element,
    **parameters: Tensor | None,
) -> Tensor:
    windows = _sliding_windows(node, x, _kernel_of(node, x, weights))
    groups = node.positive("group", 1)
    return convolution(x, weights, windows, element, groups, False, **parameters)


@translates("Conv")
def _conv(node: Node) -> Tensor:
    x = node.input(0, "float")
    return convolve(node, x, x.like(node.input(1)), x.element, bias=node.optional(2))


@translates("ConvTranspose")
def _conv_transpose(node: Node) -> Tensor:
    x = node.input(0, "float")
    weights = x.like(node.input(1))
    windows, mode = _read_windows(node, _kernel_of(node, x, weights))
    additions = _per_axis(node, "output_padding", len(windows), 0)
    wanted = node.integers("output_shape", [])
    if wanted and len(wanted) not in (len(windows), x.rank):
        raise ModelError(
            f"expected {len(windows)} numbers as 'output_shape', got {wanted}"
        )
    for axis, (window, added) in enumerate(zip(windows, additions, strict=True)):
        # What is left over if each element of the input gives a stride of results.
        total = window.span + added - window.stride
        if wanted:
            total += (
                fixed(x.shape[2 + axis]) * window.stride - wanted[axis - len(windows)]
            )
        if wanted or mode.startswith("SAME"):
            window = _share_padding(window, max(total, 0), mode)
            added -= min(total, 0)
        windows[axis] = replace(window, high=window.high - added)
    groups = node.positive("group", 1)
    return convolution(
        x, weights, windows, x.element, groups, True, bias=node.optional(2)
    )


def round_up(window: Window, extent: Extent) -> Window:
    """`window` with the padding that `ceil_mode` adds."""
    added = window.stride - 1
    if isinstance(extent, int):
        added = (window.span - extent - window.low - window.high) % window.stride
    # No window starts in the padding after the axis.
    high = window.high + added
    if high >= window.span:
        high = (
            window.high
            if isinstance(extent, int)
            else max(window.high, window.span - 1)
        )
    return replace(window, high=high)


def _pooling_windows(node: Node, x: Tensor) -> tuple[list[Window], list[Window]]:
    """The windows as they are stated, and with the padding that `ceil_mode` adds."""
    extents, sizes = spatial_extents(x), node.integers("kernel_shape")
    if len(sizes) != len(extents):
        raise ModelError(
            f"expected a 'kernel_shape' for {describe(x.shape)}, got {sizes}"
        )
    stated = _sliding_windows(node, x, sizes)
    if not node.flag("ceil_mode") or node.text("auto_pad", "") not in ("NOTSET", ""):
        return stated, stated
    return stated, list(map(round_up, stated, extents))


def average_pool(node: Node, x: Tensor) -> Tensor:
    stated, windows = _pooling_windows(node, x)
    return average(x, stated, windows, node.flag("count_include_pad"))


def average(
    x: Tensor, stated: list[Window], windows: list[Window], counts_padding: bool
) -> Tensor:
    """`windows` are those that are `stated`, after any `round_up`."""
    # ONNX's tests count all the taps of a dilated window, wherever they are.
    is_dilated = any(window.dilation > 1 for window in windows)
    if not counts_padding or windows == stated or is_dilated:
        return pool("average", x, windows, counts_padding)
    # What `ceil_mode` adds is not counted, so the rest is made a part of the input.
    for axis, window in enumerate(stated):
        x = x.pad(2 + axis, window.low, window.high)
        windows[axis] = replace(window, low=0, high=windows[axis].high - window.high)
    return pool("average", x, windows)


@translates("AveragePool")
def _average_pool(node: Node) -> Tensor:
    return average_pool(node, node.input(0, "float"))


@translates("LpPool")
def _lp_pool(node: Node) -> Tensor:
    x, order = node.input(0, "float"), node.positive("p", 2)
    _, windows = _pooling_windows(node, x)
    if order == 2:
        norm = pool("sum", widen(x).eltwise("square"), windows).eltwise("sqrt")
    else:
        powers = widen(x).eltwise("abs").binary("pow", order)
        norm = pool("sum", powers, windows).binary("pow", 1 / order)
    return norm.cast(x.element)


def find_maxima(x: Tensor, maxima: Tensor, windows: Sequence[Window]) -> Tensor:
    """The row-major index in `x` of the first maximum in each window."""
    taps = range(x.rank, x.rank + len(windows))
    # The padding has no index, so its value does not matter.
    values = unfold(x, 2, windows, 0)
    indices = unfold(x.graph.iota(x.size).reshape(x.shape), 2, windows, _NO_INDEX)
    is_maximum = values.equals(unsqueeze(maxima, taps)) | values.differs(values)
    return squeeze(is_maximum.select(indices, _NO_INDEX).reduce("min", taps), taps)


@translates("MaxPool")
def _max_pool(node: Node) -> Results:
    x = node.input(0, "float", "signed", "unsigned")
    _, windows = _pooling_windows(node, x)
    maxima, is_column_major = pool("max", x, windows), node.flag("storage_order")
    if node.output_count == 1:
        return maxima
    indices = find_maxima(x, maxima, windows)
    if not is_column_major:
        return maxima, indices
    # The spatial digits of the index change places; those of the channel stay.
    rest = indices
    result = positions(indices, 0) * x.shape[1] + positions(indices, 1)
    for extent in reversed(x.shape[2:]):
        result = result * extent + rest.binary("rem", extent)
        rest /= extent
    return maxima, result


@translates("LRN")
def _local_response_normalization(node: Node) -> Tensor:
    x, size = node.input(0, "float"), node.positive("size")
    if x.rank < 2:
        raise ModelError(f"expected a batch and channels, got {describe(x.shape)}")
    window = Window(size, low=(size - 1) // 2, high=size // 2)
    squares = unfold(widen(x), 1, [window], 0).eltwise("square")
    sums = squeeze(squares.reduce("sum", [2]), [2])
    base = sums * (node.number("alpha", 1e-4) / size) + node.number("bias", 1)
    return (widen(x) * base.binary("pow", -node.number("beta", 0.75))).cast(x.element)
