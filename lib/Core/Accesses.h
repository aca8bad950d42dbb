#ifndef POSTFUSE_CORE_ACCESSES_H
#define POSTFUSE_CORE_ACCESSES_H

#include "Core/Kernel.h"

namespace postfuse {

/// Calls `visit` with each access that a kernel, const or not, reads through.
void forEachRead(auto &kernel, auto visit) {
  if (auto &contraction = kernel.contraction) {
    visit(contraction->source);
    visit(contraction->weights);
    if (contraction->weightsZeroPoint)
      visit(*contraction->weightsZeroPoint);
    if (contraction->weightsScale)
      visit(*contraction->weightsScale);
  }
  for (auto &load : kernel.loads)
    visit(load);
}

/// The same for all of its accesses, reads first.
void forEachAccess(auto &kernel, auto visit) {
  forEachRead(kernel, visit);
  for (auto &store : kernel.stores)
    visit(store.access);
}

/// Calls `visit` with the number of each buffer that `kernel` stores to or
/// clears, once for each time that it does.
void forEachWrittenBuffer(const Kernel &kernel, auto visit) {
  for (const Store &store : kernel.stores)
    visit(store.access.buffer);
  for (const ClearedBytes &bytes : kernel.cleared)
    visit(bytes.buffer);
}

} // namespace postfuse

#endif // POSTFUSE_CORE_ACCESSES_H
