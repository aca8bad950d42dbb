"""What only Python can try on Vulkan: long sums, device tensors, threads, caches."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx.parser
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import postfuse


@pytest.mark.parametrize(
    ("shape", "axis", "kept"),
    [((6_000_000, 3), 0, "1x3"), ((1, 18_000_000), 1, "1x1")],
)
def test_a_long_sum_does_not_drift(shape, axis, kept):
    extents = "x".join("?" if extent > 3 else str(extent) for extent in shape)
    source, result = f"tensor<{extents}xf32>", f"tensor<{kept}xf32>"
    model = postfuse.compile(
        f"""func.func @main(%x: {source}) -> {result} {{
          %y = postfuse.reduce sum %x axes [{axis}] : {source} -> {result}
          return %y : {result}
        }}""",
        target="vulkan",
    )
    x = np.full(shape, 0.7, np.float32)
    total = model(x)
    assert_allclose(total, 0.7 * shape[axis], rtol=1e-5)
    assert_array_equal(model(x), total)


def test_a_product_outlasts_the_loop_limit_of_lavapipe():
    # It has 65,536 steps of the one shader that few rows take, and one term more.
    depth = 65_536 * 64 + 1
    source, weights = f"tensor<4x{depth}xi8>", f"tensor<1x{depth}xi32>"
    model = postfuse.compile(
        f"""func.func @main(%x: {source}, %w: {weights}) -> tensor<4x1xi32> {{
          %y = postfuse.inner_product %x, %w : {source}, {weights} -> tensor<4x1xi32>
          return %y : tensor<4x1xi32>
        }}""",
        target="vulkan",
    )
    y = model(np.ones((4, depth), np.int8), np.ones((1, depth), np.int32))
    assert_array_equal(y, depth)


DOUBLE_AND_ADD = """!t = tensor<?x4xf32>
func.func @main(%x: !t, %y: !t) -> !t {
  %0 = postfuse.eltwise linear %x alpha 2.0 : !t
  %1 = postfuse.binary add %0, %y : !t, !t -> !t
  return %1 : !t
}"""


@pytest.mark.parametrize("target", ["vulkan", "cpu"])
def test_tensors_stay_on_the_device(target):
    model = postfuse.compile(DOUBLE_AND_ADD, target=target)
    ones = np.ones((3, 4), np.float32)
    state = first = postfuse.DeviceTensor(ones)
    kept = []
    for step in range(6):
        state = model(state, ones)
        assert isinstance(state, postfuse.DeviceTensor)
        if step % 3 == 0:
            kept.append(state)
    assert_array_equal(state, 127 * ones, strict=True)
    # Memory is used again only once its tensor is gone.
    assert [x.numpy()[0, 0] for x in (first, *kept)] == [1, 3, 31]

    assert model.run([state, ones], [state]) == [state]
    on_host = np.empty((4, 3), np.float32).T
    model.run([state, first], [on_host])
    assert_array_equal(on_host, 511)
    assert model(postfuse.DeviceTensor(ones[:0]), ones[:0]).numpy().shape == (0, 4)
    with pytest.raises(postfuse.Error, match="expected type float32, got float64"):
        model(postfuse.DeviceTensor(np.ones((3, 4))), ones)


def test_an_onnx_model_takes_device_tensors():
    proto = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["": 19]>
        main (float[n, 4] x, int64[2] shape) => (float[a, b] y) {
          y = Reshape(x, shape)
        }""")
    model = postfuse.compile(proto, target="vulkan")
    x = np.arange(12, dtype=np.float32).reshape(3, 4)
    for shape in (np.array([2, 6]), postfuse.DeviceTensor(np.array([6, 2]))):
        y = model(postfuse.DeviceTensor(x), shape)
        assert_array_equal(y.numpy(), x.reshape(np.asarray(shape)))


def test_calls_from_several_threads_keep_apart():
    model = postfuse.compile(DOUBLE_AND_ADD, target="vulkan")

    def call(number):
        x = np.full((1 + number % 7, 4), number, np.float32)
        return (model(x, x) == 3 * number).all()

    with ThreadPoolExecutor(6) as threads:
        assert all(threads.map(call, range(60)))


def test_attention_may_overwrite_its_keys():
    model = postfuse.compile(
        """!t = tensor<40x16xf16>
        !s = tensor<40x40xf16>
        !c = tensor<40x1xf16>
        func.func @main(%q: !t, %k: !t, %v: !t) -> !t {
          %0 = postfuse.inner_product %q, %k : !t, !t -> !s
          %1 = postfuse.reduce max %0 axes [1] : !s -> !c
          %2 = postfuse.binary sub %0, %1 : !s, !c -> !s
          %3 = postfuse.eltwise exp %2 : !s
          %4 = postfuse.reduce sum %3 axes [1] : !s -> !c
          %5 = postfuse.binary div %3, %4 : !s, !c -> !s
          %6 = postfuse.inner_product %5, %v axes "qk,kd->qd" : !s, !t -> !t
          %y = postfuse.binary add %6, %k : !t, !t -> !t
          return %y : !t
        }""",
        target="vulkan",
    )
    q, k, v = np.random.default_rng(0).uniform(-1, 1, (3, 40, 16)).astype(np.float16)
    keys = postfuse.DeviceTensor(k)
    model.run([q, keys, v], [keys])
    assert_array_equal(keys, model(q, k, v))


def test_a_damaged_pipeline_cache_is_written_anew(tmp_path, monkeypatch):
    monkeypatch.setenv("POSTFUSE_CACHE_DIR", str(tmp_path))
    x = np.ones((3, 4), np.float32)

    def run():
        assert_array_equal(postfuse.compile(DOUBLE_AND_ADD, target="vulkan")(x, x), 3)

    run()
    [file] = (tmp_path / "pipelines").iterdir()
    whole = file.read_bytes()
    for damaged in (b"", whole[:-1], whole[:-1] + bytes([whole[-1] ^ 1])):
        file.write_bytes(damaged)
        run()
        assert file.read_bytes() == whole

    # A folder that cannot be made only means that nothing is kept.
    monkeypatch.setenv("POSTFUSE_CACHE_DIR", str(file))
    run()


FIBONACCI = """!t = tensor<5xi32>
func.func @main(%x: !t, %limit: tensor<i32>) -> (!t, !t) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %end = tensor.extract %limit[] : tensor<i32>
  %y:3 = scf.while (%a = %x, %b = %x, %n = %zero) : (!t, !t, i32) -> (!t, !t, i32) {
    %goes_on = arith.cmpi slt, %n, %end : i32
    scf.condition(%goes_on) %a, %b, %n : !t, !t, i32
  } do {
  ^body(%a: !t, %b: !t, %n: i32):
    %sum = arith.addi %a, %b : !t
    %next = arith.addi %n, %one : i32
    scf.yield %b, %sum, %next : !t, !t, i32
  }
  return %y#0, %y#1 : !t, !t
}"""


def test_iterations_that_were_recorded_ahead_change_nothing():
    model = postfuse.compile(FIBONACCI, target="vulkan")
    x = a = b = np.arange(5, dtype=np.int32)
    for count in range(160):
        if count < 30 or count % 13 == 0:
            assert_array_equal(model(x, np.int32(count)), [a, b])
        a, b = b, a + b


def test_device_tensors_that_share_an_allocation_keep_apart():
    model = postfuse.compile(DOUBLE_AND_ADD, target="vulkan")
    zeros = np.zeros((5000, 4), np.float32)
    kept = {}
    for number in range(60):
        kept[number] = model(postfuse.DeviceTensor(zeros), zeros + number)
        kept.pop(number // 2 * (number % 3 == 0) - 1, None)
    for number, tensor in kept.items():
        assert_array_equal(tensor, number)


@pytest.mark.parametrize("kind", ["min", "max"])
def test_an_extremum_keeps_nan_and_the_sign_of_zero(kind):
    model = postfuse.compile(
        f"""func.func @main(%x: tensor<?x40000xf32>) -> tensor<?x1xf32> {{
          %y = postfuse.reduce {kind} %x axes [1]
              : tensor<?x40000xf32> -> tensor<?x1xf32>
          return %y : tensor<?x1xf32>
        }}""",
        target="vulkan",
    )
    ordered = np.float32([-np.inf, -2, -1e-3, -0.0, 0.0, 1e-3, 2, np.inf])
    values = np.append(ordered[:: 1 if kind == "max" else -1], [np.nan, -np.nan])
    # Each row has one value but for a single element. The later of the two wins.
    most, single = np.indices([values.size] * 2).reshape(2, -1)
    x = np.repeat(values[most, None].astype(np.float32), 40000, axis=1)
    x[:, 12345] = values[single]
    found, expected = model(x)[:, 0], values[np.maximum(most, single)]
    assert_array_equal(found, expected.astype(np.float32))
    assert_array_equal(*np.signbit([found, expected])[:, expected == 0])


def test_the_extrema_of_subnormals_are_exact():
    model = postfuse.compile(
        """!t = tensor<?xf32>
        func.func @main(%x: !t, %y: !t) -> (!t, !t) {
          %0 = postfuse.binary min %x, %y : !t, !t -> !t
          %1 = postfuse.binary max %x, %y : !t, !t -> !t
          return %0, %1 : !t, !t
        }""",
        target="vulkan",
    )
    ordered = np.float32([-1, -3e-45, -1e-45, -0.0, 0.0, 1e-45, 3e-45, 1])
    left, right = np.indices([ordered.size] * 2).reshape(2, -1)
    found = np.array(model(ordered[left], ordered[right]))
    expected = ordered[[np.minimum(left, right), np.maximum(left, right)]]
    assert_array_equal(found.view(np.uint32), expected.view(np.uint32))
