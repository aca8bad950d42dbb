"""Writes a graph as an MLIR function."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from .assumptions import Condition
from .elements import BOOL, F64, Array, Element, format_float
from .errors import UnsupportedError
from .extents import (
    Extent,
    Factor,
    Formula,
    Shape,
    Symbol,
    ValueSymbol,
    describe,
)
from .graph import Argument, Graph, Op, Stored, Tensor, quote
from .groups import Group, GroupOp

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


#: Says that a loop, a branch or a slice has the form in which a module runs it.
_MARK = "{postfuse.group}"


def _type_of(tensor: Tensor) -> str:
    if tensor.element is F64:
        raise UnsupportedError(f"elements of type double in {tensor.location!r}")
    return _format_type(tensor.shape, tensor.element)


@lru_cache(maxsize=256)
def _format_type(shape: Shape, element: Element) -> str:
    extents = ("?x" if isinstance(x, Formula) else f"{x}x" for x in shape)
    return f"tensor<{''.join(extents)}{element.mlir}>"


def _describe_port(name: str, tensor: Tensor, marks: str = "") -> str:
    return f"{_type_of(tensor)} {{{marks}postfuse.name = {quote(name)}}}"


def _describe_argument(name: str, tensor: Tensor) -> str:
    assert isinstance(tensor.definition, Argument)
    marks = "postfuse.constant, " * tensor.definition.is_constant
    return f"{_describe_port(name, tensor, marks)} loc({quote(name)})"


def _format_elements(tensor: Tensor) -> str:
    values, element = tensor.values(), tensor.element
    if values.size == 0:
        return ""
    bits = np.ascontiguousarray(values).view(f"u{values.itemsize}").reshape(-1)
    is_splat = bits.size == 1 or bool((bits == bits[0]).all())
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


def _find_needed(results: Sequence[Tensor]) -> set[Tensor]:
    needed, pending = set(results), list(results)
    while pending:
        if isinstance(op := pending.pop().definition, Op):
            pending += set(op.uses()) - needed
            needed.update(op.uses())
    return needed


def _operands_of(tensor: Tensor) -> Sequence[Tensor]:
    assert isinstance(tensor.definition, Op)
    return tensor.definition.operands


class Printer:
    """Writes the tensors that the results need, and collects the weights."""

    def __init__(self) -> None:
        self.resources: dict[str, Array] = {}
        self._lines: list[str] = []
        self._names: dict[Tensor, str] = {}
        self._arguments: dict[str, Tensor] = {}
        #: The `index` values that are in scope, by their op's text or their formula.
        self._indices: dict[str | Formula, str] = {}
        #: One axis stands for all that have its name. What layers compute from
        #: their own caches' extents is then the same, and is computed once.
        self._axes: dict[Symbol, Symbol] = {}
        self._needed: set[Tensor] = set()
        #: The index of each `scf.for`.
        self._counters: dict[Group, str] = {}
        self._margin = "  "

    def print_function(
        self,
        graph: Graph,
        results: Sequence[tuple[str, Tensor]],
        signs: Sequence[Condition],
    ) -> str:
        returned = [graph.materialise(tensor) for _, tensor in results]
        self._needed = _find_needed(returned)

        for tensor in graph.tensors:
            if isinstance(tensor.definition, Argument):
                self._names[tensor] = f"%arg{len(self._arguments)}"
                self._arguments[tensor.definition.name] = tensor
        # The module itself checks what the translation assumed.
        self._assert_names()
        for condition in (*signs, *graph.assume.conditions):
            self._assert(condition)
        for tensor in graph.tensors:
            self._print(tensor)

        arguments = ", ".join(
            f"{self._names[tensor]}: {_describe_argument(name, tensor)}"
            for name, tensor in self._arguments.items()
        )
        names = ", ".join(self._names[tensor] for tensor in returned)
        types = ", ".join(map(_type_of, returned))
        ports = ", ".join(_describe_port(*result) for result in results)
        head = f"func.func @main({arguments}) -> ({ports}) {{"
        return "\n".join([head, *self._lines, f"  return {names} : {types}", "}", ""])

    def _write(self, line: str) -> None:
        self._lines.append(self._margin + line)

    def _emit(self, text: str, results: int = 1) -> str:
        name = f"%{len(self._lines)}"
        self._write(f"{name}{f':{results}' * (results > 1)} = {text}")
        return name

    def _assert_names(self) -> None:
        """That the axes of one name have one extent."""
        firsts: dict[Formula, str] = {}
        for name, argument in self._arguments.items():
            for axis, extent in enumerate(argument.shape):
                if isinstance(extent, Formula):
                    own = self._extent_of(argument, axis)
                    if (first := firsts.setdefault(extent, own)) != own:
                        message = f"axis {axis} of {name} is {extent}"
                        self._write_assertion("eq", own, first, message)

    def _assert(self, condition: Condition) -> None:
        left, right = condition.left, condition.right
        if condition.relation == "!=":
            left, right = 1, (right - left) * (right - left)
        predicate = "eq" if condition.relation == "==" else "sle"
        sides = self._index(left), self._index(right)
        self._write_assertion(predicate, *sides, str(condition))

    def _write_assertion(
        self, predicate: str, left: str, right: str, message: str
    ) -> None:
        holds = self._emit(f"arith.cmpi {predicate}, {left}, {right} : index")
        self._write(f"cf.assert {holds}, {quote(message)}")

    def _print(self, tensor: Tensor) -> None:
        """Writes the op of `tensor`, if it is needed and has no name yet."""
        if tensor not in self._needed or tensor in self._names:
            return
        op, location = tensor.definition, f"loc({quote(tensor.location)})"
        if isinstance(op, GroupOp) and op.name in ("loop", "branch"):
            write = self._print_loop if op.name == "loop" else self._print_branch
            name, results = write(op.group)
            is_while = op.name == "loop" and op.group.count is None
            self._write(f"}} {'attributes ' * is_while}{_MARK} {location}")
        else:
            results = [tensor, *op.others] if isinstance(op, Op) else [tensor]
            name = self._emit(f"{self._format(tensor)} {location}", len(results))
        for at, result in enumerate(results):
            self._names[result] = f"{name}#{at}" if len(results) > 1 else name

    # Loops and branches

    def _list(self, tensors: Sequence[Tensor]) -> str:
        names = ", ".join(self._names[tensor] for tensor in tensors)
        return f"{names} : {', '.join(map(_type_of, tensors))}"

    def _print_body(self, body: Sequence[Tensor], yielded: Sequence[Tensor]) -> None:
        outer = self._indices, self._margin
        self._indices, self._margin = dict(self._indices), self._margin + "  "
        for tensor in body:
            self._print(tensor)
        self._write(f"scf.yield {self._list(yielded)}")
        self._indices, self._margin = outer

    def _print_loop(self, group: Group) -> tuple[str, list[Tensor]]:
        """Leaves the last region open. Gives the op's name and its results."""
        kept = [at for at, x in enumerate(group.carried) if x in self._needed]
        carried = [group.carried[at] for at in kept]
        for at, tensor in enumerate(carried):
            self._names[tensor] = f"%state{len(self._lines)}_{at}"
        names = [self._names[tensor] for tensor in carried]
        firsts = ", ".join(
            f"{self._names[x]} = {self._names[_operands_of(x)[0]]}" for x in carried
        )
        types = ", ".join(map(_type_of, carried))
        if group.count is None:
            name = self._emit(
                f"scf.while ({firsts}) : ({types}) -> ({types}) {{", len(kept)
            )
            test = self._emit(f"tensor.extract {names[0]}[] : {_type_of(carried[0])}")
            self._write(f"scf.condition({test}) {self._list(carried)}")
            ports = ", ".join(f"{self._names[x]}: {_type_of(x)}" for x in carried)
            self._write(f"}} do {{ ^body({ports}):")
        else:
            first, end, step = map(self._index, (0, group.count, 1))
            index = self._counters[group] = f"%index{len(self._lines)}"
            head = f"scf.for {index} = {first} to {end} step {step}"
            name = self._emit(f"{head} iter_args({firsts}) -> ({types}) {{", len(kept))
        self._print_body(group.bodies[0], [_operands_of(x)[1] for x in carried])
        return name, [group.results[at] for at in kept]

    def _print_branch(self, group: Group) -> tuple[str, list[Tensor]]:
        results = [x for x in group.results if x in self._needed]
        condition = _operands_of(results[0])[0]
        test = self._emit(
            f"tensor.extract {self._names[condition]}[] : {_type_of(condition)}"
        )
        types = ", ".join(map(_type_of, results))
        name = self._emit(f"scf.if {test} -> ({types}) {{", len(results))
        self._print_body(group.bodies[0], [_operands_of(x)[1] for x in results])
        self._write("} else {")
        self._print_body(group.bodies[1], [_operands_of(x)[2] for x in results])
        return name, results

    def _format_row(self, op: GroupOp, result: Tensor) -> str:
        row, whole = op.operands if op.name == "put_row" else (result, op.operands[0])
        offset = self._counters[op.group]
        if op.is_reversed:
            assert op.group.count is not None
            offset = self._arithmetic("subi", self._index(op.group.count - 1), offset)
        sizes = (self._index(x) if isinstance(x, Formula) else x for x in row.shape)
        lists = [offset, *[0] * (row.rank - 1)], sizes, [1] * row.rank
        place = f"{self._names[whole]}{' '.join(map(describe, lists))} {_MARK}"
        if op.name == "take_row":
            return (
                f"tensor.extract_slice {place} : {_type_of(whole)} to {_type_of(row)}"
            )
        types = f"{_type_of(row)} into {_type_of(whole)}"
        return f"tensor.insert_slice {self._names[row]} into {place} : {types}"

    # Ops

    def _format(self, tensor: Tensor) -> str:
        definition = tensor.definition
        if isinstance(definition, GroupOp):
            return self._format_row(definition, tensor)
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
        words.append(f"{op.attributes} :".lstrip())
        if op.operands:
            words += [", ".join(map(_type_of, op.operands)), "->"]
        words.append(", ".join(map(_type_of, [result, *op.others])))
        if op.name != "convolution" and any(x.rank for x in op.parameters.values()):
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
        if extent not in self._indices:
            self._indices[extent] = self._compute(extent)
        return self._indices[extent]

    def _compute(self, extent: Formula) -> str:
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
            factor = self._axes.setdefault(factor, factor)
            return self._extent_of(self._arguments[factor.input], factor.axis)
        dividend = self._index(factor.dividend)
        return self._arithmetic("divui", dividend, self._index(factor.divisor))

    def _extent_of(self, argument: Tensor, axis: int) -> str:
        operands = f"{self._names[argument]}, {self._index(axis)}"
        return self._index_op(f"tensor.dim {operands} : {_type_of(argument)}")
