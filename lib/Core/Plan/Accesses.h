#ifndef POSTFUSE_CORE_PLAN_ACCESSES_H
#define POSTFUSE_CORE_PLAN_ACCESSES_H

#include "Core/Index/Range.h"
#include "Core/Plan/Kernel.h"

namespace postfuse {

/// Calls `visit` with each access through which a kernel, const or not, reads a
/// buffer.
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
    if (load.buffer != Access::noBuffer)
      visit(load);
}

/// The same for all of its accesses, with a buffer or not, reads first.
void forEachAccess(auto &kernel, auto visit) {
  forEachRead(kernel, visit);
  for (auto &load : kernel.loads)
    if (load.buffer == Access::noBuffer)
      visit(load);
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

/// Calls `visit` with each place in `kernel` that holds the number of a buffer.
void forEachBufferNumber(Kernel &kernel, auto visit) {
  forEachAccess(kernel, [&](Access &access) {
    if (access.buffer != Access::noBuffer)
      visit(access.buffer);
  });
  for (ClearedBytes &bytes : kernel.cleared)
    visit(bytes.buffer);
}

/// Calls `visit` with each size in a kernel, const or not.
void forEachSize(auto &kernel, auto visit) {
  const auto each = [&](auto &...sizes) { (visit(sizes), ...); };
  for (auto &extent : kernel.loops)
    visit(extent);
  forEachAccess(kernel, [&](auto &access) {
    visit(access.map.base);
    for (auto &digit : access.map.digits)
      each(digit.field.unit, digit.field.extent, digit.stride);
    for (auto &guard : access.map.guards)
      each(guard.field.unit, guard.field.extent, guard.begin, guard.end);
    if (access.indirection)
      each(access.indirection->stride, access.indirection->extent);
  });
  for (auto &bytes : kernel.cleared)
    each(bytes.offset, bytes.count);
}

/// The weights of `contraction`, and their zero point and scale if it has them.
std::vector<const Access *> weightsOf(const Contraction &contraction);
/// All that `kernel` reads: its loads, and the operands of its contraction.
std::vector<const Access *> readsOf(const Kernel &kernel);
/// The buffers that `kernel` stores to or clears, with repeats.
std::vector<unsigned> buffersWrittenBy(const Kernel &kernel);

/// Whether `kernel` only copies elements to the same offsets of another buffer,
/// and so has nothing to do if the two share their memory.
bool isPlainCopy(const Kernel &kernel);

/// The offsets that a resolved `access` can reach, with any index.
Range reachOf(const Access &access, std::span<const Size> loops);

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_ACCESSES_H
