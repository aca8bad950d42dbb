"""Each variant of attention runs tile by tile, however the model spells it."""

import numpy as np
import pytest
from onnx_models import check, make, normal, reference, runtime

from postfuse.onnx import translate

HEADS = "float[1, 4, n, 16] q, float[1, 4, n, 16] k, float[1, 4, n, 16] v"
GROUPED = "float[1, 4, n, 16] q, float[1, 2, n, 16] k, float[1, 2, n, 16] v"
MERGED = "float[1, n, 64] q, float[1, n, 64] k, float[1, n, 64] v"
CACHED = "float[1, n, 64] q, float[1, n, 32] k, float[1, n, 32] v"
CONSTANTS = {
    "zero": 0,
    "one": 1,
    "first": [0],
    "second": [1],
    "third": [2],
    "last": [-1],
    "twice": [1, 1, 2, 1, 1],
    "four": [1, 4, -1, 16],
    "reach": 31,
    "cap": 3.0,
    "hidden": -np.inf,
    "nothing": 0.0,
    "slopes": -abs(normal(4, 1, 1, scale=0.1)),
    "table": normal(32, 4),
    "sinks": normal(4),
    "sink": normal(1, 4, 1, 1),
}
START = """
    n = Shape <start = 2, end = 3> (q)  count = Squeeze (n)
    at = Range (zero, count, one)  row = Unsqueeze (at, second)
    back = Sub (row, at)  far = Abs (back)  past = GreaterOrEqual (back, zero)
"""
LENGTHS = """
    n = Shape <start = 1, end = 2> (q)  m = Sub (n, second)
    lengths = Cast <to = 6> (m)  count = Squeeze (n)  total = Cast <to = 6> (count)
"""


def spelled(
    chain, softmax="p = Softmax (t)", repeat="K = Identity (k) V = Identity (v)"
):
    return f"""{START} {repeat}
        turned = Transpose <perm = [0, 1, 3, 2]> (K)  s = MatMul (q, turned)
        {chain} {softmax}  y = MatMul (p, V)"""


def group_query(attributes="", more=""):
    return f"""{LENGTHS} y, K, V = com.microsoft.GroupQueryAttention
        <num_heads = 4, kv_num_heads = 2 {attributes}>
        (q, k, v, "", "", lengths, total {more})"""


CAUSAL = "t = Where (past, s, hidden)"
REPEAT = " ".join(
    f"{x}1 = Unsqueeze ({x}, third) {x}2 = Expand ({x}1, twice) "
    f"{x.upper()} = Reshape ({x}2, four)"
    for x in "kv"
)
VARIANTS = {
    "plain": (HEADS, spelled("t = Div (s, cap)")),
    "causal": (HEADS, spelled(CAUSAL)),
    "added mask": (HEADS, spelled("b = Where (past, nothing, hidden) t = Add (s, b)")),
    "window": (
        HEADS,
        spelled("a = Less (far, reach) b = And (a, past) t = Where (b, s, hidden)"),
    ),
    "alibi": (
        HEADS,
        spelled("a = Cast <to = 1> (far) b = Mul (a, slopes) t = Add (s, b)"),
    ),
    "t5": (
        HEADS,
        spelled(
            "a = Min (far, reach) b = Gather (table, a) "
            "c = Transpose <perm = [2, 0, 1]> (b) t = Add (s, c)"
        ),
    ),
    "soft cap": (HEADS, spelled("a = Div (s, cap) b = Tanh (a) t = Mul (b, cap)")),
    "repeated keys": (GROUPED, spelled(CAUSAL, repeat=REPEAT)),
    "sinks": (
        HEADS,
        spelled(
            CAUSAL,
            """a = ReduceMax (t, last) b = Shape (a) c = Expand (sink, b)
            d = Concat <axis = 3> (t, c) e = Softmax (d)
            p = Slice (e, first, n, last)""",
        ),
    ),
    "op": (HEADS, "y = Attention <is_causal = 1, softcap = 3.0> (q, k, v)"),
    "op, grouped": (GROUPED, "y = Attention <is_causal = 1> (q, k, v)"),
    "op, mask": (HEADS, f"{START} y = Attention (q, k, v, past)"),
    "multi-head": (
        MERGED,
        "y = com.microsoft.MultiHeadAttention <num_heads = 4, unidirectional = 1> "
        "(q, k, v)",
    ),
    "group query": (CACHED, group_query(", local_window_size = 31, softcap = 3.0")),
    "group query, sinks": (CACHED, group_query(more=', "", "", "", "", sinks')),
}


def make_variant(name):
    ports, body = VARIANTS[name]
    rank = 4 if ports in (HEADS, GROUPED) else 3
    signature = f"({ports}) => (float[{', '.join('?' * rank)}] y)"
    return make(signature, body, opset=23, **CONSTANTS)


def make_feeds(model, length):
    return {
        port.name: normal(
            *(x.dim_value or length for x in port.type.tensor_type.shape.dim), scale=0.5
        )
        for port in model.graph.input
    }


@pytest.mark.parametrize("name", VARIANTS)
def test_attention_is_tiled(name):
    model = make_variant(name)
    oracle = runtime if "microsoft" in VARIANTS[name][1] else reference
    compiled = check(model, make_feeds(model, 400), oracle=oracle)
    remarks = [str(x) for x in compiled.remarks if "tile-by-tile" in str(x)]
    assert sum("can run tile by tile" in x for x in remarks) >= 2, remarks


def test_layers_share_their_rotary_tables():
    def layer(at):
        return f"""y{at + 1}, K{at}, V{at} = com.microsoft.GroupQueryAttention
            <num_heads = 1, kv_num_heads = 1, do_rotary = 1>
            (y{at}, y{at}, y{at}, k{at}, v{at}, last, total, cos, sin)"""

    caches = ", ".join(f"float[1, 1, p, 16] {x}" for x in ("k0", "v0", "k1", "v1"))
    model = make(
        f"(float[1, n, 16] y0, int32[1] last, {caches}) => (float[1, n, 16] y2)",
        f"""n = Shape <start = 1, end = 2> (y0)  p = Shape <start = 2, end = 3> (k0)
        both = Add (n, p)  total = Cast <to = 6> (both)  {layer(0)} {layer(1)}""",
        cos=normal(64, 8),
        sin=normal(64, 8),
    )
    # All but the first axis of a name are only compared with that one.
    text = translate(model).text
    assert text.count("tensor.dim") - text.count('"axis 2 of ') == 2


def test_tiles_do_not_change_the_order_of_a_sum():
    model = make(
        "(float[200, n] x, float[200, 8] w) => (float[n, 8] y)",
        "t = Transpose (x)  p = Softmax (t)  y = MatMul (p, w)",
    )
    compiled = check(model, {"x": normal(200, 5), "w": normal(200, 8)})
    assert not any(x.made for x in compiled.remarks if x.name == "tile-by-tile")
