"""ONNX's `Attention`, and ONNX Runtime's ops for attention over all of a cache."""

import math
from functools import reduce
from operator import and_

from ..elements import BOOL, F32
from ..errors import ModelError, UnsupportedError
from ..extents import Extent, fixed
from ..graph import Operand, Tensor
from ..idioms import (
    along,
    check_range,
    matmul,
    pick,
    positions,
    softmax,
    split_evenly,
    stack,
    take,
    unsqueeze,
)
from ..node import MICROSOFT, PREVIEW, Node, Results, translates
from .heads import (
    append,
    blend,
    cap_softly,
    expect_both,
    merge_heads,
    score,
    split_heads,
)
from .quantization import multiply_to_float

# ONNX


def _read_heads(node: Node, index: int, attribute: str) -> Tensor:
    x = node.input(index, "float").expect_rank(node.input().rank)
    if x.rank != 4:
        return split_heads(x, node.positive(attribute))
    if node.has(attribute):
        node.assume.unify(
            node.integer(attribute), x.shape[1], f"{attribute!r} and axis 1"
        )
    return x


def _read_mask(node: Node, keys: Extent) -> Tensor:
    """What is seen, or is added to the scores. A short mask hides the last keys."""
    mask = node.input(3).expect_rank(1, 2, 3, 4)
    mask, hidden = (mask, 0) if mask.element is BOOL else (mask.cast(F32), -math.inf)
    mask = unsqueeze(mask, range(4 - mask.rank))
    if not node.assume.at_most(mask.shape[3] + 1, keys):
        return mask
    return mask.pad(3, 0, keys - mask.shape[3], hidden)


def _window_size(node: Node, name: str) -> int:
    if (size := node.integer(name, -1) if node.opset >= 25 else -1) < -1:
        raise ModelError(f"expected -1 or more for {name!r}, got {size}")
    return size


def _rules_for_keys(node: Node, scores: Tensor) -> list[Tensor]:
    """A query sees the keys for which all of these are true."""
    keys, rules = positions(scores, 3), []
    offset: Operand = node.input(4).shape[2] if node.has_input(4) else 0
    if node.opset >= 24 and node.has_input(6):
        if node.has_input(4):
            raise ModelError("expected past keys or 'nonpad_kv_seqlen', got both")
        lengths = along(
            check_range(node.indices(6), 0, scores.shape[3], "lengths"), 0, scores
        )
        offset = lengths - scores.shape[2]
        rules.append(keys < lengths)
    places = positions(scores, 2) + offset
    if node.flag("is_causal"):
        rules.append(keys <= places)
    if (left := _window_size(node, "left_window_size")) >= 0:
        rules.append(places - keys <= left)
    if (right := _window_size(node, "right_window_size")) >= 0:
        rules.append(keys - places <= right)
    return rules


@translates("Attention")
def _attention(node: Node) -> Results:
    expect_both(node.optional(4), node.optional(5))
    query = _read_heads(node, 0, "q_num_heads")
    key = append(node.optional(4), _read_heads(node, 1, "kv_num_heads"))
    value = append(node.optional(5), _read_heads(node, 2, "kv_num_heads"))
    scores = score(query, key, node.number("scale") if node.has("scale") else None)
    masked = capped = cap_softly(scores, node.number("softcap", 0))

    bias, rules = scores.like(0), _rules_for_keys(node, scores)
    # Each query sees the first key, if nothing but the causal mask applies.
    may_see_nothing = node.has_input(3) or len(rules) > node.flag("is_causal")
    if node.has_input(3):
        if (mask := _read_mask(node, key.shape[2])).element is BOOL:
            rules.append(mask)
        else:
            bias, masked = mask, masked + mask
    if rules:
        is_seen = reduce(and_, rules)
        bias, masked = (is_seen.select(x, -math.inf) for x in (bias, masked))

    precision = node.element("softmax_precision", query.element)
    if precision.bits < query.element.bits:
        weights = softmax(masked.cast(precision), [3]).cast(F32)
    else:
        weights = softmax(masked, [3])
    y = blend(weights, value).cast(query.element)
    if may_see_nothing:
        sees_any = bias.reduce("max", [3]).differs(-math.inf)
        y, weights = sees_any.select(y, 0), sees_any.select(weights, 0)

    stages = scores, capped, masked, weights
    if not 0 <= (mode := node.integer("qk_matmul_output_mode", 0)) < len(stages):
        raise ModelError(f"expected 0 to 3 for 'qk_matmul_output_mode', got {mode}")
    y = y if node.input().rank == 4 else merge_heads(y)
    return y, key, value, stages[mode].cast(query.element)


@translates("FlexAttention", domain=PREVIEW)
def _flex_attention(node: Node) -> Tensor:
    query, key, value = (node.input(at, "float").expect_rank(4) for at in range(3))

    def modify(name: str, x: Tensor) -> Tensor:
        if not node.has(name):
            return x
        (y,) = node.scope.inline(node.body(name), [x])
        return x.like(y).reshape(x.shape)

    scores = score(query, key, node.number("scale") if node.has("scale") else None)
    scores = modify("score_mod", scores.cast(node.element("softmax_precision", F32)))
    return blend(modify("prob_mod", softmax(scores, [3])), value)


# ONNX Runtime


def _find_unmasked(node: Node, mask: Tensor, scores: Tensor) -> Tensor:
    """`mask` has a number for each key, or the range of keys of each sequence."""
    if mask.rank in (2, 3):
        return unsqueeze(mask, range(1, 5 - mask.rank)) > 0
    if mask.rank != 1:
        raise UnsupportedError(f"a mask of rank {mask.rank}")
    batch, keys = scores.shape[0], positions(scores, 3)

    def bounds(first: Extent) -> Tensor:
        given = check_range(take(mask, 0, first, batch), 0, scores.shape[3], "lengths")
        return unsqueeze(given, [1, 2, 3])

    if node.assume.equal(mask.shape[0], batch):
        return keys < bounds(0)
    if node.assume.equal(mask.shape[0], 2 * batch):
        return (keys < bounds(0)) & (keys >= bounds(batch))
    # The lengths are followed by offsets, which only the kernels for GPUs use.
    node.assume.unify(mask.shape[0], 3 * batch + 2, "the mask and the batch")
    return keys < bounds(0)


def _attend(
    node: Node, heads: list[Tensor], past: Extent, mask: int, bias: Tensor | None
) -> Tensor:
    """`heads` are the queries, keys and values, and `mask` is an input's number."""
    query, key, value = heads
    scores = score(query, key, node.number("scale", 0) or None)
    if bias is not None:
        scores += bias.cast(F32)
    hidden = scores.like(node.number("mask_filter_value", -10000))
    if node.has_input(mask):
        is_unmasked = _find_unmasked(node, node.indices(mask), scores)
        scores += is_unmasked.select(scores.like(0), hidden)
    if node.flag("unidirectional"):
        queries = positions(scores, 2)
        is_seen = positions(scores, 3) <= queries + past
        if key.shape[2] != past + query.shape[2]:
            # ONNX Runtime lets the last query see all the keys.
            is_seen |= queries.equals(query.shape[2] - 1)
        scores = is_seen.select(scores, -math.inf)
    return merge_heads(blend(softmax(scores, [3]), value))


def _attend_packed(
    node: Node, packed: Tensor, mask: int, past: Tensor | None, bias: Tensor | None
) -> Results:
    """`packed` holds the queries, the keys and the values side by side."""
    node.support_only(do_rotary=0, past_present_share_buffer=0)
    packed.expect_rank(3)
    if sizes := node.integers("qkv_hidden_sizes", []):
        what = "the hidden sizes and the weights"
        node.assume.unify(sum(sizes), packed.shape[2], what)
        parts = [
            take(packed, 2, sum(sizes[:at]), size) for at, size in enumerate(sizes)
        ]
    else:
        parts = split_evenly(packed, 2, 3)
    query, key, value = (split_heads(x, node.positive("num_heads")) for x in parts)
    if past is not None:
        key, value = append(pick(past, 0, 0), key), append(pick(past, 0, 1), value)
    y = _attend(node, [query, key, value], key.shape[2] - query.shape[2], mask, bias)
    return y, stack([key, value], 0) if node.output_count > 1 else None


@translates("Attention", domain=MICROSOFT)
def _packed_attention(node: Node) -> Results:
    # This concerns `do_rotary`, which is refused.
    node.ignore("rotary_embedding_dim")
    x = node.input(0, "float")
    packed = matmul(x, node.input(1), x.element, bias=node.optional(2))
    return _attend_packed(node, packed, 3, past=node.optional(4), bias=node.optional(5))


@translates("QAttention", domain=MICROSOFT)
def _quantized_attention(node: Node) -> Results:
    packed = multiply_to_float(node, scales=3, zero_points=6, bias=node.input(2))
    return _attend_packed(node, packed, 5, past=node.optional(8), bias=None)


@translates("MultiHeadAttention", domain=MICROSOFT)
def _multi_head_attention(node: Node) -> Results:
    if not node.has_input(2):
        raise UnsupportedError("packed queries, keys and values")
    expect_both(node.optional(6), node.optional(7))
    parts, start = [], 0
    for index in range(3):
        x = node.input(index, "float")
        if node.has_input(3) and x.rank == 3:
            x += take(node.input(3), 0, start, x.shape[2])
            start += fixed(x.shape[2])
        parts.append(split_heads(x, node.positive("num_heads")))
    key, value = append(node.optional(6), parts[1]), append(node.optional(7), parts[2])
    past = key.shape[2] - parts[1].shape[2]
    return _attend(node, [parts[0], key, value], past, 4, node.optional(5)), key, value
