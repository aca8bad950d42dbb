"""Compiles MLIR. The compiler's library, and MLIR with it, load at the first call."""

import mmap
from collections.abc import Mapping

import numpy as np

from postfuse._compiled import CompiledModel
from postfuse._errors import Error
from postfuse._fork import importing
from postfuse._model import Array
from postfuse._options import Options
from postfuse._runtime import Snapshot

# MLIR's code keeps some 10 MiB resident, which packed weights would come on top of.
# Below this many bytes of them, a quick next compilation is worth more.
_TRIM_ABOVE_BYTES = 8 * 2**20


def compile_mlir(
    source: str | bytes,
    options: Options,
    *,
    name: str = "<source>",
    entry: str | None = None,
    resources: Mapping[str, Array] | None = None,
) -> CompiledModel:
    """Compiles text or bytecode, which locations call `name`.

    A resource holds the physical bytes of a `dense_resource` constant. It is copied
    only if it is not contiguous, or lies in a mapping of the user's file.
    """
    try:
        with importing:
            from postfuse import _compiler
    except ImportError as error:
        raise Error(f"cannot load the compiler: {error}") from error

    described = [_describe_resource(*item) for item in (resources or {}).items()]
    module = _compiler.compile(
        source.encode() if isinstance(source, str) else source,
        name=name.encode(errors="replace").decode(),
        entry=entry or "",
        device_code=options.target == "vulkan",
        fast_math=options.fast_math,
        precision=options.precision,
        resources=described,
        progress=options.progress,
    )
    if len(source) + sum(item[1].size for item in described) > _TRIM_ABOVE_BYTES:
        _compiler.trim()
    return CompiledModel(module, options)


def _describe_resource(name: str, contents: Array) -> tuple[str, Array, bool, bool]:
    array = np.asarray(contents)
    array = np.ascontiguousarray(array, array.dtype.newbyteorder("="))
    data = array.reshape(-1).view(np.uint8)
    owner: object = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    if isinstance(owner, Snapshot):
        return name, data, owner.is_file_mapped, True
    if not isinstance(owner, mmap.mmap):
        return name, data, False, False
    # The pages of a mapping that can be written may hold what its file does not.
    if memoryview(owner).readonly:
        return name, data, True, False
    return name, data.copy(), False, False
