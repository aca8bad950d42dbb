"""Makes the graph of a seed."""

import random

import axes
import blocks
import control
import doubles
import idioms
import layers
import offsets
import ops
import products
import views
import windows
from builder import Builder
from elements import I32, I64, U64
from graph import MOST_RANK, Tensor
from sizes import SIZES


def control_flow(b, x):
    return control.control_flow(b, x, lambda inner: try_step(b, STEPS_IN_BODIES, inner))


# Each way to grow a graph, and how often it is tried.
LAYERS = {
    layers.plain_layer: 1,
    layers.dequantized_product: 2,
    layers.quantized_layer: 1,
    layers.shared_source: 1,
}
BLOCKS = {
    blocks.attention: 12,
    blocks.gated_mlp: 3,
    blocks.product_and_norm: 3,
    blocks.convolutions: 16,
    blocks.less_precise_product: 5,
    blocks.dense_block: 3,
    blocks.long_sum: 1,
    blocks.quantized_activation: 3,
}
STEPS_IN_BODIES = {
    ops.eltwise: 6,
    ops.approximation: 4,
    ops.binary: 8,
    ops.fma: 1,
    doubles.excursion: 3,
    ops.comparison: 1,
    ops.select: 2,
    ops.accumulate: 2,
    ops.shift: 5,
    ops.fixed_point_multiply: 4,
    ops.reorder: 4,
    ops.requantize: 4,
    ops.cast: 2,
    ops.bitcast: 1,
    ops.chain: 1,
    views.shuffle: 4,
    views.channel_shuffle: 1,
    views.transpose: 3,
    views.reshape: 3,
    views.flatten: 1,
    views.broadcast: 2,
    views.pad: 2,
    views.take_slice: 3,
    views.concat: 4,
    views.gather: 4,
    views.gather_with: 2,
    views.iota: 2,
    offsets.dynamic_slice: 2,
    offsets.update: 2,
    offsets.check: 3,
    axes.scan: 2,
    axes.scatter: 3,
    axes.argsort: 2,
    products.reduce: 4,
    products.inner_product: 9,
    products.quantize_weights: 2,
    windows.window: 2,
    windows.pool: 3,
    windows.convolution: 6,
    idioms.splat_arithmetic: 2,
    idioms.fast_arithmetic: 1,
    idioms.fast_among_others: 1,
    idioms.conversions: 1,
    idioms.compare_and_select: 2,
    idioms.saturating_cast: 2,
    idioms.quantization: 2,
    idioms.shift_and_narrow: 2,
    idioms.fixed_point: 1,
    idioms.activation: 1,
    idioms.normalization: 1,
    idioms.quantization_by_rows: 1,
    **LAYERS,
}
STEPS = {**STEPS_IN_BODIES, control_flow: 4}
# The steps of a graph that is about its extents.
RESIZING_STEPS = {
    views.take_slice: 6,
    views.pad: 5,
    views.flatten: 3,
    views.reshape: 2,
    views.transpose: 2,
    views.shuffle: 1,
    views.broadcast: 1,
    views.concat: 1,
    views.gather: 2,
    offsets.dynamic_slice: 2,
    offsets.update: 2,
    offsets.check: 1,
    ops.binary: 3,
    ops.reorder: 1,
    products.reduce: 2,
    products.inner_product: 1,
}


def pick(rng, weights):
    return rng.choices(list(weights), list(weights.values()))[0]


def try_step(b, steps, x):
    """The result of a random step on `x`, or None if that step does not apply."""
    before = list(b.tensors)
    result = pick(b.rng, steps)(b, x)
    if result and all(tensor.rank <= MOST_RANK for tensor in b.tensors):
        return result
    b.tensors = before
    return None


def generate(seed, size=None, long_integers=False):
    """The tensors of a graph, in order, and those that it returns."""
    rng = random.Random(seed)
    drawn = pick(rng, {name: size.share for name, size in SIZES.items()})
    b = Builder(rng, SIZES[size or drawn], [I64, U64] if long_integers else [])
    steps = STEPS
    if b.chance(0.15):
        steps = RESIZING_STEPS
        b.restating_rate, b.empty_rate = 0.4, 0.1
        b.dynamic_rate = rng.choice([0, 0.4])
        # The first dynamic axis, in terms of which most extents are restated.
        length = rng.choice([0, 0, 0, 1, 2])
        b.add(Tensor(I32, (length,), (True,), values=[0] * length))
    if b.size.starts_with_block:
        usable = [None]
        while not usable[0]:
            usable = [try_step(b, BLOCKS, None)]
    elif b.chance(b.size.layer_rate):
        usable = [pick(rng, LAYERS)(b, None)]
    else:
        usable = [b.leaf(b.element(), b.shape())]
    count = rng.randint(min(2, b.size.most_steps), b.size.most_steps)
    if b.size.starts_with_block:
        count = rng.choice([0, 0, 1, count]) if usable[0].may_be_used else 0
    while count:
        x = usable[-1] if b.chance(0.8) else rng.choice(usable)
        if result := try_step(b, steps, x):
            count -= 1
            if b.fits(result.shape) and result.may_be_used:
                usable.append(result)
    used = {operand for tensor in b.tensors for operand in tensor.operands}
    return b.tensors, [
        x
        for x in b.tensors
        if x.may_be_returned
        and (x not in used or b.chance(0.15 if x in usable else 0.03))
    ]
