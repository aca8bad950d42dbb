"""Indices out of range, offsets that arrive as inputs, and views used in place."""

import numpy as np
import pytest

import postfuse

EMBEDDING = """
func.func @main(%table: tensor<?x24xf32>, %ids: tensor<?xi64>) -> tensor<?x24xf32> {
  %c0 = arith.constant 0 : index
  %count = tensor.dim %ids, %c0 : tensor<?xi64>
  %empty = tensor.empty(%count) : tensor<?x24xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>,
                                        affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<?xi64>) outs(%empty : tensor<?x24xf32>) {
  ^bb0(%id: i64, %unused: f32):
    %row = arith.index_cast %id : i64 to index
    %column = linalg.index 1 : index
    ASSERTION
    %element = tensor.extract %table[%row, %column] : tensor<?x24xf32>
    linalg.yield %element : f32
  } -> tensor<?x24xf32>
  return %0 : tensor<?x24xf32>
}"""
NOT_TWO = """%two = arith.constant 2 : i64
    %ok = arith.cmpi ne, %id, %two : i64
    cf.assert %ok, "row two is private"
"""
CACHE = """
func.func @main(%cache: tensor<2x?x4xf32>, %new: tensor<2x1x4xf32>,
                %position: tensor<i32>)
    -> (tensor<2x?x4xf32>, tensor<2x?x4xf32>) {
  %c1 = arith.constant 1 : index
  %given = tensor.extract %position[] : tensor<i32>
  %at = arith.index_cast %given : i32 to index
  %0 = tensor.insert_slice %new into %cache[0, %at, 0] [2, 1, 4] [1, 1, 1]
      : tensor<2x1x4xf32> into tensor<2x?x4xf32>
  %used = arith.addi %at, %c1 : index
  %1 = tensor.extract_slice %0[0, 0, 0] [2, %used, 4] [1, 1, 1]
      : tensor<2x?x4xf32> to tensor<2x?x4xf32>
  return %0, %1 : tensor<2x?x4xf32>, tensor<2x?x4xf32>
}"""
VIEWS = """
!rows = tensor<?x8xf32, #postfuse.strides<?, 1>>
!weights = tensor<5x8xf32, #postfuse.strides<?, ?>>
!sums = tensor<?x5xf32, #postfuse.strides<?, 1>>
func.func @main(%x: !rows, %w: !weights) -> !sums {
  %0 = postfuse.inner_product %x, %w : !rows, !weights -> !sums
  return %0 : !sums
}"""
TABLE = np.arange(72, dtype=np.float32).reshape(3, 24)


@pytest.fixture(params=["cpu", "vulkan"])
def saved(request, tmp_path):
    """Compiles a text, and opens it from a module file."""

    def compile_and_load(text):
        postfuse.compile(text, target=request.param).save(tmp_path / "model.pfm")
        return postfuse.load(tmp_path / "model.pfm", target=request.param)

    return compile_and_load


def test_an_index_out_of_range_fails_only_its_call(saved):
    model = saved(EMBEDDING.replace("ASSERTION", ""))
    for bad in 3, -1, 2**40 + 1, -(2**63):
        with pytest.raises(postfuse.Error, match=f"tensor.extract: .* got {bad}$"):
            model(TABLE, [0, bad, 1])
        np.testing.assert_array_equal(model(TABLE, [2, 0, 1]), TABLE[[2, 0, 1]])
    with pytest.raises(postfuse.Error, match=r"got 0$"):
        model(TABLE[:0], [0])


def test_an_assertion_is_checked_in_the_same_kernel(saved):
    model = saved(EMBEDDING.replace("ASSERTION", NOT_TWO))
    assert "kernel 1" not in model.explain()
    np.testing.assert_array_equal(model(TABLE, [1, 0]), TABLE[[1, 0]])
    with pytest.raises(postfuse.Error, match=r"row two is private, got 2$"):
        model(TABLE, [1, 2, 0])


@pytest.mark.parametrize("threads", [1, 3])
def test_the_value_does_not_depend_on_threads(threads):
    ids = np.zeros(30_000, np.int64)
    ids[[5, 14_000, 29_999]] = 7, 9, 8
    model = postfuse.compile(EMBEDDING.replace("ASSERTION", ""), threads=threads)
    with pytest.raises(postfuse.Error, match=r"got 9$"):
        model(TABLE, ids)


def test_a_cache_is_updated_in_place(saved):
    model, steps = saved(CACHE), np.arange(40, dtype=np.float32).reshape(2, 5, 4)
    cache = np.full_like(steps, np.nan)
    for at in range(5):
        new, used = steps[:, at : at + 1], np.empty((2, at + 1, 4), np.float32)
        before = cache.copy()
        copied = model(cache, new, at)[0]
        np.testing.assert_array_equal(cache, before)
        model.run([cache, new, at], [cache, used])
        np.testing.assert_array_equal(used, steps[:, : at + 1])
        np.testing.assert_array_equal(cache, copied)
    for bad in 5, -1:
        with pytest.raises(postfuse.Error, match=f"'arg2' holds {bad}, but update"):
            model(cache, new, bad)


def test_views_are_used_in_place(saved):
    model, random = saved(VIEWS), np.random.default_rng(0)
    w = random.integers(-4, 5, (8, 10)).astype(np.float32).T[::2]
    for rows, width in (3, 8), (3, 11), (1, 11), (70, 20):
        x = random.integers(-4, 5, (rows, width)).astype(np.float32)[:, -8:]
        np.testing.assert_array_equal(model(x, w), x @ w.T)
        around = np.full((rows, width), 99, np.float32)
        model.run([x, w], [around[:, 2:7]])
        np.testing.assert_array_equal(around[:, 2:7], x @ w.T)
        assert (np.delete(around, range(2, 7), 1) == 99).all()
    np.testing.assert_array_equal(model(x[::-1], w), x[::-1] @ w.T)


def test_a_view_that_overlaps_itself_is_no_result():
    y = np.lib.stride_tricks.as_strided(np.zeros(9, np.float32), (3, 5), (8, 4))
    inputs = [np.ones((3, 8), np.float32), np.ones((5, 8), np.float32)]
    with pytest.raises(
        postfuse.Error, match=r"keep the elements .* apart, got \[2, 1\]"
    ):
        postfuse.compile(VIEWS).run(inputs, [y])
