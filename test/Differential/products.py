"""Each function adds a random op that sums elements of `x`, or gives None."""

import math

from builder import MOST_VALUES, padded
from elements import BOOL, F32, FLOATS, I4, I8, I32, U4, U8, is_float
from graph import MOST_RANK, Tensor

# A float term is at most (8 + 5) * 2 * (4 + 5) * 2, in quarters.
MOST_FLOAT_TERMS = 2**24 // (26 * 18 * 4)


def small_terms(b, x, element):
    """`x` as whole numbers from -8 to 7, in `element`."""
    return b.cast(b.elementwise("reorder {}", [x], I4), element)


def terms_or_not_finite(b, x):
    """Small terms, but NaN and infinities stay: no order changes what they give."""
    bounded = [b.eltwise("abs", x), b.splat(x, x.element.highest)]
    is_finite = b.elementwise("binary le {}, {}", bounded, BOOL)
    choices = [is_finite, small_terms(b, x, x.element), x]
    return b.elementwise("select {}, {}, {}", choices, x.element)


def exact_terms(b, x, kind):
    """Something like `x`, whose reduction by `kind` is the same in any order."""
    if is_float(x.element) and kind == "sum":
        x = terms_or_not_finite(b, x) if b.chance(0.2) else small_terms(b, x, x.element)
    elif is_float(x.element) and kind == "product":
        # No partial product may overflow, so few factors change the magnitude.
        factors = [-1, 1] * (8 + x.count // 32) + [2, 0.5] * (x.count <= MOST_VALUES)
        x = b.leaf(x.element, x.shape, lambda: b.rng.choice(factors))
    return x


def reduce(b, x):
    kind = b.rng.choice(["sum", "sum", "product", "min", "max"])
    return b.reduce(kind, exact_terms(b, x, kind), b.some_axes(x.rank))


def zero_points(b, factors):
    elements = [I32, I8, U8, U4]
    if any(is_float(factor.element) for factor in factors.values()):
        elements += [F32, b.scale_element()]
    return {
        f"{side}_zero_point": b.parameter(
            b.rng.choice(elements), factor.shape, lambda: b.rng.randint(0, 5)
        )
        for side, factor in factors.items()
        if b.chance(0.25)
    }


def scales(b, shapes, draw=None):
    return {
        f"{side}_scale": b.parameter(b.scale_element(), shape, draw)
        for side, shape in shapes.items()
        if b.chance(0.25)
    }


def product_axes(b, x, is_default):
    """The extents of the source, the weights and the result, by letter.

    Each axis of `x` is summed, kept, or a batch axis of both operands.
    """
    source = dict(zip("abcdefghijkl", x.shape, strict=False))
    if is_default:
        summed = {letter: source[letter] for letter in source if letter != "a"}
        columns = {"n": b.extent()}
        return source, columns | summed, {"a": source["a"]} | columns
    roles = {letter: b.rng.choice("sskkb") for letter in source}
    columns = {letter: b.extent() for letter in b.rng.choice(["", "n", "n", "n", "np"])}
    weights = {
        letter: 1 if role == "b" and b.chance(0.3) else source[letter]
        for letter, role in roles.items()
        if role != "k"
    } | columns
    result = {letter: source[letter] for letter in source if roles[letter] != "s"}
    result |= columns
    if b.chance(0.3):
        result = dict(b.shuffled(result.items()))
    return source, dict(b.shuffled(weights.items())), result


def integer_factors(b, x, weights_shape, shapes_of_sums):
    """Any integers, and any scales that are the same for a whole sum."""
    if b.chance(0.7):
        x = b.cast(x, b.rng.choice([I8, U8]))
    weights = b.leaf(b.rng.choice([I8, I8, U8, b.integer()]), weights_shape)
    named = zero_points(b, {"source": x, "weights": weights})
    return x, weights, named | scales(b, shapes_of_sums)


def small_factors(b, x, weights_shape, sign):
    """Factors whose products are small multiples of 1/4, or are not finite."""
    is_finite = not is_float(x.element) or b.chance(0.8)
    if is_finite:
        x = small_terms(b, x, x.element if is_float(x.element) else I8)
    else:
        x = terms_or_not_finite(b, x)
    element = b.rng.choice([x.element, x.element, I8, I4, *FLOATS])
    weights = b.leaf(element, weights_shape, lambda: b.rng.randint(-4, 4))
    if not is_finite:
        return x, weights, {}  # A parameter that moves may turn infinity to NaN.
    shapes = {"source": x.shape, "weights": weights.shape}
    named = scales(b, shapes, lambda: b.rng.choice([0.5, sign, 2 * sign]))
    return x, weights, named | zero_points(b, {"source": x, "weights": weights})


def inner_product(b, x):
    is_default = x.rank >= 2 and b.chance(0.15)
    in_source, in_weights, in_result = product_axes(b, x, is_default)
    if not b.fits(in_weights.values()) or not b.fits(in_result.values()):
        return None
    weights_shape, shape = list(in_weights.values()), list(in_result.values())
    depth = math.prod(in_source[axis] for axis in in_source if axis not in in_result)

    def shape_of_sums(extents):
        return [extents[axis] if axis in in_result else 1 for axis in extents]

    sums_integers = not is_float(x.element) and b.chance(0.6)
    sign = 1
    if sums_integers:
        sums = {
            "source": shape_of_sums(in_source),
            "weights": shape_of_sums(in_weights),
        }
        x, weights, named = integer_factors(b, x, weights_shape, sums)
    elif depth <= MOST_FLOAT_TERMS:
        sign = b.rng.choice([1, 1, -1])
        x, weights, named = small_factors(b, x, weights_shape, sign)
    else:
        return None

    hidden = dict(zip(in_weights, weights.dynamic, strict=True))
    hidden |= dict(zip(in_source, x.dynamic, strict=True))
    if b.chance():
        named["bias"] = b.repeating(b.rng.choice([F32, I32, b.element()]), shape)
    letters = f"{''.join(in_source)},{''.join(in_weights)}->{''.join(in_result)}"
    element = b.rng.choice([I32 if sums_integers else F32, b.element()])
    is_wide = 64 in (x.element.width, weights.element.width, element.width)
    if is_wide and len(in_source | in_weights) > MOST_RANK:
        return None  # Past the limit on the letters of a sum in i64.
    result = b.op(
        "inner_product {}, {}" + f' axes "{letters}"' * (not is_default),
        [x, weights],
        element,
        shape,
        [hidden[letter] for letter in in_result],
        named=named,
    )
    if sign < 0 and any(keyword.endswith("scale") for keyword in named):
        # A negative scale may move behind the sum, and turn its zero into -0.
        return b.without_negative_zeros(result)
    return result


def quantize_weights(b, x):
    axes = b.some_axes(x.rank)
    keywords = [word for word in ("rnn", "s8s8", "zero_point") if b.chance()]
    given = [b.parameter(b.scale_element(), x.shape)] if b.chance(0.8) else []
    syntax = " ".join(
        [
            "quantize_weights {}",
            *(f"scale({scale.name} : {scale.type})" for scale in given),
            f"axes {axes}",
            *keywords,
        ]
    )
    finish = appended_bytes if x.rank and b.chance() else one_of_the_results
    if result := finish(b, x, syntax, axes, keywords):
        result.operands += given
        result.text += " trailing" * any(scale.shape for scale in given)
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
    shape = padded(x.shape, padding)
    sums = math.prod(extent for axis, extent in enumerate(shape) if axis not in axes)
    words = math.ceil(math.prod(shape) / 4) + len(keywords) * sums
    if not b.fits([words]):
        return None
    syntax += f' appended "{tag}"'
    return b.op(syntax, [x], I8, [4 * words], [any(x.dynamic)], plain=True)
