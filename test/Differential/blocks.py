"""Blocks of networks, whose kernels can run tile by tile, and long sums.

Each function starts from new leaves. Those that are exact sum small integers, and
the others sum terms of one sign.
"""

import math

from builder import broadcast_axes, divisors
from elements import BF16, BOOL, F32, I4, I8, I32, U4, U8
from extents import Extent, extents_of, with_extents
from views import reshape_to, transposed
from windows import Window, draw_windows, spell

# With 128 keys or more, a product looks for zeros at the ends of its rows.
LENGTHS = [1, 2, 7, 9, 16, 17, 25, 33, 50, 70, 130, 200]
WIDTHS = [1, 3, 8, 16, 17, 40]
# Past the length up to which a sum may stay in one f32.
LONG_DEPTHS = [16_400, 40_000, 70_001]


def whole_numbers(b, shape, low, high, element=F32, dynamic=None):
    dynamic = dynamic or [False] * len(shape)
    return b.leaf(element, shape, lambda: b.rng.randint(low, high), dynamic)


def product(b, source, weights, axes, precision=None):
    letters, result = axes.replace(",", "").split("->")
    shape = dict(zip(letters, [*source.shape, *weights.shape], strict=True))
    hidden = dict(zip(letters, [*source.dynamic, *weights.dynamic], strict=True))
    syntax = f'inner_product {{}}, {{}} axes "{axes}"'
    y = b.op(
        syntax,
        [source, weights],
        F32,
        [shape[letter] for letter in result],
        [hidden[letter] for letter in result],
        plain=b.chance(0.9),
    )
    if precision:
        y.text = y.text.replace(" : ", f' {{postfuse.precision = "{precision}"}} : ')
    return y


def places(b, x, axis):
    """0, 1, 2 and so on along `axis` of `x`."""
    extents = [Extent(1)] * x.rank
    extents[axis] = extents_of(x)[axis]
    return with_extents(b, f"iota axis {axis}", [], I32, extents)


def draw_mask(b, scores):
    """A causal mask, a window, a length for each head, or any."""
    queries, keys = (places(b, scores, axis) for axis in range(scores.rank)[-2:])

    def at_most(left, right):
        return b.elementwise("binary le {}, {}", [left, right], BOOL)

    def shifted(low, high):
        return b.binary("add", queries, whole_numbers(b, [], low, high, I32))

    kind = b.rng.choice(["causal", "causal", "window", "length", "any"])
    if kind == "any":
        return at_most(b.repeating(I32, scores.shape), keys)
    if kind == "length":
        shape = [*scores.shape[:-2], 1, 1]
        return at_most(keys, whole_numbers(b, shape, -1, scores.shape[-1], I32))
    is_seen = at_most(keys, shifted(-1, 3))
    if kind == "window":
        is_seen = b.binary("and", is_seen, at_most(shifted(-20, 0), keys))
    return is_seen


def with_sink(b, scores):
    """One more score, before or after the others, which is the same for a head."""
    sink = whole_numbers(b, [*scores.shape[:2], 1, 1], -3, 3)
    extents = [*extents_of(scores)[:3], Extent(1)]
    parts = b.shuffled([scores, with_extents(b, "broadcast {}", [sink], F32, extents)])
    shape = [*scores.shape[:3], scores.shape[3] + 1]
    return b.op("concat {}, {} axis 3", parts, F32, shape, scores.dynamic)


def attention(b, _):
    """Several heads of queries may share one of keys."""
    heads, sharing = b.rng.choice([1, 2, 3]), b.rng.choice([1, 1, 2])
    rows, keys = b.rng.choices(LENGTHS, k=2)
    size, value_size = b.rng.choices(WIDTHS[:-1], k=2)
    varies = [extent > 1 and b.chance(b.dynamic_rate) for extent in (rows, keys)]

    def head(shape, is_dynamic, low, high):
        """As [..., place, size], which a projection stores with the places first."""
        dynamic = [False] * (len(shape) - 2) + [is_dynamic, False]
        if b.chance(0.7):
            return whole_numbers(b, shape, low, high, F32, dynamic)
        order = [len(shape) - 2, *range(len(shape) - 2), len(shape) - 1]
        shape, dynamic = ([items[at] for at in order] for items in (shape, dynamic))
        x = whole_numbers(b, shape, low, high, F32, dynamic)
        return transposed(b, x, [order.index(at) for at in range(x.rank)])

    query = head([heads, sharing, rows, size], varies[0], -1, 1)
    key = head([heads, keys, size], varies[1], -2, 2)
    value = head([heads, keys, value_size], varies[1], 0, 5)
    scores = product(b, query, key, "ghmk,gnk->ghmn")
    if b.chance(0.3):
        bias = b.repeating(F32, scores.shape, lambda: b.rng.randint(-3, 3))
        scores = b.binary("add", scores, bias)

    def masked(x, filler):
        if b.chance(0.2):
            return x
        operands = [draw_mask(b, x), x, b.splat(x, filler)]
        return b.op("select {}, {}, {}", operands, F32, *broadcast_axes(operands))

    is_exact = b.chance()
    scores = masked(scores, 0 if is_exact else -math.inf)
    has_sink = not varies[1] and b.chance(0.3)
    if has_sink:
        scores = with_sink(b, scores)
    centred = b.binary("sub", scores, b.reduce("max", scores, [3]))
    if is_exact:
        weights = masked(centred, 0)
    else:
        powers = b.eltwise("exp", centred)
        weights = b.binary("div", powers, b.reduce("sum", powers, [3]))
    if has_sink:
        syntax = f"slice {{}} offsets [0, 0, 0, {b.rng.randrange(2)}] steps {[1] * 4}"
        extents = [*extents_of(weights)[:3], Extent(keys)]
        weights = with_extents(b, syntax, [weights], F32, extents)
    y = product(b, weights, value, "ghmk,gkn->ghmn")
    if b.chance(0.3):
        y = transposed(b, y, [2, 0, 1, 3])
    return y if is_exact else b.approximate(centred, y)


def tokens(b, width):
    shape = [b.rng.choice([1, 1, 3]), b.rng.choice(LENGTHS[:-1]), width]
    dynamic = [x > 1 and b.chance(b.dynamic_rate) for x in shape[:2]]
    return whole_numbers(b, shape, -2, 2, F32, [*dynamic, False])


def project(b, x, width):
    weights = whole_numbers(b, [width, x.shape[-1]], -2, 2)
    weights.bound = not weights.is_sparse and b.chance(0.7)
    return product(b, x, weights, "bmk,nk->bmn")


def gated_mlp(b, _):
    x, inner = tokens(b, b.rng.choice(WIDTHS)), b.rng.choice(LENGTHS[:-1])
    gated = b.binary(
        "mul", b.eltwise("relu", project(b, x, inner)), project(b, x, inner)
    )
    y = project(b, gated, x.shape[-1])
    return b.binary("add", y, x) if b.chance() else y


def product_and_norm(b, _):
    x = tokens(b, b.rng.choice(WIDTHS))
    y = project(b, x, b.rng.choice([x.shape[-1], *WIDTHS]))
    if y.shape == x.shape:
        y = b.binary("add", y, x)
    if b.chance():
        centred = b.binary("sub", y, b.reduce("max", y, [2]))
        return project(b, centred, b.rng.choice(WIDTHS)) if b.chance() else centred
    total = b.reduce("sum", b.eltwise("square", y), [2])
    scale = b.eltwise("rsqrt", b.binary("add", total, b.splat(total, 1)))
    return b.approximate(total, b.binary("mul", y, scale))


def slide(b, x):
    """A pooling, or a convolution that is pointwise, depthwise or dense."""
    kinds = ["max", "sum", "pointwise", "depthwise", "depthwise", "dense", "grouped"]
    kind = b.rng.choice(kinds)
    windows = draw_windows(b, x.rank - 2, [0, 1, 1, 2])
    if kind == "pointwise":
        windows = [Window(1, b.rng.choice([1, 1, 2]), 1, 0, 0)] * len(windows)
    counts = list(map(Window.count, windows, x.shape[2:]))
    if min(counts) < 1:
        return x
    batch, channels = x.shape[:2]
    if kind in ("max", "sum"):
        syntax = f"pool {kind} {{}}" + spell(windows, *vars(windows[0]))
        shape = [batch, channels, *counts]
        return b.op(syntax, [x], x.element, shape, x.dynamic, plain=True)
    groups = channels if kind == "depthwise" else 1
    outputs = channels if kind == "depthwise" else b.rng.choice(WIDTHS[:-1])
    if kind == "grouped":
        groups = b.rng.choice(divisors(channels))
        outputs = groups * b.rng.choice([2, 3, 4, 8] if groups < 8 else [2, 3])
    filters = [outputs, channels // groups, *(w.size for w in windows)]
    weights = whole_numbers(b, filters, -1, 1, F32 if x.element is F32 else I8)
    weights.bound = not weights.is_sparse and b.chance(0.8)
    named = {}
    if x.element is U8 and b.chance():
        named["source_zero_point"] = whole_numbers(b, [], 0, 7, U8)
    syntax = f"convolution {{}}, {{}} groups {groups}"
    syntax += spell(windows, "stride", "dilation", "low", "high")
    shape = [batch, outputs, *counts]
    element = F32 if x.element is F32 else I32
    y = b.op(syntax, [x, weights], element, shape, x.dynamic, named=named, plain=True)
    # This keeps the next layer's sums exact.
    y = b.eltwise("clip alpha -9.0 beta 60.0", y)
    return y if x.element is F32 else b.cast(y, U8)


def centre_groups(b, x):
    """Takes the greatest of each group of channels, and of all pixels, from it."""
    if x.element is not F32 or any(x.dynamic):
        return x
    batch, groups = x.shape[0], b.rng.choice(divisors(x.shape[1]))
    rest = [x.shape[1] // groups, *x.shape[2:]]
    rest = b.rng.choice([rest, [math.prod(rest)]])
    grouped = reshape_to(b, x, [batch, groups, *rest])
    top = b.reduce("max", grouped, list(range(2, grouped.rank)))
    return reshape_to(b, b.binary("sub", grouped, top), x.shape)


def convolutions(b, _):
    spatial = [b.rng.choice([7, 12, 17, 30]), b.rng.choice([1, 4, 9, 20])]
    shape = [b.rng.choice([1, 1, 2]), b.rng.choice(WIDTHS[:-1])]
    shape += spatial[: b.rng.choice([1, 2, 2, 2])]
    dynamic = [
        at != 1 and x > 1 and b.chance(b.dynamic_rate) for at, x in enumerate(shape)
    ]
    layers = [whole_numbers(b, shape, 0, 7, b.rng.choice([F32, F32, U8]), dynamic)]
    for _ in range(b.rng.randint(2, 4)):
        y = slide(b, layers[-1])
        if b.chance(0.15):
            y = centre_groups(b, y)
        skipped = [x for x in layers if x.shape == y.shape]
        if skipped and b.chance():
            y = b.binary("add", y, b.rng.choice(skipped))
        layers.append(y)
    return layers[-1] if layers[-1].is_computed else None


def dense_block(b, _):
    """Each layer reads all before it, and adds its channels to them."""
    shape = [
        b.rng.choice([1, 2]),
        b.rng.choice(WIDTHS[1:-1]),
        12,
        b.rng.choice([9, 30]),
    ]
    dynamic = [
        at != 1 and x > 1 and b.chance(b.dynamic_rate) for at, x in enumerate(shape)
    ]

    def layer(x, size):
        outputs, edge = b.rng.choice(WIDTHS[:-1]), [size // 2] * 2
        weights = whole_numbers(b, [outputs, x.shape[1], size, size], -1, 1)
        syntax = f"convolution {{}}, {{}} low {edge} high {edge}"
        result = [shape[0], outputs, *shape[2:]]
        y = b.op(syntax, [x, weights], F32, result, dynamic, plain=True)
        return b.eltwise("clip alpha -9.0 beta 9.0", y)

    parts = [layer(whole_numbers(b, shape, 0, 7, F32, dynamic), 1)]
    joined = parts[:1]
    for _ in range(b.rng.randint(2, 4)):
        x = b.rng.choice([joined[-1]] * 4 + joined)
        if b.chance(0.7):
            x = b.eltwise("relu", x)
        parts.append(layer(x, b.rng.choice([1, 3])))
        syntax = f"concat {', '.join(['{}'] * len(parts))} axis 1"
        result = [shape[0], sum(part.shape[1] for part in parts), *shape[2:]]
        joined.append(b.op(syntax, list(parts), F32, result, dynamic, plain=True))
    return layer(joined[-1], 1)


def quantized_activation(b, _):
    """A gate as a QDQ model has it, with a quantizer after each step."""
    element = b.rng.choice([I8, U8])

    def requantized(x):
        scale = b.splat(x, b.rng.choice([0.013, 0.05, 0.25, 1.7]))
        zero = b.splat(x, b.rng.choice([0, 0, 3, 100]))
        levels = b.binary("add", b.eltwise("round", b.binary("div", x, scale)), zero)
        stored = b.elementwise("reorder {}", [levels], element)
        return b.binary("mul", b.binary("sub", b.cast(stored, F32), zero), scale)

    source = b.leaf(b.rng.choice([element, F32]), b.rng.choices(LENGTHS[:-2], k=2))
    x = requantized(b.cast(source, F32))
    gate = requantized(b.eltwise("clip alpha 0.0 beta 6.0", x))
    return b.elementwise("reorder {}", [requantized(b.binary("mul", x, gate))], element)


def less_precise_product(b, _):
    """A source that neither bf16 nor int8 rounds, since each block reaches 127."""
    group = b.rng.choice([16, 32, 32, 64, 128])
    rows, columns = b.rng.choices(LENGTHS[:-2], k=2)
    depth = group * b.rng.choice([1, 2, 3, 9])
    source = whole_numbers(b, [rows, depth], -127, 127)
    if source.text:
        return None
    source.values[::16] = [F32.encode(-127)] * (source.count // 16)
    if b.chance(0.3):
        weights = whole_numbers(b, [columns, depth], -7, 7, b.rng.choice([F32, BF16]))
        weights.bound = not weights.is_sparse and b.chance(0.7)
        return product(b, source, weights, "mk,nk->mn", "bf16")
    stored = b.rng.choice([I4, U4, I8, U8])
    weights = b.bound(stored, [columns, depth])
    shape = [columns, b.rng.choice([1, depth // group])]
    named = {"weights_scale": b.bound(F32, shape, lambda: b.rng.choice([0.5, 1]))}
    if stored in (U4, U8) and b.chance():
        named["weights_zero_point"] = b.bound(stored, b.rng.choice([shape, []]))
    syntax = 'inner_product {}, {} axes "mk,nk->mn"'
    y = b.op(syntax, [source, weights], F32, [rows, columns], [False] * 2, named=named)
    types = f" : {source.type}, {weights.type} ->"
    y.text = y.text.replace(types, ' {postfuse.precision = "int8"}' + types)
    return y


def long_sum(b, _):
    """Nearly equal terms, whose roundings in a single f32 would all lean one way."""
    depth, term = b.rng.choice(LONG_DEPTHS), b.rng.uniform(0.1, 1)

    def terms(count, axis):
        shape = [count, depth] if axis else [depth, count]
        return b.leaf(F32, shape, lambda: b.rng.gauss(term, 1e-6), [False] * 2)

    axis, kind = b.rng.randrange(2), b.rng.choice(["reduce", "scan", "product"])
    x = terms(b.rng.choice([1, 2]), axis)
    if kind == "reduce":
        return b.approximate(x, b.reduce("sum", x, [axis]))
    if kind == "scan":
        syntax = f"scan sum {{}} axis {axis}"
        return b.approximate(x, b.op(syntax, [x], F32, x.shape, x.dynamic))
    weights = terms(b.rng.choice([1, 2]), 1)
    axes = "mk,nk->mn" if axis else "km,nk->mn"
    return b.approximate(weights, product(b, x, weights, axes))
