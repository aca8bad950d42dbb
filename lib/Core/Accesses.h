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

} // namespace postfuse

#endif // POSTFUSE_CORE_ACCESSES_H
