"""Resize and Upsample, one axis at a time.

Each result is a weighted sum of a few elements. Which ones, and their weights,
are worked out here and become constants.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..elements import F32, I32, Array
from ..errors import ModelError, UnsupportedError
from ..extents import Extent, describe, fixed
from ..graph import Tensor
from ..idioms import along, look_up, repeat_each, squeeze
from ..node import Node, normalise_axes, translates
from ..protos import AttributeProto

#: The most entries in the tables of one axis.
_MAX_TABLE = 1 << 24
#: Up to this many terms are added one by one, which fuses better than a reduction.
_MAX_SPELLED_TAPS = 4
_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}
_TRANSFORMATIONS = (
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
    "tf_half_pixel_for_nn",
    "tf_crop_and_resize",
)


@dataclass(frozen=True)
class _Axis:
    """An axis of `extent` elements that becomes one of `count`."""

    extent: int
    count: int
    #: The scale as a fraction, which keeps exact what falls on a tie.
    numerator: float
    denominator: float
    #: The region of interest, from 0 to 1.
    start: float
    end: float

    def coordinates(self, transformation: str) -> Array:
        """Where each result lies in the input."""
        at, last = np.arange(self.count, dtype=np.float64), self.extent - 1
        centres = (at + 0.5) * self.denominator / self.numerator
        exact_count = self.extent * self.numerator / self.denominator
        match transformation:
            case "asymmetric":
                return at * self.denominator / self.numerator
            case "tf_half_pixel_for_nn":
                return centres
            case "half_pixel_symmetric":
                return centres - 0.5 + self.extent / 2 * (1 - self.count / exact_count)
            case "align_corners" | "pytorch_half_pixel" if self.count == 1:
                return at
            case "align_corners":
                return at * last / (self.count - 1)
            case "tf_crop_and_resize" if self.count == 1:
                return at + (self.start + self.end) / 2 * last
            case "tf_crop_and_resize":
                return self.start * last + at * (self.end - self.start) * last / (
                    self.count - 1
                )
        return centres - 0.5


@dataclass(frozen=True)
class _Method:
    mode: str
    transformation: str
    rounding: str
    cubic_coefficient: float = -0.75
    antialias: bool = False
    exclude_outside: bool = False
    extrapolation: float = 0

    def only_repeats(self, scale: float) -> bool:
        """Whether each element simply comes `scale` times."""
        is_centred = (
            "half_pixel" in self.transformation and "tf" not in self.transformation
        )
        return (
            self.mode == "nearest"
            and scale.is_integer()
            and (
                self.rounding.startswith("round")
                if is_centred
                else (self.transformation, self.rounding) == ("asymmetric", "floor")
            )
        )

    def taps(self, axis: _Axis, coordinates: Array) -> tuple[Array, Array]:
        """The elements that each result is made of, and their weights."""
        stretch = max(axis.denominator / axis.numerator, 1) if self.antialias else 1
        reach = math.ceil((1 if self.mode == "linear" else 2) * stretch)
        _check_table(axis.count * 2 * reach)
        indices = np.floor(coordinates)[:, None] + np.arange(1 - reach, 1 + reach)
        distance, a = (
            np.abs(indices - coordinates[:, None]) / stretch,
            self.cubic_coefficient,
        )
        if self.mode == "linear":
            weights = np.maximum(1 - distance, 0)
        else:
            near = ((a + 2) * distance - (a + 3)) * distance**2 + 1
            far = (((distance - 5) * distance + 8) * distance - 4) * a
            weights = np.select([distance <= 1, distance < 2], [near, far])
        if self.exclude_outside:
            weights *= (indices >= 0) & (indices < axis.extent)
        totals = weights.sum(1, keepdims=True)
        # A tap of no weight reads the nearest element, so it brings in no NaN.
        indices = np.where(weights == 0, np.round(coordinates)[:, None], indices)
        return indices, weights / np.where(totals == 0, 1, totals)


def _check_table(entries: int) -> None:
    if entries > _MAX_TABLE:
        raise UnsupportedError(f"more than {_MAX_TABLE} terms along one axis")


def _resize_axis(x: Tensor, at: int, axis: _Axis, method: _Method) -> Tensor:
    if axis.count == 0:
        return x.slice(at, 0, 0)
    if axis.extent == 0:
        raise ModelError(f"expected elements to resize, got {describe(x.shape)}")
    _check_table(axis.count)
    graph, coordinates = x.graph, axis.coordinates(method.transformation)

    def read(indices: Array) -> Tensor:
        return look_up(x, graph.constant(np.clip(indices, 0, axis.extent - 1), I32), at)

    if np.array_equal(coordinates, np.arange(axis.extent)):
        return x
    if method.mode == "nearest":
        y = read(_ROUNDINGS[method.rounding](coordinates))
    else:
        indices, weights = method.taps(axis, coordinates)
        trailing = [1] * (x.rank - at - 1)
        if indices.shape[1] > _MAX_SPELLED_TAPS:
            factors = graph.constant(weights.reshape(*weights.shape, *trailing), F32)
            y = squeeze((read(indices) * factors).reduce("sum", [at + 1]), [at + 1])
        else:
            terms = [
                read(column) * graph.constant(factors.reshape(-1, *trailing), F32)
                for column, factors in zip(indices.T, weights.T, strict=True)
            ]
            y = sum(terms[1:], terms[0])
    is_inside = (coordinates >= 0) & (coordinates <= axis.extent - 1)
    if method.transformation != "tf_crop_and_resize" or is_inside.all():
        return y
    return (along(graph.constant(is_inside, I32), at, y) > 0).select(
        y, method.extrapolation
    )


def _expect_count(numbers: list[float] | list[Extent], count: int, what: str) -> None:
    if len(numbers) != count:
        raise ModelError(f"expected {count} {what}, got {describe(numbers)}")


def _resize(
    x: Tensor,
    method: _Method,
    axes: list[int],
    scales: list[float],
    sizes: list[Extent],
    region: list[float],
) -> Tensor:
    """`sizes` may be left out, or else `scales`."""
    y = x if method.mode == "nearest" else x.cast(F32)

    def turn(index: int) -> tuple[bool, int]:
        """Shrinking first leaves the least work. Within a row each element is
        gathered by itself, so the last axis goes where the tensor is smallest."""
        at = axes[index]
        if scales:
            shrinks = scales[index] < 1
        else:
            size, extent = sizes[index], x.shape[at]
            shrinks = (
                isinstance(size, int) and isinstance(extent, int) and size < extent
            )
        return (False, at) if shrinks else (True, -at)

    for index in sorted(range(len(axes)), key=turn):
        at, scale = axes[index], scales[index] if scales else None
        bounds = region[index :: len(axes)] or [0, 1]
        if scale is not None and not 0 < scale < math.inf:
            raise ModelError(f"expected positive scales, got {scales}")
        is_kept = sizes[index] == x.shape[at] if sizes else True
        if is_kept and scale in (None, 1) and bounds == [0, 1]:
            continue
        if scale is not None and not sizes and method.only_repeats(scale):
            y = repeat_each(y, at, int(scale))
            continue
        extent = fixed(x.shape[at])
        count = (
            fixed(sizes[index])
            if sizes
            else int(np.float32(extent) * np.float32(scale))
        )
        if count < 0:
            raise ModelError(f"expected no negative size, got {describe(sizes)}")
        fraction = (count, extent) if scale is None else (scale, 1)
        y = _resize_axis(y, at, _Axis(extent, count, *fraction, *bounds), method)
    return y if y.element is x.element else y.reorder(x.element)


def _floats(node: Node, index: int) -> list[float]:
    tensor = node.optional(index)
    if tensor is None or tensor.size == 0:
        return []
    return [float(number) for number in tensor.expect_rank(1).numbers()]


def _upsample(node: Node, scales: list[float]) -> Tensor:
    x = node.input()
    _expect_count(scales, x.rank, "scales")
    method = _Method(node.choice("mode", "nearest", "linear"), "asymmetric", "floor")
    return _resize(x, method, list(range(x.rank)), scales, [], [])


@translates("Upsample")
def _upsample_op(node: Node) -> Tensor:
    if node.opset >= 9:
        return _upsample(node, _floats(node, 1))
    return _upsample(node, list(node.attribute("scales", AttributeProto.FLOATS)))


@translates("Resize")
def _resize_op(node: Node) -> Tensor:
    if node.opset < 11:
        return _upsample(node, _floats(node, 1))
    x = node.input()
    method = _Method(
        node.choice("mode", "nearest", "linear", "cubic"),
        node.choice("coordinate_transformation_mode", *_TRANSFORMATIONS),
        node.choice("nearest_mode", *_ROUNDINGS),
        node.number("cubic_coeff_a", -0.75),
        node.flag("antialias"),
        node.flag("exclude_outside"),
        node.number("extrapolation_value", 0),
    )
    axes = normalise_axes(node.integers("axes", range(x.rank)), x.rank)
    node.ignore_inputs(1)
    region = _floats(node, 1) if method.transformation == "tf_crop_and_resize" else []
    if region:
        _expect_count(region, 2 * len(axes), "numbers in 'roi'")
    scales, sizes = _floats(node, 2), node.extents(3) if node.has_input(3) else []
    if bool(scales) == bool(sizes):
        raise ModelError(
            f"expected either scales or sizes, got {scales} and {describe(sizes)}"
        )
    _expect_count(scales or sizes, len(axes), "scales or sizes")
    policy = node.choice(
        "keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller"
    )
    if sizes and policy != "stretch":
        extents = [fixed(x.shape[axis]) for axis in axes]
        ratios = [
            fixed(size) / max(extent, 1)
            for size, extent in zip(sizes, extents, strict=True)
        ]
        scales = [(min if policy == "not_larger" else max)(ratios)] * len(axes)
        sizes = [int(scales[0] * extent + 0.5) for extent in extents]
    return _resize(x, method, axes, scales, sizes, region)
