"""Ops into which ONNX Runtime's optimiser fuses a transformer, taken apart."""

import math

from ..elements import F32, I32, I64
from ..errors import UnsupportedError
from ..extents import Extent, fixed
from ..graph import Tensor
from ..idioms import (
    look_up,
    matmul,
    merge_axes,
    move_axis,
    normalise,
    pick,
    positions,
    replace_axis,
    resolve_indices,
    scale_and_shift,
    softmax,
    split_evenly,
    stack,
    take,
    unsqueeze,
)
from ..node import MICROSOFT, Node, Results, translates

#: The default of the fused norms.
_EPSILON = 1e-12


@translates("Gelu", "BiasGelu", "FastGelu", domain=MICROSOFT)
def _gelu(node: Node) -> Tensor:
    x = node.input(0, "float")
    if node.has_input(1):
        x += node.input(1)
    return x.eltwise("gelu_tanh" if node.op_type == "FastGelu" else "gelu_erf")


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
    total = node.input(0, "float") + node.input(1)
    if (bias := node.optional(4 if is_centred else 3)) is not None:
        total += bias
    epsilon = node.number("epsilon", _EPSILON)
    unit, mean, inverse = normalise(total, [total.rank - 1], epsilon, is_centred)
    y = scale_and_shift(unit, node.input(2), node.optional(3) if is_centred else None)
    return y, mean if is_centred else None, inverse, total


@translates("EmbedLayerNormalization", domain=MICROSOFT)
def _embed_normalization(node: Node) -> Results:
    def embed(table: int, indices: Tensor) -> Tensor:
        rows = node.input(table, "float")
        return look_up(rows, resolve_indices(indices, rows.shape[0]), 0)

    words = node.indices(0).expect_rank(2)
    if node.has_input(8):
        total = embed(2, words) + embed(3, node.indices(8))
    else:
        length = node.assume.minimum(words.shape[1], node.input(3).shape[0])
        total = embed(2, words) + take(node.input(3), 0, 0, length)
    if node.has_input(1):
        total += embed(4, node.indices(1))
    unit = normalise(total, [2], node.number("epsilon", _EPSILON))[0]
    node.ignore("mask_index_type")
    lengths = node.graph.constant(0, I32).broadcast(words.shape[:1])
    if node.has_input(7):
        ones = node.indices(7).equals(1).cast(I32)
        lengths = ones.reduce("sum", [1]).reshape(words.shape[:1])
    return scale_and_shift(unit, node.input(5), node.input(6)), lengths, total


def _split_heads(x: Tensor, heads: Extent) -> Tensor:
    """From [batch, length, heads * size] to [batch, heads, length, size]."""
    if x.expect_rank(3, 4).rank == 4:
        return x
    size = x.graph.assume.split(x.shape[2], heads, "the number of heads")
    return replace_axis(x, 2, heads, size).transpose([0, 2, 1, 3])


def _merge_heads(x: Tensor) -> Tensor:
    return merge_axes(x.transpose([0, 2, 1, 3]), 2)


def _attend(node: Node, query: Tensor, key: Tensor, value: Tensor, mask: int) -> Tensor:
    """Input `mask` says which keys count, and input 5 is added to the scores."""
    scale = node.number("scale", 0) or 1 / math.sqrt(fixed(query.shape[3]))
    scores = query.inner_product(key, "bhmk,bhnk->bhmn", F32) * scale
    if node.has_input(5):
        scores += node.input(5).cast(F32)
    hidden = scores.like(node.number("mask_filter_value", -10000))
    keys = positions(scores, 3)
    if node.has_input(mask):
        given = node.indices(mask)
        if given.rank == 1 and node.assume.equal(given.shape[0], query.shape[0]):
            is_seen = keys < unsqueeze(given.cast(I64), [1, 2, 3])
        elif given.rank in (2, 3):
            is_seen = unsqueeze(given, range(1, 5 - given.rank)) > 0
        else:
            raise UnsupportedError("a mask that is neither lengths nor one per key")
        scores += is_seen.select(scores.like(0), hidden)
    if node.flag("unidirectional"):
        past = key.shape[2] - query.shape[2]
        scores = (keys <= positions(scores, 2) + past).select(scores, -math.inf)
    weights = softmax(scores, [3]).cast(value.element)
    return _merge_heads(matmul(weights, value, value.element))


def _after(past: Tensor | None, x: Tensor) -> Tensor:
    return x if past is None else x.graph.concat([past, x], 2)


@translates("Attention", domain=MICROSOFT)
def _attention(node: Node) -> Results:
    x, heads = node.input(0, "float"), node.positive("num_heads")
    packed = matmul(x.expect_rank(3), node.input(1), x.element, bias=node.optional(2))
    if sizes := node.integers("qkv_hidden_sizes", []):
        node.assume.unify(
            sum(sizes), packed.shape[2], "the hidden sizes and the weights"
        )
        parts = [
            take(packed, 2, sum(sizes[:at]), size) for at, size in enumerate(sizes)
        ]
    else:
        parts = split_evenly(packed, 2, 3)
    query, key, value = (_split_heads(part, heads) for part in parts)
    if node.has_input(4):
        key = _after(pick(node.input(4), 0, 0), key)
        value = _after(pick(node.input(4), 0, 1), value)
    y = _attend(node, query, key, value, 3)
    return y, stack([key, value], 0) if node.output_count > 1 else None


@translates("MultiHeadAttention", domain=MICROSOFT)
def _multi_head_attention(node: Node) -> Results:
    if not node.has_input(2):
        raise UnsupportedError("packed queries, keys and values")
    parts, start = [], 0
    for index in range(3):
        x = node.input(index, "float")
        if node.has_input(3) and x.rank == 3:
            x += take(node.input(3), 0, start, x.shape[2])
            start += fixed(x.shape[2])
        parts.append(_split_heads(x, node.positive("num_heads")))
    key, value = _after(node.optional(6), parts[1]), _after(node.optional(7), parts[2])
    return _attend(node, parts[0], key, value, 4), key, value


@translates("RotaryEmbedding", domain=MICROSOFT)
def _rotary_embedding(node: Node) -> Tensor:
    x, index = node.input(0, "float"), node.indices(1).cast(I64)
    half = fixed(node.input(2).expect_rank(2).shape[1])
    node.assume.unify(
        node.integer("rotary_embedding_dim", 0) or 2 * half,
        2 * half,
        "the rotated size and the tables",
    )
    if node.number("scale", 1) != 1:
        raise UnsupportedError("a scale")
    count = node.integer("num_heads", 0) or node.assume.divide(x.shape[-1], 2 * half)
    heads = _split_heads(x, count)
    if index.rank < 2:
        index = index.reshape([]) + node.graph.iota(heads.shape[2], 1, 2)
    cos, sin = (unsqueeze(look_up(node.input(at), index, 0), [1]) for at in (2, 3))
    is_interleaved = node.flag("interleaved")
    step = 2 if is_interleaved else 1
    real = take(heads, 3, 0, half, step)
    imaginary = take(heads, 3, 1 if is_interleaved else half, half, step)
    turned = [real * cos - imaginary * sin, imaginary * cos + real * sin]
    y = merge_axes(stack(turned, 4 if is_interleaved else 3), 3)
    if heads.shape[3] != 2 * half:
        y = node.graph.concat(
            [y, take(heads, 3, 2 * half, heads.shape[3] - 2 * half)], 3
        )
    return y if x.rank == 4 else _merge_heads(y)
