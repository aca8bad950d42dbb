"""`.npy` and `.npz` files, in the forms that `postfuse-run` reads and writes.

The format knows only NumPy's own types. bf16 and fp8 travel as their bits, and a
4-bit integer as a byte.
"""

import contextlib
import os
import secrets
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np

from postfuse._errors import Error
from postfuse._model import Array

_BITS = {"bfloat16": "uint16", "float8_e4m3fn": "uint8", "float8_e5m2": "uint8"}
_BYTES = {"int4": "int8", "uint4": "uint8"}
_MALFORMED = (ValueError, OverflowError, SyntaxError, TokenError)


def is_archive(path: str) -> bool:
    return path.lower().endswith(".npz")


def read_archive(path: str, wanted: Mapping[str, np.dtype[Any]]) -> dict[str, Array]:
    """Returns those of the `wanted` arrays that an .npz file has.

    Arrays that were saved without names count in order.
    """
    arrays = {}
    try:
        with zipfile.ZipFile(path) as archive:
            members = set(archive.namelist())
            for at, (name, dtype) in enumerate(wanted.items()):
                for member in sorted(
                    members & {f"{name}.npy"} or members & {f"arr_{at}.npy"}
                ):
                    with archive.open(member) as file:
                        arrays[name] = _convert(
                            np.lib.format.read_array(file), dtype, path
                        )
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror or error}") from error
    except (
        *_MALFORMED,
        EOFError,
        RuntimeError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise Error(f"{path} is not a valid .npz file: {error}") from error
    if not arrays:
        found = ", ".join(sorted(member.removesuffix(".npy") for member in members))
        raise Error(
            f"{path}: expected arrays among {', '.join(wanted)}, got {found or 'none'}"
        )
    return arrays


def read(path: str, wanted: np.dtype[Any]) -> Array:
    """Returns the array in a file, as `wanted` if it is in that type's form."""
    try:
        with open(path, "rb") as file:
            array = np.lib.format.read_array(file if file.seekable() else _Pipe(file))
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from error
    except _MALFORMED as error:
        raise Error(f"{path} is not a valid .npy file: {error}") from error
    return _convert(array, wanted, path)


def _convert(array: Array, wanted: np.dtype[Any], path: str) -> Array:
    if array.dtype.name == _BITS.get(wanted.name):
        return array.astype(array.dtype.name).view(wanted)
    if array.dtype.name == _BYTES.get(wanted.name):
        narrow = array.astype(wanted)
        if (changed := array[narrow.astype(array.dtype) != array]).size:
            raise Error(f"{path}: expected numbers of type {wanted}, got {changed[0]}")
        return narrow
    return array


def write(arrays: Mapping[str, Array]) -> None:
    """Writes an array to each path. The files appear whole and together, or not."""
    with contextlib.ExitStack() as files:
        for path, array in arrays.items():
            if array.dtype.name in _BITS:
                array = array.view(_BITS[array.dtype.name])
            elif array.dtype.name in _BYTES:
                array = array.astype(_BYTES[array.dtype.name])
            with open(files.enter_context(staged(path)), "wb") as file:
                np.lib.format.write_array(_Pipe(file), np.asarray(array, order="C"))


class _Pipe:
    """A file that NumPy does not take for one, and so does not seek in."""

    def __init__(self, file: BinaryIO) -> None:
        self.read = file.read
        self.write = file.write


@contextlib.contextmanager
def staged(path: str) -> Iterator[Path]:
    """Yields where to write what becomes `path` if the block ends well."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            yield Path(path)  # A device or a pipe cannot be replaced.
            return
        destination = Path(path).resolve()
        temporary = destination.with_name(f".postfuse-{secrets.token_hex(8)}")
        try:
            yield temporary
            if destination.exists():
                shutil.copymode(destination, temporary)
            temporary.replace(destination)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from error
