"""What a translation assumes of the extents that only a call gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from .errors import ModelError, NeedsCallError
from .extents import (
    MAX_ELEMENTS,
    TYPICAL_EXTENT,
    Extent,
    Formula,
    Quotient,
    Shape,
    Sizes,
    describe,
    divide_exactly,
    evaluate,
    symbols_of,
    terms_of,
)


def _is_never_negative(extent: Extent) -> bool:
    least = sum(
        coefficient * MAX_ELEMENTS ** len(factors)
        for factors, coefficient in terms_of(extent)
        if coefficient < 0 or not factors
    )
    return bool(least >= 0)


@dataclass(frozen=True)
class Condition:
    """`left relation right`, which a call must meet to use a translation."""

    left: Extent
    relation: Literal["==", "!=", "<="]
    right: Extent

    def holds(self, sizes: Sizes) -> bool:
        left, right = evaluate(self.left, sizes), evaluate(self.right, sizes)
        if self.relation == "<=":
            return left <= right
        return (left == right) == (self.relation == "==")

    def __str__(self) -> str:
        return f"{self.left} {self.relation} {self.right}"


def _resizings(needed: Condition, sizes: Sizes) -> Iterator[dict[str, int]]:
    """`sizes` with one symbol changed, so that the equation `needed` may hold."""
    slack = needed.left - needed.right
    for name in sorted(symbols_of(slack)):
        at_0, at_1 = (evaluate(slack, {**sizes, name: size}) for size in (0, 1))
        # The root if the equation is linear, and multiples if it asks for one.
        tries = [at_0 // (at_0 - at_1)] if at_0 != at_1 else []
        tries += [TYPICAL_EXTENT * abs(by) for _, by in terms_of(slack)]
        yield from ({**sizes, name: size} for size in tries if size > 0)


def _find_sizes(equations: Sequence[Condition]) -> Sizes | None:
    """Sizes that meet `equations`, if changing one symbol for each finds any."""
    sizes: Sizes | None = {}
    for count, equation in enumerate(equations, 1):
        if sizes is not None and not equation.holds(sizes):
            fitting = (
                changed
                for changed in _resizings(equation, sizes)
                if all(earlier.holds(changed) for earlier in equations[:count])
            )
            sizes = next(fitting, None)
    return sizes


class Assumptions:
    """Answers questions about extents, and records what each answer rests on.

    What cannot be proved is answered for `sizes`, which are those of the call at
    hand, or else a guess.
    """

    def __init__(self, sizes: Sizes, is_call: bool):
        self._sizes = sizes
        self._is_call = is_call
        self.conditions: dict[Condition, None] = {}
        #: The conditions without which the model has no meaning.
        self._needs: dict[Condition, None] = {}
        #: Whether an answer could have been another for other sizes.
        self.has_guessed = False

    def find_better_guess(self) -> Sizes | None:
        """None if the answers so far suit the sizes that the model needs.

        A mask of `total` keys and a cache of `past + length` cannot all be typical,
        and what was answered as if they were may hold for no call.
        """
        if not self.has_guessed or self._hold_for(self._sizes):
            return None
        sizes = _find_sizes(list(self._needs))
        if sizes is None or sizes == self._sizes:
            raise NeedsCallError(
                symbols_of(*(need.left - need.right for need in self._needs))
            )
        return None if self._hold_for(sizes) else sizes

    def guessed_symbols(self) -> set[str]:
        """The symbols in the answers that could have been others."""
        guesses = self.conditions.keys() - self._needs.keys()
        return symbols_of(*(guess.left - guess.right for guess in guesses))

    def _hold_for(self, sizes: Sizes) -> bool:
        return all(condition.holds(sizes) for condition in self.conditions)

    def _choose(self, condition: Condition, opposite: Condition) -> bool:
        self.has_guessed = True
        if opposite in self.conditions:
            return False
        holds = condition in self.conditions or condition.holds(self._sizes)
        self.conditions[condition if holds else opposite] = None
        return holds

    def at_most(self, left: Extent, right: Extent) -> bool:
        if _is_never_negative(right - left):
            return True
        if _is_never_negative(left - right - 1):
            return False
        opposite = Condition(right + 1, "<=", left)
        return self._choose(Condition(left, "<=", right), opposite)

    def expect_at_most(self, extent: Extent, most: Extent, what: str) -> None:
        if not self.at_most(extent, most):
            if self._is_call and (symbols := symbols_of(extent, most)):
                # With these fixed, the error has the numbers.
                raise NeedsCallError(symbols)
            raise ModelError(f"expected {what} to be at most {most}, got {extent}")

    def equal(self, left: Extent, right: Extent) -> bool:
        if left == right:
            return True
        if _is_never_negative(left - right - 1) or _is_never_negative(right - left - 1):
            return False
        opposite = Condition(left, "!=", right)
        # A module checks an order without a square, which could overflow.
        for low, high in (left, right), (right, left):
            if _is_never_negative(high - low):
                opposite = Condition(low + 1, "<=", high)
        return self._choose(Condition(left, "==", right), opposite)

    def minimum(self, left: Extent, right: Extent) -> Extent:
        return left if self.at_most(left, right) else right

    def maximum(self, left: Extent, right: Extent) -> Extent:
        return left if self.at_most(right, left) else right

    def unify(self, left: Extent, right: Extent, what: str) -> Extent:
        """The simpler of two extents that the model needs to be equal."""
        if left == right:
            return left
        if isinstance(left - right, int):
            raise ModelError(f"expected {what} to agree, got {left} and {right}")
        condition = Condition(left, "==", right)
        if self._is_call and not condition.holds(self._sizes):
            # With these fixed, the error has the numbers.
            raise NeedsCallError(symbols_of(left, right))
        self.conditions[condition] = self._needs[condition] = None
        return right if isinstance(right, int) else left

    def broadcast(self, *shapes: Shape) -> Shape:
        """The shape that `shapes` broadcast to, in which only a static 1 repeats."""
        rank = max(map(len, shapes))
        result: list[Extent] = [1] * rank
        for shape in shapes:
            for axis, extent in enumerate(shape, rank - len(shape)):
                if result[axis] == 1:
                    result[axis] = extent
                elif extent not in (1, result[axis]):
                    self._fix_repeated(result[axis], extent)
                    what = "the shapes " + " and ".join(map(describe, shapes))
                    result[axis] = self.unify(result[axis], extent, what)
        return tuple(result)

    def _fix_repeated(self, left: Extent, right: Extent) -> None:
        if not self._is_call:
            return
        ones = [side for side in (left, right) if evaluate(side, self._sizes) == 1]
        if len(ones) == 1:
            raise NeedsCallError(symbols_of(*ones))

    def divide(self, dividend: Extent, divisor: Extent) -> Extent:
        """The quotient, rounded down."""
        if divisor == 0:
            raise ModelError(f"expected a divisor for the extent {dividend}, got 0")
        if isinstance(dividend, int) and isinstance(divisor, int):
            return dividend // divisor
        if self.at_most(1, divisor):
            if (exact := divide_exactly(dividend, divisor)) is not None:
                return exact
            if self.at_most(0, dividend):
                return Formula.of(Quotient(dividend, divisor))
        raise NeedsCallError(symbols_of(dividend, divisor))

    def divide_up(self, dividend: Extent, divisor: Extent) -> Extent:
        return self.divide(dividend + divisor - 1, divisor)

    def split(self, whole: Extent, parts: Extent, what: str) -> Extent:
        """The size of each part, where the model needs them to be equal."""
        part = self.divide(whole, parts)
        if part * parts != whole and not symbols_of(whole, parts):
            raise ModelError(f"expected {what} ({parts}) to divide {whole}")
        self.unify(part * parts, whole, what)
        return part
