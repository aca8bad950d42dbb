"""A model's file, and the bytes of its tensors, which stay where they are."""

from __future__ import annotations

import math
import mmap
import os
import stat
from pathlib import Path
from typing import TypeAlias

import numpy as np
from google.protobuf.message import DecodeError, EncodeError  # type: ignore[import-untyped,unused-ignore]
from onnx import (
    ModelProto,
    TensorProto,
    numpy_helper,
)

from .elements import Array, Element
from .errors import ModelError
from .extents import describe
from .graph import check_shape
from .printer import MAX_INLINE_BYTES
from .wire import find_stripped, strip_weights

Source: TypeAlias = "str | os.PathLike[str] | bytes | ModelProto"


def _map(path: Path) -> memoryview:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise ModelError(f"expected a regular file at {str(path)!r}")
        with path.open("rb") as file:
            # Each mapping holds a descriptor, and there may be a file to a tensor.
            if os.fstat(file.fileno()).st_size <= MAX_INLINE_BYTES:
                return memoryview(file.read())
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
            self.model = ModelProto.FromString(strip_weights(data))
        except DecodeError as error:
            raise ModelError(f"expected an ONNX model, but {error}") from None
        except EncodeError:
            raise ModelError("expected a path for a model of over 2 GiB") from None
        if not self.model.graph.output:
            raise ModelError("expected an ONNX model with a graph that has outputs")
        self._data = data
        self._files: dict[str, memoryview] = {}

    def read(self, tensor: TensorProto, element: Element) -> Array:
        """The bytes of `tensor`, in place unless the file lists them as numbers."""
        check_shape(tuple(tensor.dims))
        expected = element.byte_count(math.prod(tensor.dims))
        if tensor.data_location == TensorProto.EXTERNAL:
            data = np.frombuffer(self._find_external(tensor, expected), np.uint8)
        elif (place := find_stripped(tensor)) is not None:
            data = np.frombuffer(self._data[place], np.uint8)
        elif tensor.HasField("raw_data"):
            data = np.frombuffer(tensor.raw_data, np.uint8)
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
        if not location or not isinstance(location, str):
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
