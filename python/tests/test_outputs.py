"""The memory of outputs is reused once it is released, and only then."""

import gc
import resource
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import ADD, reorder

import postfuse

X = np.arange(3 * 400_000, dtype=np.float32).reshape(-1, 3)


def address(array):
    return array.__array_interface__["data"][0]


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


@pytest.fixture
def add():
    return postfuse.compile(ADD, threads=1)


def test_memory_is_reused_only_when_no_view_of_it_is_left(add):
    first = add(X, X)
    place, view = address(first), first[5:]
    del first
    second = add(X, -X)
    assert address(second) != place
    assert_array_equal(view, 2 * X[5:])
    del view
    assert address(add(X, X)) == place
    assert_array_equal(second, 0)


def test_so_is_that_of_an_output_with_a_layout():
    model = postfuse.compile(reorder("?x3xf32", '?x3xf32, #postfuse.tag<"ba">'))
    place = address(model(X))
    decoy = np.ones_like(X)
    assert address(model(X)) == place != address(decoy)


def test_an_output_is_an_ordinary_array_that_outlives_its_model():
    output = postfuse.compile(ADD)(X, X)
    gc.collect()
    assert output.flags.owndata
    output.resize((len(X) + 1, 3), refcheck=False)
    assert_array_equal(output, np.vstack([2 * X, [0, 0, 0]]))
    assert np._core.multiarray.get_handler_name() == "default_allocator"


def test_an_output_that_grows_seldom_moves(add):
    past, places = None, set()
    for rows in range(100_000, 120_000, 100):
        past = add(X[:rows], X[:rows])
        places.add((address(past), rows // 100 % 2))
        assert past[-1, -1] == 2 * X[rows - 1, -1]
    assert len(places) <= 6


def test_the_memory_that_is_kept_is_bounded(add):
    add(X, X)
    before = resident_bytes()
    outputs = [add(X, X) for _ in range(20)]
    assert resident_bytes() > before + 15 * X.nbytes
    outputs.clear()
    assert resident_bytes() < before + 5 * X.nbytes


def test_many_outputs_get_their_own_shapes():
    count = 60
    kind = "tensor<?x3xf32>"
    model = postfuse.compile(f"""
    func.func @main({", ".join(f"%x{n}: {kind}" for n in range(count))})
        -> ({", ".join([kind] * count)}) {{
      {" ".join(f"%y{n} = postfuse.eltwise relu %x{n} : {kind}" for n in range(count))}
      return {", ".join(f"%y{n}" for n in range(count))} : {", ".join([kind] * count)}
    }}""")
    for step in 0, 7, 3:
        inputs = [X[n : n + step * n] for n in range(count)]
        for found, expected in zip(model.run(inputs), inputs, strict=True):
            assert_array_equal(found, expected, strict=True)


def test_overlaps_are_found_among_many_outputs():
    count, tensor = 40, "tensor<4xf32>"
    body = "".join(
        f"%{n + 1} = postfuse.eltwise negate %{n} : {tensor}\n" for n in range(count)
    )
    names = ", ".join(f"%{n + 1}" for n in range(count))
    types = ", ".join([tensor] * count)
    head = f"func.func @main(%0: {tensor}) -> ({types})"
    model = postfuse.compile(f"{head} {{{body} return {names} : {types}}}")
    memory = np.ones(4 * count, np.float32)
    rows = [memory[4 * n :][:4] for n in np.random.default_rng(0).permutation(count)]
    model.run([np.ones(4, np.float32)], rows)
    assert [row[0] for row in rows] == [-1, 1] * (count // 2)
    with pytest.raises(postfuse.Error, match=r"'result31' overlaps .*'result5'"):
        model.run([np.ones(4, np.float32)], [*rows[:31], rows[5], *rows[32:]])
    with pytest.raises(postfuse.Error, match=r"overlaps .*'arg0'"):
        model.run([memory[50:54]], rows)
