"""Indexing by ranges, which is a slice.

PyTorch exports `mask[arange(b)[:, None], arange(n)]` as a `GatherND` of all the
pairs, and the masks of transformers are made that way.
"""

import numpy as np

from ..extents import Extent
from ..graph import Op, Tensor
from ..idioms import take


def _long_axes(x: Tensor) -> list[int]:
    return [axis for axis, extent in enumerate(x.shape) if extent != 1]


def _find_counted_axis(x: Tensor) -> int | None:
    """The axis along which each element of `x` equals its own position, if any."""
    if x.is_known:
        positions = enumerate(np.indices(x.values().shape))
        return next((at for at, to in positions if np.all(x.values() == to)), None)
    op = x.definition
    if not isinstance(op, Op) or op.name not in ("iota", "broadcast", "reshape"):
        return None
    if op.name == "iota":
        return _long_axes(x)[0]
    (source,) = op.operands
    if (axis := _find_counted_axis(source)) is None:
        return None
    if op.name == "broadcast":
        moved = axis + x.rank - source.rank
        return moved if x.shape[moved] == source.shape[axis] else None
    before, after = _long_axes(source), _long_axes(x)
    if [source.shape[at] for at in before] != [x.shape[at] for at in after]:
        return None
    return dict(zip(before, after, strict=True)).get(axis)


def slice_by_ranges(data: Tensor, tuples: Tensor) -> Tensor | None:
    """`GatherND`, if each coordinate counts along a later axis than the one before."""
    op, grid = tuples.definition, tuples.shape[:-1]
    if not isinstance(op, Op) or op.name != "concat" or len(op.operands) > data.rank:
        return None
    shape: list[Extent] = [1] * len(grid)
    previous = -1
    for index, part in enumerate(op.operands):
        axis = _find_counted_axis(part) if part.shape == (*grid, 1) else None
        if axis is None or not previous < axis < len(grid):
            return None
        if not data.graph.assume.at_most(grid[axis], data.shape[index]):
            return None
        data = take(data, index, 0, grid[axis])
        shape[axis], previous = grid[axis], axis
    rest = data.shape[len(op.operands) :]
    return data.reshape([*shape, *rest]).broadcast([*grid, *rest])
