#ifndef POSTFUSE_TOSPIRV_GENERATORS_PACKWEIGHTS_H
#define POSTFUSE_TOSPIRV_GENERATORS_PACKWEIGHTS_H

#include "Core/Plan/Plan.h"

namespace postfuse::shader {

/// The columns of a panel of packed weights.
inline constexpr unsigned panelColumns = 16;

/// Adds a step that runs once before each contraction with constant weights,
/// and copies them into panels. A panel holds 16 bytes of depth for each of its
/// columns, then the next 16, and so on. Whatever the user's layout, every
/// contraction shader then reads whole lines of memory, along the depth.
///
/// A constant that a reduction reads across its order, as a depthwise
/// convolution does its filters, is copied into the order of the largest load.
void packWeights(Plan &plan);

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_GENERATORS_PACKWEIGHTS_H
