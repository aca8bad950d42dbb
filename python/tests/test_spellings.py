"""Reads and paddings as front ends spell them give NumPy's results, as views."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import postfuse

MODES = ["edge", "reflect", "symmetric", "wrap"]


def tensor(shape):
    return f"tensor<{''.join(f'{extent}x' for extent in shape)}i32>"


def compile_main(x, shape, lines):
    head = f"func.func @main(%x: {tensor(x.shape)}) -> {tensor(shape)} {{"
    return postfuse.compile(
        "\n".join([head, *lines, f"return %y : {tensor(shape)}", "}"])
    )


def ramp(*shape):
    return np.arange(np.prod(shape), dtype=np.int32).reshape(shape)


class Index:
    """Records its arithmetic as MLIR, and does it in NumPy."""

    def __init__(self, lines, name, values):
        self.lines, self.name, self.values = lines, name, values

    def define(self, text, values):
        self.lines.append(f"%v{len(self.lines)} = {text} : index")
        return Index(self.lines, f"%v{len(self.lines) - 1}", values)

    def apply(self, op, function, *operands):
        operands = [
            x if isinstance(x, Index) else self.define(f"arith.constant {x}", x)
            for x in operands
        ]
        names = ", ".join(x.name for x in operands)
        return self.define(f"{op} {names}", function(*(x.values for x in operands)))

    def __add__(self, other):
        return self.apply("arith.addi", np.add, self, other)

    def __sub__(self, other):
        return self.apply("arith.subi", np.subtract, self, other)

    def __rsub__(self, other):
        return self.apply("arith.subi", np.subtract, other, self)

    def __mul__(self, other):
        return self.apply("arith.muli", np.multiply, self, other)

    def __abs__(self):
        return self.apply("math.absi", np.abs, self)

    def clip(self, least, most):
        above = self.apply("arith.maxsi", np.maximum, self, least)
        return self.apply("arith.minsi", np.minimum, above, most)

    def if_negative(self, other):
        test = self.apply("arith.cmpi slt,", np.less, self, 0)
        return self.apply("arith.select", np.where, test, other, self)


def compile_read(x, shape, subscripts):
    lines = []
    counters = [
        Index(lines, f"%i{axis}", values)
        for axis, values in enumerate(np.indices(shape))
    ]
    indices = subscripts(*counters)
    model = compile_main(
        x,
        shape,
        [
            "%y = tensor.generate {",
            f"^bb0({', '.join(f'{i.name}: index' for i in counters)}):",
            *lines,
            f"%e = tensor.extract %x[{', '.join(i.name for i in indices)}]",
            f": {tensor(x.shape)} tensor.yield %e : i32 }} : {tensor(shape)}",
        ],
    )
    return model, tuple(index.values for index in indices)


@pytest.mark.parametrize(
    ("shape", "subscripts", "gathers"),
    [
        ((6, 40), lambda i, j: (5 - i, 39 - j), 0),
        ((13, 3), lambda i, j: (j * 2 + 1, i * 3 + 2), 0),
        ((6, 12, 3), lambda i, j, k: (i, j * 3 + k * 2), 0),
        ((4, 38, 3, 3), lambda i, j, k, m: (i + k, j + m), 0),
        ((6, 3), lambda i, j: (i, i + j), 1),
        ((3, 20), lambda i, j: (i, j - i + 2), 1),
        ((6, 20), lambda i, j: (i, (j - i).clip(0, 39)), 1),
        ((6, 45), lambda i, j: (i, (j - 2).clip(0, 39)), 2),
        ((6, 43), lambda i, j: (i, (j - 3).if_negative(j + 37)), 1),
        ((9, 43), lambda i, j: (abs(i - 3), 39 - abs(39 - abs(j - 1))), 3),
        ((42, 6), lambda i, j: (j, (40 - i).clip(0, 39)), 1),
        ((2, 42), lambda i, j: (i * 0, (40 - j).clip(0, 39)), 2),
    ],
)
def test_computed_indices(shape, subscripts, gathers):
    x = ramp(6, 40)
    model, indices = compile_read(x, shape, subscripts)
    assert_array_equal(model(x), x[indices])
    listing = model.explain(full=True).splitlines()
    assert sum("absorbed" in line and "gather" in line for line in listing) <= gathers


@pytest.mark.parametrize("last", [lambda j: j + 1, lambda j: abs(j - 2) + 4])
def test_an_index_out_of_range_is_still_an_error(last):
    x = ramp(6, 40)
    model, _ = compile_read(x, (6, 40), lambda i, j: (i, last(j)))
    with pytest.raises(postfuse.Error, match="expected an index from 0 to 39"):
        model(x)


@pytest.mark.parametrize("length", [1, 5, 7])
def test_a_last_axis_that_may_be_broadcast(length):
    model = postfuse.compile("""
    func.func @main(%x: tensor<2x?xi32>) -> tensor<2x5xi32> {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %n = tensor.dim %x, %c1 : tensor<2x?xi32>
      %y = tensor.generate {
      ^bb0(%i: index, %j: index):
        %repeats = arith.cmpi eq, %n, %c1 : index
        %at = arith.select %repeats, %c0, %j : index
        %element = tensor.extract %x[%i, %at] : tensor<2x?xi32>
        tensor.yield %element : i32
      } : tensor<2x5xi32>
      return %y : tensor<2x5xi32>
    }""")
    x = ramp(2, length)
    assert_array_equal(model(x), np.broadcast_to(x[:, :5], (2, 5)))
    assert "gather" not in model.explain()
    with pytest.raises(postfuse.Error):
        model(ramp(2, 3))


def pieces_of(extent, pads, mode):
    """The offset, step and size of slices that pad an axis."""
    low, high = pads
    picks = np.pad(np.arange(extent), pads, mode)
    borders = [(int(at), 1, 1) for at in (*picks[:low], *picks[low + extent :])]
    if mode == "reflect":
        return [(low, -1, low), (0, 1, extent), (extent - 2, -1, high)]
    return [*borders[:low], (0, 1, extent), *borders[low:]]


def take(lines, name, shape, pieces):
    offsets, steps, sizes = map(list, zip(*pieces, strict=True))
    lines.append(
        f"%v{len(lines)} = postfuse.slice {name} offsets {offsets} steps {steps}"
        f" : {tensor(shape)} -> {tensor(sizes)}"
    )
    return f"%v{len(lines) - 1}", sizes


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("axes", [(1, 2), (2, 1), (0, 1), (0, 1, 2)], ids=str)
def test_paddings_as_concatenations(mode, axes):
    x, pads = ramp(7, 8, 9), (2, 1)
    lines, name, shape = [], "%x", list(x.shape)
    for axis in axes:
        whole = [(0, 1, extent) for extent in shape]
        parts = [
            take(lines, name, shape, [*whole[:axis], piece, *whole[axis + 1 :]])
            for piece in pieces_of(shape[axis], pads, mode)
        ]
        shape[axis] += sum(pads)
        name = "%y" if axis == axes[-1] else f"%joined{axis}"
        lines.append(
            f"{name} = tensor.concat dim({axis}) {', '.join(x for x, _ in parts)}"
            f" : ({', '.join(tensor(x) for _, x in parts)}) -> {tensor(shape)}"
        )
    model = compile_main(x, shape, lines)
    widths = [pads if axis in axes else (0, 0) for axis in range(3)]
    assert_array_equal(model(x), np.pad(x, widths, mode))
    assert any(remark.name == "raise-borders" for remark in model.remarks)


@pytest.mark.parametrize("mode", MODES)
def test_a_padding_as_a_grid_of_insertions(mode):
    x, pads, shape = ramp(8, 9), (2, 1), (11, 12)
    lines, whole = [f"%empty = tensor.empty() : {tensor(shape)}"], "%empty"
    rows, columns = (pieces_of(extent, pads, mode) for extent in x.shape)
    for i, j in np.random.default_rng(0).permutation(
        list(np.ndindex(len(rows), len(columns)))
    ):
        part, sizes = take(lines, "%x", x.shape, [rows[i], columns[j]])
        offsets = [sum(piece[2] for piece in x) for x in (rows[:i], columns[:j])]
        lines.append(
            f"%v{len(lines)} = tensor.insert_slice {part} into {whole}"
            f"{offsets} {sizes} [1, 1] : {tensor(sizes)} into {tensor(shape)}"
        )
        whole = f"%v{len(lines) - 1}"
    lines.append(f"%y = tensor.cast {whole} : {tensor(shape)} to {tensor(shape)}")
    model = compile_main(x, shape, lines)
    assert_array_equal(model(x), np.pad(x, pads, mode))
    assert any(remark.name == "raise-borders" for remark in model.remarks)
