"""RNN, GRU and LSTM, unrolled over a length that is fixed at the call."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import methodcaller

from onnx import AttributeProto

from ..errors import ModelError, UnsupportedError
from ..extents import fixed
from ..graph import Tensor
from ..idioms import pick, row_letters, split_evenly, stack
from ..node import MICROSOFT, Node, Results, translates
from .elementwise import ACTIVATIONS
from .quantization import multiply_dynamically, zero_point_of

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
#: Each step is its own kernels, so compile time grows with the length.
_MAX_STEPS = 4096


@dataclass(frozen=True)
class _Layer:
    """Weights with a row for each result. They are integers if they have a scale."""

    weights: Tensor
    bias: Tensor | None
    scale: Tensor | None = None
    zero_point: Tensor | None = None

    def __call__(self, x: Tensor) -> Tensor:
        if self.scale is None:
            weights, rows = x.like(self.weights), row_letters(x)
            axes = f"{rows}k,nk->{rows}n"
            return x.inner_product(weights, axes, x.element, bias=self.bias)
        weights = self.weights.transpose([1, 0])
        y = multiply_dynamically(x, weights, self.scale, self.zero_point)
        return y if self.bias is None else y + self.bias

    def split(self, count: int) -> list["_Layer"]:
        def parts(x: Tensor | None) -> Sequence[Tensor | None]:
            return (
                [x] * count if x is None or x.rank == 0 else split_evenly(x, 0, count)
            )

        others = map(parts, (self.bias, self.scale, self.zero_point))
        return list(map(_Layer, split_evenly(self.weights, 0, count), *others))


def _read_layer(node: Node, direction: int, is_recurrence: bool) -> _Layer:
    """What one direction applies to its input, or to its hidden state."""

    def own(index: int, *ranks: int) -> Tensor:
        return pick(node.input(index).expect_rank(*ranks), 0, direction)

    weights = own(2 if is_recurrence else 1, 3)
    bias = split_evenly(own(3, 2), 0, 2)[is_recurrence] if node.has_input(3) else None
    if node.op_type != "DynamicQuantizeLSTM":
        return _Layer(weights, bias)
    scale = 10 if is_recurrence else 8
    zero_point = (
        None if zero_point_of(node, scale + 1) is None else own(scale + 1, 1, 2)
    )
    return _Layer(weights.transpose([1, 0]), bias, own(scale, 1, 2), zero_point)


@dataclass
class _Cell:
    """One direction of a layer. Lists have one entry for each gate."""

    node: Node
    direction: int
    recurrence: list[_Layer]
    functions: Sequence[_Activation]

    def recur(self, gate: int, hidden: Tensor) -> Tensor:
        return self.recurrence[gate](hidden)

    def activate(self, function: int, x: Tensor) -> Tensor:
        if self.node.has("clip"):
            x = x.maximum(-self.node.number("clip")).minimum(self.node.number("clip"))
        return self.functions[function](x)


def _rnn_step(cell: _Cell, gates: list[Tensor], hidden: Tensor) -> list[Tensor]:
    return [cell.activate(0, gates[0] + cell.recur(0, hidden))]


def _gru_step(cell: _Cell, gates: list[Tensor], hidden: Tensor) -> list[Tensor]:
    update, reset = (
        cell.activate(0, gates[at] + cell.recur(at, hidden)) for at in (0, 1)
    )
    if cell.node.flag("linear_before_reset"):
        carried = reset * cell.recur(2, hidden)
    else:
        carried = cell.recur(2, reset * hidden)
    fresh = cell.activate(1, gates[2] + carried)
    return [(update.like(1) - update) * fresh + update * hidden]


def _lstm_step(
    cell: _Cell, gates: list[Tensor], hidden: Tensor, memory: Tensor
) -> list[Tensor]:
    def gate(index: int, state: Tensor) -> Tensor:
        total = gates[index] + cell.recur(index, hidden)
        if cell.node.has_input(7):
            peepholes = pick(cell.node.input(7), 0, cell.direction)
            total += split_evenly(peepholes, 0, 3)[index] * state
        return cell.activate(0, total)

    # ONNX's order is input, output, forget, cell.
    written = gate(0, memory)
    kept = (
        written.like(1) - written if cell.node.flag("input_forget") else gate(2, memory)
    )
    memory = kept * memory + written * cell.activate(
        1, gates[3] + cell.recur(3, hidden)
    )
    return [gate(1, memory) * cell.functions[2](memory), memory]


@dataclass(frozen=True)
class _Kind:
    step: Callable[..., list[Tensor]]
    gates: int
    states: int
    functions: Sequence[bytes]


_KINDS = {
    "RNN": _Kind(_rnn_step, 1, 1, [b"Tanh"]),
    "GRU": _Kind(_gru_step, 3, 1, [b"Sigmoid", b"Tanh"]),
    "LSTM": _Kind(_lstm_step, 4, 2, [b"Sigmoid", b"Tanh", b"Tanh"]),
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


def _unroll(
    node: Node,
    x: Tensor,
    direction: int,
    is_reversed: bool,
    functions: list[_Activation],
) -> list[Tensor]:
    """The hidden states of all steps, and the last states, for one direction."""
    kind, is_batch_first = _KINDS[node.op_type], node.flag("layout")

    recurrence = _read_layer(node, direction, is_recurrence=True).split(kind.gates)
    cell = _Cell(node, direction, recurrence, functions)
    # The inputs' share of the gates needs no state, so it is one product.
    inputs = _read_layer(node, direction, is_recurrence=False)(x)
    zeros = x.like(0).broadcast([x.shape[1], recurrence[0].weights.shape[0]])
    states = [
        pick(x.like(node.input(index)).expect_rank(3), int(is_batch_first), direction)
        if node.has_input(index)
        else zeros
        for index in range(5, 5 + kind.states)
    ]
    outputs = [zeros] * fixed(x.shape[0])
    for time in range(len(outputs))[:: -1 if is_reversed else 1]:
        gates = split_evenly(pick(inputs, 0, time), 1, kind.gates)
        fresh = kind.step(cell, gates, *states)
        outputs[time] = fresh[0]
        if node.has_input(4):
            is_running = node.indices(4).reshape([x.shape[1], 1]) > time
            outputs[time] = is_running.select(fresh[0], 0)
            fresh = [
                is_running.select(*pair) for pair in zip(fresh, states, strict=True)
            ]
        states = fresh
    if node.has_input(4):
        # As in ONNX Runtime, an empty sequence does not pass its first state on.
        has_steps = node.indices(4).reshape([x.shape[1], 1]) > 0
        states = [has_steps.select(state, 0) for state in states]
    return [stack(outputs, 0), *states]


@translates("RNN", "GRU", "LSTM")
@translates("DynamicQuantizeLSTM", domain=MICROSOFT)
def _recurrent(node: Node) -> Results:
    x, is_batch_first = node.input(0, "float").expect_rank(3), node.flag("layout")
    if is_batch_first:
        x = x.transpose([1, 0, 2])
    if not 1 <= fixed(x.shape[0]) <= _MAX_STEPS:
        raise UnsupportedError(f"{x.shape[0]} steps, where 1 to {_MAX_STEPS} work")
    if node.has("hidden_size"):
        size = node.input(2).expect_rank(3).shape[1 if node.has_input(8) else 2]
        node.assume.unify(node.integer("hidden_size"), size, "'hidden_size' and R")
    direction = node.choice("direction", "forward", "reverse", "bidirectional")
    reversals = (
        [False, True] if direction == "bidirectional" else [direction == "reverse"]
    )
    defaults = _KINDS[node.op_type].functions
    functions = _functions(node, [*defaults] * len(reversals))
    passes = [
        _unroll(node, x, index, is_reversed, functions[index * len(defaults) :])
        for index, is_reversed in enumerate(reversals)
    ]
    sequences, *states = zip(*passes, strict=True)
    y = stack(sequences, 1)
    last = [stack(parts, int(is_batch_first)) for parts in states]
    return y.transpose([2, 0, 1, 3]) if is_batch_first else y, *last
