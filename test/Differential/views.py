"""Each function adds a random op that moves the elements of `x`, or gives None."""

import math

from builder import broadcast_axes, divisors
from elements import I32, I64, is_float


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


def computed_extents(x, axes):
    """The lines that compute each dynamic one of `axes`.

    Each of `axes` is an extent, and the axis of `x` from which it is computed if
    that is dynamic, or None.
    """
    return {
        axis: (
            f"@_{axis}_axis = arith.constant {source} : index\n"
            f"@_{axis}_old = tensor.dim {x.name}, @_{axis}_axis : {x.type}\n"
            f"@_{axis}_more = arith.constant {extent - x.shape[source]} : index\n"
            f"@_{axis} = arith.addi @_{axis}_old, @_{axis}_more : index"
        )
        for axis, (extent, source) in enumerate(axes)
        if source is not None and x.dynamic[source]
    }


def resize(b, syntax, operands, axes):
    """Adds an op that gives its first operand `axes`."""
    extents = computed_extents(operands[0], axes)
    shape = [extent for extent, _ in axes]
    dynamic = [axis in extents for axis in range(len(axes))]
    return b.op(syntax, operands, operands[0].element, shape, dynamic, extents=extents)


def reshape_to(b, x, shape):
    return resize(b, "reshape {}", [x], [(extent, None) for extent in shape])


def own_axes(x):
    return [(extent, axis) for axis, extent in enumerate(x.shape)]


def reshape(b, x):
    """Keeps the axes up to the last dynamic one, and splits the rest anew."""
    least = max((axis + 1 for axis in range(x.rank) if x.dynamic[axis]), default=0)
    kept = b.rng.choice([least, b.rng.randint(least, x.rank)])
    axes, rest = own_axes(x)[:kept], math.prod(x.shape[kept:])
    for _ in range(b.rng.randint(0, 2)):
        extent = b.rng.choice(divisors(rest))
        axes.append((extent, None))
        rest //= extent
    return resize(b, "reshape {}", [x], [*axes, (rest, None)])


def broadcast(b, x):
    axes = [(b.extent(), None)] * b.chance() + [
        (b.extent(), None) if extent == 1 and not x.dynamic[axis] else (extent, axis)
        for extent, axis in own_axes(x)
    ]
    if not b.fits(extent for extent, _ in axes):
        return None
    return resize(b, "broadcast {}", [x], axes)


def pad(b, x):
    low = [b.rng.choice([0, 0, 1, 3]) for _ in x.shape]
    axes = [
        (low[axis] + extent + b.rng.choice([0, 0, 1, 2]), axis)
        for extent, axis in own_axes(x)
    ]
    return resize(b, f"pad {{}} with {{}} low {low}", [x, b.leaf(x.element, ())], axes)


def take_slice(b, x):
    if not x.count:
        return None
    offsets, steps, axes = [], [], []
    for extent, axis in own_axes(x):
        step = b.rng.choice([1, 1, 1, 2, 3, -1, -2])
        offset = b.rng.choice([0 if step > 0 else extent - 1, b.rng.randrange(extent)])
        most = len(range(offset, extent if step > 0 else -1, step))
        offsets.append(offset)
        steps.append(step)
        axes.append((b.rng.choice([most, b.rng.randint(1, most)]), axis))
    return resize(b, f"slice {{}} offsets {offsets} steps {steps}", [x], axes)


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
    axes = [own if b.chance(0.7) else (1, None) for own in own_axes(x)]
    extents = computed_extents(x, axes)
    shape = [extent for extent, _ in axes]
    dynamic = [index in extents for index in range(x.rank)]
    count = b.op(f"iota axis {axis}", [], b.integer(), shape, dynamic, extents=extents)
    count.operands += [x] * bool(extents)
    if b.chance(0.3):
        return gathered(b, x, count, axis)
    return b.binary("add", x, b.cast(count, x.element))
