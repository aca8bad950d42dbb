"""Inputs whose integers are extents or offsets, as formulas in their elements.

Such an input stays an argument of the module, which reads it in each call.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from .assumptions import Condition
from .elements import Array
from .extents import Formula, ValueSymbol

#: Two pads for each axis.
_MAX_VALUES = 24
#: Anything larger stands for the end of an axis, and is taken as a constant.
_MAX_MAGNITUDE = 1 << 32


def find_symbols(name: str, sample: Array) -> list[ValueSymbol] | None:
    """A symbol for each element of the input `name`, if they suit `sample`.

    No symbol is negative, so the signs are those of the sample. -1 has a meaning
    of its own in a shape.
    """
    if sample.dtype not in (np.int32, np.int64) or not 0 < sample.size <= _MAX_VALUES:
        return None
    values = sample.reshape(-1).tolist()
    if -1 in values or max(map(abs, values)) > _MAX_MAGNITUDE:
        return None
    return [
        # No extent's name has a NUL.
        ValueSymbol(f"{name}\0{at}", name, 0, index, -1 if value < 0 else 1)
        for at, (index, value) in enumerate(
            zip(np.ndindex(sample.shape), values, strict=True)
        )
    ]


def formulas(symbols: Iterable[ValueSymbol], shape: tuple[int, ...]) -> Array:
    elements = [Formula.of(symbol) * symbol.sign for symbol in symbols]
    return np.array(elements, object).reshape(shape)


def keeps_sign(symbol: ValueSymbol) -> Condition:
    return Condition(0 if symbol.sign > 0 else 2, "<=", Formula.of(symbol))


def read(symbols: Iterable[ValueSymbol], arrays: Mapping[str, Array]) -> dict[str, int]:
    """The sizes of `symbols` in a call. One that is too large counts as negative."""
    sizes = {}
    for symbol in symbols:
        size = symbol.sign * int(arrays[symbol.input][symbol.index])
        sizes[symbol.name] = size if size <= _MAX_MAGNITUDE else -1
    return sizes
