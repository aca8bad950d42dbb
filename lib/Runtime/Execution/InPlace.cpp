#include "Runtime/Execution/InPlace.h"

#include "Core/Plan/Accesses.h"

#include <algorithm>

namespace postfuse::runtime {
namespace {

/// Whether each element that `load` reads is the one that `store` writes at the
/// same index.
bool readsInPlace(const Access &load, const Access &store) {
  auto guardsLoad = [&](const Guard &guard) {
    return std::ranges::count(load.map.guards, guard) > 0;
  };
  return !load.indirection && bitWidth(load.type) == bitWidth(store.type) &&
         load.map.base == store.map.base &&
         load.map.digits == store.map.digits &&
         std::ranges::all_of(store.map.guards, guardsLoad);
}

/// The buffers that `kernel` reads, and reads only in the place of `store`.
std::set<unsigned> buffersReadInPlace(const Kernel &kernel,
                                      const Access &store) {
  std::set<unsigned> buffers;
  for (const Access &load : kernel.loads)
    if (load.buffer != Access::noBuffer)
      buffers.insert(load.buffer);
  for (const Access &load : kernel.loads)
    if (!readsInPlace(load, store))
      buffers.erase(load.buffer);
  if (kernel.contraction) {
    buffers.erase(kernel.contraction->source.buffer);
    for (const Access *weights : weightsOf(*kernel.contraction))
      buffers.erase(weights->buffer);
  }
  return buffers;
}

} // namespace

std::set<std::pair<unsigned, unsigned>>
findInPlacePairs(const Plan &plan, std::span<const Kernel> kernels) {
  std::vector<const Kernel *> lastReader(plan.buffers.size());
  std::vector<unsigned> writes(plan.buffers.size());
  for (const Kernel &kernel : kernels) {
    for (const Access *read : readsOf(kernel))
      lastReader[read->buffer] = &kernel;
    for (unsigned buffer : buffersWrittenBy(kernel))
      ++writes[buffer];
  }

  std::set<std::pair<unsigned, unsigned>> pairs;
  for (const Kernel &kernel : kernels) {
    if (kernel.kind() == Kernel::Kind::Reduce)
      continue;
    for (const Store &store : kernel.stores) {
      unsigned result = store.access.buffer;
      if (plan.buffers[result].role != Buffer::Role::Result ||
          writes[result] != 1)
        continue;
      for (unsigned argument : buffersReadInPlace(kernel, store.access))
        if (plan.buffers[argument].role == Buffer::Role::Argument &&
            lastReader[argument] == &kernel)
          pairs.emplace(result, argument);
    }
  }
  return pairs;
}

} // namespace postfuse::runtime
