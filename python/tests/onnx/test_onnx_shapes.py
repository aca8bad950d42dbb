"""Extents that vary between calls: what one module serves, and what it cannot."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from onnx_models import check, integers, make, normal, runtime

import postfuse
from postfuse import Error
from postfuse.onnx import UnsupportedError, translate
from postfuse.onnx.assumptions import Assumptions
from postfuse.onnx.extents import Formula, Symbol, evaluate
from postfuse.onnx.model import MAX_VARIANTS

MATRIX = "(float[m, n] x) => (float[p, q] y)"
END = (1 << 63) - 1


def matrices(*shapes):
    return [{"x": normal(*shape)} for shape in shapes]


@pytest.mark.parametrize(
    "body",
    [
        # PyTorch's `expand(-1, ...)`.
        """shape = Shape(x)
        columns = Gather(shape, second)
        wanted = Concat<axis = 0>(minus, columns)
        is_kept = Equal(wanted, minus)
        to = Where(is_kept, second, wanted)
        sums = ReduceSum(x, second)
        y = Expand(sums, to)""",
        """size = Size(x)
        count = Cast<to = 1>(size)
        root = Sqrt(count)
        y = Div(x, root)""",
        """columns = Shape<start = 1>(x)
        half = Div(columns, third)
        y = Slice(x, half, columns, second)""",
        """shape = Shape(x)
        ones = ConstantOfShape<value = float[1] {1}>(shape)
        lower = Trilu<upper = 0>(ones)
        y = Mul(x, lower)""",
        """shape = Shape(x)
        y = Tile(x, shape)""",
        """last = Gather<axis = 1>(x, minus_one)
        y = Unsqueeze(last, first)""",
        "y = CumSum<reverse = 1, exclusive = 1>(x, minus_one)",
        'y = Pad<mode = "reflect">(x, pads)',
        "y = Slice(x, minus, lowest, second, minus)",
        "a, y = Split<axis = 1, num_outputs = 2>(x)",
    ],
)
def test_shape_arithmetic_needs_one_module(body):
    model = make(
        MATRIX,
        body,
        first=[0],
        second=[1],
        third=[2],
        minus=[-1],
        minus_one=-1,
        lowest=[-END],
        pads=[1, 2, 0, 1],
    )
    assert check(model, *matrices((2, 3), (5, 8), (3, 19))).compilations == 1


@pytest.mark.parametrize(
    ("start", "end", "step"),
    [(-4, END, 1), (2, 6, 1), (1, -1, 2), (5, -END, -2), (-2, 1, -1), (-3, 5, 1)],
)
def test_slices_are_clamped_for_every_length(start, end, step):
    model = make(
        MATRIX, "y = Slice(x, s, e, a, t)", s=[start], e=[end], a=[1], t=[step]
    )
    check(model, *matrices(*((2, n) for n in (9, 1, 0, 3, 4, 6, 30))))


def test_a_dynamic_extent_of_one_still_broadcasts():
    model = make("(float[a, 3] x, float[b, 3] z) => (float[c, 3] y)", "y = Sub(x, z)")
    sizes = (4, 4), (1, 1), (1, 5), (1, 7), (6, 1), (2, 2)
    compiled = check(model, *({"x": normal(a, 3), "z": normal(b, 3)} for a, b in sizes))
    assert compiled.compilations == 3
    with pytest.raises(Error, match=r"Sub 'y'.* \[2, 3\] and \[5, 3\] to agree"):
        compiled(normal(2, 3), normal(5, 3))


def test_one_name_for_extents_that_must_agree():
    model = make("(float[n] x, float[n] z) => (float[n] y)", "y = Add(x, z)")
    with pytest.raises(Error, match=r"'z': expected axis 0 \(n\) to be 3 as in 'x'"):
        postfuse.compile(model)(normal(3), normal(2))


def test_a_zero_from_a_shape_copies_the_extent():
    model = make(
        "(float[m, n] x, float[k] z) => (float[p, q] y)",
        """rows = Shape(z)
        to = Concat<axis = 0>(rows, minus)
        y = Reshape(x, to)""",
        minus=[-1],
    )
    check(model, *({"x": normal(4, 6), "z": normal(k)} for k in (2, 0, 3)))


BRANCH = make(
    MATRIX,
    """rows = Shape<end = 1>(x)
    is_one = Equal(rows, one)
    y = If(is_one) <
        then_branch = a () => (float[m, n] negated) { negated = Neg(x) },
        else_branch = b () => (float[n, m] turned) { turned = Transpose(x) }>""",
    one=[1],
)


def test_a_branch_on_an_extent_has_a_module_for_each_side():
    assert check(BRANCH, *matrices((3, 4), (1, 4), (2, 9), (1, 1))).compilations == 2


def test_a_saved_module_checks_what_was_assumed(tmp_path):
    postfuse.compile(BRANCH).save(tmp_path / "branch.pfm")
    loaded, x = postfuse.load(tmp_path / "branch.pfm"), normal(3, 4)
    np.testing.assert_array_equal(loaded(x=x), x.T)
    with pytest.raises(Error, match="m != 1"):
        loaded(x[:1])


RESHAPE = make("(float[m, n] x, int64[2] to) => (float[p, q] y)", "y = Reshape(x, to)")


def test_a_shape_input_is_specialised_on_with_a_bounded_cache():
    compiled = postfuse.compile(RESHAPE)
    with pytest.raises(Error, match=r"call the model first.*'to'"):
        compiled.explain()
    for rows in [*range(1, MAX_VARIANTS + 1), 1, MAX_VARIANTS + 1, 1]:
        x = normal(rows, rows % 3 + 1)
        np.testing.assert_array_equal(compiled(x, [rows, -1]), x)
    assert compiled.compilations == MAX_VARIANTS + 1
    compiled(normal(2, 2), [2, -1])
    assert compiled.compilations == MAX_VARIANTS + 2


def test_threads_may_need_different_variants():
    compiled, x = postfuse.compile(RESHAPE), normal(4, 6)
    rows = [1, 2, 3, 4] * 20
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda count: compiled(x, [count, -1]), rows))
    for count, result in zip(rows, results, strict=True):
        np.testing.assert_array_equal(result, x.reshape(count, -1))
    assert compiled.compilations == 4


def test_an_input_may_have_any_rank():
    model = make("(float[] x) => (float[] y)", "y = Softmax(x)")
    check(model, *matrices((3,), (2, 1, 4), (3,)))


def test_a_shape_may_be_computed_in_floats():
    model = make(
        "(float[n] x) => (float[p, q] y)",
        """size = Shape(x)
        count = Cast<to = 11>(size)
        root = Sqrt(count)
        side = Cast<to = 7>(root)
        to = Concat<axis = 0>(side, side)
        y = Reshape(x, to)""",
    )
    check(model, *matrices((9,), (16,)))


def test_a_shape_that_depends_on_much_data_is_refused():
    model = make(
        "(int64[4096] x) => (float[n] y)",
        """top = ReduceMax(x)
        y = ConstantOfShape(top)""",
    )
    with pytest.raises(UnsupportedError, match="depends on the data: 'y'"):
        postfuse.compile(model)


def test_an_index_out_of_range_is_an_error():
    model = make(
        "(int64[n] i) => (float[n] y)", "y = Gather(table, i)", table=normal(5)
    )
    compiled = check(model, {"i": integers(-5, 5, 40)})
    for index in 5, -6:
        with pytest.raises(
            Error, match=f"y: Gather: expected indices from -5 to 4, got {index}"
        ):
            compiled([0, index])


def test_top_k_keeps_the_order_of_ties():
    model = make(
        "(int32[m, n] x) => (int32[m, 5] values, int64[m, 5] indices)",
        "values, indices = TopK(x, k)",
        k=[5],
    )
    least = np.iinfo(np.int32).min
    calls = ({"x": integers(least, least + 3, 3, n, dtype=np.int32)} for n in (5, 70))
    assert check(model, *calls, oracle=runtime).compilations == 1


def test_functions_take_attributes_and_lack_inputs():
    model = make(
        MATRIX,
        """a = local.Leak<slope = 0.5>(x, top)
        y = local.Leak(a)""",
        functions="""
        <domain: "local", opset_import: ["" : 21]>
        Leak<slope: float = 0.25>(x, limit) => (y) {
            a = LeakyRelu<alpha: float = @slope>(x)
            y = Clip(a, "", limit)
        }""",
        top=0.5,
    )
    x = np.float32([[-8, 0.25, 3]])
    assert postfuse.compile(model)(x).tolist() == [[-1, 0.25, 0.5]]


def test_a_long_chain_needs_no_deep_recursion():
    steps = 10_000
    body = "\n".join(f"x{at + 1} = Sin(x{at})" for at in range(steps))
    model = make(f"(float[n] x0) => (float[n] x{steps})", body)
    nodes = list(model.graph.node)[::-1]
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    assert translate(model).text.count("eltwise sin") == steps


def test_formulas_agree_with_integers():
    a, b = (Formula.of(Symbol(name, "x", 0)) for name in "ab")
    for sizes in itertools.product(range(1, 7), repeat=2):
        values = dict(zip("ab", sizes, strict=True))
        assume = Assumptions(values, is_call=True)
        formulas = a, a + b, a * b + 3, (a + b) * (a + 2) * 4, 2 * b + 1, 4
        for left, right in itertools.product(formulas, repeat=2):
            x, y = evaluate(left, values), evaluate(right, values)
            assert evaluate(assume.divide(left, right), values) == x // y
            assert evaluate(assume.minimum(left, right), values) == min(x, y)
            assert assume.equal(left, right) == (x == y)
        assert all(condition.holds(values) for condition in assume.conditions)
    assert assume.divide((a + b) * a * 6, (a + b) * 2) == 3 * a


@pytest.mark.parametrize(
    ("body", "lengths"),
    [
        ("both = Concat<axis = 0>(past, x)", [(0, 5, 5), (20, 1, 21)]),
        ("both = Concat<axis = 0>(past, x, past)", [(0, 5, 5), (20, 1, 41)]),
        ("both = Concat<axis = 0>(x, three)", [(0, 5, 8), (1, 20, 23)]),
    ],
)
def test_extents_that_must_agree_are_guessed_to(body, lengths):
    """A decoder cuts its mask to the keys, as if it might be longer or shorter."""
    model = make(
        "(float[p] past, float[n] x, float[total] mask) => (float[total] y)",
        f"""{body}
        end = Shape(both)
        cut = Slice(mask, zero, end)
        masked = Mul(both, cut)
        y = Add(masked, mask)""",
        zero=[0],
        three=normal(3),
    )
    names = "past", "x", "mask"
    calls = [dict(zip(names, map(normal, each), strict=True)) for each in lengths]
    assert check(model, *calls).compilations == 1


def test_a_model_that_no_guess_suits_waits_for_a_call():
    model = make(
        "(float[n] x) => (float[n, n] y)",
        """column = Unsqueeze(x, one)
        square = Mul(x, column)
        flat = Reshape(square, nine)
        head = Slice(flat, zero, one)
        tail = Slice(x, zero, five)
        scaled = Mul(tail, head)
        y = Add(square, scaled)""",
        zero=[0],
        one=[1],
        five=[5],
        nine=[9],
    )
    assert check(model, {"x": normal(3)}).compilations == 1


@pytest.mark.parametrize("extents", ["b, n", "2, 5"])
@pytest.mark.parametrize("columns", [[3, -1, 0], [2]])
def test_assignment_to_a_slice_searches_each_axis_alone(extents, columns):
    """`x[:, columns] = updates`, as PyTorch exports it."""
    model = make(
        f"(float[{extents}, 3] x) => (float[{extents}, 3] y)",
        """picked = Gather<axis = 1>(x, columns)
        updates = Neg(picked)
        grid = Shape<end = 2>(picked)
        extents = Shape(x)
        count = Gather(extents, zero)
        range = Range(zero, count, one)
        rows = Unsqueeze(range, last)
        all_rows = Expand(rows, grid)
        all_columns = Expand(columns, grid)
        first = Unsqueeze(all_rows, last)
        second = Unsqueeze(all_columns, last)
        tuples = Concat<axis = -1>(first, second)
        y = ScatterND(x, tuples, updates)""",
        columns=columns,
        zero=0,
        one=1,
        last=[-1],
    )
    shapes = [(2, 5), (1, 9), (300, 300)] if "b" in extents else [(2, 5)]
    check(model, *({"x": normal(*shape, 3)} for shape in shapes))


@pytest.mark.parametrize(
    ("order", "gathers"), [("rows, columns", False), ("columns, rows", True)]
)
def test_indexing_by_ranges_is_a_slice(order, gathers):
    model = make(
        "(float[m, n, 2] x, float[a, b] like) => (float[] y)",
        f"""
        extents = Shape(like)
        a = Gather(extents, zero)
        b = Gather(extents, one)
        down = Range(zero, a, one)
        across = Range(zero, b, one)
        tall = Unsqueeze(down, second)
        all_rows = Expand(tall, extents)
        all_columns = Expand(across, extents)
        rows = Unsqueeze(all_rows, last)
        columns = Unsqueeze(all_columns, last)
        pairs = Concat<axis = -1>({order})
        y = GatherND(x, pairs)
        """,
        zero=0,
        one=1,
        second=[1],
        last=[-1],
    )
    calls = [{"x": normal(5, 6, 2), "like": normal(*x)} for x in [(3, 4), (5, 1)]]
    compiled = check(model, *calls)
    listing = compiled.explain(full=True)
    assert (compiled.compilations, "gather" in listing) == (1, gathers)
