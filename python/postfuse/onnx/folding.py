"""Graph ops on the small arrays that shape arithmetic is made of.

An array of objects holds extents, of which at least one is a formula. A fold
gives None to leave the op in the graph.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .assumptions import Assumptions
from .elements import BOOL, F32, F64, I32, I64, Array, Element
from .errors import NeedsCallError
from .extents import Extent, Formula, symbols_of

#: More than any list of axes, pads or split sizes, and less than any weights.
MAX_FOLDED_ELEMENTS = 1024
#: Two pads for each axis. Each comparison of a formula costs a condition.
_MAX_FOLDED_FORMULAS = 24
#: Below these, a linear formula stays in int64 for extents of up to 2^32.
_HUGE_FACTOR = 1 << 29
_HUGE_TERM = 1 << 62

_Function = Callable[..., Any]

_ELTWISE: dict[str, _Function] = {
    "abs": np.abs,
    "ceil": np.ceil,
    "floor": np.floor,
    "negate": np.negative,
    "reciprocal": np.reciprocal,
    "round": np.rint,
    "sqrt": np.sqrt,
    "square": np.square,
}

REDUCTIONS: dict[str, np.ufunc] = {
    "sum": np.add,
    "product": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
}


def _divide(left: Array, right: Array) -> Any:
    if left.dtype.kind in "iu":
        return (left - np.fmod(left, right)) // right
    return left / right


_BINARY: dict[str, _Function] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": _divide,
    "rem": np.fmod,
    "min": np.minimum,
    "max": np.maximum,
    "pow": np.power,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}


def is_symbolic(*arrays: Array) -> bool:
    return any(array.dtype == object for array in arrays)


def _fits_int64(assume: Assumptions, formula: Formula) -> bool:
    terms = formula.terms
    if any(abs(by) >= (_HUGE_FACTOR if part else _HUGE_TERM) for part, by in terms):
        return False
    if any(len(factors) > 1 for factors, _ in terms) and not (
        assume.at_most(-_HUGE_TERM, formula) and assume.at_most(formula, _HUGE_TERM)
    ):
        # Not even the opposite condition could be tested in 64 bits.
        raise NeedsCallError(symbols_of(formula))
    return True


def fits(assume: Assumptions, element: Element, values: Array) -> bool:
    """Formulas do not wrap, so they stand only for numbers that `element` holds."""
    if element is BOOL or not is_symbolic(values):
        return True
    limits = np.iinfo(element.dtype)
    extents = values.reshape(-1).tolist()
    if element is I64:
        if not all(_fits_int64(assume, x) for x in extents if isinstance(x, Formula)):
            return False
        extents = [x for x in extents if not isinstance(x, Formula)]
    return all(
        assume.at_most(limits.min, extent) and assume.at_most(extent, limits.max)
        for extent in extents
    )


def _combine(assume: Assumptions, kind: str, left: Extent, right: Extent) -> Any:
    match kind:
        case "add":
            return left + right
        case "sub":
            return left - right
        case "mul":
            return left * right
        case "min":
            return assume.minimum(left, right)
        case "max":
            return assume.maximum(left, right)
        case "eq" | "ne":
            return assume.equal(left, right) == (kind == "eq")
        case "le" | "gt":
            return assume.at_most(left, right) == (kind == "le")
        case "ge" | "lt":
            return assume.at_most(right, left) == (kind == "ge")
        case "div" | "rem" if assume.at_most(0, left) and assume.at_most(1, right):
            quotient = assume.divide(left, right)
            return quotient if kind == "div" else left - quotient * right
    return None


def binary(assume: Assumptions, kind: str, left: Array, right: Array) -> Any:
    if not is_symbolic(left, right):
        return _BINARY[kind](left, right) if kind in _BINARY else None
    pairs = np.broadcast(left.astype(object), right.astype(object))
    if pairs.size > _MAX_FOLDED_FORMULAS:
        return None
    results = [_combine(assume, kind, *pair) for pair in pairs]
    return None if None in results else np.array(results, object)


def eltwise(assume: Assumptions, algorithm: str, values: Array) -> Any:
    if algorithm == "abs" and is_symbolic(values):
        return binary(assume, "max", values, np.asarray(-values))
    if algorithm in ("abs", "negate", "square") or values.dtype.kind == "f":
        return _ELTWISE[algorithm](values) if algorithm in _ELTWISE else None
    return None


def cast(element: Element, values: Array) -> Any:
    if is_symbolic(values):
        return values if element in (I32, I64) else None
    if element.bits == 4:
        return None
    if element is BOOL or element.dtype.kind == "V" or values.dtype.kind == "V":
        return values.astype(element.dtype) if element.bits == 16 else None
    converted = values.astype(element.dtype)
    # NumPy does not saturate.
    if values.dtype.kind == "f" and element.is_integer:
        return converted if np.array_equal(converted, np.trunc(values)) else None
    return converted


def reduce(kind: str, axes: tuple[int, ...], values: Array) -> Any:
    if kind in ("min", "max") and (is_symbolic(values) or values.size == 0):
        return None
    # NumPy would round each partial sum of narrow floats.
    if values.dtype.kind not in "iubO" and values.dtype not in (F32.dtype, F64.dtype):
        return None
    return REDUCTIONS[kind].reduce(values, axes, values.dtype)


def gather(axis: int, data: Array, indices: Array) -> Any:
    if is_symbolic(indices) or data.size == 0:
        return None
    clamped = np.clip(indices.astype(np.int64), 0, data.shape[axis] - 1)
    return np.take_along_axis(data, clamped, axis)
