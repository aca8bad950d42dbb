"""Each function adds a random op that moves the elements of `x`, or gives None."""

import math
from dataclasses import replace

from builder import broadcast_axes, divisors
from elements import I32, I64, is_float
from extents import Extent, extents_of, merged, restated, with_extents


def shuffle(b, x):
    if not x.rank:
        return None
    axis = b.rng.randrange(x.rank)
    parts = divisors(x.shape[axis])
    groups = b.rng.choice(parts[1:-1] * 3 + parts)
    syntax = f"shuffle {{}} axis {axis} groups {groups}" + " inverse" * b.chance()
    return b.elementwise(syntax, [x], x.element)


def transposed(b, x, order):
    shape, dynamic = ([items[axis] for axis in order] for items in (x.shape, x.dynamic))
    return b.op(f"transpose {{}} {order}", [x], x.element, shape, dynamic)


def transpose(b, x):
    return transposed(b, x, b.shuffled(range(x.rank)))


def resize(b, syntax, operands, extents):
    """Adds an op that gives its first operand `extents`, in any terms."""
    extents = [restated(b, extent) for extent in extents]
    return with_extents(b, syntax, operands, operands[0].element, extents)


def reshape_to(b, x, shape):
    return with_extents(b, "reshape {}", [x], x.element, [*map(Extent, shape)])


def reshape(b, x):
    """Keeps the axes up to the last dynamic one, and splits the rest anew."""
    least = max((axis + 1 for axis in range(x.rank) if x.dynamic[axis]), default=0)
    kept = b.rng.choice([least, b.rng.randint(least, x.rank)])
    extents, rest = extents_of(x)[:kept], math.prod(x.shape[kept:])
    for _ in range(b.rng.randint(0, 2)):
        extents.append(Extent(b.rng.choice(divisors(rest))))
        rest //= extents[-1].value
    return resize(b, "reshape {}", [x], [*extents, Extent(rest)])


def flatten(b, x):
    """Joins neighbouring axes, which may be dynamic."""
    if x.rank < 2:
        return None
    first = b.rng.randrange(x.rank - 1)
    run = slice(first, b.rng.randint(first + 2, x.rank))
    extents = extents_of(x)
    extents[run] = [merged(extents[run])]
    return resize(b, "reshape {}", [x], extents)


def broadcast(b, x):
    extents = [Extent(b.extent())] * b.chance() + [
        Extent(b.extent()) if extent == Extent(1) else extent
        for extent in extents_of(x)
    ]
    if not b.fits(extent.value for extent in extents):
        return None
    return with_extents(b, "broadcast {}", [x], x.element, extents)


def pad(b, x):
    low = [b.rng.choice([0, 0, 1, 3]) for _ in x.shape]
    extents = [
        replace(extent, value=before + extent.value + b.rng.choice([0, 0, 1, 2]))
        for before, extent in zip(low, extents_of(x), strict=True)
    ]
    operands = [x, b.leaf(x.element, ())]
    return resize(b, f"pad {{}} with {{}} low {low}", operands, extents)


def take_slice(b, x):
    if not x.count:
        return None
    offsets, steps, extents = [], [], []
    for extent, length in zip(extents_of(x), x.shape, strict=True):
        step = b.rng.choice([1, 1, 1, 2, 3, -1, -2])
        offset = b.rng.choice([0 if step > 0 else length - 1, b.rng.randrange(length)])
        most = len(range(offset, length if step > 0 else -1, step))
        offsets.append(offset)
        steps.append(step)
        count = b.rng.choice([most, b.rng.randint(1, most)])
        extents.append(replace(extent, value=count))
    return resize(b, f"slice {{}} offsets {offsets} steps {steps}", [x], extents)


def channel_shuffle(b, x):
    """A shuffle as frameworks export it, or another swap of two axes."""
    if not x.rank or any(x.dynamic):
        return None
    axis = b.rng.randrange(x.rank)
    groups = b.rng.choice(divisors(x.shape[axis]))
    split = [*x.shape[:axis], groups, x.shape[axis] // groups, *x.shape[axis + 1 :]]
    first = axis if b.chance(0.8) else b.rng.randrange(x.rank)
    order = list(range(len(split)))
    order[first : first + 2] = first + 1, first
    return reshape_to(b, transposed(b, reshape_to(b, x, split), order), x.shape)


def concat(b, x):
    """Joins `x`, earlier tensors and new ones, which may come through an op."""
    if not x.rank:
        return None
    axis = b.rng.randrange(x.rank)

    def resized(shape, extent):
        return (*shape[:axis], extent, *shape[axis + 1 :])

    earlier = [
        other
        for other in b.tensors
        if (other.element, other.rank) == (x.element, x.rank)
        and other.may_be_used
        and resized(other.shape, 0) == resized(x.shape, 0)
    ]
    parts = [x]
    for _ in range(b.rng.choice([0, 1, 1, 1, 2, 5])):
        shape = resized(x.shape, b.rng.choice([0, 1, b.extent(), b.extent()]))
        is_new = b.chance(0.7) and b.fits(shape)
        part = b.leaf(x.element, shape) if is_new else b.rng.choice(earlier)
        parts.append(b.eltwise("negate", part) if b.chance(0.3) else part)
    parts = b.shuffled(parts)
    dynamic = [
        (any if index == axis else all)(part.dynamic[index] for part in parts)
        for index in range(x.rank)
    ]
    shape = resized(x.shape, sum(part.shape[axis] for part in parts))
    syntax = f"concat {', '.join(['{}'] * len(parts))} axis {axis}"
    return b.op(syntax, parts, x.element, shape, dynamic)


def counterpart(b, x):
    """An axis, and a shape that broadcasts with that of `x` on all others, or None."""
    if not x.rank:
        return None
    axis = b.rng.randrange(x.rank)
    shape = [
        b.rng.choice([1, extent if extent != 1 or hidden else b.extent()])
        for extent, hidden in zip(x.shape, x.dynamic, strict=True)
    ]
    shape[axis] = b.extent()
    return (axis, shape) if b.fits(map(max, shape, x.shape)) else None


def gathered(b, data, indices, axis):
    shape, dynamic = broadcast_axes([data, indices])
    shape[axis], dynamic[axis] = indices.shape[axis], indices.dynamic[axis]
    syntax = f"gather {{}}, {{}} axis {axis}"
    return b.op(syntax, [data, indices], data.element, shape, dynamic)


def gather(b, x):
    """Picks from `x`, by indices that are near its range or anywhere."""
    if not (found := counterpart(b, x)):
        return None
    axis, shape = found
    near = (lambda: b.rng.randint(-1, x.shape[axis])) if b.chance(0.8) else None
    indices = b.leaf(b.rng.choice([I64, b.integer()]), shape, near)
    return gathered(b, x, indices, axis)


def gather_with(b, x):
    """Takes `x` for indices."""
    if not (found := counterpart(b, x)):
        return None
    axis, shape = found
    if is_float(x.element):
        x = b.cast(x, I32)
    if b.chance():
        x = b.binary("rem", x, b.splat(x, shape[axis]))
    return gathered(b, b.leaf(b.element(), shape), x, axis)


def iota(b, x):
    """Counts along an axis of `x`, and adds that to it or gathers by it."""
    if not x.rank:
        return None
    axis = b.rng.randrange(x.rank)
    extents = [own if b.chance(0.7) else Extent(1) for own in extents_of(x)]
    count = with_extents(b, f"iota axis {axis}", [], b.integer(), extents)
    if b.chance(0.3):
        return gathered(b, x, count, axis)
    return b.binary("add", x, b.cast(count, x.element))
