"""The keyword arguments of `compile` and `load`, on their way to the C API."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from postfuse._errors import Error

Target: TypeAlias = Literal["cpu", "vulkan"]

Precision: TypeAlias = Literal["full", "bf16", "int8"]

Progress: TypeAlias = Callable[[str, float], None]
"""Is told the stage that starts, and the part of the work done, from 0 to 1."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to compile a model and where to run it. `compile` describes each."""

    target: Target = "cpu"
    threads: int | None = None
    isa: str | None = None
    device: str | None = None
    fast_math: bool = False
    precision: Precision = "full"
    progress: Progress | None = None
    status_line: bool = False
    """Whether a long first call shows its progress on a terminal."""

    def __post_init__(self) -> None:
        if self.target not in get_args(Target):
            raise Error(f"expected the target cpu or vulkan, got {self.target!r}")
        if self.precision not in get_args(Precision):
            raise Error(
                f"expected the precision full, bf16 or int8, got {self.precision!r}"
            )
        if self.threads is not None and self.threads < 1:
            raise Error(f"expected at least 1 thread, got {self.threads}")
