"""Functions of an element's position: windows for signals, and sampling grids."""

import math

from ..elements import F32
from ..errors import ModelError
from ..extents import describe
from ..graph import Tensor
from ..idioms import convert, merge_axes, stack, widen
from ..node import Node, translates


def _cosine_coefficients(node: Node) -> list[float]:
    if node.op_type == "HannWindow":
        return [0.5, -0.5]
    if node.op_type == "BlackmanWindow":
        return [0.42, -0.5, 0.08]
    if node.opset < 29:
        return [25 / 46, -21 / 46]
    return [node.number("alpha", 0.54), -node.number("beta", 0.46)]


@translates("BlackmanWindow", "HammingWindow", "HannWindow")
def _window(node: Node) -> Tensor:
    (size,) = node.extents(0)
    steps = node.graph.iota(size)
    period = steps.like(size if node.flag("periodic", True) else size - 1).cast(F32)
    angles = steps.cast(F32) * (period.like(2 * math.pi) / period)
    constant, *others = _cosine_coefficients(node)
    y = angles.like(constant)
    for multiple, coefficient in enumerate(others, 1):
        y += (angles * multiple).eltwise("cos") * coefficient
    return convert(y, node.element("output_datatype", F32))


@translates("AffineGrid")
def _affine_grid(node: Node) -> Tensor:
    theta, size = node.input(0, "float").expect_rank(3), node.extents(1)
    if len(size) not in (4, 5):
        raise ModelError(f"expected a size of 4 or 5 extents, got {describe(size)}")
    extents = size[2:]
    node.assume.unify(theta.shape[0], size[0], "the batches of theta and the size")
    node.assume.unify(theta.shape[1], len(extents), "theta's rows and the grid's axes")

    def coordinate(axis: int) -> Tensor:
        """Runs from -1 to 1, at the outer pixels' centres or at their edges."""
        steps = node.graph.iota(extents[axis], axis, len(extents))
        count = steps.like(extents[axis]).cast(F32)
        if node.flag("align_corners"):
            return steps.cast(F32) * 2 / (count - 1).maximum(1) - 1
        return (steps.cast(F32) * 2 + 1) / count - 1

    # The last axis is the first coordinate.
    axes = reversed(range(len(extents)))
    parts = [*map(coordinate, axes), node.graph.constant(1, F32)]
    points = stack([part.broadcast(extents) for part in parts], len(extents))
    flat = merge_axes(points, 0, len(extents))
    grid = flat.inner_product(widen(theta), "mk,bnk->bmn", theta.element)
    return grid.reshape([theta.shape[0], *extents, len(extents)])
