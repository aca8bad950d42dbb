"""What PyTorch is to spell out in other ops, before a graph is translated."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch._decomp import core_aten_decompositions, get_decompositions
from torch.fx.experimental.symbolic_shapes import statically_known_true
from torch.nn import functional

from . import operators  # noqa: F401 (fills the table of translators)
from .site import find_translator

aten = torch.ops.aten
_MAX_COUNTED_ENTRIES = 256

#: Core ATen has these, but PyTorch can write them with ops that we translate.
_BEYOND_THE_CORE = (
    "_native_batch_norm_legit_functional",
    "_weight_norm_interface",
    "addmv",
    "col2im",
    "dist",
    "grid_sampler_2d",
    "max_unpool2d",
    "max_unpool3d",
    "native_batch_norm",
    "upsample_bicubic2d",
    "upsample_bilinear2d",
    "upsample_linear1d",
    "upsample_nearest1d",
    "upsample_nearest2d",
    "upsample_nearest3d",
    "upsample_trilinear3d",
)


def _multi_head_attention(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    _: int,
    heads: int,
    in_weights: torch.Tensor,
    in_bias: torch.Tensor,
    out_weights: torch.Tensor,
    out_bias: torch.Tensor,
    mask: torch.Tensor | None = None,
    needs_weights: bool = True,
    averages_weights: bool = True,
    mask_type: int | None = None,
) -> tuple[torch.Tensor, torch.Tensor | None]:
    """The fast path of `torch.nn.MultiheadAttention`."""
    query, key, value = (
        functional.linear(x, weights, bias).unflatten(2, (heads, -1)).transpose(1, 2)
        for x, weights, bias in zip(
            (query, key, value), in_weights.chunk(3), in_bias.chunk(3), strict=True
        )
    )
    scores = query @ key.mT * query.shape[3] ** -0.5
    if mask is not None:
        # A mask of type 1 has a row of keys for each sequence.
        mask = mask[:, None, None] if mask_type == 1 else mask
        scores = scores.masked_fill(mask.to(torch.bool), -torch.inf)
    chances = scores.softmax(3)
    merged = (chances @ value).transpose(1, 2).flatten(2)
    y = functional.linear(merged, out_weights, out_bias)
    if not needs_weights:
        return y, None
    return y, chances.mean(1) if averages_weights else chances


def _encoder_layer(
    x: torch.Tensor,
    width: int,
    heads: int,
    in_weights: torch.Tensor,
    in_bias: torch.Tensor,
    out_weights: torch.Tensor,
    out_bias: torch.Tensor,
    uses_gelu: bool,
    normalises_first: bool,
    epsilon: float,
    *rest: Any,
) -> torch.Tensor:
    """The fast path of `torch.nn.TransformerEncoderLayer`."""
    projections = in_weights, in_bias, out_weights, out_bias
    norms, up, down = (rest[0:2], rest[2:4]), rest[4:6], rest[6:8]
    mask, mask_type = (*rest[8:], None, None)[:2]
    activate = functional.gelu if uses_gelu else functional.relu

    def attend(x: torch.Tensor) -> torch.Tensor:
        return _multi_head_attention(
            x, x, x, width, heads, *projections, mask, False, False, mask_type
        )[0]

    def feed_forward(x: torch.Tensor) -> torch.Tensor:
        return functional.linear(activate(functional.linear(x, *up)), *down)

    for block, norm in zip((attend, feed_forward), norms, strict=True):
        if normalises_first:
            x = x + block(functional.layer_norm(x, [width], *norm, epsilon))
        else:
            x = functional.layer_norm(x + block(x), [width], *norm, epsilon)
    return x


def _search(
    table: torch.Tensor,
    values: torch.Tensor,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: torch.Tensor | None = None,
) -> Any:
    """Counts the entries before each value, which suits only a short table."""
    if not statically_known_true(table.shape[-1] <= _MAX_COUNTED_ENTRIES):
        return NotImplemented
    entries, values = (
        table if table.ndim == 1 else table.unsqueeze(-2),
        values[..., None],
    )
    is_after = entries > values if right or side == "right" else entries >= values
    return (~is_after).sum(-1, dtype=torch.int32 if out_int32 else torch.int64)


def _masked_scatter(x: torch.Tensor, mask: torch.Tensor, source: torch.Tensor) -> Any:
    if source.numel() == 0:
        return NotImplemented
    x, mask = torch.broadcast_tensors(x, mask)
    places = (mask.flatten().cumsum(0) - 1).clamp(min=0)
    return torch.where(mask, source.flatten()[places].view(x.shape), x)


def _distances(a: torch.Tensor, b: torch.Tensor, order: float, _: object) -> Any:
    if a.shape[-1] == 0:
        return NotImplemented
    return torch.linalg.vector_norm(a.unsqueeze(-2) - b.unsqueeze(-3), order, -1)


def _sign_bit(x: torch.Tensor) -> torch.Tensor:
    bits = {2: torch.int16, 4: torch.int32, 8: torch.int64}.get(x.element_size())
    return (x.view(bits) if bits and x.is_floating_point() else x) < 0


_OURS = {
    aten._cdist_forward.default: _distances,
    aten._native_multi_head_attention.default: _multi_head_attention,
    aten._transformer_encoder_layer_fwd.default: _encoder_layer,
    aten.bucketize.Tensor: lambda values, table, **how: _search(table, values, **how),
    aten.masked_scatter.default: _masked_scatter,
    aten.searchsorted.Tensor: _search,
    aten.signbit.default: _sign_bit,
}


@functools.cache
def find_decompositions() -> dict[Any, Callable[..., Any]]:
    """Those of Core ATen, but for the ops that have a better form in the dialect."""
    table = {
        **core_aten_decompositions(),
        **get_decompositions([getattr(aten, name) for name in _BEYOND_THE_CORE]),
        **_OURS,
    }
    return {op: rule for op, rule in table.items() if not find_translator(op)}
