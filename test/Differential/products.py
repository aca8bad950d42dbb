"""Each function adds a random op that sums elements of `x`, or gives None."""

import math

from elements import F32, FLOATS, I4, I8, I32, U4, U8, is_float
from graph import Tensor
from views import own_axes


def small_terms(b, x, element):
    """`x` as whole numbers from -8 to 7, in `element`."""
    return b.cast(b.elementwise("reorder {}", [x], I4), element)


def reduce(b, x):
    kind = b.rng.choice(["sum", "sum", "product", "min", "max"])
    if is_float(x.element) and kind == "sum":
        x = small_terms(b, x, x.element)
    elif is_float(x.element) and kind == "product":
        # No partial product may overflow, so few factors change the magnitude.
        factors = [-1, 1] * (8 + x.count // 32) + [2, 0.5]
        x = b.leaf(x.element, x.shape, lambda: b.rng.choice(factors))
    return b.reduce(kind, x, b.some_axes(x.rank))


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
    if not b.fits(in_weights.values()) or not b.fits(in_result.values()):
        return None
    weights_letters = b.shuffled(in_weights)
    result_letters = b.shuffled(in_result) if b.chance(0.3) else list(in_result)
    weights_shape = [in_weights[letter] for letter in weights_letters]

    exact = not is_float(x.element) and b.chance(0.6)
    if exact:
        if b.chance(0.7):
            x = b.cast(x, b.rng.choice([I8, U8]))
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


def quantize_weights(b, x):
    axes = b.some_axes(x.rank)
    keywords = [word for word in ("rnn", "s8s8", "zero_point") if b.chance()]
    scales = [b.parameter(F32, x.shape)] if b.chance(0.8) else []
    syntax = " ".join(
        [
            "quantize_weights {}",
            *(f"scale({scale.name} : {scale.type})" for scale in scales),
            f"axes {axes}",
            *keywords,
        ]
    )
    finish = appended_bytes if x.rank and b.chance() else one_of_the_results
    if result := finish(b, x, syntax, axes, keywords):
        result.operands += scales
    return result


def one_of_the_results(b, x, syntax, axes, keywords):
    kept = [axis for axis in range(x.rank) if axis not in axes]
    shape, dynamic = ([items[axis] for axis in kept] for items in (x.shape, x.dynamic))
    results = [Tensor(I8, x.shape, x.dynamic, b.layout(x.shape))] + [
        Tensor(F32 if word == "rnn" else I32, tuple(shape), tuple(dynamic))
        for word in keywords
    ]
    chosen = b.rng.choice(results)
    names = ("@" if y is chosen else f"@_{index}" for index, y in enumerate(results))
    chosen.text = (
        f"{', '.join(names)} = postfuse.{syntax.format(x.name)} "
        f": {x.type} -> {', '.join(y.type for y in results)}"
    )
    chosen.operands = [x]
    return b.add(chosen)


def appended_bytes(b, x, syntax, axes, keywords):
    tag, padding = b.tag(x.rank)
    padded = [
        math.ceil(extent / padding[axis]) * padding[axis]
        for extent, axis in own_axes(x)
    ]
    sums = math.prod(extent for axis, extent in enumerate(padded) if axis not in axes)
    words = math.ceil(math.prod(padded) / 4) + len(keywords) * sums
    if not b.fits([words]):
        return None
    syntax += f' appended "{tag}"'
    return b.op(syntax, [x], I8, [4 * words], [any(x.dynamic)], plain=True)
