"""New tensors, and ops that only rearrange elements."""

import math
from collections.abc import Sequence
from itertools import accumulate

from postfuse.onnx.elements import F32, I64
from postfuse.onnx.errors import UnsupportedError
from postfuse.onnx.extents import Extent, Formula, fixed, fixed_shape, product
from postfuse.onnx.graph import Op, Tensor
from postfuse.onnx.idioms import (
    count_steps,
    look_up,
    merge_axes,
    move_axis,
    pick,
    positions,
    squeeze,
    take,
    unsqueeze,
)
from postfuse.onnx.node import normalise_axis
from postfuse.onnx.operators.indexing import pad_with_elements, slice_axis
from postfuse.onnx.windows import Window, unfold

from ..site import Operand, Results, Site, at_least_vector, axis_of, translates
from ..tensors import hint_of, invert, memory_order

_END = 2**63 - 1


@translates("sym_size.int")
def _extent(_: Site, x: Tensor, dim: int) -> Extent:
    return x.shape[dim]


@translates("sym_numel")
def _size(_: Site, x: Tensor) -> Extent:
    return x.size


# New tensors


@translates("scalar_tensor")
def _scalar(site: Site, value: Operand) -> Tensor:
    return site.tensor(value)


@translates("full")
def _full(site: Site, shape: Sequence[Extent], value: Operand) -> Tensor:
    return site.tensor(value).broadcast(shape)


@translates("full_like", "fill")
def _full_like(site: Site, x: Tensor, value: Operand) -> Tensor:
    return _full(site, x.shape, value)


@translates("empty", "empty_strided", "empty_permuted")
def _empty(site: Site, shape: Sequence[Extent], _: object = None) -> Tensor:
    return _full(site, shape, 0)


@translates("arange.start_step", "arange.start")
def _range(
    site: Site, start: float | Formula, end: float | Formula, step: float | Formula = 1
) -> Tensor:
    count: Extent
    if isinstance(start, float) or isinstance(end, float) or isinstance(step, float):
        first, last, by = (
            x if isinstance(x, float) else fixed(x) for x in (start, end, step)
        )
        count = max(math.ceil((last - first) / by), 0)
        # PyTorch computes these in doubles.
        return site.graph.constant([first + by * at for at in range(count)], F32)
    step = fixed(step)
    count = count_steps(site.assume, end - start if step > 0 else start - end, step)
    steps = site.graph.iota(count)
    steps = steps if step == 1 else steps * step
    return steps + site.tensor(start, I64) if start else steps


@translates("arange.default")
def _range_from_zero(site: Site, end: float | Formula) -> Tensor:
    return _range(site, 0, end)


@translates("prims.iota")
def _iota(site: Site, count: Extent, start: Extent, step: int, _: bool) -> Tensor:
    return _range(site, start, start + count * step, step)


# Views


def before_reshapes(x: Tensor) -> Tensor:
    while isinstance(x.definition, Op) and x.definition.name == "reshape":
        (x,) = x.definition.operands
    return x


@translates("view.default", "view_copy.default", "_unsafe_view", "reshape")
def _view(site: Site, x: Tensor, extents: Sequence[Extent]) -> Tensor:
    shape = list(extents)
    if -1 in shape:
        others = product(extent for extent in shape if extent != -1)
        shape[shape.index(-1)] = site.assume.split(x.size, others, "the other extents")
    return before_reshapes(x).reshape(shape)


@translates("squeeze")
def _squeeze(site: Site, x: Tensor, dims: int | Sequence[int] | None = None) -> Tensor:
    dims = range(x.rank) if dims is None else [dims] if isinstance(dims, int) else dims
    axes = [axis_of(x, dim) for dim in dims if x.rank]
    return squeeze(x, [at for at in axes if site.assume.equal(x.shape[at], 1)])


@translates("unsqueeze")
def _unsqueeze(_: Site, x: Tensor, dim: int) -> Tensor:
    return unsqueeze(x, [normalise_axis(dim, x.rank + 1)])


@translates("permute", "permute_copy")
def _permute(_: Site, x: Tensor, dims: Sequence[int]) -> Tensor:
    return x.transpose(axis_of(x, dim) for dim in dims)


@translates("expand")
def _expand(_: Site, x: Tensor, extents: Sequence[Extent], __: bool) -> Tensor:
    return x.broadcast(1 if extent == -1 else extent for extent in extents)


@translates("repeat")
def _repeat(_: Site, x: Tensor, repeats: Sequence[Extent]) -> Tensor:
    x = unsqueeze(x, range(len(repeats) - x.rank))
    for axis, times in enumerate(repeats):
        if times != 1:
            x = merge_axes(
                unsqueeze(x, [axis]).broadcast([times, *x.shape[axis:]]), axis
            )
    return x


@translates("flip")
def _flip(_: Site, x: Tensor, dims: Sequence[int]) -> Tensor:
    for dim in dims if x.rank else ():
        x = slice_axis(x, axis_of(x, dim), -1, -_END, -1)
    return x


@translates("slice")
def _slice(
    _: Site, x: Tensor, dim: int, start: Extent | None, end: Extent | None, step: Extent
) -> Tensor:
    last = _END if end is None else end
    return slice_axis(x, axis_of(x, dim), start or 0, last, fixed(step))


def _from_start(x: Tensor, axis: int, index: Extent) -> Extent:
    return index if x.graph.assume.at_most(0, index) else index + x.shape[axis]


@translates("select")
def _select(_: Site, x: Tensor, dim: int, index: Extent) -> Tensor:
    axis = axis_of(x, dim)
    return pick(x, axis, _from_start(x, axis, index))


@translates("split_with_sizes")
def _split(_: Site, x: Tensor, sizes: Sequence[Extent], dim: int) -> Results:
    parts = zip(accumulate(sizes, initial=0), sizes, strict=False)
    return [take(x, axis_of(x, dim), start, size) for start, size in parts]


@translates("diagonal")
def _diagonal(_: Site, x: Tensor, offset: int, first: int, second: int) -> Tensor:
    axes = [axis_of(x, first), axis_of(x, second)]
    x = x.transpose([*(at for at in range(x.rank) if at not in axes), *axes])
    rows, columns = fixed_shape(x.shape[-2:])
    count = max(min(rows + min(offset, 0), columns - max(offset, 0)), 0)
    start = offset if offset >= 0 else -offset * columns
    return take(merge_axes(x, x.rank - 2), x.rank - 2, start, count, columns + 1)


@translates("unfold")
def _unfold(_: Site, x: Tensor, dim: int, size: int, step: int) -> Tensor:
    axis = axis_of(x, dim)
    windows = unfold(at_least_vector(x), axis, [Window(size, step)], 0)
    windows = move_axis(windows, axis + 1, windows.rank - 1)
    return windows if x.rank else windows.reshape([size])


@translates("as_strided")
def _as_strided(
    site: Site,
    x: Tensor,
    shape: Sequence[Extent],
    strides: Sequence[Extent],
    offset: Extent | None,
) -> Tensor:
    example = site.example_of(0)
    order = memory_order(example)
    size = hint_of(example.numel()) * example.element_size()
    if hint_of(example.untyped_storage().nbytes()) != size or 0 in map(
        hint_of, example.stride()
    ):
        raise UnsupportedError("an operand that is only a part of its memory")
    memory = x.transpose(order).reshape([x.size])
    if (
        not offset
        and product(shape) == x.size
        and all(
            extent == 1 or stride == product(shape[axis + 1 :])
            for axis, (extent, stride) in enumerate(zip(shape, strides, strict=True))
        )
    ):
        return memory.reshape(shape)
    index = site.tensor(offset or 0, I64).broadcast([1] * len(shape))
    for axis, (extent, stride) in enumerate(zip(shape, strides, strict=True)):
        index += site.graph.iota(extent, axis, len(shape)) * stride
    return look_up(memory, index, 0)


# Joining and padding


@translates("cat")
def _concatenate(site: Site, parts: Sequence[Tensor], dim: int) -> Tensor:
    # An empty vector may stand beside tensors of any rank.
    parts = [part for part in parts if part.shape != (0,)] or parts
    axis = axis_of(parts[0], dim)
    parts = [part for part in parts if part.shape[axis] != 0] or parts
    return site.graph.concat([site.tensor(part) for part in parts], axis)


@translates("slice_scatter")
def _slice_scatter(
    site: Site,
    x: Tensor,
    part: Tensor,
    dim: int,
    start: Extent | None,
    _: Extent | None,
    step: Extent,
) -> Tensor:
    axis, part = axis_of(x, dim), site.tensor(part)
    extent, count = x.shape[axis], part.shape[axis]
    if count == extent:
        return part
    if count == 0:
        return x
    first = site.assume.maximum(_from_start(x, axis, start or 0), 0)
    if step == 1:
        return x.update(part, axis, first)
    offset = positions(x, axis) - first
    is_new = (
        (offset >= 0) & (offset < count * step) & offset.binary("rem", step).equals(0)
    )
    return is_new.select(part.gather(offset / step, axis), x)


@translates("select_scatter")
def _select_scatter(
    site: Site, x: Tensor, part: Tensor, dim: int, index: Extent
) -> Tensor:
    part = unsqueeze(part, [axis_of(x, dim)])
    return _slice_scatter(site, x, part, dim, index, None, 1)


@translates("diagonal_scatter")
def _diagonal_scatter(
    site: Site, x: Tensor, part: Tensor, offset: int, first: int, second: int
) -> Tensor:
    if part.size == 0:
        return x
    rows, columns = axis_of(x, first), axis_of(x, second)
    along, across = (rows, columns) if offset >= 0 else (columns, rows)
    order = [*(at for at in range(x.rank) if at not in (rows, columns)), along, across]
    spread = unsqueeze(site.tensor(part), [part.rank]).transpose(invert(order))
    is_new = (positions(x, columns) - positions(x, rows)).equals(offset)
    return is_new.select(spread.gather(positions(x, along), along), x)


_PADDINGS = {
    f"{kind}_pad{rank}d": mode
    for kind, mode in {"reflection": "reflect", "replication": "edge"}.items()
    for rank in (1, 2, 3)
}


@translates("constant_pad_nd", *_PADDINGS)
def _pad(site: Site, x: Tensor, pads: Sequence[Extent], value: Operand = 0) -> Tensor:
    borders, kept = {}, {}
    for axis, before, after in zip(
        reversed(range(x.rank)), pads[::2], pads[1::2], strict=False
    ):
        low, high = max(fixed(before), 0), site.assume.maximum(after, 0)
        borders[axis] = low, high
        kept[axis] = low - before, x.shape[axis] + before + after
    if site.name in _PADDINGS:
        x = pad_with_elements(x, borders, _PADDINGS[site.name])
    else:
        for axis, border in borders.items():
            x = x.pad(axis, *border, site.tensor(value))
    for axis, span in kept.items():
        x = take(x, axis, *span)
    return x
