"""The compiler half of the C API. Importing it loads MLIR."""

from collections.abc import Sequence

from postfuse._model import Array
from postfuse._options import Progress
from postfuse._runtime import Module

def compile(
    source: bytes,
    *,
    name: str,
    entry: str,
    device_code: bool,
    fast_math: bool,
    precision: str,
    resources: Sequence[tuple[str, Array, bool, bool]],
    progress: Progress | None,
) -> Module:
    """A resource is a name, bytes, `isFileMapped` and `isImmutable`."""

def trim() -> None:
    """Gives back the compiler's idle memory. Its code is paged in again on use."""
