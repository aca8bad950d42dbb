"""Where the caches of a session lie, and how they get more room."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from onnx import helper

from postfuse import DeviceTensor, TensorInfo
from postfuse._mlir import compile_mlir
from postfuse._options import Options
from postfuse.onnx.elements import element_of


class HostCaches:
    """Each cache is [1, heads, room, size]."""

    def __init__(self, infos: Sequence[TensorInfo]):
        self._infos = infos

    def empty(self) -> list[Any]:
        """A cache for each of the model's, with no room."""
        return [
            np.zeros([x if isinstance(x, int) else 0 for x in shape], info.dtype)
            for info in self._infos
            if (shape := info.shape)
        ]

    def grow(self, caches: list[Any], used: int, room: int) -> None:
        """Replaces each with one that has `room`, and the same first `used` tokens."""
        for at, old in enumerate(caches):
            caches[at] = np.zeros((*old.shape[:2], room, old.shape[3]), old.dtype)
            caches[at][:, :, :used] = old[:, :, :used]


def _write_padding(infos: Sequence[TensorInfo]) -> str:
    """A function that pads each cache by the extent of a last, empty tensor."""
    types, body = [], ""
    for at, info in enumerate(infos):
        element = element_of(helper.np_dtype_to_tensor_dtype(info.dtype))
        _, heads, _, size = info.shape or ()
        types.append(f"tensor<1x{heads}x?x{size}x{element.mlir}>")
        body += f"""
          %zero{at} = arith.constant {0.0 if element.is_float else 0} : {element.mlir}
          %new{at} = tensor.pad %old{at} low[0, 0, 0, 0] high[0, 0, %tokens, 0] {{
          ^at(%b: index, %h: index, %t: index, %s: index):
            tensor.yield %zero{at} : {element.mlir}
          }} : {types[-1]} to {types[-1]}"""
    olds = ", ".join(f"%old{at}: {each}" for at, each in enumerate(types))
    news = ", ".join(f"%new{at}" for at in range(len(types)))
    results = ", ".join(types)
    return f"""func.func @main({olds}, %more: tensor<?x0xf32>) -> ({results}) {{
          %first = arith.constant 0 : index
          %tokens = tensor.dim %more, %first : tensor<?x0xf32>{body}
          return {news} : {results}
        }}"""


class DeviceCaches(HostCaches):
    """Their contents never pass through the host."""

    def __init__(self, infos: Sequence[TensorInfo], options: Options):
        super().__init__(infos)
        quietly = replace(options, progress=None, status_line=False)
        self._padding = compile_mlir(_write_padding(infos), quietly).bind()

    def empty(self) -> list[Any]:
        return list(map(DeviceTensor, super().empty()))

    def grow(self, caches: list[Any], used: int, room: int) -> None:
        more = np.empty((room - caches[0].shape[2], 0), np.float32)
        caches[:] = self._padding.run([*caches, more])
