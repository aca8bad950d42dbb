"""What a call takes, what it returns, and what it refuses."""

import re
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import ADD, LAYER, Foreign, OldForeign, reorder

import postfuse

A = np.arange(6, dtype=np.float32).reshape(2, 3)
B = 10 * A


@pytest.fixture(scope="module")
def add():
    return postfuse.compile(ADD)


def refuses(message):
    return pytest.raises(postfuse.Error, match=re.escape(message))


def read_only(array):
    view = array.view()
    view.flags.writeable = False
    return view


def unaligned(array):
    return np.frombuffer(b"-" + array.tobytes(), array.dtype, offset=1).reshape(2, 3)


def test_signature(add):
    assert add.inputs[1] == postfuse.TensorInfo("b", np.dtype("float32"), (None, 3))
    assert repr(add) == (
        "<postfuse.Model (a: float32[?, 3], b: float32[?, 3]) -> (sum: float32[?, 3])>"
    )


def test_arguments_match_as_in_python(add):
    for result in add(A, B), add(A, b=B), add(b=B, a=A), add.run([A, B])[0]:
        assert_array_equal(result, A + B, strict=True)


@pytest.mark.parametrize("rows", [0, 1, 1000])
def test_extents_vary(add, rows):
    x = np.ones((rows, 3), np.float32)
    assert_array_equal(add(x, x), 2 * x, strict=True)


@pytest.mark.parametrize(
    "form",
    [
        read_only,
        unaligned,
        np.asfortranarray,
        np.ndarray.tolist,
        memoryview,
        Foreign,
        OldForeign,
        lambda x: x.astype(">f4"),
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: x[::-1].copy()[::-1],
        lambda x: Foreign(read_only(x)),
        lambda x: Foreign(np.asfortranarray(x)),
    ],
)
def test_forms_of_an_input(add, form):
    assert_array_equal(add(form(A), B), A + B, strict=True)


@pytest.mark.parametrize("form", [np.asarray, Foreign])
def test_nothing_is_copied(add, form):
    x = np.ones((100_000, 3), np.float32)
    y = np.empty_like(x)
    tracemalloc.start()
    add.run([form(read_only(x)), form(x)], [form(y)])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 10
    assert_array_equal(y, 2 * x)


def test_nothing_is_kept(add):
    x, y = A.copy(), np.empty_like(A)
    before = sys.getrefcount(x), sys.getrefcount(y)
    add.run([x, Foreign(x)], [Foreign(y)])
    add.run([x, x], [y])
    assert (sys.getrefcount(x), sys.getrefcount(y)) == before


def test_output_with_gaps(add):
    memory = np.full((2, 6), -1, np.float32)
    output = memory[:, ::2]
    assert add.run([A, B], [output])[0] is output
    assert_array_equal(output, A + B)
    assert_array_equal(memory[:, 1::2], -1)


def test_output_in_place(add):
    x = A.copy()
    add.run([x, B], [x])
    assert_array_equal(x, A + B)


def test_rank_zero():
    model = postfuse.compile(reorder("f32", "i8"))
    for x in 2.5, np.float32(2.5), np.array(2.5, np.float32):
        assert_array_equal(model(x), np.array(2, np.int8), strict=True)


@pytest.mark.parametrize(
    ("element", "dtype"),
    [
        ("f16", np.float16),
        ("bf16", ml_dtypes.bfloat16),
        ("f8E4M3FN", ml_dtypes.float8_e4m3fn),
        ("f8E5M2", ml_dtypes.float8_e5m2),
        ("i4", ml_dtypes.int4),
        ("ui4", ml_dtypes.uint4),
        ("ui16", np.uint16),
        ("i64", np.int64),
        ("i1", np.bool),
    ],
)
def test_element_types(element, dtype):
    values = np.array([-8, 7, 0, -1, 3, 6, 2, 1, 5]).reshape(3, 3)
    narrow = (abs(values) if element.startswith("u") else values).astype(dtype)
    wide = narrow.astype(np.float32)
    widen = postfuse.compile(reorder(f"3x3x{element}", "3x3xf32"))
    assert_array_equal(widen(narrow), wide)
    assert_array_equal(widen(narrow.T), wide.T)
    assert_array_equal(widen(wide.tolist()), wide)

    shorten = postfuse.compile(reorder("3x3xf32", f"3x3x{element}"))
    for result in shorten(wide), shorten.run([wide], [np.zeros_like(narrow)])[0]:
        assert result.dtype == dtype
        assert_array_equal(result.astype(np.float32), wide)


def test_dlpack_with_types_that_numpy_lacks():
    bits = A.astype(ml_dtypes.bfloat16).view(np.uint16)
    model = postfuse.compile(reorder("2x3xbf16", "2x3xf32"))
    assert_array_equal(model(Foreign(bits, element=(4, 16))), A)

    packed = np.array([0x21, 0x0F, 0], np.uint8)
    model = postfuse.compile(reorder("3xi4", "3xf32"))
    assert_array_equal(model(Foreign(packed, element=(0, 4))), [1, 2, -1])


def test_signless_integers_take_either_sign():
    bits = np.array([255], np.uint8)
    assert postfuse.compile(reorder("1xi8", "1xf32"))(bits) == -1
    with refuses("input 'arg0': expected type uint8, got int8"):
        postfuse.compile(reorder("1xui8", "1xf32"))(bits.view(np.int8))


@pytest.mark.parametrize("element", ["i8", "i4"])
@pytest.mark.parametrize(
    "layout",
    ['tag<"bca">', 'tag<"aBc4b">', 'tag<"BAc2a4b2a">', "strides<2, 40, 7>"],
)
def test_layouts_hold_logical_values(layout, element):
    laid_out = f"3x5x3x{element}, #postfuse.{layout}"
    values = np.random.default_rng(0).integers(-8, 8, (3, 5, 3), np.int32)
    store = postfuse.compile(reorder("3x5x3xi32", laid_out))
    load = postfuse.compile(reorder(laid_out, "3x5x3xi32"))
    narrow = values.astype(store.outputs[0].dtype)

    assert_array_equal(load(narrow), values)
    assert_array_equal(store(values).astype(np.int32), values)
    assert_array_equal(load(store(values)), values)
    output = np.zeros_like(narrow)
    store.run([values], [output])
    assert_array_equal(output.astype(np.int32), values)


def test_constants_are_bound_by_copy():
    model = postfuse.compile(LAYER)
    w = np.arange(-10, 10, dtype=np.int8).reshape(5, 4)
    x = np.arange(8, dtype=np.uint8).reshape(2, 4)
    expected = x.astype(np.int32) @ w.T
    first, second = model.bind(w), model.bind(arg0=-w)
    w[:] = 0
    assert_array_equal(first(x), expected >> 2)
    assert_array_equal(second(arg1=x), -expected >> 2)
    with refuses("the model has constants: call what bind(arg0) returns"):
        model(x)
    with refuses("constant 'arg0': expected shape [5, 4], got [4, 5]"):
        model.bind(w.T)


@pytest.mark.parametrize(
    ("b", "message"),
    [
        (B.astype(np.float64), "expected type float32, got float64"),
        (Foreign(B.astype(np.int32)), "expected type float32, got int32"),
        (Foreign(B.astype(np.complex64)), "expected type float32, got DLPack's code 5"),
        (Foreign(B, device=2), "expected host memory, got DLPack device type 2"),
        (B.T, "expected shape [?, 3], got [3, 2]"),
        (B[0], "expected shape [?, 3], got [3]"),
        (None, "expected an array or a DLPack tensor, got NoneType"),
        ("text", "expected an array or a DLPack tensor, got str"),
        ([[1], [2, 3]], "expected an array, got rows of different lengths"),
    ],
)
def test_wrong_input(add, b, message):
    with refuses(f"input 'b': {message}"):
        add(A, b)


def test_extents_that_disagree(add):
    with pytest.raises(postfuse.Error, match=r"input '[ab]'"):
        add(A, np.ones((5, 3), np.float32))


@pytest.mark.parametrize("number", [300, -1, 1.5])
def test_numbers_that_do_not_fit(number):
    with refuses(f"expected numbers of type uint8, got {number}"):
        postfuse.compile(reorder("1xui8", "1xf32"))([number])


@pytest.mark.parametrize(
    ("positional", "named", "message"),
    [
        ([A], {}, "input 'b' is missing: expected 2 inputs (a, b)"),
        ([A, A, A], {}, "expected 2 inputs (a, b), got 3"),
        ([A], {"a": A}, "input 'a' is given twice"),
        ([A], {"c": A}, "there is no input 'c': expected 2 inputs (a, b)"),
    ],
)
def test_wrong_arguments(add, positional, named, message):
    with refuses(message):
        add(*positional, **named)


@pytest.mark.parametrize(
    ("output", "found"),
    [
        (read_only(A), "one that is read-only"),
        (Foreign(read_only(A)), "one that is read-only"),
        (Foreign(A.copy(), flags=2), "one that is read-only, or a copy"),
        (A.tolist(), "list"),
        (A.astype(np.float16), "float16"),
        (np.empty((5, 3), np.float32), "5x3"),
    ],
)
def test_wrong_output(add, output, found):
    with pytest.raises(postfuse.Error, match=f"output 'sum': expected .*, got {found}"):
        add.run([A, B], [output])


def test_threads_share_a_model():
    model = postfuse.compile(ADD)
    inputs = [np.full((1 + n % 7, 3), n, np.float32) for n in range(200)]
    with ThreadPoolExecutor(4) as pool:
        for x, y in zip(inputs, pool.map(model, inputs, inputs), strict=True):
            assert_array_equal(y, 2 * x)


def test_four_bit_elements_that_dlpack_pads_to_a_byte():
    padded = Foreign(np.int8([-8, 7, -1, 0, 3]), element=(0, 4), flags=4)
    found = postfuse.compile(reorder("5xi4", "5xi32"))(padded)
    assert_array_equal(found, [-8, 7, -1, 0, 3])


def test_a_call_releases_the_gil():
    model = postfuse.compile(ADD, threads=1).bind()
    x = np.ones((100_000, 3), np.float32)
    model(x, x)
    start, done = threading.Event(), []
    other = threading.Thread(target=lambda: done.append(start.wait()))
    other.start()
    # From here on this thread gives way only where it releases the GIL itself.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        start.set()
        assert any(model(x, x) is not None and done for _ in range(5000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_a_loop_may_swap_dynamic_tensors_that_are_equally_large():
    model = postfuse.compile("""
    !t = tensor<?xf32>
    func.func @main(%a: !t, %b: !t) -> (!t, !t) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%p = %a, %q = %b) -> (!t, !t) {
        %next = arith.addf %p, %p : !t
        scf.yield %q, %next : !t, !t
      }
      return %r#0, %r#1 : !t, !t
    }""")
    assert [y.tolist() for y in model([1, 2], [3, 5])] == [[6, 10], [4, 8]]
    with pytest.raises(postfuse.Error, match="same extents in each iteration"):
        model([1, 2], [3])


def test_a_loop_that_makes_its_tensor_longer_is_refused():
    with pytest.raises(postfuse.Error, match="changes in this loop"):
        postfuse.compile("""
        !t = tensor<?xf32>
        func.func @main(%a: !t, %b: !t) -> !t {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c3 = arith.constant 3 : index
          %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%p = %a) -> !t {
            %next = tensor.concat dim(0) %p, %b : (!t, !t) -> !t
            scf.yield %next : !t
          }
          return %r : !t
        }""")


def test_a_padded_argument_is_read_before_it_is_overwritten(tmp_path):
    source = tmp_path / "residual.mlir"
    source.write_text("""
        !x = tensor<1x1x1024x1024xf32>
        func.func @main(%x: !x, %w: tensor<1x1x3x3xf32>) -> !x {
          %0 = postfuse.convolution %x, %w low [1, 1] high [1, 1]
              : !x, tensor<1x1x3x3xf32> -> !x
          %1 = postfuse.binary add %0, %x : !x, !x -> !x
          return %1 : !x
        }""")
    model = postfuse.compile(source)
    x, w = np.ones((1, 1, 1024, 1024), np.float32), np.ones((1, 1, 3, 3), np.float32)
    model.run([x, w], [x])
    assert (x[..., 1:-1, 1:-1] == 10).all()


def test_a_scaled_padding_gives_the_same_bits_in_any_batch(tmp_path):
    source = tmp_path / "scaled.mlir"
    source.write_text("""
        !x = tensor<?x8x8x16xf32>
        !p = tensor<?x10x10x16xf32>
        !t = tensor<?x16x10x10xf32>
        !y = tensor<?x16x8x8xf32, #postfuse.tag<"acdb">>
        func.func @main(%x: !x) -> !y {
          %zero = arith.constant 0.0 : f32
          %scale = arith.constant dense<0.3> : tensor<f32>
          %0 = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
          ^bb0(%n: index, %h: index, %w: index, %c: index):
            tensor.yield %zero : f32
          } : !x to !p
          %1 = postfuse.binary mul %0, %scale : !p, tensor<f32> -> !p
          %2 = postfuse.transpose %1 [0, 3, 1, 2] : !p -> !t
          %3 = postfuse.pool sum %2 sizes [3, 3] : !t -> !y
          return %3 : !y
        }""")
    model = postfuse.compile(source)
    x = np.random.default_rng(0).random((8, 8, 8, 16), np.float32)
    np.testing.assert_array_equal(model(x)[:1], model(x[:1]))
