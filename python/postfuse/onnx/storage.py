"""A model's file, and the bytes of its tensors as they were when it was loaded."""

from __future__ import annotations

import copy
import math
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from google.protobuf.message import DecodeError, EncodeError  # type: ignore[import-untyped,unused-ignore]

from postfuse._errors import Error
from postfuse._fork import importing
from postfuse._snapshots import PendingSnapshot, snapshot

from .elements import Array, Element
from .errors import ModelError
from .extents import describe
from .graph import check_shape
from .protos import (
    AttributeProto,
    FunctionProto,
    GraphProto,
    ModelProto,
    TensorProto,
)
from .wire import find_stripped, strip_weights

Source: TypeAlias = "str | os.PathLike[str] | bytes | ModelProto"

_NUMBER_FIELDS: dict[int, tuple[str, type]] = {
    TensorProto.FLOAT: ("float_data", np.float32),
    TensorProto.DOUBLE: ("double_data", np.float64),
    TensorProto.INT64: ("int64_data", np.int64),
    TensorProto.UINT32: ("uint64_data", np.uint64),
    TensorProto.UINT64: ("uint64_data", np.uint64),
}


def _snapshot(path: str | os.PathLike[str]) -> memoryview:
    try:
        if isinstance(path, PendingSnapshot):
            return path.wait()
        return snapshot(Path(path))
    except Error as error:
        raise ModelError(str(error)) from None


def _tensors_in(attributes: Iterable[AttributeProto]) -> Iterator[TensorProto]:
    for attribute in attributes:
        if attribute.HasField("t"):
            yield attribute.t
        if attribute.HasField("g"):
            yield from _tensors_of(attribute.g)


def _tensors_of(
    whole: ModelProto | GraphProto | FunctionProto,
) -> Iterator[TensorProto]:
    if isinstance(whole, ModelProto):
        for part in (whole.graph, *whole.functions):
            yield from _tensors_of(part)
        return
    if isinstance(whole, GraphProto):
        yield from whole.initializer
    else:
        yield from _tensors_in(whole.attribute_proto)
    for node in whole.node:
        yield from _tensors_in(node.attribute)


def _bytes_of_numbers(tensor: TensorProto, element: Element) -> Array:
    """A type without a list of its own has its bits in `int32_data`."""
    field, listed = _NUMBER_FIELDS.get(element.code, ("int32_data", np.int32))
    numbers: Array = np.array(getattr(tensor, field), listed)
    width = max(element.bits // 8, 1)
    expected = element.byte_count(math.prod(tensor.dims)) // width
    if numbers.size != expected:
        raise ModelError(
            f"expected one number per element: {expected} in {field}, "
            f"got {numbers.size}"
        )
    if numbers.itemsize != width:
        numbers = numbers.astype(f"u{width}")
    return numbers.view(np.uint8)


def _entries_of(tensor: TensorProto) -> dict[str, str]:
    return {entry.key: entry.value for entry in tensor.external_data}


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
                data = _snapshot(source)
                self._path = Path(source).parent.resolve() / Path(source).name
            self.model = ModelProto.FromString(strip_weights(data))
        except DecodeError as error:
            raise ModelError(f"expected an ONNX model, but {error}") from None
        except EncodeError:
            raise ModelError("expected a path for a model of over 2 GiB") from None
        if not self.model.graph.output:
            raise ModelError("expected an ONNX model with a graph that has outputs")
        self._data = data
        #: The bytes of tensors that the file lists as numbers, by their digests.
        self._converted: dict[bytes, Array] = {}
        #: By location: the contents, or an error that counts only if they are needed.
        self._files: dict[str, memoryview | str] = {}
        # A later variant may be the first to need a tensor, so all are taken now.
        for tensor in _tensors_of(self.model):
            if tensor.data_location == TensorProto.EXTERNAL:
                self._take(_entries_of(tensor).get("location"))

    def __getstate__(self) -> tuple[Any, ...]:
        """With the contents of each file, as another machine may not have them."""
        files = {
            location: contents if isinstance(contents, str) else bytes(contents)
            for location, contents in self._files.items()
        }
        return self.model.SerializeToString(), bytes(self._data), files

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        model, data, files = state
        self.model, self._data = ModelProto.FromString(model), memoryview(data)
        self._path, self._converted = None, {}
        self._files = {
            location: contents if isinstance(contents, str) else memoryview(contents)
            for location, contents in files.items()
        }

    def copy(self) -> ModelFile:
        """One whose `model` may be changed, and which shares the tensors' bytes."""
        other = object.__new__(ModelFile)
        vars(other).update(vars(self), model=copy.deepcopy(self.model))
        return other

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
            data = self._convert(tensor, element)
        if data.size != expected:
            raise ModelError(
                f"expected {expected} bytes for {describe(tensor.dims)} of {element}, "
                f"got {data.size}"
            )
        return data

    def _convert(self, tensor: TensorProto, element: Element) -> Array:
        """Gives each variant of the model the same bytes."""
        with importing:
            import hashlib

        digest = hashlib.sha256(tensor.SerializeToString()).digest()
        if digest not in self._converted:
            self._converted[digest] = _bytes_of_numbers(tensor, element)
        return self._converted[digest]

    def _take(self, location: object) -> None:
        if location and isinstance(location, str) and location not in self._files:
            try:
                self._files[location] = _snapshot(self._resolve(location))
            except ModelError as error:
                self._files[location] = str(error)

    def _find_external(self, tensor: TensorProto, expected: int) -> memoryview:
        place = _entries_of(tensor)
        location = place.get("location", "")
        data = self._files.get(location)
        if data is None:
            raise ModelError("expected a location for external data, got none")
        if isinstance(data, str):
            raise ModelError(data)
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
