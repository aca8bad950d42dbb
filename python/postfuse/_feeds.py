"""Matches the files and shapes on a command line with a model's signature."""

import math
import os
import re
from collections.abc import Container, Sequence
from typing import Any

import numpy as np

from postfuse import _npy
from postfuse._errors import Error
from postfuse._model import Array, TensorInfo, format_shape
from postfuse._tensors import fits

_RANGE = re.compile(r"(\d+)\.\.(\d+)(?!.*=)", re.ASCII)
_MOST_SHAPES = 100_000


def assign(
    values: Sequence[str],
    infos: Sequence[TensorInfo],
    noun: str,
    taken: Container[int] = (),
) -> dict[int, str]:
    """Maps places in `infos` to paths, given `NAME=PATH`s, and bare paths in order.

    A name may itself hold `=`, and two places may have the same name. Bare paths skip
    the places that are `taken`.
    """
    names = [info.name for info in infos]
    paths: dict[int, str] = {}
    bare = []
    for value in values:
        named = [name for name in names if value.startswith(f"{name}=")]
        stranger, equals, _ = value.partition("=")
        if named:
            name = max(named, key=len)
            if names.index(name) in paths:
                raise Error(f"{noun} '{name}' is given twice")
            paths[names.index(name)] = value.removeprefix(f"{name}=")
        elif equals and "/" not in stranger and not os.path.exists(value):
            raise Error(f"there is no {noun} '{stranger}': expected {', '.join(names)}")
        else:
            bare.append(value)
    unnamed = [at for at in range(len(names)) if at not in paths and at not in taken]
    if len(bare) > len(unnamed):
        most = len(paths) + len(unnamed)
        raise Error(f"expected at most {most} --{noun}, got {len(values)}")
    return paths | dict(zip(unnamed, bare, strict=False))


def read_inputs(
    values: Sequence[str], needed: Sequence[TensorInfo], optional: Sequence[TensorInfo]
) -> tuple[list[Array], dict[str, Array]]:
    """The arrays in the files of `--input`. A named one prevails over an archive."""
    infos = [*needed, *optional]
    archives = [value for value in values if _npy.is_archive(value)]
    by_name: dict[str, Array] = {}
    for path in archives:
        by_name |= _npy.read_archive(path, {info.name: info.dtype for info in infos})
    arrays = {at: by_name[x.name] for at, x in enumerate(infos) if x.name in by_name}
    files = [value for value in values if value not in archives]
    for at, path in assign(files, infos, "input", taken=arrays).items():
        arrays[at] = _npy.read("/dev/stdin" if path == "-" else path, infos[at].dtype)
    if missing := [info.name for at, info in enumerate(needed) if at not in arrays]:
        raise Error(f"expected an --input for each input, got none for '{missing[0]}'")
    return [arrays.pop(at) for at in range(len(needed))], {
        infos[at].name: array for at, array in arrays.items()
    }


def _expand_ranges(values: Sequence[str]) -> list[list[str]]:
    """The shapes for each call, given some such as `1x8..128`.

    All ranges advance together, and one that is short starts again.
    """

    def extents(match: re.Match[str]) -> range:
        first, last = int(match[1]), int(match[2])
        if not 0 <= last - first < _MOST_SHAPES:
            raise Error(
                f"expected a range that rises by less than {_MOST_SHAPES}, "
                f"got {match[0]}"
            )
        return range(first, last + 1)

    def pick(value: str, call: int) -> str:
        def extent(match: re.Match[str]) -> str:
            return str(extents(match)[call % len(extents(match))])

        return _RANGE.sub(extent, value)

    ranges = [extents(match) for value in values for match in _RANGE.finditer(value)]
    calls = max(map(len, ranges), default=1)
    return [[pick(value, call) for value in values] for call in range(calls)]


def _choose_shapes(
    values: Sequence[str], infos: Sequence[TensorInfo]
) -> list[tuple[int, ...]]:
    """A shape without a name is for each input that it fits.

    An extent that it gives holds for all that ONNX calls by the same name. Such a
    name may also be given one number.
    """
    chosen: dict[str, tuple[int, ...]] = {}
    extent_names = {x for info in infos for x in info.shape or () if isinstance(x, str)}
    stated: dict[str, int] = {}
    # Those with names come last, and so prevail.
    for value in sorted(values, key=lambda value: "=" in value):
        name, _, text = value.rpartition("=")
        if not re.fullmatch(r"\d+([x,]\d+)*", text, re.ASCII):
            raise Error(f"expected a shape such as 1x128, got '{text}'")
        shape = tuple(map(int, re.split("[x,]", text)))
        if name in extent_names and name not in (info.name for info in infos):
            if len(shape) != 1:
                raise Error(f"expected one number for the extent '{name}', got {text}")
            stated[name] = shape[0]
            continue
        matches = [
            info.name
            for info in infos
            if (info.name == name if name else fits(shape, info))
        ]
        if not matches:
            signature = ", ".join(map(str, infos))
            raise Error(f"--shape {value} is for none of the inputs: {signature}")
        chosen |= dict.fromkeys(matches, shape)
    named = {
        extent: size
        for info in infos
        for extent, size in zip(
            info.shape or (), chosen.get(info.name, ()), strict=False
        )
        if isinstance(extent, str)
    }
    for name, size in stated.items():
        if named.setdefault(name, size) != size:
            raise Error(f"--shape gives '{name}' both {size} and {named[name]}")

    def complete(info: TensorInfo) -> tuple[int, ...]:
        return tuple(
            extent if isinstance(extent, int) else named.get(extent or "", 1)
            for extent in info.shape or ()
        )

    return [chosen.get(info.name) or complete(info) for info in infos]


def make_random_calls(
    values: Sequence[str], infos: Sequence[TensorInfo]
) -> list[list[Array]]:
    """Random arrays for each call that `--shape` asks for. Calls share memory."""
    calls = [_choose_shapes(shapes, infos) for shapes in _expand_ranges(values)]
    generator = np.random.default_rng(0)
    largest = [
        _make_random(generator, info.dtype, max(shapes, key=math.prod)).reshape(-1)
        for info, shapes in zip(infos, zip(*calls, strict=True), strict=True)
    ]
    return [
        [
            memory[: math.prod(shape)].reshape(shape)
            for memory, shape in zip(largest, shapes, strict=True)
        ]
        for shapes in calls
    ]


def _make_random(
    generator: "np.random.Generator", dtype: np.dtype[Any], shape: tuple[int, ...]
) -> Array:
    """Integers are 0 or 1, which suits masks and indices alike."""
    try:
        if "float" in dtype.name:
            return generator.uniform(-1, 1, shape).astype(dtype)
        return generator.integers(0, 2, shape, np.int8).astype(dtype)
    except ValueError as error:
        raise Error(f"the shape {format_shape(shape)} is too large") from error
