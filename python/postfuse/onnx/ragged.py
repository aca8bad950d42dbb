"""Slices whose bounds change with the iteration of a loop.

No extent of a module depends on data. But such a slice mostly has the same
length in each iteration, or else is reduced, as in PyTorch's `EmbeddingBag`.
In the second case its length is a symbol for as long as the ops on it treat each
position alike. The reduction then becomes an inner loop over chunks of it.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from .elements import BOOL, I64
from .errors import ModelError, NeedsUnrollingError, ReportedError
from .extents import Extent, Formula, Shape, Symbol, fixed, product, symbols_of
from .graph import Graph, Op, Tensor
from .groups import Group, GroupOp, Loop
from .idioms import pick

#: The positions that one iteration reduces. An iteration costs about as much as
#: this many rows of a hundred elements.
_CHUNK = 8
_PREFIX = "the length of slice "
_POSITIONWISE = (
    "binary",
    "broadcast",
    "cast",
    "check",
    "eltwise",
    "gather",
    "inner_product",
    "reduce",
    "reshape",
    "select",
    "transpose",
)


def find_open_loop(tensors: Iterable[Tensor]) -> Group | None:
    """A loop that is being translated, with whose iteration one of `tensors` varies."""
    pending = list(tensors)
    seen = set(pending)
    while pending:
        op = pending.pop().definition
        if isinstance(op, GroupOp) and not op.group.results:
            return op.group
        unseen = set(op.uses()) - seen if isinstance(op, Op) else set()
        seen |= unseen
        pending += unseen
    return None


def element_of_list(x: Tensor, at: int) -> Tensor:
    """An element of a vector, from the part that has it if that is a `concat`."""
    if isinstance(op := x.definition, Op) and op.name == "concat":
        for part in op.operands:
            if at < fixed(part.size):
                return element_of_list(part, at)
            at -= fixed(part.size)
    return pick(x, 0, at)


def _as_line(x: Tensor, index: Tensor, depth: int = 8) -> tuple[Extent, Extent] | None:
    """`a` and `b`, if the one element of `x` is `a * index + b`."""
    op = x.definition
    if x is index:
        return 1, 0
    if x.is_known:
        return 0, x.values().item()
    if depth == 0 or not isinstance(op, Op) or x.element is not I64:
        return None
    lines = [_as_line(operand, index, depth - 1) for operand in op.operands]
    match op.name, op.syntax.split()[:1], lines:
        case "reshape", _, [line]:
            return line
        case "binary", ["add"], [(a, b), (c, d)]:
            return a + c, b + d
        case "binary", ["sub"], [(a, b), (c, d)]:
            return a - c, b - d
        case "binary", ["mul"], [(a, b), (c, d)] if 0 in (a, c):
            return a * d + b * c, b * d
    return None


def _find_length(
    start: Tensor, end: Tensor, extent: Extent, loop: Group
) -> Extent | None:
    """The length of a slice that has it in each iteration, as no bound is clamped."""
    first, last = (_as_line(x, loop.carried[0]) for x in (start, end))
    if loop.count is None or first is None or last is None or first[0] != last[0]:
        return None
    at_most, length = start.graph.assume.at_most, last[1] - first[1]
    offsets = first[1], first[1] + first[0] * (loop.count - 1)
    if not at_most(0, length) or not at_most(1, loop.count):
        return None
    fits = all(at_most(0, at) and at_most(at + length, extent) for at in offsets)
    return length if fits else None


def _without_reshapes(x: Tensor) -> Tensor:
    while isinstance(x.definition, Op) and x.definition.name == "reshape":
        (x,) = x.definition.operands
    return x


def slice_in_loop(
    x: Tensor, axis: int, start: Tensor, end: Tensor, loop: Group
) -> Tensor:
    """`x[start:end]` on `axis`, for bounds of rank 0 that vary with `loop`."""
    graph, extent = x.graph, x.shape[axis]
    if (length := _find_length(start, end, extent, loop)) is not None:
        return x.gather(graph.iota(length, axis, x.rank) + start, axis)
    # Slices with the same bounds, as of indices and their weights, have one length.
    key = _without_reshapes(start), _without_reshapes(end)
    if key not in loop.slices or not graph.assume.equal(loop.slices[key][0], extent):
        name = f"{_PREFIX}{len(graph.tensors)} in {loop.node}"
        loop.slices[key] = extent, Formula.of(Symbol(name, "", 0))
    length = loop.slices[key][1]
    start, end = (
        (bound < 0).select(bound + extent, bound).maximum(0).minimum(extent)
        for bound in (start, end)
    )
    shape = tuple(length if at == axis else 1 for at in range(x.rank))
    return x.gather(graph.define(Op("range", "", [start, end]), I64, shape), axis)


def is_ragged(*extents: Extent) -> bool:
    return any(name.startswith(_PREFIX) for name in symbols_of(*extents))


class _NotPositionwiseError(Exception):
    """An op needs the length of a slice, or more than one position in it."""


def _ragged_axis(x: Tensor) -> int:
    axes = [axis for axis, extent in enumerate(x.shape) if is_ragged(extent)]
    if len(axes) != 1:
        raise _NotPositionwiseError
    return axes[0]


def _check_positionwise(x: Tensor, length: Extent) -> None:
    op, axis = x.definition, _ragged_axis(x)
    if x.shape[axis] != length or not isinstance(op, Op):
        raise _NotPositionwiseError
    if op.name == "range":
        return
    if op.name not in _POSITIONWISE:
        raise _NotPositionwiseError
    first = op.operands[0]
    if not is_ragged(*first.shape):
        return
    before = _ragged_axis(first)
    is_moved = op.name == "reshape" and product(first.shape[:before]) != product(
        x.shape[:axis]
    )
    if is_moved or (op.name == "gather" and op.syntax.endswith(f" {before}")):
        raise _NotPositionwiseError


def _identity_of(kind: str, x: Tensor) -> Tensor:
    if kind in ("sum", "product"):
        return x.like(int(kind == "product"))
    if x.element.is_float:
        return x.like(np.inf if kind == "min" else -np.inf)
    if x.element is BOOL:
        return x.like(kind == "min")
    limits = np.iinfo(x.element.dtype)
    return x.like(limits.max if kind == "min" else limits.min)


def _reduce_in_chunks(result: Tensor, ranges: dict[Extent, Op]) -> Tensor:
    """What `result` is, which reduces the ragged axis of its operand."""
    reduction, graph = result.definition, result.graph
    if not isinstance(reduction, Op) or reduction.name != "reduce":
        raise _NotPositionwiseError
    (terms,), kind = reduction.operands, reduction.syntax.split()[0]
    axis = _ragged_axis(terms)
    if (length := terms.shape[axis]) not in ranges:
        raise _NotPositionwiseError
    start, end = ranges[length].operands
    identity = _identity_of(kind, terms)

    def shorten(shape: Shape) -> Shape:
        return tuple(_CHUNK if extent == length else extent for extent in shape)

    starts = start < end
    loop = Loop(graph, [start, identity.broadcast(result.shape)])
    first, total = loop.states
    positions = graph.iota(_CHUNK) + first
    copies: dict[Tensor, Tensor] = {}

    def copy(x: Tensor) -> Tensor:
        if x in copies or not is_ragged(*x.shape):
            return copies.get(x, x)
        _check_positionwise(x, length)
        op = x.definition
        assert isinstance(op, Op)
        if op.name == "range":
            # The last position stands in for those behind it, which are left out.
            copies[x] = positions.minimum(end - 1).reshape(shorten(x.shape))
        else:
            operands = list(map(copy, op.operands))
            parameters = {key: copy(value) for key, value in op.parameters.items()}
            op = replace(op, operands=operands, parameters=parameters)
            copies[x] = graph.define(op, x.element, shorten(x.shape))
        return copies[x]

    is_inside = (positions < end).reshape([_CHUNK, *[1] * (terms.rank - axis - 1)])
    chunk = replace(reduction, operands=[is_inside.select(copy(terms), identity)])
    part = graph.define(chunk, result.element, result.shape)
    total = total.binary({"sum": "add", "product": "mul"}.get(kind, kind), part)
    return loop.close_while([first + _CHUNK, total], starts, first + _CHUNK < end)[1]


def _reads_ragged(x: Tensor) -> bool:
    op = x.definition
    return isinstance(op, Op) and any(is_ragged(*y.shape) for y in op.uses())


def _has_ragged_bodies(x: Tensor) -> bool:
    op = x.definition
    if not isinstance(op, GroupOp) or op.group.results[:1] != [x]:
        return False
    inner = (y for body in op.group.bodies for y in body)
    return any(
        (_reads_ragged(y) and not is_ragged(*y.shape)) or _has_ragged_bodies(y)
        for y in inner
    )


@contextmanager
def ragged_slices(graph: Graph, node: str) -> Iterator[list[Tensor]]:
    """Surrounds the translation of a loop's body, whose results go into the list.

    If a slice of varying length has any use but a reduction, `node` is unrolled.
    """
    start, results = len(graph.tensors), list[Tensor]()

    def find_ranges() -> dict[Extent, Op]:
        return {
            x.size: x.definition
            for x in reversed(graph.tensors[start:])
            if isinstance(x.definition, Op) and x.definition.name == "range"
        }

    try:
        yield results
    except (ModelError, ReportedError):
        if find_ranges():
            raise NeedsUnrollingError(node) from None
        raise
    ranges, made = find_ranges(), graph.tensors[start:]
    del graph.tensors[start:]
    assumed = (side for x in graph.assume.conditions for side in (x.left, x.right))
    try:
        if is_ragged(*assumed) or any(is_ragged(*x.shape) for x in results):
            raise _NotPositionwiseError
        for x in made:
            if _has_ragged_bodies(x):
                raise _NotPositionwiseError
            if _reads_ragged(x) and not is_ragged(*x.shape):
                graph.location = x.location
                x.definition = Op("reshape", "{0}", [_reduce_in_chunks(x, ranges)])
            graph.tensors.append(x)
    except _NotPositionwiseError:
        raise NeedsUnrollingError(node) from None
    graph.location = node
