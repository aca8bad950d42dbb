#ifndef POSTFUSE_CORE_ALIGNEDMEMORY_H
#define POSTFUSE_CORE_ALIGNEDMEMORY_H

#include "Core/Arithmetic.h"
#include "Core/Error.h"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <sys/mman.h>

namespace postfuse {

/// Uninitialised memory that starts at a cache line, in huge pages if it is
/// large enough and the system has them.
class AlignedMemory {
public:
  AlignedMemory() = default;

  /// Throws Error if there is not that much.
  explicit AlignedMemory(size_t bytes) : bytes(bytes) {
    constexpr size_t lineBytes = 64, hugePageBytes = size_t{2} << 20;
    const bool isLarge = bytes >= hugePageBytes;
    void *address = nullptr;
    if (posix_memalign(&address, isLarge ? hugePageBytes : lineBytes,
                       std::max(bytes, lineBytes)) != 0)
      fail("out of memory: cannot allocate ", bytes, " bytes");
    memory.reset(static_cast<std::byte *>(address));
    if (isLarge)
      madvise(address, roundDown(bytes, hugePageBytes), MADV_HUGEPAGE);
  }

  std::byte *data() const { return memory.get(); }
  size_t size() const { return bytes; }

private:
  struct Free {
    void operator()(std::byte *address) const { std::free(address); }
  };

  std::unique_ptr<std::byte, Free> memory;
  size_t bytes = 0;
};

} // namespace postfuse

#endif // POSTFUSE_CORE_ALIGNEDMEMORY_H
