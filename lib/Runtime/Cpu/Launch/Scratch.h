#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_SCRATCH_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_SCRATCH_H

#include "Core/Support/Arithmetic.h"

#include <cstddef>

namespace postfuse::cpu {

/// An array of T in the scratch memory of each worker.
template <typename T = std::byte> struct Region {
  int64_t offset = 0;

  T *in(std::byte *scratch) const {
    return reinterpret_cast<T *>(scratch + offset);
  }
};

/// Hands out the scratch memory of a launch while it is being compiled.
class ScratchLayout {
public:
  template <typename T = std::byte> Region<T> reserve(int64_t count) {
    const Region<T> region{end};
    end += roundUp(count * sizeof(T), cacheLineBytes);
    return region;
  }

  int64_t bytes() const { return end; }

private:
  int64_t end = 0;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_SCRATCH_H
