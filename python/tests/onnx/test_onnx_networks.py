"""Whole networks, spelled as exporters spell them."""

import numpy as np
import pytest
from onnx_models import check, integers, make, normal, runtime

WIDTH, HEADS, SIZE = 32, 4, 8


def split_heads(name, source, weights):
    return f"""
        {name}0 = MatMul({source}, {weights})
        {name}_shape = Shape({name}0)
        {name}_rows = Slice({name}_shape, first, third)
        {name}_to = Concat<axis = 0>({name}_rows, heads)
        {name}1 = Reshape({name}0, {name}_to)
        {name} = Transpose<perm = [0, 2, 1, 3]>({name}1)
    """


def attention_weights():
    names = "wq", "wk", "wv", "wo"
    return {name: normal(WIDTH, WIDTH, scale=0.2) for name in names} | {
        "first": [0],
        "third": [2],
        "heads": [-1, SIZE],
        "merged": [0, 0, -1],
        "root": SIZE**0.5,
        "zero": 0,
        "one": 1,
    }


ATTEND = """
    turned = Transpose<perm = [0, 1, 3, 2]>(keys)
    products = MatMul(queries, turned)
    scaled = Div(products, root)
    scores = Add(scaled, bias)
    weights = Softmax<axis = -1>(scores)
    mixed = MatMul(weights, values)
    rows = Transpose<perm = [0, 2, 1, 3]>(mixed)
    joined = Reshape(rows, merged)
    projected = MatMul(joined, wo)
    attended = Add(projected, x)
"""


def test_encoder_takes_any_batch_and_length_with_one_module():
    model = make(
        "(int64[batch, length] ids, int64[batch, length] mask)"
        " => (float[batch, length, 32] y, float[batch, 32] pooled)",
        f"""
        shape = Shape(ids)
        length = Gather(shape, one)
        end = Unsqueeze(length, first)
        places = Slice(counting, first, end, second)
        words = Gather(vocabulary, ids)
        offsets = Gather(positions, places)
        embedded = Add(words, offsets)
        x = LayerNormalization(embedded, gain, shift)
        wide = Unsqueeze(mask, middle)
        seen = Cast<to = 9>(wide)
        bias = Where(seen, nothing, lowest)
        {split_heads("queries", "x", "wq")}
        {split_heads("keys", "x", "wk")}
        {split_heads("values", "x", "wv")}
        {ATTEND}
        up = MatMul(attended, w_up)
        active = Gelu(up)
        down = MatMul(active, w_down)
        y = LayerNormalization(down, gain, shift)
        pooled = ReduceMean<keepdims = 0>(y, second)
        """,
        **attention_weights(),
        second=[1],
        middle=[1, 2],
        nothing=0.0,
        lowest=-1e9,
        counting=np.arange(64)[None],
        vocabulary=normal(200, WIDTH),
        positions=normal(64, WIDTH),
        gain=normal(WIDTH),
        shift=normal(WIDTH),
        w_up=normal(WIDTH, 160, scale=0.2),
        w_down=normal(160, WIDTH, scale=0.1),
    )
    calls = [
        {
            "ids": integers(-200, 200, batch, length),
            "mask": (np.arange(length) <= integers(0, length, batch, 1)) * 1,
        }
        for batch, length in [(1, 1), (3, 7), (1, 64), (5, 2)]
    ]
    assert check(model, *calls, tolerance=1e-4).compilations == 1


def rotate(name, source):
    return f"""
        {name}_low, {name}_high = Split<axis = -1, num_outputs = 2>({source})
        {name}_negated = Neg({name}_high)
        {name}_turned = Concat<axis = -1>({name}_negated, {name}_low)
        {name}_real = Mul({source}, cos)
        {name}_imaginary = Mul({name}_turned, sin)
        {name} = Add({name}_real, {name}_imaginary)
    """


def decoder_calls(steps):
    return [
        {
            "x": normal(batch, length, WIDTH),
            "old_keys": normal(batch, HEADS, past, SIZE),
            "old_values": normal(batch, HEADS, past, SIZE),
        }
        for batch, length, past in steps
    ]


DECODER = """(float[batch, length, 32] x, float[batch, 4, past, 8] old_keys,
    float[batch, 4, past, 8] old_values) => (float[batch, length, 32] y,
    float[batch, 4, total, 8] keys, float[batch, 4, total, 8] values)"""


def test_decoder_block_prefills_and_steps_with_one_module():
    model = make(
        DECODER,
        f"""
        normal = RMSNormalization(x, gain)
        cache_shape = Shape(old_keys)
        past = Gather(cache_shape, two)
        shape = Shape(x)
        length = Gather(shape, one)
        total = Add(past, length)
        places = Range(past, total, one)
        column = Unsqueeze(places, second)
        times = Cast<to = 1>(column)
        angles = Mul(times, frequencies)
        cos = Cos(angles)
        sin = Sin(angles)
        {split_heads("q", "normal", "wq")}
        {split_heads("k", "normal", "wk")}
        {split_heads("v", "normal", "wv")}
        {rotate("queries", "q")}
        {rotate("new_keys", "k")}
        keys = Concat<axis = 2>(old_keys, new_keys)
        values = Concat<axis = 2>(old_values, v)
        everywhere = Range(zero, total, one)
        future = Greater(everywhere, column)
        bias = Where(future, lowest, nothing)
        {ATTEND}
        gate = MatMul(attended, w_gate)
        open = Sigmoid(gate)
        silu = Mul(gate, open)
        up = MatMul(attended, w_up)
        gated = Mul(silu, up)
        y = MatMul(gated, w_down)
        """,
        opset=23,
        **attention_weights(),
        two=2,
        second=[1],
        nothing=0.0,
        lowest=-np.inf,
        frequencies=np.tile(0.1 ** np.arange(SIZE // 2), 2),
        gain=normal(WIDTH),
        w_gate=normal(WIDTH, 48, scale=0.2),
        w_up=normal(WIDTH, 48, scale=0.2),
        w_down=normal(48, WIDTH, scale=0.1),
    )
    calls = decoder_calls([(2, 5, 0), (2, 1, 5), (1, 1, 40), (3, 4, 1)])
    assert check(model, *calls, tolerance=1e-4).compilations == 1


def test_attention_and_rotary_ops_keep_their_extents_dynamic():
    model = make(
        DECODER,
        """
        shape = Shape<end = 2>(x)
        places = Expand(three, shape)
        q = RotaryEmbedding<num_heads = 4>(x, cos, sin, places)
        y, keys, values = Attention<q_num_heads = 4, kv_num_heads = 4, is_causal = 1>(
            q, x, x, "", old_keys, old_values)
        """,
        opset=23,
        three=3,
        cos=normal(5, SIZE // 2),
        sin=normal(5, SIZE // 2),
    )
    calls = decoder_calls([(2, 5, 3), (2, 1, 5), (1, 3, 40)])
    assert check(model, *calls, tolerance=1e-4).compilations == 1


def test_recommender():
    model = make(
        "(float[batch, 13] dense, int64[batch, bag] history, int32[batch] item)"
        " => (float[batch, 1] score, int64[batch] best)",
        """
        hidden = Gemm<transB = 1>(dense, w_dense, b_dense)
        bottom = Relu(hidden)
        buckets = Mod(history, rows)
        seen = Gather(table, buckets)
        pooled = ReduceSum(seen, second)
        wanted = Gather(table, item)
        a = Unsqueeze(bottom, second)
        b = Unsqueeze(wanted, second)
        features = Concat<axis = 1>(a, b, pooled)
        pairs = Einsum<equation = "bik,bjk->bij">(features, features)
        flat = Flatten(pairs)
        lower = Gather<axis = 1>(flat, triangle)
        both = Concat<axis = 1>(bottom, lower)
        logit = Gemm(both, w_top)
        score = Sigmoid(logit)
        best = ArgMax<axis = 1, keepdims = 0>(lower)
        """,
        rows=1000,
        second=[1],
        triangle=[3, 6, 7],
        table=normal(1000, 16, scale=0.3),
        w_dense=normal(16, 13, scale=0.3),
        b_dense=normal(16),
        w_top=normal(19, 1, scale=0.3),
    )
    calls = [
        {
            "dense": normal(batch, 13),
            "history": integers(-(1 << 40), 1 << 40, batch, bag),
            "item": integers(0, 1000, batch, dtype=np.int32),
        }
        for batch, bag in [(1, 1), (33, 5), (4, 0)]
    ]
    assert check(model, *calls, oracle=runtime).compilations == 1


def test_lstm_cell():
    model = make(
        "(float[n, 10] x, float[n, 24] h, float[n, 24] c)"
        " => (float[n, 24] new_h, float[n, 24] new_c)",
        """
        both = Concat<axis = 1>(x, h)
        gates = Gemm<transB = 1>(both, w, b)
        i0, f0, g0, o0 = Split<axis = 1, num_outputs = 4>(gates)
        i = Sigmoid(i0)
        f = Sigmoid(f0)
        g = Tanh(g0)
        o = Sigmoid(o0)
        kept = Mul(f, c)
        written = Mul(i, g)
        new_c = Add(kept, written)
        squashed = Tanh(new_c)
        new_h = Mul(o, squashed)
        """,
        w=normal(96, 34, scale=0.2),
        b=normal(96),
    )
    calls = [
        {"x": normal(n, 10), "h": normal(n, 24), "c": normal(n, 24)} for n in (1, 9)
    ]
    assert check(model, *calls).compilations == 1


@pytest.mark.parametrize(
    ("op", "gates", "attributes"),
    [
        ("LSTM", 4, "clip = 1.5"),
        ("LSTM", 4, "input_forget = 1"),
        ("GRU", 3, "linear_before_reset = 1"),
        ("GRU", 3, "linear_before_reset = 0"),
        ("RNN", 1, 'activations = ["Relu", "LeakyRelu"], activation_alpha = [0.3]'),
    ],
)
def test_bidirectional_layer_with_ragged_sequences(op, gates, attributes):
    model = make(
        "(float[time, n, 5] x, int32[n] lengths, float[2, n, 6] start)"
        " => (float[time, 2, n, 6] y, float[2, n, 6] last)",
        f"""y, last = {op}<hidden_size = 6, direction = "bidirectional", {attributes}>(
            x, w, r, b, lengths, start)""",
        w=normal(2, gates * 6, 5),
        r=normal(2, gates * 6, 6, scale=0.3),
        b=normal(2, gates * 12),
    )
    calls = [
        {
            "x": normal(3, n, 5),
            "lengths": integers(1, 4, n, dtype=np.int32),
            "start": normal(2, n, 6),
        }
        for n in (1, 7)
    ]
    assert check(model, *calls, oracle=runtime, tolerance=1e-4).compilations == 1


@pytest.mark.parametrize(("group", "stride", "pad"), [(1, 1, 0), (2, 2, 1)])
def test_pointwise_convolution(group, stride, pad):
    model = make(
        "(float[n, 6, h, w] x) => (float[n, 4, p, q] y)",
        f"""y = Conv<group = {group}, strides = [{stride}, 1],
            pads = [{pad}, 0, 0, {pad}]>(x, weights, bias)""",
        weights=normal(4, 6 // group, 1, 1),
        bias=normal(4),
    )
    compiled = check(model, {"x": normal(2, 6, 5, 3)}, {"x": normal(1, 6, 2, 7)})
    assert compiled.compilations == 1


@pytest.mark.parametrize(
    ("window", "attributes"),
    [
        ((4, 4, 4), 'strides = [4, 4], dilations = [1, 1], auto_pad = "VALID"'),
        ((2, 2, 3), "strides = [2, 3], pads = [1, 0, 2, 1], group = 2"),
        ((4, 1, 3), "strides = [2, 3], kernel_shape = [1, 3]"),
    ],
)
def test_patch_embedding(window, attributes):
    model = make(
        "(float[b, 4, h, w] x) => (float[b, 6, rows, columns] y)",
        f"y = Conv<{attributes}>(x, weights, bias)",
        weights=normal(6, *window),
        bias=normal(6),
    )
    calls = {"x": normal(2, 4, 8, 12)}, {"x": normal(1, 4, 13, 7)}
    assert check(model, *calls, oracle=runtime).compilations == 1
