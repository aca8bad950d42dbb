"""Matrix products, Einsum and the convolutions that are products."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from string import ascii_letters

from onnx import NodeProto

from ..elements import F32, Element
from ..errors import ModelError, UnsupportedError
from ..extents import describe, fixed, fixed_shape
from ..graph import Tensor
from ..idioms import (
    along,
    look_up,
    matmul,
    merge_axes,
    move_axis,
    replace_axis,
    resolve_indices,
    row_letters,
    squeeze,
    take,
    unsqueeze,
    widen,
)
from ..node import Node, translates


@translates("MatMul")
def _matmul(node: Node) -> Tensor:
    left = node.input(0, "float", "signed", "unsigned")
    return matmul(left, left.like(node.input(1)), left.element)


def gemm_axes(node: Node, left: Tensor) -> str:
    """The axes of the product that `transA` and `transB` ask for."""
    rows = row_letters(left)
    source = f"{rows[:-1]}k{rows[-1:]}" if node.flag("transA") else f"{rows}k"
    weights = "nk" if node.flag("transB") else "kn"
    return f"{source},{weights}->{rows}n"


@translates("Gemm")
def _gemm(node: Node) -> Tensor:
    left = node.input(0, "float", "signed", "unsigned")
    alpha, beta = node.number("alpha", 1), node.number("beta", 1)
    if left.element.is_integer and not (alpha.is_integer() and beta.is_integer()):
        raise UnsupportedError("integers and a fractional alpha or beta")
    element = F32 if left.element.is_float else left.element
    y = left.inner_product(left.like(node.input(1)), gemm_axes(node, left), element)
    if alpha != 1:
        y *= alpha
    if node.has_input(2) and beta != 0:
        addend = widen(node.input(2))
        y += addend if beta == 1 else addend * beta
    return y.cast(left.element)


@translates("GroupedMatMul")
def _grouped_matmul(node: Node) -> Tensor:
    x = node.input(0, "float").expect_rank(2)
    weights = x.like(node.input(1)).expect_rank(3)
    groups, letters = weights.shape[0], "nk" if node.flag("transB") else "kn"
    chosen = resolve_indices(node.indices(2).expect_rank(2), groups)
    if isinstance(spare := groups - chosen.size, int) and spare >= 0:
        y = x.inner_product(look_up(weights, chosen, 0), f"mk,ms{letters}->msn", F32)
    else:
        # A copy of the weights for each row would be larger than all of them.
        products = x.inner_product(weights, f"mk,g{letters}->mgn", F32)
        y = products.gather(unsqueeze(chosen, [2]), 1)
    if node.has_input(3):
        y += widen(look_up(node.input(3, "float").expect_rank(2), chosen, 0))
    return y.cast(x.element)


def _parse_equation(equation: str, ranks: list[int]) -> tuple[list[str], str]:
    """The letters of each operand and of the result, with `...` spelled out."""
    operands, arrow, result = equation.replace(" ", "").partition("->")
    terms = operands.split(",")
    malformed = ModelError(
        f"expected an equation for operands of ranks {ranks}, got {equation!r}"
    )
    if len(terms) != len(ranks):
        raise malformed
    spare = "".join(letter for letter in ascii_letters if letter not in equation)
    hidden = [
        rank - len(x.replace("...", "")) for x, rank in zip(terms, ranks, strict=True)
    ]
    batch = spare[: max(*hidden, 0)]
    if not arrow:
        counts = Counter(operands)
        result = "..." + "".join(sorted(x for x in ascii_letters if counts[x] == 1))
    terms = [
        term.replace("...", batch[len(batch) - count :], 1)
        for term, count in zip(terms, hidden, strict=True)
    ]
    result = result.replace("...", batch, 1)
    letters = set("".join(terms))
    if (
        list(map(len, terms)) != ranks
        or not set(result) <= letters <= set(ascii_letters)
        or len(set(result)) != len(result)
    ):
        raise malformed
    return terms, result


def _take_diagonals(x: Tensor, letters: str) -> tuple[Tensor, str]:
    """Leaves one axis for each letter."""
    while repeated := [letter for letter in letters if letters.count(letter) > 1]:
        first = letters.index(repeated[0])
        second = letters.index(repeated[0], first + 1)
        what = f"the axes named {repeated[0]!r}"
        extent = fixed(x.graph.assume.unify(x.shape[first], x.shape[second], what))
        square = merge_axes(move_axis(x, second, first), first)
        x = take(square, first, 0, extent, extent + 1)
        letters = letters[:second] + letters[second + 1 :]
    return x, letters


def _sum_out(x: Tensor, letters: str, kept: str) -> tuple[Tensor, str]:
    axes = [axis for axis, letter in enumerate(letters) if letter not in kept]
    left = "".join(letter for letter in letters if letter in kept)
    return squeeze(widen(x).reduce("sum", axes), axes) if axes else x, left


@translates("Einsum")
def _einsum(node: Node) -> Tensor:
    operands = [node.input(), *node.inputs(1)]
    terms, result = _parse_equation(node.text("equation"), [x.rank for x in operands])
    x, letters = _take_diagonals(operands[0], terms[0])
    element = x.element
    for index in range(1, len(operands)):
        later = result + "".join(terms[index + 1 :])
        y, others = _take_diagonals(operands[0].like(operands[index]), terms[index])
        # An axis of extent 1 broadcasts, so it is as if it were not there.
        shared = "".join(
            letter
            for letter, extent in zip(letters, x.shape, strict=True)
            if letter in others
            and (extent == 1) == (y.shape[others.index(letter)] == 1)
        )
        x, letters = _sum_out(x, letters, shared + later)
        y, others = _sum_out(y, others, shared + later)
        present = dict.fromkeys(letters + others)
        kept = "".join(letter for letter in dict.fromkeys(later) if letter in present)
        if x.element is not y.element:
            x, y = widen(x), widen(y)
        sums = F32 if element.is_float else element
        x, letters = x.inner_product(y, f"{letters},{others}->{kept}", sums), kept
    x, letters = _sum_out(x, letters, result)
    return x.cast(element).transpose(map(letters.index, result))


def _slides(window: Sequence[int], strides: Sequence[int]) -> bool:
    """Whether `window` is neither a point nor a tile, as a vision encoder's is."""
    pairs = zip_longest(window, strides, fillvalue=1)
    return any(extent not in (1, stride) for extent, stride in pairs)


def is_sliding_convolution(node: NodeProto) -> bool:
    """Whether the attributes alone show a window that slides."""
    lists = {attribute.name: attribute.ints for attribute in node.attribute}
    return node.op_type in ("Conv", "ConvInteger", "QLinearConv") and _slides(
        lists.get("kernel_shape", []), lists.get("strides", [])
    )


def _automatic_pads(node: Node, x: Tensor, window: Sequence[int]) -> list[int]:
    """For the `SAME` modes, what completes the last tile along each axis."""
    # ONNX Runtime also takes an empty mode.
    mode = node.choice("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", "")
    totals = [
        -fixed(extent) % tile if mode.startswith("SAME") and tile > 1 else 0
        for extent, tile in zip(x.shape[2:], window, strict=True)
    ]
    less, more = [n // 2 for n in totals], [n - n // 2 for n in totals]
    return more + less if mode == "SAME_LOWER" else less + more


def _tile_into_channels(x: Tensor, window: Sequence[int]) -> Tensor:
    """Makes each whole tile one point, which has the tile's elements as channels."""
    for axis, extent in enumerate(window, 2):
        count = x.graph.assume.divide(x.shape[axis], extent)
        tiles = replace_axis(take(x, axis, 0, count * extent), axis, count, extent)
        x = merge_axes(move_axis(tiles, axis + 1, 2), 1)
    return x


def convolve(
    node: Node,
    x: Tensor,
    weights: Tensor,
    element: Element,
    source_zero_point: Tensor | None = None,
    weights_zero_point: Tensor | None = None,
) -> Tensor:
    """A convolution whose window does not slide, which is an inner product."""
    window = fixed_shape(weights.expect_rank(x.rank).shape[2:])
    spatial, is_point = len(window), set(window) == {1}
    if tuple(stated := node.integers("kernel_shape", window)) != window:
        raise ModelError(f"expected {describe(window)} as 'kernel_shape', got {stated}")
    if is_point:
        node.ignore("dilations")
    elif set(node.integers("dilations", [1])) != {1}:
        raise UnsupportedError("a sliding window")
    pads = node.integers("pads", _automatic_pads(node, x, window))
    strides = node.integers("strides", [1] * spatial)
    if len(pads) != 2 * spatial or len(strides) != spatial or min(strides) < 1:
        raise ModelError(f"expected pads and strides for {describe(x.shape)}")
    if _slides(window, strides):
        raise UnsupportedError("a sliding window")
    padding = 0 if source_zero_point is None else source_zero_point
    for axis, (low, high, stride) in enumerate(
        zip(pads, pads[spatial:], strides, strict=False), 2
    ):
        x = x.pad(axis, low, high, padding)
        if window[axis - 2] == 1:
            x = take(x, axis, 0, node.assume.divide_up(x.shape[axis], stride), stride)
    if not is_point:
        x = _tile_into_channels(x, window)

    groups, place = node.positive("group", 1), ascii_letters[-spatial:]
    group = "g" * (groups > 1)

    def split_groups(tensor: Tensor, axis: int) -> Tensor:
        size = node.assume.split(tensor.shape[axis], groups, "the number of groups")
        return replace_axis(tensor, axis, groups, size) if group else tensor

    weights = merge_axes(weights, 1, weights.rank - 1)
    if weights_zero_point is not None:
        weights_zero_point = along(weights_zero_point, 0, weights)
        if weights_zero_point.rank:
            weights_zero_point = split_groups(weights_zero_point, 0)
    y = split_groups(x, 1).inner_product(
        split_groups(weights, 0),
        f"b{group}k{place},{group}nk->b{group}n{place}",
        element,
        source_zero_point=source_zero_point,
        weights_zero_point=weights_zero_point,
    )
    return merge_axes(y, 1) if group else y


@translates("Conv")
def _conv(node: Node) -> Tensor:
    x = node.input(0, "float")
    y = convolve(node, x, x.like(node.input(1)), F32)
    if node.has_input(2):
        y += along(widen(node.input(2)), 1, y)
    return y.cast(x.element)
