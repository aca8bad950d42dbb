"""Products that are permitted to be less precise, against NumPy's same steps."""

import ml_dtypes
import numpy as np
import pytest

import postfuse

LEVELS = ["avx2", "avx512", None]
COLUMNS = 83
TYPES = {"ui4": ml_dtypes.uint4, "i4": ml_dtypes.int4, "i8": np.int8, "ui8": np.uint8}


def rounded(values):
    return values.astype(ml_dtypes.bfloat16).astype(np.float64)


def product(element, depth, groups, zero_point):
    w, s = f"tensor<{COLUMNS}x{depth}x{element}>", f"tensor<{COLUMNS}x{groups}xf32>"
    z = f"tensor<{''.join(f'{n}x' for n in zero_point)}{element}>"
    x, y = f"tensor<?x{depth}xf32>", f"tensor<?x{COLUMNS}xf32>"
    return f"""func.func @main(%x: {x}, %w: {w} {{postfuse.constant}},
        %s: {s} {{postfuse.constant}}, %z: {z} {{postfuse.constant}}) -> {y} {{
      %0 = postfuse.inner_product %x, %w weights_scale(%s : {s})
          weights_zero_point(%z : {z}) : {x}, {w} -> {y}
      return %0 : {y} }}"""


@pytest.mark.parametrize("isa", LEVELS)
@pytest.mark.parametrize("element", TYPES)
@pytest.mark.parametrize("is_common", [True, False])
@pytest.mark.parametrize(("depth", "group"), [(96, 16), (576, 32), (8448, 128)])
def test_int8_sums_blocks_as_integers(isa, element, is_common, depth, group):
    rng = np.random.default_rng(0)
    groups, limits = depth // group, ml_dtypes.iinfo(TYPES[element])
    shape = () if is_common else (COLUMNS, groups)
    w = rng.integers(limits.min, limits.max + 1, (COLUMNS, depth))
    z = rng.integers(limits.min, limits.max + 1, shape)
    s = rng.uniform(0.5, 2, (COLUMNS, groups)).astype(np.float32)
    # Each block of 16 reaches 127 steps, so whole steps are quantized exactly.
    steps = rng.integers(-127, 128, (15, depth))
    steps[:, ::16] = 127
    sizes = 2.0 ** rng.integers(-3, 3, (15, groups)).repeat(group, 1)
    x = (steps + rng.uniform(-0.4, 0.4, steps.shape) * (abs(steps) < 127)) * sizes

    model = postfuse.compile(
        product(element, depth, groups, shape), precision="int8", isa=isa
    )
    stored = [np.asarray(part).astype(TYPES[element]) for part in (w, z)]
    found = model.bind(stored[0], s, stored[1])(x.astype(np.float32))
    centred = w - (z if is_common else z.repeat(group, 1))
    weights = centred * rounded(s).repeat(group, 1)
    scale = (abs(steps * sizes) @ abs(weights).T).max()
    np.testing.assert_allclose(found, (steps * sizes) @ weights.T, atol=1e-6 * scale)


@pytest.mark.parametrize(
    "bad", [np.nan, np.uint32(0x7FFFFFFF).view(np.float32), np.inf, 1e34]
)
def test_int8_keeps_zeros_and_nans_to_their_rows(bad):
    model = postfuse.compile(product("i8", 64, 2, ()), precision="int8")
    x = np.ones((3, 64), np.float32)
    x[0], x[1, 5] = 0, bad
    ones = np.ones((COLUMNS, 64), np.int8), np.ones((COLUMNS, 2), np.float32)
    found = model.bind(*ones, np.zeros((), np.int8))(x)
    np.testing.assert_allclose(found[:, 0], [0, np.nan, 64], rtol=1e-5)


@pytest.mark.parametrize("precision", ["full", "bf16"])
def test_bf16_rounds_only_if_it_is_asked_for(precision):
    w = "tensor<40x70xf32>"
    model = postfuse.compile(
        f"""func.func @main(%x: tensor<9x70xf32>, %w: {w}) -> tensor<9x40xf32> {{
          %0 = postfuse.inner_product %x, %w : tensor<9x70xf32>, {w} -> tensor<9x40xf32>
          return %0 : tensor<9x40xf32> }}""",
        precision=precision,
    )
    rng = np.random.default_rng(0)
    x, weights = rounded(rng.normal(size=(9, 70))), rng.normal(size=(40, 70))
    expected = x @ (rounded(weights) if precision == "bf16" else weights).T
    found = model(x.astype(np.float32), weights.astype(np.float32))
    np.testing.assert_allclose(found, expected, atol=2e-5)


def test_an_unknown_precision_is_an_error():
    with pytest.raises(postfuse.Error, match="full, bf16 or int8, got 'f16'"):
        postfuse.compile(product("i8", 64, 2, ()), precision="f16")
