"""Extents that an op is given, and the lines that compute the dynamic ones."""

import math
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Extent:
    """`value`, written as a number plus `factor` times a product of `sources`."""

    value: int
    # Each is a tensor and one of its dynamic axes. With none, the extent is static.
    sources: tuple = ()
    factor: int = 1

    def lines(self, name):
        product = math.prod(x.shape[axis] for x, axis in self.sources)
        lines = [f"{name}_0 = arith.constant {self.factor} : index"]
        for count, (x, axis) in enumerate(self.sources, 1):
            own = f"{name}_{count}"
            lines += [
                f"{own}_axis = arith.constant {axis} : index",
                f"{own}_dim = tensor.dim {x.name}, {own}_axis : {x.type}",
                f"{own} = arith.muli {name}_{count - 1}, {own}_dim : index",
            ]
        rest = self.value - self.factor * product
        return [
            *lines,
            f"{name}_rest = arith.constant {rest} : index",
            f"{name} = arith.addi {name}_{len(self.sources)}, {name}_rest : index",
        ]


def extents_of(x):
    return [
        Extent(value, ((x, axis),) * x.dynamic[axis])
        for axis, value in enumerate(x.shape)
    ]


def merged(extents):
    sources = tuple(source for extent in extents for source in extent.sources)
    return Extent(math.prod(extent.value for extent in extents), sources)


def restated(b, extent):
    """Now and then, the same value as a number or in terms of another axis.

    That axis is often empty, which is where a proof about sizes tends to fail.
    """
    if not b.chance(b.restating_rate):
        return extent
    axes = [(x, axis) for x in b.tensors for axis in range(x.rank) if x.dynamic[axis]]
    if not axes or b.chance(0.25):
        return replace(extent, sources=())
    source = axes[0] if b.chance(0.7) else b.rng.choice(axes)
    return Extent(extent.value, (source,), b.rng.choice([1, 1, -1, -1, 2]))


def with_extents(b, syntax, operands, element, extents):
    """Adds an op that is told the `extents` of its result."""
    dynamic = [bool(extent.sources) for extent in extents]
    lines = {
        axis: "\n".join(extent.lines(f"@_{axis}"))
        for axis, extent in enumerate(extents)
        if extent.sources
    }
    shape = [extent.value for extent in extents]
    result = b.op(syntax, operands, element, shape, dynamic, extents=lines)
    result.operands += [x for extent in extents for x, _ in extent.sources]
    return result
