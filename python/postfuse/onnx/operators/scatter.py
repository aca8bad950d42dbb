"""Scatters. The dialect only reads, so each element looks for its updates."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from ..elements import BOOL, I64
from ..errors import UnsupportedError
from ..extents import MAX_ELEMENTS, fixed
from ..graph import Op, Tensor
from ..idioms import along, check_range, positions, resolve_indices, split_evenly, squeeze, unsqueeze
from ..node import Node, translates
from .elementwise import floored_remainder
from .indexing import crop_to, linearise

#: For each reduction of a scatter: the dialect's names for it, and its identity.
_REDUCTIONS = {
    "add": ("sum", 0),
    "mul": ("product", 1),
    "max": ("max", -math.inf),
    "min": ("min", math.inf),
}


def _find_aims(data: Tensor, indices: Tensor, axis: int) -> Tensor:
    """Whether each element, along `axis`, is hit by each update, along the next."""
    return unsqueeze(indices, [axis]).equals(
        unsqueeze(positions(data, axis), [axis + 1])
    )


def _find_last(aimed: Tensor, axis: int) -> Tensor:
    """The last update that hits each element, or a negative number."""
    last = aimed.select(positions(aimed, axis + 1), -1).reduce("max", [axis + 1])
    return squeeze(last, [axis + 1])


def _scatter(
    node: Node, data: Tensor, indices: Tensor, updates: Tensor, axis: int
) -> Tensor:
    aimed = _find_aims(data, indices, axis)
    reduction = node.choice("reduction", "none", "mean", *_REDUCTIONS)
    if reduction == "mean":
        raise UnsupportedError("the reduction 'mean'")
    if reduction == "none":
        last = _find_last(aimed, axis)
        return (last >= 0).select(updates.gather(last, axis), data)
    if data.element is BOOL:
        # The dialect's sum of bits wraps, where ONNX's is their `or`.
        reduction = {"add": "max", "mul": "min"}.get(reduction, reduction)
    kind, identity = _REDUCTIONS[reduction]
    # An element does not change its own minimum or maximum, whatever its type.
    neutral = identity if math.isfinite(identity) else unsqueeze(data, [axis + 1])
    terms = aimed.select(unsqueeze(updates, [axis]), neutral)
    return data.binary(reduction, squeeze(terms.reduce(kind, [axis + 1]), [axis + 1]))


@translates("Scatter", "ScatterElements")
def _scatter_elements(node: Node) -> Tensor:
    data, updates = node.input(), node.input(2)
    axis = node.axis(data.rank, 0)
    indices = resolve_indices(node.indices(1), data.shape[axis])
    crop_to(data, indices, axis)
    for other in set(range(data.rank)) - {axis}:
        missing = data.shape[other] - indices.shape[other]
        indices, updates = (
            indices.pad(other, 0, missing, -1),
            updates.pad(other, 0, missing),
        )
    return _scatter(node, data, indices, updates, axis)


def _long_axes(x: Tensor) -> list[int]:
    return [axis for axis, extent in enumerate(x.shape) if extent != 1]


def _unrepeated(x: Tensor) -> Tensor:
    """What broadcasts to `x`, with an extent of 1 wherever `x` plainly repeats."""
    if x.is_known:
        for axis in _long_axes(x):
            if x.size != 0 and np.all(x.values() == x.values().take([0], axis)):
                x = x.slice(axis, 0, 1)
        return x
    # The axis of `x` that each axis of `source` becomes.
    source, places = x, dict(enumerate(range(x.rank)))
    while isinstance(op := source.definition, Op):
        if op.name not in ("broadcast", "reshape"):
            break
        (inner,) = op.operands
        kept, outer = _long_axes(inner), _long_axes(source)
        if op.name == "broadcast":
            outer = [axis + source.rank - inner.rank for axis in kept]
        elif [inner.shape[at] for at in kept] != [source.shape[at] for at in outer]:
            break
        places = {at: places[to] for at, to in zip(kept, outer, strict=True)}
        source = inner
    extents = {to: source.shape[at] for at, to in places.items()}
    return source.reshape(extents.get(axis, 1) for axis in range(x.rank))


def _find_grid(tuples: Tensor) -> list[Tensor] | None:
    """One list of indices for each axis, if `tuples` are all their combinations.

    That is how PyTorch writes an assignment to a slice.
    """
    last, op = tuples.rank - 1, tuples.definition
    depth = fixed(tuples.shape[last])
    if isinstance(op, Op) and op.name == "concat" and len(op.operands) == depth > 1:
        parts = list(op.operands)
        if any(part.shape[last] != 1 for part in parts):
            return None
    elif tuples.is_known and depth > 1:
        parts = split_evenly(tuples, last, depth)
    else:
        return None
    lists = list(map(_unrepeated, parts))
    axes = list(map(_long_axes, lists))
    is_grid = list(chain(*axes)) == _long_axes(parts[0]) and max(map(len, axes)) <= 1
    return [x.reshape([x.size]) for x in lists] if is_grid else None


def _scatter_grid(data: Tensor, lists: Sequence[Tensor], updates: Tensor) -> Tensor:
    """Searches each axis by itself, which takes far less than searching the tuples."""
    updates = updates.reshape([*(x.size for x in lists), *data.shape[len(lists) :]])
    is_hit = data.graph.constant(True, BOOL)
    for axis, indices in enumerate(lists):
        shape = [indices.size if at == axis else 1 for at in range(data.rank)]
        aims = resolve_indices(indices, data.shape[axis]).reshape(shape)
        last = _find_last(_find_aims(data, aims, axis), axis)
        is_hit &= last >= 0
        updates = updates.gather(last, axis)
    return is_hit.select(updates, data)


@translates("ScatterND")
def _scatter_nd(node: Node) -> Tensor:
    data, linear = linearise(node.input(), node.indices(1), 0)
    if node.text("reduction", "none") == "none" and (grid := _find_grid(node.input(1))):
        return _scatter_grid(node.input(), grid, node.input(2))
    indices = linear.reshape([linear.size, *[1] * (data.rank - 1)])
    updates = node.input(2).reshape([linear.size, *data.shape[1:]])
    return _scatter(node, data, indices, updates, 0).reshape(node.input().shape)


@translates("TensorScatter")
def _tensor_scatter(node: Node) -> Tensor:
    cache, update = node.input(), node.input(1)
    axis = node.axis(cache.rank, -2)
    is_circular = node.choice("mode", "linear", "circular") == "circular"
    index = positions(cache, axis)
    if node.has_input(2):
        most = MAX_ELEMENTS if is_circular else cache.shape[axis] - update.shape[axis]
        index -= along(check_range(node.indices(2), 0, most, "write indices"), 0, cache)
    if is_circular:
        index = floored_remainder(index, index.like(cache.shape[axis]))
    is_written = (index >= 0) & (index < update.shape[axis])
    return is_written.select(update.gather(index, axis), cache)
