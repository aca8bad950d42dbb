#include "Core/Plan/Accesses.h"

#include "Core/Plan/Flag.h"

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

bool isPlainCopy(const Kernel &kernel) {
  if (kernel.kind() != Kernel::Kind::Map || kernel.program.size() != 1 ||
      kernel.program[0].primitive != Primitive::Load ||
      kernel.loads.size() != 1 || kernel.stores.size() != 1 ||
      !kernel.cleared.empty())
    return false;
  const Access &from = kernel.loads[0], &to = kernel.stores[0].access;
  return from.buffer != Access::noBuffer && from.type == to.type &&
         from.map == to.map;
}

Range reachOf(const Access &access, std::span<const Size> loops) {
  Range range = *rangeOf(access.map, loops);
  if (access.isFlag)
    return {0, flagElements - 1};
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
