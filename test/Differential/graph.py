"""A graph of tensors, and its text as an MLIR function."""

import math
from dataclasses import dataclass, field

from elements import Float, Integer

# An offset that has it is wrong in 32 bits, whether it counts elements or bytes.
SPARSE_STRIDE = 2**32 + 64
MOST_RANK = 12


@dataclass(eq=False)
class Tensor:
    element: Integer | Float
    shape: tuple
    # For each axis, whether the type hides its extent.
    dynamic: tuple
    layout: str = ""
    # The lines that define it, with `@` for its own name. None for an argument.
    text: str | None = None
    operands: list = field(default_factory=list)
    # The bits of an argument, and whether it is bound once.
    values: list = field(default_factory=list)
    bound: bool = False
    # Whether it holds approximations.
    approximate: bool = False
    # Whether passes may change the signs of its zeros.
    has_loose_zeros: bool = False
    # Whether it follows a `fast` op, after which a GPU's quotients are inexact.
    follows_fast: bool = False
    name: str = ""

    @property
    def rank(self):
        return len(self.shape)

    @property
    def count(self):
        return math.prod(self.shape)

    @property
    def is_computed(self):
        return "= postfuse." in (self.text or "")

    @property
    def may_be_returned(self):
        return self.is_computed and not self.has_loose_zeros

    @property
    def may_be_used(self):
        """Whether any op on it has one right result."""
        return not (self.approximate or self.has_loose_zeros or self.follows_fast)

    @property
    def is_sparse(self):
        return str(SPARSE_STRIDE) in self.layout

    @property
    def type(self):
        extents = "".join(
            "?x" if hidden else f"{extent}x"
            for extent, hidden in zip(self.shape, self.dynamic, strict=True)
        )
        layout = f", #postfuse.{self.layout}" if self.layout else ""
        return f"tensor<{extents}{self.element.name}{layout}>"


def literal(element, shape, values):
    """The values of a dense attribute."""
    if not values:
        return ""
    if not shape:
        return element.literal(values[0])
    step = len(values) // shape[0]
    rows = (values[start : start + step] for start in range(0, len(values), step))
    return f"[{', '.join(literal(element, shape[1:], row) for row in rows)}]"


def needed_by(tensors, results):
    needed = set(results)
    for tensor in reversed(tensors):
        if tensor in needed:
            needed.update(tensor.operands)
    return [tensor for tensor in tensors if tensor in needed]


def render(tensors, results):
    """The text of the function that computes `results`, and its arguments."""
    kept = needed_by(tensors, results)
    arguments = [tensor for tensor in kept if tensor.text is None]

    parameters = ",\n    ".join(
        f"{tensor.name}: {tensor.type}" + " {postfuse.constant}" * tensor.bound
        for tensor in arguments
    )
    types = ", ".join(tensor.type for tensor in results)
    lines = [f"func.func @main({parameters})", f"    -> ({types}) {{"]
    for tensor in kept:
        if tensor.text:
            text = tensor.text.replace("@", tensor.name)
            lines += [f"  {line}" for line in text.splitlines()]
    names = ", ".join(tensor.name for tensor in results)
    lines += [f"  return {names} : {types}", "}", ""]
    return "\n".join(lines), arguments
