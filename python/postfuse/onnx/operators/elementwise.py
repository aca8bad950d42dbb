"""Functions of one, two or three elements, and conversions."""

import math
from functools import reduce

import numpy as np

from ..elements import BOOL, F32, I64, U8, Element
from ..errors import ModelError, UnsupportedError
from ..graph import Tensor
from ..idioms import convert, widen
from ..node import Node, Results, translates

_FLOAT_FUNCTIONS = {
    "Acos": "acos",
    "Acosh": "acosh",
    "Asin": "asin",
    "Asinh": "asinh",
    "Atan": "atan",
    "Atanh": "atanh",
    "Ceil": "ceil",
    "Cos": "cos",
    "Cosh": "cosh",
    "Erf": "erf",
    "Exp": "exp",
    "Expm1": "expm1",
    "Floor": "floor",
    "Log": "log",
    "Log1p": "log1p",
    "Mish": "mish",
    "Reciprocal": "reciprocal",
    "Round": "round",
    "Sigmoid": "logistic",
    "Sin": "sin",
    "Sinh": "sinh",
    "Sqrt": "sqrt",
    "Tan": "tan",
    "Tanh": "tanh",
}
_NUMBER_FUNCTIONS = {"Abs": "abs", "Neg": "negate", "Relu": "relu"}
_ARITHMETIC = {"Add": "add", "Div": "div", "Mul": "mul", "Sub": "sub"}
_COMPARISONS = {
    "Equal": "eq",
    "Greater": "gt",
    "GreaterOrEqual": "ge",
    "Less": "lt",
    "LessOrEqual": "le",
}
_VARIADIC = {"Max": "max", "Min": "min"}

#: Activations that recurrent ops also name, with their default coefficients.
ACTIVATIONS: dict[str, tuple[str, dict[str, float]]] = {
    "Elu": ("elu", {"alpha": 1.0}),
    "HardSigmoid": ("hardsigmoid", {"alpha": 0.2, "beta": 0.5}),
    "LeakyRelu": ("relu", {"alpha": 0.01}),
    "Swish": ("swish", {"alpha": 1.0}),
}


def _number(node: Node) -> Tensor:
    return node.input(0, "float", "signed", "unsigned")


@translates(*_FLOAT_FUNCTIONS)
def _float_function(node: Node) -> Tensor:
    x = node.input()
    if not x.element.is_float:
        raise UnsupportedError(f"elements of type {x.element}")
    return x.eltwise(_FLOAT_FUNCTIONS[node.op_type])


@translates(*_NUMBER_FUNCTIONS)
def _number_function(node: Node) -> Tensor:
    return _number(node).eltwise(_NUMBER_FUNCTIONS[node.op_type])


@translates(*ACTIVATIONS)
def _activation(node: Node) -> Tensor:
    algorithm, defaults = ACTIVATIONS[node.op_type]
    coefficients = {name: node.number(name, x) for name, x in defaults.items()}
    return node.input(0, "float").eltwise(algorithm, **coefficients)


def _gelu_algorithm(node: Node) -> str:
    is_exact = node.choice("approximate", "none", "tanh") == "none"
    return "gelu_erf" if is_exact else "gelu_tanh"


@translates("Gelu")
def _gelu(node: Node) -> Tensor:
    return node.input(0, "float").eltwise(_gelu_algorithm(node))


@translates("GeGLU", "SwiGLU")
def _gated_linear_unit(node: Node) -> Tensor:
    gate = node.input(0, "float")
    value = gate.like(node.input(1)).expect_rank(gate.rank)
    for axis, extents in enumerate(zip(gate.shape, value.shape, strict=True)):
        node.assume.unify(*extents, f"axis {axis} of the gate and the value")
    if node.op_type == "GeGLU":
        opened = widen(gate).eltwise(_gelu_algorithm(node))
    else:
        opened = widen(gate).eltwise("swish", alpha=node.number("alpha", 1))
    return (opened * widen(value)).cast(gate.element)


@translates("Softsign")
def _softsign(node: Node) -> Tensor:
    x = widen(node.input(0, "float"))
    return (x / (x.eltwise("abs") + 1)).cast(node.input().element)


@translates("ThresholdedRelu")
def _thresholded_relu(node: Node) -> Tensor:
    x = node.input(0, "float")
    return (widen(x) > node.number("alpha", 1)).select(x, 0)


@translates("Shrink")
def _shrink(node: Node) -> Tensor:
    x, limit, bias = _number(node), node.number("lambd", 0.5), node.number("bias", 0)
    wide = x.cast(F32)
    if x.element.is_integer and bias.is_integer():
        step = node.graph.constant(bias, I64).cast(x.element)
        raised, lowered = x + step, x - step
    else:
        raised, lowered = (wide + bias).cast(x.element), (wide - bias).cast(x.element)
    return (wide < -limit).select(raised, (wide > limit).select(lowered, 0))


@translates("HardSwish")
def _hard_swish(node: Node) -> Tensor:
    return node.input(0, "float").eltwise("hardswish", alpha=1 / 6, beta=0.5)


@translates("Softplus")
def _softplus(node: Node) -> Tensor:
    return node.input(0, "float").eltwise("soft_relu", alpha=1)


@translates("Selu")
def _selu(node: Node) -> Tensor:
    x = node.input(0, "float")
    unit = widen(x).eltwise("elu", alpha=node.number("alpha", 1.6732632423543772))
    return (unit * node.number("gamma", 1.0507009873554805)).cast(x.element)


@translates("Celu")
def _celu(node: Node) -> Tensor:
    x, alpha = node.input(0, "float"), node.number("alpha", 1)
    negative = (widen(x) / alpha).eltwise("expm1") * alpha
    return (x > 0).select(x, negative.cast(x.element))


@translates("PRelu")
def _prelu(node: Node) -> Tensor:
    return _number(node).binary("prelu", node.input(1))


@translates("Sign")
def _sign(node: Node) -> Tensor:
    x = _number(node)
    if x.element.is_integer:
        return (
            x.minimum(1) if x.element.kind == "unsigned" else x.minimum(1).maximum(-1)
        )
    # What is left is a zero or a NaN, which stays.
    return (x > 0).select(x.like(1), (x < 0).select(x.like(-1), x))


@translates("Clip")
def _clip(node: Node) -> Tensor:
    x = _number(node)
    if node.opset < 11:
        # The bounds are attributes, and their defaults are finite.
        most = float(np.finfo(np.float32).max)
        low, high = node.number("min", -most), node.number("max", most)
        if x.element.is_integer:
            limits = np.iinfo(x.element.dtype)
            low, high = (min(max(end, limits.min), limits.max) for end in (low, high))
        return x.maximum(low).minimum(high)
    for index, kind in (1, "max"), (2, "min"):
        if node.has_input(index):
            x = x.binary(kind, node.input(index).reshape([]))
    return x


@translates("IsNaN")
def _is_nan(node: Node) -> Tensor:
    x = node.input(0, "float")
    return x.differs(x)


@translates("IsInf")
def _is_inf(node: Node) -> Tensor:
    x = widen(node.input(0, "float"))
    positive = node.flag("detect_positive", True)
    negative = node.flag("detect_negative", True)
    if positive and negative:
        return x.eltwise("abs").equals(math.inf)
    return x.equals(math.inf if positive else -math.inf if negative else math.nan)


@translates(*_ARITHMETIC)
def _arithmetic(node: Node) -> Tensor:
    return _number(node).binary(_ARITHMETIC[node.op_type], node.input(1))


@translates(*_COMPARISONS)
def _compare(node: Node) -> Tensor:
    return node.input().binary(_COMPARISONS[node.op_type], node.input(1))


@translates(*_VARIADIC)
def _variadic(node: Node) -> Tensor:
    kind = _VARIADIC[node.op_type]
    return reduce(lambda x, y: x.binary(kind, y), node.inputs(1), _number(node))


@translates("Sum", "Mean")
def _sum(node: Node) -> Tensor:
    first, others = _number(node), node.inputs(1)
    total = sum((widen(first.like(x)) for x in others), widen(first))
    if node.op_type == "Mean":
        total /= node.input_count
    return total.cast(first.element)


@translates("And", "Or", "Xor", "BitwiseAnd", "BitwiseOr", "BitwiseXor")
def _logical(node: Node) -> Tensor:
    kind = node.op_type.removeprefix("Bitwise").lower()
    return node.input(0, "bool", "signed", "unsigned").binary(kind, node.input(1))


@translates("Not")
def _not(node: Node) -> Tensor:
    return node.input(0, "bool") ^ True


@translates("BitwiseNot")
def _bitwise_not(node: Node) -> Tensor:
    return node.indices(0) ^ -1


@translates("BitShift")
def _bit_shift(node: Node) -> Tensor:
    x, amounts = node.indices(0), node.input(1)
    kind = node.choice("direction", "LEFT", "RIGHT", is_required=True).lower()
    # The dialect clamps an amount, where ONNX shifts every bit out.
    is_signed_right = kind == "right" and x.element.kind == "signed"
    emptied = x.shift(kind, x.element.bits - 1) if is_signed_right else 0
    is_within = (amounts >= 0) & (amounts < x.element.bits)
    if is_within.is_all(True):
        return x.shift(kind, amounts)
    return is_within.select(x.shift(kind, amounts), emptied)


def floored_remainder(x: Tensor, divisor: Tensor) -> Tensor:
    """The remainder that has the sign of `divisor`."""
    remainder = x.binary("rem", divisor)
    if x.element.kind == "unsigned":
        return remainder
    is_opposite = ((remainder < 0) & (divisor > 0)) | ((remainder > 0) & (divisor < 0))
    result = is_opposite.select(remainder + divisor, remainder)
    if x.element.is_float:
        return remainder.equals(0).select((divisor < 0).select(x.like(-0.0), 0), result)
    return result


@translates("Mod")
def _mod(node: Node) -> Tensor:
    x, divisor = _number(node), node.input(1)
    return (
        x.binary("rem", divisor) if node.flag("fmod") else floored_remainder(x, divisor)
    )


def integer_power(base: Tensor, exponent: Tensor) -> Tensor:
    """By squaring, which is exact. A negative power is rounded toward zero."""
    exponent = exponent.cast(I64)
    bits = 63
    if exponent.is_known and (exponent < 0).is_all(False):
        bits = max(int(exponent.numbers().max(initial=0)).bit_length(), 1)
    result, square = base.like(1), base
    for bit in range(bits):
        result *= (exponent & 1 << bit).differs(0).select(square, 1)
        square *= square
    is_fraction = (exponent < 0) & base.eltwise("abs").differs(1)
    return is_fraction.select(base.like(0), result)


@translates("Pow")
def _pow(node: Node) -> Tensor:
    base, exponent = _number(node), node.input(1)
    if base.element is exponent.element and base.element.is_float:
        return base.binary("pow", exponent)
    if base.element.is_integer and exponent.element.is_integer:
        return integer_power(base, exponent)
    wide = widen(base) if base.element.is_float else base.cast(F32)
    power = wide.binary("pow", exponent.cast(wide.element)).cast(base.element)
    if base.element.is_float:
        return power
    # A power that is off by one unit in f32 would round down to another integer.
    whole = exponent.cast(I64)
    is_whole = whole.cast(exponent.element).equals(exponent)
    return is_whole.select(integer_power(base, whole), power)


@translates("Where")
def _where(node: Node) -> Tensor:
    return node.input(0).select(node.input(1), node.input(2))


@translates("Identity")
def _identity(node: Node) -> Tensor:
    return node.input()


@translates("Dropout")
def _dropout(node: Node) -> Results:
    node.ignore("seed", "ratio")
    x, has_ratio = node.input(), node.has_input(1)
    if node.has_input(2) and node.scalar(2) and (not has_ratio or node.scalar(1) != 0):
        raise UnsupportedError("training mode")
    kept = node.graph.constant(1, BOOL if node.opset >= 10 else x.element)
    return x, kept.broadcast(x.shape)


def _cast_to(node: Node, element: Element) -> Tensor:
    # The rounding mode is that of float8e8m0 alone.
    node.ignore("round_mode")
    x, saturates = node.input(), node.flag("saturate", True)
    if element.is_float and element.bits == 8 and saturates:
        return x.reorder(element, saturate=True)
    return convert(x, element)


@translates("Cast")
def _cast(node: Node) -> Tensor:
    return _cast_to(node, node.element("to"))


@translates("CastLike")
def _cast_like(node: Node) -> Tensor:
    return _cast_to(node, node.input(1).element)


@translates("BitCast")
def _bit_cast(node: Node) -> Tensor:
    x, element = node.input(), node.element("to")
    if x.element.bits != element.bits:
        raise ModelError(f"expected a type as wide as {x.element}, got {element}")
    if x.element is BOOL:
        x = x.cast(U8)
    return x.bitcast(U8).differs(0) if element is BOOL else x.bitcast(element)
