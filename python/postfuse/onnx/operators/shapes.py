"""Constants, shapes, and ops that only rearrange elements."""

import math

import numpy as np

from ..elements import F32, I64
from ..errors import ModelError, UnsupportedError
from ..extents import Extent, Formula, describe, fixed, product
from ..graph import Tensor
from ..idioms import (
    convert,
    count_steps,
    merge_axes,
    positions,
    replace_axis,
    squeeze,
    take,
    unsqueeze,
    widen,
)
from ..node import Node, normalise_axes, normalise_axis, translates
from ..protos import AttributeProto

_CONSTANT_ATTRIBUTES = {
    "value_float": (AttributeProto.FLOAT, F32),
    "value_floats": (AttributeProto.FLOATS, F32),
    "value_int": (AttributeProto.INT, I64),
    "value_ints": (AttributeProto.INTS, I64),
}


@translates("Constant")
def _constant(node: Node) -> Tensor:
    if node.has("value"):
        return node.scope.read(node.attribute("value", AttributeProto.TENSOR))
    for name, (kind, element) in _CONSTANT_ATTRIBUTES.items():
        if node.has(name):
            return node.graph.constant(node.attribute(name, kind), element)
    raise UnsupportedError("a value that is not a dense tensor of numbers")


@translates("ConstantOfShape")
def _constant_of_shape(node: Node) -> Tensor:
    value = _constant(node) if node.has("value") else node.graph.constant(0, F32)
    return value.reshape([]).broadcast(node.extents(0))


@translates("Shape")
def _shape(node: Node) -> Tensor:
    x = node.input()
    extents = x.shape[node.integer("start", 0) : node.integer("end", x.rank)]
    return node.graph.constant(extents, I64)


@translates("Size")
def _size(node: Node) -> Tensor:
    return node.graph.constant(node.input().size, I64)


@translates("Range")
def _range(node: Node) -> Tensor:
    start, delta = node.input(0).reshape([]), node.input(2).reshape([])
    step = node.scalar(2)
    if step == 0:
        raise ModelError("expected a delta that is not 0")
    # Whatever precision the model asks for, floats are computed in f32.
    node.ignore("stash_type")
    count: Extent
    if start.element.is_float:
        count = max(math.ceil((node.scalar(1) - node.scalar(0)) / step), 0)
    else:
        # Only the distance must be known, and it may be where neither end is.
        (first,), (limit,) = node.extents(0), node.extents(1)
        distance = limit - first if step > 0 else first - limit
        count = count_steps(node.assume, distance, step)
    steps = node.graph.iota(count).cast(widen(start).element)
    if step != 1:
        steps *= widen(delta)
    return (steps if start.is_all(0) else steps + widen(start)).cast(start.element)


@translates("EyeLike")
def _eye_like(node: Node) -> Tensor:
    x = node.input().expect_rank(2)
    is_diagonal = (positions(x, 1) - positions(x, 0)).equals(node.integer("k", 0))
    return convert(is_diagonal, node.element("dtype", x.element))


@translates("Reshape")
def _reshape(node: Node) -> Tensor:
    x, shape = node.input(), node.extents(1)
    requested = describe(shape)
    copies_zeros = not node.flag("allowzero")
    for axis, extent in enumerate(shape):
        if x.shape[axis : axis + 1] == (extent,):
            continue
        least = 1 if copies_zeros else 0
        if isinstance(extent, Formula) and not node.assume.at_most(least, extent):
            extent = fixed(extent)
        if extent == 0 and copies_zeros:
            if axis >= x.rank:
                raise ModelError(
                    f"expected no 0 past axis {x.rank - 1}, got {requested}"
                )
            shape[axis] = x.shape[axis]
    if shape.count(-1) > 1:
        raise ModelError(f"expected at most one -1, got {requested}")
    if -1 in shape:
        others = product(extent for extent in shape if extent != -1)
        what = f"the other extents of {requested}"
        shape[shape.index(-1)] = node.assume.split(x.size, others, what)
    return x.reshape(shape)


@translates("Flatten")
def _flatten(node: Node) -> Tensor:
    x, axis = node.input(), node.integer("axis", 1)
    if axis != x.rank:
        axis = normalise_axis(axis, x.rank)
    return x.reshape([product(x.shape[:axis]), product(x.shape[axis:])])


@translates("Squeeze")
def _squeeze(node: Node) -> Tensor:
    x = node.input()
    axes = node.axes_from(1, x.rank)
    if axes is None:
        axes = [axis for axis in range(x.rank) if node.assume.equal(x.shape[axis], 1)]
    return squeeze(x, axes)


@translates("Unsqueeze")
def _unsqueeze(node: Node) -> Tensor:
    x, axes = node.input(), node.extents_from(1, "axes")
    if axes is None:
        raise ModelError("expected axes, got none")
    return unsqueeze(x, normalise_axes(list(map(fixed, axes)), x.rank + len(axes)))


@translates("Transpose")
def _transpose(node: Node) -> Tensor:
    x = node.input()
    return x.transpose(node.integers("perm", range(x.rank)[::-1]))


@translates("Expand")
def _expand(node: Node) -> Tensor:
    return node.input().broadcast(node.extents(1))


@translates("Tile")
def _tile(node: Node) -> Tensor:
    x, repeats = node.input(), node.extents(1)
    if len(repeats) != x.rank:
        raise ModelError(f"expected {x.rank} repeats, got {describe(repeats)}")
    for axis, times in enumerate(repeats):
        if times != 1:
            x = merge_axes(
                unsqueeze(x, [axis]).broadcast([times, *x.shape[axis:]]), axis
            )
    return x


@translates("CenterCropPad")
def _center_crop_pad(node: Node) -> Tensor:
    x, shape = node.input(), node.extents(1)
    axes = normalise_axes(node.integers("axes", range(x.rank)), x.rank)
    if len(shape) != len(axes):
        raise ModelError(f"expected {len(axes)} extents, got {describe(shape)}")
    for axis, extent in zip(axes, shape, strict=True):
        excess = x.shape[axis] - extent
        if node.assume.at_most(0, excess):
            x = take(x, axis, node.assume.divide(excess, 2), extent)
        else:
            low = fixed(-excess) // 2
            x = x.pad(axis, low, -excess - low)
    return x


@translates("Concat")
def _concat(node: Node) -> Tensor:
    return node.graph.concat(node.inputs(), node.axis(node.input().rank))


#: For each mode, the order that takes the axes of a split depth to those of
#: (batch, channel, height, block row, width, block column).
_DEPTH_ORDERS = {"DCR": (0, 3, 4, 1, 5, 2), "CRD": (0, 1, 4, 2, 5, 3)}


@translates("DepthToSpace")
def _depth_to_space(node: Node) -> Tensor:
    x, block = node.input().expect_rank(4), node.positive("blocksize")
    mode = node.choice("mode", *_DEPTH_ORDERS)
    channels = node.assume.split(x.shape[1], block * block, "the block's area")
    depth = (block, block, channels) if mode == "DCR" else (channels, block, block)
    blocks = replace_axis(x, 1, *depth).transpose(_DEPTH_ORDERS[mode])
    return merge_axes(merge_axes(blocks, 4), 2)


@translates("SpaceToDepth")
def _space_to_depth(node: Node) -> Tensor:
    x, block = node.input().expect_rank(4), node.positive("blocksize")
    for axis in 3, 2:
        blocks = node.assume.split(x.shape[axis], block, "the block size")
        x = replace_axis(x, axis, blocks, block)
    order = np.argsort(_DEPTH_ORDERS[node.choice("mode", *_DEPTH_ORDERS)]).tolist()
    return merge_axes(x.transpose(order), 1, 3)
