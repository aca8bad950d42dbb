"""Moves elements between a NumPy array and the memory of a layout.

An array holds logical values, one to an item. The runtime wants them in the order
of the layout, with its padding, and 4-bit integers two to a byte. Each function
here returns a view where it can, and else a copy.
"""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from postfuse._model import Array


class Tagged:
    """A tensor in a layout such as `acdb` or `aBcd16b`; row-major if it is empty.

    Its memory is that of the padded tensor, with each axis split into its blocks,
    and those parts transposed.
    """

    def __init__(self, tag: str, shape: Sequence[int]) -> None:
        rank = len(shape)
        order = [_axis_of(letter) for letter in tag[:rank]] or list(range(rank))
        blocks = [
            (_axis_of(letter), int(extent))
            for extent, letter in re.findall(r"(\d+)([a-z])", tag)
        ]
        whole = [math.prod(n for a, n in blocks if a == axis) for axis in range(rank)]
        parts = [(axis, -(-shape[axis] // whole[axis])) for axis in order] + blocks

        self._shape = tuple(shape)
        self._padded = tuple(n + -n % b for n, b in zip(shape, whole, strict=True))
        self._physical = [extent for _, extent in parts]
        self._by_axis = sorted(range(len(parts)), key=lambda part: parts[part][0])
        self.strides = None
        """In elements. A blocked layout has none."""
        if not blocks:
            self.strides = [math.prod(self._physical[p + 1 :]) for p in self._by_axis]

    def store(self, array: Array) -> Array:
        """Returns the items of `array` as they lie in memory, along one axis."""
        if self._padded != self._shape:
            extents = zip(self._shape, self._padded, strict=True)
            array = np.pad(array, [(0, padded - n) for n, padded in extents])
        split = array.reshape([self._physical[part] for part in self._by_axis])
        return split.transpose(np.argsort(self._by_axis).tolist()).ravel()

    def load(self, memory: Array) -> Array:
        """The inverse of `store`."""
        items = memory[: math.prod(self._physical)].reshape(self._physical)
        padded = items.transpose(self._by_axis).reshape(self._padded)
        corner: tuple[Any, ...] = (*map(slice, self._shape), ...)
        return padded[corner]


class Strided:
    """The same for a layout that is given by its strides, in elements.

    A stride of -1 is that of the array that is stored, if the others fit it.
    Otherwise it leaves no gaps.
    """

    def __init__(self, strides: Sequence[int], shape: Sequence[int]) -> None:
        self.strides = list(strides)
        self._shape = tuple(shape)
        self._dynamic = [axis for axis, stride in enumerate(strides) if stride < 0]
        for axis in reversed(self._dynamic):
            axes = zip(shape, self.strides, strict=True)
            self.strides[axis] = 1 + sum(max(n - 1, 0) * max(s, 0) for n, s in axes)

    def _adopt_strides(self, array: Array) -> None:
        found = [stride // array.itemsize for stride in array.strides]
        if all(
            n == 1 or (s >= 0 if axis in self._dynamic else s == self.strides[axis])
            for axis, (n, s) in enumerate(zip(self._shape, found, strict=True))
        ) and not any(stride % array.itemsize for stride in array.strides):
            for axis in self._dynamic:
                self.strides[axis] = max(found[axis], 0)

    def store(self, array: Array) -> Array:
        if array.size == 0:
            return array.ravel()
        self._adopt_strides(array)
        axes = list(zip(self._shape, self.strides, array.strides, strict=True))
        span = 1 + sum((extent - 1) * stride for extent, stride, _ in axes)
        if all(n == 1 or found == s * array.itemsize for n, s, found in axes):
            return np.lib.stride_tricks.as_strided(array, [span], [array.itemsize])
        memory = np.zeros(span, array.dtype)
        self.load(memory)[...] = array
        return memory

    def load(self, memory: Array) -> Array:
        strides = [stride * memory.itemsize for stride in self.strides]
        return np.lib.stride_tricks.as_strided(memory, self._shape, strides)


def _axis_of(letter: str) -> int:
    return ord(letter.lower()) - ord("a")


def pack_nibbles(items: Array) -> Array:
    """Puts the low halves of each two bytes into one, the first in its low half."""
    packed = items[0::2] & 0xF
    packed[: items.size // 2] |= items[1::2] << 4
    return packed


def unpack_nibbles(packed: Array) -> Array:
    """The inverse of `pack_nibbles`, but for a last item if their number was odd."""
    return np.stack([packed & 0xF, packed >> 4], axis=1).ravel()
