"""Each function adds a random op that slides a window over `x`, or gives None."""

import math
from dataclasses import dataclass

from elements import F32, FLOATS, I8, I32, U8, is_float
from products import small_terms


@dataclass
class Window:
    size: int
    stride: int
    dilation: int
    low: int
    high: int

    @property
    def least(self):
        return (self.size - 1) * self.dilation + 1 - self.low - self.high

    def count(self, extent):
        return (extent - self.least) // self.stride + 1

    def spread(self, extent):
        return (extent - 1) * self.stride + self.least


def draw_windows(b, count, paddings):
    choices = [1, 2, 3, 3, 4], [1, 1, 2, 3], [1, 1, 1, 2, 3], paddings, paddings
    return [Window(*map(b.rng.choice, choices)) for _ in range(count)]


def spell(windows, *fields):
    keywords = {"size": "sizes", "stride": "strides", "dilation": "dilations"}
    return "".join(
        f" {keywords.get(field, field)} {[getattr(w, field) for w in windows]}"
        for field in fields
    )


def image(b, x):
    """`x` if it has a batch, channels and spatial axes, or else a tensor that has."""
    if 3 <= x.rank <= 5:
        return x
    spatial = b.rng.choices([1, 2, 3, 5, 8], k=b.rng.choice([1, 2, 2, 3]))
    shape = [b.rng.choice([1, 1, 2]), b.rng.choice([1, 3, 4, 6, 17]), *spatial]
    return b.leaf(x.element, shape)


def window(b, x):
    if not x.rank:
        return None
    first = b.rng.randrange(x.rank)
    windows = draw_windows(b, b.rng.randint(1, min(x.rank - first, 2)), [0])
    last = first + len(windows)
    counts = list(map(Window.count, windows, x.shape[first:]))
    shape = [*x.shape[:first], *counts, *(w.size for w in windows), *x.shape[last:]]
    if min(counts) < 1 or not b.fits(shape):
        return None
    dynamic = [*x.dynamic[:last], *[False] * len(windows), *x.dynamic[last:]]
    syntax = f"window {{}} axis {first}" + spell(windows, "size", "stride", "dilation")
    return b.op(syntax, [x], x.element, shape, dynamic)


def pool(b, x):
    x = image(b, x)
    kind = b.rng.choice(["max", "max", "min", "sum", "average"])
    windows = draw_windows(b, x.rank - 2, [0, 0, 1, 2])
    counts = list(map(Window.count, windows, x.shape[2:]))
    if min(counts) < 1 or not b.fits([*x.shape[:2], *counts]):
        return None
    if kind == "average" or (kind == "sum" and is_float(x.element)):
        x = small_terms(b, x, x.element if is_float(x.element) else I8)
    syntax = f"pool {kind} {{}}" + spell(windows, *vars(windows[0]))
    syntax += " count_padding" * (kind == "average" and b.chance())
    return b.op(syntax, [x], x.element, [*x.shape[:2], *counts], x.dynamic)


def convolution(b, x):
    x = image(b, x)
    paddings = [0, 0, 1, 2]
    if b.chance(0.1):  # Deep and padded enough to be split into its taps.
        x = b.leaf(F32, [x.shape[0], 64, *b.rng.choices([1, 2, 7], k=x.rank - 2)])
        paddings = [0, 2, 3, 5]
    channels = x.shape[1]
    is_static = channels and not x.dynamic[1]
    is_transposed = is_static and b.chance(0.25)
    divisors = [n for n in range(1, channels + 1) if channels % n == 0]
    groups = b.rng.choice([1, channels, b.rng.choice(divisors)]) if is_static else 1
    outputs = groups * b.rng.choice([1, 1, 2, 3, 9])
    windows = draw_windows(b, x.rank - 2, [*paddings, -1 if is_transposed else 1])
    extent_of = Window.spread if is_transposed else Window.count
    shape = [x.shape[0], outputs, *map(extent_of, windows, x.shape[2:])]
    first, second = (channels, outputs) if is_transposed else (outputs, channels)
    filters = [first, second // groups, *(w.size for w in windows)]
    if min(*shape[2:], *x.shape[2:]) < 1 or not b.fits(shape) or not b.fits(filters):
        return None
    if math.prod(filters) > 4096 * outputs:
        return None  # Sums of that many floats could round.

    def fixed(element, shape, draw=None):
        return b.leaf(element, shape, draw, dynamic=[False] * len(shape))

    def per_channel(element, draw=None):
        return fixed(element, b.rng.choice([[], [1], [outputs], [outputs]]), draw)

    sums_integers = not is_float(x.element) and b.chance(0.7)
    if sums_integers:
        x = b.cast(x, b.rng.choice([I8, U8, U8, b.integer()]))
        weights = fixed(b.rng.choice([I8, I8, U8, b.integer()]), filters)
    else:
        x = small_terms(b, x, x.element if is_float(x.element) else I8)
        element = b.rng.choice([F32, *FLOATS, *[I8] * is_float(x.element)])
        weights = fixed(element, filters, lambda: b.rng.randint(-4, 4))
    makers = {
        "bias": lambda: per_channel(b.rng.choice([F32, I32])),
        "source_scale": lambda: fixed(F32, [], lambda: b.rng.choice([0.5, 2])),
        "weights_scale": lambda: per_channel(F32, lambda: b.rng.choice([0.5, 2])),
        "weights_zero_point": lambda: per_channel(I8, lambda: b.rng.randint(0, 5)),
    }
    if not is_float(x.element):
        makers["source_zero_point"] = lambda: fixed(
            x.element, [], lambda: b.rng.randint(0, 1)
        )
    named = {name: make() for name, make in makers.items() if b.chance(0.3)}
    syntax = "convolution {}, {}" + " transposed" * is_transposed + f" groups {groups}"
    syntax += spell(windows, "stride", "dilation", "low", "high")
    element = b.rng.choice([I32 if sums_integers else F32, b.element()])
    dynamic = [x.dynamic[0], False, *x.dynamic[2:]]
    result = b.op(syntax, [x, weights], element, shape, dynamic, named=named)
    result.text = result.text.removesuffix(" trailing")
    return result
