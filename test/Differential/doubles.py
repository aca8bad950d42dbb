"""A few ops in f64, which not every op takes, between two conversions."""

import ops
import views
from elements import F64, I32

ALGORITHMS = ["abs", "negate", "square", "sqrt", "reciprocal"]
ROUNDINGS = ["round", "floor", "ceil", "trunc"]
ARITHMETIC = ["add", "sub", "mul", "div", "min", "max", "prelu"]


def eltwise(b, x):
    return b.eltwise(b.rng.choice(ALGORITHMS + ROUNDINGS), x)


def binary(b, x):
    return b.binary(b.rng.choice(ARITHMETIC), *b.shuffled([x, b.partner(x, F64)]))


def extremum(b, x):
    return b.reduce(b.rng.choice(["min", "max"]), x, b.some_axes(x.rank))


def total(b, x):
    """Integers of 32 bits add up exactly in any order."""
    terms = b.cast(b.cast(x, I32), F64)
    return b.reduce("sum", terms, b.some_axes(x.rank))


STEPS = [eltwise, binary, binary, extremum, total, ops.select]
VIEWS = [views.transpose, views.take_slice, views.pad, views.concat, views.gather]


def excursion(b, x):
    x = b.cast(x, F64)
    for _ in range(b.rng.randint(1, 3)):
        result = b.rng.choice(STEPS if b.chance(0.7) else VIEWS)(b, x)
        if not result or not b.fits(result.shape):
            return None
        x = result
    return b.rng.choice([ops.cast, ops.reorder])(b, x)
