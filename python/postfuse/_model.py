"""What `compile` and `load` return."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np

from postfuse._errors import Error


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> tuple[Any, int]: ...


Array: TypeAlias = "np.ndarray[Any, Any]"
Tensor: TypeAlias = "np.typing.ArrayLike | SupportsDLPack"
StrPath: TypeAlias = str | os.PathLike[str]

Shape: TypeAlias = tuple[int | str | None, ...]
"""An extent that is only known at the call is `None`, or its name in ONNX."""


@dataclass(frozen=True)
class TensorInfo:
    """An input, a constant or an output of a model."""

    name: str
    """From the source; else `arg0`, `arg1`, ... and `result0`, `result1`, ..."""
    dtype: np.dtype[Any]
    shape: Shape | None
    """`None` if an ONNX model does not even give the rank."""
    layout: str = ""
    """Empty for row-major, a oneDNN tag such as `aBcd16b`, or `strided`."""

    def __str__(self) -> str:
        return f"{self.name}: {self.dtype}{format_shape(self.shape)}"


@dataclass(frozen=True)
class Remark:
    """A fusion or a rewrite that the compiler made or declined, and why."""

    name: str
    made: bool
    location: str
    reason: str


class Model(ABC):
    """A compiled function. Any number of threads may call it at once."""

    inputs: tuple[TensorInfo, ...]
    outputs: tuple[TensorInfo, ...]
    constants: tuple[TensorInfo, ...] = ()
    """The arguments marked `postfuse.constant`, which `bind` takes."""

    def __call__(self, /, *inputs: Tensor, **named: Tensor) -> Any:
        """Returns the model's output, or a tuple if it does not have just one."""
        results = self.run(arrange(self.inputs, inputs, named) if named else inputs)
        return results[0] if len(results) == 1 else tuple(results)

    @abstractmethod
    def run(
        self, inputs: Sequence[Tensor], outputs: Sequence[Tensor] | None = None
    ) -> list[Any]:
        """Returns a list of all outputs: new NumPy arrays, or else `outputs`."""

    def bind(self, /, *constants: Tensor, **named: Tensor) -> "Model":
        """Returns a model with these constants, which it copies or packs now."""
        arrange(self.constants, constants, named, "constant")
        return self

    @abstractmethod
    def save(self, path: StrPath) -> None:
        """Writes a module file, whole or not at all. Bound constants stay out."""

    @abstractmethod
    def explain(self) -> str:
        """Describes each kernel and what it absorbed, and lists the remarks."""

    @property
    @abstractmethod
    def remarks(self) -> tuple[Remark, ...]:
        """Each fusion and rewrite, made or declined."""

    def __repr__(self) -> str:
        inputs = ", ".join(map(str, self.inputs))
        outputs = ", ".join(map(str, self.outputs))
        return f"<postfuse.Model ({inputs}) -> ({outputs})>"


def format_shape(shape: Shape | None) -> str:
    if shape is None:
        return "[...]"
    return f"[{', '.join('?' if extent is None else str(extent) for extent in shape)}]"


def arrange(
    wanted: Sequence[TensorInfo],
    positional: Sequence[Tensor],
    named: Mapping[str, Tensor],
    noun: str = "input",
) -> list[Tensor]:
    """Returns one tensor for each of `wanted`, as Python matches arguments."""
    rest = wanted[len(positional) :]
    if len(positional) + len(named) == len(wanted):
        try:
            return [*positional, *[named[info.name] for info in rest]]
        except KeyError:
            pass

    names = [info.name for info in wanted]
    expected = f"expected {len(names)} {noun}{'' if len(names) == 1 else 's'}"
    if names:
        expected += f" ({', '.join(names)})"
    for name in named:
        if name not in names:
            raise Error(f"there is no {noun} '{name}': {expected}")
        if name in names[: len(positional)]:
            raise Error(f"{noun} '{name}' is given twice")
    for info in rest:
        if info.name not in named:
            raise Error(f"{noun} '{info.name}' is missing: {expected}")
    raise Error(f"{expected}, got {len(positional)}")
