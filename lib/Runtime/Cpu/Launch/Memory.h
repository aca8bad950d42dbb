#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_MEMORY_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_MEMORY_H

#include "Core/Support/Arithmetic.h"

#include <cstddef>

/// Lets the compiler use AVX2 in one function. Not doing so for whole files
/// keeps it out of the code that tells an older processor so.
#define AVX2_FUNCTION __attribute__((target("avx2")))

namespace postfuse::cpu {

inline constexpr int64_t cacheLineBytes = 64;

/// Calls `visit` with a zero of the unsigned type that is `bits` wide.
template <typename Visit> auto withUnsignedOfWidth(int bits, Visit visit) {
  switch (bits) {
  case 8:
    return visit(uint8_t{});
  case 16:
    return visit(uint16_t{});
  case 32:
    return visit(uint32_t{});
  default:
    return visit(uint64_t{});
  }
}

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

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_MEMORY_H
