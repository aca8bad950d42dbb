"""Loops and branches that the module runs, as Python values.

The ops that are made while a body is open belong to it. Constants belong to
none, so that they can be used anywhere.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .elements import BOOL, I64
from .errors import NeedsUnrollingError
from .extents import Extent
from .graph import Graph, Op, Tensor
from .idioms import squeeze, unsqueeze


@dataclass(eq=False)
class Group:
    """An `scf` op. Its lists have one entry for each result."""

    #: The name of the node that could be unrolled instead, if there is one.
    node: str | None
    #: Of an `scf.for`. An `scf.while` carries its condition first.
    count: Extent | None = None
    #: The body of a loop, or the two arms of a branch.
    bodies: list[list[Tensor]] = field(default_factory=list)
    carried: list[Tensor] = field(default_factory=list)
    results: list[Tensor] = field(default_factory=list)
    #: By their bounds, the extent that ragged slices are taken from, and their own.
    slices: dict[tuple[Tensor, Tensor], tuple[Extent, Extent]] = field(
        default_factory=dict
    )


@dataclass(eq=False, kw_only=True)
class GroupOp(Op):
    """Defines a tensor of a group. The operands depend on the name:

    | carried | the first value, and what the body yields for it |
    | take_row | the tensor that the row is taken from |
    | put_row | the row, and the tensor that it is put into |
    | loop | what is carried, and the condition if there is one |
    | branch | the condition, and what each arm yields |
    """

    group: Group
    #: Whether the first iteration has the last row.
    is_reversed: bool = False

    def find_obstacle(self) -> NeedsUnrollingError | None:
        node = self.group.node
        return None if node is None else NeedsUnrollingError(node)


def _close_body(graph: Graph, start: int) -> list[Tensor]:
    """Takes the ops from `start` on out of the graph's own list."""
    made = graph.tensors[start:]
    graph.tensors[start:] = [x for x in made if not isinstance(x.definition, Op)]
    return [x for x in made if isinstance(x.definition, Op)]


def _shape_like(x: Tensor, like: Tensor, node: str | None) -> Tensor:
    """`x` as an op gives it, in the type of `like`. Nothing in a group changes that."""
    like.like(x)
    is_equal = x.graph.assume.equal
    if node is not None and not (
        x.rank == like.rank and all(map(is_equal, x.shape, like.shape))
    ):
        raise NeedsUnrollingError(node)
    return x.graph.materialise(x.reshape(like.shape))


class Loop:
    """Builds a loop, whose body is open from its creation until `close`."""

    def __init__(
        self,
        graph: Graph,
        states: Sequence[Tensor],
        count: Extent | None = None,
        node: str | None = None,
    ):
        self.graph = graph
        self.group = Group(node, count)
        firsts = [graph.materialise(x) for x in (graph.constant(0, I64), *states)]
        self._start = len(graph.tensors)
        #: The number of the iteration, and the states that it starts with.
        self.index, *self.states = map(self._carry, firsts)
        self._rows: list[tuple[Tensor, bool]] = []

    def _define(self, name: str, operands: list[Tensor], like: Tensor) -> Tensor:
        op = GroupOp(name, "", operands, group=self.group)
        return self.graph.define(op, like.element, like.shape)

    def _carry(self, first: Tensor) -> Tensor:
        self.group.carried.append(self._define("carried", [first], first))
        return self.group.carried[-1]

    def _require_whole_bytes(self, x: Tensor) -> None:
        if x.element is not BOOL and x.element.bits < 8:
            assert self.group.node is not None
            raise NeedsUnrollingError(self.group.node)

    def take_row(self, x: Tensor, is_reversed: bool = False) -> Tensor:
        """This iteration's element of the first axis of `x`."""
        self._require_whole_bytes(x)
        operands = [self.graph.materialise(x)]
        op = GroupOp(
            "take_row", "", operands, group=self.group, is_reversed=is_reversed
        )
        return squeeze(self.graph.define(op, x.element, (1, *x.shape[1:])), [0])

    def collect(self, x: Tensor, is_reversed: bool = False) -> None:
        """Adds a result with a first axis for the iterations, after the states."""
        self._require_whole_bytes(x)
        self._rows.append((self.graph.materialise(unsqueeze(x, [0])), is_reversed))

    def _yield(self, states: Sequence[Tensor]) -> None:
        for carried, state in zip(
            self.group.carried, [self.index + 1, *states], strict=True
        ):
            _add_operand(carried, _shape_like(state, carried, self.group.node))
        self.group.bodies = [_close_body(self.graph, self._start)]

    def _finish(self, *conditions: Tensor) -> list[Tensor]:
        self.group.results = [
            self._define("loop", [x, *conditions], x) for x in self.group.carried
        ]
        return self.group.results

    def close(self, states: Sequence[Tensor]) -> list[Tensor]:
        """The last states and the collected rows, after the whole count."""
        count = self.group.count
        assert count is not None
        self._yield(states)
        for row, is_reversed in self._rows:
            zero = self.graph.constant(0, row.element)
            zeros = zero.broadcast([count, *row.shape[1:]])
            start = len(self.graph.tensors)
            rows = self._carry(zeros)
            op = GroupOp(
                "put_row", "", [row, rows], group=self.group, is_reversed=is_reversed
            )
            _add_operand(rows, self.graph.define(op, rows.element, rows.shape))
            self.group.bodies[0] += _close_body(self.graph, start)
        return self._finish()[1:]

    def close_while(
        self, states: Sequence[Tensor], starts: Tensor, goes_on: Tensor
    ) -> list[Tensor]:
        """The last states. `starts` comes from before the loop."""
        goes_on = self.graph.materialise(goes_on)
        condition = self._define("carried", [starts, goes_on], starts)
        self._yield(states)
        self.group.count = None
        self.group.carried.insert(0, condition)
        return self._finish(condition)[2:]


def _add_operand(carried: Tensor, yielded: Tensor) -> None:
    assert isinstance(carried.definition, Op)
    carried.definition.operands = [*carried.definition.operands, yielded]


def branch(
    condition: Tensor, arms: Sequence[Callable[[], Sequence[Tensor]]], node: str
) -> list[Tensor]:
    """What the first of two `arms` gives where `condition` holds, or the second."""
    graph, group = condition.graph, Group(node)
    start = len(graph.tensors)
    on_true = [graph.materialise(x) for x in arms[0]()]
    group.bodies.append(_close_body(graph, start))
    start = len(graph.tensors)
    on_false = [
        _shape_like(*pair, node) for pair in zip(arms[1](), on_true, strict=True)
    ]
    group.bodies.append(_close_body(graph, start))
    for first, second in zip(on_true, on_false, strict=True):
        op = GroupOp("branch", "", [condition, first, second], group=group)
        group.results.append(graph.define(op, first.element, first.shape))
    return group.results
