"""Quantization, and products of quantized operands."""

from ..elements import F32, I32, I64, U4, U8, Element
from ..errors import ModelError, UnsupportedError
from ..extents import describe, fixed, product
from ..graph import Op, Stored, Tensor
from ..idioms import (
    along,
    is_single,
    look_up,
    matmul,
    merge_axes,
    repeat_each,
    row_letters,
    squeeze,
    stack,
    take,
    widen,
)
from ..node import MICROSOFT, Node, Results, normalise_axis, translates
from .convolution import convolve


def quantize(
    scaled: Tensor, zero_point: Tensor | None, element: Element, saturate: bool = True
) -> Tensor:
    """ONNX adds the zero point after rounding, and `reorder` would add it before."""
    scaled = scaled.cast(F32)
    if zero_point is not None:
        if element.is_integer:
            scaled = scaled.eltwise("round")
        scaled += zero_point.cast(F32)
    return scaled.reorder(element, saturate=saturate and element.is_float)


def zero_point_of(node: Node, index: int) -> Tensor | None:
    """None if it is absent or zero."""
    zero_point = node.optional(index)
    return None if zero_point is None or zero_point.is_all(0) else zero_point


def _align(node: Node, parameter: Tensor, x: Tensor, keeps_groups: bool) -> Tensor:
    """A scale or a zero point in a shape that broadcasts to `x`.

    With `keeps_groups`, one value may still stand for each block.
    """
    block = node.integer("block_size", 0)
    if is_single(parameter):
        node.ignore("axis")
        return parameter.reshape([])
    axis = node.axis(x.rank, 1)
    if block <= 0:
        return along(parameter, axis, x)
    extent = x.shape[axis]
    expected = list(x.shape)
    expected[axis] = node.assume.divide_up(extent, block)
    what = f"the blocks of {describe(x.shape)} and {describe(parameter.shape)}"
    for found, wanted in zip(
        parameter.expect_rank(x.rank).shape, expected, strict=True
    ):
        node.assume.unify(found, wanted, what)
    if keeps_groups and parameter.shape[axis] * block == extent:
        return parameter
    return take(repeat_each(parameter, axis, block), axis, 0, extent)


@translates("QuantizeLinear")
@translates("QuantizeLinear", domain=MICROSOFT)
def _quantize_linear(node: Node) -> Tensor:
    x, scale, zero_point = node.input(), node.input(1), zero_point_of(node, 2)
    default = node.input(2).element if node.has_input(2) else U8
    element = node.element("output_dtype", default)
    precision = node.element(
        "precision", scale.element if scale.element.is_float else F32
    )
    scaled = x.cast(precision) / _align(node, scale, x, False).cast(precision)
    if zero_point is not None:
        zero_point = _align(node, zero_point, x, False)
    return quantize(scaled, zero_point, element, node.flag("saturate", True))


@translates("DequantizeLinear")
@translates("DequantizeLinear", domain=MICROSOFT)
def _dequantize_linear(node: Node) -> Tensor:
    x, scale, zero_point = node.input(), node.input(1, "float"), zero_point_of(node, 2)
    element = node.element("output_dtype", scale.element)
    scale = _align(node, scale, x, True)
    if zero_point is not None:
        zero_point = _align(node, x.like(zero_point), x, x.element.is_integer)
        if x.element.is_float:
            x, zero_point = x.cast(F32) - zero_point.cast(F32), None
    return x.reorder(element, input_scale=scale, input_zero_point=zero_point)


def quantize_dynamically(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """`x` as `ui8`, with the scale and zero point that cover it and 0."""
    low = x.reduce("min", range(x.rank)).reshape([]).minimum(0)
    high = x.reduce("max", range(x.rank)).reshape([]).maximum(0)
    scale = high.equals(low).select(x.like(1), (high - low) / 255)
    zero_point = (x.like(0) - low / scale).reorder(U8)
    return quantize(x / scale, zero_point, U8), scale, zero_point


@translates("DynamicQuantizeLinear")
def _dynamic_quantize_linear(node: Node) -> Results:
    return quantize_dynamically(node.input(0, "float"))


def _per_row(parameter: Tensor, left: Tensor) -> Tensor:
    """A parameter of a left operand, which is a scalar or one value per row."""
    if parameter.rank == 1 or is_single(parameter):
        return along(parameter, max(left.rank - 2, 0), left)
    return parameter


def per_column(parameter: Tensor) -> Tensor:
    return parameter.reshape([]) if is_single(parameter) else parameter


def multiply_quantized(
    left: Tensor, right: Tensor, left_zero: Tensor | None, right_zero: Tensor | None
) -> Tensor:
    """The product of the operands less their zero points, in `i32` if it can be."""
    return matmul(
        left,
        right,
        I32 if left.element.is_integer and right.element.is_integer else F32,
        source_zero_point=None if left_zero is None else _per_row(left_zero, left),
        weights_zero_point=None if right_zero is None else per_column(right_zero),
    )


def _scale_of_sums(
    left: Tensor, right: Tensor, left_scale: Tensor, right_scale: Tensor
) -> Tensor:
    """In a shape that broadcasts to the product, where a vector leaves no axis."""
    rows, columns = (
        _per_row(left_scale.cast(F32), left),
        per_column(right_scale.cast(F32)),
    )
    if right.rank == 1 and rows.rank > 0:
        rows = squeeze(rows, [rows.rank - 1])
    if left.rank == 1 and columns.rank > 1:
        columns = squeeze(columns, [columns.rank - 2])
    return rows * columns


@translates("MatMulInteger")
def _matmul_integer(node: Node) -> Tensor:
    zero_points = zero_point_of(node, 2), zero_point_of(node, 3)
    return multiply_quantized(node.indices(0), node.indices(1), *zero_points)


def _requantize(node: Node, sums: Tensor, operand_scales: Tensor) -> Tensor:
    """The end of a QLinear op, whose inputs 6 and 7 describe its result."""
    factor = operand_scales / _per_row(node.input(6).cast(F32), sums)
    zero_point = zero_point_of(node, 7)
    if zero_point is not None:
        zero_point = _per_row(zero_point, sums)
    return quantize(sums.cast(F32) * factor, zero_point, node.input(7).element)


@translates("QLinearMatMul")
def _qlinear_matmul(node: Node) -> Tensor:
    left, right = node.input(0), node.input(3)
    sums = multiply_quantized(
        left, right, zero_point_of(node, 2), zero_point_of(node, 5)
    )
    return _requantize(
        node, sums, _scale_of_sums(left, right, node.input(1), node.input(4))
    )


def _convolve_quantized(node: Node, weights: int, weights_zero_point: int) -> Tensor:
    x, zero_point = node.indices(0), zero_point_of(node, 2)
    return convolve(
        node,
        x,
        node.indices(weights),
        I32,
        source_zero_point=None if zero_point is None else x.like(zero_point),
        weights_zero_point=zero_point_of(node, weights_zero_point),
    )


@translates("ConvInteger")
def _conv_integer(node: Node) -> Tensor:
    return _convolve_quantized(node, 1, 3)


@translates("QLinearConv")
def _qlinear_conv(node: Node) -> Tensor:
    sums = _convolve_quantized(node, 3, 5)
    if node.has_input(8):
        sums += along(node.input(8), 1, sums)
    scales = node.input(1).reshape([]) * along(node.input(4), 1, sums)
    return _requantize(node, sums, scales)


def multiply_dynamically(
    x: Tensor, weights: Tensor, scale: Tensor, zero_point: Tensor | None
) -> Tensor:
    """The product of floats, which are quantized now, and quantized weights."""
    left, left_scale, left_zero = quantize_dynamically(x)
    sums = multiply_quantized(left, weights, left_zero, zero_point)
    return sums.cast(F32) * _scale_of_sums(left, weights, left_scale, scale)


def multiply_to_float(
    node: Node, scales: int, zero_points: int, bias: Tensor | None
) -> Tensor:
    """Of inputs 0 and 1. The numbers are those of the first of two inputs."""
    left, right = node.indices(0), node.indices(1)
    left_scale, right_scale = (node.input(scales + at, "float") for at in (0, 1))
    zeros = zero_point_of(node, zero_points), zero_point_of(node, zero_points + 1)
    sums = multiply_quantized(left, right, *zeros).cast(F32)
    if left_scale.rank == 1 and not is_single(left_scale):
        # ONNX Runtime's optimizer takes the scales from a product in either order,
        # so a vector has one for each column, whichever input it is.
        y = sums * (widen(left_scale) * per_column(widen(right_scale)))
    else:
        y = sums * _scale_of_sums(left, right, left_scale, right_scale)
    return (y if bias is None else y + widen(bias)).cast(left_scale.element)


@translates("MatMulIntegerToFloat", domain=MICROSOFT)
def _matmul_integer_to_float(node: Node) -> Tensor:
    return multiply_to_float(node, scales=2, zero_points=4, bias=node.optional(6))


@translates("DynamicQuantizeMatMul", domain=MICROSOFT)
def _dynamic_quantize_matmul(node: Node) -> Tensor:
    x, weights = node.input(0, "float"), node.indices(1)
    y = multiply_dynamically(x, weights, node.input(2), zero_point_of(node, 3))
    return y + node.input(4) if node.has_input(4) else y


def _unpack(packed: Tensor, rows: int, bits: int) -> Tensor:
    """The integers of `bits` bits in `packed`, low bits first, in `rows` rows."""
    if packed.element is not U8:
        raise ModelError(f"expected packed integers in uint8, got {packed.element}")
    row_bytes = packed.graph.assume.split(packed.size, rows, "the number of rows")
    origin = packed.definition
    while isinstance(origin, Op) and origin.name == "reshape":
        origin = origin.operands[0].definition
    if bits == 4 and isinstance(origin, Stored):
        # These are already the bytes of a tensor of `ui4`.
        return packed.graph.define(origin, U4, (rows, 2 * row_bytes))
    packed = packed.reshape([rows, row_bytes])
    if bits == 8:
        return packed
    fields = [packed.shift("right", at) & (1 << bits) - 1 for at in range(0, 8, bits)]
    return merge_axes(stack(fields, 2), 1).cast(U4)


@translates("MatMulNBits", domain=MICROSOFT)
def _matmul_n_bits(node: Node) -> Tensor:
    x = node.input(0, "float")
    depth, columns = node.positive("K"), node.positive("N")
    bits, block = node.integer("bits", 4), node.positive("block_size")
    if bits not in (2, 4, 8):
        raise UnsupportedError(f"weights of {bits} bits")
    # The levels below 4 name float types, which would gain nothing here.
    precision = "int8" if node.integer("accuracy_level", 0) == 4 else None
    node.support_only(weight_prepacked=0)
    node.assume.unify(x.shape[-1], depth, "K and the input's last axis")
    if node.input(1).size == 0:
        # Empty weights stand for a projection that is left out.
        node.ignore_inputs(2, 3, 4)
        bias = node.input(5) if node.has_input(5) else x.like(0)
        return bias.broadcast([*x.shape[:-1], columns])
    blocks = -(-depth // block)
    weights = _unpack(node.input(1), columns, bits)

    zero_point = node.optional(3)
    if zero_point is None:
        zero_point = weights.like(1 << bits - 1)
    elif zero_point.element.is_float:
        zero_point = zero_point.reshape([columns, blocks])
    else:
        zero_point = _unpack(zero_point, columns, bits)
        if fixed(zero_point.shape[1]) < blocks:
            raise ModelError(f"expected zero points for {blocks} blocks of each column")
        zero_point = take(zero_point, 1, 0, blocks)
    rows = row_letters(x)
    # The last block is stored whole, so the input is padded to match.
    return x.pad(x.rank - 1, 0, blocks * block - depth).inner_product(
        weights,
        f"{rows}k,nk->{rows}n",
        x.element,
        precision,
        bias=node.optional(5),
        weights_scale=node.input(2, "float").reshape([columns, blocks]),
        weights_zero_point=zero_point,
    )


@translates("GatherBlockQuantized", domain=MICROSOFT)
def _gather_block_quantized(node: Node) -> Tensor:
    data, scales, zero_points = node.input(0), node.input(2, "float"), node.optional(3)
    axis = normalise_axis(node.integer("gather_axis", 0), data.rank)
    blocked = normalise_axis(node.integer("quantize_axis", 1), data.rank)
    bits = node.integer("bits", 4)
    if data.element.is_float and node.integer("block_size", 128) == 0:
        block = fixed(data.shape[blocked])
    else:
        block = node.positive("block_size", 128)
    if axis == blocked or bits not in (2, 4, 8):
        raise UnsupportedError("blocks along the gathered axis, or odd bits")
    if data.element is U8:

        def unpack(packed: Tensor) -> Tensor:
            rows = _unpack(packed, fixed(product(packed.shape[:-1])), bits)
            return rows.reshape([*packed.shape[:-1], rows.shape[1]])

        data = unpack(data)
        if zero_points is None:
            zero_points = data.like(1 << bits - 1).broadcast(scales.shape)
        else:
            zero_points = take(unpack(zero_points), blocked, 0, scales.shape[blocked])
    extent, given = data.shape[axis], node.indices(1).cast(I64)
    indices = (given < 0).select(given + extent, given)
    is_within = (indices >= 0) & (indices < extent)
    indices = is_within.select(indices, 0)
    blocks = list(data.shape)
    blocks[blocked] = node.assume.divide_up(blocks[blocked], block)

    def spread(parameter: Tensor) -> Tensor:
        parameter = parameter.expect_rank(data.rank).broadcast(blocks)
        at = blocked if blocked < axis else blocked + indices.rank - 1
        each = repeat_each(look_up(parameter, indices, axis), at, block)
        return take(each, at, 0, data.shape[blocked])

    y = look_up(data, indices, axis).reorder(
        scales.element,
        input_scale=spread(scales),
        input_zero_point=None if zero_points is None else spread(zero_points),
    )
    # Unlike in ONNX's `Gather`, an index out of range gives zeros.
    trailing = [1] * (data.rank - axis - 1)
    return is_within.reshape([*indices.shape, *trailing]).select(y, 0)
