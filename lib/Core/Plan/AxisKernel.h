// A scan, a scatter or a sort has no scalar program. It works on *lines*: the
// elements along one axis, for each index of the axes before and after it.
//
//   scan     store[j] = load[0] + ... + load[j], or another combination
//   scatter  store[indices[i]] = updates[i], or their combination, for each i
//            in order whose index lies within the line
//   sort     store[j] = the place of the j-th least load, and of equal ones the
//            first

#ifndef POSTFUSE_CORE_PLAN_AXISKERNEL_H
#define POSTFUSE_CORE_PLAN_AXISKERNEL_H

#include "Core/Plan/Kernel.h"

#include <string_view>

namespace postfuse {

/// The loops of such a kernel. Its loads do not use the last, and its one store
/// does not use the one before. Each map has one stride for each loop.
enum AxisLoop : uint8_t { OuterLoop, InnerLoop, LoadLoop, StoreLoop };
inline constexpr unsigned axisLoopCount = 4;

/// Such as `scatter_sum`.
std::string_view nameOf(AxisAlgorithm algorithm);
std::optional<AxisAlgorithm> findAxisAlgorithm(std::string_view name);

/// The reduction, such as `ReduceAdd`, whose operation `algorithm` repeats.
std::optional<Primitive> reductionOf(AxisAlgorithm algorithm);

/// Checks the numbers and the types of the loops and the accesses.
void validateAxisStructure(const Kernel &kernel);

/// The offset of the first element of a resolved access, and then its stride
/// for each of the `loops`, none of which is empty. Throws Error if the map is
/// not of that form.
struct LineStrides {
  LineStrides(const IndexMap &map, std::span<const Size> loops);

  int64_t base;
  std::array<int64_t, axisLoopCount> strides{};
};

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_AXISKERNEL_H
