"""Extents as polynomials in those of the inputs."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from .errors import NeedsCallError

#: The graph dialect's limit on the elements of a tensor.
MAX_ELEMENTS = 1 << 56
#: A formula longer than this is not followed: its symbols are fixed instead.
#: That bounds the work for each op, however long the chain.
_MAX_FORMULA_LENGTH = 1000
#: Stands in for each symbol before there is a call: neither 0 nor 1, which
#: models treat specially, and shorter than their tables of positions.
TYPICAL_EXTENT = 8


@dataclass(frozen=True)
class Symbol:
    """An extent of an input. Those of one name are equal."""

    name: str
    input: str = field(compare=False)
    axis: int = field(compare=False)

    def __str__(self) -> str:
        return self.name if self.name.isidentifier() else repr(self.name)


@dataclass(frozen=True)
class ValueSymbol(Symbol):
    """The element of an input at `index`, times `sign`."""

    index: tuple[int, ...] = ()
    sign: int = 1

    def __str__(self) -> str:
        element = f"{self.input}{list(self.index) if self.index else ''}"
        return element if self.sign > 0 else f"(-{element})"


@dataclass(frozen=True)
class Quotient:
    """Rounded down. The dividend is not negative and the divisor is positive."""

    dividend: Extent
    divisor: Extent

    def __str__(self) -> str:
        return f"(({self.dividend}) // ({self.divisor}))"


Factor: TypeAlias = Symbol | Quotient
Term: TypeAlias = tuple[tuple[Factor, ...], int]


@dataclass(frozen=True)
class Formula:
    """A sum of products in normal form, never a constant."""

    terms: tuple[Term, ...]
    #: With other extents. The layers of a model ask for the same ones again and again.
    _sums: dict[Extent, Extent] = field(default_factory=dict, compare=False, repr=False)
    _products: dict[Extent, Extent] = field(
        default_factory=dict, compare=False, repr=False
    )

    @staticmethod
    def of(factor: Factor) -> Extent:
        return _sum([((factor,), 1)])

    def __add__(self, other: Extent) -> Extent:
        if (found := self._sums.get(other)) is None:
            found = self._sums[other] = _sum(self.terms + terms_of(other))
        return found

    def __mul__(self, other: Extent) -> Extent:
        if other == 1:
            return self
        if (found := self._products.get(other)) is None:
            found = self._products[other] = _sum(
                (factors + others, coefficient * by)
                for factors, coefficient in self.terms
                for others, by in terms_of(other)
            )
        return found

    def __radd__(self, other: int) -> Extent:
        return self + other

    def __rmul__(self, other: int) -> Extent:
        return self * other

    def __neg__(self) -> Extent:
        return self * -1

    def __sub__(self, other: Extent) -> Extent:
        return self + -other

    def __rsub__(self, other: int) -> Extent:
        return -self + other

    def __hash__(self) -> int:
        return hash(self._text)

    def __str__(self) -> str:
        return self._text

    @cached_property
    def _text(self) -> str:
        text = " + ".join(
            " * ".join(map(str, factors if factors and by == 1 else (by, *factors)))
            for factors, by in self.terms
        )
        return text.replace("+ -1 * ", "- ").replace("+ -", "- ")


Extent: TypeAlias = int | Formula
Shape: TypeAlias = tuple[Extent, ...]
#: Of symbols, by name.
Sizes: TypeAlias = Mapping[str, int]


def terms_of(extent: Extent) -> tuple[Term, ...]:
    return extent.terms if isinstance(extent, Formula) else (((), extent),)


def _sum(terms: Iterable[Term]) -> Extent:
    merged: Counter[tuple[Factor, ...]] = Counter()
    for factors, coefficient in terms:
        merged[tuple(sorted(factors, key=str))] += coefficient
    kept = [term for term in merged.items() if term[1] != 0]
    if not any(factors for factors, _ in kept):
        return merged[()]
    kept.sort(key=lambda term: (term[1] < 0, not term[0], list(map(str, term[0]))))
    formula = Formula(tuple(kept))
    if len(str(formula)) > _MAX_FORMULA_LENGTH:
        raise NeedsCallError(symbols_of(formula))
    return formula


def product(extents: Iterable[Extent]) -> Extent:
    number = 1
    formulas: Extent = 1
    for extent in extents:
        if isinstance(extent, Formula):
            formulas = extent * formulas
        else:
            number *= extent
    return formulas * number


def symbols_of(*extents: Extent) -> set[str]:
    names = set()
    for extent in extents:
        for factor in {factor for term, _ in terms_of(extent) for factor in term}:
            if isinstance(factor, Symbol):
                names.add(factor.name)
            else:
                names |= symbols_of(factor.dividend, factor.divisor)
    return names


def evaluate(extent: Extent, sizes: Sizes) -> int:
    """The value of `extent`, with a typical size for a symbol that has none."""

    def value(factor: Factor) -> int:
        if isinstance(factor, Symbol):
            return sizes.get(factor.name, TYPICAL_EXTENT)
        # An earlier condition fails wherever the divisor is not positive.
        divisor = max(evaluate(factor.divisor, sizes), 1)
        return evaluate(factor.dividend, sizes) // divisor

    return sum(by * math.prod(map(value, term)) for term, by in terms_of(extent))


def describe(shape: Iterable[object]) -> str:
    return f"[{', '.join(map(str, shape))}]"


def divide_exactly(dividend: Extent, divisor: Extent) -> Extent | None:
    """The quotient, if long division of the polynomials leaves nothing."""

    def leading(extent: Extent) -> Term:
        return max(terms_of(extent), key=lambda t: (len(t[0]), list(map(str, t[0]))))

    removed, by = leading(divisor)
    quotient: Extent = 0
    while dividend != 0:
        factors, coefficient = leading(dividend)
        if coefficient % by or Counter(removed) - Counter(factors):
            return None
        kept = (Counter(factors) - Counter(removed)).elements()
        term = _sum([(tuple(kept), coefficient // by)])
        quotient, dividend = quotient + term, dividend - term * divisor
    return quotient


def fixed(extent: Extent) -> int:
    """`extent` as a number, which may take specialising at the call."""
    if isinstance(extent, Formula):
        raise NeedsCallError(symbols_of(extent))
    return extent


def fixed_shape(shape: Iterable[Extent]) -> tuple[int, ...]:
    return tuple(map(fixed, shape))
