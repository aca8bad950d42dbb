"""Reductions, softmax and norms."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

from postfuse.onnx.elements import BOOL, F32, U8
from postfuse.onnx.extents import Extent, product
from postfuse.onnx.graph import Argument, Op, Stored, Tensor
from postfuse.onnx.idioms import (
    along,
    log_softmax,
    mean,
    normalise,
    replace_axis,
    softmax,
    squeeze,
    widen,
)
from postfuse.onnx.operators.reductions import find_extreme

from ..site import Results, Site, at_least_vector, axis_of, translates

_Dims: TypeAlias = int | Sequence[int] | None
_KINDS = {
    "all": "min",
    "amax": "max",
    "amin": "min",
    "any": "max",
    "max": "max",
    "min": "min",
    "prod": "product",
    "sum": "sum",
}


def _axes(x: Tensor, dims: _Dims) -> list[int]:
    """No axes stand for all."""
    dims = [dims] if isinstance(dims, int) else dims or range(x.rank)
    return [axis_of(x, dim) for dim in dims if x.rank]


def _finish(reduced: Tensor, axes: Sequence[int], keeps: bool) -> Tensor:
    return reduced if keeps else squeeze(reduced, axes)


def _as_number(x: Tensor) -> Tensor:
    return x.cast(U8) if x.element is BOOL else x


@translates("sum", "prod", "amax", "amin", "max.default", "min.default")
def _reduce(site: Site, x: Tensor, dims: _Dims = None, keeps: bool = False) -> Tensor:
    axes, kind = _axes(x, dims), _KINDS[site.name]
    if site.element is BOOL:
        kind = {"sum": "max", "product": "min"}.get(kind, kind)
    return _finish(_as_number(site.wide(x)).reduce(kind, axes), axes, keeps)


@translates("any", "all")
def _quantify(site: Site, x: Tensor, dims: _Dims = None, keeps: bool = False) -> Tensor:
    axes = [] if dims == [] else _axes(x, dims)
    found = _as_number(site.tensor(x, BOOL)).reduce(_KINDS[site.name], axes)
    return _finish(found.differs(0), axes, keeps)


@translates("mean")
def _mean(site: Site, x: Tensor, dims: _Dims = None, keeps: bool = False) -> Tensor:
    return _finish(mean(site.wide(x), _axes(x, dims)), _axes(x, dims), keeps)


@translates("var.correction", "var_mean.correction")
def _variance(
    site: Site, x: Tensor, dims: _Dims, correction: float | None, keeps: bool
) -> Results:
    axes, x = _axes(x, dims), site.wide(x)
    average = mean(x, axes)
    count = site.wide(product(x.shape[axis] for axis in axes))
    freedom = (count - (1 if correction is None else correction)).maximum(0)
    squares = (x - average).eltwise("square").reduce("sum", axes)
    variance = _finish(squares / freedom, axes, keeps)
    return variance if site.name == "var" else (variance, _finish(average, axes, keeps))


@translates("linalg_vector_norm")
def _norm(site: Site, x: Tensor, order: float, dims: _Dims, keeps: bool) -> Tensor:
    axes, x = _axes(x, dims), site.wide(x)
    if order == 2:
        norm = x.eltwise("square").reduce("sum", axes).eltwise("sqrt")
    elif order == 1:
        norm = x.eltwise("abs").reduce("sum", axes)
    elif order == 0:
        norm = x.differs(0).cast(F32).reduce("sum", axes)
    elif math.isinf(order):
        norm = x.eltwise("abs").reduce("max" if order > 0 else "min", axes)
    else:
        powers = x.eltwise("abs").binary("pow", order)
        norm = powers.reduce("sum", axes).binary("pow", 1 / order)
    return _finish(norm, axes, keeps)


@translates("max.dim", "min.dim")
def _extreme(site: Site, x: Tensor, dim: int, keeps: bool) -> Results:
    x, axes = _as_number(at_least_vector(x)), [axis_of(x, dim)]
    found = x.reduce(site.name, axes), find_extreme(x, site.name, axes[0])
    return [_finish(result, axes, keeps) for result in found]


@translates("argmax", "argmin")
def _arg_extreme(site: Site, x: Tensor, dim: int | None, keeps: bool) -> Tensor:
    kind = site.name.removeprefix("arg")
    if dim is None or x.rank == 0:
        return find_extreme(x.reshape([x.size]), kind, 0).reshape([1] * x.rank * keeps)
    axis = axis_of(x, dim)
    return _finish(find_extreme(x, kind, axis), [axis], keeps)


@translates("_softmax", "_log_softmax")
def _softmax(site: Site, x: Tensor, dim: int, widens: bool) -> Tensor:
    function = softmax if site.name == "_softmax" else log_softmax
    return function(site.wide(x), _axes(x, dim))


@translates("_safe_softmax")
def _safe_softmax(site: Site, x: Tensor, dim: int) -> Tensor:
    x, axes = site.wide(x), _axes(x, dim)
    return x.reduce("max", axes).differs(-math.inf).select(softmax(x, axes), 0)


# Norms


def _scale_and_shift(
    unit: Tensor, scale: Tensor | None, shift: Tensor | None
) -> Tensor:
    unit = unit if scale is None else unit * widen(scale)
    return unit if shift is None else unit + widen(shift)


def _per_channel(vector: Tensor | None, x: Tensor) -> Tensor | None:
    return None if vector is None else along(vector, 1, x)


@translates("native_layer_norm")
def _layer_norm(
    _: Site,
    x: Tensor,
    shape: Sequence[Extent],
    scale: Tensor | None,
    shift: Tensor | None,
    epsilon: float,
) -> Results:
    unit, *statistics = normalise(x, range(x.rank - len(shape), x.rank), epsilon)
    return _scale_and_shift(unit, scale, shift), *statistics


@translates("native_group_norm")
def _group_norm(
    site: Site,
    x: Tensor,
    scale: Tensor | None,
    shift: Tensor | None,
    batch: Extent,
    channels: Extent,
    area: Extent,
    groups: int,
    epsilon: float,
) -> Results:
    grouped = replace_axis(
        x, 1, groups, site.assume.split(x.shape[1], groups, "groups")
    )
    axes = range(2, grouped.rank)
    unit, *statistics = normalise(grouped, axes, epsilon)
    y = _scale_and_shift(
        unit.reshape(x.shape), _per_channel(scale, x), _per_channel(shift, x)
    )
    return y, *(squeeze(statistic, axes) for statistic in statistics)


def _is_weight(x: Tensor) -> bool:
    source = x.definition
    if isinstance(source, Op) and source.name == "transpose":
        return _is_weight(source.operands[0])
    return isinstance(source, Stored) or (
        isinstance(source, Argument) and source.is_constant
    )


def _fold_into_convolution(x: Tensor, factor: Tensor, offset: Tensor) -> Tensor | None:
    """`x * factor + offset` as one convolution, if `x` is one with constant weights."""
    op = x.definition
    if not isinstance(op, Op) or op.name != "convolution" or "transposed" in op.syntax:
        return None
    source, weights = op.operands
    if x.element is not F32 or not _is_weight(weights):
        return None
    if (bias := op.parameters.get("bias")) is not None:
        offset += bias * factor
    scaled = weights * factor.reshape([factor.size, *[1] * (weights.rank - 1)])
    folded = replace(op, operands=[source, scaled], parameters={"bias": offset})
    return x.graph.add(folded, x.element, x.shape)


@translates("_native_batch_norm_legit_no_training")
def _batch_norm(
    site: Site,
    x: Tensor,
    scale: Tensor | None,
    shift: Tensor | None,
    average: Tensor,
    variance: Tensor,
    momentum: float,
    epsilon: float,
) -> Results:
    factor = _scale_and_shift((widen(variance) + epsilon).eltwise("rsqrt"), scale, None)
    offset = _scale_and_shift(-widen(average), factor, shift)
    is_only_user = len(site.node.all_input_nodes[0].users) == 1
    parameters = [p for p in (scale, shift, average, variance) if p is not None]
    y = None
    if is_only_user and all(map(_is_weight, parameters)):
        y = _fold_into_convolution(x, factor, offset)
    if y is None:
        y = widen(x) * along(factor, 1, x) + along(offset, 1, x)
    return y, None, None


@translates("_native_batch_norm_legit.no_stats")
def _batch_norm_by_own_statistics(
    _: Site,
    x: Tensor,
    scale: Tensor | None,
    shift: Tensor | None,
    trains: bool,
    momentum: float,
    epsilon: float,
) -> Results:
    """An instance norm arrives as this."""
    unit = normalise(x, [0, *range(2, x.rank)], epsilon)[0]
    return (
        _scale_and_shift(unit, _per_channel(scale, x), _per_channel(shift, x)),
        None,
        None,
    )
