#ifndef POSTFUSE_CORE_SUPPORT_ALIGNEDMEMORY_H
#define POSTFUSE_CORE_SUPPORT_ALIGNEDMEMORY_H

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

namespace postfuse {

/// Memory that starts at a cache line, in huge pages if it is large enough and
/// the system has them. It is cleared, so that a plan which reads what it never
/// wrote learns nothing about the process.
class AlignedMemory {
public:
  AlignedMemory() = default;

  /// Throws Error if there is not that much.
  explicit AlignedMemory(size_t bytes);

  std::byte *data() const { return memory.get(); }
  size_t size() const { return bytes; }

private:
  struct Release {
    void operator()(std::byte *address) const;

    /// Empty if the memory is from the heap.
    std::span<std::byte> mapping;
  };

  std::unique_ptr<std::byte, Release> memory;
  size_t bytes = 0;
};

/// Lets tests see what no sanitizer does: generated code that leaves a buffer.
///
/// While it lives, each AlignedMemory that its thread makes has one side
/// against a page that faults. Such memory starts as all ones, which nothing
/// can pass for padding, and at the End side is only as aligned as its size.
/// That covers packed weights and folded constants. A CPU call that is prepared
/// meanwhile keeps each temporary and each kernel's scratch memory that way.
class GuardPages {
public:
  enum class Side : bool { Start, End };

  explicit GuardPages(Side side);
  GuardPages(const GuardPages &) = delete;
  GuardPages &operator=(const GuardPages &) = delete;
  ~GuardPages();

  /// That of the thread's innermost one, if it has any.
  static std::optional<Side> side();

private:
  std::optional<Side> outer;
};

} // namespace postfuse

#endif // POSTFUSE_CORE_SUPPORT_ALIGNEDMEMORY_H
