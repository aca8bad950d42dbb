"""A node as its translation sees it, and the table of translations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import torch
from torch.fx import Node

from postfuse.onnx.assumptions import Assumptions
from postfuse.onnx.elements import F32, I64, Element
from postfuse.onnx.extents import Formula
from postfuse.onnx.graph import Graph, Tensor
from postfuse.onnx.idioms import convert
from postfuse.onnx.node import normalise_axis

from .tensors import element_of

Operand: TypeAlias = Tensor | float | Formula
#: None stands for a result that is not computed, such as one for training.
Results: TypeAlias = Operand | Sequence[Tensor | None] | None
_Handler = TypeVar("_Handler", bound=Callable[..., Results])

#: By the name of an ATen op, or of one overload as in "max.dim".
TRANSLATORS: dict[str, Callable[..., Results]] = {}


def translates(*names: str) -> Callable[[_Handler], _Handler]:
    """The function takes a `Site`, and the op's arguments with their defaults.

    Those that only describe the result, such as `dtype`, are left out. Each result is
    converted to the type that PyTorch gives it.
    """

    def register(translator: _Handler) -> _Handler:
        TRANSLATORS.update(dict.fromkeys(names, translator))
        return translator

    return register


def find_translator(op: object) -> Callable[..., Results] | None:
    if not isinstance(op, torch._ops.OpOverload) or op._schema.is_mutable:
        return None
    name = str(op).removeprefix("aten.")
    return TRANSLATORS.get(name) or TRANSLATORS.get(name.rpartition(".")[0])


def axis_of(x: Tensor, dim: int) -> int:
    """PyTorch lets a scalar pass for a vector."""
    return normalise_axis(dim, max(x.rank, 1))


def at_least_vector(x: Tensor) -> Tensor:
    return x.reshape(x.shape or [1])


@dataclass(frozen=True)
class Site:
    graph: Graph
    node: Node

    @property
    def name(self) -> str:
        """Of the op, without its overload."""
        return str(self.node.target).split(".")[1]

    @property
    def assume(self) -> Assumptions:
        return self.graph.assume

    @property
    def example(self) -> Any:
        """The first result as it was traced: a tensor with no data."""
        value = self.node.meta["val"]
        return value[0] if isinstance(value, tuple | list) else value

    def example_of(self, index: int) -> Any:
        """The same for an argument."""
        argument = self.node.args[index]
        return argument.meta["val"] if isinstance(argument, Node) else argument

    @property
    def element(self) -> Element:
        return element_of(self.example.dtype)

    def tensor(self, operand: Operand, element: Element | None = None) -> Tensor:
        """`operand` with the type `element`, which by default is the result's."""
        element = element or self.element
        if isinstance(operand, Tensor):
            return convert(operand, element)
        if isinstance(operand, Formula | int) and -(2**63) <= _size(operand) < 2**63:
            return convert(self.graph.constant(operand, I64), element)
        return self.graph.constant(operand, element)

    def wide(self, operand: Operand) -> Tensor:
        """`operand` in the type in which PyTorch computes the result."""
        return self.tensor(operand, F32 if self.element.is_float else self.element)


def _size(number: Formula | int) -> int:
    return number if isinstance(number, int) else 0
