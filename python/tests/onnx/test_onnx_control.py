"""Loops, branches and recurrent layers that the module itself runs."""

import numpy as np
import pytest
from onnx_models import check, integers, make, normal, runtime

import postfuse
from postfuse.onnx import translate

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
STEP = "(int64 i, bool c, float[] state) => (bool c, float[] next"


def count_in(model, text):
    """How often `text` is in the one module that serves all calls of `model`."""
    return translate(model).text.count(text)


def layer(op, attributes="", directions=1, extras=()):
    """A layer from 5 inputs to 6 units, with the optional inputs in `extras`."""
    rows, states = 6 * GATES[op], ["h", "c"][: 1 + (op == "LSTM")]
    is_batch_first = "layout" in attributes
    ports = {
        "x": "float[batch, n, 5]" if is_batch_first else "float[n, batch, 5]",
        "lengths": "int32[batch]",
    }
    for name in states:
        ports[name] = f"float[{'batch, D' if is_batch_first else 'D, batch'}, 6]"
    slots = ["b", "lengths", *states, *["p"] * (op == "LSTM")]
    given = ", ".join(name if name in extras else '""' for name in slots)
    inputs = ", ".join(
        f"{kind.replace('D', str(directions))} {name}"
        for name, kind in ports.items()
        if name in ("x", *extras)
    )
    outputs = ["y", *(f"last_{name}" for name in states)]
    return make(
        f"({inputs}) => ({', '.join(f'float[] {name}' for name in outputs)})",
        f"{', '.join(outputs)} = {op}<hidden_size = 6 {attributes}>(x, w, r, {given})",
        w=normal(directions, rows, 5, scale=0.5),
        r=normal(directions, rows, 6, scale=0.5),
        b=normal(directions, 2 * rows),
        p=normal(directions, 18),
    )


def feeds_for(model, length, batch):
    sizes = {"n": length, "batch": batch}
    feeds = {
        port.name: normal(
            *(
                sizes.get(x.dim_param, x.dim_value)
                for x in port.type.tensor_type.shape.dim
            )
        )
        for port in model.graph.input
    }
    if "lengths" in feeds:
        feeds["lengths"] = integers(1, length + 1, batch, dtype=np.int32)
    return feeds


@pytest.mark.parametrize(
    ("op", "attributes", "extras"),
    [
        ("RNN", "", ()),
        ("RNN", ', direction = "reverse", activations = ["Relu"]', ("b", "h")),
        ("GRU", "", ("b", "lengths")),
        ("GRU", ', linear_before_reset = 1, direction = "bidirectional"', ("b", "h")),
        ("LSTM", "", ("b",)),
        ("LSTM", ", clip = 0.7, input_forget = 1", ("b", "h", "c")),
        ("LSTM", ', direction = "bidirectional"', ("b", "lengths", "h", "c", "p")),
    ],
)
def test_a_layer_is_one_module_for_every_length(op, attributes, extras):
    directions = 1 + ("bidirectional" in attributes)
    model = layer(op, attributes, directions, extras)
    assert count_in(model, "scf.for") == directions
    shapes = [(1, 1), (2, 3), (7, 2), (40, 1)]
    check(model, *(feeds_for(model, *shape) for shape in shapes), oracle=runtime)


def test_a_layer_with_the_batch_first():
    model = layer("LSTM", ", layout = 1", extras=("b",))
    check(model, feeds_for(model, 5, 3), feeds_for(model, 2, 4))


def test_no_steps_leave_the_first_states():
    model = layer("LSTM", extras=("h", "c"))
    feeds = feeds_for(model, 0, 3)
    y, hidden, memory = postfuse.compile(model).run(list(feeds.values()))
    assert y.shape == (0, 1, 3, 6)
    np.testing.assert_array_equal([hidden, memory], [feeds["h"], feeds["c"]])


@pytest.mark.parametrize(
    ("op", "attributes", "kinds"),
    [
        ("RNN", "", ["contraction"]),
        ("LSTM", "", ["contraction", "map"]),
        ("GRU", ", linear_before_reset = 1", ["contraction", "map"]),
    ],
)
def test_the_kernels_of_a_step(op, attributes, kinds):
    model = postfuse.compile(layer(op, attributes, extras=("b",)))
    lines = model.explain(full=True).splitlines()
    assert [x.split()[2] for x in lines if x.startswith("    kernel ")] == kinds


def test_scan_on_any_axis_and_in_either_direction():
    body = """(float[] sum, float[] a, float[] b)
        => (float[] next, float[] p, float[] q) {
        p = Mul(a, b)
        next = Add(sum, p)
        q = Identity(sum)
    }"""
    model = make(
        "(float[3] zero, float[n, 3] x, float[3, n] z)"
        "=> (float[] s, float[] p, float[] q)",
        f"""s, p, q = Scan(zero, x, z) <num_scan_inputs = 2, body = step {body},
            scan_input_axes = [0, 1], scan_input_directions = [1, 0],
            scan_output_axes = [1, 0], scan_output_directions = [0, 1]>""",
    )
    assert count_in(model, "scf.for") == 1
    calls = (
        {"zero": normal(3), "x": normal(n, 3), "z": normal(3, n)} for n in (1, 4, 5)
    )
    check(model, *calls, oracle=runtime)


def test_a_loop_that_its_data_ends():
    model = make(
        "(float[n] x, int64 most, bool go) => (float[] y)",
        """y = Loop(most, go, x) <body = step
            (int64 i, bool c, float[] state) => (bool on, float[] next) {
            next = Mul(state, half)
            top = ReduceMax<keepdims = 0>(next)
            on = Greater(top, half)
        }>""",
        half=0.5,
    )
    assert count_in(model, "scf.while") == 1
    calls = (
        {"x": np.float32([1, top, 3]), "most": np.array(most), "go": np.array(go)}
        for top, most, go in [
            (90, 99, True),
            (4, 99, True),
            (90, 2, True),
            (9, 0, True),
            (9, 5, False),
        ]
    )
    check(model, *calls, oracle=runtime)


def test_a_loop_slices_with_its_index():
    model = make(
        "(float[n, 4] x, float[1, 4] first) => (float[] y, float[] all)",
        f"""count = Shape<end = 1>(x)
        y, all = Loop(count, "", first) <body = step {STEP}, float[] row) {{
            start = Unsqueeze(i, zero)
            end = Add(start, one)
            row = Slice(x, start, end)
            next = Sub(row, state)
        }}>""",
        zero=[0],
        one=[1],
    )
    assert count_in(model, "scf.for") == 1
    calls = ({"x": normal(n, 4), "first": normal(1, 4)} for n in (1, 6))
    check(model, *calls, oracle=runtime)


@pytest.mark.parametrize("reduction", ["ReduceSum", "ReduceMean", "ReduceMax"])
def test_bags_of_embeddings(reduction):
    model = make(
        "(int64[n] ids, float[n] weights, int64[bags] starts, int64[bags] ends)"
        "=> (float[] y)",
        f"""count = Size(starts)
        y = Loop(count, yes) <body = bag (int64 i, bool c) => (bool c, float[] total) {{
            at = Unsqueeze(i, zero)
            start = Gather(starts, at)
            end = Gather(ends, at)
            own = Slice(ids, start, end, zero)
            rows = Gather(table, own)
            scales = Slice(weights, start, end, zero)
            column = Unsqueeze(scales, one)
            terms = Mul(rows, column)
            total = {reduction}<keepdims = 0>(terms, zero)
        }}>""",
        yes=True,
        zero=[0],
        one=[1],
        table=normal(50, 7),
    )
    assert count_in(model, "scf.for") == 1
    bounds = [(0, 1), (1, 9), (9, 30), (-3, 99), (4, 20)]
    bounds += [(5, 5), (8, 2)] * (reduction == "ReduceSum")
    starts, ends = np.array(bounds).T
    feeds = {"ids": integers(-50, 50, 30), "weights": normal(30)}
    check(model, feeds | {"starts": starts, "ends": ends}, oracle=runtime)


def test_a_branch_on_data_inside_a_loop():
    model = make(
        "(float[4] x) => (float[] y)",
        f"""y = Loop(count, "", x) <body = step {STEP}) {{
            top = ReduceMax<keepdims = 0>(state)
            is_large = Greater(top, two)
            next = If(is_large) <
                then_branch = halve () => (float[] less) {{ less = Div(state, two) }},
                else_branch = grow () => (float[] more) {{ more = Exp(state) }}>
        }}>""",
        count=9,
        two=2.0,
    )
    assert count_in(model, "scf.if") == 1
    check(model, {"x": normal(4)}, {"x": normal(4) + 40}, oracle=runtime)


def test_a_branch_whose_shapes_differ_is_chosen_at_the_call():
    model = make(
        "(float[4] x, bool c) => (float[] y)",
        """y = If(c) <
            then_branch = same () => (float[] a) { a = Neg(x) },
            else_branch = twice () => (float[] b) { b = Concat<axis = 0>(x, x) }>""",
    )
    check(model, *({"x": normal(4), "c": np.array(c)} for c in (True, False)))


@pytest.mark.parametrize(
    "nodes",
    [
        f"""y = Loop(three, "", x) <body = grow {STEP}) {{
            next = Concat<axis = 0>(state, x) }}>""",
        """shape = Loop(three, "", one) <body = twice
            (int64 i, bool c, int64[] n) => (bool c, int64[] m) { m = Add(n, n) }>
        y = Tile(x, shape)""",
    ],
    ids=["state", "result"],
)
def test_a_loop_that_gives_a_shape_is_unrolled(nodes):
    model = make("(float[2] x) => (float[] y)", nodes, three=3, one=[1])
    assert count_in(model, "scf.") == 0
    check(model, {"x": normal(2)}, oracle=runtime)


def test_a_bad_index_is_an_error_only_where_it_is_read():
    model = make(
        "(float[4] x, int64[1] at, bool c) => (float[] y)",
        """y = If(c) <
            then_branch = pick () => (float[] a) { a = Gather(x, at) },
            else_branch = top () => (float[] b) { b = ReduceMax(x) }>""",
    )
    compiled = check(model, {"x": normal(4), "at": np.array([9]), "c": np.array(False)})
    with pytest.raises(postfuse.Error, match="from -4 to 3, got 9"):
        compiled(normal(4), np.array([9]), np.array(True))
