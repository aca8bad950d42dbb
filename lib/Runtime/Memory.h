#ifndef POSTFUSE_RUNTIME_MEMORY_H
#define POSTFUSE_RUNTIME_MEMORY_H

#include "Core/Plan.h"

#include <cstdlib>

namespace postfuse::runtime {

inline constexpr size_t cacheLineBytes = 64;

/// Uninitialised memory that starts on a cache line, and on huge pages if it is
/// large and the system has them.
class AlignedMemory {
public:
  AlignedMemory() = default;
  /// Throws Error if there is not that much.
  explicit AlignedMemory(size_t bytes);

  std::byte *data() const { return memory.get(); }
  size_t size() const { return bytes; }

private:
  struct Free {
    void operator()(std::byte *memory) const { std::free(memory); }
  };

  std::unique_ptr<std::byte, Free> memory;
  size_t bytes = 0;
};

/// A copy of `bytes` in AlignedMemory.
SharedBytes copyBytes(std::span<const std::byte> bytes);

/// The contents of a file: mapped if it is a regular one, and otherwise read to
/// its end. Throws Error with the system's reason.
SharedBytes readFile(const std::string &path);
SharedBytes readStandardInput();

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_MEMORY_H
