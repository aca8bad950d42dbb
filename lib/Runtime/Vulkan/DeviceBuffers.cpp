#include "Runtime/Vulkan/DeviceBuffers.h"

#include "Core/Support/Error.h"

#include <sys/mman.h>

namespace postfuse::vulkan {
namespace {

static_assert(DeviceMemory::alignment == regionAlignment);

struct Unmap {
  void operator()(std::byte *start) const { munmap(start, bytes); }
  size_t bytes;
};
using Reservation = std::unique_ptr<std::byte, Unmap>;

/// Addresses that nothing else gets, with no memory behind them.
Reservation reserve(size_t bytes) {
  void *start = mmap(nullptr, bytes, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED)
    fail("out of memory: cannot reserve ", bytes, " addresses");
  return {static_cast<std::byte *>(start), Unmap{bytes}};
}

} // namespace

/// A block is in its owner's table for as long as it lives.
class DeviceBuffers::Block {
public:
  Block(std::shared_ptr<DeviceBuffers> table, size_t bytes)
      : owner(std::move(table)), bytes(bytes),
        addresses(reserve(std::max<size_t>(bytes, 1))),
        region(owner->slabs.allocate(bytes)) {
    std::scoped_lock lock(owner->blocksMutex);
    serial = ++owner->lastSerial;
    owner->blocks.emplace(start(), this);
  }

  ~Block() {
    std::scoped_lock lock(owner->blocksMutex);
    owner->blocks.erase(start());
  }

  std::byte *start() const { return addresses.get(); }

  std::shared_ptr<DeviceBuffers> owner;
  size_t bytes;
  Reservation addresses;
  std::shared_ptr<const Region> region;
  uint64_t serial;
};

DeviceBuffers::DeviceBuffers(std::unique_ptr<Device> opened, int number)
    : opened(std::move(opened)), deviceNumber(number), slabs(device()),
      staging(device()) {}

const DeviceBuffers::Block *
DeviceBuffers::blockAt(const std::byte *address) const {
  auto below = blocks.lower_bound(address);
  if (below == blocks.end())
    return nullptr;
  const Block *block = below->second;
  return std::less()(address, block->start() + block->bytes) ? block : nullptr;
}

DeviceBuffers::Location DeviceBuffers::find(const std::byte *address) const {
  std::shared_lock lock(blocksMutex);
  const Block *block = blockAt(address);
  if (!block)
    return {};
  return {block->serial, block->region->allocation.get(),
          block->region->offset + (address - block->start())};
}

std::shared_ptr<std::byte> DeviceBuffers::allocate(size_t bytes) {
  auto block = std::make_shared<Block>(shared_from_this(), bytes);
  return {block, block->start()};
}

void DeviceBuffers::requireTensor(const std::byte *address,
                                  size_t bytes) const {
  std::shared_lock lock(blocksMutex);
  const Block *block = blockAt(address);
  if (!block)
    fail("expected memory in a buffer that postfuse allocated on ",
         device().capabilities.name, ", got some other");
  size_t offset = address - block->start();
  if (offset % alignment != 0)
    fail("expected an offset in its buffer that is a multiple of ", alignment,
         ", got ", offset);
  if (bytes > block->bytes - offset)
    fail("expected ", bytes, " bytes in its buffer, got ",
         block->bytes - offset);
}

void DeviceBuffers::write(std::byte *address,
                          std::span<const std::byte> bytes) {
  StagingBuffer::Upload transfer = {bytes, find(address).region()};
  std::scoped_lock lock(stagingMutex);
  staging.upload({&transfer, 1});
}

void DeviceBuffers::read(const std::byte *address, std::span<std::byte> bytes) {
  StagingBuffer::Download transfer = {bytes, find(address).region()};
  std::scoped_lock lock(stagingMutex);
  staging.download({&transfer, 1});
}

} // namespace postfuse::vulkan
