"""Ops that choose elements by their indices."""

from itertools import pairwise

from ..elements import I64
from ..errors import ModelError
from ..extents import MAX_ELEMENTS, Extent, describe, fixed, product
from ..graph import Operand, Tensor
from ..groups import Group
from ..idioms import (
    along,
    check_range,
    count_steps,
    look_up,
    merge_axes,
    pick,
    positions,
    resolve_indices,
    take,
    unsqueeze,
)
from ..node import Node, Results, normalise_axes, normalise_axis, translates
from ..ragged import element_of_list, find_open_loop, slice_in_loop
from .elementwise import floored_remainder
from .ranges import slice_by_ranges


def slice_axis(x: Tensor, axis: int, start: Extent, end: Extent, step: int) -> Tensor:
    if step == 0:
        raise ModelError("expected a step that is not 0")
    assume, extent = x.graph.assume, x.shape[axis]
    if extent == 0:
        return x

    def resolve(index: Extent, low: int, high: Extent) -> Extent:
        # Exporters write the ends of int64 for the ends of an axis.
        if isinstance(index, int) and abs(index) > MAX_ELEMENTS:
            return high if index > 0 else assume.minimum(low, high)
        if not assume.at_most(0, index):
            index += extent
        if not assume.at_most(low, index):
            index = low
        return assume.minimum(index, high)

    if step > 0:
        start = resolve(start, 0, extent)
        distance = resolve(end, 0, extent) - start
    else:
        start = resolve(start, 0, extent - 1)
        distance = start - resolve(end, -1, extent - 1)
    return take(x, axis, start, count_steps(assume, distance, step), step)


def _slice_in_loop(node: Node, loop: Group) -> Tensor:
    """A `Slice` whose starts or ends vary with the iteration of `loop`."""
    x = node.input()
    starts, ends = (node.indices(at).expect_rank(1).cast(I64) for at in (1, 2))
    count = fixed(node.assume.unify(starts.size, ends.size, "the starts and the ends"))
    axes = node.axes_from(3, x.rank) or normalise_axes(range(count), x.rank)
    steps = node.extents(4) if node.has_input(4) else [1] * count
    if not count == len(axes) == len(steps):
        raise ModelError(f"expected {count} each of ends, axes and steps")
    for at, (axis, step) in enumerate(zip(axes, steps, strict=True)):
        start, end = element_of_list(starts, at), element_of_list(ends, at)
        if step == 1 and find_open_loop([start, end]):
            x = slice_in_loop(x, axis, start, end, loop)
        else:
            x = slice_axis(
                x, axis, start.values().item(), end.values().item(), fixed(step)
            )
    return x


@translates("Slice")
def _slice(node: Node) -> Tensor:
    x = node.input()
    if loop := find_open_loop(node.input(at) for at in (1, 2) if node.has_input(at)):
        return _slice_in_loop(node, loop)
    starts, ends = node.extents_from(1, "starts"), node.extents_from(2, "ends")
    if starts is None or ends is None:
        raise ModelError("expected starts and ends")
    axes = node.axes_from(3, x.rank) or normalise_axes(range(len(starts)), x.rank)
    steps = node.extents(4) if node.has_input(4) else [1] * len(starts)
    if not len(starts) == len(ends) == len(axes) == len(steps):
        raise ModelError(f"expected {len(starts)} each of ends, axes and steps")
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        x = slice_axis(x, axis, start, end, fixed(step))
    return x


@translates("Split")
def _split(node: Node) -> Results:
    x, assume = node.input(), node.assume
    axis = node.axis(x.rank, 0)
    extent, count = x.shape[axis], node.output_count
    if node.integer("num_outputs", count) != count:
        raise ModelError(f"expected 'num_outputs' to be {count}, the number of outputs")
    sizes = node.extents_from(1, "split")
    if sizes is None:
        size = assume.divide_up(extent, count)
        starts = [assume.minimum(size * part, extent) for part in range(count)]
        sizes = [end - start for start, end in pairwise([*starts, extent])]
    if len(sizes) != node.output_count or not all(assume.at_most(0, n) for n in sizes):
        raise ModelError(f"expected {node.output_count} sizes, got {describe(sizes)}")
    assume.unify(sum(sizes), extent, f"the sum of the sizes and axis {axis}")
    parts = []
    start: Extent = 0
    for size in sizes:
        parts.append(take(x, axis, start, size))
        start += size
    return parts


def pad_with_elements(
    x: Tensor, pads: dict[int, tuple[int, Extent]], mode: str
) -> Tensor:
    """Pads with elements of `x`. `pads` holds the counts before and after, by axis."""

    def continued(part: Tensor, axis: int, start: Extent, count: Extent) -> Tensor:
        extent = x.shape[axis]
        if not x.graph.assume.at_most(1, extent):
            raise ModelError(f"expected elements on axis {axis} to pad with, got none")
        index = x.graph.iota(count, axis, x.rank) + start
        if mode == "wrap":
            index = floored_remainder(index, index.like(extent))
        elif mode == "reflect":
            period = index.like(2 * (extent - 1))
            index = floored_remainder(index, period)
            index = index.minimum(period - index)
        # For `edge`, the clamping of the indices is all that it takes.
        return part.gather(index, axis)

    axes = sorted(axis for axis, (low, high) in pads.items() if low + high != 0)
    if not axes:
        return x
    # Along the last of them, only the borders are gathered. The others then pick
    # whole rows, so each element is copied once.
    last, parts = axes.pop(), [x]
    low, high = pads[last]
    if low != 0:
        parts.insert(0, continued(x, last, -low, low))
    if high != 0:
        parts.append(continued(x, last, x.shape[last], high))
    for axis in axes:
        low, high = pads[axis]
        count = x.shape[axis] + low + high
        parts = [continued(part, axis, -low, count) for part in parts]
    return x.graph.concat(parts, last)


@translates("Pad")
def _pad(node: Node) -> Tensor:
    x, assume, pads = node.input(), node.assume, node.extents_from(1, "pads") or []
    axes = node.axes_from(3, x.rank) or range(x.rank)
    if len(pads) != 2 * len(axes):
        raise ModelError(f"expected {2 * len(axes)} pads, got {describe(pads)}")
    mode = node.choice("mode", "constant", "edge", "reflect", "wrap")
    value: Operand = node.input(2) if node.has_input(2) else node.number("value", 0)
    borders = {}
    for axis, before, after in zip(axes, pads, pads[len(axes) :], strict=False):
        low, high = max(fixed(before), 0), assume.maximum(after, 0)
        kept = x.shape[axis] + (before - low) + (after - high)
        if not assume.at_most(0, kept):
            # What is cut off reaches into the other side's padding.
            kept, low, high = 0, 0, kept + low + high
            if not assume.at_most(0, high):
                raise ModelError(
                    f"expected pads within axis {axis}, got {describe(pads)}"
                )
        x = take(x, axis, low - before, kept)
        if mode == "constant":
            x = x.pad(axis, low, high, value)
        else:
            borders[axis] = low, high
    return pad_with_elements(x, borders, mode)


@translates("Gather")
def _gather(node: Node) -> Tensor:
    data = node.input()
    axis = node.axis(data.rank, 0)
    indices, extent, assume = node.indices(1), data.shape[axis], node.assume
    if indices.rank != 0 or not indices.is_known:
        return look_up(data, resolve_indices(indices, extent), axis)
    index = indices.values().item()
    if not (assume.at_most(-extent, index) and assume.at_most(index + 1, extent)):
        raise ModelError(
            f"expected indices from {-extent} to {extent - 1}, got {index}"
        )
    return pick(data, axis, index if assume.at_most(0, index) else index + extent)


def crop_to(data: Tensor, indices: Tensor, axis: int) -> Tensor:
    """The part of `data` that `indices` spans on all axes but `axis`."""
    for other, extent in enumerate(indices.expect_rank(data.rank).shape):
        if other == axis:
            continue
        if not data.graph.assume.at_most(extent, data.shape[other]):
            shapes = f"{describe(data.shape)}, got {describe(indices.shape)}"
            raise ModelError(f"expected indices no larger than {shapes}")
        data = take(data, other, 0, extent)
    return data


@translates("GatherElements")
def _gather_elements(node: Node) -> Tensor:
    data = node.input()
    axis = node.axis(data.rank, 0)
    indices = resolve_indices(node.indices(1), data.shape[axis])
    return crop_to(data, indices, axis).gather(indices, axis)


def linearise(data: Tensor, tuples: Tensor, first: int) -> tuple[Tensor, Tensor]:
    """Merges the axes of `data` that `tuples` index, from `first` on.

    Also gives the index of each tuple in the merged axis.
    """
    if tuples.rank <= first or first + fixed(tuples.shape[-1]) > data.rank:
        shapes = f"{describe(data.shape)}, got {describe(tuples.shape)}"
        raise ModelError(f"expected tuples of indices into {shapes}")
    depth = fixed(tuples.shape[-1])
    linear = data.graph.constant(0, I64).broadcast(tuples.shape[:-1])
    for axis, extent in enumerate(data.shape[first : first + depth]):
        index = resolve_indices(pick(tuples, tuples.rank - 1, axis), extent)
        linear = linear * extent + index if axis else index
    return merge_axes(data, first, depth), linear


@translates("GatherND")
def _gather_nd(node: Node) -> Tensor:
    batch = normalise_axis(node.integer("batch_dims", 0), node.input().rank)
    if (
        batch == 0
        and (part := slice_by_ranges(node.input(), node.indices(1))) is not None
    ):
        return part
    data, linear = linearise(node.input(), node.indices(1), batch)
    rest = data.shape[batch + 1 :]
    flat = [*linear.shape[:batch], product(linear.shape[batch:]), *[1] * len(rest)]
    return data.gather(linear.reshape(flat), batch).reshape([*linear.shape, *rest])


def reverse_sequences(x: Tensor, lengths: Tensor, time: int, batch: int) -> Tensor:
    """Reverses the first `lengths` steps of each sequence."""
    lengths = check_range(lengths, 0, x.shape[time], "lengths")
    step, length = positions(x, time), along(lengths, batch, x)
    return x.gather((step < length).select(length - step - 1, step), time)


@translates("ReverseSequence")
def _reverse_sequence(node: Node) -> Tensor:
    x = node.input()
    axes = [node.integer("time_axis", 0), node.integer("batch_axis", 1)]
    return reverse_sequences(x, node.indices(1), *normalise_axes(axes, x.rank))


@translates("OneHot")
def _one_hot(node: Node) -> Tensor:
    indices, values = node.input().cast(I64), node.input(2).reshape([2])
    depth = node.input(1).cast(I64).reshape([]).values().item()
    axis = node.axis(indices.rank + 1, -1)
    if node.opset >= 11:
        indices = (indices < 0).select(indices + depth, indices)
    classes = node.graph.iota(depth, axis, indices.rank + 1)
    is_hot = unsqueeze(indices, [axis]).equals(classes)
    return is_hot.select(pick(values, 0, 1), pick(values, 0, 0))


@translates("Trilu")
def _trilu(node: Node) -> Tensor:
    x = node.input()
    rows, columns = normalise_axes([-2, -1], x.rank)
    diagonal = positions(x, columns) - positions(x, rows)
    first: Operand = node.indices(1).reshape([]) if node.has_input(1) else 0
    is_kept = diagonal >= first if node.flag("upper", True) else diagonal <= first
    return is_kept.select(x, 0)
