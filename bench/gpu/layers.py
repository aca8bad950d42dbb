"""The layers that models.py is written in. `Text` writes them in the graph dialect,
and `Torch` runs them. Both take their weights in the order of the calls.

Tensors are f16. Softmax and norms are computed in f32, as PyTorch computes them.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from case import Argument, tensor

if TYPE_CHECKING:
    from torch import Tensor

EPSILON = 1e-5


class Value(NamedTuple):
    name: str
    shape: tuple[int, ...]
    element: str = "f16"

    @property
    def type(self) -> str:
        return tensor(self.shape, self.element)


class Text:
    def __init__(self) -> None:
        self.arguments: list[Argument] = []
        self.lines: list[str] = []
        self.operations = 0

    def argument(self, shape: Sequence[int], bound: float, constant: bool) -> Value:
        name = f"a{len(self.arguments)}"
        self.arguments.append(Argument(name, tuple(shape), "f16", bound, constant))
        return Value(f"%{name}", tuple(shape))

    def _op(
        self, text: str, operands: Sequence[Value], shape: Sequence[int], element: str
    ) -> Value:
        """Without `operands`, only the type of the result is written."""
        result = Value(f"%v{len(self.lines)}", tuple(shape), element)
        types = ", ".join(x.type for x in operands) + " -> " * bool(operands)
        self.lines.append(f"{result.name} = postfuse.{text} : {types}{result.type}")
        return result

    def _convert(self, x: Value, element: str) -> Value:
        return self._op(f"reorder {x.name}", [x], x.shape, element)

    def _eltwise(self, kind: str, x: Value, options: str = "") -> Value:
        return self._op(f"eltwise {kind} {x.name} {options}", [], x.shape, x.element)

    def _binary(self, kind: str, x: Value, y: Value) -> Value:
        return self._op(f"binary {kind} {x.name}, {y.name}", [x, y], x.shape, x.element)

    def _reduce(self, kind: str, x: Value) -> Value:
        text = f"reduce {kind} {x.name} axes [{len(x.shape) - 1}]"
        return self._op(text, [x], (*x.shape[:-1], 1), x.element)

    def _mean(self, x: Value, plus: float = 0) -> Value:
        options = f"alpha {1 / x.shape[-1]:.9e} beta {plus:.9e}"
        return self._eltwise("linear", self._reduce("sum", x), options)

    def _parameters(self, shape: Sequence[int], gain: float) -> tuple[Value, str]:
        """Weights that keep the size of their source, and the text of a bias."""
        weights = self.argument(shape, gain * (3 / math.prod(shape[1:])) ** 0.5, True)
        bias = self.argument(shape[:1], 0.1, True)
        return weights, f"bias({bias.name} : {bias.type})"

    def add(self, x: Value, y: Value) -> Value:
        return self._binary("add", x, y)

    def relu(self, x: Value) -> Value:
        return self._eltwise("relu", x)

    def relu6(self, x: Value) -> Value:
        return self._eltwise("clip", x, "alpha 0.0 beta 6.0")

    def gelu(self, x: Value) -> Value:
        return self._eltwise("gelu_erf", x)

    def reshape(self, x: Value, *shape: int) -> Value:
        return self._op(f"reshape {x.name}", [x], shape, x.element)

    def transpose(self, x: Value, *order: int) -> Value:
        shape = [x.shape[axis] for axis in order]
        return self._op(f"transpose {x.name} {list(order)}", [x], shape, x.element)

    def split(self, x: Value, count: int) -> list[Value]:
        shape = [x.shape[0], x.shape[1] // count, *x.shape[2:]]
        starts = ([0, i * shape[1]] + [0] * len(shape[2:]) for i in range(count))
        texts = (f"slice {x.name} offsets {at} steps {[1] * len(at)}" for at in starts)
        return [self._op(text, [x], shape, "f16") for text in texts]

    def concat_and_shuffle(self, x: Value, y: Value) -> Value:
        shape = (x.shape[0], 2 * x.shape[1], *x.shape[2:])
        both = self._op(f"concat {x.name}, {y.name} axis 1", [x, y], shape, "f16")
        return self._op(f"shuffle {both.name} axis 1 groups 2", [], shape, "f16")

    def linear(self, x: Value, outputs: int) -> Value:
        w, bias = self._parameters((outputs, x.shape[1]), 1)
        self.operations += 2 * outputs * math.prod(x.shape)
        text = f"inner_product {x.name}, {w.name} {bias}"
        return self._op(text, [x, w], (x.shape[0], outputs), "f16")

    def convolution(
        self, x: Value, outputs: int, size: int, stride: int = 1, groups: int = 1
    ) -> Value:
        w, bias = self._parameters((outputs, x.shape[1] // groups, size, size), 1.1)
        shape = (x.shape[0], outputs, *((n - 1) // stride + 1 for n in x.shape[2:]))
        self.operations += 2 * math.prod(shape) * math.prod(w.shape[1:])
        padding = [size // 2] * 2
        text = (
            f"convolution {x.name}, {w.name} strides {[stride] * 2} low {padding} "
            f"high {padding} groups {groups} {bias}"
        )
        return self._op(text, [x, w], shape, "f16")

    def max_pool(self, x: Value) -> Value:
        shape = (*x.shape[:2], *((n + 1) // 2 for n in x.shape[2:]))
        text = f"pool max {x.name} sizes [3, 3] strides [2, 2] low [1, 1] high [1, 1]"
        return self._op(text, [x], shape, "f16")

    def global_average(self, x: Value) -> Value:
        text = f"pool average {x.name} sizes {list(x.shape[2:])}"
        pooled = self._op(text, [x], (*x.shape[:2], 1, 1), "f16")
        return self.reshape(pooled, *x.shape[:2])

    def layer_norm(self, x: Value) -> Value:
        scale, shift = (self.argument(x.shape[-1:], 1, True) for _ in range(2))
        x = self._convert(x, "f32")
        x = self._binary("sub", x, self._mean(x))
        variance = self._mean(self._binary("mul", x, x), EPSILON)
        x = self._binary("mul", x, self._eltwise("rsqrt", variance))
        x = self._binary("mul", x, self._convert(scale, "f32"))
        return self._convert(self.add(x, self._convert(shift, "f32")), "f16")

    def attention(self, q: Value, k: Value, v: Value) -> Value:
        self.operations += 4 * math.prod(q.shape) * k.shape[2]
        text = f'inner_product {q.name}, {k.name} axes "bhqd,bhkd->bhqk"'
        x = self._op(text, [q, k], (*q.shape[:3], k.shape[2]), "f32")
        x = self._eltwise("linear", x, f"alpha {q.shape[3] ** -0.5:.9e}")
        x = self._eltwise("exp", self._binary("sub", x, self._reduce("max", x)))
        x = self._convert(self._binary("div", x, self._reduce("sum", x)), "f16")
        text = f'inner_product {x.name}, {v.name} axes "bhqk,bhkd->bhqd"'
        return self._op(text, [x, v], q.shape, "f16")


class Torch:
    def __init__(self, arguments: Sequence[Tensor]) -> None:
        from torch.nn import functional

        self._functional: Any = functional
        self._arguments = list(arguments)

    def _next(self) -> Tensor:
        return self._arguments.pop(0)

    def argument(self, shape: Sequence[int], bound: float, constant: bool) -> Tensor:
        return self._next()

    def add(self, x: Tensor, y: Tensor) -> Tensor:
        return x + y

    def relu(self, x: Tensor) -> Tensor:
        return x.relu()

    def relu6(self, x: Tensor) -> Tensor:
        return x.clamp(0, 6)

    def gelu(self, x: Tensor) -> Tensor:
        return self._functional.gelu(x)

    def reshape(self, x: Tensor, *shape: int) -> Tensor:
        return x.reshape(shape)

    def transpose(self, x: Tensor, *order: int) -> Tensor:
        return x.permute(order)

    def split(self, x: Tensor, count: int) -> list[Tensor]:
        return list(x.chunk(count, 1))

    def concat_and_shuffle(self, x: Tensor, y: Tensor) -> Tensor:
        import torch

        # This keeps the channels last.
        pairs = torch.stack([x.permute(0, 2, 3, 1), y.permute(0, 2, 3, 1)], -1)
        return pairs.flatten(3).permute(0, 3, 1, 2)

    def linear(self, x: Tensor, outputs: int) -> Tensor:
        return self._functional.linear(x, self._next(), self._next())

    def convolution(
        self, x: Tensor, outputs: int, size: int, stride: int = 1, groups: int = 1
    ) -> Tensor:
        weights, bias = self._next(), self._next()
        return self._functional.conv2d(x, weights, bias, stride, size // 2, 1, groups)

    def max_pool(self, x: Tensor) -> Tensor:
        return self._functional.max_pool2d(x, 3, 2, 1)

    def global_average(self, x: Tensor) -> Tensor:
        return x.mean((2, 3))

    def layer_norm(self, x: Tensor) -> Tensor:
        scale, shift = self._next(), self._next()
        return self._functional.layer_norm(x, x.shape[-1:], scale, shift, EPSILON)

    def attention(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        return self._functional.scaled_dot_product_attention(q, k, v)
