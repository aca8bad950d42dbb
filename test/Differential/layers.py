"""Inner products as exporters write them, with the work before and after them.

Each function takes only the rows of `x`. Float sums are exact in any order.
"""

from builder import divisors
from elements import BF16, F16, F32, I4, I8, I32, U4, U8, is_float
from views import reshape_to, transposed

MOST_DEPTH = 128


def matrix_extents(b, x):
    """The rows, the depth and the columns."""
    rows = x.shape[0] if x.rank else 1
    return min(rows, b.most_extent), min(b.extent(), MOST_DEPTH), b.extent()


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


def dequantize(b, shape, element, scales):
    """`(cast(q) - zero_point) * scale`, perhaps in groups along the last axis."""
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
        # In the stored type, the difference wraps.
        working = b.rng.choice([element, element, I32, stored])
        zero_point = parameter(stored, lambda: b.rng.randint(0, 9))
        x = b.binary("sub", b.cast(x, working), b.cast(zero_point, working))
    x = b.cast(x, element)
    if b.chance(0.85):
        x = b.binary("mul", x, parameter(element, lambda: b.rng.choice(scales)))
    return reshape_to(b, x, whole) if shape != whole else x


def dequantized_product(b, x):
    """In a narrow float the dequantized weights round, and that has to stay."""
    rows, depth, columns = matrix_extents(b, x)
    element = b.rng.choice([F32, F32, F16, BF16])
    weights = dequantize(b, [columns, depth], element, [1, -1, 0.5, 63 / 64, -61 / 64])
    if b.chance(0.3):
        source = dequantize(b, [rows, depth], element, [1, -1])
        if depth * 255 * 255 * 64 > 2**24:
            weights = dequantize(b, [columns, depth], element, [1, -1])
    else:
        source = small_matrix(b, element, [rows, depth])
    result = multiply(b, source, weights, b.rng.choice([element, F32]))
    # A negative scale after the sum may turn its zero into -0.
    result.has_loose_zeros = True
    return b.binary("add", result, b.splat(result, 0))


def quantized_layer(b, x):
    """An int8 product, and then a scale, a sum post-op and an output scale."""
    rows, depth, columns = matrix_extents(b, x)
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


def shared_source(b, x):
    """Products that may merge, as a transformer's queries, keys and values do."""
    rows, depth, columns = matrix_extents(b, x)
    element, total = b.rng.choice([(F32, F32), (BF16, F32), (I8, I32)])
    source = small_matrix(b, element, [rows, depth])
    has_bias = b.chance()
    results = []
    for _ in range(b.rng.randint(2, 3)):
        shape = [b.rng.choice([columns, b.extent()]), depth]
        weights = b.bound(element, shape, lambda: b.rng.randint(-7, 7))
        result = multiply(b, source, weights, total)
        if has_bias:
            result = b.binary("add", result, b.bound(total, shape[:1]))
        results.append(b.eltwise("relu", result) if b.chance(0.2) else result)
    return results[-1]
