"""Running sums and products, and the greatest or least elements of an axis."""

import math
from functools import partial

import numpy as np

from ..elements import I64, Array
from ..errors import ModelError
from ..extents import fixed
from ..graph import Op, Tensor
from ..idioms import widen
from ..node import Node, Results, normalise_axis, translates


def _fold_scan(kind: str, axis: int, reverse: bool, values: Array) -> Array:
    axes = (axis,) if reverse else ()
    accumulate = np.cumsum if kind == "sum" else np.cumprod
    wide = np.float64 if values.dtype.kind == "f" else values.dtype
    return np.flip(accumulate(np.flip(values, axes), axis, wide), axes)


def scan(x: Tensor, kind: str, axis: int, reverse: bool = False) -> Tensor:
    """The running "sum" or "product" along `axis`."""
    op = Op("scan", f"{kind} {{0}} axis {axis}{' reverse' * reverse}", [x])
    op.fold = partial(_fold_scan, kind, axis, reverse)
    return x.graph.add(op, x.element, x.shape)


@translates("CumSum", "CumProd")
def _accumulate(node: Node) -> Tensor:
    x = node.input()
    axis = normalise_axis(int(node.indices(1).numbers().item()), x.rank)
    kind, identity = ("sum", 0) if node.op_type == "CumSum" else ("product", 1)
    reverse = node.flag("reverse")
    if node.flag("exclusive"):
        padded = x.pad(axis, int(not reverse), int(reverse), identity)
        x = padded.slice(axis, int(reverse), x.shape[axis])
    return scan(x, kind, axis, reverse)


@translates("LogCumSumExp")
def _log_cumulative_sum_exp(node: Node) -> Tensor:
    x = node.input(0, "float")
    axis, y = node.axis(x.rank, 0), widen(x)
    length = fixed(x.shape[axis])
    # A sum of exponentials would underflow where later elements are far greater.
    # So each round doubles the number of elements that a logarithm covers.
    for step in range(max(length - 1, 0).bit_length()):
        earlier = y.pad(axis, 1 << step, 0, -math.inf).slice(axis, 0, length)
        gap = y.equals(earlier).select(y.like(0), -(y - earlier).eltwise("abs"))
        y = y.maximum(earlier) + gap.eltwise("soft_relu", alpha=1)
    return y.cast(x.element)


@translates("TopK")
def _top_k(node: Node) -> Results:
    x = node.input(0, "float", "signed", "unsigned")
    axis = node.axis(x.rank, -1)
    counts = node.extents(1) if node.has_input(1) else [node.integer("k")]
    if len(counts) != 1:
        raise ModelError(f"expected one element in input 1, got {len(counts)}")
    (count,) = counts
    node.assume.expect_at_most(count, x.shape[axis], "k")
    if not node.assume.at_most(0, count):
        raise ModelError("expected k to be at least 0")
    # Sorted is also a valid order where none is asked for.
    node.ignore("sorted")
    order = " descending" * node.flag("largest", True)
    op = Op("argsort", f"{{0}} axis {axis}{order}", [x])
    indices = node.graph.add(op, I64, (*x.shape[:axis], count, *x.shape[axis + 1 :]))
    return x.gather(indices, axis), indices
