"""A job of the GPU benchmark, in the graph dialect and in PyTorch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor

Job = Callable[..., Sequence["Tensor"]]


@dataclass(frozen=True)
class Argument:
    """A tensor of random values in [-bound, bound), or [0, bound) if positive."""

    name: str
    shape: tuple[int, ...]
    element: str
    bound: float = 1
    constant: bool = False
    positive: bool = False

    @property
    def type(self) -> str:
        return tensor(self.shape, self.element)


@dataclass(frozen=True)
class Case:
    name: str
    arguments: Sequence[Argument]
    # Defines %y0, %y1 and so on, of the types in `results`.
    body: str
    results: Sequence[str]
    # The job as a user of PyTorch writes it. On f32 and f64 it is the oracle.
    job: Job
    peers: Sequence[str] = ("eager", "compiled")
    # What one job moves or computes, whichever bounds it.
    bytes: int = 0
    operations: int = 0
    # A call does the job this often, on as many copies of the constants, so that
    # none of them stays in the cache.
    copies: int = 1
    # The error allowed: in steps for integers, else relative to the largest value.
    tolerance: float = 0
    # Whether PyTorch gets images and filters in the layout that it is fastest in.
    channels_last: bool = False

    def signature(self) -> list[tuple[str, Argument]]:
        """The function's arguments, by name."""
        return [
            (f"%{argument.name}{copy if self.copies > 1 else ''}", argument)
            for copy in range(self.copies)
            for argument in self.arguments
        ]

    def text(self) -> str:
        parameters = ", ".join(
            f"{name}: {argument.type}" + " {postfuse.constant}" * argument.constant
            for name, argument in self.signature()
        )
        types = ", ".join(list(self.results) * self.copies)
        values = ", ".join(f"%y{i}" for i in range(len(self.results) * self.copies))
        body = "".join(self.body.replace("#", str(i)) for i in range(self.copies))
        return (
            f"func.func @main({parameters}) -> ({types}) {{{body}\n"
            f"  return {values} : {types}\n}}\n"
        )


def tensor(shape: Sequence[int], element: str) -> str:
    return f"tensor<{''.join(f'{extent}x' for extent in shape)}{element}>"
