// Two kinds of product run better as a reduce kernel than in panels:
//
// - With one column, a microkernel would use one lane of each vector. A
//   reduction has its vectors along the depth.
// - With one row, weights that are not packed are used once. A reduction reads
//   them in the order of memory, and copies nothing.

#ifndef POSTFUSE_RUNTIME_CPU_SCHEDULE_THINPRODUCTS_H
#define POSTFUSE_RUNTIME_CPU_SCHEDULE_THINPRODUCTS_H

#include "Core/Plan/Kernel.h"

namespace postfuse::cpu {

/// Whether `kernel` is a product that has one column under any symbols, and is
/// no convolution that suits panels. The order of its sums may then differ
/// from that of other products.
bool hasOneColumn(const Kernel &kernel);

/// Whether a resolved product has one row or a few terms, and long rows of
/// weights. A reduction that takes one term after the other then gives a
/// microkernel's bits.
bool streamsWeights(const Kernel &kernel);

/// The reduce kernel that computes a product without quantized weights.
Kernel asReduction(const Kernel &product);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SCHEDULE_THINPRODUCTS_H
