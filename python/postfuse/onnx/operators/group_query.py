"""ONNX Runtime's `GroupQueryAttention`, which keeps a cache for each sequence."""

import math

from ..elements import F32, I64
from ..errors import ModelError
from ..extents import Extent
from ..graph import Tensor
from ..idioms import along, check_range, positions, softmax, split_evenly, take
from ..node import MICROSOFT, Node, Results, translates
from .heads import blend, cap_softly, expect_both, merge_heads, score, split_heads
from .rotary import read_tables, rotate
from .scatter import scatter


def _read_heads(node: Node) -> list[Tensor]:
    """The queries, and the new keys and values."""
    heads, groups = node.positive("num_heads"), node.positive("kv_num_heads")
    if node.has_input(1):
        return [
            split_heads(node.input(index, "float").expect_rank(3), count)
            for index, count in enumerate([heads, groups, groups])
        ]
    packed = split_heads(node.input(0, "float").expect_rank(3), heads + 2 * groups)
    keys_and_values = take(packed, 1, heads, 2 * groups)
    return [take(packed, 1, 0, heads), *split_evenly(keys_and_values, 1, 2)]


def _rotary_places(node: Node, places: Tensor, total: Extent) -> Tensor:
    """Of a first prompt's `position_ids`, ONNX Runtime reads only the first."""
    batch, _, length, _ = places.shape
    if not node.has_input(9):
        return places.reshape([batch, length])
    given = take(node.indices(9).expect_rank(2).cast(I64), 1, 0, length)
    counted = take(take(given, 0, 0, 1), 1, 0, 1) + positions(given, 1)
    is_first_prompt = node.indices(6).reshape([]).cast(I64).equals(length)
    return counted if total == length else is_first_prompt.select(counted, given)


def _write_cache(
    past: Tensor | None, x: Tensor, start: Tensor, total: Extent, is_full: bool
) -> Tensor:
    """Puts `x` at `start`, and zeros from there up to `total`.

    A cache that has room beyond `total` keeps what is there, so it can be written
    in place. `is_full` says that each sequence ends at `total`.
    """
    assume = x.graph.assume
    if past is None:
        past = take(x, 2, 0, 0)
    for axis in (0, 1, 3):
        what = f"axis {axis} of the cache and of what is added to it"
        assume.unify(past.expect_rank(4).shape[axis], x.shape[axis], what)
    if is_full and assume.at_most(total, past.shape[2]):
        return past.update(x, 2, total - x.shape[2])
    has_room = not assume.at_most(past.shape[2], total)
    used = (
        take(past, 2, 0, total) if has_room else past.pad(2, 0, total - past.shape[2])
    )
    used = (positions(used, 2) < start).select(used, 0)
    places = (start + positions(x, 2)).broadcast([*x.shape[:3], 1])
    return scatter(past.update(used, 2, 0) if has_room else used, places, x, 2)


def _weigh(node: Node, scores: Tensor, places: Tensor, lengths: Tensor) -> Tensor:
    """The softmax over the keys that the query at each of `places` sees."""
    is_causal, window = node.flag("causal", True), node.integer("local_window_size", -1)
    if window >= 0 and not is_causal:
        raise ModelError(f"expected no window without 'causal', got {window}")
    # A query in the padding sees what the last one before it does.
    last = places.minimum(lengths - 1) if is_causal else lengths - 1
    keys = positions(scores, 3)
    is_seen = keys <= last
    if window >= 0:
        is_seen &= keys > last - window
    masked = is_seen.select(scores, -math.inf)
    is_smooth = node.integer("smooth_softmax", 0) == 1
    if node.has_input(11) or is_smooth:
        # A sink is one more score, which has no value.
        given = node.optional(11)
        sink = scores.like(0) if given is None else along(given.cast(F32), 1, scores)
        top = masked.reduce("max", [3]).maximum(sink)
        powers = (masked - top).eltwise("exp")
        return powers / (powers.reduce("sum", [3]) + (sink - top).eltwise("exp"))
    return (
        scores.like(0).broadcast(scores.shape) if window == 0 else softmax(masked, [3])
    )


@translates("GroupQueryAttention", domain=MICROSOFT)
def _group_query_attention(node: Node) -> Results:
    node.support_only(
        k_quant_type="NONE",
        v_quant_type="NONE",
        kv_cache_bit_width=0,
        qk_output=0,
        sliding_window_cache=0,
    )
    # These concern the norms of inputs 14 and 15, which are refused.
    node.ignore("qk_norm_epsilon", "q_norm_epsilon", "k_norm_epsilon")
    query, key, value = _read_heads(node)
    past_key, past_value = node.optional(3), node.optional(4)
    expect_both(past_key, past_value)
    (total,) = node.extents(6)

    # Each sequence has its own length, and the first prompt is padded on the right.
    batch, _, length, _ = query.shape
    last = check_range(node.indices(5).reshape([batch]), 0, total - 1, "'seqlens_k'")
    if past_key is not None:
        most = past_key.expect_rank(4).shape[2] + length - 1
        last = check_range(last, 0, most, "'seqlens_k'")
    lengths = along(last, 0, query) + 1
    start = (lengths - length).maximum(0)
    places = (start + positions(query, 2)).broadcast([batch, 1, 1, 1])
    # A layer that shares another's cache has no keys of its own.
    is_shared = key.shape[2] != length and node.assume.equal(key.shape[2], 0)
    if not is_shared:
        node.assume.unify(
            key.shape[2], length, "the numbers of new keys and of queries"
        )

    is_interleaved = node.flag("rotary_interleaved")
    if node.flag("do_rotary"):
        cos, sin = read_tables(node, 7, _rotary_places(node, places, total))
        query = rotate(query, cos, sin, is_interleaved)
        key = key if is_shared else rotate(key, cos, sin, is_interleaved)
    else:
        node.ignore_inputs(7, 8, 9)
    if is_shared:
        node.assume.expect_at_most(total, node.input(3).shape[2], "the total length")
        key, value = (
            (positions(past, 2) < lengths).select(past, 0)
            for past in (node.input(3), node.input(4))
        )
    else:
        is_full = (
            node.input(5).is_known
            and set(node.extents(5)) == {total - 1}
            and node.assume.at_most(length, total)
        )
        key = _write_cache(past_key, key, start, total, is_full)
        value = _write_cache(past_value, value, start, total, is_full)

    scores = score(query, take(key, 2, 0, total), node.number("scale", 0) or None)
    scores = cap_softly(scores, node.number("softcap", 0))
    if node.has_input(10):
        bias = node.input(10, "float").expect_rank(4).cast(F32)
        node.assume.unify(bias.shape[3], total, "the bias and the total length")
        scores += bias
    weights = _weigh(node, scores, places, lengths)
    return merge_heads(blend(weights, take(value, 2, 0, total))), key, value
