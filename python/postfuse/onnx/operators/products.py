"""Matrix products and Einsum."""

from collections import Counter
from string import ascii_letters

from ..elements import F32
from ..errors import ModelError, UnsupportedError
from ..extents import fixed
from ..graph import Tensor
from ..idioms import (
    look_up,
    matmul,
    merge_axes,
    move_axis,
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
