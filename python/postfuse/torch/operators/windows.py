"""Convolutions and poolings."""

from collections.abc import Sequence

import numpy as np

from postfuse.onnx.elements import BOOL, F32, I64, Array
from postfuse.onnx.errors import UnsupportedError
from postfuse.onnx.extents import Extent, fixed, fixed_shape, product
from postfuse.onnx.graph import Tensor
from postfuse.onnx.idioms import look_up, mean, squeeze, unsqueeze
from postfuse.onnx.operators.convolution import average, find_maxima, round_up
from postfuse.onnx.windows import Window, convolution, pool

from ..site import Results, Site, translates


def _per_axis(numbers: Sequence[Extent], count: int) -> tuple[int, ...]:
    """One number stands for all."""
    return fixed_shape(numbers) * (count // len(numbers))


@translates("convolution")
def _convolution(
    _: Site,
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None,
    strides: Sequence[Extent],
    padding: Sequence[Extent],
    dilations: Sequence[Extent],
    is_transposed: bool,
    added: Sequence[Extent],
    groups: Extent,
) -> Tensor:
    lists = weights.shape[2:], strides, dilations, padding, added
    windows = [
        Window(size, stride, dilation, pad, pad - more * is_transposed)
        for size, stride, dilation, pad, more in zip(
            *(_per_axis(numbers, x.rank - 2) for numbers in lists), strict=True
        )
    ]
    return convolution(
        x, weights, windows, x.element, fixed(groups), is_transposed, bias=bias
    )


class _Pooling:
    """The operand with an axis for a batch, and the windows that slide over it."""

    def __init__(
        self,
        site: Site,
        x: Tensor,
        sizes: Sequence[Extent],
        strides: Sequence[Extent],
        padding: Sequence[Extent],
        dilations: Sequence[Extent],
        rounds_up: bool,
    ):
        count = 3 if "3d" in site.name else 2
        self._added = range(count + 2 - x.rank)
        self.x = unsqueeze(x, self._added)
        lists = sizes, strides or sizes, dilations, padding, padding
        self.stated = list(map(Window, *(_per_axis(each, count) for each in lists)))
        self.windows = (
            list(map(round_up, self.stated, self.x.shape[2:]))
            if rounds_up
            else self.stated
        )

    def finish(self, y: Tensor) -> Tensor:
        return squeeze(y, self._added)


@translates("max_pool2d_with_indices", "max_pool3d_with_indices")
def _max_pool(
    site: Site,
    x: Tensor,
    sizes: Sequence[Extent],
    strides: Sequence[Extent],
    padding: Sequence[Extent],
    dilations: Sequence[Extent],
    rounds_up: bool,
) -> Results:
    pooling = _Pooling(site, x, sizes, strides, padding, dilations, rounds_up)
    maxima = pool("max", pooling.x, pooling.windows)
    if not any(user.args[1] == 1 for user in site.node.users):
        return pooling.finish(maxima), None
    area = product(pooling.x.shape[2:])
    indices = find_maxima(pooling.x, maxima, pooling.windows).binary("rem", area)
    return pooling.finish(maxima), pooling.finish(indices)


@translates("avg_pool2d", "avg_pool3d")
def _average_pool(
    site: Site,
    x: Tensor,
    sizes: Sequence[Extent],
    strides: Sequence[Extent],
    padding: Sequence[Extent],
    rounds_up: bool,
    counts_padding: bool,
    divisor: int | None,
) -> Tensor:
    if not x.element.is_float:
        raise UnsupportedError(f"elements of type {x.element}")
    pooling = _Pooling(site, x, sizes, strides, padding, [1], rounds_up)
    if divisor is not None:
        return pooling.finish(
            pool("sum", site.wide(pooling.x), pooling.windows) / divisor
        )
    return pooling.finish(
        average(pooling.x, pooling.stated, list(pooling.windows), counts_padding)
    )


def _cover(extent: Extent, count: int) -> tuple[Array, Array]:
    """Columns with the bounds of `count` windows that cover an axis."""
    results, size = np.arange(count)[:, None], fixed(extent)
    return results * size // count, -(-(results + 1) * size // count)


@translates("adaptive_max_pool2d", "adaptive_max_pool3d")
def _adaptive_max_pool(site: Site, x: Tensor, sizes: Sequence[Extent]) -> Results:
    for axis, count in enumerate(fixed_shape(sizes), x.rank - len(sizes)):
        starts, ends = _cover(x.shape[axis], count)
        taps = np.minimum(starts + np.arange((ends - starts).max()), ends - 1)
        terms = look_up(x, site.graph.constant(taps, I64), axis)
        x = squeeze(terms.reduce("max", [axis + 1]), [axis + 1])
    return x, None


def _average_unevenly(x: Tensor, axis: int, count: int) -> Tensor:
    starts, ends = _cover(x.shape[axis], count)
    taps = starts + np.arange((ends - starts).max())
    shape = [*taps.shape, *[1] * (x.rank - axis - 1)]
    terms = look_up(x, x.graph.constant(np.minimum(taps, ends - 1), I64), axis)
    is_inside = x.graph.constant(np.reshape(taps < ends, shape), BOOL)
    sums = is_inside.select(terms, 0).reduce("sum", [axis + 1])
    sizes = x.graph.constant(np.reshape(ends - starts, [count, 1, *shape[2:]]), F32)
    return squeeze(sums / sizes, [axis + 1])


@translates("_adaptive_avg_pool2d", "_adaptive_avg_pool3d")
def _adaptive_average_pool(site: Site, x: Tensor, sizes: Sequence[Extent]) -> Tensor:
    counts, x = fixed_shape(sizes), site.wide(x)
    axes = range(x.rank - len(counts), x.rank)
    if set(counts) == {1}:
        return mean(x, axes)
    pairs = list(zip(fixed_shape(x.shape[axes[0] :]), counts, strict=True))
    if all(extent % count == 0 for extent, count in pairs):
        steps = [extent // count for extent, count in pairs]
        return _average_pool(site, x, steps, steps, [0], False, False, None)
    for axis, count in zip(axes, counts, strict=True):
        x = _average_unevenly(x, axis, count)
    return x
