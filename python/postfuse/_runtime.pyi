"""The runtime half of the C API. Calls that take time release the GIL."""

from collections.abc import Sequence
from typing import Any, final

import numpy as np

from postfuse._model import Array, StrPath
from postfuse._tensors import Operand

version: str

@final
class TensorInfo:
    """PostfuseTensorInfo. `strides` is empty unless the layout is `strided`."""

    @property
    def name(self) -> str: ...
    @property
    def code(self) -> int: ...
    @property
    def bits(self) -> int: ...
    @property
    def shape(self) -> list[int]: ...
    @property
    def layout(self) -> str: ...
    @property
    def strides(self) -> list[int]: ...
    @property
    def is_constant(self) -> bool: ...
    @property
    def is_signless(self) -> bool: ...

@final
class Snapshot:
    """The contents that a file had, which nothing can change."""

    def __buffer__(self, flags: int, /) -> memoryview: ...
    @property
    def is_file_mapped(self) -> bool: ...

def snapshot_file(path: StrPath, /) -> Snapshot: ...
def checksum(data: Array, /) -> int: ...

@final
class Module:
    @property
    def arguments(self) -> list[TensorInfo]: ...
    @property
    def results(self) -> list[TensorInfo]: ...
    @property
    def remarks(self) -> list[tuple[str, bool, str, str]]: ...
    def explain(self, full: bool, /) -> str: ...
    def explain_html(self, profile: Profile | None, /) -> str: ...
    def save(self, path: StrPath, /) -> None: ...

def load_file(path: StrPath, /) -> Module: ...
def load_memory(file: bytes, /) -> Module: ...

@final
class BorrowedTensor:
    """What `__dlpack__` returned. It has to lie in host memory."""

    def __init__(self, capsule: object, /) -> None: ...
    @property
    def dtype(self) -> tuple[int, int, int]:
        """DLPack's code, bits and lanes."""
    @property
    def shape(self) -> list[int]: ...
    @property
    def is_padded(self) -> bool:
        """Whether an element that is narrower than a byte takes a whole one."""
    def view(self, dtype: np.dtype[Any], /) -> Array:
        """The elements, for a `dtype` of their width."""
    def view_packed(self) -> Array:
        """The bytes, for elements that are narrower than one."""

@final
class Buffer:
    """PostfuseBuffer. Its methods take a row-major array, of at most its size."""

    def write(self, array: Array, /) -> None: ...
    def read(self, array: Array, /) -> None: ...

@final
class Function:
    """A bound module. Its inputs are the arguments that are not constant."""

    def __init__(
        self,
        module: Module,
        *,
        constants: Sequence[Operand],
        input_types: Sequence[np.dtype[Any]],
        output_types: Sequence[np.dtype[Any]],
        target: str,
        threads: int,
        isa: str,
        device: str,
    ) -> None: ...
    def run_arrays(
        self, inputs: Sequence[object], outputs: Sequence[object] | None, /
    ) -> list[Array] | None:
        """Runs if every tensor is a row-major array that fits; else returns None.

        With `outputs`, a DeviceTensor that is on its device counts as such an array.
        """
    def allocate_buffer(self, size: int, /) -> Buffer: ...
    def result_shapes(self, inputs: Sequence[Operand], /) -> list[list[int]]: ...
    def allocate(self, inputs: Sequence[Operand], /) -> list[tuple[list[int], Array]]:
        """Returns the shape of each result, and as many bytes as it takes."""
    def run(self, inputs: Sequence[Operand], outputs: Sequence[Operand], /) -> None: ...

@final
class Profile:
    """PostfuseProfile. It starts when it is made."""

    def stop(self) -> None: ...
    def summary(self, rows: int, /) -> str: ...
    def trace(self) -> str: ...
