"""Models of one ONNX op each, with seeded random shapes, types and attributes."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from engines import Array
from numpy.typing import DTypeLike
from onnx import ModelProto, helper, numpy_helper

ELEMENTS = 500_000
MULTIPLIES = 30_000_000
FLOATS = [np.float32]
NUMBERS = [np.float32, np.int32, np.int64]
MOVABLE = [np.float32, np.float32, np.float16, np.uint8, np.int64]


class Constant(NamedTuple):
    value: Array


def integers(values: Any) -> Constant:
    return Constant(np.array(values, np.int64))


class Case:
    def __init__(self, op: str, *operands: Array | Constant, **attributes: Any) -> None:
        self.op, self.attributes = op, attributes
        self.operands = {f"x{at}": operand for at, operand in enumerate(operands)}
        self.inputs = {
            name: operand
            for name, operand in self.operands.items()
            if not isinstance(operand, Constant)
        }

    def __str__(self) -> str:
        def describe(operand: Array | Constant) -> str:
            if not isinstance(operand, Constant):
                return f"{operand.dtype}{list(operand.shape)}"
            if operand.value.size <= 10 and operand.value.dtype == np.int64:
                return str(operand.value.tolist())
            return f"constant {describe(operand.value)}"

        parts = [*map(describe, self.operands.values())]
        parts += (f"{name}={value}" for name, value in self.attributes.items())
        return f"{self.op}({', '.join(parts)})"

    def model(self) -> ModelProto:
        inputs = [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape
            )
            for name, value in self.inputs.items()
        ]
        constants = [
            numpy_helper.from_array(operand.value, name)
            for name, operand in self.operands.items()
            if isinstance(operand, Constant)
        ]
        results = ["y", "at"] if self.op == "TopK" else ["y"]
        node = helper.make_node(
            self.op, list(self.operands), results, **self.attributes
        )
        output = helper.make_empty_tensor_value_info("y")
        return helper.make_model(
            helper.make_graph([node], self.op, inputs, [output], constants),
            opset_imports=[helper.make_opsetid("", 21)],
            ir_version=10,
        )


class Dice:
    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def below(self, limit: int) -> int:
        return int(self._random.integers(limit))

    def pick(self, *choices: Any) -> Any:
        return choices[self.below(len(choices))]

    def order(self, count: int) -> list[int]:
        return [int(at) for at in self._random.permutation(count)]

    def shape(self, rank: int = 0, size: int = ELEMENTS) -> list[int]:
        """Extents from a few to most of `size`, whose product is about that."""
        shares = self._random.dirichlet([0.8] * (rank or self.pick(2, 3, 4)))
        return [round(size**share) for share in shares]

    def array(self, shape: Sequence[int], dtype: DTypeLike, limit: int = 100) -> Array:
        if np.issubdtype(dtype, np.integer):
            return self._random.integers(limit, size=shape).astype(dtype)
        return self._random.uniform(-1, 1, shape).astype(dtype)

    def tensor(self, types: Sequence[DTypeLike]) -> Array:
        return self.array(self.shape(), self.pick(*types))

    def floats(self, *shape: int) -> Array:
        return self.array(shape, np.float32)


def reduce(dice: Dice) -> Case:
    x = dice.tensor(NUMBERS)
    axes = sorted(dice.order(x.ndim)[: dice.pick(1, 1, 2)])
    return Case(dice.pick("ReduceSum", "ReduceMax"), x, integers(axes))


def along_axis(dice: Dice) -> Case:
    x = dice.tensor(FLOATS)
    axis = dice.below(x.ndim)
    k = integers([min(x.shape[axis], dice.pick(1, 3, 20))])
    return dice.pick(
        Case("Softmax", x, axis=axis),
        Case("ArgMax", x, axis=axis),
        Case("CumSum", x, integers(axis)),
        Case("TopK", x, k, axis=axis),
        Case("LayerNormalization", x, Constant(dice.floats(x.shape[-1]))),
    )


def broadcast(dice: Dice) -> Case:
    x = dice.tensor(NUMBERS)
    y = dice.array([dice.pick(1, extent) for extent in x.shape], x.dtype)
    return Case(dice.pick("Add", "Mul", "Max", "Less"), x, y)


def transpose(dice: Dice) -> Case:
    x = dice.tensor(MOVABLE)
    return Case("Transpose", x, perm=dice.order(x.ndim))


def pad(dice: Dice) -> Case:
    x = dice.tensor([np.float32, np.uint8])
    pads = [min(extent - 1, dice.pick(0, 1, 3)) for extent in x.shape * 2]
    return Case("Pad", x, integers(pads), mode=dice.pick("constant", "reflect", "edge"))


def take_slice(dice: Dice) -> Case:
    x = dice.tensor(MOVABLE)
    axis, step = dice.below(x.ndim), dice.pick(1, 1, 2, -1)
    length = x.shape[axis]
    ends = (length // 4, length) if step > 0 else (length, -length - 1)
    return Case("Slice", x, *(integers([value]) for value in (*ends, axis, step)))


def concatenate(dice: Dice) -> Case:
    count, dtype = dice.pick(2, 3, 8), dice.pick(*MOVABLE)
    shape = dice.shape(size=ELEMENTS // count)
    parts = (dice.array(shape, dtype) for _ in range(count))
    return Case("Concat", *parts, axis=dice.below(len(shape)))


def gather(dice: Dice) -> Case:
    x = dice.tensor(MOVABLE)
    axis = dice.below(x.ndim)
    indices = dice.array([x.shape[axis]], np.int64, x.shape[axis])
    return Case("Gather", x, indices, axis=axis)


def multiply(dice: Dice) -> Case:
    batch, rows, depth, columns = dice.shape(4, MULTIPLIES // 10)
    if dice.below(2):
        weights = Constant(dice.floats(depth, columns))
        return Case("MatMul", dice.floats(batch * rows, depth), weights)
    right = dice.floats(batch, depth, columns)
    return Case("MatMul", dice.floats(batch, rows, depth), right)


def convolve(dice: Dice) -> Case:
    channels, taps = dice.pick(3, 8, 24, 58, 144, 320), dice.pick(1, 3, 3, 5)
    groups = dice.pick(1, 1, channels)
    outputs = channels if groups > 1 else dice.pick(4, 16, 40, 96, 256)
    weights = dice.floats(outputs, channels // groups, taps, taps)
    pixels = min(MULTIPLIES // weights.size, ELEMENTS // max(channels, outputs))
    side = max(math.isqrt(pixels), 7)
    return Case(
        "Conv",
        dice.floats(1, channels, side, side),
        Constant(weights),
        group=groups,
        pads=[taps // 2] * 4,
        strides=[dice.pick(1, 1, 2)] * 2,
    )


def pool(dice: Dice) -> Case:
    channels, taps = dice.pick(3, 16, 64, 200), dice.pick(2, 3)
    side = math.isqrt(ELEMENTS // channels)
    return Case(
        dice.pick("MaxPool", "AveragePool"),
        dice.floats(1, channels, side, side),
        kernel_shape=[taps] * 2,
        pads=[dice.below(2)] * 4,
        strides=[dice.pick(1, 2)] * 2,
    )


KINDS: list[Callable[[Dice], Case]] = [
    reduce,
    along_axis,
    broadcast,
    transpose,
    pad,
    take_slice,
    concatenate,
    gather,
    multiply,
    convolve,
    pool,
]


def draw(seed: int) -> Case:
    return KINDS[seed % len(KINDS)](Dice(seed))
