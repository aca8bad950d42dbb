"""Indices out of range are errors, and positions that are inputs stay inputs."""

import numpy as np
import pytest
from onnx_models import check, make, normal, runtime, single

import postfuse

ANGLES = normal(6, 4)
GQA = "com.microsoft.GroupQueryAttention"


def i64(*values):
    return np.array(values, np.int64)


def attention(past, last, total, size=8):
    new = [normal(1, 1, 16), normal(1, 1, 8), normal(1, 1, 8)]
    caches = [normal(1, 1, past, size), normal(1, 1, past, size)]
    return [*new, *caches, np.int32([last]), np.array(total, np.int32)]


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "value"),
    [
        ("Gather", [normal(3, 2), i64(0, 3)], {}, 3),
        ("Gather", [normal(3, 2), np.int32([-4])], {}, -4),
        ("GatherElements", [normal(2, 3), i64([0, 1], [5, 2])], {"axis": 1}, 5),
        # Row 0 and column 4 would be an element of the next row.
        ("GatherND", [normal(3, 3), i64([0, 4])], {}, 4),
        ("ScatterND", [normal(3, 3), i64([0, 4]), normal(1)], {}, 4),
        ("ScatterElements", [normal(3), i64(1, 7), normal(2)], {}, 7),
        ("ReverseSequence", [normal(4, 2), i64(2, 5)], {}, 5),
        (
            "RNN",
            [
                normal(3, 1, 2),
                normal(1, 2, 2),
                normal(1, 2, 2),
                normal(1, 4),
                np.int32([4]),
            ],
            {"hidden_size": 2},
            4,
        ),
        ("NegativeLogLikelihoodLoss", [normal(2, 3), i64(0, -1)], {}, -1),
        ("SoftmaxCrossEntropyLoss", [normal(2, 3), i64(3, 0)], {}, 3),
        (
            "com.microsoft.Attention",
            [normal(1, 3, 4), normal(4, 12), normal(12), np.int32([4])],
            {"num_heads": 2},
            4,
        ),
        ("TensorScatter", [normal(1, 4, 2), normal(1, 2, 2), i64(3)], {}, 3),
        ("RotaryEmbedding", [normal(1, 1, 2, 8), ANGLES, ANGLES, i64([0, 6])], {}, 6),
        (
            "com.microsoft.RotaryEmbedding",
            [normal(1, 2, 8), i64([0, -1]), ANGLES, ANGLES],
            {},
            -1,
        ),
        (GQA, attention(4, 9, 5), {"num_heads": 2, "kv_num_heads": 1}, 9),
    ],
)
def test_out_of_range(op, inputs, attributes, value):
    model, feeds = single(op, inputs, opset=24, **attributes)
    name = op.rpartition(".")[2]
    with pytest.raises(postfuse.Error, match=f"{name}.*got {value}$"):
        postfuse.compile(model).run(list(feeds.values()))


@pytest.mark.parametrize(
    "inputs", [attention(4, 4, 5, size=1), attention(4, 6, 7)], ids=["size", "gap"]
)
def test_a_cache_that_does_not_fit(inputs):
    model, feeds = single(GQA, inputs, num_heads=2, kv_num_heads=1)
    with pytest.raises(postfuse.Error, match="GroupQueryAttention"):
        postfuse.compile(model).run(list(feeds.values()))


def test_a_computed_index_in_a_saved_module(tmp_path):
    table = normal(5, 3)
    model = make(
        "(float[n] x) => (float[n, 3] y)",
        "ids = Cast<to = 7>(x)  y = Gather(table, ids)",
        table=table,
    )
    postfuse.compile(model).save(tmp_path / "model.pfm")
    saved = postfuse.load(tmp_path / "model.pfm")
    assert "kernel 1" not in saved.explain()
    np.testing.assert_array_equal(saved([4.0, -5.0]), table[[4, 0]])
    with pytest.raises(postfuse.Error, match=r"Gather: .* from -5 to 4, got 5$"):
        saved([1.0, 5.0])


WINDOW = make(
    "(float[n, 3] x, int64[1] start, int64[1] end) => (float[m, 3] y)",
    "y = Slice(x, start, end)",
)


def test_positions_stay_inputs(tmp_path):
    x = normal(12, 3)
    spans = (2, 5), (0, 12), (7, 8), (4, 4)
    compiled = check(
        WINDOW, *({"x": x, "start": i64(a), "end": i64(b)} for a, b in spans)
    )
    assert compiled.compilations == 1
    compiled.save(tmp_path / "model.pfm")
    saved = postfuse.load(tmp_path / "model.pfm")
    np.testing.assert_array_equal(saved(x, [3], [9]), x[3:9])
    with pytest.raises(postfuse.Error, match="input 'start' holds -3"):
        saved(x, [-3], [9])


def test_positions_from_the_end_and_past_it():
    x, far = normal(12, 3), np.iinfo(np.int64).max
    spans = (-2, far), (-5, far), (-9, far), (3, 40), (5, 99), (-1, 12)
    calls = ({"x": x, "start": i64(a), "end": i64(b)} for a, b in spans)
    assert check(WINDOW, *calls, oracle=runtime).compilations == 3


def test_a_position_is_also_data():
    model = make(
        "(float[8] x, int64 length) => (float[m] y, float[8] z)",
        """places = Range(zero, length, one)  y = Gather(x, places)
        is_used = Less(all, length)  z = Where(is_used, x, nothing)""",
        zero=0,
        one=1,
        all=np.arange(8),
        nothing=0.0,
    )
    calls = ({"x": normal(8), "length": np.array(n)} for n in (3, 8, 0, 5))
    assert check(model, *calls).compilations == 1
