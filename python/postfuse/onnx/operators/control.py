"""Branches and loops. The module runs them, unless a shape depends on them.

Such a node is unrolled, or has its branch chosen, when it is translated.
"""

from collections.abc import Sequence
from functools import partial
from itertools import count

from ..elements import BOOL, I64
from ..errors import (
    ModelError,
    NeedsCallError,
    NeedsUnrollingError,
    ReportedError,
    UnsupportedError,
)
from ..extents import Extent, fixed
from ..graph import Tensor
from ..groups import Loop, branch
from ..idioms import move_axis, pick, stack
from ..node import Node, Results, normalise_axis, translates
from ..ragged import ragged_slices


def _is_unrolled(node: Node) -> bool:
    return node.graph.is_unrolled(node.graph.location)


def _as_condition(x: Tensor) -> Tensor:
    if x.element is not BOOL:
        raise ModelError(f"expected a condition of bool, got {x.element}")
    return x.reshape([])


def _follows_from_inputs(x: Tensor) -> bool:
    """Whether a module for one call would know `x` at compile time."""
    try:
        x.values()
    except (UnsupportedError, NeedsUnrollingError):
        return False
    except NeedsCallError:
        pass
    return True


@translates("If")
def _if(node: Node) -> Results:
    names = "then_branch", "else_branch"
    if node.input(0).is_known or _is_unrolled(node):
        node.ignore(*names)
        return node.scope.inline(node.body(names[0 if node.scalar(0) else 1]), [])
    arms = [partial(node.scope.inline, node.body(name), []) for name in names]
    condition, name = _as_condition(node.input(0)), node.graph.location
    if not _follows_from_inputs(condition):
        return branch(condition, arms, name)
    # What an arm needs must not keep a call from running that does not take it.
    assumed = len(node.assume.conditions)
    try:
        results = branch(condition, arms, name)
    except (ModelError, ReportedError):
        raise NeedsUnrollingError(name) from None
    if len(node.assume.conditions) > assumed:
        raise NeedsUnrollingError(name)
    return results


def _run_body(node: Node, inputs: Sequence[Tensor]) -> list[Tensor]:
    """The results of one iteration of a loop that the module runs."""
    with ragged_slices(node.graph, node.graph.location) as results:
        results += node.scope.inline(node.body("body"), inputs)
    return results


def _by_output(steps: Sequence[Sequence[Tensor]]) -> list[Sequence[Tensor]]:
    if not steps:
        raise UnsupportedError("shapes that change, and no iterations")
    return list(zip(*steps, strict=True))


def _unroll_loop(node: Node) -> Results:
    body, states, steps = node.body("body"), node.inputs(2), []
    goes_on = node.input(1) if node.has_input(1) else node.graph.constant(True, BOOL)
    for iteration in range(node.scalar(0)) if node.has_input(0) else count():
        if node.has_input(1) and not goes_on.numbers().item():
            break
        number = node.graph.constant(iteration, I64)
        goes_on, *results = node.scope.inline(body, [number, goes_on, *states])
        states = results[: len(states)]
        steps.append(results[len(states) :])
    if node.output_count == len(states):
        return states
    return *states, *(stack(parts, 0) for parts in _by_output(steps))


def _find_count(node: Node, is_needed: bool) -> Extent | None:
    """The iterations of a loop that its body does not end, if extents give them."""
    given = [node.input(at) for at in (0, 1) if node.has_input(at)]
    if not node.has_input(0) or not (is_needed or all(x.is_known for x in given)):
        return None
    if node.has_input(1) and not node.scalar(1):
        return 0
    (limit,) = node.extents(0)
    return node.assume.maximum(limit, 0)


@translates("Loop")
def _loop(node: Node) -> Results:
    if _is_unrolled(node):
        return _unroll_loop(node)
    graph, name, states = node.graph, node.graph.location, node.inputs(2)
    true = graph.constant(True, BOOL)
    collects = node.output_count > len(states)
    iterations = _find_count(node, is_needed=collects)
    limit = node.indices(0).cast(I64).reshape([]) if node.has_input(0) else None
    starts = _as_condition(node.input(1)) if node.has_input(1) else true
    if limit is not None:
        starts &= graph.materialise(limit) > 0

    loop = Loop(graph, states, iterations, name)
    goes_on, *results = _run_body(node, [loop.index, true, *loop.states])
    states, rows = results[: len(states)], results[len(states) :]
    goes_on = _as_condition(goes_on) if node.has_input(1) else true
    if iterations is not None and goes_on.is_all(True):
        for row in rows:
            loop.collect(row)
        return loop.close(states)
    if collects:
        # The first extent of what it collects is known only once it has ended.
        raise NeedsUnrollingError(name)
    if limit is not None:
        goes_on &= loop.index + 1 < limit
    elif goes_on.is_all(True) and starts.is_all(True):
        raise ModelError("expected a loop that can end, got one that does not")
    return loop.close_while(states, starts, goes_on)


def _scan_settings(node: Node, side: str, length: int) -> list[tuple[int, bool]]:
    """The axis of each input or output, and whether it is scanned backward."""
    axes = node.integers(f"scan_{side}_axes", [0] * length)
    directions = node.integers(f"scan_{side}_directions", [0] * length)
    return list(zip(axes, map(bool, directions), strict=True))


@translates("Scan")
def _scan(node: Node) -> Results:
    if node.opset < 9:
        raise UnsupportedError("the batch axis of opset 8")
    body, inputs = node.body("body"), node.inputs()
    scanned = node.positive("num_scan_inputs")
    if scanned > len(inputs):
        raise ModelError(f"expected {scanned} inputs to scan, got {len(inputs)}")
    states, kept = inputs[:-scanned], len(inputs) - scanned
    reads = [
        (move_axis(x, normalise_axis(axis, x.rank), 0), back)
        for x, (axis, back) in zip(
            inputs[kept:], _scan_settings(node, "input", scanned), strict=True
        )
    ]
    writes = _scan_settings(node, "output", len(body.output) - kept)
    length: Extent = reads[0][0].shape[0]
    for x, _ in reads:
        length = node.assume.unify(length, x.shape[0], "the scanned axes")

    if _is_unrolled(node):
        steps = []
        for step in range(fixed(length)):
            items = [
                pick(x, 0, length - 1 - step if back else step) for x, back in reads
            ]
            results = node.scope.inline(body, [*states, *items])
            states = results[:kept]
            steps.append(results[kept:])
        stacks = [
            stack(parts[::-1] if back else parts, 0)
            for parts, (_, back) in zip(_by_output(steps), writes, strict=True)
        ]
    else:
        loop = Loop(node.graph, states, length, node.graph.location)
        items = [loop.take_row(x, back) for x, back in reads]
        results = _run_body(node, [*loop.states, *items])
        for row, (_, back) in zip(results[kept:], writes, strict=True):
            loop.collect(row, back)
        results = loop.close(results[:kept])
        states, stacks = results[:kept], results[kept:]
    return *states, *(
        move_axis(x, 0, normalise_axis(axis, x.rank))
        for x, (axis, _) in zip(stacks, writes, strict=True)
    )
