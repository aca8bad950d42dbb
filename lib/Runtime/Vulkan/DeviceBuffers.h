#ifndef POSTFUSE_RUNTIME_VULKAN_DEVICEBUFFERS_H
#define POSTFUSE_RUNTIME_VULKAN_DEVICEBUFFERS_H

#include "Runtime/Execution/DeviceMemory.h"
#include "Runtime/Vulkan/Commands.h"
#include "Runtime/Vulkan/Slabs.h"

#include <shared_mutex>

namespace postfuse::vulkan {

/// A device with the memory that the user keeps on it. Each block keeps this
/// alive.
class DeviceBuffers final : public DeviceMemory,
                            public std::enable_shared_from_this<DeviceBuffers> {
public:
  /// Where an address lies. The default is on the host.
  struct Location {
    /// Of a block. None is used twice, though its addresses may be.
    uint64_t serial = 0;
    const Allocation *allocation = nullptr;
    int64_t offset = 0;

    /// It does not keep the block alive.
    Region region() const {
      return {{std::shared_ptr<void>(), allocation}, offset};
    }
    bool operator==(const Location &) const = default;
  };

  DeviceBuffers(std::unique_ptr<Device> opened, int number);

  Device &device() const { return *opened; }
  Location find(const std::byte *address) const;

  int number() const override { return deviceNumber; }
  std::shared_ptr<std::byte> allocate(size_t bytes) override;
  void requireTensor(const std::byte *address, size_t bytes) const override;
  void write(std::byte *address, std::span<const std::byte> bytes) override;
  void read(const std::byte *address, std::span<std::byte> bytes) override;

private:
  class Block;

  /// Null if `address` is not in a block. The caller holds `blocksMutex`.
  const Block *blockAt(const std::byte *address) const;

  std::unique_ptr<Device> opened;
  int deviceNumber;
  Slabs slabs;

  mutable std::shared_mutex blocksMutex;
  /// By their first address, from the highest down.
  std::map<const std::byte *, const Block *, std::greater<>> blocks;
  uint64_t lastSerial = 0;

  std::mutex stagingMutex;
  StagingBuffer staging;
};

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_DEVICEBUFFERS_H
