"""Attention and rotary ops, against ONNX's evaluator and ONNX Runtime's kernels."""

import numpy as np
import pytest
from onnx_models import check, integers, normal, runtime, single

import postfuse
from postfuse.onnx import ModelError, UnsupportedError

MICROSOFT = "com.microsoft."


def heads(queries, keys):
    return [normal(2, 4, queries, 8), normal(2, 2, keys, 8), normal(2, 2, keys, 6)]


@pytest.mark.parametrize(
    ("more", "attributes"),
    [
        ([], {"is_causal": 1, "softcap": 2.0, "qk_matmul_output_mode": 1}),
        ([None, None, None, np.int64([5, 2])], {"is_causal": 1}),
        ([np.arange(21).reshape(3, 7) > 6], {}),
        ([normal(4, 1, 5)], {"scale": 0.5, "qk_matmul_output_mode": 2}),
        ([], {"left_window_size": 1, "right_window_size": 2}),
        ([None, normal(2, 2, 2, 8), normal(2, 2, 2, 6)], {"is_causal": 1}),
    ],
)
def test_attention(more, attributes):
    check(*single("Attention", heads(3, 7) + more, 4, opset=25, **attributes))


@pytest.mark.parametrize("name", ["left_window_size", "no_such_attribute"])
def test_attribute_that_the_opset_lacks(name):
    model, _ = single("Attention", heads(3, 3), opset=23, **{name: 1})
    with pytest.raises(UnsupportedError, match=name):
        postfuse.compile(model)


def test_past_keys_need_past_values():
    model, _ = single("Attention", [*heads(3, 3), None, normal(2, 2, 2, 8)], opset=23)
    with pytest.raises(ModelError, match="together"):
        postfuse.compile(model)


@pytest.mark.parametrize(("queries", "keys"), [(3, 6), (1, 4), (5, 2), (3, 3)])
@pytest.mark.parametrize("past", [0, 2])
def test_causal_multi_head_attention(queries, keys, past):
    inputs = [normal(2, queries, 16), normal(2, keys, 16), normal(2, keys, 16)]
    if past:
        inputs += [None, None, None, normal(2, 2, past, 8), normal(2, 2, past, 8)]
    op = MICROSOFT + "MultiHeadAttention"
    check(*single(op, inputs, 3, num_heads=2, unidirectional=1), oracle=runtime)


@pytest.mark.parametrize("mask", [[4, 2], [4, 3, 1, 2], [4, 2, 0, 4, 8, 0, 4, 8]])
def test_mask_of_ranges(mask):
    inputs = [normal(2, 4, 8), normal(8, 24), normal(24), np.int32(mask)]
    call = single(MICROSOFT + "Attention", inputs, num_heads=2, do_rotary=0)
    check(*call, oracle=runtime)


def check_group_query(queries, keys, room, lengths, more=(), **attributes):
    batch = len(lengths)
    inputs = [
        normal(batch, queries, 64),
        *(normal(batch, keys, 32) for _ in "kv"),
        *(normal(batch, 2, room, 16) if room else None for _ in "kv"),
        np.int32(lengths) - 1,
        np.int32(max(lengths)),
        normal(20, 8),
        normal(20, 8),
        *more,
    ]
    attributes = {"num_heads": 4, "kv_num_heads": 2, "do_rotary": 1} | attributes
    call = single(MICROSOFT + "GroupQueryAttention", inputs, 3, **attributes)

    def in_place(model, feeds):
        """What ONNX Runtime gives if it writes the caches where they are."""
        y, *caches = runtime(model, feeds)
        for cache, past in zip(caches, inputs[3:5], strict=True):
            if room and keys:
                cache[:, :, max(lengths) :] = past[:, :, max(lengths) :]
        return [y, *caches]

    check(*call, oracle=in_place, tolerance=1e-4)


@pytest.mark.parametrize(
    "attributes",
    [
        {},
        # Without a cap, ONNX Runtime takes a kernel that differs in the padding.
        {"local_window_size": 2, "softcap": 9.0},
        {"local_window_size": 0},
        {"causal": 0},
        {"smooth_softmax": 1},
        {"softcap": -1.0, "do_rotary": 0, "qk_output": 0, "k_quant_type": "NONE"},
    ],
    ids=str,
)
def test_padded_prompt(attributes):
    check_group_query(5, 5, 0, [5, 2], **attributes)


@pytest.mark.parametrize(("queries", "lengths"), [(1, [6, 3]), (3, [5]), (4, [4, 2])])
def test_shared_cache(queries, lengths):
    check_group_query(queries, 0, 7, lengths)


@pytest.mark.parametrize(("queries", "lengths"), [(4, [4, 4]), (1, [6, 3]), (2, [5])])
def test_positions_bias_and_sinks(queries, lengths):
    places = integers(0, 9, len(lengths), queries)
    bias = normal(1, 4, queries, max(lengths))
    check_group_query(queries, queries, 7, lengths, [places, bias, normal(4)])


def test_quantized_cache_is_refused():
    with pytest.raises(UnsupportedError, match="'k_quant_type' other than 'NONE'"):
        check_group_query(1, 1, 0, [1], k_quant_type="PER_TENSOR")


@pytest.mark.parametrize("interleaved", [0, 1])
def test_partial_rotary_embedding(interleaved):
    inputs = [normal(2, 3, 24), normal(9, 2), normal(9, 2), integers(0, 9, 2, 3)]
    attributes = {"num_heads": 3, "rotary_embedding_dim": 4, "interleaved": interleaved}
    check(*single("RotaryEmbedding", inputs, opset=23, **attributes))


@pytest.mark.parametrize("rows", [8, 5])
def test_scales_of_an_integer_product_in_either_order(rows):
    operands = [integers(0, 99, *x, dtype=np.uint8) for x in [(rows, 16), (16, 8)]]
    scales = [normal(8, scale=0.01), np.float32(0.02)]
    for order in scales, scales[::-1]:
        call = single(MICROSOFT + "MatMulIntegerToFloat", operands + order)
        check(*call, oracle=runtime)


@pytest.mark.parametrize(("op", "gates"), [("RNN", 1), ("GRU", 3), ("LSTM", 4)])
def test_empty_sequence_ends_in_zeros(op, gates):
    weights = [normal(1, 2 * gates, 3), normal(1, 2 * gates, 2)]
    inputs = [normal(3, 2, 3), *weights, None, np.int32([0, 2]), normal(1, 2, 2)]
    check(*single(op, inputs, 2, hidden_size=2), oracle=runtime)
