"""Quantized models, and the fused ops of ONNX Runtime."""

import ml_dtypes
import numpy as np
import pytest
from onnx_models import check, integers, make, normal, runtime

import postfuse
from postfuse.onnx import translate


def test_the_zero_point_is_added_after_rounding():
    model = make(
        "(float[n] x) => (uint8[n] y)",
        "y = QuantizeLinear(x, scale, zero)",
        scale=2.0,
        zero=np.uint8(3),
    )
    x = np.float32([-1, 1, 3, 5, -1e6, 1e6])
    assert check(model, {"x": x})(x).tolist() == [3, 3, 5, 5, 0, 255]


def test_dequantize_matmul_quantize():
    # Scales that are powers of two keep every step exact.
    model = make(
        "(uint8[n, 48] x) => (int8[n, 20] y)",
        """
        a = DequantizeLinear(x, x_scale, x_zero)
        b = DequantizeLinear<axis = 1>(w, w_scale)
        c = MatMul(a, b)
        y = QuantizeLinear(c, y_scale, y_zero)
        """,
        x_scale=0.125,
        x_zero=np.uint8(120),
        w=integers(-128, 128, 48, 20, dtype=np.int8),
        w_scale=2.0 ** integers(-8, -5, 20),
        y_scale=1.0,
        y_zero=np.int8(-5),
    )
    check(model, *({"x": integers(0, 256, n, 48, dtype=np.uint8)} for n in (1, 37)))


def test_dynamically_quantized_layer():
    model = make(
        "(float[b, n, 40] x) => (int32[b, n, 24] sums, float[b, n, 24] y)",
        """
        q, scale, zero = DynamicQuantizeLinear(x)
        sums = MatMulInteger(q, w, zero, w_zero)
        wide = Cast<to = 1>(sums)
        scales = Mul(scale, w_scale)
        y = Mul(wide, scales)
        """,
        w=integers(-128, 128, 40, 24, dtype=np.int8),
        w_zero=integers(-3, 3, 24, dtype=np.int8),
        w_scale=normal(24, scale=0.01),
    )
    inputs = normal(2, 5, 40), abs(normal(1, 1, 40)), 0 * normal(1, 2, 40)
    compiled = check(model, *({"x": x} for x in inputs))
    assert compiled.compilations == 1


@pytest.mark.parametrize("depth", [256, 250])
def test_blocked_4_bit_weights_stay_4_bit(depth):
    model = make(
        f"(float[n, {depth}] x) => (float[n, 160] y)",
        """
        b = DequantizeLinear<axis = 0, block_size = 32>(w, scale, zero)
        y = MatMul(x, b)
        """,
        w=integers(-8, 8, depth, 160, dtype=ml_dtypes.int4),
        scale=normal(8, 160, scale=0.02),
        zero=integers(-2, 2, 8, 160, dtype=ml_dtypes.int4),
    )
    assert [x.nbytes for x in translate(model).resources.values()] == [depth * 80]
    check(model, {"x": normal(1, depth)}, {"x": normal(19, depth)}, tolerance=1e-4)


@pytest.mark.parametrize(
    ("bits", "depth", "zero_points"),
    [
        (4, 512, None),
        (4, 96, "packed"),
        (4, 70, "packed"),
        (4, 64, "float"),
        (8, 64, "packed"),
        (2, 96, None),
    ],
)
def test_matmul_n_bits(bits, depth, zero_points):
    blocks, columns = -(-depth // 32), 72
    zeros = {
        None: {},
        "packed": {"z": integers(0, 256, columns, -(-blocks * bits // 8), dtype="u1")},
        "float": {"z": normal(columns, blocks) + 8},
    }[zero_points]
    model = make(
        f"(float[b, n, {depth}] x) => (float[b, n, {columns}] y)",
        f"""y = com.microsoft.MatMulNBits<K = {depth}, N = {columns}, bits = {bits},
            block_size = 32>(x, w, scales, "{"".join(zeros)}", "", bias)""",
        w=integers(0, 256, columns, blocks, 4 * bits, dtype=np.uint8),
        scales=normal(columns, blocks, scale=0.5**bits),
        bias=normal(columns),
        **zeros,
    )
    assert ("ui4>" in translate(model).text) == (bits < 8)
    calls = {"x": normal(1, 1, depth)}, {"x": normal(2, 9, depth)}
    check(model, *calls, oracle=runtime, tolerance=1e-4)


def test_quantized_pointwise_convolution():
    model = make(
        "(uint8[n, 6, 3, 4] x) => (uint8[n, 4, 4, 4] y)",
        """y = QLinearConv<group = 2, pads = [1, 0, 0, 0]>(
            x, x_scale, x_zero, w, w_scale, w_zero, y_scale, y_zero, bias)""",
        x_scale=0.125,
        x_zero=np.uint8(100),
        w=integers(0, 256, 4, 3, 1, 1, dtype=np.uint8),
        w_scale=2.0 ** integers(-6, -3, 4),
        w_zero=np.full(4, 131, np.uint8),
        y_scale=1.0,
        y_zero=np.uint8(127),
        bias=integers(-999, 999, 4, dtype=np.int32),
    )
    check(model, {"x": integers(0, 256, 2, 6, 3, 4, dtype=np.uint8)}, oracle=runtime)


FUSED = {
    "bias-gelu": "y = com.microsoft.BiasGelu(x, v)",
    "fast-gelu": "y = com.microsoft.FastGelu(x, v)",
    "quick-gelu": "y = com.microsoft.QuickGelu(x)",
    "matmul": "y = com.microsoft.FusedMatMul<transB = 1, alpha = 0.5>(x, square)",
    "dynamic": "y = com.microsoft.DynamicQuantizeMatMul(x, bytes, small, zero, v)",
    "to-float": """q, s, z = DynamicQuantizeLinear(x)
        y = com.microsoft.MatMulIntegerToFloat(q, bytes, s, small, z, zero, v)""",
    "rms": "y = SimplifiedLayerNormalization(x, v)",
    "skip": "y = com.microsoft.SkipLayerNormalization(x, x, v, v, v)",
    "skip-rms": """a, "", "", b = com.microsoft.SkipSimplifiedLayerNormalization(
            x, x, v)
        y = Add(a, b)""",
    "embed": """e, lengths = com.microsoft.EmbedLayerNormalization(
            mask, mask, square, square, square, v, v, mask)
        y = com.microsoft.Attention<num_heads = 2>(e, qkv, qkv_bias, lengths)""",
    "attention": """y = com.microsoft.Attention<num_heads = 2, unidirectional = 1>(
        x, qkv, qkv_bias, mask)""",
    "int8-attention": """q, s, z = DynamicQuantizeLinear(x)
        y = com.microsoft.QAttention<num_heads = 2>(
            q, qkv_bytes, qkv_bias, s, small, mask, z, zero)""",
    "heads": """y = com.microsoft.MultiHeadAttention<num_heads = 2>(
        x, x, x, qkv_bias, mask)""",
    "rotary": """at = Cast<to = 7>(mask)
        y = com.microsoft.RotaryEmbedding(x, at, cos, sin)""",
    "interleaved": """y = com.microsoft.RotaryEmbedding<interleaved = 1, num_heads = 1,
        rotary_embedding_dim = 8>(x, start, cos, sin)""",
}


@pytest.mark.parametrize("name", FUSED)
def test_fused_op(name):
    model = make(
        "(float[b, n, 16] x, int32[b, n] mask) => (float[b, n, 16] y)",
        FUSED[name],
        v=normal(16),
        square=normal(16, 16),
        bytes=integers(0, 256, 16, 16, dtype=np.uint8),
        zero=np.uint8(120),
        small=0.01,
        qkv=normal(16, 48, scale=0.2),
        qkv_bytes=integers(90, 150, 16, 48, dtype=np.uint8),
        qkv_bias=normal(48),
        start=[2],
        cos=normal(12, 4),
        sin=normal(12, 4),
    )
    calls = [
        {"x": normal(2, n, 16), "mask": np.int32(np.arange(n) <= [[n], [n // 2]])}
        for n in (3, 7)
    ]
    assert check(model, *calls, oracle=runtime, tolerance=1e-4).compilations == 1


@pytest.mark.parametrize("attributes", ["softcap = 2.0", "local_window_size = 3"])
def test_group_query_attention_with_a_cache(attributes):
    model = make(
        """(float[b, n, 128] x, int32[b, total] mask, float[b, 2, past, 16] old_keys,
        float[b, 2, past, 16] old_values) => (float[b, n, 64] y,
        float[b, 2, total, 16] keys, float[b, 2, total, 16] values)""",
        f"""
        lengths = ReduceSum<keepdims = 0>(mask, second)
        last = Sub(lengths, one)
        wide = Shape<start = 1>(mask)
        total = Cast<to = 6>(wide)
        y, keys, values = com.microsoft.GroupQueryAttention<num_heads = 4,
            kv_num_heads = 2, do_rotary = 1, {attributes}>(
            x, "", "", old_keys, old_values, last, total, cos, sin)
        """,
        second=[1],
        one=np.int32(1),
        cos=normal(12, 8),
        sin=normal(12, 8),
    )
    calls = [
        {
            "x": normal(len(lengths), n, 128),
            "mask": np.int32(np.arange(past + n) < np.c_[lengths]),
            "old_keys": normal(len(lengths), 2, past, 16),
            "old_values": normal(len(lengths), 2, past, 16),
        }
        for n, past, lengths in [(5, 0, [5, 5]), (1, 5, [6, 3]), (3, 6, [9])]
    ]
    assert check(model, *calls, oracle=runtime, tolerance=1e-4).compilations == 1


@pytest.mark.parametrize(
    ("dtype", "zeros"),
    [(ml_dtypes.int4, 0), (ml_dtypes.uint4, 3), ("u1", 0), ("u1", 2)],
)
def test_quantized_embedding(dtype, zeros):
    high = 256 if dtype == "u1" else 8
    model = make(
        "(int64[b, n] ids) => (float[b, n, 96] y)",
        f"""y = com.microsoft.GatherBlockQuantized<block_size = 32>(
            table, ids, scales, "{"zeros" * bool(zeros)}")""",
        table=integers(0, high, 500, 48 if dtype == "u1" else 96, dtype=dtype),
        scales=normal(500, 3),
        zeros=integers(0, high, 500, zeros, dtype=dtype),
    )
    check(model, {"ids": integers(0, 500, 2, 7)}, oracle=runtime)


QLINEAR = {
    "add": "QLinearAdd(x, s, z, row, t, z, t, z)",
    "mul": "QLinearMul(x, s, z, row, t, z, t, z)",
    "sigmoid": "QLinearSigmoid(x, s, z, fine, z)",
    "leaky-relu": "QLinearLeakyRelu<alpha = 0.25>(x, s, z, t, z)",
    "softmax": "QLinearSoftmax<axis = 1, opset = 13>(cube, s, z, fine, z)",
    "old-softmax": "QLinearSoftmax<axis = 1, opset = 11>(cube, s, z, fine, z)",
    "pool": "QLinearGlobalAveragePool(cube, s, z, t, z)",
    "pool-nwc": "QLinearGlobalAveragePool<channels_last = 1>(cube, s, z, t, z)",
    "where": "QLinearWhere(is_set, x, s, z, row, t, z, t, z)",
    "concat": "QLinearConcat<axis = -1>(t, z, x, s, z, x, t, z)",
    "gemm": "QGemm<alpha = 0.5>(x, s, z, w, scales, zeros, bias, t, z)",
    "gemm-transposed": 'QGemm<transB = 1>(x, s, z, w, scales, zeros, "", t, z)',
}


@pytest.mark.parametrize("dtype", ["uint8", "int8"])
@pytest.mark.parametrize("name", QLINEAR)
def test_op_of_the_qoperator_format(name, dtype):
    model = make(
        f"({dtype}[n, 12] x) => ({dtype}[] y)",
        f"cube = Reshape(x, to)\ny = com.microsoft.{QLINEAR[name]}",
        to=[-1, 3, 4],
        s=0.031,
        t=0.07,
        fine=1 / 256,
        z=np.array(40, dtype),
        row=integers(0, 99, 12, dtype=dtype),
        is_set=normal(12) > 0,
        w=integers(0, 60, 12, 12, dtype=dtype),
        scales=0.002 + abs(normal(12, scale=0.002)),
        zeros=integers(25, 35, 12, dtype=dtype),
        bias=integers(-999, 999, 12, dtype=np.int32),
    )
    x = integers(0, 128, 9, 12, dtype=dtype)
    (expected,) = runtime(model, {"x": x})
    # ONNX Runtime orders the steps in its own ways, so a tie may fall otherwise.
    errors = abs(postfuse.compile(model)(x).astype(int) - expected)
    assert errors.max() <= 1
    assert errors.mean() < 0.05


def test_static_quantization_gives_integer_products():
    model = make(
        "(float[n, 48] x) => (float[n, 20] y)",
        """
        q = QuantizeLinear(x, scale, zero)
        a = DequantizeLinear(q, scale, zero)
        b = DequantizeLinear<axis = 0>(w, w_scale)
        [dense] y = Gemm<transB = 1>(a, b)
        """,
        scale=0.03,
        zero=np.uint8(120),
        w=integers(-128, 128, 20, 48, dtype=np.int8),
        w_scale=normal(20, scale=0.01),
    )
    remarks = check(model, {"x": normal(5, 48)}, tolerance=1e-4).remarks
    folds = [x for x in remarks if x.made and x.name == "fold-into-product"]
    assert [(x.location, x.reason.split(",")[0]) for x in folds] == [
        ("dense", "the product reads the weights as s8"),
        ("dense", "the product reads the source as u8"),
    ]


@pytest.mark.parametrize("per_column", [(), (32,)])
def test_dynamically_quantized_lstm(per_column):
    model = make(
        "(float[4, b, 6] x) => (float[4, 2, b, 8] y, float[2, b, 8] last)",
        """y, last = com.microsoft.DynamicQuantizeLSTM<hidden_size = 8,
            direction = "bidirectional">(x, w, r, bias, "", "", "", "", s, z, t, z)""",
        w=integers(-60, 60, 2, 6, 32, dtype=np.int8),
        r=integers(-60, 60, 2, 8, 32, dtype=np.int8),
        bias=normal(2, 64),
        s=abs(normal(2, *per_column, scale=0.01)),
        t=abs(normal(2, *per_column, scale=0.01)),
        z=np.zeros((2, *per_column), np.int8),
    )
    # A state that rounds the other way moves a gate by one step of each operand.
    check(model, {"x": normal(4, 3, 6)}, oracle=runtime, tolerance=5e-3)
