"""Control flow that is settled at compile time: branches chosen, loops unrolled."""

from collections.abc import Sequence
from itertools import count

from ..elements import BOOL, I64
from ..errors import ModelError, UnsupportedError
from ..extents import Extent, fixed
from ..graph import Tensor
from ..idioms import pick, stack
from ..node import Node, Results, normalise_axis, translates


@translates("If")
def _if(node: Node) -> Results:
    node.ignore("then_branch", "else_branch")
    return node.scope.inline(
        node.body("then_branch" if node.scalar(0) else "else_branch"), []
    )


def _by_output(steps: Sequence[Sequence[Tensor]]) -> list[Sequence[Tensor]]:
    if not steps:
        raise UnsupportedError("no iterations")
    return list(zip(*steps, strict=True))


@translates("Loop")
def _loop(node: Node) -> Results:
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


@translates("Scan")
def _scan(node: Node) -> Results:
    if node.opset < 9:
        raise UnsupportedError("the batch axis of opset 8")
    inputs, scanned = node.inputs(), node.positive("num_scan_inputs")
    if scanned > len(inputs):
        raise ModelError(f"expected {scanned} inputs to scan, got {len(inputs)}")
    states, sequences = inputs[:-scanned], inputs[-scanned:]

    def settings(side: str, length: int) -> list[tuple[int, int]]:
        axes = node.integers(f"scan_{side}_axes", [0] * length)
        directions = node.integers(f"scan_{side}_directions", [0] * length)
        return list(zip(axes, directions, strict=True))

    reads = [
        (x, normalise_axis(axis, x.rank), is_reversed)
        for x, (axis, is_reversed) in zip(
            sequences, settings("input", scanned), strict=True
        )
    ]
    length: Extent = sequences[0].shape[reads[0][1]]
    for x, axis, _ in reads:
        length = node.assume.unify(length, x.shape[axis], "the scanned axes")
    steps = []
    for step in range(fixed(length)):
        items = [
            pick(x, axis, length - 1 - step if back else step)
            for x, axis, back in reads
        ]
        results = node.scope.inline(node.body("body"), [*states, *items])
        states = results[: len(states)]
        steps.append(results[len(states) :])
    outputs = _by_output(steps)
    return *states, *(
        stack(parts[::-1] if back else parts, normalise_axis(axis, parts[0].rank + 1))
        for parts, (axis, back) in zip(
            outputs, settings("output", len(outputs)), strict=True
        )
    )
