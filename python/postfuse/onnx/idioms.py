"""Short compositions of graph ops that several translations share."""

from collections.abc import Collection, Iterable, Sequence
from string import ascii_lowercase

from .assumptions import Assumptions
from .elements import BOOL, F32, F64, I32, I64, Element
from .errors import ModelError
from .extents import MAX_ELEMENTS, Extent, describe, fixed, product, terms_of
from .graph import Op, Tensor

# Types


def convert(x: Tensor, element: Element) -> Tensor:
    """ONNX's Cast, but for its saturation of 8-bit floats."""
    if element is x.element:
        return x
    if element is BOOL:
        return x.differs(0)
    if x.element.is_float and element.bits == 4:
        # Out of range, ONNX wraps where `cast` would saturate.
        x = x.cast(I32)
    return x.cast(element)


def widen(x: Tensor) -> Tensor:
    """`x` in the type in which a formula of several steps is computed."""
    return x.cast(F32) if x.element.is_float and x.element is not F64 else x


# Axes


def unsqueeze(x: Tensor, axes: Collection[int]) -> Tensor:
    """`axes` are those of the result."""
    extents = iter(x.shape)
    rank = x.rank + len(axes)
    return x.reshape([1 if axis in axes else next(extents) for axis in range(rank)])


def squeeze(x: Tensor, axes: Collection[int]) -> Tensor:
    for axis in axes:
        x.graph.assume.unify(x.shape[axis], 1, f"the squeezed axis {axis} and 1")
    return x.reshape(extent for axis, extent in enumerate(x.shape) if axis not in axes)


def replace_axis(x: Tensor, axis: int, *extents: Extent) -> Tensor:
    return x.reshape([*x.shape[:axis], *extents, *x.shape[axis + 1 :]])


def merge_axes(x: Tensor, first: int, count: int = 2) -> Tensor:
    last = first + count
    return x.reshape([*x.shape[:first], product(x.shape[first:last]), *x.shape[last:]])


def move_axis(x: Tensor, source: int, destination: int) -> Tensor:
    order = [axis for axis in range(x.rank) if axis != source]
    order.insert(destination, source)
    return x.transpose(order)


def is_single(x: Tensor) -> bool:
    return x.graph.assume.equal(x.size, 1)


def along(vector: Tensor, axis: int, whole: Tensor) -> Tensor:
    """`vector` as a tensor that broadcasts along `axis` of `whole`."""
    if vector.size == 1 or (vector.size != whole.shape[axis] and is_single(vector)):
        return vector.reshape([])
    vector.expect_rank(1)
    what = f"a vector's length and axis {axis} of {describe(whole.shape)}"
    whole.graph.assume.unify(vector.shape[0], whole.shape[axis], what)
    return vector.reshape([*vector.shape, *[1] * (whole.rank - axis - 1)])


def repeat_each(x: Tensor, axis: int, times: Extent) -> Tensor:
    """[a, b] gives [a, a, b, b]."""
    if times == 1:
        return x
    repeated = unsqueeze(x, [axis + 1]).broadcast([times, *x.shape[axis + 1 :]])
    return merge_axes(repeated, axis)


def stack(parts: Sequence[Tensor], axis: int) -> Tensor:
    return parts[0].graph.concat([unsqueeze(part, [axis]) for part in parts], axis)


# Indices


def positions(x: Tensor, axis: int) -> Tensor:
    """The index of each element of `x` along `axis`."""
    return x.graph.iota(x.shape[axis], axis, x.rank)


def count_steps(assume: Assumptions, distance: Extent, step: int) -> Extent:
    """How many multiples of `step`, from 0 on, are less than `distance` away."""
    distance, step = assume.maximum(distance, 0), abs(step)
    if any(abs(by) >= MAX_ELEMENTS for _, by in terms_of(distance + step)):
        # Rounding up could overflow at run time.
        if assume.at_most(distance, min(step, MAX_ELEMENTS)):
            return int(assume.at_most(1, distance))
        distance = fixed(distance)
    return assume.divide_up(distance, step)


def take(x: Tensor, axis: int, start: Extent, count: Extent, step: int = 1) -> Tensor:
    """`count` elements along `axis`, all of which exist."""
    if count == 0:
        return x.slice(axis, 0, 0)
    if count == 1:
        step = 1
    if isinstance(start, int):
        return x.slice(axis, start, count, step)
    if step == 1:
        return x.dynamic_slice(axis, start, count)
    return x.gather(x.graph.iota(count, axis, x.rank) * step + start, axis)


def pick(x: Tensor, axis: int, index: Extent) -> Tensor:
    """`x` at `index` on `axis`, without that axis."""
    return squeeze(take(x, axis, index, 1), [axis])


def split_evenly(x: Tensor, axis: int, parts: int) -> list[Tensor]:
    size = x.graph.assume.split(x.shape[axis], parts, "the number of parts")
    return [take(x, axis, index * size, size) for index in range(parts)]


def check_range(x: Tensor, least: Extent, most: Extent, what: str) -> Tensor:
    """`x` as int64. An element outside `least` to `most` is an error."""
    x = x.cast(I64)
    low, high = (x.graph.materialise(x.like(bound)) for bound in (least, most))
    return x.check((x >= low) & (x <= high), f"expected {what} from {least} to {most}")


def resolve_indices(indices: Tensor, extent: Extent) -> Tensor:
    """Checks `indices` against an axis, and counts negative ones from its end."""
    origin = indices.definition
    while isinstance(origin, Op) and origin.name in ("reshape", "transpose"):
        origin = origin.operands[0].definition
    if isinstance(origin, Op) and origin.name == "iota":
        return check_range(indices, 0, extent - 1, "indices")
    checked = check_range(indices, -extent, extent - 1, "indices")
    if indices.is_known and (indices.cast(I64) < 0).is_all(False):
        return checked
    return (checked < 0).select(checked + extent, checked)


def look_up(data: Tensor, indices: Tensor, axis: int) -> Tensor:
    """NumPy's `take`: the axes of `indices` replace `axis`."""
    if indices.rank == 0:
        return squeeze(look_up(data, indices.reshape([1]), axis), [axis])
    added = range(axis, axis + indices.rank - 1)
    shape = [*[1] * axis, *indices.shape, *[1] * (data.rank - axis - 1)]
    return unsqueeze(data, added).gather(indices.reshape(shape), axis + len(added))


# Sums


def mean(x: Tensor, axes: Collection[int]) -> Tensor:
    """Of integers, this is rounded toward zero."""
    count = x.graph.constant(product(x.shape[axis] for axis in axes), I64)
    if x.element.is_integer and x.element.bits == I64.bits:
        return _mean_without_overflow(x, axes, count.cast(x.element))
    wide = x.cast(I64) if x.element.is_integer else widen(x)
    return (wide.reduce("sum", axes) / count.cast(wide.element)).cast(x.element)


def _mean_without_overflow(x: Tensor, axes: Collection[int], count: Tensor) -> Tensor:
    """No type holds a sum of 64-bit integers, so each is divided first."""
    quotients = x / count
    remainder = (x - quotients * count).reduce("sum", axes)
    carry = remainder / count
    whole, remainder = quotients.reduce("sum", axes) + carry, remainder - carry * count
    is_above, is_below = (whole > 0) & (remainder < 0), (whole < 0) & (remainder > 0)
    return whole - is_above.cast(x.element) + is_below.cast(x.element)


def softmax(x: Tensor, axes: Collection[int]) -> Tensor:
    wide = widen(x)
    powers = (wide - wide.reduce("max", axes)).eltwise("exp")
    return (powers / powers.reduce("sum", axes)).cast(x.element)


def log_softmax(x: Tensor, axes: Collection[int]) -> Tensor:
    wide = widen(x)
    wide -= wide.reduce("max", axes)
    # The maximum's own 1 stays out of the sum, which it would round away.
    is_top = wide.equals(0)
    others = is_top.select(wide, wide.eltwise("exp")).reduce("sum", axes)
    ties = is_top.cast(wide.element).reduce("sum", axes) - 1
    return (wide - (others + ties).eltwise("log1p")).cast(x.element)


def normalise(
    x: Tensor, axes: Iterable[int], epsilon: float, centred: bool = True
) -> tuple[Tensor, Tensor, Tensor]:
    """`x` with a mean square of 1 over `axes`; its mean; what it was scaled by.

    All three are wide, so that the caller rounds once.
    """
    axes, wide = list(axes), widen(x)
    average = mean(wide, axes)
    if centred:
        wide -= average
    inverse = (mean(wide.eltwise("square"), axes) + epsilon).eltwise("rsqrt")
    return wide * inverse, average, inverse


def scale_and_shift(wide: Tensor, scale: Tensor, shift: Tensor | None) -> Tensor:
    """The end of a norm, which has the type of `scale`."""
    wide *= widen(scale)
    return (wide if shift is None else wide + widen(shift)).cast(scale.element)


def row_letters(x: Tensor) -> str:
    """A letter for each axis of `x` but the last, none of them k or n."""
    return (ascii_lowercase[: max(x.rank - 2, 0)] + "m")[: max(x.rank - 1, 0)]


def matmul(
    left: Tensor, right: Tensor, element: Element, **parameters: Tensor | None
) -> Tensor:
    """NumPy's `matmul`."""
    if left.rank == 0 or right.rank == 0:
        raise ModelError("expected operands with at least one axis, got a scalar")
    batch = ascii_lowercase[: max(left.rank, right.rank, 2) - 2]
    rows, columns = "m" * (left.rank > 1), "n" * (right.rank > 1)
    source = (batch + rows + "k")[-left.rank :]
    weights = (batch + "k" + columns)[-right.rank :]
    axes = f"{source},{weights}->{batch}{rows}{columns}"
    return left.inner_product(right, axes, element, **parameters)
