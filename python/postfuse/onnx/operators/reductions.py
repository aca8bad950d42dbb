"""Reductions, softmax and norms."""

import math
from collections.abc import Collection

from ..elements import F32, I64
from ..errors import ModelError, UnsupportedError
from ..extents import MAX_ELEMENTS, product
from ..graph import Op, Tensor
from ..idioms import (
    along,
    log_softmax,
    mean,
    merge_axes,
    normalise,
    positions,
    replace_axis,
    scale_and_shift,
    softmax,
    squeeze,
    unsqueeze,
    widen,
)
from ..node import Node, Results, normalise_axes, normalise_axis, translates
from ..ragged import is_ragged

_PLAIN = {"Max": "max", "Min": "min", "Prod": "product", "Sum": "sum"}
_COMPOSITE = ("L1", "L2", "LogSum", "LogSumExp", "Mean", "SumSquare")


def _log_sum_exp(x: Tensor, axes: Collection[int]) -> Tensor:
    top = x.reduce("max", axes)
    top = (top.eltwise("abs") < math.inf).select(top, 0)
    return (x - top).eltwise("exp").reduce("sum", axes).eltwise("log") + top


def _integer_norm(x: Tensor, axes: Collection[int]) -> Tensor:
    """The Euclidean norm, rounded down. It is exact while its square fits 64 bits."""
    estimate = _reduce("L2", x.cast(F32), axes)
    square, root = _reduce("SumSquare", x.cast(I64), axes), estimate.cast(I64)
    # One step of Newton's method gives the root, or one more.
    root = (root + square / root.maximum(1)) / 2
    root -= (root * root > square).cast(I64)
    return (estimate < 3e9).select(root.cast(x.element), estimate.cast(x.element))


def _narrow_statistic(name: str, x: Tensor, axes: Collection[int]) -> Tensor:
    """A mean or a norm in the type of `x`, which may be part of a spelled-out norm.

    The import pass finds the whole formula around such a sum, and computes it in f32.
    """
    if name == "L2":
        return x.eltwise("square").reduce("sum", axes).eltwise("sqrt")
    count = x.graph.constant(product(x.shape[axis] for axis in axes), I64)
    # Folding this cast would round the count before the pass could widen it.
    return x.reduce("sum", axes) / x.graph.add(
        Op("cast", "{0}", [count]), x.element, ()
    )


def _reduce(name: str, x: Tensor, axes: Collection[int]) -> Tensor:
    if name in _PLAIN:
        return x.reduce(_PLAIN[name], axes)
    if x.element.is_integer and name == "L2":
        return _integer_norm(x, axes)
    if x.element.is_integer and name in ("LogSum", "LogSumExp"):
        return _reduce(name, x.cast(F32), axes).cast(x.element)
    if name in ("L2", "Mean") and x.element.is_float and x.element.bits < 32 and axes:
        return _narrow_statistic(name, x, axes)
    wide = widen(x)
    match name:
        case "L1":
            result = wide.eltwise("abs").reduce("sum", axes)
        case "L2":
            result = _reduce("SumSquare", wide, axes).eltwise("sqrt")
        case "LogSum":
            result = wide.reduce("sum", axes).eltwise("log")
        case "LogSumExp":
            result = _log_sum_exp(wide, axes)
        case "Mean" if is_ragged(*(x.shape[axis] for axis in axes)):
            # Only a sum can find the length of a slice that varies in a loop.
            ones = wide.like(1).broadcast(wide.shape)
            result = wide.reduce("sum", axes) / ones.reduce("sum", axes)
        case "Mean":
            result = mean(wide, axes)
        case _:
            result = wide.eltwise("square").reduce("sum", axes)
    return result.cast(x.element)


def _finish(node: Node, reduced: Tensor, axes: Collection[int]) -> Tensor:
    return reduced if node.flag("keepdims", True) else squeeze(reduced, axes)


@translates(*(f"Reduce{name}" for name in (*_PLAIN, *_COMPOSITE)))
def _reduction(node: Node) -> Tensor:
    x = node.input()
    default = range(0 if node.flag("noop_with_empty_axes") else x.rank)
    axes = node.axes_from(1, x.rank) or default
    return _finish(node, _reduce(node.op_type.removeprefix("Reduce"), x, axes), axes)


@translates("GlobalAveragePool", "GlobalMaxPool")
def _global_pool(node: Node) -> Tensor:
    x = node.input(0, "float")
    name = "Max" if node.op_type == "GlobalMaxPool" else "Mean"
    return _reduce(name, x, range(2, x.rank))


def _norm(x: Tensor, order: float, axes: Collection[int]) -> Tensor:
    if order in (1, 2):
        return _reduce(f"L{order:.0f}", x, axes)
    powers = x.eltwise("abs").binary("pow", order)
    return powers.reduce("sum", axes).binary("pow", 1 / order)


@translates("GlobalLpPool")
def _global_lp_pool(node: Node) -> Tensor:
    x = node.input(0, "float")
    return _norm(widen(x), node.positive("p", 2), range(2, x.rank)).cast(x.element)


def _is_extreme(x: Tensor, kind: str, axis: int) -> Tensor:
    """Where `x` has its `kind`, which is "min" or "max". A NaN wins."""
    is_extreme = x.equals(x.reduce(kind, [axis]))
    return is_extreme | x.differs(x) if x.element.is_float else is_extreme


def _find(marks: Tensor, axis: int, last: bool = False) -> Tensor:
    """The index of the first or last true element, of which there is one."""
    index = marks.select(positions(marks, axis), 0 if last else MAX_ELEMENTS)
    return index.reduce("max" if last else "min", [axis])


def find_extreme(x: Tensor, kind: str, axis: int, last: bool = False) -> Tensor:
    return _find(_is_extreme(x, kind, axis), axis, last)


@translates("ArgMax", "ArgMin")
def _arg_extreme(node: Node) -> Tensor:
    x, kind = node.input(), node.op_type.removeprefix("Arg").lower()
    axis = node.axis(x.rank, 0)
    if not node.assume.at_most(1, x.shape[axis]):
        raise ModelError(f"expected elements on axis {axis}, got none")
    index = find_extreme(x, kind, axis, node.flag("select_last_index"))
    return _finish(node, index, [axis])


def _softmax_axes(node: Node, x: Tensor) -> range:
    if node.opset < 13:
        return range(node.axis(x.rank, 1), x.rank)
    axis = node.axis(x.rank, -1)
    return range(axis, axis + 1)


@translates("Softmax")
def _softmax(node: Node) -> Tensor:
    x = node.input(0, "float")
    return softmax(x, _softmax_axes(node, x))


@translates("LogSoftmax")
def _log_softmax(node: Node) -> Tensor:
    x = node.input(0, "float")
    return log_softmax(x, _softmax_axes(node, x))


@translates("Hardmax")
def _hardmax(node: Node) -> Tensor:
    x = node.input(0, "float")
    axes = _softmax_axes(node, x)
    rows = merge_axes(x, axes[0], len(axes))
    first = find_extreme(rows, "max", axes[0])
    return positions(rows, axes[0]).equals(first).cast(x.element).reshape(x.shape)


def _normalise(
    node: Node, x: Tensor, axes: Collection[int], centred: bool = True
) -> tuple[Tensor, Tensor, Tensor]:
    # Whatever precision the model asks for, this is in f32.
    node.ignore("stash_type")
    return normalise(x, axes, node.number("epsilon", 1e-5), centred)


@translates("LayerNormalization")
def _layer_normalization(node: Node) -> Results:
    x = node.input(0, "float")
    unit, *statistics = _normalise(node, x, range(node.axis(x.rank, -1), x.rank))
    stash = node.element("stash_type", F32) if node.output_count > 1 else F32
    y = scale_and_shift(unit, node.input(1), node.optional(2))
    return y, *(statistic.cast(stash) for statistic in statistics)


@translates("RMSNormalization", "SimplifiedLayerNormalization")
def _rms_normalization(node: Node) -> Results:
    x, scale = node.input(0, "float"), node.input(1)
    axes = range(node.axis(x.rank, -1), x.rank)
    unit, _, inverse = _normalise(node, x, axes, centred=False)
    return scale_and_shift(unit, scale, None), inverse


def _per_channel(node: Node, index: int, x: Tensor) -> Tensor:
    return along(node.input(index), normalise_axis(1, x.rank), x).cast(x.element)


@translates("InstanceNormalization")
def _instance_normalization(node: Node) -> Tensor:
    x = node.input(0, "float")
    unit = _normalise(node, x, range(2, x.rank))[0]
    return scale_and_shift(unit, _per_channel(node, 1, x), _per_channel(node, 2, x))


@translates("GroupNormalization")
def _group_normalization(node: Node) -> Tensor:
    x, groups = node.input(0, "float"), node.positive("num_groups")
    size = node.assume.split(x.shape[1], groups, "the number of groups")
    grouped = replace_axis(x, 1, groups, size)
    unit = _normalise(node, grouped, range(2, grouped.rank))[0]
    # Before opset 21 there is a scale for each group, not for each channel.
    if node.opset >= 21:
        unit = unit.reshape(x.shape)
    y = scale_and_shift(unit, _per_channel(node, 1, unit), _per_channel(node, 2, unit))
    return y.reshape(x.shape).cast(x.element)


@translates("BatchNormalization")
def _batch_normalization(node: Node) -> Results:
    element = node.input(0, "float").element
    x = widen(node.input())
    if x.rank == 1:
        x = unsqueeze(x, [1])
    is_per_channel = node.opset >= 9 or node.flag("spatial", True)
    scale, shift, average, variance = (
        _per_channel(node, at, x)
        if is_per_channel
        else widen(node.input(at, "float")).reshape(x.shape[1:])
        for at in range(1, 5)
    )
    momentum = node.number("momentum", 0.9)
    running = []
    if node.flag("training_mode"):
        axes = [0, *range(2, x.rank)]
        average = mean(x, axes)
        variance = mean((x - average).eltwise("square"), axes)
        for old, new in (node.input(3), average), (node.input(4), variance):
            blend = widen(old) * momentum + squeeze(new, axes) * (1 - momentum)
            running.append(blend.cast(old.element))
    elif node.output_count > 1:
        raise UnsupportedError("the training mode of opsets before 14")
    factor = scale / (variance + node.number("epsilon", 1e-5)).eltwise("sqrt")
    y = ((x - average) * factor + shift).cast(element)
    return y.reshape(node.input().shape), *running


@translates("LpNormalization")
def _lp_normalization(node: Node) -> Tensor:
    x = node.input(0, "float")
    norm = _norm(widen(x), node.positive("p", 2), [node.axis(x.rank, -1)])
    return norm.equals(0).select(norm, widen(x) / norm).cast(x.element)


@translates("MeanVarianceNormalization")
def _mean_variance_normalization(node: Node) -> Tensor:
    x = node.input(0, "float")
    axes = normalise_axes(node.integers("axes", [0, 2, 3]), x.rank) or range(x.rank)
    centred = widen(x) - mean(widen(x), axes)
    deviation = mean(centred.eltwise("square"), axes).eltwise("sqrt")
    return (centred / (deviation + node.number("epsilon", 1e-9))).cast(x.element)
