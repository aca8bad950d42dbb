"""RNN, GRU and LSTM, each direction as one loop over the steps.

The inputs' share of the gates needs no state, so it is one product ahead of the
loop. A step is then one product for all gates, and one pass that combines them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import methodcaller

from ..elements import F32, I8, I32, U8
from ..errors import ModelError, UnsupportedError
from ..graph import Tensor
from ..groups import Loop
from ..idioms import check_range, pick, row_letters, split_evenly, stack, take, widen
from ..node import MICROSOFT, Node, Results, translates
from ..protos import AttributeProto
from .elementwise import ACTIVATIONS
from .quantization import quantize_dynamically, zero_point_of

_Activation = Callable[[Tensor], Tensor]

_GATE_FUNCTIONS = {
    name.lower(): function
    for name, function in {
        **ACTIVATIONS,
        "Affine": ("linear", {"alpha": 1.0, "beta": 0.0}),
        "Relu": ("relu", {}),
        "Sigmoid": ("logistic", {}),
        "Tanh": ("tanh", {}),
    }.items()
}

_Product = Callable[[Tensor], Tensor]


def _multiply_floats(weights: Tensor) -> _Product:
    """`weights` have a row for each result."""

    def multiply(x: Tensor) -> Tensor:
        return x.inner_product(weights, f"{row_letters(x)}k,nk->{row_letters(x)}n", F32)

    return multiply


def _multiply_quantized(
    weights: Tensor, scale: Tensor, zero: Tensor | None
) -> _Product:
    """`weights` have a column for each result. Each operand is quantized anew.

    The sums of the columns, which are taken once, make up for its zero point.
    """
    if weights.element is U8:
        middle = weights.like(128)
        zero = (weights.like(0) if zero is None else zero).cast(I32) - 128
        weights, zero = weights.reorder(I8, input_zero_point=middle), zero.cast(I8)
    elif weights.element is not I8:
        raise ModelError(f"expected weights of int8 or uint8, got {weights.element}")
    weights, compensation = weights.compensate(axis=0)
    compensation = compensation.cast(I32)
    if zero is not None:
        compensation -= zero.cast(I32) * weights.shape[0]

    def multiply(x: Tensor) -> Tensor:
        integers, own_scale, own_zero = quantize_dynamically(x)
        axes = f"{row_letters(x)}k,kn->{row_letters(x)}n"
        sums = integers.inner_product(weights, axes, I32, weights_zero_point=zero)
        return (sums - own_zero.cast(I32) * compensation).cast(F32) * (
            own_scale * scale
        )

    return multiply


@dataclass
class _Cell:
    """One direction of a layer."""

    node: Node
    direction: int
    gates: int
    functions: Sequence[_Activation]

    def own(self, index: int, *ranks: int) -> Tensor:
        """This direction's part of an input."""
        return pick(self.node.input(index).expect_rank(*ranks), 0, self.direction)

    def product(self, index: int, first: int = 0, count: int | None = None) -> _Product:
        """Multiplies by the weights in input `index`, of `count` gates or of all."""
        weights = self.own(index, 3)
        if self.node.op_type == "DynamicQuantizeLSTM":
            scale = 6 + 2 * index
            has_zero = zero_point_of(self.node, scale + 1) is not None
            zero = self.own(scale + 1, 1, 2) if has_zero else None
            return _multiply_quantized(weights, self.own(scale, 1, 2), zero)
        self.node.input(0).like(weights)
        if count is not None:
            size = self.node.assume.split(weights.shape[0], self.gates, "the gates")
            weights = take(weights, 0, first * size, count * size)
        return _multiply_floats(weights)

    def biases(self) -> list[Tensor]:
        """Those of the inputs and of the recurrence, if there are any."""
        has_bias = self.node.has_input(3)
        return split_evenly(widen(self.own(3, 2)), 0, 2) if has_bias else []

    def activate(self, function: int, x: Tensor) -> Tensor:
        if self.node.has("clip"):
            x = x.maximum(-self.node.number("clip")).minimum(self.node.number("clip"))
        return self.functions[function](x)


#: Takes the inputs' share of the gates and the states, and gives the next states.
_Step = Callable[..., list[Tensor]]


def _rnn(cell: _Cell, inputs: Tensor) -> tuple[Tensor, _Step]:
    """`inputs` with the biases that the steps do not add, and what a step does."""
    recur = cell.product(2)

    def step(gates: Tensor, hidden: Tensor) -> list[Tensor]:
        return [cell.activate(0, recur(hidden) + gates)]

    return _add_all(inputs, cell.biases()), step


def _add_all(x: Tensor, biases: Sequence[Tensor]) -> Tensor:
    return x + sum(biases[1:], biases[0]) if biases else x


def _gru(cell: _Cell, inputs: Tensor) -> tuple[Tensor, _Step]:
    def mix(update: Tensor, fresh: Tensor, hidden: Tensor) -> list[Tensor]:
        return [(update.like(1) - update) * cell.activate(1, fresh) + update * hidden]

    biases = cell.biases()
    if cell.node.flag("linear_before_reset"):
        recur = cell.product(2)

        def reset_last(gates: Tensor, hidden: Tensor) -> list[Tensor]:
            given = split_evenly(gates, 1, 3)
            carried = split_evenly(_add_all(recur(hidden), biases[1:]), 1, 3)
            update, reset = (cell.activate(0, given[at] + carried[at]) for at in (0, 1))
            return mix(update, given[2] + reset * carried[2], hidden)

        return _add_all(inputs, biases[:1]), reset_last

    recurs = [cell.product(2, gate, 1) for gate in range(3)]

    def reset_first(gates: Tensor, hidden: Tensor) -> list[Tensor]:
        given = split_evenly(gates, 1, 3)
        update, reset = (
            cell.activate(0, recurs[at](hidden) + given[at]) for at in (0, 1)
        )
        return mix(update, recurs[2](reset * hidden) + given[2], hidden)

    return _add_all(inputs, biases), reset_first


def _lstm(cell: _Cell, inputs: Tensor) -> tuple[Tensor, _Step]:
    recur, peepholes = cell.product(2), []
    if cell.node.has_input(7):
        peepholes = split_evenly(widen(cell.own(7, 2)), 0, 3)
    is_coupled = cell.node.flag("input_forget")

    def step(gates: Tensor, hidden: Tensor, memory: Tensor) -> list[Tensor]:
        # ONNX's order is input, output, forget, cell.
        sums = split_evenly(recur(hidden) + gates, 1, 4)

        def gate(at: int, state: Tensor) -> Tensor:
            total = sums[at] + peepholes[at] * state if peepholes else sums[at]
            return cell.activate(0, total)

        written = gate(0, memory)
        kept = written.like(1) - written if is_coupled else gate(2, memory)
        memory = kept * memory + written * cell.activate(1, sums[3])
        return [gate(1, memory) * cell.functions[2](memory), memory]

    return _add_all(inputs, cell.biases()), step


@dataclass(frozen=True)
class _Kind:
    prepare: Callable[[_Cell, Tensor], tuple[Tensor, _Step]]
    gates: int
    states: int
    functions: Sequence[bytes]


_KINDS = {
    "RNN": _Kind(_rnn, 1, 1, [b"Tanh"]),
    "GRU": _Kind(_gru, 3, 1, [b"Sigmoid", b"Tanh"]),
    "LSTM": _Kind(_lstm, 4, 2, [b"Sigmoid", b"Tanh", b"Tanh"]),
}
_KINDS["DynamicQuantizeLSTM"] = _KINDS["LSTM"]


def _functions(node: Node, defaults: Sequence[bytes]) -> list[_Activation]:
    """Each takes the next alpha and the next beta, if it has a use for them."""
    given = {
        name: iter(node.attribute(f"activation_{name}", AttributeProto.FLOATS, []))
        for name in ("alpha", "beta")
    }
    functions: list[_Activation] = []
    for raw in node.attribute("activations", AttributeProto.STRINGS, defaults):
        name = raw.decode(errors="replace")
        if name.lower() not in _GATE_FUNCTIONS:
            raise UnsupportedError(f"the activation {name!r}")
        algorithm, fallback = _GATE_FUNCTIONS[name.lower()]
        coefficients = {key: next(given[key], x) for key, x in fallback.items()}
        functions.append(methodcaller("eltwise", algorithm, **coefficients))
    if len(functions) < len(defaults):
        raise ModelError(f"expected {len(defaults)} activations, got {len(functions)}")
    return functions


def _run_direction(cell: _Cell, x: Tensor, is_reversed: bool) -> list[Tensor]:
    """The hidden states of all steps, and the last states."""
    node, (length, batch, _) = cell.node, x.shape
    kind, is_batch_first = _KINDS[node.op_type], node.flag("layout")
    inputs, step = kind.prepare(cell, cell.product(1)(x))
    size = node.assume.split(inputs.shape[2], kind.gates, "the number of gates")
    states = [
        widen(
            pick(x.like(node.input(at)).expect_rank(3), is_batch_first, cell.direction)
        )
        if node.has_input(at)
        else inputs.like(0).broadcast([batch, size])
        for at in range(5, 5 + kind.states)
    ]
    for state in states:
        for found, expected in zip(state.shape, (batch, size), strict=True):
            node.assume.unify(found, expected, "the extents of the first states")
    lengths = node.indices(4).reshape([batch, 1]) if node.has_input(4) else None
    if lengths is not None:
        lengths = check_range(lengths, 0, length, "lengths")
        are_running = node.graph.iota(length, 0, 3) < lengths

    loop = Loop(node.graph, states, length)
    states = step(loop.take_row(inputs, is_reversed), *loop.states)
    output = states[0]
    if lengths is not None:
        is_running = loop.take_row(are_running, is_reversed)
        output = is_running.select(output, 0)
        states = list(map(is_running.select, states, loop.states))
    loop.collect(output.cast(x.element), is_reversed)
    *states, outputs = loop.close(states)

    if lengths is not None:
        # As in ONNX Runtime, an empty sequence does not pass its first state on.
        states = [(lengths > 0).select(state, 0) for state in states]
    return [outputs, *(state.cast(x.element) for state in states)]


@translates("RNN", "GRU", "LSTM")
@translates("DynamicQuantizeLSTM", domain=MICROSOFT)
def _recurrent(node: Node) -> Results:
    x, is_batch_first = node.input(0, "float").expect_rank(3), node.flag("layout")
    if is_batch_first:
        x = x.transpose([1, 0, 2])
    if node.has("hidden_size"):
        size = node.input(2).expect_rank(3).shape[1 if node.has_input(8) else 2]
        node.assume.unify(node.integer("hidden_size"), size, "'hidden_size' and R")
    direction = node.choice("direction", "forward", "reverse", "bidirectional")
    reversals = (
        [False, True] if direction == "bidirectional" else [direction == "reverse"]
    )
    kind = _KINDS[node.op_type]
    functions = _functions(node, [*kind.functions] * len(reversals))
    passes = [
        _run_direction(
            _Cell(node, at, kind.gates, functions[at * len(kind.functions) :]),
            x,
            is_reversed,
        )
        for at, is_reversed in enumerate(reversals)
    ]
    sequences, *states = zip(*passes, strict=True)
    y = stack(sequences, 1)
    last = [stack(parts, int(is_batch_first)) for parts in states]
    return y.transpose([2, 0, 1, 3]) if is_batch_first else y, *last
