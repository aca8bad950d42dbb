"""Each function adds a scan, a scatter or an argsort of `x`, or gives None."""

from dataclasses import replace

from elements import I32, I64
from extents import extents_of, restated, with_extents
from products import exact_terms

KINDS = ["sum", "sum", "product", "min", "max"]


def scan(b, x):
    if not x.rank:
        return None
    kind = b.rng.choice(KINDS)
    x = exact_terms(b, x, kind)
    syntax = f"scan {kind} {{}} axis {b.rng.randrange(x.rank)}"
    syntax += " reverse" * b.chance(0.3)
    return b.op(syntax, [x], x.element, x.shape, x.dynamic)


def scatter(b, x):
    """`x` is the data or the updates. Indices repeat, and with `drop` may be any."""
    if not x.rank:
        return None
    axis, shape = b.rng.randrange(x.rank), list(x.shape)
    shape[axis] = b.extent()
    if not b.fits(shape):
        return None
    data, updates = x, b.leaf(x.element, shape)
    if b.chance(0.3):
        data, updates = updates, data
    length = data.shape[axis]
    drops = length == 0 or b.chance(0.3)
    shape = [
        extent if at == axis or b.chance() else 1
        for at, extent in enumerate(updates.shape)
    ]
    if drops and b.chance():
        indices = b.leaf(b.integer(), shape)
    else:
        low, high = -drops, length - 1 + drops
        indices = b.leaf(
            b.rng.choice([I32, I64]), shape, lambda: b.rng.randint(low, high)
        )
    syntax = f"scatter {{}}, {{}}, {{}} axis {axis}"
    # The order of the updates is fixed, so floats need not add up exactly.
    syntax += f" by {b.rng.choice(KINDS)}" * b.chance(0.6) + " drop" * drops
    return b.op(syntax, [data, indices, updates], x.element, data.shape, data.dynamic)


def argsort(b, x):
    if not x.rank:
        return None
    axis = b.rng.randrange(x.rank)
    length = x.shape[axis]
    syntax = f"argsort {{}} axis {axis}" + " descending" * b.chance()
    if b.chance(0.3):
        return b.op(syntax, [x], I64, x.shape, x.dynamic)
    count = min(length, b.rng.choice([1, 2, 16, 17, b.rng.randint(0, length)]))
    extents = extents_of(x)
    extents[axis] = restated(b, replace(extents[axis], value=count))
    return with_extents(b, syntax, [x], I64, extents)
