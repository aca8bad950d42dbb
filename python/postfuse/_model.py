"""What `compile` and `load` return."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, SupportsIndex, TypeAlias

import numpy as np

from postfuse._errors import Error
from postfuse._profile import Profile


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


class Outputs(tuple[Any, ...]):
    """The outputs of a call: a tuple that also takes a name as an index."""

    infos: Sequence[TensorInfo]

    def __getitem__(self, key: SupportsIndex | slice | str) -> Any:
        if isinstance(key, str):
            names = [info.name for info in self.infos]
            if key not in names:
                raise KeyError(
                    f"there is no output '{key}': expected {', '.join(names)}"
                )
            key = names.index(key)
        return super().__getitem__(key)


class Model(ABC):
    """A compiled function. Any number of threads may call it at once."""

    inputs: tuple[TensorInfo, ...]
    outputs: tuple[TensorInfo, ...]
    constants: tuple[TensorInfo, ...] = ()
    """The arguments marked `postfuse.constant`, which `bind` takes."""
    optional_inputs: tuple[TensorInfo, ...] = ()
    """ONNX: the inputs that have a default. A call may give them by name."""

    def __call__(self, /, *inputs: Tensor, **named: Tensor) -> Any:
        """Returns the model's output, or `Outputs` if it does not have just one."""
        results = self._run_by_name(inputs, named) if named else self.run(inputs)
        if len(results) == 1:
            return results[0]
        outputs = Outputs(results)
        outputs.infos = self.outputs
        return outputs

    def run_named(self, /, *inputs: Tensor, **named: Tensor) -> dict[str, Any]:
        """Takes inputs as a call does. Returns all outputs by name, even just one."""
        results = self._run_by_name(inputs, named) if named else self.run(inputs)
        return {info.name: x for info, x in zip(self.outputs, results, strict=True)}

    def _run_by_name(
        self, inputs: Sequence[Tensor], named: Mapping[str, Tensor]
    ) -> list[Any]:
        return self.run(arrange(self.inputs, inputs, named))

    def __deepcopy__(self, memo: object) -> "Model":
        """Nothing changes what a model computes, so it serves as its own copy."""
        return self

    @abstractmethod
    def run(
        self, inputs: Sequence[Tensor], outputs: Sequence[Tensor] | None = None
    ) -> list[Any]:
        """Returns a list of all outputs: new NumPy arrays, or else `outputs`."""

    def _prepare(self, inputs: Sequence[Tensor]) -> None:  # noqa: B027
        """May do now what a later call with these shapes would have to do first."""

    def bind(self, /, *constants: Tensor, **named: Tensor) -> "Model":
        """Returns a model with these constants, which it copies or packs now."""
        arrange(self.constants, constants, named, "constant")
        return self

    @abstractmethod
    def save(self, path: StrPath) -> None:
        """Writes a module file, whole or not at all. Bound constants stay out."""

    @abstractmethod
    def explain(self, *, full: bool = False) -> str:
        """Says on one screen what fused, and why the rest did not.

        With `full` it lists each kernel and each remark, however many there are.
        """

    @abstractmethod
    def explain_html(self, profile: Profile | None = None) -> str:
        """Returns a web page with the graph of kernels, and their times if given."""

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
