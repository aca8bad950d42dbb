#ifndef POSTFUSE_RUNTIME_EXECUTION_DEVICEMEMORY_H
#define POSTFUSE_RUNTIME_EXECUTION_DEVICEMEMORY_H

#include "Core/Support/Error.h"
#include "Core/Support/Fork.h"

#include <cstddef>
#include <memory>
#include <span>

namespace postfuse {

/// A driver's threads and handles do not survive a fork.
[[noreturn]] inline void refuseInheritedDevice() {
  fail("Vulkan cannot be used in a forked child once its parent has used it; "
       "fork first, or start a new program (in Python, the method 'spawn')");
}

/// The blocks of memory that the user keeps on one device. Each block reserves
/// as many addresses of the host, which stand for its bytes and must not be
/// dereferenced. So a tensor is an address wherever it lies, and one test for
/// overlap serves all. Thread-safe.
class DeviceMemory {
public:
  /// Blocks start at a multiple of this, and so must the tensors in them.
  static constexpr size_t alignment = 128;

  virtual ~DeviceMemory() = default;

  /// Whether a process that forked this one opened the device. Nothing that
  /// lies on it may then be used or destroyed.
  bool isInherited() const { return openedAtDepth != forkDepth(); }

  /// The device's place among all that the system has.
  virtual int number() const = 0;

  /// A block, which is freed with its last owner.
  virtual std::shared_ptr<std::byte> allocate(size_t bytes) = 0;

  /// Throws Error unless a tensor of `bytes` may lie at `address`.
  virtual void requireTensor(const std::byte *address, size_t bytes) const = 0;

  // These wait. Their range lies in one block.
  virtual void write(std::byte *address, std::span<const std::byte> bytes) = 0;
  virtual void read(const std::byte *address, std::span<std::byte> bytes) = 0;

private:
  unsigned openedAtDepth = forkDepth();
};

} // namespace postfuse

#endif // POSTFUSE_RUNTIME_EXECUTION_DEVICEMEMORY_H
