#include "Core/Plan/Accesses.h"

namespace postfuse {

std::vector<const Access *> weightsOf(const Contraction &contraction) {
  std::vector<const Access *> accesses = {&contraction.weights};
  if (contraction.weightsZeroPoint)
    accesses.push_back(&*contraction.weightsZeroPoint);
  if (contraction.weightsScale)
    accesses.push_back(&*contraction.weightsScale);
  return accesses;
}

std::vector<const Access *> readsOf(const Kernel &kernel) {
  std::vector<const Access *> accesses;
  forEachRead(kernel, [&](const Access &read) { accesses.push_back(&read); });
  return accesses;
}

std::vector<unsigned> buffersWrittenBy(const Kernel &kernel) {
  std::vector<unsigned> buffers;
  forEachWrittenBuffer(kernel,
                       [&](unsigned buffer) { buffers.push_back(buffer); });
  return buffers;
}

Range reachOf(const Access &access, std::span<const Size> loops) {
  Range range = *rangeOf(access.map, loops);
  if (!access.indirection || range.isEmpty())
    return range;
  const auto &[stride, extent] = *access.indirection;
  if (extent.isAtMost(0))
    return Range::empty();
  Size &end = stride.isAtMost(0) ? range.least : range.greatest;
  end = end + stride * (extent - 1);
  return range;
}

} // namespace postfuse
