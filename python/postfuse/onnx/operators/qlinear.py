"""What ONNX Runtime's quantizer writes in its `QOperator` format, taken apart.

Each op dequantizes its operands, computes in f32 and quantizes the result. An
operand is three inputs in a row: the integers, a scale and a zero point.
"""

from ..elements import F32, I32, Element
from ..graph import Tensor
from ..idioms import mean, move_axis, softmax
from ..node import MICROSOFT, Node, translates
from .convolution import average_pool
from .products import gemm_axes
from .quantization import per_column, quantize, zero_point_of


def _operand(node: Node, first: int) -> Tensor:
    zero_point = zero_point_of(node, first + 2)
    return node.indices(first).reorder(
        F32,
        input_scale=node.input(first + 1, "float").reshape([]),
        input_zero_point=None if zero_point is None else zero_point.reshape([]),
    )


def _result(node: Node, y: Tensor, scale: int, element: Element) -> Tensor:
    """Quantizes `y` with the input `scale`, and the zero point that follows it."""
    zero_point = zero_point_of(node, scale + 1)
    return quantize(
        y / node.input(scale, "float").reshape([]),
        None if zero_point is None else zero_point.reshape([]),
        element,
    )


@translates("QLinearAdd", "QLinearMul", domain=MICROSOFT)
def _arithmetic(node: Node) -> Tensor:
    kind = node.op_type.removeprefix("QLinear").lower()
    y = _operand(node, 0).binary(kind, _operand(node, 3))
    y /= node.input(6, "float").reshape([])
    # These two kernels add the zero point before they round.
    if (zero_point := zero_point_of(node, 7)) is not None:
        y += zero_point.reshape([]).cast(F32)
    return quantize(y, None, node.input().element)


@translates("QLinearSigmoid", domain=MICROSOFT)
def _sigmoid(node: Node) -> Tensor:
    return _result(node, _operand(node, 0).eltwise("logistic"), 3, node.input().element)


@translates("QLinearLeakyRelu", domain=MICROSOFT)
def _leaky_relu(node: Node) -> Tensor:
    y = _operand(node, 0).eltwise("relu", alpha=node.number("alpha", 0.01))
    return _result(node, y, 3, node.input().element)


@translates("QLinearSoftmax", domain=MICROSOFT)
def _softmax(node: Node) -> Tensor:
    x = _operand(node, 0)
    axis = node.axis(x.rank, -1)
    axes = range(axis, x.rank if node.integer("opset") < 13 else axis + 1)
    # ONNX Runtime multiplies by a whole number.
    factor = (x.like(1) / node.input(3, "float").reshape([])).eltwise("floor")
    zero_point = node.indices(4).reshape([])
    return quantize(softmax(x, axes) * factor, zero_point, node.input().element)


@translates("QLinearGlobalAveragePool", domain=MICROSOFT)
def _global_average_pool(node: Node) -> Tensor:
    x = _operand(node, 0)
    axes = range(1, x.rank - 1) if node.flag("channels_last") else range(2, x.rank)
    return _result(node, mean(x, axes), 3, node.input().element)


@translates("QLinearAveragePool", domain=MICROSOFT)
def _average_pool(node: Node) -> Tensor:
    x = _operand(node, 0)
    channels = x.rank - 1 if node.flag("channels_last") else 1
    y = move_axis(average_pool(node, move_axis(x, channels, 1)), 1, channels)
    return _result(node, y, 3, node.input().element)


@translates("QLinearWhere", domain=MICROSOFT)
def _where(node: Node) -> Tensor:
    y = node.input().select(_operand(node, 1), _operand(node, 4))
    return _result(node, y, 7, node.input(1).element)


@translates("QLinearConcat", domain=MICROSOFT)
def _concat(node: Node) -> Tensor:
    element = node.indices(2).element
    parts = [
        _result(node, _operand(node, first), 0, element)
        for first in range(2, node.input_count, 3)
    ]
    return node.graph.concat(parts, node.axis(parts[0].rank))


@translates("QGemm", domain=MICROSOFT)
def _gemm(node: Node) -> Tensor:
    left, right = node.indices(0).expect_rank(2), node.indices(3)
    left_zero, right_zero = zero_point_of(node, 2), zero_point_of(node, 5)
    if right_zero is not None:
        right_zero = right_zero.reshape(
            [right_zero.size, 1] if node.flag("transB") else [right_zero.size]
        )
    sums = left.inner_product(
        right,
        gemm_axes(node, left),
        I32,
        source_zero_point=None if left_zero is None else left_zero.reshape([]),
        weights_zero_point=None if right_zero is None else per_column(right_zero),
    )
    if node.has_input(6):
        sums += node.input(6)
    scale = node.input(1, "float").reshape([]) * node.number("alpha", 1)
    y = sums.cast(F32) * (scale * per_column(node.input(4)))
    return _result(node, y, 7, node.input(8).element) if node.has_input(7) else y
