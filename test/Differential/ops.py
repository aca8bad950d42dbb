"""Each function adds a random elementwise op on the tensor `x`, or gives None.

Results must match bit for bit, so a float sum is given terms that add exactly
in any order, and nothing uses the result of an approximation.
"""

from dataclasses import replace

from elements import BOOL, FLOATS, I8, I32, INTEGERS, is_float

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
    "relu alpha -1.5",
    "linear alpha 0.5 beta -0.25",
    "linear alpha -3.0 beta -0.0",
    "linear alpha 0.1 beta 7.3",
    "linear alpha 1.0 beta 128.0",
    "linear alpha 0.0 beta 1.5",
    "clip alpha -2.5 beta 6.0",
    "clip alpha -128.0 beta 127.0",
    "clip_v2 alpha 0.0 beta inf",
    "clip_v2 alpha -inf beta -0.0",
    "hardsigmoid alpha 0.2 beta 0.5",
    "hardsigmoid alpha -0.25 beta 0.0",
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
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "asinh",
    "acosh",
    "atanh",
    "log10",
    "erfc",
    "cbrt",
    "elu alpha 0.5",
    "elu alpha -2.0",
    "swish alpha 1.0",
    "swish alpha -1.5",
    "soft_relu alpha 1.0",
    "soft_relu alpha -1.0",
    "hardswish alpha 0.25 beta 0.5",
    "pow alpha 1.0 beta -0.75",
    # These exponents have expansions of their own.
    *(f"pow alpha -2.0 beta {beta}" for beta in (0.0, 1.0, 2.0, 3.0, -1.0, 0.5, -0.5)),
]
ARITHMETIC = ["add", "add", "sub", "mul", "mul", "div", "rem", "min", "max", "prelu"]
ROUNDINGS = ["floor", "half_up", "half_away", "half_even"]


def eltwise(b, x):
    algorithms = EXACT if is_float(x.element) else [*EXACT, "leading_zeros"]
    return b.eltwise(b.rng.choice(algorithms), x)


def approximation(b, x):
    if not is_float(x.element) and b.chance(0.7):
        return None
    if is_float(x.element) and b.chance(0.15):
        result = b.binary(b.rng.choice(["pow", "atan2"]), x, b.partner(x, x.element))
    else:
        result = b.eltwise(b.rng.choice(APPROXIMATE), x)
    result.approximate = True
    return result


def binary(b, x):
    bitwise = [] if is_float(x.element) else ["and", "or", "xor"]
    operands = b.shuffled([x, b.larger_partner(x, x.element)])
    return b.binary(b.rng.choice(ARITHMETIC + bitwise), *operands)


def fma(b, x):
    if not is_float(x.element):
        return None
    operands = b.shuffled([x, b.partner(x, x.element), b.partner(x, x.element)])
    return b.elementwise("fma {}, {}, {}", operands, x.element)


def comparison(b, x):
    kind = b.rng.choice(["eq", "ne", "lt", "le", "gt", "ge"])
    operands = b.shuffled([x, b.larger_partner(x, x.element)])
    return b.elementwise(f"binary {kind} {{}}, {{}}", operands, BOOL)


def select(b, x):
    condition = comparison(b, x) if b.chance() else b.larger_partner(x, BOOL)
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
        operands, amount = [x, b.larger_partner(x, b.integer())], "{}"
    syntax = f"shift {kind} {{}} by {amount} rounding {rounding}"
    return b.elementwise(syntax, operands, x.element)


def fixed_point_multiply(b, x):
    if x.element != I32:
        return None
    amounts = b.partner(x, b.rng.choice([I8, I32]), lambda: b.rng.randint(-2, 65))
    rounding = b.rng.choice(["single", "double", "twice"])
    syntax = f"fixed_point_multiply {{}} by {{}} shift {{}} rounding {rounding}"
    return b.elementwise(syntax, [x, b.larger_partner(x, I32), amounts], I32)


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
    syntax = "reorder {}" + " saturate" * b.chance(0.2)
    if b.chance(0.2):
        named["previous"] = b.leaf(b.element(), x.shape)
        syntax += f" beta {b.rng.choice([1.0, 0.3, -2.0])}"
    return b.elementwise(syntax, [x], b.element(), named=named)


def cast(b, x):
    return b.cast(x, b.element())


def bitcast(b, x):
    if is_float(x.element):
        # The payload of a NaN may vary, so it must not show.
        is_number = b.elementwise("binary eq {}, {}", [x, x], BOOL)
        choices = [is_number, x, b.splat(x, 1)]
        x = b.elementwise("select {}, {}, {}", choices, x.element)
    alike = [other for other in FLOATS + INTEGERS if other.width == x.element.width]
    return b.elementwise("bitcast {}", [x], b.rng.choice(alike))


def chain(b, x):
    """A few ops that are fused already."""
    start = b.tensors[-1]
    for _ in range(b.rng.randint(1, 3)):
        x = b.rng.choice([eltwise, binary, shift, requantize, cast])(b, x)
    body = [tensor for tensor in b.added_after(start) if tensor.is_computed]
    b.tensors = [tensor for tensor in b.tensors if tensor not in body]
    lines = [
        f"@ = postfuse.chain -> {x.type} {{",
        *(f"  {tensor.text.replace('@', tensor.name)}" for tensor in body),
        f"  postfuse.yield {x.name} : {x.type}",
        "}",
    ]
    operands = [y for tensor in body for y in tensor.operands if y not in body]
    return b.add(replace(x, text="\n".join(lines), operands=operands))
