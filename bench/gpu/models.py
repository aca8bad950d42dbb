"""Blocks and whole models, with random weights and their batch norms folded."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from case import Case
from layers import Text, Torch

# A `Text` or a `Torch`, and one of its tensors.
Layers = Any
Value = Any


def attention(nn: Layers, heads: int, queries: int, keys: int, size: int) -> Value:
    q, k, v = (
        nn.argument((1, heads, length, size), 2, False)
        for length in (queries, keys, keys)
    )
    return nn.attention(q, k, v)


def bert_layer(nn: Layers, batch: int, length: int) -> Value:
    heads, size, width = 12, 64, 768
    x = nn.argument((batch * length, width), 2, False)
    q, k, v = (
        nn.transpose(nn.reshape(part, batch, length, heads, size), 0, 2, 1, 3)
        for part in nn.split(nn.linear(x, 3 * width), 3)
    )
    mixed = nn.reshape(nn.transpose(nn.attention(q, k, v), 0, 2, 1, 3), *x.shape)
    x = nn.layer_norm(nn.add(nn.linear(mixed, width), x))
    return nn.layer_norm(nn.add(nn.linear(nn.gelu(nn.linear(x, 4 * width)), width), x))


def image(nn: Layers, batch: int) -> Value:
    return nn.argument((batch, 3, 224, 224), 2, False)


def mobilenet_v2(nn: Layers, batch: int) -> Value:
    # The expansion, the channels, the blocks, and the stride of the first block.
    stages = [(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2)]
    stages += [(6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)]
    x = nn.relu6(nn.convolution(image(nn, batch), 32, 3, 2))
    for expansion, channels, blocks, stride in stages:
        for block in range(blocks):
            wide = expansion * x.shape[1]
            y = nn.relu6(nn.convolution(x, wide, 1)) if expansion > 1 else x
            y = nn.relu6(nn.convolution(y, wide, 3, 1 if block else stride, wide))
            y = nn.convolution(y, channels, 1)
            x = nn.add(x, y) if block else y
    return nn.linear(nn.global_average(nn.relu6(nn.convolution(x, 1280, 1))), 1000)


def shufflenet_v2(nn: Layers, batch: int) -> Value:
    def separable(x: Value, channels: int, stride: int) -> Value:
        x = nn.convolution(x, x.shape[1], 3, stride, x.shape[1])
        return nn.relu(nn.convolution(x, channels, 1))

    x = nn.max_pool(nn.relu(nn.convolution(image(nn, batch), 24, 3, 2)))
    for half, blocks in ((58, 4), (116, 8), (232, 4)):
        for block in range(blocks):
            left, right = nn.split(x, 2) if block else (separable(x, half, 2), x)
            right = nn.relu(nn.convolution(right, half, 1))
            x = nn.concat_and_shuffle(left, separable(right, half, 1 if block else 2))
    return nn.linear(nn.global_average(nn.relu(nn.convolution(x, 1024, 1))), 1000)


def resnet50(nn: Layers, batch: int) -> Value:
    x = nn.max_pool(nn.relu(nn.convolution(image(nn, batch), 64, 7, 2)))
    for width, blocks, stride in ((64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2)):
        for block in range(blocks):
            y = nn.relu(nn.convolution(x, width, 1))
            y = nn.relu(nn.convolution(y, width, 3, 1 if block else stride))
            if not block:
                x = nn.convolution(x, 4 * width, 1, stride)
            x = nn.relu(nn.add(nn.convolution(y, 4 * width, 1), x))
    return nn.linear(nn.global_average(x), 1000)


def case_of(name: str, model: Callable[[Layers], Value], bytes: int = 0) -> Case:
    text = Text()
    result = model(text)
    body = "".join(f"\n  {line}" for line in text.lines).replace(result.name, "%y0")
    return Case(
        name,
        text.arguments,
        body,
        [result.type],
        lambda *arguments: [model(Torch(arguments))],
        bytes=bytes,
        operations=text.operations,
        tolerance=1e-2,
        channels_last=any("convolution" in line for line in text.lines),
    )


def all_cases() -> Iterator[Case]:
    heads = partial(attention, heads=32, size=128)
    yield case_of("attention-32x2048x128", partial(heads, queries=2048, keys=2048))
    yield case_of(
        "attention-one-query-32x8192x128",
        partial(heads, queries=1, keys=8192),
        bytes=4 * 32 * 8192 * 128,
    )
    for batch, length in ((1, 128), (16, 512)):
        layer = partial(bert_layer, batch=batch, length=length)
        yield case_of(f"bert-layer-{batch}x{length}", layer)
    yield case_of("mobilenet-v2-1", partial(mobilenet_v2, batch=1))
    yield case_of("shufflenet-v2-1", partial(shufflenet_v2, batch=1))
    yield case_of("resnet50-32", partial(resnet50, batch=32))
