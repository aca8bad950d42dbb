"""Functions of one, two or three elements, and conversions."""

import math

import torch

from postfuse.onnx.elements import BOOL, F32, I32, U8, Element
from postfuse.onnx.errors import ModelError, UnsupportedError
from postfuse.onnx.graph import Tensor
from postfuse.onnx.operators.elementwise import floored_remainder, integer_power

from ..site import Operand, Results, Site, translates
from ..tensors import element_of

_SAME_NAMES = """abs acos acosh asin asinh atan atanh cos cosh erf erfc exp exp2 expm1
log log10 log1p log2 mish reciprocal relu rsqrt sin sinh sqrt tan tanh"""
_FUNCTIONS = {name: name for name in _SAME_NAMES.split()}
_FUNCTIONS |= {"neg": "negate", "sigmoid": "logistic"}
_ACTIVATIONS: dict[str, tuple[str, dict[str, float]]] = {
    "hardsigmoid": ("hardsigmoid", {"alpha": 1 / 6, "beta": 0.5}),
    "hardswish": ("hardswish", {"alpha": 1 / 6, "beta": 0.5}),
    "silu": ("swish", {"alpha": 1}),
}
_BINARY = {
    "_prelu_kernel": "prelu",
    "atan2": "atan2",
    "bitwise_and": "and",
    "bitwise_or": "or",
    "bitwise_xor": "xor",
    "clamp_max": "min",
    "clamp_min": "max",
    "fmod": "rem",
    "maximum": "max",
    "minimum": "min",
    "mul": "mul",
}
#: What arithmetic on bools means.
_ON_BOOLS = {"add": "or", "max": "or", "min": "and", "mul": "and"}


def _combine(site: Site, kind: str, left: Operand, right: Operand) -> Tensor:
    if site.element is BOOL:
        kind = _ON_BOOLS.get(kind, kind)
    return site.wide(left).binary(kind, site.wide(right))


@translates(*_FUNCTIONS)
def _function(site: Site, x: Tensor) -> Tensor:
    return site.wide(x).eltwise(_FUNCTIONS[site.name])


@translates("ceil", "floor", "round.default", "trunc")
def _round(site: Site, x: Tensor) -> Tensor:
    return site.wide(x).eltwise(site.name) if x.element.is_float else x


@translates("round.decimals")
def _round_to_decimals(site: Site, x: Tensor, decimals: int) -> Tensor:
    x, unit = site.wide(x), 10 ** abs(decimals)
    if decimals < 0:
        return (x / unit).eltwise("round") * unit
    return (x * unit).eltwise("round") / unit


@translates("sign", "sgn")
def _sign(site: Site, x: Tensor) -> Tensor:
    return (x > 0).cast(F32) - (x < 0).cast(F32) if x.element is not BOOL else x


@translates(*_ACTIVATIONS)
def _activation(site: Site, x: Tensor) -> Tensor:
    algorithm, coefficients = _ACTIVATIONS[site.name]
    return site.wide(x).eltwise(algorithm, **coefficients)


@translates("gelu")
def _gelu(site: Site, x: Tensor, approximation: str) -> Tensor:
    return site.wide(x).eltwise("gelu_tanh" if approximation == "tanh" else "gelu_erf")


@translates("leaky_relu")
def _leaky_relu(site: Site, x: Tensor, slope: float) -> Tensor:
    return site.wide(x).eltwise("relu", alpha=slope)


@translates("elu")
def _elu(site: Site, x: Tensor, alpha: float, scale: float, inner: float) -> Tensor:
    x = site.wide(x)
    if inner == 1:
        unit = x.eltwise("elu", alpha=alpha)
    else:
        unit = (x > 0).select(x, (x * inner).eltwise("expm1") * alpha)
    return unit if scale == 1 else unit * scale


@translates("softplus")
def _softplus(site: Site, x: Tensor, beta: float, threshold: float) -> Tensor:
    x = site.wide(x)
    return (x * beta > threshold).select(x, x.eltwise("soft_relu", alpha=beta))


@translates("clamp", "hardtanh")
def _clamp(site: Site, x: Tensor, low: Operand | None, high: Operand | None) -> Tensor:
    x = x if low is None else _combine(site, "max", x, low)
    return x if high is None else _combine(site, "min", x, high)


@translates("isnan")
def _is_nan(_: Site, x: Tensor) -> Tensor:
    return x.differs(x)


@translates("isinf")
def _is_infinite(_: Site, x: Tensor) -> Tensor:
    return x.cast(F32).eltwise("abs").equals(math.inf)


# Arithmetic


@translates(*_BINARY)
def _binary(site: Site, left: Operand, right: Operand) -> Tensor:
    return _combine(site, _BINARY[site.name], left, right)


@translates("add", "sub")
def _add(site: Site, left: Operand, right: Operand, alpha: Operand) -> Tensor:
    if alpha != 1:
        right = _combine(site, "mul", right, alpha)
    return _combine(site, site.name, left, right)


def _divisor(site: Site, operand: Operand) -> Tensor:
    divisor = site.wide(operand)
    if divisor.element.is_float:
        return divisor
    return divisor.check(divisor.differs(0), "expected a divisor that is not 0")


@translates("div")
def _divide(
    site: Site, left: Operand, right: Operand, mode: str | None = None
) -> Tensor:
    x, divisor = site.wide(left), _divisor(site, right)
    if mode != "floor":
        is_whole = mode is None or not x.element.is_float
        return x / divisor if is_whole else (x / divisor).eltwise("trunc")
    remainder = x.binary("rem", divisor)
    quotient = (x - remainder) / divisor
    if x.element.kind == "unsigned":
        return quotient
    is_opposite = remainder.differs(0) & (remainder < 0).differs(divisor < 0)
    quotient -= is_opposite.cast(x.element)
    if not x.element.is_float:
        return quotient
    return divisor.equals(0).select(x / divisor, quotient.eltwise("round"))


@translates("floor_divide")
def _floor_divide(site: Site, left: Operand, right: Operand) -> Tensor:
    return _divide(site, left, right, "floor")


@translates("remainder")
def _remainder(site: Site, left: Operand, right: Operand) -> Tensor:
    return floored_remainder(site.wide(left), _divisor(site, right))


#: PyTorch computes these powers without `pow` too.
_POWERS = {2: "square", 0.5: "sqrt", -0.5: "rsqrt", -1: "reciprocal"}


@translates("pow")
def _power(site: Site, base: Operand, exponent: Operand) -> Tensor:
    x = site.wide(base)
    if not x.element.is_float:
        return integer_power(x, site.wide(exponent))
    if isinstance(exponent, int | float) and exponent in _POWERS:
        return x.eltwise(_POWERS[exponent])
    return x * x * x if exponent == 3 else x.binary("pow", site.wide(exponent))


@translates("copysign")
def _copy_sign(site: Site, left: Tensor, right: Operand) -> Tensor:
    size = site.wide(left).eltwise("abs")
    return (site.wide(right).bitcast(I32) < 0).select(-size, size)


@translates("fmax", "fmin")
def _ignore_nan(site: Site, left: Tensor, right: Tensor) -> Tensor:
    a, b = site.wide(left), site.wide(right)
    best = _combine(site, site.name[1:], a, b)
    return a.differs(a).select(b, b.differs(b).select(a, best))


@translates("bitwise_left_shift", "bitwise_right_shift", "__lshift__", "__rshift__")
def _shift(site: Site, left: Operand, right: Operand) -> Tensor:
    x, amounts = site.wide(left), site.wide(right)
    kind = "right" if "right" in site.name or "rshift" in site.name else "left"
    # The dialect clamps an amount, where PyTorch shifts every bit out.
    is_signed_right = kind == "right" and x.element.kind == "signed"
    emptied = x.shift(kind, x.element.bits - 1) if is_signed_right else 0
    is_within = (amounts >= 0) & (amounts < x.element.bits)
    return is_within.select(x.shift(kind, amounts), emptied)


# Logic


def _common_element(site: Site) -> Element:
    examples = site.example_of(0), site.example_of(1)
    plain = (0 if isinstance(x, torch.SymInt) else x for x in examples)
    element = element_of(torch.result_type(*plain))
    return U8 if element is BOOL else element


@translates("eq", "ne", "lt", "le", "gt", "ge")
def _compare(site: Site, left: Tensor, right: Operand) -> Tensor:
    """A number that the tensor's type cannot hold wraps, as it does in PyTorch."""
    element = _common_element(site)
    return site.tensor(left, element).binary(site.name, site.tensor(right, element))


@translates("logical_and", "logical_or", "logical_xor")
def _logical(site: Site, left: Tensor, right: Tensor) -> Tensor:
    return _combine(site, site.name.removeprefix("logical_"), left, right)


@translates("logical_not", "bitwise_not")
def _not(site: Site, x: Tensor) -> Tensor:
    return site.tensor(x) ^ (True if site.element is BOOL else site.tensor(-1))


@translates("where.self")
def _where(site: Site, condition: Tensor, on_true: Tensor, on_false: Tensor) -> Tensor:
    return site.tensor(condition, BOOL).select(
        site.tensor(on_true), site.tensor(on_false)
    )


@translates("masked_fill")
def _masked_fill(site: Site, x: Tensor, mask: Tensor, value: Operand) -> Tensor:
    return mask.select(site.tensor(value), x)


# Conversions


@translates("_to_copy", "alias", "clone", "detach", "lift_fresh_copy")
@translates("prims.convert_element_type")
def _identity(_: Site, x: Tensor) -> Tensor:
    return x


@translates("copy")
def _copy(site: Site, old: Tensor, new: Tensor) -> Tensor:
    return site.tensor(new).broadcast(old.shape)


@translates("view.dtype")
def _bitcast(site: Site, x: Tensor) -> Tensor:
    if BOOL in (x.element, site.element) or x.element.bits != site.element.bits:
        raise UnsupportedError("elements of another width, or bools")
    return x.bitcast(site.element)


@translates("native_dropout")
def _dropout(site: Site, x: Tensor, chance: float, trains: bool | None) -> Results:
    if chance != 0 and trains is not False:
        raise UnsupportedError("random numbers")
    return x, site.tensor(1, BOOL).broadcast(x.shape)


# Assertions


@translates("_assert_tensor_metadata")
def _assert_metadata(*_: object) -> None:
    """Tracing has checked it."""


@translates("_assert_scalar")
def _assert(_: Site, holds: bool, message: str) -> None:
    if not holds:
        raise ModelError(message)
