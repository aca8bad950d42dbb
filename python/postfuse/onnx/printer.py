"""Writes a graph as an MLIR function."""

from collections.abc import Iterable, Sequence

import numpy as np

from .assumptions import Condition
from .elements import BOOL, F64, Array, format_float
from .errors import UnsupportedError
from .extents import Extent, Factor, Formula, Symbol, ValueSymbol, symbols_of, terms_of
from .graph import Argument, Graph, Op, Stored, Tensor, quote

#: A stored constant up to this size is written in the text, where passes see
#: whether it is a splat. That covers scales, zero points and biases.
MAX_INLINE_BYTES = 1 << 14
#: Up to this many elements are written as numbers and not as hexadecimal bytes.
_MAX_LISTED_ELEMENTS = 16
_OPS_WITH_EXTENTS = (
    "argsort",
    "broadcast",
    "dynamic_slice",
    "iota",
    "pad",
    "reshape",
    "slice",
)


def _type_of(tensor: Tensor) -> str:
    if tensor.element is F64:
        raise UnsupportedError(f"elements of type double in {tensor.location!r}")
    extents = ("?x" if isinstance(x, Formula) else f"{x}x" for x in tensor.shape)
    return f"tensor<{''.join(extents)}{tensor.element.mlir}>"


def _describe_port(name: str, tensor: Tensor) -> str:
    return f"{_type_of(tensor)} {{postfuse.name = {quote(name)}}}"


def _format_requirements(
    arguments: Iterable[Tensor], conditions: Iterable[Condition]
) -> str:
    """Has the module itself check what the translation assumed."""
    symbols = [
        factor
        for argument in arguments
        for extent in argument.shape
        for factors, _ in terms_of(extent)
        for factor in factors
        if isinstance(factor, Symbol)
    ]

    def affine(extent: Extent) -> str:
        terms = (
            " * ".join([*map(affine_factor, factors), f"({coefficient})"])
            for factors, coefficient in terms_of(extent)
        )
        return f"({' + '.join(terms)})"

    def affine_factor(factor: Factor) -> str:
        if isinstance(factor, Symbol):
            return f"s{symbols.index(factor)}"
        return f"({affine(factor.dividend)} floordiv {affine(factor.divisor)})"

    constraints = {}
    for at, symbol in enumerate(symbols):
        if (first := symbols.index(symbol)) != at:
            reason = f"axis {symbol.axis} of {symbol.input} to be {symbol}"
            constraints[reason] = f"s{at} - s{first} == 0"
    for condition in conditions:
        slack = affine(condition.right - condition.left)
        constraints[str(condition)] = {
            "==": f"{slack} == 0",
            "!=": f"{slack} * {slack} - 1 >= 0",
            "<=": f"{slack} >= 0",
        }[condition.relation]
    names = ", ".join(f"s{at}" for at in range(len(symbols)))
    entries = ",".join(
        f"\n    {quote(reason)} = affine_set<()[{names}] : ({constraint})>"
        for reason, constraint in constraints.items()
    )
    return f" attributes {{postfuse.requires = {{{entries}}}}}" if entries else ""


def _format_elements(tensor: Tensor) -> str:
    values, element = tensor.values(), tensor.element
    if values.size == 0:
        return ""
    bits = np.ascontiguousarray(values).view(f"u{values.itemsize}").reshape(-1)
    is_splat = bool(np.all(bits == bits[0]))
    has_whole_bytes = element is not BOOL and element.bits >= 8
    if not is_splat and values.size > _MAX_LISTED_ELEMENTS and has_whole_bytes:
        return f'"0x{bits.tobytes().hex()}"'

    def format_element(index: int) -> str:
        value = values.flat[index]
        if element is BOOL:
            return "true" if value else "false"
        if element.is_integer:
            return str(int(value))
        return format_float(value) if np.isfinite(value) else f"0x{bits[index]:X}"

    if is_splat:
        return format_element(0)
    texts = [format_element(index) for index in range(values.size)]
    return str(np.reshape(texts, values.shape).tolist()).replace("'", "")


class Printer:
    """Writes the tensors that the results need, and collects the weights."""

    def __init__(self) -> None:
        self.resources: dict[str, Array] = {}
        self._lines: list[str] = []
        self._names: dict[Tensor, str] = {}
        self._arguments: dict[str, Tensor] = {}
        self._indices: dict[str, str] = {}

    def print_function(
        self,
        graph: Graph,
        results: Sequence[tuple[str, Tensor]],
        signs: Sequence[Condition],
    ) -> str:
        returned = [graph.materialise(tensor) for _, tensor in results]
        needed = set(returned)
        for tensor in reversed(graph.tensors):
            if tensor in needed and isinstance(tensor.definition, Op):
                needed.update(tensor.definition.uses())

        for tensor in graph.tensors:
            if isinstance(tensor.definition, Argument):
                self._names[tensor] = f"%arg{len(self._arguments)}"
                self._arguments[tensor.definition.name] = tensor
        on_extents = []
        for condition in (*signs, *graph.assume.conditions):
            if symbols_of(condition.left, condition.right) & graph.value_symbols:
                self._assert(condition)
            else:
                on_extents.append(condition)
        for tensor in graph.tensors:
            if tensor in needed and tensor not in self._names:
                text = f"{self._format(tensor)} loc({quote(tensor.location)})"
                self._names[tensor] = self._emit(text)

        arguments = ", ".join(
            f"{self._names[tensor]}: {_describe_port(name, tensor)} loc({quote(name)})"
            for name, tensor in self._arguments.items()
        )
        names = ", ".join(self._names[tensor] for tensor in returned)
        types = ", ".join(map(_type_of, returned))
        ports = ", ".join(_describe_port(*result) for result in results)
        checks = _format_requirements(self._arguments.values(), on_extents)
        head = f"func.func @main({arguments}) -> ({ports}){checks} {{"
        return "\n".join([head, *self._lines, f"  return {names} : {types}", "}", ""])

    def _emit(self, text: str) -> str:
        name = f"%{len(self._lines)}"
        self._lines.append(f"  {name} = {text}")
        return name

    def _assert(self, condition: Condition) -> None:
        """`postfuse.requires` has no names for the elements of arguments."""
        left, right = condition.left, condition.right
        if condition.relation == "!=":
            left, right = 1, (right - left) * (right - left)
        predicate = "eq" if condition.relation == "==" else "sle"
        operands = f"{self._index(left)}, {self._index(right)}"
        holds = self._emit(f"arith.cmpi {predicate}, {operands} : index")
        self._lines.append(f"  cf.assert {holds}, {quote(str(condition))}")

    def _format(self, tensor: Tensor) -> str:
        definition = tensor.definition
        if isinstance(definition, Op):
            return self._format_op(definition, tensor)
        if isinstance(definition, Stored) and definition.data.size > MAX_INLINE_BYTES:
            name = f"weights{len(self.resources)}"
            self.resources[name] = definition.data
            return f"arith.constant dense_resource<{name}> : {_type_of(tensor)}"
        return f"arith.constant dense<{_format_elements(tensor)}> : {_type_of(tensor)}"

    def _format_op(self, op: Op, result: Tensor) -> str:
        words = [
            f"postfuse.{op.name}",
            op.syntax.format(*(self._names[operand] for operand in op.operands)),
        ]
        if op.offset is not None:
            words.append(f"at {self._index(op.offset)}")
        for keyword, tensor in op.parameters.items():
            words.append(f"{keyword}({self._names[tensor]} : {_type_of(tensor)})")
        dynamic = [extent for extent in result.shape if isinstance(extent, Formula)]
        if dynamic and op.name in _OPS_WITH_EXTENTS:
            words.append(f"extents({', '.join(map(self._index, dynamic))})")
        words.append(":")
        if op.operands:
            words += [", ".join(map(_type_of, op.operands)), "->"]
        words.append(_type_of(result))
        if any(tensor.rank for tensor in op.parameters.values()):
            words.append("trailing")
        return " ".join(words)

    def _index_op(self, text: str) -> str:
        if text not in self._indices:
            self._indices[text] = self._emit(text)
        return self._indices[text]

    def _arithmetic(self, name: str, left: str | None, right: str) -> str:
        if left is None:
            return right
        return self._index_op(f"arith.{name} {left}, {right} : index")

    def _index(self, extent: Extent) -> str:
        """The name of an `index` value that holds `extent`."""
        if isinstance(extent, int):
            return self._index_op(f"arith.constant {extent} : index")
        total = None
        for factors, coefficient in extent.terms:
            term = None if factors and coefficient == 1 else self._index(coefficient)
            for factor in factors:
                term = self._arithmetic("muli", term, self._factor(factor))
            assert term is not None
            total = self._arithmetic("addi", total, term)
        assert total is not None
        return total

    def _factor(self, factor: Factor) -> str:
        if isinstance(factor, ValueSymbol):
            argument = self._arguments[factor.input]
            place = (
                f"{self._names[argument]}[{', '.join(map(self._index, factor.index))}]"
            )
            element = self._index_op(f"tensor.extract {place} : {_type_of(argument)}")
            cast = f"arith.index_cast {element} : {argument.element.mlir} to index"
            zero = self._index(0) if factor.sign < 0 else None
            return self._arithmetic("subi", zero, self._index_op(cast))
        if isinstance(factor, Symbol):
            argument = self._arguments[factor.input]
            operands = f"{self._names[argument]}, {self._index(factor.axis)}"
            return self._index_op(f"tensor.dim {operands} : {_type_of(argument)}")
        dividend = self._index(factor.dividend)
        return self._arithmetic("divui", dividend, self._index(factor.divisor))
