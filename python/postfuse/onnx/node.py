"""A node as its translation sees it, and the table of translations."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np

from .elements import Element, Kind, element_of
from .errors import ModelError, UnsupportedError
from .extents import Extent, describe, fixed
from .folding import MAX_FOLDED_ELEMENTS
from .graph import Graph, Tensor
from .protos import AttributeProto, GraphProto, NodeProto, TensorProto, value_of

MICROSOFT = "com.microsoft"
CLASSICAL = "ai.onnx.ml"
PREVIEW = "ai.onnx.preview"
#: The versions of each domain whose meaning the translations give.
OPSETS = {
    "": range(7, 30),
    MICROSOFT: range(1, 2),
    PREVIEW: range(1, 2),
    CLASSICAL: range(1, 6),
}


@dataclass(frozen=True)
class TensorList:
    """An ONNX sequence. Its length is known, so it needs no op of the dialect."""

    tensors: Sequence[Tensor]


Value: TypeAlias = Tensor | TensorList
Results: TypeAlias = "Value | Sequence[Value | None]"
_Handler = TypeVar("_Handler", bound=Callable[["Node"], Results])

#: By domain and op type.
TRANSLATORS: dict[tuple[str, str], Callable[[Node], Results]] = {}


def translates(*op_types: str, domain: str = "") -> Callable[[_Handler], _Handler]:
    def register(translator: _Handler) -> _Handler:
        TRANSLATORS.update({(domain, name): translator for name in op_types})
        return translator

    return register


class Surroundings(Protocol):
    """What a node may ask of the graph that it is in."""

    graph: Graph

    def read(self, tensor: TensorProto) -> Tensor: ...

    def inline(self, body: GraphProto, inputs: Sequence[Tensor]) -> list[Tensor]: ...


def normalise_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise ModelError(f"expected an axis from {-rank} to {rank - 1}, got {axis}")
    return axis % rank


def normalise_axes(axes: Sequence[int], rank: int) -> list[int]:
    normal = [normalise_axis(axis, rank) for axis in axes]
    if len(set(normal)) != len(normal):
        raise ModelError(f"expected no axis twice, got {list(axes)}")
    return normal


class Node:
    """Typed access to inputs and attributes.

    It notes which of them were asked for, so that one that the translation
    does not know is refused instead of being ignored.
    """

    def __init__(
        self,
        proto: NodeProto,
        opset: int,
        inputs: Sequence[Value | None],
        attributes: Mapping[str, AttributeProto],
        scope: Surroundings,
    ):
        self.op_type = proto.op_type
        self.opset = opset
        self.input_count = len(inputs)
        self.output_count = len(proto.output)
        self.scope = scope
        self.graph = scope.graph
        self.assume = scope.graph.assume
        self._inputs = inputs
        self._attributes = attributes
        self._unread_inputs = {at for at, x in enumerate(inputs) if x is not None}
        self._unread_attributes = set(attributes)

    def check_all_read(self) -> None:
        """Refuses what was not asked for, as it might change the result."""
        if self._unread_attributes:
            raise UnsupportedError(f"the attribute {min(self._unread_attributes)!r}")
        if self._unread_inputs:
            raise UnsupportedError(f"input {min(self._unread_inputs)}")

    def _check_length(self, length: int, what: str) -> None:
        """A list has a few numbers for each axis, or one for each input or output."""
        most = max(MAX_FOLDED_ELEMENTS, self.input_count, self.output_count)
        if length > most:
            raise ModelError(f"expected at most {most} numbers in {what}, got {length}")

    # Inputs

    def optional(self, index: int) -> Tensor | None:
        self._unread_inputs.discard(index)
        value = self._inputs[index] if index < len(self._inputs) else None
        if isinstance(value, TensorList):
            raise UnsupportedError(f"a sequence as input {index}")
        return value

    def is_sequence(self, index: int) -> bool:
        return index < self.input_count and isinstance(self._inputs[index], TensorList)

    def sequence(self, index: int) -> Sequence[Tensor]:
        self._unread_inputs.discard(index)
        value = self._inputs[index] if index < len(self._inputs) else None
        if not isinstance(value, TensorList):
            raise ModelError(f"expected a sequence as input {index}")
        return value.tensors

    def input(self, index: int = 0, *kinds: Kind) -> Tensor:
        """A required input, whose elements are of one of `kinds` if there are any."""
        tensor = self.optional(index)
        if tensor is None:
            raise ModelError(f"expected a tensor as input {index}, got none")
        if kinds and tensor.element.kind not in kinds:
            raise ModelError(
                f"expected {' or '.join(kinds)} elements in input {index}, "
                f"got {tensor.element}"
            )
        return tensor

    def indices(self, index: int) -> Tensor:
        return self.input(index, "signed", "unsigned")

    def inputs(self, first: int = 0) -> list[Tensor]:
        return [self.input(index) for index in range(first, self.input_count)]

    def has_input(self, index: int) -> bool:
        return self.optional(index) is not None

    def ignore_inputs(self, *indices: int) -> None:
        """Declares that these inputs do not change the result."""
        self._unread_inputs.difference_update(indices)

    def extents(self, index: int) -> list[Extent]:
        """An input that must be known at compile time, as formulas at least."""
        values = self.indices(index).values()
        self._check_length(values.size, f"input {index}")
        return list(values.reshape(-1).tolist())

    def scalar(self, index: int) -> Any:
        """The one number in an input that must be known at compile time."""
        tensor = self.input(index)
        values = tensor.numbers()
        if values.size != 1:
            shape = describe(tensor.shape)
            raise ModelError(f"expected one element in input {index}, got {shape}")
        return values.item()

    def extents_from(self, index: int, name: str) -> list[Extent] | None:
        """A list that is an input in new opsets and an attribute in old ones."""
        if self.has_input(index):
            return self.extents(index)
        return list(self.integers(name)) if self.has(name) else None

    def axes_from(self, index: int, rank: int) -> list[int] | None:
        axes = self.extents_from(index, "axes")
        return None if axes is None else normalise_axes(list(map(fixed, axes)), rank)

    # Attributes

    def has(self, name: str) -> bool:
        return name in self._attributes

    def ignore(self, *names: str) -> None:
        """Declares that these attributes do not change the result."""
        self._unread_attributes.difference_update(names)

    def support_only(self, **values: float | str) -> None:
        """Refuses each of these attributes if it is given another value."""
        for name, value in values.items():
            self.ignore(name)
            if self.has(name):
                found = value_of(self._attributes[name])
                if found != (value.encode() if isinstance(value, str) else value):
                    raise UnsupportedError(f"{name!r} other than {value!r}")

    def attribute(self, name: str, kind: int, default: Any = None) -> Any:
        self.ignore(name)
        attribute = self._attributes.get(name)
        if attribute is None and default is not None:
            return default
        if attribute is None or attribute.type != kind:
            kind_name = AttributeProto.AttributeType.Name
            found = kind_name(attribute.type).lower() if attribute else "none"
            raise ModelError(
                f"expected {kind_name(kind).lower()} for the attribute {name!r}, "
                f"got {found}"
            )
        return value_of(attribute)

    def integer(self, name: str, default: int | None = None) -> int:
        return int(self.attribute(name, AttributeProto.INT, default))

    def positive(self, name: str, default: int | None = None) -> int:
        if (value := self.integer(name, default)) < 1:
            raise ModelError(f"expected a positive {name!r}, got {value}")
        return value

    def flag(self, name: str, default: bool = False) -> bool:
        return self.integer(name, default) != 0

    def number(self, name: str, default: float | None = None) -> float:
        return float(np.float32(self.attribute(name, AttributeProto.FLOAT, default)))

    def integers(self, name: str, default: Sequence[int] | None = None) -> list[int]:
        values = self.attribute(name, AttributeProto.INTS, default)
        self._check_length(len(values), f"the attribute {name!r}")
        return list(values)

    def text(self, name: str, default: str | None = None) -> str:
        fallback = None if default is None else default.encode()
        value: bytes = self.attribute(name, AttributeProto.STRING, fallback)
        return value.decode(errors="replace")

    def choice(self, name: str, *choices: str, is_required: bool = False) -> str:
        """One of `choices`, of which the first is the default."""
        value = self.text(name, None if is_required else choices[0])
        if value not in choices:
            raise ModelError(f"expected one of {choices} for {name!r}, got {value!r}")
        return value

    def axis(self, rank: int, default: int | None = None) -> int:
        return normalise_axis(self.integer("axis", default), rank)

    def element(self, name: str, default: Element | None = None) -> Element:
        code = self.integer(name, None if default is None else 0)
        return default if code == 0 and default else element_of(code)

    def body(self, name: str) -> GraphProto:
        body: GraphProto = self.attribute(name, AttributeProto.GRAPH)
        return body
