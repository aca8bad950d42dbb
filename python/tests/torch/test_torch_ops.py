"""Each ATen op gives PyTorch's result, with fixed sizes and with symbols."""

# ruff: noqa: E402, E501

import pytest

torch = pytest.importorskip("torch")

from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional as F

from postfuse._options import Options
from postfuse.torch.decompositions import find_decompositions
from postfuse.torch.partition import Program
from postfuse.torch.segment import Settings

UNARY = """abs acos asin asinh atan atanh ceil cos cosh erf erfc exp exp2 expm1 floor log log10
log1p log2 neg reciprocal relu round rsqrt sigmoid sign sin sinh sqrt tan tanh trunc isnan
isinf isfinite logical_not square nan_to_num frac"""
ACTIVATIONS = """celu elu gelu glu hardshrink hardsigmoid hardswish hardtanh leaky_relu
logsigmoid mish relu6 selu silu softplus softshrink softsign tanhshrink normalize"""


def written(x, where, value):
    y = x.clone()
    y[where] = value
    return y


# Each takes floats x and y of [5, 6], and integers i of [5, 6] from 0 to 4.
ON_MATRICES = {
    "unary": lambda x, y, i: [getattr(torch, f)(x) for f in UNARY.split()],
    "activations": lambda x, y, i: [getattr(F, f)(x * 3) for f in ACTIVATIONS.split()],
    "arithmetic": lambda x, y, i: [
        torch.add(x, y, alpha=2), 1 - x, x * i, i / 3, i + 0.5, x**3, x**2, 2**x, i**2,
        x.abs() ** y, torch.atan2(x, y), x.fmod(y), x % y, (i - 2) % 3, (i - 2) // -3,
        x // y, torch.div(i - 2, 2, rounding_mode="trunc"), torch.lerp(x, y, 0.3),
        x.clamp(-0.5, 0.5), x.clamp(min=y), torch.fmax(x.log(), y), x.minimum(y),
        x.copysign(y), x.round(decimals=1), x.signbit(), torch.cdist(x, y, 1),
        x / x.shape[0], i * x.shape[1], x * x.shape[1] ** -0.5,
    ],
    "logic": lambda x, y, i: [
        x > y, i <= 2.5, i == 3, (x > 0) & (y > 0), (x > 0) + (y > 0), ~(x > 0), ~i, i ^ 5,
        i << 2, (i - 2) >> 1, ~i.byte(), torch.where(x > 0, i, y), x.masked_fill(i > 2, -1),
        torch.logical_xor(x, i), i < x.shape[0] - 2, (x > 0) > (y > 0),
        i.byte() > -1, i.byte() == 259, i.char() < 200, i.int() >= 2**32 + 2,
        i.byte() <= x.shape[0] + 253, i.byte() > x.shape[0] - 7,
    ],
    "types": lambda x, y, i: [
        (x * 9).int(), i.bool(), x.half() * 0.1, x.bfloat16() + y.bfloat16(),
        x.view(torch.int32) + 1, (x > 0).float(),
    ],
    "new": lambda x, y, i: [
        torch.arange(x.shape[0]), torch.arange(9, 2, -2), torch.arange(0, 1, 0.3),
        torch.zeros_like(i), x.new_ones(x.shape[1], 2), torch.eye(3), x.tril(1), x.triu(),
        torch.linspace(0, 1, 4), torch.tensor([1.0, 2.0]) * x[0, :2],
    ],
    "views": lambda x, y, i: [
        x.T * 2, x.reshape(-1, 2), x[1:, ::2], x[-1], x[:, -2:], x[None].squeeze(),
        x[:1].expand(3, -1), x.repeat(2, 1, 2), x.flip(0, 1), x.roll(2, 1),
        x.diagonal(1), x.diagonal(-2), x.unfold(1, 3, 2), *x.split(4, 1), *x.unbind(),
        (x + 1).as_strided((2, 3), (1, 4), 2),
    ],
    "joins": lambda x, y, i: [
        torch.cat([x, i]), torch.stack([x, y], -1), F.pad(x, (1, 2, -1, 1), value=3),
        F.pad(x, (2, 1), "reflect"), F.pad(x[None], (2, 1, 0, 1), "replicate"),
        F.pad(x[None], (2, 1), "circular"), torch.cat([x, x.new_empty(0)]),
    ],
    "reads": lambda x, y, i: [
        F.embedding(i, x), x[i], x[:, i[0] - 5], x[i, i], x[i[:, :1], i[0]], x.gather(1, i),
        x.index_select(1, i[0]), torch.stack([x, y], 1)[i[0], :, i[1]],
        x.take_along_dim(i, 0), x.repeat_interleave(2, 0),
    ],
    "writes": lambda x, y, i: [
        written(x, (slice(1, 3),), y[:2]), written(x, (slice(None), slice(1, None, 2)), 7),
        written(x, -1, y[0]), written(x, x > 0, 0), written(x, (i[0, :1],), y[0]),
        x.index_put((i, i), y, accumulate=True), x.scatter(1, i, 2.0),
        x.scatter_add(0, i[:, :4], y), x.scatter_reduce(1, i, y, "mean"),
        x.scatter_reduce(1, i, y, "amax", include_self=False), x.index_add(1, i[0], y),
        x.masked_scatter(i > 2, y), x.diagonal_scatter(y[0, :4], -1),
    ],
    "orders": lambda x, y, i: [
        *x.sort(0), *i.sort(dim=1, stable=True, descending=True), *x.topk(2), x.argsort(),
        x.cumsum(1), (x > 0).cumsum(0), x.cumprod(0), *x.kthvalue(2),
        torch.bucketize(x, torch.tensor([-1.0, 0, 1])),
    ],
    "reductions": lambda x, y, i: [
        x.sum(), (x > 0).sum(1), x.mean(0, True), x.prod(1), x.amax(1), x.min(), *x.max(0),
        i.argmax(1), x.argmin(), (i > 3).any(1), i.all(), x.var(1), x.std(),
        *torch.var_mean(x, 0, correction=0), x.norm(), x.norm(3, 1), x.logsumexp(1),
        x.norm(torch.inf, 0), x.softmax(0), x.log_softmax(1), x.sum().sum(0),
    ],
    "norms": lambda x, y, i: [
        F.layer_norm(x, x.shape[1:], y[0], y[1]), F.layer_norm(x, x.shape),
        F.rms_norm(x, x.shape[1:], y[0]), F.group_norm(x, 1, y[0]),
        F.batch_norm(x, y[0], y[1].abs(), y[2], y[3]), F.cosine_similarity(x, y),
        F.cross_entropy(x, i[:, 0]), F.mse_loss(x, y),
    ],
    "products": lambda x, y, i: [
        x @ y.T, F.linear(torch.stack([x, y]), y, y[:, 0]), x @ y[0], x[0] @ y[0],
        torch.addmm(x[:, :1], x, y.T, beta=2, alpha=3), x[None, None] @ y.T[None, None],
        torch.einsum("ij,kj->ki", x, y), i @ i.T, torch.outer(x[0], y[0]),
    ],
}  # fmt: skip

attend = F.scaled_dot_product_attention

# Each takes x of [2, 4, 9, 7], and w of [4, 2, 3, 3].
ON_IMAGES = {
    "convolutions": lambda x, w: [
        F.conv2d(x, w, w[:, 0, 0, 0], 2, 1, groups=2), F.conv1d(x[0], w[0, :, :1].expand(2, 9, 3)),
        F.conv2d(x[:, :2], w, padding="same", dilation=2),
        F.conv_transpose2d(x, w, None, 2, 1, 1), F.conv3d(x[:, None], w[:, None]),
    ],
    "poolings": lambda x, w: [
        F.max_pool2d(x, 3, 2, 1), *F.max_pool2d(x[0], 2, ceil_mode=True, return_indices=True),
        F.max_pool1d(x[0], 2), F.max_pool3d(x, 2), F.avg_pool2d(x, 3, 2, 1),
        F.avg_pool2d(x, 2, ceil_mode=True), F.avg_pool2d(x, 3, 1, 1, count_include_pad=False),
        F.avg_pool2d(x, 2, divisor_override=3), F.adaptive_avg_pool2d(x, 1),
        F.adaptive_avg_pool2d(x, (3, 7)), F.adaptive_avg_pool2d(x, (4, 3)),
        F.adaptive_max_pool2d(x, (4, 1)),
    ],
    "resizing": lambda x, w: [
        F.interpolate(x, scale_factor=2), F.interpolate(x, (5, 11), mode="bilinear"),
        F.interpolate(x, (4, 9), mode="bicubic", align_corners=True), F.pixel_shuffle(x, 2),
        F.grid_sample(x, w[:2].permute(0, 2, 3, 1), align_corners=False), F.unfold(x, 2),
    ],
    "channels": lambda x, w: [
        F.instance_norm(x), F.group_norm(x, 2), F.prelu(x, w[:, 0, 0, 0]),
        F.channel_shuffle(x, 2), F.local_response_norm(x, 2),
    ],
    "attention": lambda x, w: [
        attend(x, x, x), attend(x, x, x, is_causal=True, scale=0.5),
        attend(x, x[:, :2], x[:, 2:], enable_gqa=True), attend(x[0], x[1], x[1, ..., :3]),
        attend(x, x, x, x[:, :1, :, :1] + x[:, :1, None, :, 0] > 1),
    ],
}  # fmt: skip


def check(function, mode, *inputs):
    graph = function
    # Some decompositions work in place, so it takes two rounds.
    for _ in range(2):
        functional = torch.func.functionalize(graph)
        graph = make_fx(functional, find_decompositions(), mode)(*inputs)
    program = Program(graph, Settings(Options()))
    assert [x for x in program.remarks if x.name == "translate"] == []
    expected = function(*inputs)
    for at, found in enumerate(program.run(*inputs)):
        tolerance = {"rtol": 1e-4, "atol": 1e-5} if found.dtype == torch.float32 else {}
        torch.testing.assert_close(
            found, expected[at], equal_nan=True, msg=f"{at}: {{}}".format, **tolerance
        )


@pytest.mark.parametrize("mode", ["fake", "symbolic"])
@pytest.mark.parametrize("name", ON_MATRICES)
def test_on_matrices(name, mode):
    torch.manual_seed(0)
    inputs = torch.randn(5, 6), torch.randn(5, 6), torch.randint(5, (5, 6))
    check(ON_MATRICES[name], mode, *inputs)


@pytest.mark.parametrize("mode", ["fake", "symbolic"])
@pytest.mark.parametrize("name", ON_IMAGES)
def test_on_images(name, mode):
    torch.manual_seed(0)
    check(ON_IMAGES[name], mode, torch.randn(2, 4, 9, 7), torch.randn(4, 2, 3, 3))
