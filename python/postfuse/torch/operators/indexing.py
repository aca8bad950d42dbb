"""Ops that read or write elements at indices, and those that order them."""

from collections.abc import Sequence

from postfuse.onnx.elements import BOOL, F32, I64, U8
from postfuse.onnx.errors import UnsupportedError
from postfuse.onnx.extents import Extent, Shape, product
from postfuse.onnx.graph import Op, Tensor
from postfuse.onnx.idioms import (
    check_range,
    look_up,
    merge_axes,
    resolve_indices,
    squeeze,
    take,
    unsqueeze,
)
from postfuse.onnx.operators.indexing import crop_to
from postfuse.onnx.operators.scans import scan
from postfuse.onnx.operators.scatter import scatter

from ..site import Operand, Results, Site, at_least_vector, axis_of, translates
from ..tensors import invert

_REDUCTIONS = {
    "add": "sum",
    "amax": "max",
    "amin": "min",
    "mean": "sum",
    "multiply": "product",
    "prod": "product",
    "sum": "sum",
}


def _check(indices: Tensor, extent: Extent) -> Tensor:
    return check_range(indices, 0, extent - 1, "indices")


@translates("embedding")
def _embedding(
    _: Site, table: Tensor, indices: Tensor, *for_training: object
) -> Tensor:
    return look_up(table, _check(indices, table.shape[0]), 0)


@translates("index_select")
def _index_select(_: Site, x: Tensor, dim: int, indices: Tensor) -> Tensor:
    x, axis = at_least_vector(x), axis_of(x, dim)
    return look_up(x, _check(at_least_vector(indices), x.shape[axis]), axis)


@translates("gather")
def _gather(_: Site, x: Tensor, dim: int, indices: Tensor, is_sparse: bool) -> Tensor:
    x, indices, axis = at_least_vector(x), at_least_vector(indices), axis_of(x, dim)
    return crop_to(x, indices, axis).gather(_check(indices, x.shape[axis]), axis)


class _Selection:
    """What `x[indices]` picks, with the indexed axes of `x` brought together."""

    def __init__(self, x: Tensor, indices: Sequence[Tensor | None]):
        given = {axis: index for axis, index in enumerate(indices) if index is not None}
        if any(index.element in (BOOL, U8) for index in given.values()):
            raise UnsupportedError("a mask, which makes a size depend on the data")
        axes = list(given)
        #: Where the indexed axes begin: in their place if they are neighbours.
        self.axis = axes[0] if axes[-1] - axes[0] < len(axes) else 0
        self.order = [axis for axis in range(x.rank) if axis not in given]
        self.order[self.axis : self.axis] = axes
        self.data = x.transpose(self.order)
        self.grid: Shape = x.graph.assume.broadcast(*(i.shape for i in given.values()))
        self.indices = [
            unsqueeze(
                resolve_indices(index, x.shape[axis]),
                range(len(self.grid) - index.rank),
            )
            for axis, index in given.items()
        ]
        self.before = self.data.shape[: self.axis]
        self.after = self.data.shape[self.axis + len(axes) :]
        self.shape = (*self.before, *self.grid, *self.after)

    def is_separable(self) -> bool:
        """Whether each index varies only along axes after those of the one before."""
        varied = [
            axis
            for index in self.indices
            for axis, extent in enumerate(index.shape)
            if extent != 1
        ]
        return varied == sorted(set(varied))

    def linearise(self) -> tuple[Tensor, Tensor]:
        """The data with the indexed axes merged, and the indices into that axis."""
        linear = self.indices[0]
        for axis, index in enumerate(self.indices[1:], self.axis + 1):
            linear = linear * self.data.shape[axis] + index
        return merge_axes(self.data, self.axis, len(self.indices)), linear


@translates("index.Tensor", "_unsafe_index.Tensor")
def _index(_: Site, x: Tensor, indices: Sequence[Tensor | None]) -> Tensor:
    chosen = _Selection(x, indices)
    if len(chosen.indices) == 1 or not chosen.is_separable():
        return look_up(*chosen.linearise(), chosen.axis)
    y = chosen.data
    for axis, index in enumerate(chosen.indices, chosen.axis):
        y = look_up(y, index.reshape([index.size]), axis)
    return y.reshape(chosen.shape)


@translates("index_put", "_unsafe_index_put")
def _index_put(
    site: Site, x: Tensor, indices: Sequence[Tensor | None], values: Tensor, adds: bool
) -> Tensor:
    values, (*skipped, mask) = site.tensor(values), indices
    is_masked = mask is not None and mask.element is BOOL and set(skipped) <= {None}
    if mask is not None and is_masked and values.size == 1 and not adds:
        mask = mask.reshape([*mask.shape, *[1] * (x.rank - len(skipped) - mask.rank)])
        return mask.select(values.reshape([]), x)
    chosen = _Selection(x, indices)
    data, linear = chosen.linearise()
    count = product(chosen.grid)
    values = values.reshape(values.shape[max(values.rank - len(chosen.shape), 0) :])
    updates = values.broadcast(chosen.shape).reshape(
        [*chosen.before, count, *chosen.after]
    )
    linear = linear.reshape([*[1] * chosen.axis, count, *[1] * len(chosen.after)])
    kind = ("max" if x.element is BOOL else "sum") * adds
    y = scatter(data, linear, updates, chosen.axis, kind)
    return y.reshape(chosen.data.shape).transpose(invert(chosen.order))


@translates("scatter")
def _scatter(
    site: Site, x: Tensor, dim: int, indices: Tensor, source: Operand, how: str = ""
) -> Tensor:
    x, axis = at_least_vector(x), axis_of(x, dim)
    indices = _check(at_least_vector(indices), x.shape[axis])
    updates = site.tensor(source, x.element)
    if updates.rank == 0:
        updates = updates.broadcast(indices.shape)
    updates = crop_to(updates, indices, -1)
    for other in set(range(x.rank)) - {axis}:
        missing = x.shape[other] - indices.shape[other]
        indices, updates = (
            indices.pad(other, 0, missing, -1),
            updates.pad(other, 0, missing),
        )
    if how and x.element is BOOL:
        raise UnsupportedError("a reduction of bools")
    return scatter(x, indices, updates, axis, _REDUCTIONS.get(how, ""))


@translates("scatter_add")
def _scatter_add(
    site: Site, x: Tensor, dim: int, indices: Tensor, source: Tensor
) -> Tensor:
    return _scatter(site, x, dim, indices, source, "sum")


@translates("scatter_reduce")
def _scatter_reduce(
    site: Site,
    x: Tensor,
    dim: int,
    indices: Tensor,
    source: Tensor,
    how: str,
    includes_self: bool,
) -> Tensor:
    if not includes_self:
        # One of the terms is a neutral start for a maximum or a minimum.
        start = {"sum": 0, "mean": 0, "prod": 1}.get(how, source)
        x = _scatter(site, x, dim, indices, start)
    y = _scatter(site, x, dim, indices, source, how)
    if how != "mean":
        return y
    if not x.element.is_float:
        raise UnsupportedError("a mean of integers")
    counts = site.tensor(int(includes_self), F32).broadcast(x.shape)
    return site.wide(y) / _scatter(site, counts, dim, indices, 1, "sum").maximum(1)


@translates("cumsum", "cumprod")
def _accumulate(site: Site, x: Tensor, dim: int) -> Tensor:
    kind = "sum" if site.name == "cumsum" else "product"
    return scan(site.wide(site.tensor(at_least_vector(x))), kind, axis_of(x, dim))


def _order(
    x: Tensor, dim: int, is_descending: bool, count: Extent | None
) -> tuple[Tensor, Tensor]:
    x, axis = at_least_vector(x), axis_of(x, dim)
    keys = x.cast(U8) if x.element is BOOL else x
    op = Op("argsort", f"{{0}} axis {axis}{' descending' * is_descending}", [keys])
    shape = list(x.shape)
    shape[axis] = shape[axis] if count is None else count
    indices = x.graph.add(op, I64, shape)
    return x.gather(indices, axis), indices


@translates("sort.default")
def _sort(_: Site, x: Tensor, dim: int, is_descending: bool) -> Results:
    return _order(x, dim, is_descending, None)


@translates("sort.stable")
def _stable_sort(
    _: Site, x: Tensor, is_stable: bool, dim: int, is_descending: bool
) -> Results:
    return _order(x, dim, is_descending, None)


@translates("kthvalue")
def _kth_value(_: Site, x: Tensor, k: Extent, dim: int, keeps: bool) -> Results:
    axis = axis_of(x, dim)
    found = [take(part, axis, k - 1, 1) for part in _order(x, dim, False, k)]
    return found if keeps else [squeeze(part, [axis]) for part in found]


@translates("topk")
def _top_k(
    _: Site, x: Tensor, count: Extent, dim: int, largest: bool, is_sorted: bool
) -> Results:
    return _order(x, dim, largest, count)
