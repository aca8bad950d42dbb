"""PyTorch's tensors as NumPy's arrays and back, in the same memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.utils.dlpack import to_dlpack

from postfuse._model import Array
from postfuse._runtime import BorrowedTensor
from postfuse.onnx import elements
from postfuse.onnx.elements import Element
from postfuse.onnx.errors import UnsupportedError

_ELEMENTS = {
    torch.float32: elements.F32,
    torch.float16: elements.F16,
    torch.bfloat16: elements.BF16,
    torch.float8_e4m3fn: elements.E4M3,
    torch.float8_e5m2: elements.E5M2,
    torch.int64: elements.I64,
    torch.int32: elements.I32,
    torch.int16: elements.I16,
    torch.int8: elements.I8,
    torch.uint64: elements.U64,
    torch.uint32: elements.U32,
    torch.uint16: elements.U16,
    torch.uint8: elements.U8,
    torch.bool: elements.BOOL,
}
_TYPES = {element.dtype: dtype for dtype, element in _ELEMENTS.items()}
_DTYPES: dict[torch.dtype, np.dtype[Any]] = {
    dtype: element.dtype for dtype, element in _ELEMENTS.items()
}
_DTYPES |= {
    torch.float64: np.dtype(np.float64),
    torch.complex64: np.dtype(np.complex64),
    torch.complex128: np.dtype(np.complex128),
}


def element_of(dtype: torch.dtype) -> Element:
    if dtype not in _ELEMENTS:
        raise UnsupportedError(f"elements of type {dtype}")
    return _ELEMENTS[dtype]


def numpy_type(dtype: torch.dtype) -> np.dtype[Any]:
    return _DTYPES[dtype] if dtype in _DTYPES else element_of(dtype).dtype


def to_array(tensor: torch.Tensor) -> Array:
    """Unlike `Tensor.numpy`, this takes any type, and leaves `tensor` resizable."""
    return BorrowedTensor(to_dlpack(tensor)).view(_DTYPES[tensor.dtype])


def to_tensor(array: Array) -> torch.Tensor:
    if array.dtype.isbuiltin == 1:
        return torch.from_numpy(array)
    return torch.from_numpy(array.view(f"u{array.itemsize}")).view(_TYPES[array.dtype])


def hint_of(number: int | torch.SymInt) -> int:
    """The value that `number` had when the graph was traced."""
    hint = number if isinstance(number, int) else number.node.hint
    if hint is None:
        raise UnsupportedError("a size that depends on the data")
    return int(hint)


def memory_order(example: torch.Tensor) -> list[int]:
    """The axes from the outermost in memory. One without a stride keeps its place."""
    strides = list(map(hint_of, example.stride()))
    moved = [
        axis
        for axis, extent in enumerate(example.shape)
        if hint_of(extent) > 1 and strides[axis] > 0
    ]
    ordered = iter(sorted(moved, key=lambda axis: -strides[axis]))
    return [next(ordered) if axis in moved else axis for axis in range(example.ndim)]


def invert(order: Sequence[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)
