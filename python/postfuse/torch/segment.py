"""Consecutive nodes of a graph that run as one module."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch.fx import Node

from postfuse import Error, Remark
from postfuse._compiled import CompiledModel
from postfuse._fork import ForkSafeLock
from postfuse._mlir import compile_mlir
from postfuse._model import Array
from postfuse._options import Options
from postfuse.onnx.errors import NeedsCallError
from postfuse.onnx.extents import Formula, Sizes, evaluate
from postfuse.onnx.model import MAX_VARIANTS

from .tensors import invert, memory_order, to_array, to_tensor
from .translation import (
    Translation,
    Translator,
    example_of,
    find_sizes,
    is_number,
    is_python_float,
    symbol_name,
)
from .weights import Bindings

log = logging.getLogger("postfuse.torch")

#: How many sets of sizes are remembered, each with the variant that serves it.
_MAX_KNOWN_SIZES = 4096

_Impose = Callable[[Translator], None]


@dataclass(frozen=True)
class Settings:
    """What all segments of a graph share."""

    options: Options
    #: The placeholders that are parameters or buffers, and so are packed.
    weights: Collection[Node] = ()
    #: The nodes whose values never change, and become part of the module.
    stored: Mapping[Node, torch.Tensor] | None = None
    #: Whether the caller has row-major arrays. PyTorch itself expects the strides and
    #: the aliases that it traced.
    is_exported: bool = False


@dataclass(frozen=True, eq=False)
class _Variant:
    translation: Translation
    #: None if no result is a tensor.
    module: CompiledModel | None
    bindings: Bindings | None

    def serves(self, sizes: Sizes) -> bool:
        return all(condition.holds(sizes) for condition in self.translation.conditions)


class Segment:
    """Takes the values of `inputs`, and returns those of `outputs`.

    It is compiled for all sizes that it can be, and again for a call with others.
    """

    def __init__(
        self,
        nodes: Sequence[Node],
        inputs: Sequence[Node],
        outputs: Sequence[Node],
        settings: Settings,
    ):
        self._nodes, self._settings = nodes, settings
        # With the weights first and the numbers last, a call only slices its values.
        weights = [x for x in inputs if self._is_packed(x)]
        tensors = [x for x in inputs if not is_number(x) and not self._is_packed(x)]
        self.inputs = [*weights, *tensors, *filter(is_number, inputs)]
        self._weights = slice(len(weights))
        self._tensors = slice(len(weights), len(weights) + len(tensors))
        self._outputs = outputs
        self._orders = {x: self._order_of(x) for x in (*inputs, *outputs)}
        self._moves_in = [self._as_move(self._orders[x]) for x in tensors]
        self._moves_out = [
            self._as_move(invert(self._orders[x])) for x in outputs if not is_number(x)
        ]
        self._floats = [
            at for at, x in enumerate(tensors) if is_python_float(example_of(x))
        ]
        #: Where a call has the size of each symbol: an input, and an axis or None.
        self._places: dict[str, tuple[int, int | None]] = {}
        for at, example in enumerate(map(example_of, self.inputs)):
            is_tensor = isinstance(example, torch.Tensor)
            for axis, extent in enumerate(example.shape if is_tensor else [example]):
                if name := symbol_name(extent):
                    self._places.setdefault(name, (at, axis if is_tensor else None))

        self._variants: tuple[_Variant, ...] = ()
        self._by_sizes: dict[tuple[int, ...], _Variant | None] = {}
        self._lock = ForkSafeLock()
        self._failures: list[Remark] = []
        self.compilations = 0
        self._last = self._find(tuple(find_sizes(self.inputs).values()))

    def _is_packed(self, node: Node) -> bool:
        """A table is read where it lies, so it needs no second copy."""
        example = example_of(node)
        return (
            node in self._settings.weights
            and not is_python_float(example)
            and not find_sizes([node])
            and any(
                user.target != torch.ops.aten.embedding.default for user in node.users
            )
        )

    def _order_of(self, node: Node) -> list[int]:
        if is_number(node):
            return []
        example = example_of(node)
        is_plain = self._settings.is_exported
        return list(range(example.ndim)) if is_plain else memory_order(example)

    @staticmethod
    def _as_move(order: list[int]) -> list[int] | None:
        return None if order == sorted(order) else order

    # Compiling

    def _translate(self, sizes: Sizes, impose: _Impose | None) -> Translation:
        pinned: set[str] = set()
        while True:
            translator = Translator(sizes, pinned)
            try:
                for node in self.inputs:
                    if is_number(node):
                        translator.add_number(node)
                    else:
                        order = self._orders[node]
                        translator.add_tensor(node, order, self._is_packed(node))
                if impose:
                    impose(translator)
                stored = self._settings.stored or {}
                for node in self._nodes:
                    if node in stored:
                        translator.add_stored(node, stored[node])
                    else:
                        translator.add_node(node)
                return translator.finish([(x, self._orders[x]) for x in self._outputs])
            except NeedsCallError as need:
                if need.symbols <= pinned:
                    raise
                pinned = pinned | need.symbols

    def _compile(self, sizes: Sizes, impose: _Impose | None = None) -> _Variant:
        translation = self._translate(sizes, impose)
        if not translation.text:
            return _Variant(translation, None, None)
        options = replace(self._settings.options, progress=None)
        module = compile_mlir(
            translation.text, options, name="<torch>", resources=translation.resources
        )
        self.compilations += 1
        orders = [self._orders[node] for node in self.inputs[self._weights]]
        return _Variant(translation, module, Bindings(module, orders))

    def _find(self, key: tuple[int, ...]) -> _Variant | None:
        """None if these sizes have to run in PyTorch."""
        sizes = dict(zip(self._places, key, strict=True))
        with self._lock:
            found = next((x for x in self._variants if x.serves(sizes)), None)
            if found is None or len(self._by_sizes) >= _MAX_KNOWN_SIZES:
                self._by_sizes = {}
            if found is None:
                try:
                    found = self._compile(sizes)
                    self._variants = (found, *self._variants)[:MAX_VARIANTS]
                except Error as error:
                    self._note_failure(error)
            self._by_sizes[key] = found
            return found

    def compile_with(self, impose: _Impose) -> CompiledModel | None:
        """A module for the traced sizes, with the conditions that `impose` adds."""
        return self._compile(find_sizes(self.inputs), impose).module

    def _note_failure(self, error: Error) -> None:
        place = f"{self._nodes[0].name} to {self._nodes[-1].name}"
        if not self._failures:
            log.warning("postfuse: the nodes %s stay in PyTorch: %s", place, error)
        self._failures = [Remark("translate", False, place, str(error))]

    @property
    def module(self) -> CompiledModel | None:
        """That of the last call."""
        return self._last.module if self._last else None

    @property
    def remarks(self) -> list[Remark]:
        return [*self._failures, *(self.module.remarks if self.module else ())]

    # Calls

    def __call__(self, *values: Any) -> list[Any]:
        arrays = list(map(to_array, values[self._tensors]))
        for at, move in enumerate(self._moves_in):
            if move:
                arrays[at] = arrays[at].transpose(move)
        for at in self._floats:
            arrays[at] = arrays[at].astype(np.float32)
        key, variant = self._choose(values)
        if variant is None:
            return self._run_in_pytorch(values)
        results = self._run(variant, key, values[self._weights], arrays, None)
        tensors: list[Any] = [
            to_tensor(array.transpose(move) if move else array)
            for array, move in zip(results, self._moves_out, strict=True)
        ]
        for at, number in variant.translation.numbers.items():
            if isinstance(number, Formula):
                number = evaluate(number, dict(zip(self._places, key, strict=True)))
            tensors.insert(at, number)
        return tensors

    def run_arrays(
        self, arrays: list[Array], outputs: Sequence[Any] | None
    ) -> list[Any] | None:
        """For a segment that has neither weights nor numbers. None if it cannot."""
        key, variant = self._choose(arrays)
        return self._run(variant, key, (), arrays, outputs) if variant else None

    def _choose(self, values: Sequence[Any]) -> tuple[tuple[int, ...], _Variant | None]:
        key = tuple(
            values[at] if axis is None else values[at].shape[axis]
            for at, axis in self._places.values()
        )
        by_sizes = self._by_sizes
        self._last = variant = by_sizes[key] if key in by_sizes else self._find(key)
        return key, variant

    def _run(
        self,
        variant: _Variant,
        key: tuple[int, ...],
        weights: Sequence[torch.Tensor],
        arrays: list[Array],
        outputs: Sequence[Any] | None,
    ) -> list[Any]:
        if variant.bindings is None:
            return []
        if scalars := variant.translation.scalars:
            sizes = dict(zip(self._places, key, strict=True))
            arrays = arrays + [np.array(sizes[name], np.int64) for name in scalars]
        threads = self._settings.options.threads or torch.get_num_threads()
        return variant.bindings.find(weights, threads).run(arrays, outputs)

    def _run_in_pytorch(self, inputs: Sequence[Any]) -> list[Any]:
        values = dict(zip(self.inputs, inputs, strict=True))
        stored = self._settings.stored or {}
        for node in self._nodes:
            arguments, keywords = torch.fx.map_arg((node.args, node.kwargs), values.get)
            is_stored = node in stored
            values[node] = (
                stored[node] if is_stored else node.target(*arguments, **keywords)
            )
        return [values[node] for node in self._outputs]
