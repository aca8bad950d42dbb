"""Keeps a module's weights packed for as long as they live and stay the same.

One graph serves every instance of a `torch.nn.Module`, and is given its parameters
and buffers in each call.
"""

import weakref
from collections.abc import Sequence

import torch

from postfuse._compiled import CompiledModel
from postfuse._model import Model

from .changes import watch_of
from .tensors import to_array


class _Binding:
    """A bound model, and what shows whether its weights have changed since."""

    def __init__(
        self,
        module: CompiledModel,
        weights: Sequence[torch.Tensor],
        orders: Sequence[Sequence[int]],
        threads: int,
    ):
        self._watches = list(map(watch_of, weights))
        self.model = module.with_threads(threads).bind(
            *(
                to_array(weight.detach()).transpose(order)
                for weight, order in zip(weights, orders, strict=True)
            )
        )
        self._state = self._find_state(weights, threads)
        #: Drop the binding when a weight dies.
        self.watchers: list[weakref.ref[torch.Tensor]] = []

    def is_current(self, weights: Sequence[torch.Tensor], threads: int) -> bool:
        return self._find_state(weights, threads) == self._state

    def _find_state(self, weights: Sequence[torch.Tensor], threads: int) -> object:
        pairs = zip(self._watches, weights, strict=True)
        return threads, [watch.find_state(weight) for watch, weight in pairs]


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
