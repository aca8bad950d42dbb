"""Each function adds a random valid op on the tensor `x`, or gives None.

Results must match bit for bit, so a float sum is given terms that add exactly
in any order, and nothing uses the result of an approximation.
"""

import math
import random

from builder import MOST_ELEMENTS, Builder, divisors
from elements import (
    BF16,
    BOOL,
    F16,
    F32,
    FLOATS,
    I4,
    I8,
    I32,
    INTEGERS,
    U4,
    U8,
    is_float,
)

EXACT = [
    "relu",
    "abs",
    "negate",
    "square",
    "sqrt",
    "reciprocal",
    "round",
    "round_away",
    "floor",
    "ceil",
    "trunc",
    "relu alpha 0.25",
    "linear alpha 0.5 beta -0.25",
    "linear alpha -3.0 beta -0.0",
    "linear alpha 0.1 beta 7.3",
    "linear alpha 1.0 beta 128.0",
    "clip alpha -2.5 beta 6.0",
    "clip_v2 alpha 0.0 beta inf",
    "hardsigmoid alpha 0.2 beta 0.5",
]
APPROXIMATE = [
    "exp",
    "exp2",
    "expm1",
    "log",
    "log2",
    "log1p",
    "tanh",
    "logistic",
    "mish",
    "gelu_erf",
    "gelu_tanh",
    "erf",
    "rsqrt",
    "sin",
    "cos",
    "elu alpha 0.5",
    "swish alpha 1.0",
    "swish alpha -1.5",
    "soft_relu alpha 1.0",
    "soft_relu alpha -1.0",
    "hardswish alpha 0.25 beta 0.5",
    "pow alpha 2.0 beta 3.0",
    "pow alpha 1.0 beta -0.75",
]
ARITHMETIC = ["add", "add", "sub", "mul", "mul", "div", "min", "max", "prelu"]
ROUNDINGS = ["floor", "half_up", "half_away", "half_even"]


def eltwise_syntax(algorithm):
    name, _, coefficients = algorithm.partition(" ")
    return f"eltwise {name} {{}} {coefficients}".rstrip()


def eltwise(b, x):
    algorithms = EXACT if is_float(x.element) else [*EXACT, "leading_zeros"]
    return b.elementwise(eltwise_syntax(b.rng.choice(algorithms)), [x], x.element)


def approximation(b, x):
    if x.element not in (F32, F16, BF16):
        return None
    if b.chance(0.1):
        result = b.elementwise(
            "binary pow {}, {}", [x, b.partner(x, x.element)], x.element
        )
    else:
        syntax = eltwise_syntax(b.rng.choice(APPROXIMATE))
        result = b.elementwise(syntax, [x], x.element)
    result.approximate = True
    return result


def binary(b, x):
    bitwise = [] if is_float(x.element) else ["and", "or", "xor", "rem"]
    operands = b.shuffled([x, b.partner(x, x.element)])
    kind = b.rng.choice(ARITHMETIC + bitwise)
    return b.elementwise(f"binary {kind} {{}}, {{}}", operands, x.element)


def comparison(b, x):
    kind = b.rng.choice(["eq", "ne", "lt", "le", "gt", "ge"])
    operands = b.shuffled([x, b.partner(x, x.element)])
    return b.elementwise(f"binary {kind} {{}}, {{}}", operands, BOOL)


def select(b, x):
    condition = comparison(b, x) if b.chance() else b.partner(x, BOOL)
    choices = b.shuffled([x, b.partner(x, x.element)])
    return b.elementwise("select {}, {}, {}", [condition, *choices], x.element)


def accumulate(b, x):
    floats = is_float(x.element)
    previous = b.leaf(b.element() if floats else b.integer(), x.shape)
    scale = b.rng.choice([1.0, 0.3, -2.0]) if floats else 1.0
    syntax = f"sum {{}}, {{}} scale {scale} zero_point {b.rng.choice([0, 3, -128])}"
    return b.op(syntax, [x, previous], x.element, x.shape, x.dynamic)


def shift(b, x):
    if is_float(x.element):
        amount = b.rng.choice([0, 1, 7, 15, 126])
        syntax = f"shift {b.rng.choice(['left', 'right'])} {{}} by {amount}"
        return b.elementwise(syntax, [x], x.element)
    kind = b.rng.choice(["left", "right", "right", "logical_right"])
    rounding = "floor" if kind == "left" else b.rng.choice(ROUNDINGS)
    operands, amount = [x], b.rng.randrange(x.element.width)
    if b.chance(0.4):
        operands, amount = [x, b.partner(x, b.integer())], "{}"
    syntax = f"shift {kind} {{}} by {amount} rounding {rounding}"
    return b.elementwise(syntax, operands, x.element)


def fixed_point_multiply(b, x):
    if x.element != I32:
        return None
    amounts = b.partner(x, b.rng.choice([I8, I32]), lambda: b.rng.randint(-2, 65))
    rounding = b.rng.choice(["single", "double", "twice"])
    syntax = f"fixed_point_multiply {{}} by {{}} shift {{}} rounding {rounding}"
    return b.elementwise(syntax, [x, b.partner(x, I32), amounts], I32)


def reorder(b, x):
    syntax = "reorder {} saturate" if b.chance(0.3) else "reorder {}"
    return b.elementwise(syntax, [x], b.element())


def requantize(b, x):
    named = {}
    for side in ("input", "output"):
        if b.chance(0.4):
            named[f"{side}_scale"] = b.parameter(b.scale_element(), x.shape)
        if b.chance(0.4):
            named[f"{side}_zero_point"] = b.parameter(b.integer(), x.shape)
    syntax = "reorder {}"
    if b.chance(0.2):
        named["previous"] = b.leaf(b.element(), x.shape)
        syntax += f" beta {b.rng.choice([1.0, 0.3])}"
    return b.elementwise(syntax, [x], b.element(), named=named)


def cast(b, x):
    return b.elementwise("cast {}", [x], b.element())


def bitcast(b, x):
    if is_float(x.element):
        return None  # It would show the payload of a NaN, which may vary.
    alike = [other for other in FLOATS + INTEGERS if other.width == x.element.width]
    return b.elementwise("bitcast {}", [x], b.rng.choice(alike))


def shuffle(b, x):
    if not x.rank:
        return None
    axis = b.rng.randrange(x.rank)
    groups = b.rng.choice(divisors(x.shape[axis])[1:-1] or [1])
    syntax = f"shuffle {{}} axis {axis} groups {groups}" + " inverse" * b.chance()
    return b.elementwise(syntax, [x], x.element)


def transpose(b, x):
    order = b.shuffled(range(x.rank))
    shape, dynamic = ([items[axis] for axis in order] for items in (x.shape, x.dynamic))
    return b.op(f"transpose {{}} {order}", [x], x.element, shape, dynamic)


def resize(b, syntax, operands, axes):
    """Adds an op that changes the shape of its first operand.

    Each of `axes` is an extent, and the axis of that operand from which it is
    computed if that is dynamic, or None.
    """
    x = operands[0]
    extents = {}
    for axis, (extent, source) in enumerate(axes):
        if source is not None and x.dynamic[source]:
            name = f"@_{axis}"
            extents[axis] = (
                f"{name}_axis = arith.constant {source} : index\n"
                f"{name}_old = tensor.dim {x.name}, {name}_axis : {x.type}\n"
                f"{name}_more = arith.constant {extent - x.shape[source]} : index\n"
                f"{name} = arith.addi {name}_old, {name}_more : index"
            )
    shape = [extent for extent, _ in axes]
    dynamic = [axis in extents for axis in range(len(axes))]
    return b.op(syntax, operands, x.element, shape, dynamic, extents=extents)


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
    if math.prod(extent for extent, _ in axes) > MOST_ELEMENTS:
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


def small_terms(b, x, element):
    """`x` as whole numbers from -8 to 7, in `element`."""
    return b.elementwise("cast {}", [b.elementwise("reorder {}", [x], I4)], element)


def reduce(b, x):
    kind = b.rng.choice(["sum", "sum", "product", "min", "max"])
    if is_float(x.element) and kind == "sum":
        x = small_terms(b, x, x.element)
    elif is_float(x.element) and kind == "product":
        x = b.leaf(x.element, x.shape, lambda: b.rng.choice([-1, 1] * 8 + [2, 0.5]))
    axes = b.some_axes(x.rank)
    shape = [1 if axis in axes else extent for extent, axis in own_axes(x)]
    dynamic = [axis not in axes and x.dynamic[axis] for axis in range(x.rank)]
    return b.op(f"reduce {kind} {{}} axes {axes}", [x], x.element, shape, dynamic)


def product_parameters(b, source, weights):
    """Scales and zero points that keep each float term a small multiple of 1/4."""
    named = {}
    for side, operand in (("source", source), ("weights", weights)):
        if b.chance(0.25):
            named[f"{side}_scale"] = b.parameter(
                b.scale_element(), operand.shape, lambda: b.rng.choice([0.5, 1, 2])
            )
        if b.chance(0.25):
            named[f"{side}_zero_point"] = b.parameter(
                b.rng.choice([I32, I8, U8, U4]),
                operand.shape,
                lambda: b.rng.randint(0, 5),
            )
    return named


def inner_product(b, x):
    """Each axis of `x` is summed, kept, or a batch axis of both operands."""
    source_letters = "abcdefghijkl"[: x.rank]
    roles = {letter: b.rng.choice("sskkb") for letter in source_letters}
    extents = dict(zip(source_letters, x.shape, strict=True))
    columns = {letter: b.extent() for letter in b.rng.choice(["", "n", "n", "n", "np"])}
    in_weights = {
        letter: 1 if role == "b" and b.chance(0.3) else extents[letter]
        for letter, role in roles.items()
        if role != "k"
    } | columns
    in_result = {
        letter: extents[letter] for letter, role in roles.items() if role != "s"
    } | columns
    if (
        max(math.prod(in_weights.values()), math.prod(in_result.values()))
        > MOST_ELEMENTS
    ):
        return None
    weights_letters = b.shuffled(in_weights)
    result_letters = b.shuffled(in_result) if b.chance(0.3) else list(in_result)
    weights_shape = [in_weights[letter] for letter in weights_letters]

    exact = not is_float(x.element) and b.chance(0.6)
    if exact:
        if b.chance(0.7):
            x = b.elementwise("cast {}", [x], b.rng.choice([I8, U8]))
        weights = b.leaf(b.rng.choice([I8, I8, U8, b.integer()]), weights_shape)
    else:
        x = small_terms(b, x, x.element if is_float(x.element) else I8)
        element = b.rng.choice([x.element, x.element, I8, I4, *FLOATS])
        weights = b.leaf(element, weights_shape, lambda: b.rng.randint(-4, 4))
    named = product_parameters(b, x, weights)
    if exact:
        named = {key: value for key, value in named.items() if "scale" not in key}

    shape = [in_result[letter] for letter in result_letters]
    hidden = dict(zip(weights_letters, weights.dynamic, strict=True))
    hidden |= dict(zip(source_letters, x.dynamic, strict=True))
    if b.chance():
        named["bias"] = b.repeating(b.rng.choice([F32, I32, b.element()]), shape)
    letters = f"{source_letters},{''.join(weights_letters)}->{''.join(result_letters)}"
    return b.op(
        f'inner_product {{}}, {{}} axes "{letters}"',
        [x, weights],
        b.rng.choice([I32 if exact else F32, b.element()]),
        shape,
        [hidden[letter] for letter in result_letters],
        named=named,
    )


def append_compensations(b, x):
    if not x.rank or any(x.dynamic):
        return None
    axes = b.some_axes(x.rank)
    keywords = [word for word in ("rnn", "s8s8", "zero_point") if b.chance()]
    tag, padding = b.tag(x.rank)
    padded = [
        math.ceil(extent / padding[axis]) * padding[axis]
        for extent, axis in own_axes(x)
    ]
    sums = math.prod(extent for axis, extent in enumerate(padded) if axis not in axes)
    size = 4 * (math.ceil(math.prod(padded) / 4) + len(keywords) * sums)
    if size > 4 * MOST_ELEMENTS:
        return None
    scale = b.parameter(F32, x.shape)
    syntax = (
        f"quantize_weights {{}} scale({scale.name} : {scale.type}) axes {axes} "
        f'{" ".join(keywords)} appended "{tag}"'
    )
    result = b.op(syntax, [x], I8, [size], [False], plain=True)
    result.operands.append(scale)
    return result


# Each op, and how often it is tried.
OPS = {
    eltwise: 6,
    approximation: 3,
    binary: 8,
    comparison: 1,
    select: 2,
    accumulate: 2,
    shift: 5,
    fixed_point_multiply: 4,
    reorder: 4,
    requantize: 4,
    cast: 2,
    bitcast: 1,
    shuffle: 4,
    transpose: 3,
    reshape: 3,
    broadcast: 2,
    pad: 2,
    take_slice: 2,
    reduce: 3,
    inner_product: 9,
    append_compensations: 1,
}
MOST_RANK = 8


def generate(seed):
    """The tensors of a graph, in order, and those that it returns."""
    b = Builder(random.Random(seed))
    usable = [b.leaf(b.element(), b.shape())]
    made = []
    count = b.rng.randint(2, 10)
    while len(made) < count:
        x = usable[-1] if b.chance(0.8) else b.rng.choice(usable)
        (op,) = b.rng.choices(list(OPS), list(OPS.values()))
        result = op(b, x)
        if result:
            made.append(result)
            is_small = result.count <= MOST_ELEMENTS and result.rank <= MOST_RANK
            if is_small and not result.approximate:
                usable.append(result)
    used = {operand for tensor in b.tensors for operand in tensor.operands}
    return b.tensors, [x for x in made if x not in used or b.chance(0.15)]
