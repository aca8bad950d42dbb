"""Rotary position embeddings, ONNX's and ONNX Runtime's."""

from ..elements import I64
from ..extents import fixed
from ..graph import Tensor
from ..idioms import (
    along,
    check_range,
    look_up,
    merge_axes,
    replace_axis,
    resolve_indices,
    take,
    unsqueeze,
    widen,
)
from ..node import MICROSOFT, Node, translates
from .heads import merge_heads, split_heads


def rotate(heads: Tensor, cos: Tensor, sin: Tensor, is_interleaved: bool) -> Tensor:
    """Rotates the first pairs of each head by angles of [batch, place, pair]."""
    half = fixed(cos.expect_rank(3).shape[2])
    heads.graph.assume.expect_at_most(2 * half, heads.shape[3], "the rotated size")
    # With an axis for the two of a pair, one formula gives both.
    axis, extents = (4, [half, 2]) if is_interleaved else (3, [2, half])
    pairs = widen(replace_axis(take(heads, 3, 0, 2 * half), 3, *extents))
    cos, sin = (widen(unsqueeze(x.expect_rank(3), [1, axis])) for x in (cos, sin))
    signs = along(pairs.graph.constant([-1, 1], pairs.element), axis, pairs)
    rotated = pairs * cos + pairs.slice(axis, 1, 2, -1) * (sin * signs)
    y = merge_axes(rotated, 3).cast(heads.element)
    if (rest := heads.shape[3] - 2 * half) == 0:
        return y
    return heads.graph.concat([y, take(heads, 3, 2 * half, rest)], 3)


def read_tables(node: Node, first: int, places: Tensor) -> list[Tensor]:
    """The cosines and sines of `places`, from input `first` and the next."""
    cos, sin = (node.input(at, "float").expect_rank(2) for at in (first, first + 1))
    rows = node.assume.unify(cos.shape[0], sin.shape[0], "the lengths of the tables")
    checked = check_range(places.expect_rank(2), 0, rows - 1, "positions")
    # One check serves both tables, and joins the kernel of the first.
    return [look_up(cos, checked, 0), look_up(sin, places, 0)]


@translates("RotaryEmbedding")
def _rotary_embedding(node: Node) -> Tensor:
    x, cos, sin = (node.input(index, "float") for index in range(3))
    if x.rank == 4:
        count = node.integer("num_heads", 0) or x.shape[1]
        node.assume.unify(count, x.shape[1], "'num_heads' and axis 1")
    heads = x if x.rank == 4 else split_heads(x, node.positive("num_heads"))
    if node.has_input(3):
        cos, sin = read_tables(node, 1, resolve_indices(node.indices(3), cos.shape[0]))
    size = node.integer("rotary_embedding_dim", 0) or heads.shape[3]
    node.assume.unify(size, 2 * cos.shape[-1], "the rotated size and the tables")
    y = rotate(heads, cos, sin, node.flag("interleaved"))
    return y if x.rank == 4 else merge_heads(y)


@translates("RotaryEmbedding", domain=MICROSOFT)
def _microsoft_rotary_embedding(node: Node) -> Tensor:
    x, places = node.input(0, "float"), node.indices(1).cast(I64)
    size = 2 * node.input(2).expect_rank(2).shape[1]
    stated = node.integer("rotary_embedding_dim", 0) or size
    node.assume.unify(stated, size, "the rotated size and the tables")
    node.support_only(scale=1.0, is_packed_batching=0)
    count = node.integer("num_heads", 0) or node.assume.divide(x.shape[-1], size)
    heads = split_heads(x, count)
    if places.rank < 2:
        places = places.reshape([]) + node.graph.iota(heads.shape[2], 1, 2)
    cos, sin = read_tables(node, 2, places)
    y = rotate(heads, cos, sin, node.flag("interleaved"))
    return y if x.rank == 4 else merge_heads(y)
