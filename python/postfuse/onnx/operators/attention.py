"""ONNX Runtime's fused attention ops, taken apart.

ONNX's own `Attention` and `RotaryEmbedding` are translated through their bodies.
"""

import math

from ..elements import F32, I64
from ..errors import UnsupportedError
from ..extents import Extent, fixed
from ..graph import Tensor
from ..idioms import (
    along,
    look_up,
    matmul,
    merge_axes,
    pick,
    positions,
    replace_axis,
    softmax,
    split_evenly,
    stack,
    take,
    unsqueeze,
)
from ..node import MICROSOFT, Node, Results, translates
from .quantization import multiply_to_float


def _split_heads(x: Tensor, heads: Extent) -> Tensor:
    """From [batch, length, heads * size] to [batch, heads, length, size]."""
    if x.expect_rank(3, 4).rank == 4:
        return x
    size = x.graph.assume.split(x.shape[2], heads, "the number of heads")
    return replace_axis(x, 2, heads, size).transpose([0, 2, 1, 3])


def _merge_heads(x: Tensor) -> Tensor:
    return merge_axes(x.transpose([0, 2, 1, 3]), 2)


def _scale(node: Node, query: Tensor) -> float:
    return node.number("scale", 0) or 1 / math.sqrt(fixed(query.shape[-1]))


def _attend(
    node: Node,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: int,
    bias: Tensor | None,
) -> Tensor:
    """Input `mask` says which keys count, and `bias` is added to the scores."""
    scores = query.inner_product(key, "bhmk,bhnk->bhmn", F32) * _scale(node, query)
    if bias is not None:
        scores += bias.cast(F32)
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


def _attend_packed(
    node: Node, packed: Tensor, mask: int, past: Tensor | None, bias: Tensor | None
) -> Results:
    """`packed` holds the queries, the keys and the values side by side."""
    heads = node.positive("num_heads")
    packed.expect_rank(3)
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
    if past is not None:
        key, value = _after(pick(past, 0, 0), key), _after(pick(past, 0, 1), value)
    y = _attend(node, query, key, value, mask, bias)
    return y, stack([key, value], 0) if node.output_count > 1 else None


@translates("Attention", domain=MICROSOFT)
def _attention(node: Node) -> Results:
    x = node.input(0, "float")
    packed = matmul(x, node.input(1), x.element, bias=node.optional(2))
    return _attend_packed(node, packed, 3, past=node.optional(4), bias=node.optional(5))


@translates("QAttention", domain=MICROSOFT)
def _quantized_attention(node: Node) -> Results:
    packed = multiply_to_float(node, scales=3, zero_points=6) + node.input(2)
    return _attend_packed(node, packed, 5, past=node.optional(8), bias=None)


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
    return _attend(node, parts[0], key, value, 4, node.optional(5)), key, value


def _rotate(
    heads: Tensor, places: Tensor, tables: tuple[Tensor, Tensor], is_interleaved: bool
) -> Tensor:
    """Turns the first pairs of each head by the cosines and sines of its place."""
    cos, sin = (unsqueeze(look_up(table, places, 0), [1]) for table in tables)
    half, step = fixed(cos.expect_rank(4).shape[3]), 2 if is_interleaved else 1
    real = take(heads, 3, 0, half, step)
    imaginary = take(heads, 3, 1 if is_interleaved else half, half, step)
    turned = [real * cos - imaginary * sin, imaginary * cos + real * sin]
    y = merge_axes(stack(turned, 4 if is_interleaved else 3), 3)
    if (rest := heads.shape[3] - 2 * half) == 0:
        return y
    return heads.graph.concat([y, take(heads, 3, 2 * half, rest)], 3)


@translates("RotaryEmbedding", domain=MICROSOFT)
def _rotary_embedding(node: Node) -> Tensor:
    x, places = node.input(0, "float"), node.indices(1).cast(I64)
    size = 2 * node.input(2).expect_rank(2).shape[1]
    stated = node.integer("rotary_embedding_dim", 0) or size
    node.assume.unify(stated, size, "the rotated size and the tables")
    if node.number("scale", 1) != 1 or node.flag("is_packed_batching"):
        raise UnsupportedError("a scale or packed batches")
    count = node.integer("num_heads", 0) or node.assume.divide(x.shape[-1], size)
    heads = _split_heads(x, count)
    if places.rank < 2:
        places = places.reshape([]) + node.graph.iota(heads.shape[2], 1, 2)
    y = _rotate(heads, places, (node.input(2), node.input(3)), node.flag("interleaved"))
    return y if x.rank == 4 else _merge_heads(y)


def _write_cache(past: Tensor | None, x: Tensor, start: Tensor, room: Extent) -> Tensor:
    """A cache of `room` places: those of `past` before `start`, `x`, and zeros."""
    place = x.graph.iota(room, 2, 4)
    offset = place - start
    cache = (offset < x.shape[2]).select(x.gather(offset, 2), 0)
    return cache if past is None else (offset < 0).select(past.gather(place, 2), cache)


@translates("GroupQueryAttention", domain=MICROSOFT)
def _group_query_attention(node: Node) -> Results:
    heads, groups = node.positive("num_heads"), node.positive("kv_num_heads")
    if node.has_input(1):
        query = _split_heads(node.input(0, "float"), heads)
        key, value = (_split_heads(node.input(index), groups) for index in (1, 2))
    else:
        packed = _split_heads(node.input(0, "float"), heads + 2 * groups)
        query = take(packed, 1, 0, heads)
        key, value = split_evenly(take(packed, 1, heads, 2 * groups), 1, 2)

    # Each sequence has its own length, and the first chunk is padded on the right.
    lengths = along(node.indices(5).cast(I64).reshape(query.shape[:1]), 0, query) + 1
    start = (lengths - query.shape[2]).maximum(0)
    places = (start + positions(query, 2)).broadcast([query.shape[0], 1, 1, 1])
    is_interleaved = node.flag("rotary_interleaved")
    if node.flag("do_rotary"):
        turns = node.optional(9)
        if turns is None:
            turns = places.reshape([query.shape[0], query.shape[2]])
        tables = node.input(7), node.input(8)
        query, key = (_rotate(x, turns, tables, is_interleaved) for x in (query, key))
    (room,) = node.extents(6)
    if node.has_input(3):
        room = node.assume.maximum(room, node.input(3).expect_rank(4).shape[2])
    key = _write_cache(node.optional(3), key, start, room)
    value = _write_cache(node.optional(4), value, start, room)

    sharing = node.assume.split(heads, groups, "the number of key heads")
    grouped = replace_axis(query, 1, groups, sharing)
    scores = merge_axes(grouped.inner_product(key, "bghmk,bgnk->bghmn", F32), 1)
    scores *= _scale(node, query)
    if cap := node.number("softcap", 0):
        scores = (scores / cap).eltwise("tanh") * cap
    if node.has_input(10):
        scores += node.input(10).cast(F32)
    distance = places - positions(scores, 3)
    is_seen = distance >= 0
    if (window := node.integer("local_window_size", -1)) >= 0:
        is_seen &= distance < window
    if node.integer("smooth_softmax", 0) == 1:
        raise UnsupportedError("a smooth softmax")
    weights = softmax(is_seen.select(scores, -math.inf), [3]).cast(value.element)
    grouped = replace_axis(weights, 1, groups, sharing)
    y = grouped.inner_product(value, "bghmk,bgkn->bghmn", value.element)
    return _merge_heads(merge_axes(y, 1)), key, value
