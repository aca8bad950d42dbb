"""The layers of state space models, which carry a state from call to call."""

import math

from ..elements import F32
from ..errors import ModelError
from ..extents import fixed
from ..graph import Tensor
from ..idioms import (
    along,
    pick,
    repeat_each,
    replace_axis,
    stack,
    take,
    unsqueeze,
    widen,
)
from ..node import Node, Results, translates

#: Each place of the window is a term of one elementwise formula.
_MAX_WINDOW = 1024


@translates("CausalConvWithState")
def _causal_convolution(node: Node) -> Results:
    x, weights = node.input(0, "float").expect_rank(3), node.input(1).expect_rank(3)
    window, dilation = fixed(weights.shape[2]), node.positive("dilation", 1)
    if not 1 <= window <= _MAX_WINDOW:
        raise ModelError(f"expected a window of 1 to {_MAX_WINDOW}, got {window}")
    length, history = x.shape[2], (window - 1) * dilation
    if node.has_input(3):
        past = node.input(3).expect_rank(3)
        node.assume.unify(past.shape[2], history, "the state and the window")
        whole = node.graph.concat([past, x], 2)
    else:
        whole = x.pad(2, history, 0)
    taps = widen(x.like(weights)).reshape([x.shape[1], window])
    terms = [
        widen(take(whole, 2, at * dilation, length)) * take(taps, 1, at, 1)
        for at in range(window)
    ]
    y = sum(terms[1:], terms[0])
    if node.has_input(2):
        y += along(widen(node.input(2)), 1, y)
    if node.choice("activation", "none", "silu", "swish") != "none":
        y = y.eltwise("swish", alpha=1)
    return y.cast(x.element), take(whole, 2, length, history)


def _read_heads(node: Node, index: int, heads: int) -> Tensor:
    """An input as [batch, time, head, size], in f32."""
    x = node.input(index, "float").expect_rank(3).cast(F32)
    size = node.assume.split(x.shape[2], heads, "the number of heads")
    return replace_axis(x, 2, heads, size)


def _read_gates(node: Node, heads: int) -> tuple[Tensor | None, Tensor | None]:
    """The factor by which the state decays, and the rate of the delta rule."""
    rule = node.choice("update_rule", "gated_delta", "gated", "delta", "linear")
    for index, word, name in (4, "gated", "decay"), (5, "delta", "beta"):
        if node.has_input(index) != (word in rule):
            article = "a" if word in rule else "no"
            raise ModelError(f"expected {article} {name} for the rule {rule!r}")
    decay = _read_heads(node, 4, heads).eltwise("exp") if "gated" in rule else None
    if "delta" not in rule:
        return decay, None
    return decay, unsqueeze(node.input(5, "float").expect_rank(3).cast(F32), [3])


@translates("LinearAttention")
def _linear_attention(node: Node) -> Results:
    # This is only a hint on how to compute the same result.
    node.ignore("chunk_size")
    key_heads = node.positive("kv_num_heads")
    heads = node.integer("v_num_heads", 0) or key_heads
    query = _read_heads(node, 0, node.positive("q_num_heads"))
    key, value = _read_heads(node, 1, key_heads), _read_heads(node, 2, heads)
    repeats = node.assume.split(heads, key_heads, "the number of key heads")
    query, key = (repeat_each(x, 2, repeats) for x in (query, key))
    sharing = node.assume.split(query.shape[2], heads, "the number of value heads")
    query = replace_axis(query, 2, heads, sharing)
    scale = node.number("scale", 0) or 1 / math.sqrt(fixed(key.shape[3]))
    decay, rate = _read_gates(node, heads)

    batch, length, _, size = value.shape
    state = value.like(0).broadcast([batch, heads, key.shape[3], size])
    if node.has_input(3):
        state = node.input(3, "float").cast(F32).reshape(state.shape)
    states = []
    for time in range(fixed(length)):
        column, row = unsqueeze(pick(key, 1, time), [3]), pick(value, 1, time)
        row = unsqueeze(row, [2])
        if decay is not None:
            state *= unsqueeze(pick(decay, 1, time), [3])
        if rate is not None:
            row -= (state * column).reduce("sum", [2])
            row *= unsqueeze(pick(rate, 1, time), [3])
        state += column * row
        states.append(state)
    history = stack(states, 1) if states else unsqueeze(state, [1]).slice(1, 0, 0)
    y = query.inner_product(history, "btghk,btgkn->btghn", F32) * scale
    y = y.reshape([batch, length, heads * sharing * size]).cast(node.input().element)
    element = node.input(3 if node.has_input(3) else 0).element
    return y, state.cast(element), history.cast(element)
