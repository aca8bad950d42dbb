"""Tells MLIR from ONNX, and hands each to its compiler."""

import contextlib
import os
import re
import stat
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from postfuse._errors import Error
from postfuse._fork import importing
from postfuse._mlir import compile_mlir
from postfuse._model import Array, Model, StrPath
from postfuse._options import Options, Precision, Progress, Target
from postfuse._progress import reporting
from postfuse._snapshots import PendingSnapshot

if TYPE_CHECKING:
    from onnx import ModelProto
    from torch.export import ExportedProgram

_MODULE_SIGNATURE = b"\x89PFM"
# The tag of `ir_version`, a ModelProto's first field. No text starts with it.
_ONNX_SIGNATURE = b"\x08"
# The limits of the compiler and its tools, on MLIR files and on pipes and devices.
_MAX_FILE_BYTES = 16 << 30
_MAX_STREAM_BYTES = 1 << 30


def compile(
    source: "StrPath | bytes | ModelProto | ExportedProgram",
    *,
    target: Target = "cpu",
    threads: int | None = None,
    isa: str | None = None,
    device: str | None = None,
    fast_math: bool = False,
    precision: Precision = "full",
    progress: Progress | bool = True,
    entry: str | None = None,
    resources: Mapping[str, Array] | None = None,
    outputs: Sequence[str] | None = None,
) -> Model:
    """Compiles MLIR, ONNX or PyTorch's export. Raises `Error` with every diagnostic.

    Args:
        source: The path or the bytes of an ONNX model, of MLIR text or of MLIR
            bytecode; MLIR text in a string; an `onnx.ModelProto`; or what
            `torch.export.export` returns.
        target: Where the model runs. What is compiled for `vulkan` needs no device
            until it is called, and once saved it also runs on the CPU.
        threads: CPU: the most threads for one call. The default is all cores.
        isa: CPU: the highest instruction set to use, such as `avx2`.
        device: Vulkan: the number of a device, or a part of its name.
        fast_math: Lets rewrites change how floats are rounded.
        precision: "bf16" lets float products round their operands to that type.
            "int8" lets those with integer weights quantize their source.
        progress: Whether a long compilation or first call shows its progress, if the
            standard error is a terminal; or a function to call with each stage of a
            compilation and the part that is done. What it raises ends the work.
        entry: MLIR: the function. The default is `main`, or the only public one.
        resources: MLIR: the contents of `dense_resource` constants, by name. The
            model keeps a copy of one in a mapped file. Any other is not copied, and
            must not change while the model lives.
        outputs: ONNX: the names of the values to return, in order. Nodes that they
            do not need are left out.
    """
    contents = None if _is_exported(source) else _identify(source)
    if not isinstance(contents, _Mlir) and (entry or resources):
        raise Error("`entry` and `resources` are for MLIR, and the source is not")
    if isinstance(contents, _Mlir | None) and outputs is not None:
        raise Error("`outputs` is for ONNX, and the source is not")
    with reporting(progress) as report:
        options = Options(
            target=target,
            threads=threads,
            isa=isa,
            device=device,
            fast_math=fast_math,
            precision=precision,
            progress=report,
            status_line=progress is True,
        )
        if isinstance(contents, _Mlir):
            text, name = contents
            return compile_mlir(
                text, options, name=name, entry=entry, resources=resources
            )
        if contents is None:
            with importing:
                from postfuse.torch.exported import ExportedModel

            return ExportedModel(source, options)
        return _compile_onnx(contents, options, progress, outputs)


def _compile_onnx(
    source: "StrPath | bytes | ModelProto",
    options: Options,
    progress: Progress | bool,
    outputs: Sequence[str] | None,
) -> Model:
    if isinstance(source, Path) and "postfuse.onnx" not in sys.modules:
        # A process may be unable to start a thread.
        with contextlib.suppress(RuntimeError):
            source = PendingSnapshot(source)
    with importing:
        from postfuse.onnx import compile_onnx

    return compile_onnx(source, options, progress, outputs)


def read_if_pipe(path: Path) -> Path | bytes:
    """A pipe can be read only once, so its kind is told from its contents."""
    if not (path.is_fifo() and os.access(path, os.R_OK)):
        return path
    with path.open("rb") as file:
        return _read(file)


def is_module(source: Path | bytes) -> bool:
    """Whether `source` is for `load`, by its name or else by how it starts."""
    if isinstance(source, bytes):
        return source.startswith(_MODULE_SIGNATURE)
    if source.suffix.lower() == ".pfm":
        return True
    if not (source.is_file() and os.access(source, os.R_OK)):
        return False
    with source.open("rb") as file:
        return file.peek().startswith(_MODULE_SIGNATURE)


class _Mlir(NamedTuple):
    contents: str | bytes
    name: str = "<source>"


def _is_exported(source: object) -> bool:
    export = sys.modules.get("torch.export")
    return export is not None and isinstance(source, export.ExportedProgram)


def _identify(source: object) -> "_Mlir | Path | bytes | ModelProto":
    """Returns MLIR with its contents at hand, and ONNX as it was given."""
    if isinstance(source, str) and _is_mlir_text(source):
        return _Mlir(source)
    if isinstance(source, str | os.PathLike):
        return _identify_file(Path(os.fsdecode(source)))
    if isinstance(source, bytes):
        return source if _is_onnx(source) else _Mlir(source)
    # Whoever has a ModelProto has imported the package.
    if (onnx := sys.modules.get("onnx")) and isinstance(source, onnx.ModelProto):
        return source
    raise Error(
        "expected a path, MLIR text, bytes, an onnx.ModelProto or an ExportedProgram, "
        f"got {type(source).__name__}"
    )


def _identify_file(path: Path) -> _Mlir | Path | bytes:
    try:
        with path.open("rb") as file:
            if _is_onnx(file.peek()) or path.suffix.lower() == ".onnx":
                # What has been read from a pipe cannot be read again.
                return path if file.seekable() else _read(file)
            return _Mlir(_read(file), str(path))
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from error


def _read(file: BinaryIO) -> bytes:
    """All of `file`, which need not have an end."""
    status = os.fstat(file.fileno())
    is_regular = stat.S_ISREG(status.st_mode)
    limit = _MAX_FILE_BYTES if is_regular else _MAX_STREAM_BYTES
    if status.st_size <= limit:
        contents = file.read(-1 if is_regular else limit + 1)
        if len(contents) <= limit:
            return contents
    raise Error(f"expected at most {limit >> 30} GiB in {file.name}, got more")


def _is_mlir_text(source: str) -> bool:
    """No function can be written without a brace, and few paths have one."""
    return re.search(r"[{\n]", source) is not None and not os.path.exists(source)


def refuse_gguf(start: bytes) -> None:
    if start.startswith(b"GGUF"):
        raise Error(
            "the model is a GGUF file, llama.cpp's format: postfuse needs its ONNX "
            "form, as Optimum or ONNX Runtime GenAI exports it"
        )


def _is_onnx(start: bytes) -> bool:
    refuse_gguf(start)
    if start.startswith(_MODULE_SIGNATURE):
        raise Error("the source is a compiled module, which postfuse.load opens")
    return start.startswith(_ONNX_SIGNATURE)
