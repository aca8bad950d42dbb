"""The graph dialect as Python values, with a method for each op.

An op whose operands are small and known is folded as it is made. That is how
shape arithmetic turns into extents.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, TypeAlias

import numpy as np

from . import folding
from .assumptions import Assumptions
from .elements import BOOL, F32, F64, I32, I64, Array, Element, format_float
from .errors import ModelError, NeedsCallError, NeedsUnrollingError, UnsupportedError
from .extents import (
    MAX_ELEMENTS,
    Extent,
    Formula,
    Shape,
    Symbol,
    describe,
    fixed,
    fixed_shape,
    product,
    symbols_of,
)
from .folding import MAX_FOLDED_ELEMENTS

MAX_RANK = 12
#: With constants. A node that is unrolled becomes thousands, so a small file could
#: otherwise ask for any number.
MAX_OPS = 250_000
#: Folding this many numbers costs as much as an op, and so does each formula.
_NUMBERS_PER_OP = 256
_ARITHMETIC = ("add", "sub", "mul", "div", "rem")
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")

Operand: TypeAlias = "Tensor | float | Formula"


_ESCAPED = re.compile(rb'[^ -~]|["\\]')


def quote(text: str) -> str:
    """An MLIR string literal."""
    encoded = text.encode(errors="replace")
    escaped = _ESCAPED.sub(lambda x: b"\\%02X" % x[0][0], encoded)
    return f'"{escaped.decode()}"'


@dataclass(eq=False)
class Op:
    name: str
    #: What follows the name, with `{0}` for the first operand and so on.
    syntax: str
    operands: Sequence[Tensor]
    #: Optional operands, by their keywords.
    parameters: Mapping[str, Tensor] = field(default_factory=dict)
    #: Computes the result from the operands' arrays.
    fold: Callable[..., Any] | None = None
    #: Where its part begins, if it has one.
    offset: Extent | None = None
    #: Its results after the first.
    others: list[Tensor] = field(default_factory=list)
    #: A dictionary that follows the parameters.
    attributes: str = ""

    def uses(self) -> list[Tensor]:
        return [*self.operands, *self.parameters.values()]

    def find_obstacle(self) -> NeedsUnrollingError | None:
        """What would let this op be folded, although it has no `fold`."""
        return None


@dataclass(eq=False)
class Argument:
    name: str
    #: Whether it is bound once, and not given in each call.
    is_constant: bool = False


@dataclass(eq=False)
class Stored:
    """The bytes of a constant, where the model's file has them."""

    data: Array


#: What defines a tensor; an array holds its elements.
Definition: TypeAlias = Op | Argument | Stored | Array


class Graph:
    """Tensors, in an order in which each follows its operands."""

    def __init__(self, assume: Assumptions, is_unrolled: Callable[[str], bool]):
        self.assume = assume
        #: Whether the loop or the branch of a name is settled as it is translated.
        self.is_unrolled = is_unrolled
        self.tensors: list[Tensor] = []
        #: Given to each new tensor.
        self.location = ""
        #: The type of the node at hand, which the message of a check names.
        self.operator = ""
        #: The names of the symbols that are elements of inputs.
        self.value_symbols: set[str] = set()
        self._ops = 0

    def _spend(self, ops: int) -> None:
        self._ops += ops
        if self._ops > MAX_OPS:
            raise ModelError(f"expected the model to become at most {MAX_OPS} ops")

    def define(self, definition: Definition, element: Element, shape: Shape) -> Tensor:
        check_shape(shape)
        self._spend(1)
        self.tensors.append(Tensor(self, definition, element, shape, self.location))
        return self.tensors[-1]

    def constant(self, values: Any, element: Element) -> Tensor:
        """A tensor of numbers, or of extents."""
        array = np.asarray(values)
        if folding.is_symbolic(array) and symbols_of(*array.flat):
            array = array.astype(object)
        else:
            with np.errstate(all="ignore"):
                array = element.convert(array)
        return self.define(array, element, array.shape)

    def add(self, op: Op, element: Element, shape: Iterable[Extent]) -> Tensor:
        shape = tuple(shape)
        if op.fold and _is_small(shape) and all(x.is_known for x in op.uses()):
            with np.errstate(all="ignore"):
                folded = op.fold(*(x.values() for x in op.operands))
            if folded is not None:
                folded = np.reshape(folded, fixed_shape(shape))
                per_op = 1 if folding.is_symbolic(folded) else _NUMBERS_PER_OP
                self._spend(folded.size // per_op)
                if folding.fits(self.assume, element, folded):
                    return self.constant(folded, element)
        if element is F64 or F64 in [x.element for x in op.uses()]:
            for known in (x for x in op.operands if x.is_known):
                # Once the extents in it are numbers, this may fold.
                known.numbers()
            raise UnsupportedError("elements of type double")
        op.operands = [self.materialise(x) for x in op.operands]
        op.parameters = {key: self.materialise(x) for key, x in op.parameters.items()}
        return self.define(op, element, shape)

    def materialise(self, tensor: Tensor) -> Tensor:
        """`tensor`, or ops that compute it at run time if it holds formulas."""
        known = tensor.definition
        if not isinstance(known, np.ndarray) or not folding.is_symbolic(known):
            return tensor
        parts = [self._count(extent) for extent in known.flat]
        return self.concat(parts, 0).reshape(tensor.shape).cast(tensor.element)

    def _count(self, extent: Extent) -> Tensor:
        """A tensor of one element. An extent is the last of the numbers up to it."""
        if isinstance(extent, int):
            return self.constant([extent], I64)
        terms = []
        for factors, coefficient in extent.terms:
            term = self._count(coefficient)
            for factor in factors:
                if isinstance(factor, Symbol):
                    size = Formula.of(factor)
                    number = self.iota(size + 1).dynamic_slice(0, size, 1)
                    term = number if term.is_all(1) else term * number
                else:
                    term *= self._count(factor.dividend) / self._count(factor.divisor)
            terms.append(term)
        return sum(terms[1:], terms[0])

    def iota(self, extent: Extent, axis: int = 0, rank: int = 1) -> Tensor:
        """0, 1, 2 and so on along `axis`, which is the only one longer than 1."""
        shape = [extent if index == axis else 1 for index in range(rank)]
        op = Op("iota", f"axis {axis}", [], fold=partial(np.arange, extent))
        return self.add(op, I64, shape)

    def concat(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        if len(parts) == 1:
            return parts[0]
        shape = list(parts[0].shape)
        for part in parts[1:]:
            _check_alike(parts[0], part)
            part.expect_rank(len(shape))
            for index, extent in enumerate(part.shape):
                shape[index] = (
                    shape[index] + extent
                    if index == axis
                    else self.assume.unify(shape[index], extent, f"axis {index}")
                )
        names = ", ".join(f"{{{index}}}" for index in range(len(parts)))
        op = Op("concat", f"{names} axis {axis}", parts)
        op.fold = lambda *arrays: np.concatenate(arrays, axis)
        return self.add(op, parts[0].element, shape)


def _static_size(shape: Shape) -> int:
    """The product of the extents that are numbers, but for zeros."""
    return math.prod([x for x in shape if isinstance(x, int) and x != 0])


@lru_cache(maxsize=256)
def check_shape(shape: Shape) -> None:
    if len(shape) > MAX_RANK:
        raise UnsupportedError(f"{len(shape)} axes, where the limit is {MAX_RANK}")
    if any(isinstance(extent, int) and extent < 0 for extent in shape):
        raise ModelError(f"expected no negative extent, got {describe(shape)}")
    if _static_size(shape) > MAX_ELEMENTS:
        raise ModelError(f"expected at most 2^56 elements, got {describe(shape)}")


def _is_small(shape: Shape) -> bool:
    return (
        Formula not in map(type, shape) and _static_size(shape) <= MAX_FOLDED_ELEMENTS
    )


def _check_alike(left: Tensor, right: Tensor) -> None:
    if left.element is not right.element:
        raise ModelError(
            f"expected one element type, got {left.element} and {right.element}"
        )


def _given(parameters: Mapping[str, Tensor | None]) -> dict[str, Tensor]:
    return {key: tensor for key, tensor in parameters.items() if tensor is not None}


def _operator(kind: str) -> Callable[[Tensor, Operand], Tensor]:
    return lambda left, right: left.binary(kind, right)


@dataclass(eq=False, repr=False)
class Tensor:
    """A value of the graph. A number beside it takes its element type."""

    graph: Graph
    definition: Definition
    element: Element
    shape: Shape
    location: str

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Extent:
        return product(self.shape)

    def expect_rank(self, *ranks: int) -> Tensor:
        if self.rank not in ranks:
            expected = " or ".join(map(str, ranks))
            raise ModelError(f"expected rank {expected}, got {describe(self.shape)}")
        return self

    # Values at compile time

    @property
    def is_known(self) -> bool:
        """Whether this is a constant that is small enough to look at."""
        return type(self.definition) in (np.ndarray, Stored) and _is_small(self.shape)

    def values(self) -> Array:
        """The elements, which may take specialising at the call."""
        if isinstance(self.definition, np.ndarray):
            return self.definition
        if isinstance(self.definition, Stored):
            flat = self.element.decode(self.definition.data, fixed(self.size))
            return flat.reshape(fixed_shape(self.shape))
        raise self._find_obstacle()

    def numbers(self) -> Array:
        """As `values`, with no formulas."""
        values = self.values()
        if folding.is_symbolic(values):
            raise NeedsCallError(symbols_of(*values.flat))
        return values

    def is_all(self, number: float) -> bool:
        return self.is_known and bool(np.all(self.values() == number))

    def _find_obstacle(self) -> Exception:
        """What a call must fix for this tensor to be known, if anything helps."""
        hopeless = UnsupportedError("a shape or a choice that depends on the data")
        symbols: set[str] = set()
        inputs = set()
        seen, pending = {self}, [self]
        while pending:
            tensor = pending.pop()
            symbols |= symbols_of(*tensor.shape)
            if _static_size(tensor.shape) > MAX_FOLDED_ELEMENTS:
                return hopeless
            if isinstance(tensor.definition, Argument):
                inputs.add(tensor.definition.name)
            elif isinstance(tensor.definition, Op):
                if tensor.definition.fold is None:
                    return tensor.definition.find_obstacle() or hopeless
                symbols |= symbols_of(tensor.definition.offset or 0)
                unseen = set(tensor.definition.uses()) - seen
                seen |= unseen
                pending += unseen
        return NeedsCallError(symbols, inputs) if symbols or inputs else hopeless

    # Elementwise ops

    def like(self, operand: Operand) -> Tensor:
        """`operand` as a tensor, which has this one's element type."""
        if not isinstance(operand, Tensor):
            return self.graph.constant(operand, self.element)
        _check_alike(self, operand)
        return operand

    def _repeats_value(self, other: Tensor) -> bool:
        """Whether this holds elements of inputs, which are broadcast to `other`."""
        known = self.definition
        return (
            isinstance(known, np.ndarray)
            and other.is_known
            and known.size < fixed(other.size)
            and bool(symbols_of(*known.flat) & self.graph.value_symbols)
        )

    def binary(self, kind: str, other: Operand) -> Tensor:
        right = self.like(other)
        assume = self.graph.assume
        op = Op("binary", kind + " {0}, {1}", [self, right])
        op.fold = partial(folding.binary, assume, kind)
        if kind not in _ARITHMETIC and (
            self._repeats_value(right) or right._repeats_value(self)
        ):
            # A mask would otherwise hold for only one position.
            op.fold = lambda *arrays: None
        element = BOOL if kind in _COMPARISONS else self.element
        return self.graph.add(op, element, assume.broadcast(self.shape, right.shape))

    __add__ = _operator("add")
    __sub__ = _operator("sub")
    __mul__ = _operator("mul")
    __truediv__ = _operator("div")
    __and__ = _operator("and")
    __or__ = _operator("or")
    __xor__ = _operator("xor")
    __lt__ = _operator("lt")
    __le__ = _operator("le")
    __gt__ = _operator("gt")
    __ge__ = _operator("ge")
    equals = _operator("eq")
    differs = _operator("ne")
    minimum = _operator("min")
    maximum = _operator("max")

    def __neg__(self) -> Tensor:
        return self.eltwise("negate")

    def __bool__(self) -> bool:
        raise TypeError("a tensor has no truth value; use select")

    def eltwise(self, algorithm: str, **coefficients: float) -> Tensor:
        syntax = algorithm + " {0}"
        for name, value in coefficients.items():
            syntax += f" {name} {format_float(value)}"
        op = Op("eltwise", syntax, [self])
        op.fold = partial(folding.eltwise, self.graph.assume, algorithm)
        return self.graph.add(op, self.element, self.shape)

    def select(self, on_true: Tensor, on_false: Operand) -> Tensor:
        if self.element is not BOOL:
            raise ModelError(f"expected a condition of bool, got {self.element}")
        operands = [self, on_true, on_true.like(on_false)]
        shape = self.graph.assume.broadcast(*(x.shape for x in operands))
        op = Op("select", "{0}, {1}, {2}", operands, fold=np.where)
        return self.graph.add(op, on_true.element, shape)

    def check(self, condition: Tensor, message: str) -> Tensor:
        """This tensor, in calls where all of `condition` is true. Others fail."""

        def fold(values: Array, holds: Array) -> Array:
            if not np.all(holds):
                raise ModelError(f"{message}, got {values.flat[np.argmin(holds)]}")
            return values

        text = quote(f"{self.graph.operator}: {message}")
        syntax = "{0} where {1} else " + text.replace("{", "{{").replace("}", "}}")
        op = Op("check", syntax, [self, condition.broadcast(self.shape)], fold=fold)
        return self.graph.add(op, self.element, self.shape)

    def shift(self, kind: str, amounts: Operand) -> Tensor:
        by = self.like(amounts)
        shape = self.graph.assume.broadcast(self.shape, by.shape)
        op = Op("shift", kind + " {0} by {1}", [self, by])
        return self.graph.add(op, self.element, shape)

    def cast(self, element: Element) -> Tensor:
        """Converts as C does."""
        if element is self.element:
            return self
        op = Op("cast", "{0}", [self])
        op.fold = partial(folding.cast, element)
        return self.graph.add(op, element, self.shape)

    def bitcast(self, element: Element) -> Tensor:
        if element is self.element:
            return self
        return self.graph.add(Op("bitcast", "{0}", [self]), element, self.shape)

    def reorder(
        self, element: Element, saturate: bool = False, **parameters: Tensor | None
    ) -> Tensor:
        """Converts with rounding to even; an integer result saturates."""
        syntax = "{0} saturate" if saturate else "{0}"
        op = Op("reorder", syntax, [self], _given(parameters))
        return self.graph.add(op, element, self.shape)

    # Movement

    def _move(self, op: Op, shape: Iterable[Extent]) -> Tensor:
        return self.graph.add(op, self.element, shape)

    def reshape(self, extents: Iterable[Extent]) -> Tensor:
        shape = tuple(extents)
        if shape == self.shape:
            return self
        if (size := product(shape)) != self.size:
            what = f"the sizes of {describe(self.shape)} and {describe(shape)}"
            self.graph.assume.unify(self.size, size, what)
        return self._move(Op("reshape", "{0}", [self], fold=np.asarray), shape)

    def transpose(self, axes: Iterable[int]) -> Tensor:
        order = list(axes)
        if sorted(order) != list(range(self.rank)):
            raise ModelError(f"expected a permutation of {self.rank} axes, got {order}")
        if order == sorted(order):
            return self
        op = Op("transpose", f"{{0}} {order}", [self])
        op.fold = lambda values: values.transpose(order)
        return self._move(op, (self.shape[axis] for axis in order))

    def broadcast(self, extents: Iterable[Extent]) -> Tensor:
        """Repeats to the shape that this one and `extents` broadcast to."""
        shape = self.graph.assume.broadcast(self.shape, tuple(extents))
        if shape == self.shape:
            return self
        op = Op("broadcast", "{0}", [self], fold=partial(np.broadcast_to, shape=shape))
        return self._move(op, shape)

    def slice(self, axis: int, offset: int, count: Extent, step: int = 1) -> Tensor:
        if (offset, count, step) == (0, self.shape[axis], 1):
            return self
        offsets, steps, shape = [0] * self.rank, [1] * self.rank, list(self.shape)
        offsets[axis], steps[axis], shape[axis] = offset, step, count
        op = Op("slice", f"{{0}} offsets {offsets} steps {steps}", [self])
        op.fold = lambda values: values.take(
            offset + step * np.arange(fixed(count)), axis
        )
        return self._move(op, shape)

    def dynamic_slice(self, axis: int, offset: Extent, count: Extent) -> Tensor:
        op = Op("dynamic_slice", f"{{0}} axis {axis}", [self], offset=offset)
        op.fold = lambda values: None
        return self._move(op, (*self.shape[:axis], count, *self.shape[axis + 1 :]))

    def update(self, part: Tensor, axis: int, offset: Extent) -> Tensor:
        """This tensor, with `part` in the place that starts at `offset` on `axis`."""
        _check_alike(self, part)
        op = Op("update", f"{{0}} into {{1}} axis {axis}", [part, self], offset=offset)
        return self._move(op, self.shape)

    def pad(self, axis: int, low: int, high: Extent, value: Operand = 0) -> Tensor:
        if low == high == 0:
            return self
        lows, shape = [0] * self.rank, list(self.shape)
        lows[axis] = low
        shape[axis] += low + high

        def fold(values: Array, filler: Array) -> Array:
            padded = np.full(fixed_shape(shape), filler, np.result_type(values, filler))
            np.moveaxis(padded, axis, 0)[low : low + values.shape[axis]] = np.moveaxis(
                values, axis, 0
            )
            return padded

        operands = [self, self.like(value).reshape([])]
        op = Op("pad", f"{{0}} with {{1}} low {lows}", operands, fold=fold)
        return self._move(op, shape)

    def gather(self, indices: Tensor, axis: int) -> Tensor:
        """NumPy's `take_along_axis`, with clamped indices."""
        indices.expect_rank(self.rank)
        others = (*self.shape[:axis], 1, *self.shape[axis + 1 :])
        op = Op("gather", f"{{0}}, {{1}} axis {axis}", [self, indices])
        op.fold = partial(folding.gather, axis)
        return self._move(op, self.graph.assume.broadcast(others, indices.shape))

    # Sums

    def reduce(self, kind: str, axes: Iterable[int]) -> Tensor:
        """Keeps each of `axes`, with the extent 1."""
        ordered = sorted(axes)
        if not ordered:
            return self
        op = Op("reduce", f"{kind} {{0}} axes {ordered}", [self])
        op.fold = partial(folding.reduce, kind, tuple(ordered))
        shape = (1 if axis in ordered else x for axis, x in enumerate(self.shape))
        return self.graph.add(op, self.element, shape)

    def compensate(self, axis: int) -> tuple[Tensor, Tensor]:
        """Weights of int8 as a recurrent layer takes them, and their sums on `axis`."""
        op = Op("quantize_weights", f"{{0}} axes [{axis}] rnn", [self])
        weights = self.graph.add(op, self.element, self.shape)
        shape = (*self.shape[:axis], *self.shape[axis + 1 :])
        op.others = [self.graph.define(Op("result", "", [weights]), F32, shape)]
        return weights, op.others[0]

    def inner_product(
        self,
        weights: Tensor,
        axes: str,
        element: Element,
        precision: str | None = None,
        /,
        **parameters: Tensor | None,
    ) -> Tensor:
        """`axes` names the axes with letters, as in `mk,kn->mn`. Integers wrap."""
        if element.is_integer and element not in (I32, I64):
            # The op would saturate its sum to any other type.
            wide = I64 if element.bits == I64.bits else I32
            return self.inner_product(weights, axes, wide, **parameters).cast(element)
        assume = self.graph.assume
        source_letters, weights_letters, result = axes.replace("->", ",").split(",")
        self.expect_rank(len(source_letters))
        weights.expect_rank(len(weights_letters))
        extents = dict(zip(source_letters, self.shape, strict=True))
        for letter, extent in zip(weights_letters, weights.shape, strict=True):
            other = extents.get(letter, extent)
            if letter in result:
                (extents[letter],) = assume.broadcast((other,), (extent,))
            else:
                shapes = f"{describe(self.shape)} and {describe(weights.shape)}"
                assume.unify(other, extent, f"the summed axes of {shapes}")
        syntax = f'{{0}}, {{1}} axes "{axes}"'
        op = Op("inner_product", syntax, [self, weights], _given(parameters))
        if precision:
            op.attributes = f'{{postfuse.precision = "{precision}"}}'
        return self.graph.add(op, element, (extents[letter] for letter in result))
