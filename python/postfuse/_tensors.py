"""Turns what a caller passes into NumPy arrays, and those into operands."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from postfuse import _runtime
from postfuse._device import DeviceTensor
from postfuse._errors import Error
from postfuse._fork import importing
from postfuse._layouts import Strided, Tagged, pack_nibbles, unpack_nibbles
from postfuse._model import Array, Tensor, TensorInfo, format_shape

# NumPy's name for each element type, by DLPack's code and bits.
_TYPE_NAMES = {
    **{(0, bits): f"int{bits}" for bits in (4, 8, 16, 32, 64)},
    **{(1, bits): f"uint{bits}" for bits in (4, 8, 16, 32, 64)},
    **{(2, bits): f"float{bits}" for bits in (16, 32, 64)},
    (4, 16): "bfloat16",
    (6, 8): "bool",
    (10, 8): "float8_e4m3fn",
    (12, 8): "float8_e5m2",
}
_DLPACK_VERSION = (1, 1)
# kDLCPU, and the pinned memory of kDLCUDAHost and kDLROCMHost.
_HOST_DEVICES = (1, 3, 11)


@functools.cache
def dtype_of(code: int, bits: int) -> np.dtype[Any]:
    """Returns the NumPy type for one of DLPack's."""
    return dtype_named(_TYPE_NAMES[code, bits])


def dtype_named(name: str) -> np.dtype[Any]:
    """Only some types need `ml_dtypes`, which is slow to import."""
    if hasattr(np, name):
        return np.dtype(name)
    with importing:
        import ml_dtypes

    return np.dtype(getattr(ml_dtypes, name))


class Operand(NamedTuple):
    """A DLTensor, whose type is that of its place in the signature."""

    memory: "Array | _runtime.Buffer"
    shape: Sequence[int]
    strides: Sequence[int] | None


class Port:
    """A place in a model's signature, which checks and lays out what goes there."""

    def __init__(
        self, info: TensorInfo, noun: str, native: _runtime.TensorInfo | None = None
    ) -> None:
        self.info = info
        self.label = f"{noun} '{info.name}'"
        self._strides = native.strides if native else []
        self._is_packed = info.dtype.name in ("int4", "uint4")
        self._bits_type = np.dtype(f"u{info.dtype.itemsize}")
        self._other_type = None
        if native and native.is_signless:
            self._other_type = dtype_of(1, native.bits)

    def view(self, tensor: Tensor) -> Array:
        """Returns `tensor` as an array of the type and shape that `info` asks for.

        An array or a DLPack tensor is viewed, and never cast. Python's numbers have
        no type of their own, and take that of `info`.
        """
        if isinstance(tensor, np.ndarray):
            array = np.asarray(tensor)
        elif hasattr(tensor, "__dlpack__"):
            array = self._view_dlpack(tensor)
        elif isinstance(tensor, int | float | list | tuple):
            array = self._from_numbers(tensor)
        else:
            array = np.asarray(tensor)
            if array.dtype.kind in "OSU":
                raise self._refuse("an array or a DLPack tensor", type(tensor).__name__)
        array = self._with_type(array)
        if not fits(array.shape, self.info):
            expected = f"shape {format_shape(self.info.shape)}"
            raise self._refuse(expected, format_shape(array.shape))
        return array

    @property
    def is_plain(self) -> bool:
        """Whether the model has it row-major, with whole bytes for each element."""
        return not (self.info.layout or self._is_packed)

    def check_on_device(self, tensor: DeviceTensor) -> DeviceTensor:
        """Returns `tensor`, if it has the type and shape that `info` asks for."""
        if tensor.dtype != self.info.dtype and (
            self._other_type is None or tensor.dtype != self._other_type
        ):
            raise self._refuse(f"type {self.info.dtype}", tensor.dtype)
        if not fits(tensor.shape, self.info):
            expected = f"shape {format_shape(self.info.shape)}"
            raise self._refuse(expected, format_shape(tensor.shape))
        return tensor

    def view_to_read(self, tensor: Tensor) -> Array:
        """The same, but a copy if that makes it row-major where the model's is."""
        return np.asarray(self.view(tensor), order="K" if self.info.layout else "C")

    def view_to_write(self, tensor: Tensor) -> Array:
        """`view` for an output, which has to be the caller's own memory."""
        expected = "an array or a DLPack tensor to write to"
        if not hasattr(tensor, "__dlpack__"):
            raise self._refuse(expected, type(tensor).__name__)
        array = self.view(tensor)
        if not array.flags.writeable:
            raise self._refuse(expected, "one that is read-only, or a copy")
        return array

    def store(self, array: Array) -> Operand:
        """Lays out `array`, which `view` returned. It is copied only if it must be."""
        layout = self._layout(array.shape)
        memory = layout.store(array.view(self._bits_type))
        if self._is_packed:
            memory = pack_nibbles(memory)
        return Operand(memory, array.shape, layout.strides)

    def place(self, shape: Sequence[int], memory: Array) -> Operand:
        """Returns a result that is to be written into the bytes of `memory`."""
        return Operand(memory.view(self._bits_type), shape, self._layout(shape).strides)

    def load(self, operand: Operand) -> Array:
        """The inverse of `store`."""
        assert isinstance(operand.memory, np.ndarray)
        memory = unpack_nibbles(operand.memory) if self._is_packed else operand.memory
        layout = self._layout(operand.shape)
        if operand.strides:
            layout.strides = list(operand.strides)
        return layout.load(memory).view(self.info.dtype)

    def _layout(self, shape: Sequence[int]) -> Strided | Tagged:
        if self._strides:
            return Strided(self._strides, shape)
        return Tagged(self.info.layout, shape)

    def _refuse(self, expected: object, found: object) -> Error:
        return Error(f"{self.label}: expected {expected}, got {found}")

    def _with_type(self, array: Array) -> Array:
        wanted = self.info.dtype
        if not array.dtype.isnative:
            array = array.astype(array.dtype.newbyteorder())
            array.flags.writeable = False
        if array.dtype == wanted:
            return array
        if self._other_type is not None and array.dtype == self._other_type:
            return array.view(wanted)
        raise self._refuse(f"type {wanted}", array.dtype)

    def _from_numbers(self, numbers: Any) -> Array:
        wanted = self.info.dtype
        try:
            found = np.asarray(numbers)
        except ValueError as error:
            raise self._refuse("an array", "rows of different lengths") from error
        if found.dtype.kind not in "biuf":
            raise self._refuse(f"numbers of type {wanted}", found.dtype)
        with np.errstate(invalid="ignore"):
            array = found.astype(wanted)
        if "float" not in wanted.name:
            changed = found[array != found]
            if changed.size:
                raise self._refuse(f"numbers of type {wanted}", changed[0])
        return array

    def _view_dlpack(self, tensor: Any) -> Array:
        device = int(tensor.__dlpack_device__()[0])
        if device not in _HOST_DEVICES:
            raise self._refuse("host memory", f"DLPack device type {device}")
        try:
            try:
                capsule = tensor.__dlpack__(max_version=_DLPACK_VERSION)
            except TypeError:
                capsule = tensor.__dlpack__()  # From before DLPack 1.0.
            borrowed = _runtime.BorrowedTensor(capsule)
        except (BufferError, Error, RuntimeError) as error:
            raise Error(f"{self.label}: {error}") from error

        code, bits, lanes = borrowed.dtype
        if (code, bits) not in _TYPE_NAMES or lanes != 1:
            found = f"DLPack's code {code} with {bits} bits and {lanes} lanes"
            raise self._refuse(f"type {self.info.dtype}", found)
        dtype = dtype_of(code, bits)
        if bits == 8 * dtype.itemsize or borrowed.is_padded:
            return borrowed.view(dtype)
        items = unpack_nibbles(borrowed.view_packed())[: math.prod(borrowed.shape)]
        items.flags.writeable = False
        return items.reshape(borrowed.shape).view(dtype)


def fits(shape: Sequence[int], info: TensorInfo) -> bool:
    """Whether `shape` has the rank and the fixed extents of `info`."""
    if info.shape is None:
        return True
    return len(shape) == len(info.shape) and all(
        found == wanted or not isinstance(wanted, int)
        for found, wanted in zip(shape, info.shape, strict=True)
    )
