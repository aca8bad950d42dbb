"""What the GPU benchmark measures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import models
from case import Argument, Case, tensor

if TYPE_CHECKING:
    from torch import Tensor


def to_s8(x: Tensor) -> Tensor:
    return x.round().clamp(-128, 127).char()


def movement() -> Iterator[Case]:
    shape = n, c, h, w = 256, 232, 28, 28
    x = Argument("x", shape, "f32")
    count = n * c * h * w
    nhwc, quantized = tensor((n, h, w, c), "f32"), tensor((n, h, w, c), "i8")

    def shuffle(x: Tensor) -> Tensor:
        return x.view(n, 2, c // 2, h, w).transpose(1, 2).reshape(n, c, h, w)

    def to_nhwc(x: Tensor) -> Tensor:
        return x.permute(0, 2, 3, 1).contiguous()

    def to_fp8(x: Tensor) -> Sequence[Tensor]:
        import torch

        return [x.to(torch.float8_e4m3fn).view(torch.uint8)]

    yield Case(
        "shuffle",
        [x],
        f"\n  %y0 = postfuse.shuffle %x axis 1 groups 2 : {x.type}",
        [x.type],
        lambda x: [shuffle(x)],
        bytes=8 * count,
    )
    yield Case(
        "to-nhwc",
        [x],
        f"\n  %y0 = postfuse.transpose %x [0, 2, 3, 1] : {x.type} -> {nhwc}",
        [nhwc],
        lambda x: [to_nhwc(x)],
        bytes=8 * count,
    )
    yield Case(
        "shuffle-nhwc-relu-quantize",
        [x],
        f"""
  %0 = postfuse.shuffle %x axis 1 groups 2 : {x.type}
  %1 = postfuse.transpose %0 [0, 2, 3, 1] : {x.type} -> {nhwc}
  %2 = postfuse.eltwise relu %1 : {nhwc}
  %3 = postfuse.eltwise linear %2 alpha 100.0 : {nhwc}
  %y0 = postfuse.reorder %3 : {nhwc} -> {quantized}""",
        [quantized],
        lambda x: [to_s8(to_nhwc(shuffle(x)).relu() * 100)],
        bytes=5 * count,
    )
    fp8 = tensor(x.shape, "f8E4M3FN")
    yield Case(
        "to-fp8",
        [x],
        f"\n  %y0 = postfuse.reorder %x : {x.type} -> {fp8}",
        [fp8],
        to_fp8,
        bytes=5 * count,
    )


def rnn_weights(layers: int, directions: int, inputs: int, outputs: int) -> Case:
    gates = 4
    w = Argument("w", (layers, directions, inputs, gates, outputs), "f32")
    scale = Argument("scale", (gates, outputs), "f32", bound=150, positive=True)
    results = [tensor(w.shape, "i8"), tensor((*w.shape[:2], *scale.shape), "f32")]

    def job(w: Tensor, scale: Tensor) -> Sequence[Tensor]:
        quantized = to_s8(w * scale)
        return [quantized, quantized.sum(2).float()]

    body = f"""
  %y0, %y1 = postfuse.quantize_weights %w scale(%scale : {scale.type}) axes [2] rnn
      : {w.type} -> {", ".join(results)}"""
    count = layers * directions * inputs * gates * outputs
    name = "rnn-weights-" + "x".join(map(str, w.shape))
    return Case(name, [w, scale], body, results, job, bytes=5 * count)


def f16_chain(m: int, k: int, n: int) -> Case:
    x, w = Argument("x", (m, k), "f16"), Argument("w", (n, k), "f16", k**-0.5, True)
    bias = Argument("bias", (n,), "f16", constant=True)
    factor, term = Argument("factor", (m, n), "f16"), Argument("term", (m, n), "f16")
    wide, result = tensor((m, n), "f32"), tensor((m, n), "i8")

    def job(
        x: Tensor, w: Tensor, bias: Tensor, factor: Tensor, term: Tensor
    ) -> Sequence[Tensor]:
        from torch.nn.functional import gelu, linear

        return [to_s8((gelu(linear(x, w, bias)) * factor + term) * 40)]

    body = f"""
  %0 = postfuse.inner_product %x, %w bias(%bias : {bias.type})
      : {x.type}, {w.type} -> {wide}
  %1 = postfuse.eltwise gelu_erf %0 : {wide}
  %f = postfuse.reorder %factor : {factor.type} -> {wide}
  %2 = postfuse.binary mul %1, %f : {wide}, {wide} -> {wide}
  %t = postfuse.reorder %term : {term.type} -> {wide}
  %3 = postfuse.binary add %2, %t : {wide}, {wide} -> {wide}
  %4 = postfuse.eltwise linear %3 alpha 40.0 : {wide}
  %y0 = postfuse.reorder %4 : {wide} -> {result}"""
    arguments = [x, w, bias, factor, term]
    name, work = f"f16-chain-{m}x{k}x{n}", 2 * m * k * n
    return Case(name, arguments, body, [result], job, operations=work, tolerance=1)


def s8_chain(m: int, k: int, n: int) -> Case:
    x, w = Argument("x", (m, k), "i8", 128), Argument("w", (n, k), "i8", 128, True)
    wide, result = tensor((m, n), "i32"), tensor((m, n), "i8")

    def job(x: Tensor, w: Tensor) -> Sequence[Tensor]:
        import torch

        sums = (x @ w.T).int() if x.is_floating_point() else torch._int_mm(x, w.T)
        return [(sums >> 12).clamp(-128, 127).char()]

    body = f"""
  %0 = postfuse.inner_product %x, %w : {x.type}, {w.type} -> {wide}
  %1 = postfuse.shift right %0 by 12 : {wide}
  %y0 = postfuse.reorder %1 : {wide} -> {result}"""
    name, work = f"s8-chain-{m}x{k}x{n}", 2 * m * k * n
    return Case(name, [x, w], body, [result], job, operations=work)


def f16_relu(m: int, k: int, n: int) -> Case:
    x, w = Argument("x", (m, k), "f16"), Argument("w", (n, k), "f16", k**-0.5, True)
    bias, result = Argument("bias", (n,), "f16", constant=True), tensor((m, n), "f16")

    def job(x: Tensor, w: Tensor, bias: Tensor) -> Sequence[Tensor]:
        import torch

        # One cuBLASLt kernel, with the bias and the relu in its epilogue.
        return [torch._addmm_activation(bias, x, w.T)]

    body = f"""
  %0 = postfuse.inner_product %x, %w bias(%bias : {bias.type})
      : {x.type}, {w.type} -> {result}
  %y0 = postfuse.eltwise relu %0 : {result}"""
    name, work = f"f16-relu-{m}x{k}x{n}", 2 * m * k * n
    return Case(
        name, [x, w, bias], body, [result], job, ["eager"], 0, work, tolerance=2e-3
    )


def one_row(k: int, n: int) -> Iterator[Case]:
    x, w = Argument("x", (1, k), "f16"), Argument("w", (n, k), "f16", constant=True)
    result = tensor((1, n), "f16")
    yield Case(
        f"f16-1x{k}x{n}",
        [x, w],
        f"\n  %y# = postfuse.inner_product %x#, %w# : {x.type}, {w.type} -> {result}",
        [result],
        lambda x, w: [x @ w.T],
        peers=["eager"],
        bytes=2 * k * n,
        copies=4,
        tolerance=2e-3,
    )

    group = 128
    x, w = Argument("x", (1, k), "f32"), Argument("w", (n, k), "i4", 8, constant=True)
    scale = Argument("scale", (n, k // group), "f16", constant=True, positive=True)
    result = tensor((1, n), "f32")
    yield Case(
        f"s4-1x{k}x{n}",
        [x, w, scale],
        f"""
  %y# = postfuse.inner_product %x#, %w# weights_scale(%scale# : {scale.type})
      : {x.type}, {w.type} -> {result}""",
        [result],
        lambda x, w, scale: [x @ (w * scale.repeat_interleave(group, 1)).T],
        peers=[],
        bytes=k * n // 2 + 2 * n * k // group,
        copies=8,
        tolerance=2e-5,
    )


def narrow_product(m: int, k: int, n: int) -> Case:
    x, w = Argument("x", (m, k), "f16"), Argument("w", (n, k), "f16", k**-0.5, True)
    result = tensor((m, n), "f16")
    return Case(
        f"f16-{m}x{k}x{n}",
        [x, w],
        f"\n  %y0 = postfuse.inner_product %x, %w : {x.type}, {w.type} -> {result}",
        [result],
        lambda x, w: [x @ w.T],
        peers=["eager"],
        operations=2 * m * k * n,
        tolerance=2e-3,
    )


def reductions() -> Iterator[Case]:
    x, result = Argument("x", (8192, 8192), "f16"), tensor((1, 1), "f16")
    yield Case(
        "maximum-8192x8192",
        [x],
        f"\n  %y0 = postfuse.reduce max %x axes [0, 1] : {x.type} -> {result}",
        [result],
        lambda x: [x.amax((0, 1), keepdim=True)],
        bytes=2 * 8192 * 8192,
    )
    pixels = 16_000_000
    x, result = Argument("x", (pixels, 3), "f32", positive=True), tensor((1, 3), "f32")
    yield Case(
        f"sum-{pixels}x3",
        [x],
        f"\n  %y0 = postfuse.reduce sum %x axes [0] : {x.type} -> {result}",
        [result],
        lambda x: [x.sum(0, keepdim=True)],
        bytes=4 * 3 * pixels,
        tolerance=1e-5,
    )


def softmax(rows: int, length: int) -> Case:
    x = Argument("x", (rows, length), "f16", bound=8)
    wide, column = tensor(x.shape, "f32"), tensor((rows, 1), "f32")
    body = f"""
  %0 = postfuse.reorder %x : {x.type} -> {wide}
  %1 = postfuse.reduce max %0 axes [1] : {wide} -> {column}
  %2 = postfuse.binary sub %0, %1 : {wide}, {column} -> {wide}
  %3 = postfuse.eltwise exp %2 : {wide}
  %4 = postfuse.reduce sum %3 axes [1] : {wide} -> {column}
  %5 = postfuse.binary div %3, %4 : {wide}, {column} -> {wide}
  %y0 = postfuse.reorder %5 : {wide} -> {x.type}"""
    return Case(
        f"softmax-{rows}x{length}",
        [x],
        body,
        [x.type],
        lambda x: [x.softmax(1)],
        bytes=4 * rows * length,
        tolerance=2e-3,
    )


def independent_kernels() -> Case:
    """Small jobs that share no memory, so that no barrier has to part them."""
    x, result = Argument("x", (64, 512), "f32"), tensor((64, 1), "f32")
    return Case(
        "independent-sums-64x512",
        [x],
        f"\n  %y# = postfuse.reduce sum %x# axes [1] : {x.type} -> {result}",
        [result],
        lambda x: [x.sum(1, keepdim=True)],
        peers=["eager"],
        bytes=4 * 64 * 512,
        copies=8,
        tolerance=1e-5,
    )


def lines() -> Iterator[Case]:
    """Scans, a top-k and a scatter."""
    for shape in ((4096, 4096), (1, 1 << 22)):
        x = Argument("x", shape, "f32", positive=True)
        yield Case(
            f"cumsum-{shape[0]}x{shape[1]}",
            [x],
            f"\n  %y0 = postfuse.scan sum %x axis 1 : {x.type}",
            [x.type],
            lambda x: [x.cumsum(1)],
            peers=["eager"],
            bytes=8 * shape[0] * shape[1],
            tolerance=1e-5,
        )
    yield top_k(1, 49152, 50)
    yield top_k(4096, 4096, 8)
    yield scatter_add(1 << 18, 4096)


def top_k(rows: int, length: int, k: int) -> Case:
    x = Argument("x", (rows, length), "f32")
    places, result = tensor((rows, k), "i64"), tensor((rows, k), "f32")
    body = f"""
  %0 = postfuse.argsort %x axis 1 descending : {x.type} -> {places}
  %y0 = postfuse.gather %x, %0 axis 1 : {x.type}, {places} -> {result}"""
    name = f"top-{k}-{rows}x{length}"
    return Case(
        name,
        [x],
        body,
        [result],
        lambda x: [x.topk(k).values],
        ["eager"],
        4 * rows * length,
    )


def scatter_add(updates: int, bins: int) -> Case:
    data, x = Argument("data", (bins,), "f32"), Argument("x", (updates,), "f32")
    at = Argument("at", (updates,), "i32", bins, positive=True)
    body = f"""
  %y0 = postfuse.scatter %data, %at, %x axis 0 by sum drop
      : {data.type}, {at.type}, {x.type} -> {data.type}"""
    return Case(
        f"scatter-add-{updates}-into-{bins}",
        [data, at, x],
        body,
        [data.type],
        lambda data, at, x: [data.index_add(0, at.int(), x)],
        peers=["eager"],
        bytes=8 * updates,
        tolerance=1e-5,
    )


def all_cases() -> Iterator[Case]:
    yield from movement()
    yield rnn_weights(1, 1, 4096, 1024)
    yield rnn_weights(4, 2, 1024, 1024)
    for rows in (128, 2048):
        yield f16_chain(rows, 768, 3072)
        yield s8_chain(rows, 768, 3072)
    for shape in ((128, 768, 3072), (2048, 768, 3072), (4096, 4096, 4096)):
        yield f16_relu(*shape)
    yield from one_row(4096, 14336)
    yield narrow_product(32, 14336, 4096)
    yield narrow_product(128, 3072, 768)
    yield from reductions()
    yield softmax(8192, 4096)
    yield softmax(4, 131072)
    yield independent_kernels()
    yield from lines()
    yield from models.all_cases()
