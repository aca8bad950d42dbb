"""Ops into which ONNX Runtime's optimiser fuses a transformer, taken apart."""

from ..elements import F32, I32
from ..graph import Tensor
from ..idioms import (
    check_range,
    look_up,
    matmul,
    move_axis,
    normalise,
    scale_and_shift,
    take,
    widen,
)
from ..node import MICROSOFT, Node, Results, translates

#: The default of the fused norms.
_EPSILON = 1e-12


@translates("Gelu", "BiasGelu", "FastGelu", domain=MICROSOFT)
def _gelu(node: Node) -> Tensor:
    x = node.input(0, "float")
    algorithm = "gelu_tanh" if node.op_type == "FastGelu" else "gelu_erf"
    if node.op_type == "Gelu" or not node.has_input(1):
        return x.eltwise(algorithm)
    return (widen(x) + widen(node.input(1))).eltwise(algorithm).cast(x.element)


@translates("QuickGelu", domain=MICROSOFT)
def _quick_gelu(node: Node) -> Tensor:
    return node.input(0, "float").eltwise("swish", alpha=node.number("alpha", 1.702))


@translates("FusedMatMul", domain=MICROSOFT)
def _fused_matmul(node: Node) -> Tensor:
    def operand(index: int, letter: str) -> Tensor:
        x = node.input(index, "float")
        if node.flag(f"transBatch{letter}"):
            x = move_axis(x, 0, x.rank - 2)
        if node.flag(f"trans{letter}") and x.rank > 1:
            x = move_axis(x, x.rank - 1, x.rank - 2)
        return x

    y = matmul(operand(0, "A"), operand(1, "B"), F32) * node.number("alpha", 1)
    return y.cast(node.input().element)


@translates(
    "SkipLayerNormalization", "SkipSimplifiedLayerNormalization", domain=MICROSOFT
)
def _skip_normalization(node: Node) -> Results:
    is_centred = node.op_type == "SkipLayerNormalization"
    total = widen(node.input(0, "float")) + widen(node.input(1))
    if (bias := node.optional(4 if is_centred else 3)) is not None:
        total += widen(bias)
    epsilon = node.number("epsilon", _EPSILON)
    unit, mean, inverse = normalise(total, [total.rank - 1], epsilon, is_centred)
    y = scale_and_shift(unit, node.input(2), node.optional(3) if is_centred else None)
    return (
        y,
        mean if is_centred else mean.like(0).broadcast(mean.shape),
        inverse,
        total.cast(y.element),
    )


@translates("EmbedLayerNormalization", domain=MICROSOFT)
def _embed_normalization(node: Node) -> Results:
    def embed(table: int, indices: Tensor) -> Tensor:
        rows = node.input(table, "float")
        checked = check_range(indices, 0, rows.shape[0] - 1, "indices")
        return widen(look_up(rows, checked, 0))

    words = node.indices(0).expect_rank(2)
    if node.has_input(8):
        total = embed(2, words) + embed(3, node.indices(8))
    else:
        length, table = words.shape[1], node.input(3).expect_rank(2)
        node.assume.expect_at_most(length, table.shape[0], "the number of words")
        total = embed(2, words) + widen(take(table, 0, 0, length))
    if node.has_input(1):
        total += embed(4, node.indices(1))
    unit = normalise(total, [2], node.number("epsilon", _EPSILON))[0]
    # This only tells shape inference whether there is a second output.
    node.ignore("mask_index_type")
    lengths = node.graph.constant(0, I32).broadcast(words.shape[:1])
    if node.has_input(7):
        ones = node.indices(7).equals(1).cast(I32)
        lengths = ones.reduce("sum", [1]).reshape(words.shape[:1])
    y = scale_and_shift(unit, node.input(5), node.input(6))
    return y, lengths, total.cast(y.element)
