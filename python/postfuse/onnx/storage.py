"""Reads a model so that its weights stay where they are.

Protobuf would copy every tensor. So the file is mapped, each large `raw_data`
is replaced by a reference to its place, and `onnx` parses what is left.
"""

from __future__ import annotations

import math
import mmap
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

import numpy as np
from google.protobuf.message import DecodeError, EncodeError  # type: ignore[import-untyped,unused-ignore]
from onnx import (
    AttributeProto,
    FunctionProto,
    GraphProto,
    ModelProto,
    NodeProto,
    TensorProto,
    numpy_helper,
)

from .elements import Array, Element
from .errors import ModelError
from .extents import describe
from .printer import MAX_INLINE_BYTES

Source: TypeAlias = "str | os.PathLike[str] | bytes | ModelProto"

#: For each message, the numbers of the fields under which tensors lie.
_FIELDS_WITH_TENSORS: dict[type, dict[int, type]] = {
    ModelProto: {7: GraphProto, 25: FunctionProto},
    FunctionProto: {7: NodeProto},
    GraphProto: {1: NodeProto, 5: TensorProto},
    NodeProto: {5: AttributeProto},
    AttributeProto: {5: TensorProto, 6: GraphProto},
    TensorProto: {},
}
_RAW_DATA = 9
_VARINT, _FIXED64, _BYTES, _FIXED32 = 0, 1, 2, 5
#: Protobuf's own limit.
_MAX_NESTING = 100
#: As the location of external data, this stands for the model's own file.
_OWN_FILE = ""


def _read_varint(data: memoryview, position: int, end: int) -> tuple[int, int]:
    value = 0
    for shift, byte in enumerate(data[position : min(position + 10, end)]):
        value |= (byte & 0x7F) << 7 * shift
        if byte < 0x80:
            return value, position + shift + 1
    raise DecodeError(f"a number at byte {position} has no end")


def _encode_varint(value: int) -> bytes:
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])


def _scan(data: memoryview, start: int, end: int) -> Iterator[tuple[int, ...]]:
    """The number of each field, its start, that of its payload, and its end."""
    while start < end:
        tag, payload = _read_varint(data, start, end)
        if tag & 7 == _BYTES:
            length, payload = _read_varint(data, payload, end)
        elif tag & 7 == _VARINT:
            length = _read_varint(data, payload, end)[1] - payload
        elif tag & 7 in (_FIXED32, _FIXED64):
            length = 4 if tag & 7 == _FIXED32 else 8
        else:
            raise DecodeError(f"the field at byte {start} has no known wire type")
        if payload + length > end:
            raise DecodeError(f"the field at byte {start} is cut short")
        yield tag >> 3, start, payload, payload + length
        start = payload + length


def _strip(data: memoryview, message: type, start: int, end: int, depth: int) -> bytes:
    """The `message` between `start` and `end`, without its large tensors' data."""
    if depth > _MAX_NESTING:
        raise DecodeError(f"messages nest more than {_MAX_NESTING} deep")
    parts: list[bytes | memoryview] = []
    for number, first, payload, last in _scan(data, start, end):
        is_large = last - payload > MAX_INLINE_BYTES
        if is_large and (inner := _FIELDS_WITH_TENSORS[message].get(number)):
            stripped = _strip(data, inner, payload, last, depth + 1)
            tag = _encode_varint(number << 3 | _BYTES)
            parts += [tag, _encode_varint(len(stripped)), stripped]
        elif is_large and message is TensorProto and number == _RAW_DATA:
            place = {"location": _OWN_FILE, "offset": payload, "length": last - payload}
            reference = TensorProto()
            for key, value in place.items():
                reference.external_data.add(key=key, value=str(value))
            parts.append(reference.SerializeToString())
        else:
            parts.append(data[first:last])
    return b"".join(parts)


def _map(path: Path) -> memoryview:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise ModelError(f"expected a regular file at {str(path)!r}")
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size == 0:
                return memoryview(b"")
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    except OSError as error:
        raise ModelError(f"cannot read {str(path)!r}: {error.strerror}") from None


class ModelFile:
    """A parsed model, and the bytes of its tensors."""

    def __init__(self, source: Source):
        self._path: Path | None = None
        try:
            if isinstance(source, ModelProto):
                data = memoryview(source.SerializeToString())
            elif isinstance(source, bytes):
                data = memoryview(source)
            else:
                data = _map(Path(source))
                self._path = Path(source).parent.resolve() / Path(source).name
            self.model = ModelProto.FromString(
                _strip(data, ModelProto, 0, len(data), 0)
            )
        except DecodeError as error:
            raise ModelError(f"expected an ONNX model, but {error}") from None
        except EncodeError:
            raise ModelError("expected a path for a model of over 2 GiB") from None
        if not self.model.graph.output:
            raise ModelError("expected an ONNX model with a graph that has outputs")
        self._files = {_OWN_FILE: data}

    def read(self, tensor: TensorProto, element: Element) -> Array:
        """The bytes of `tensor`, in place unless the file lists them as numbers."""
        if any(extent < 0 for extent in tensor.dims):
            raise ModelError(
                f"expected no negative extent, got {describe(tensor.dims)}"
            )
        expected = element.byte_count(math.prod(tensor.dims))
        if tensor.external_data:
            data = np.frombuffer(self._find_external(tensor, expected), np.uint8)
        elif tensor.HasField("raw_data"):
            data = np.frombuffer(tensor.raw_data, np.uint8)
        elif tensor.data_location == TensorProto.EXTERNAL:
            raise ModelError("expected a location for external data, got none")
        else:
            try:
                data = element.encode(numpy_helper.to_array(tensor))
            except ValueError as error:
                raise ModelError(f"expected one number per element: {error}") from None
        if data.size != expected:
            raise ModelError(
                f"expected {expected} bytes for {describe(tensor.dims)} of {element}, "
                f"got {data.size}"
            )
        return data

    def _find_external(self, tensor: TensorProto, expected: int) -> memoryview:
        place = {entry.key: entry.value for entry in tensor.external_data}
        location = place.get("location")
        if not isinstance(location, str):
            raise ModelError("expected a location for external data, got none")
        if location not in self._files:
            self._files[location] = _map(self._resolve(location))
        data = self._files[location]
        try:
            offset = int(place.get("offset", 0))
            length = int(place.get("length", expected))
        except ValueError:
            raise ModelError(f"expected an offset and a length, got {place}") from None
        if offset < 0 or length < 0 or offset + length > len(data):
            raise ModelError(
                f"expected data within the {len(data)} bytes of {location!r}, "
                f"got {length} bytes at offset {offset}"
            )
        return data[offset : offset + length]

    def _resolve(self, location: str) -> Path:
        if self._path is None:
            raise ModelError(f"expected the model's path, to find {location!r}")
        folder, relative = self._path.parent, Path(location)
        if not ("\0" in location or relative.is_absolute() or ".." in relative.parts):
            target = Path(os.path.realpath(folder / relative))
            # In Hugging Face's cache, model and data are links into one folder.
            is_beside = target.parent == self._path.resolve().parent
            if is_beside or target.is_relative_to(folder):
                return target
        raise ModelError(
            "expected external data inside the model's folder, at a relative path "
            f"with no '..' and no link that leads out, got {location!r}"
        )
