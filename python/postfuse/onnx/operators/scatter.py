"""Ops that write elements at indices."""

from ..elements import BOOL
from ..errors import ModelError, UnsupportedError
from ..extents import MAX_ELEMENTS, describe
from ..graph import Op, Tensor
from ..idioms import along, check_range, positions, resolve_indices
from ..node import Node, translates
from .elementwise import floored_remainder
from .indexing import crop_to, linearise

_KINDS = {"add": "sum", "mul": "product", "max": "max", "min": "min"}
# The dialect's sum of bits wraps, where ONNX's is their `or`.
_KINDS_OF_BITS = _KINDS | {"add": "max", "mul": "min"}


def scatter(
    data: Tensor, indices: Tensor, updates: Tensor, axis: int, kind: str = ""
) -> Tensor:
    """NumPy's `put_along_axis`, or a reduction. An index out of range is skipped."""
    if updates.element is not data.element:
        raise ModelError(f"expected updates of {data.element}, got {updates.element}")
    syntax = f"{{0}}, {{1}}, {{2}} axis {axis}{f' by {kind}' * bool(kind)} drop"
    op = Op("scatter", syntax, [data, indices, updates])
    return data.graph.add(op, data.element, data.shape)


def _scatter(
    node: Node, data: Tensor, indices: Tensor, updates: Tensor, axis: int
) -> Tensor:
    reduction = node.choice("reduction", "none", "mean", *_KINDS)
    if reduction == "mean":
        raise UnsupportedError("the reduction 'mean'")
    kinds = _KINDS_OF_BITS if data.element is BOOL else _KINDS
    return scatter(data, indices, updates, axis, kinds.get(reduction, ""))


@translates("Scatter", "ScatterElements")
def _scatter_elements(node: Node) -> Tensor:
    data, updates = node.input(), node.input(2)
    axis = node.axis(data.rank, 0)
    indices = resolve_indices(node.indices(1), data.shape[axis])
    crop_to(data, indices, axis)
    what = (
        f"the indices {describe(indices.shape)} and updates {describe(updates.shape)}"
    )
    for extents in zip(
        indices.shape, updates.expect_rank(data.rank).shape, strict=True
    ):
        node.assume.unify(*extents, what)
    for other in set(range(data.rank)) - {axis}:
        missing = data.shape[other] - indices.shape[other]
        indices = indices.pad(other, 0, missing, -1)
        updates = updates.pad(other, 0, missing)
    return _scatter(node, data, indices, updates, axis)


@translates("ScatterND")
def _scatter_nd(node: Node) -> Tensor:
    data, linear = linearise(node.input(), node.indices(1), 0)
    indices = linear.reshape([linear.size, *[1] * (data.rank - 1)])
    updates = node.input(2).reshape([linear.size, *data.shape[1:]])
    return _scatter(node, data, indices, updates, 0).reshape(node.input().shape)


@translates("TensorScatter")
def _tensor_scatter(node: Node) -> Tensor:
    cache, update = node.input(), node.input(1)
    axis = node.axis(cache.rank, -2)
    is_circular = node.choice("mode", "linear", "circular") == "circular"
    if not is_circular and node.has_input(2) and node.input(2).is_known:
        starts = set(node.extents(2))
        if len(starts) == 1 and node.assume.at_most(0, start := starts.pop()):
            end = start + update.expect_rank(cache.rank).shape[axis]
            node.assume.expect_at_most(end, cache.shape[axis], "the end of the update")
            return cache.update(update, axis, start)
    index = positions(cache, axis)
    if node.has_input(2):
        most = MAX_ELEMENTS if is_circular else cache.shape[axis] - update.shape[axis]
        index -= along(check_range(node.indices(2), 0, most, "write indices"), 0, cache)
    if is_circular:
        index = floored_remainder(index, index.like(cache.shape[axis]))
    is_written = (index >= 0) & (index < update.shape[axis])
    return is_written.select(update.gather(index, axis), cache)
