"""The sizes that an exported program holds for, as PyTorch's own guards state them."""

import operator
from collections.abc import Callable, Sequence
from functools import partialmethod
from typing import Any, NamedTuple

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import ConstantArgument, InputKind
from torch.fx import Node

from postfuse import Error
from postfuse.onnx.extents import Extent, fixed
from postfuse.onnx.graph import Tensor

from .translation import Translator


class _Size:
    """An extent whose comparisons become conditions of a translation."""

    def __init__(self, translator: Translator, extent: Extent):
        self._translator, self.extent = translator, extent

    def _apply(self, function: Callable[..., Any], order: int, other: Any) -> Any:
        operands = [self.extent, getattr(other, "extent", other)][::order]
        result = self._translator.compute(function, operands)
        is_plain = isinstance(result, int | float)
        return result if is_plain else _Size(self._translator, result)

    def __neg__(self) -> Any:
        return self._apply(operator.mul, 1, -1)

    def __float__(self) -> float:
        return float(fixed(self.extent))


for _name in ["eq", "ne", "lt", "le", "gt", "ge"]:
    _function = getattr(operator, _name)
    setattr(_Size, f"__{_name}__", partialmethod(_Size._apply, _function, 1))
for _name in ["add", "sub", "mul", "floordiv", "truediv", "mod", "pow"]:
    _function = getattr(operator, _name)
    setattr(_Size, f"__{_name}__", partialmethod(_Size._apply, _function, 1))
    setattr(_Size, f"__r{_name}__", partialmethod(_Size._apply, _function, -1))


class _Shaped(NamedTuple):
    shape: Sequence[_Size]

    def size(self) -> Sequence[_Size]:
        return self.shape


class Guards:
    def __init__(self, exported: ExportedProgram):
        # PyTorch has no guards for a program without its example inputs.
        self._function = getattr(exported.module(), "_guards_fn", lambda *_: None)
        self._arguments = [
            spec.arg
            for spec in exported.graph_signature.input_specs
            if spec.kind == InputKind.USER_INPUT
        ]

    def _call(self, inputs: Sequence[object]) -> None:
        given = iter(inputs)
        arguments = [
            x.value if isinstance(x, ConstantArgument) else next(given)
            for x in self._arguments
        ]
        try:
            self._function(*arguments)
        except AssertionError as failure:
            guard = str(failure).removeprefix("Guard failed: ")
            raise Error(f"expected {guard}, as the program was exported") from None

    def check(self, inputs: Sequence[tuple[int, ...] | int]) -> None:
        """Takes the shape of each tensor, and each number."""
        self._call(
            [x if isinstance(x, int) else torch.empty(x, device="meta") for x in inputs]
        )

    def impose(self, inputs: Sequence[Node], translator: Translator) -> None:
        """Makes them conditions of a translation that takes the tensors `inputs`."""
        tensors: list[Tensor] = list(map(translator.value_of, inputs))
        self._call([_Shaped([_Size(translator, n) for n in x.shape]) for x in tensors])
