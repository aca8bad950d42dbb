"""Each function spells out, on `x`, what one of our rewrites looks for.

Most also draw its near misses, where a rewrite would be wrong: a rounding, a
clamp or a narrowing that has to stay, a negative scale, a zero point on the
other side of a rounding.
"""

import math

from elements import (
    BF16,
    BOOL,
    F16,
    F32,
    FLOATS,
    I8,
    I16,
    I32,
    I64,
    INTEGERS,
    U8,
    is_float,
)
from ops import ROUNDINGS
from products import small_terms

NUMBERS = [0.0, -0.0, 1, 1, -1, 2, 0.5, -4, 0.125, 3, -0.3, 6, 1e30, math.inf, math.nan]
# A longer sum of rounded terms depends too much on their order.
MOST_INEXACT_TERMS = 20_000


def any_number(b, x):
    """A splat that broadcasts to `x`."""
    numbers = NUMBERS if is_float(x.element) else [0, 0, 1, 1, -1, 2, 6, -128, 255]
    return b.splat(x, b.rng.choice(numbers))


def as_float(b, x):
    return x if is_float(x.element) else b.cast(x, b.scale_element())


def splat_arithmetic(b, x):
    """Identities, and linears that may merge."""
    for _ in range(b.rng.randint(1, 3)):
        kind = b.rng.choice(["mul", "mul", "add", "add", "sub", "div", "max"])
        x = b.binary(kind, *b.shuffled([x, any_number(b, x)]))
    return x


def fast_arithmetic(b, x):
    """Linears that may merge or fuse, on numbers that none of that rounds."""
    start = x = small_terms(b, x, b.rng.choice([F32, F32, F16, I32]))
    for _ in range(b.rng.randint(1, 3)):
        kind = b.rng.choice(["linear", "mul", "add", "sub", "div"])
        number = b.rng.choice([2, -2, 0.5] if kind == "div" else [2, -3, 0.5, 1])
        if kind == "linear":
            x = b.eltwise(f"linear alpha {number:.1f} beta -1.5 fast", x)
        else:
            operands = [x, b.splat(x, number)]
            operands = operands if kind == "div" else b.shuffled(operands)
            x = b.binary(kind, *operands, fast=True)
        x.has_loose_zeros = is_float(x.element)
    x = b.without_negative_zeros(x)
    for tensor in b.added_after(start):
        tensor.follows_fast = True
    return x


def fast_among_others(b, x):
    """One `fast` op allows nothing to its neighbours, whose roundings stay."""
    x = as_float(b, x)
    start = b.tensors[-1]
    for fast in (False, True, False):
        number = b.splat(x, b.rng.choice([0.3, -7.3, 1.7]))
        x = b.binary(b.rng.choice(["mul", "add"]), x, number, fast)
    for tensor in b.added_after(start):
        tensor.follows_fast = True
    return x


def conversions(b, x):
    for _ in range(b.rng.randint(2, 3)):
        x = b.elementwise(b.rng.choice(["cast {}", "reorder {}"]), [x], b.element())
    return x


def compare_and_select(b, x):
    """Minimum, maximum, ReLU and its leaky forms."""
    bound = b.splat(x, 0) if b.chance() else any_number(b, x)
    kind = b.rng.choice(["lt", "le", "gt", "ge"])
    condition = b.elementwise(f"binary {kind} {{}}, {{}}", b.shuffled([x, bound]), BOOL)
    if b.chance(0.2):
        condition = b.binary("xor", condition, b.splat(condition, 1))
    if b.chance():
        slope = any_number(b, x) if b.chance() else b.partner(x, x.element)
        bound = b.binary("mul", x, slope)
    choices = b.shuffled([x, bound])
    return b.elementwise("select {}, {}, {}", [condition, *choices], x.element)


def clamp_for(b, x, element):
    """`x`, clamped to about the range of `element`."""
    slack = [0] * 6 + [1, -1, -20] + [0.5, -0.5] * is_float(x.element)
    bounds = [
        ("max", element.lowest - b.rng.choice(slack)),
        ("min", element.highest + b.rng.choice(slack)),
    ]
    for kind, bound in b.shuffled(bounds):
        if b.chance(0.9):
            x = b.binary(kind, x, b.splat(x, bound))
    return x


def saturating_cast(b, x):
    element = b.rng.choice([I8, U8, *INTEGERS, *FLOATS[1:] * is_float(x.element)])
    x = clamp_for(b, x, b.rng.choice([element, element, U8]))
    return b.cast(x, element)


def quantization(b, x):
    """A scale, and then a rounding, a zero point and a clamp in any order."""
    element = b.rng.choice([I8, U8, I16])
    x = as_float(b, x)
    scale = b.repeating(x.element, x.shape, lambda: b.rng.choice([0.5, 2, -1, 0.1]))
    x = b.binary(b.rng.choice(["mul", "div"]), x, scale)
    steps = [
        lambda x: b.eltwise(b.rng.choice(["round"] * 3 + ["round_away", "floor"]), x),
        lambda x: b.binary("add", x, b.splat(x, b.rng.choice([1, 3, -128]))),
        lambda x: clamp_for(b, x, element),
    ]
    for step in b.shuffled(steps):
        x = step(x)
    return b.cast(x, element)


def shift_and_narrow(b, x):
    """A shift that may become a linear, on values around the end of its range."""
    amount = b.rng.choice([1, 4, 8, 12, 15, 16, 17, 23, 24])
    if b.chance():
        x = b.cast(b.cast(x, b.rng.choice([I8, U8, I16])), I32)
    else:
        x = b.leaf(
            I32,
            x.shape,
            lambda: (
                b.rng.choice([-1, 1]) * 2 ** b.rng.randint(20, 26)
                + b.rng.randint(-4, 4) * 2 ** (amount - 1)
                + b.rng.randint(-1, 1)
            ),
        )
    rounding = b.rng.choice(ROUNDINGS)
    if b.chance(0.4):
        half = 2 ** (amount - 1) - b.chance(0.2)
        x, rounding = b.binary("add", x, b.splat(x, half)), "floor"
    if b.chance(0.15):
        return b.elementwise(f"shift left {{}} by {amount}", [x], I32)
    operands = [x, b.splat(x, amount)] if b.chance(0.3) else [x]
    by = "{}" if operands[1:] else amount
    x = b.elementwise(f"shift right {{}} by {by} rounding {rounding}", operands, I32)
    element = b.rng.choice([I8, U8, I16])
    if b.chance():
        return b.elementwise("reorder {}", [x], element)
    return b.cast(clamp_for(b, x, element) if b.chance(0.7) else x, element)


def fixed_point(b, x):
    """TOSA's rescale, in 64 bits."""
    narrow = b.cast(x, b.rng.choice([I32, I32, I32, I16, I64]))
    x = b.cast(narrow, I64)
    total = b.binary("mul", x, b.cast(b.repeating(I32, x.shape), I64))
    amount = b.rng.choice([1, 20, 31, 32, 33, 40, 62])
    total = b.binary("add", total, b.splat(x, 2 ** (amount - 1)))
    if b.chance():
        test = f"binary {b.rng.choice(['ge', 'ge', 'gt'])} {{}}, {{}}"
        sign = b.elementwise(test, [narrow, b.splat(narrow, 0)], BOOL)
        nudges = [sign, b.splat(x, 2**30), b.splat(x, -(2**30))]
        total = b.binary("add", total, b.elementwise("select {}, {}, {}", nudges, I64))
    x = b.elementwise(f"shift right {{}} by {amount}", [total], I64)
    return b.cast(x, I32) if b.chance(0.8) else x


def gelu(b, x, gate):
    half = b.binary("mul", x, b.splat(x, 0.5))
    return b.binary("mul", half, b.binary("add", gate, b.splat(x, 1)))


def activation(b, x):
    """A formula on moderate values, where its steps lose little."""
    x = b.leaf(F32, x.shape, lambda: b.rng.uniform(-5, 5))

    def times(y, number):
        return b.binary(
            "mul", y, b.splat(y, number * b.rng.choice([1] * 7 + [-1, 1.1]))
        )

    def one_plus_exp(y):
        return b.binary("add", b.splat(y, 1), b.eltwise("exp", y))

    def softplus():
        return b.eltwise("log", one_plus_exp(x))

    def cubic():
        cube = b.binary("mul", b.binary("mul", x, x), x)
        return b.binary("add", x, times(cube, 0.044715))

    formulas = [
        lambda: gelu(b, x, b.eltwise("erf", times(x, math.sqrt(0.5)))),
        lambda: gelu(b, x, b.eltwise("tanh", times(cubic(), math.sqrt(2 / math.pi)))),
        lambda: b.binary("mul", x, b.eltwise("logistic", times(x, 1.702))),
        lambda: b.binary("mul", x, b.eltwise("tanh", softplus())),
        lambda: b.binary("div", b.splat(x, 1), one_plus_exp(times(x, -1))),
        lambda: b.binary("div", x, one_plus_exp(times(x, -1))),
        lambda: b.binary("div", b.eltwise("exp", x), one_plus_exp(x)),
        softplus,
    ]
    return b.approximate(x, b.rng.choice(formulas)())


def normalization(b, x):
    """Softmax or RMS norm, whose sums have terms of one sign."""
    axes = b.some_axes(x.rank)
    if math.prod(x.shape[axis] for axis in axes) > MOST_INEXACT_TERMS:
        return None
    element = b.rng.choice([F32, F32, F16, BF16])
    x = b.cast(b.leaf(element, x.shape, lambda: b.rng.gauss(0, 2)), F32)
    if b.chance():
        terms = b.eltwise("exp", b.binary("sub", x, b.reduce("max", x, axes)))
        return b.approximate(x, b.binary("div", terms, b.reduce("sum", terms, axes)))
    total = b.reduce("sum", b.eltwise("square", x), axes)
    scale = b.eltwise("rsqrt", b.binary("add", total, b.splat(total, 1e-3)))
    return b.approximate(x, b.binary("mul", x, scale))


def quantization_by_rows(b, x):
    x = as_float(b, x)
    largest = b.reduce("max", b.eltwise("abs", x), b.some_axes(x.rank))
    scale = b.binary("div", largest, b.splat(largest, 127))
    return b.elementwise("reorder {}", [b.binary("div", x, scale)], I8)
