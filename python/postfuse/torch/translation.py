"""Translates nodes of an FX graph in Core ATen into the graph dialect."""

import inspect
import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.fx import Node, map_arg

from postfuse._model import Array
from postfuse.onnx.assumptions import Assumptions, Condition
from postfuse.onnx.elements import BOOL, F32, I64, Element
from postfuse.onnx.errors import ModelError, NeedsCallError, UnsupportedError
from postfuse.onnx.extents import (
    Extent,
    Formula,
    Sizes,
    Symbol,
    ValueSymbol,
    describe,
    evaluate,
    fixed,
)
from postfuse.onnx.graph import Argument, Graph, Stored, Tensor
from postfuse.onnx.idioms import convert
from postfuse.onnx.printer import Printer

from . import operators  # noqa: F401 (fills the table of translators)
from .site import Site, find_translator
from .tensors import element_of, hint_of, invert, memory_order, to_array

#: Keywords that say how a result is stored, which its traced example shows too.
_OF_THE_RESULT = {
    "device",
    "dtype",
    "layout",
    "memory_format",
    "non_blocking",
    "pin_memory",
}

_ON_EXTENTS: dict[object, Callable[..., Any]] = {
    operator.add: lambda _, a, b: a + b,
    operator.sub: lambda _, a, b: a - b,
    operator.mul: lambda _, a, b: a * b,
    operator.neg: lambda _, a: -a,
    operator.floordiv: Assumptions.divide,
    operator.mod: lambda assume, a, b: a - assume.divide(a, b) * b,
    operator.eq: Assumptions.equal,
    operator.ne: lambda assume, a, b: not assume.equal(a, b),
    operator.le: Assumptions.at_most,
    operator.lt: lambda assume, a, b: not assume.at_most(b, a),
    operator.ge: lambda assume, a, b: assume.at_most(b, a),
    operator.gt: lambda assume, a, b: not assume.at_most(a, b),
    torch.sym_min: Assumptions.minimum,
    torch.sym_max: Assumptions.maximum,
}
_NUMBERS = (int, float, torch.SymInt, torch.SymFloat, torch.SymBool)


def example_of(node: Node) -> Any:
    return node.meta.get("val")


def is_number(node: Node) -> bool:
    return isinstance(example_of(node), _NUMBERS)


def symbol_name(extent: object) -> str | None:
    """What PyTorch calls an extent that varies. A formula counts as one symbol."""
    if isinstance(extent, torch.SymInt) and not extent.node.expr.is_number:
        return str(extent.node.expr)
    return None


def is_python_float(example: object) -> bool:
    """`torch.compile` passes a float that varies as such a tensor."""
    return (
        isinstance(example, torch.Tensor)
        and example.dtype == torch.float64
        and example.ndim == 0
    )


def _element_of(example: torch.Tensor) -> Element:
    if example.device.type != "cpu":
        raise UnsupportedError(f"a tensor on {example.device.type}")
    if example.layout != torch.strided or example.is_nested or example.is_neg():
        raise UnsupportedError("a tensor that is not a plain array")
    return element_of(example.dtype)


@dataclass(frozen=True)
class Translation:
    text: str
    resources: Mapping[str, Array]
    #: What the sizes of a call must meet to use it.
    conditions: Sequence[Condition]
    #: The symbols that follow the tensors among the arguments, as scalars.
    scalars: Sequence[str]
    #: The results that are numbers, by their places among all.
    numbers: Mapping[int, Any]


class Translator:
    """One attempt at some nodes, for `sizes`. The `pinned` symbols are numbers."""

    def __init__(self, sizes: Sizes, pinned: Collection[str]):
        self.graph = Graph(Assumptions(sizes, is_call=True), lambda _: True)
        self._sizes, self._pinned = sizes, pinned
        self._symbols: dict[str, Symbol] = {}
        self._values: dict[Node, Any] = {}
        self._scalars: list[str] = []
        self._assertions: list[tuple[Tensor, str]] = []

    def _extent(self, extent: object, symbol: Callable[[str], Symbol]) -> Extent:
        if (name := symbol_name(extent)) is None:
            return hint_of(extent)
        if name in self._pinned:
            return self._sizes[name]
        if name not in self._symbols:
            self._symbols[name] = symbol(name)
        return Formula.of(self._symbols[name])

    def add_tensor(self, node: Node, order: Sequence[int], is_constant: bool) -> None:
        """An argument that has the axes of `node` in the order `order`."""
        example, self.graph.location = example_of(node), node.name
        shape = tuple(
            self._extent(example.shape[axis], lambda x, at=at: Symbol(x, node.name, at))  # type: ignore[misc]
            for at, axis in enumerate(order)
        )
        element = F32 if is_python_float(example) else _element_of(example)
        argument = self.graph.define(Argument(node.name, is_constant), element, shape)
        self._values[node] = argument.transpose(invert(order))

    def add_number(self, node: Node) -> None:
        """Follows the tensors, as an extent of theirs needs no argument."""

        def pass_as_scalar(name: str) -> Symbol:
            if self._sizes[name] < 0:
                raise NeedsCallError([name])
            self.graph.define(Argument(node.name), I64, ())
            self.graph.value_symbols.add(name)
            self._scalars.append(name)
            return ValueSymbol(name, node.name, 0)

        if not isinstance(example := example_of(node), int | torch.SymInt):
            raise UnsupportedError("a number that varies, and is no integer")
        self._values[node] = self._extent(example, pass_as_scalar)

    def add_example(self, node: Node) -> None:
        """A number with the value that it was traced for."""
        example = example_of(node)
        value = example.node.hint if hasattr(example, "node") else example
        if value is None:
            raise UnsupportedError("a number that depends on the data")
        self._values[node] = value

    def add_stored(self, node: Node, tensor: torch.Tensor) -> None:
        self.graph.location = node.name
        element = F32 if is_python_float(tensor) else _element_of(tensor)
        array = np.asarray(to_array(tensor.detach()), element.dtype, "C")
        data = array.reshape(-1).view(np.uint8)
        self._values[node] = self.graph.define(Stored(data), element, array.shape)

    def add_node(self, node: Node) -> None:
        self.graph.location, self.graph.operator = node.name, str(node.target)
        arguments, keywords = map_arg((node.args, node.kwargs), self._values.get)
        if node.target is operator.getitem:
            value = arguments[0][arguments[1]]
        elif node.target == torch.ops.aten._assert_async.msg:
            # Only a check that a result depends on would run.
            value, (holds, message) = None, arguments
            self._assertions.append((convert(holds, BOOL).reshape([]), message))
        elif isinstance(node.target, torch._ops.OpOverload):
            value = self._translate(node, arguments, keywords)
        elif is_number(node) and all(map(is_number, node.all_input_nodes)):
            value = self.compute(node.target, arguments)
        else:
            raise UnsupportedError("no translation")
        self._values[node] = value

    def value_of(self, node: Node) -> Any:
        return self._values[node]

    def compute(self, function: Any, numbers: Sequence[Any]) -> Any:
        if function in _ON_EXTENTS and float not in map(type, numbers):
            return _ON_EXTENTS[function](self.graph.assume, *numbers)
        return function(*(fixed(x) if isinstance(x, Formula) else x for x in numbers))

    def _translate(
        self, node: Node, positional: Sequence[Any], named: Mapping[str, Any]
    ) -> Any:
        if (translator := find_translator(node.target)) is None:
            raise UnsupportedError("no translation")
        examples = list(map(example_of, node.all_input_nodes))
        if examples and all(map(is_python_float, examples)):
            raise UnsupportedError(f"elements of type {torch.float64}")
        arguments: list[Any] = [Site(self.graph, node)]
        for at, formal in enumerate(node.target._schema.arguments):
            if formal.name not in _OF_THE_RESULT:
                given = positional[at : at + 1]
                default = named.get(formal.name, formal.default_value)
                arguments.append(given[0] if given else default)
        try:
            inspect.signature(translator).bind(*arguments)
        except TypeError:
            raise UnsupportedError("no translation of this overload") from None
        results, example = translator(*arguments), example_of(node)
        if not isinstance(example, tuple | list):
            return self._conform(results, example)
        assert isinstance(results, Sequence)
        for user in node.users:
            is_chosen = user.target is operator.getitem and user.users
            if is_chosen and results[user.args[1]] is None:
                raise UnsupportedError(f"no translation of result {user.args[1]}")
        return list(map(self._conform, results, example))

    def _conform(self, result: Any, example: object) -> Any:
        """Gives `result` the type of `example`, and refuses another shape."""
        if not isinstance(result, Tensor) or not isinstance(example, torch.Tensor):
            return result
        if example.ndim == 0 and result.size == 1:
            result = result.reshape([])
        if result.rank != example.ndim or any(
            symbol_name(wanted) is None
            and evaluate(found, self._sizes) != hint_of(wanted)
            for found, wanted in zip(result.shape, example.shape, strict=True)
        ):
            raise UnsupportedError(f"a result of the shape {describe(example.shape)}")
        return convert(result, _element_of(example))

    def finish(self, results: Sequence[tuple[Node, Sequence[int]]]) -> Translation:
        """Each tensor is written with its axes in the order that comes with it."""
        tensors, numbers = [], {}
        for at, (node, order) in enumerate(results):
            if isinstance(value := self._values[node], Tensor):
                tensors.append((node.name, value.transpose(order)))
            else:
                numbers[at] = value
        for condition, message in self._assertions:
            if not tensors:
                raise UnsupportedError("an assertion, and no result to attach it to")
            tensors[0] = tensors[0][0], tensors[0][1].check(condition, message)
        printer = Printer()
        text = printer.print_function(self.graph, tensors, ()) if tensors else ""
        conditions = [
            *(
                Condition(Formula.of(Symbol(name, "", 0)), "==", self._sizes[name])
                for name in self._pinned
            ),
            *(Condition(0, "<=", Formula.of(self._symbols[x])) for x in self._scalars),
            *self.graph.assume.conditions,
        ]
        return Translation(text, printer.resources, conditions, self._scalars, numbers)


def find_sizes(nodes: Sequence[Node]) -> dict[str, int]:
    """The symbols in the values of `nodes`, with the sizes that were traced."""
    return {
        name: hint_of(extent)
        for example in map(example_of, nodes)
        for extent in getattr(example, "shape", [example])
        if (name := symbol_name(extent))
    }


def find_obstacle(node: Node) -> str | None:
    """Why `node` cannot be translated, whatever its operands come from."""
    try:
        operands = node.all_input_nodes
        sizes = find_sizes(operands)
        translator = Translator(sizes, sizes)
        for operand in operands:
            if isinstance(example := example_of(operand), torch.Tensor):
                translator.add_tensor(operand, memory_order(example), False)
            elif is_number(operand):
                translator.add_example(operand)
            else:
                raise UnsupportedError("an operand that is no tensor or number")
        translator.add_node(node)
    except (UnsupportedError, ModelError, NeedsCallError) as error:
        return str(error)
    return None
