"""The steps that all attention ops share. Heads are [batch, head, place, size]."""

import math

from ..elements import F32
from ..errors import ModelError
from ..extents import Extent, fixed
from ..graph import Tensor
from ..idioms import merge_axes, replace_axis


def split_heads(x: Tensor, heads: Extent) -> Tensor:
    """From [batch, length, heads * size], unless `x` is split already."""
    if x.expect_rank(3, 4).rank == 4:
        return x
    size = x.graph.assume.split(x.shape[2], heads, "the number of heads")
    return replace_axis(x, 2, heads, size).transpose([0, 2, 1, 3])


def merge_heads(x: Tensor) -> Tensor:
    return merge_axes(x.transpose([0, 2, 1, 3]), 2)


def append(past: Tensor | None, x: Tensor) -> Tensor:
    return x if past is None else x.graph.concat([past, x], 2)


def expect_both(past_key: Tensor | None, past_value: Tensor | None) -> None:
    if (past_key is None) != (past_value is None):
        raise ModelError("expected past keys and past values together, got only one")


def _group(x: Tensor, shared: Tensor) -> Tensor:
    """Gives an axis to the heads of `x` that use the same head of `shared`."""
    groups = shared.shape[1]
    sharing = x.graph.assume.split(x.shape[1], groups, "the number of key heads")
    return replace_axis(x, 1, groups, sharing)


def score(query: Tensor, key: Tensor, scale: float | None) -> Tensor:
    """The scaled product of each query and each key, in f32."""
    if query.shape[1] == key.shape[1]:
        scores = query.inner_product(key, "bhmk,bhnk->bhmn", F32)
    else:
        grouped = _group(query, key).inner_product(key, "bghmk,bgnk->bghmn", F32)
        scores = merge_axes(grouped, 1)
    return scores * (1 / math.sqrt(fixed(query.shape[3])) if scale is None else scale)


def cap_softly(scores: Tensor, cap: float) -> Tensor:
    return (scores / cap).eltwise("tanh") * cap if cap > 0 else scores


def blend(weights: Tensor, value: Tensor) -> Tensor:
    """The sum of the values, by the weights of each query."""
    if weights.shape[1] == value.shape[1]:
        return weights.inner_product(value, "bhmk,bhkn->bhmn", value.element)
    y = _group(weights, value).inner_product(value, "bghmk,bgkn->bghmn", value.element)
    return merge_axes(y, 1)
