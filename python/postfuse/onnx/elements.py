"""Element types, as ONNX, MLIR and NumPy name them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from postfuse._layouts import pack_nibbles, unpack_nibbles
from postfuse._tensors import dtype_named

from .errors import ModelError, UnsupportedError
from .protos import TensorProto

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Kind: TypeAlias = Literal["float", "signed", "unsigned", "bool"]


@dataclass(frozen=True, eq=False)
class Element:
    code: int
    mlir: str
    #: NumPy's.
    name: str
    kind: Kind
    #: In memory, where a bool takes a byte and 4-bit integers go two to a byte.
    bits: int

    def __str__(self) -> str:
        return self.name

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return dtype_named(self.name)

    @property
    def is_float(self) -> bool:
        return self.kind == "float"

    @property
    def is_integer(self) -> bool:
        return self.kind in ("signed", "unsigned")

    def byte_count(self, elements: int) -> int:
        return -(-elements * self.bits // 8)

    def convert(self, values: Array) -> Array:
        """`values` as elements of this type, which wrap if they are integers.

        Those of 4 bits are held in NumPy's own bytes, which spares the slow import of
        `ml_dtypes`.
        """
        if self.bits != 4:
            return values.astype(self.dtype)
        held = values.astype(np.int8 if self.kind == "signed" else np.uint8)
        return np.asarray(held << 4 >> 4)

    def decode(self, data: Array, count: int) -> Array:
        """The first `count` elements in the bytes `data`, as a flat array."""
        if self.kind == "bool":
            return np.not_equal(data, 0)
        if self.bits == 4:
            return self.convert(unpack_nibbles(data)[:count])
        return data.view(self.dtype)

    def encode(self, values: Array) -> Array:
        """The bytes that `decode` turns into `values`."""
        data: Array = np.ascontiguousarray(values).reshape(-1).view(np.uint8)
        return pack_nibbles(data) if self.bits == 4 else data


_BY_CODE: dict[int, Element] = {}


def _define(code: int, mlir: str, name: str, kind: Kind, bits: int) -> Element:
    _BY_CODE[code] = Element(code, mlir, name, kind, bits)
    return _BY_CODE[code]


#: Only for constants that are folded away: the graph dialect has no f64.
F64 = _define(TensorProto.DOUBLE, "f64", "float64", "float", 64)
F32 = _define(TensorProto.FLOAT, "f32", "float32", "float", 32)
F16 = _define(TensorProto.FLOAT16, "f16", "float16", "float", 16)
BF16 = _define(TensorProto.BFLOAT16, "bf16", "bfloat16", "float", 16)
E4M3 = _define(TensorProto.FLOAT8E4M3FN, "f8E4M3FN", "float8_e4m3fn", "float", 8)
E5M2 = _define(TensorProto.FLOAT8E5M2, "f8E5M2", "float8_e5m2", "float", 8)
I64 = _define(TensorProto.INT64, "i64", "int64", "signed", 64)
I32 = _define(TensorProto.INT32, "i32", "int32", "signed", 32)
I16 = _define(TensorProto.INT16, "i16", "int16", "signed", 16)
I8 = _define(TensorProto.INT8, "i8", "int8", "signed", 8)
I4 = _define(TensorProto.INT4, "i4", "int4", "signed", 4)
U64 = _define(TensorProto.UINT64, "ui64", "uint64", "unsigned", 64)
U32 = _define(TensorProto.UINT32, "ui32", "uint32", "unsigned", 32)
U16 = _define(TensorProto.UINT16, "ui16", "uint16", "unsigned", 16)
U8 = _define(TensorProto.UINT8, "ui8", "uint8", "unsigned", 8)
U4 = _define(TensorProto.UINT4, "ui4", "uint4", "unsigned", 4)
BOOL = _define(TensorProto.BOOL, "i1", "bool", "bool", 8)


def element_of(code: int) -> Element:
    """The element type that a `TensorProto.DataType` stands for."""
    if code in _BY_CODE:
        return _BY_CODE[code]
    if code == TensorProto.UNDEFINED or code not in TensorProto.DataType.values():
        raise ModelError(f"expected an element type, got the code {code}")
    name = TensorProto.DataType.Name(code).lower()
    raise UnsupportedError(f"elements of type {name}")


def format_float(value: float) -> str:
    """An f32 attribute in MLIR's syntax."""
    number = np.float32(value)
    if np.isfinite(number):
        shortest = np.format_float_scientific(number, trim="0")
        # MLIR reads it as an f64 and rounds that again.
        is_kept = np.float32(float(shortest)) == number
        return shortest if is_kept else f"{float(number):.16e}"
    return f"0x{int(number.view(np.uint32)):08X}"
