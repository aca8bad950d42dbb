"""Makes the graph of a seed."""

import random

import idioms
import layers
import ops
import products
import views
from builder import Builder

# Each way to grow a graph, and how often it is tried.
STEPS = {
    ops.eltwise: 6,
    ops.approximation: 4,
    ops.binary: 8,
    ops.comparison: 1,
    ops.select: 2,
    ops.accumulate: 2,
    ops.shift: 5,
    ops.fixed_point_multiply: 4,
    ops.reorder: 4,
    ops.requantize: 4,
    ops.cast: 2,
    ops.bitcast: 1,
    views.shuffle: 4,
    views.channel_shuffle: 1,
    views.transpose: 3,
    views.reshape: 3,
    views.broadcast: 2,
    views.pad: 2,
    views.take_slice: 3,
    views.concat: 4,
    views.gather: 4,
    views.gather_with: 2,
    views.iota: 2,
    products.reduce: 4,
    products.inner_product: 9,
    products.quantize_weights: 2,
    idioms.splat_arithmetic: 2,
    idioms.conversions: 1,
    idioms.compare_and_select: 2,
    idioms.saturating_cast: 2,
    idioms.quantization: 2,
    idioms.shift_and_narrow: 2,
    idioms.fixed_point: 1,
    idioms.activation: 1,
    idioms.normalization: 1,
    idioms.quantization_by_rows: 1,
    layers.dequantized_product: 2,
    layers.quantized_layer: 1,
    layers.shared_source: 1,
}
MOST_RANK = 8


def generate(seed):
    """The tensors of a graph, in order, and those that it returns."""
    b = Builder(random.Random(seed))
    usable = [b.leaf(b.element(), b.shape())]
    count = b.rng.randint(2, 10)
    while count:
        x = usable[-1] if b.chance(0.8) else b.rng.choice(usable)
        (step,) = b.rng.choices(list(STEPS), list(STEPS.values()))
        if result := step(b, x):
            count -= 1
            is_small = b.fits(result.shape) and result.rank <= MOST_RANK
            if is_small and not result.approximate:
                usable.append(result)
    used = {operand for tensor in b.tensors for operand in tensor.operands}
    results = [
        x
        for x in b.tensors
        if x.is_computed and (x not in used or b.chance(0.15 if x in usable else 0.03))
    ]
    return b.tensors, [x for x in results if not x.has_loose_zeros]
