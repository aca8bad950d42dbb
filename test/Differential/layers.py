"""Inner products as exporters write them, with the work before and after them.

Each function starts from new leaves. Float sums are exact in any order.
"""

import math

from builder import divisors
from elements import BF16, F16, F32, FLOATS, I4, I8, I32, U4, U8, is_float
from views import reshape_to, transposed

# The reference takes about a tenth of a second for these.
MOST_PRODUCTS = 10**8


def matrix_extents(b):
    """The rows, the depth and the columns."""
    while True:
        rows, depth, columns = extents = [b.extent() for _ in range(3)]
        largest = max(rows * depth, columns * depth, rows * columns)
        if (
            b.size.least_elements <= largest <= b.size.most_elements
            and depth <= b.size.most_depth
            and math.prod(extents) <= MOST_PRODUCTS
        ):
            return extents


def small_matrix(b, element, shape):
    return b.leaf(element, shape, lambda: b.rng.randint(0, 7))


def multiply(b, source, weights, element):
    """The product with `weights`, which are [N, K] and may be turned first."""
    shape = [source.shape[0], weights.shape[0]]
    dynamic = [source.dynamic[0], weights.dynamic[0]]
    letters = "nk"
    if b.chance(0.3):
        weights, letters = transposed(b, weights, [1, 0]), "kn"
    syntax = f'inner_product {{}}, {{}} axes "mk,{letters}->mn"'
    return b.op(syntax, [source, weights], element, shape, dynamic)


def dequantize(b, shape, element, scales, may_wrap):
    """`(cast(q) - zero_point) * scale`, perhaps in groups along the last axis.

    The difference is at most 15, or 255 if it `may_wrap` in the stored type.
    """
    whole = shape
    if b.chance():
        group = b.rng.choice(divisors(shape[-1]))
        shape = [shape[0], shape[-1] // group, group]
    stored = b.rng.choice([I8, U8, I4, U4])

    def static_leaf(element, own, draw):
        return b.leaf(element, own, draw, dynamic=[False] * len(own))

    def parameter(element, draw):
        own = [b.rng.choice([1, extent]) for extent in shape[:-1]]
        return static_leaf(element, [*own, 1], draw)

    x = static_leaf(stored, shape, lambda: b.rng.randint(0, 15))
    if b.chance(0.6):
        working = b.rng.choice([element, element, I32] + [stored] * may_wrap)
        zero_point = parameter(stored, lambda: b.rng.randint(0, 9))
        x = b.binary("sub", b.cast(x, working), b.cast(zero_point, working))
    x = b.cast(x, element)
    if b.chance(0.85):
        x = b.binary("mul", x, parameter(element, lambda: b.rng.choice(scales)))
    return reshape_to(b, x, whole) if shape != whole else x


def plain_layer(b, _):
    """A product of factors of one type, as matrix units take them."""
    rows, depth, columns = matrix_extents(b)
    element = b.rng.choice([F32, F16, BF16, *FLOATS, I8, U8])
    make_weights = b.rng.choice([b.bound, b.leaf])
    weights = make_weights(element, [columns, depth], lambda: b.rng.randint(-7, 7))
    source = small_matrix(b, element, [rows, depth])
    return multiply(b, source, weights, F32 if is_float(element) else I32)


def dequantized_product(b, _):
    """In a narrow float the dequantized weights round, and that has to stay."""
    rows, depth, columns = matrix_extents(b)
    element = b.rng.choice([F32, F32, F16, BF16])
    sign = b.rng.choice([1, -1])

    # A sum has to fit in 24 bits, counted in the least step of a scale.
    def is_exact(term, steps=1):
        return depth * term * steps <= 2**24

    may_wrap = is_exact(255 * 255)
    difference = 255 if may_wrap else 15
    if b.chance(0.3):
        source = dequantize(b, [rows, depth], element, [1, sign], may_wrap)
        term = difference * difference
    else:
        source = small_matrix(b, element, [rows, depth])
        term = 7 * difference
    scales = [1, sign] + [0.5] * is_exact(term, 2)
    scales += [63 / 64, sign * 61 / 64] * is_exact(term, 64)
    weights = dequantize(b, [columns, depth], element, scales, may_wrap)
    result = multiply(b, source, weights, b.rng.choice([element, F32]))
    # A negative scale may move behind the sum, and turn its zero into -0.
    return b.without_negative_zeros(result) if sign < 0 else result


def quantized_layer(b, _):
    """An int8 product, and then a scale, a sum post-op and an output scale."""
    rows, depth, columns = matrix_extents(b)
    operands = []
    for shape in [rows, depth], [columns, depth]:
        operand = b.leaf(b.rng.choice([I8, U8]), shape)
        if b.chance(0.4):
            zero_point = b.cast(b.repeating(operand.element, shape), I32)
            operand = b.binary("sub", b.cast(operand, I32), zero_point)
        operands.append(operand)
    x = b.cast(multiply(b, *operands, I32), F32)

    def scale():
        return b.rng.choice([1 / 256, -1 / 256, 0.003, 0.5])

    x = b.binary("mul", x, b.repeating(F32, x.shape, scale))
    output = b.rng.choice([I8, U8, F32, BF16])
    syntax = f"sum {{}}, {{}} scale {b.rng.choice([1.0, -0.5])}"
    x = b.op(syntax, [x, b.leaf(output, x.shape)], F32, x.shape, x.dynamic)
    if b.chance():
        x = b.eltwise("relu", x)
    named = {"output_scale": b.parameter(F32, x.shape, lambda: b.rng.choice([2, -3]))}
    if not is_float(output):
        named["output_zero_point"] = b.parameter(I32, (), lambda: b.rng.randint(-3, 3))
    return b.elementwise("reorder {}", [x], output, named=named)


def shared_source(b, _):
    """Products that may merge, as a transformer's queries, keys and values do."""
    rows, depth, columns = matrix_extents(b)
    element, total = b.rng.choice([(F32, F32), (BF16, F32), (I8, I32)])
    source = small_matrix(b, element, [rows, depth])
    has_bias = b.chance()
    results = []
    for _ in range(b.rng.randint(2, 3)):
        shape = [b.rng.choice([columns, min(b.extent(), 2 * columns)]), depth]
        weights = b.bound(element, shape, lambda: b.rng.randint(-7, 7))
        result = multiply(b, source, weights, total)
        if has_bias:
            result = b.binary("add", result, b.bound(total, shape[:1]))
        results.append(b.eltwise("relu", result) if b.chance(0.2) else result)
    return results[-1]
