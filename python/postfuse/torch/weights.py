"""Keeps a module's weights packed for as long as they live and stay the same.

One graph serves every instance of a `torch.nn.Module`, and is given its parameters
and buffers in each call.
"""

import operator
import weakref
from collections.abc import Sequence
from itertools import compress

import numpy as np
import torch

from postfuse._compiled import CompiledModel
from postfuse._model import Array, Model

from .tensors import to_array

#: A write through `.data` or NumPy leaves no trace but the values, so each call
#: compares some: all of a tensor up to this size, and of a larger one a few pieces.
_MAX_COMPARED_BYTES = 1024
_PIECES, _PIECE_BYTES = 4, 32

_version_of = operator.attrgetter("_version")
_address_of = torch.Tensor.data_ptr


def _sample(array: Array) -> list[memoryview]:
    if not array.flags.c_contiguous:
        return [array[(*(0,) * array.ndim, None)].view(np.uint8).data]
    data = array.reshape(-1).view(np.uint8).data
    if len(data) <= _MAX_COMPARED_BYTES:
        return [data]
    starts = np.linspace(0, len(data) - _PIECE_BYTES, _PIECES).astype(int)
    return [data[start : start + _PIECE_BYTES] for start in starts]


class _Binding:
    """A bound model, and what shows whether its weights have changed since."""

    def __init__(
        self,
        module: CompiledModel,
        weights: Sequence[torch.Tensor],
        orders: Sequence[Sequence[int]],
        threads: int,
    ):
        arrays = [
            to_array(weight.detach()).transpose(order)
            for weight, order in zip(weights, orders, strict=True)
        ]
        self._samples = [piece for x in arrays if x.size for piece in _sample(x)]
        # A tensor that was made in inference mode counts no versions.
        self._is_counted = [not weight.is_inference() for weight in weights]
        self._state = self._find_state(weights, threads)
        self._sampled = b"".join(self._samples)
        self.model = module.with_threads(threads).bind(*arrays)
        #: Drop the binding when a weight dies.
        self.watchers: list[weakref.ref[torch.Tensor]] = []

    def is_current(self, weights: Sequence[torch.Tensor], threads: int) -> bool:
        # The samples may be read only if the memory has not moved.
        return (
            self._find_state(weights, threads) == self._state
            and b"".join(self._samples) == self._sampled
        )

    def _find_state(self, weights: Sequence[torch.Tensor], threads: int) -> object:
        return (
            threads,
            list(map(_address_of, weights)),
            list(map(_version_of, compress(weights, self._is_counted))),
        )


class Bindings:
    """A module, bound to the weights of each instance that has called it."""

    def __init__(self, module: CompiledModel, orders: Sequence[Sequence[int]]):
        """The module takes the axes of each weight in one of `orders`."""
        self._module, self._orders = module, orders
        self._bindings: dict[tuple[int, ...], _Binding] = {}

    def find(self, weights: Sequence[torch.Tensor], threads: int) -> Model:
        key = tuple(map(id, weights))
        binding = self._bindings.get(key)
        if binding is None or not binding.is_current(weights, threads):
            # The old weights go before the new ones are packed.
            binding = None
            self._bindings.pop(key, None)
            binding = _Binding(self._module, weights, self._orders, threads)
            owner = weakref.ref(self)

            def forget(_: object) -> None:
                if (alive := owner()) is not None:
                    alive._bindings.pop(key, None)

            binding.watchers = [weakref.ref(weight, forget) for weight in weights]
            self._bindings[key] = binding
        return binding.model
