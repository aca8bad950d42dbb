"""Sequences of a length that is known at compile time, which leave no trace."""

from ..elements import I64
from ..errors import ModelError, UnsupportedError
from ..extents import Extent, describe, fixed
from ..folding import MAX_FOLDED_ELEMENTS
from ..graph import Tensor
from ..idioms import squeeze, stack, take
from ..node import Node, Results, TensorList, translates


def _position(node: Node, index: int, length: int, last: int) -> int:
    """Input `index` as a place in a sequence, which is `last` if there is none."""
    position = node.scalar(index) if node.has_input(index) else last
    if not -length <= position <= last or last < 0:
        raise ModelError(f"expected a position in {length} tensors, got {position}")
    return int(position + length if position < 0 else position)


def _part_sizes(node: Node, extent: Extent) -> list[Extent]:
    if node.has_input(1) and node.input(1).rank != 0:
        sizes = node.extents(1)
        if not all(node.assume.at_most(0, size) for size in sizes):
            raise ModelError(f"expected no negative size, got {describe(sizes)}")
        node.assume.unify(sum(sizes), extent, "the sum of the sizes and the axis")
        return sizes
    size = node.scalar(1) if node.has_input(1) else 1
    if size < 1:
        raise ModelError(f"expected a positive size, got {size}")
    whole, rest = divmod(fixed(extent), size)
    if whole > MAX_FOLDED_ELEMENTS:
        raise UnsupportedError(f"more than {MAX_FOLDED_ELEMENTS} parts")
    return [size] * whole + [rest] * (rest > 0)


@translates("SplitToSequence")
def _split_to_sequence(node: Node) -> TensorList:
    x = node.input()
    axis = node.axis(x.rank, 0)
    keeps_axis = node.flag("keepdims", True) or node.has_input(1)
    parts = []
    start: Extent = 0
    for size in _part_sizes(node, x.shape[axis]):
        part = take(x, axis, start, size)
        parts.append(part if keeps_axis else squeeze(part, [axis]))
        start += size
    return TensorList(parts)


@translates("ConcatFromSequence")
def _concat_from_sequence(node: Node) -> Tensor:
    if not (parts := node.sequence(0)):
        raise ModelError("expected tensors to concatenate, got none")
    if node.flag("new_axis"):
        return stack(parts, node.axis(parts[0].rank + 1))
    return node.graph.concat(parts, node.axis(parts[0].rank))


@translates("SequenceEmpty")
def _sequence_empty(node: Node) -> TensorList:
    # Each tensor that is inserted brings its own type.
    node.ignore("dtype")
    return TensorList([])


@translates("SequenceConstruct")
def _sequence_construct(node: Node) -> TensorList:
    return TensorList(node.inputs())


@translates("SequenceLength")
def _sequence_length(node: Node) -> Tensor:
    return node.graph.constant(len(node.sequence(0)), I64)


@translates("SequenceAt")
def _sequence_at(node: Node) -> Tensor:
    parts = node.sequence(0)
    node.indices(1)
    return parts[_position(node, 1, len(parts), len(parts) - 1)]


@translates("SequenceInsert")
def _sequence_insert(node: Node) -> TensorList:
    parts = node.sequence(0)
    at = _position(node, 2, len(parts), len(parts))
    return TensorList([*parts[:at], node.input(1), *parts[at:]])


@translates("SequenceErase")
def _sequence_erase(node: Node) -> TensorList:
    parts = node.sequence(0)
    at = _position(node, 1, len(parts), len(parts) - 1)
    return TensorList([*parts[:at], *parts[at + 1 :]])


@translates("SequenceMap")
def _sequence_map(node: Node) -> Results:
    body, length = node.body("body"), len(node.sequence(0))
    columns = [
        node.sequence(at) if node.is_sequence(at) else [node.input(at)] * length
        for at in range(node.input_count)
    ]
    rows = [node.scope.inline(body, row) for row in zip(*columns, strict=True)]
    return [TensorList([row[at] for row in rows]) for at in range(node.output_count)]
