"""Sequences of a known length."""

import pytest
from onnx_models import check, make, normal, runtime

import postfuse
from postfuse.onnx import UnsupportedError

SEQUENCES = {
    "unbind": """parts = SplitToSequence<axis = -1, keepdims = 0>(x)
        y = SequenceAt(parts, last)""",
    "chunks": """parts = SplitToSequence<axis = 1>(x, two)
        fewer = SequenceErase(parts, zero)
        more = SequenceInsert(fewer, x, last)
        y = ConcatFromSequence<axis = 1>(more)""",
    "stack": """none = SequenceEmpty()
        one = SequenceInsert(none, x)
        both = SequenceInsert(one, x)
        mapped = SequenceMap(both, x) <body = f (float[] a, float[] b) => (float[] c) {
            c = Mul(a, b) }>
        y = ConcatFromSequence<axis = -1, new_axis = 1>(mapped)""",
    "length": """parts = SplitToSequence<axis = 1>(x, sizes)
        count = SequenceLength(parts)
        y = Cast<to = 1>(count)""",
}


@pytest.mark.parametrize("name", SEQUENCES)
def test_sequence(name):
    constants = {"last": -1, "two": 2, "zero": 0, "sizes": [1, 4]}
    proto = make("(float[n, 5] x) => (float[] y)", SEQUENCES[name], **constants)
    calls = {"x": normal(2, 5)}, {"x": normal(3, 5)}
    assert check(proto, *calls, oracle=runtime).compilations == 1


def test_sequence_where_a_tensor_belongs():
    proto = make("(float[2] x) => (float[] y)", "s = SequenceConstruct(x)\ny = Neg(s)")
    with pytest.raises(UnsupportedError, match="Neg with a sequence"):
        postfuse.compile(proto)
