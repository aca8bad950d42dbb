#ifndef POSTFUSE_RUNTIME_VULKAN_COMMANDS_H
#define POSTFUSE_RUNTIME_VULKAN_COMMANDS_H

#include "Runtime/Vulkan/Allocation.h"
#include "Runtime/Vulkan/Footprint.h"
#include "Runtime/Vulkan/Timestamps.h"

#include <functional>

namespace postfuse::vulkan {

/// The device addresses that a dispatch reads, or also writes.
struct MemoryUse {
  bool conflictsWith(const MemoryUse &other) const {
    if (footprint && other.footprint && begin == other.begin)
      return footprint->mayMeet(*other.footprint);
    return (writes || other.writes) && begin < other.end && other.begin < end;
  }

  VkDeviceAddress begin = 0;
  VkDeviceAddress end = 0;
  bool writes = false;
  /// Which of them it writes, if that is known.
  const Footprint *footprint = nullptr;
};

/// A command buffer that is recorded once, and run by one thread at a time.
class Commands {
public:
  using Recorder = std::function<void(Commands &)>;

  /// `record` calls the methods below. A full barrier follows its work.
  Commands(Device &device, const Recorder &record);

  /// Submits the commands and waits for them.
  void run() const;

  /// Runs what has been recorded so far, waits for it, and forgets it.
  void flush();
  /// Whether it holds all that was recorded, and so can be run again.
  bool isWhole() const { return !wasFlushed; }
  /// What follows waits for all dispatches and copies before, and sees their
  /// writes. So does the host.
  void fullBarrier();
  void copy(const Region &from, const Region &to, int64_t bytes);
  /// Copies `words`, as they are now, to `region`.
  void update(const Region &region, std::span<const uint64_t> words);
  /// Sets whole words to zero.
  void clear(const Region &region, int64_t bytes);
  /// Waits for earlier dispatches only if one of them used memory in `uses`,
  /// and either of the two writes it.
  void dispatch(VkPipeline pipeline, const PushConstants &parameters,
                std::array<uint32_t, 2> groups,
                std::span<const MemoryUse> uses);

  /// Calls `record`, which records the launch of a plan's `step`. If the thread
  /// has a profile, the launch overlaps no other, and each run adds it to that.
  void launch(unsigned step, const std::function<void()> &record);

  /// Runs what `record` records, and gives the seconds that the device took.
  static double time(Device &device, const Recorder &record);

private:
  void begin();
  void end();
  void wait(VkPipelineStageFlags stages, VkAccessFlags accesses);

  Device &device;
  Owned<VkCommandPool> pool;
  Owned<VkFence> fence;
  VkCommandBuffer buffer = VK_NULL_HANDLE;
  bool wasFlushed = false;
  /// Those of the dispatches since the last barrier.
  std::vector<MemoryUse> pending;
  Timestamps timestamps{device};
  /// Each has two timestamps.
  std::vector<unsigned> profiledSteps;
};

/// Moves bytes between the host and the device, through a buffer of bounded
/// size. One thread uses it at a time.
class StagingBuffer {
public:
  explicit StagingBuffer(Device &device) : device(device) {}

  template <typename Byte> struct Transfer {
    std::span<Byte> host;
    Region region;
  };
  using Upload = Transfer<const std::byte>;
  using Download = Transfer<std::byte>;

  void upload(std::span<const Upload> transfers);
  void download(std::span<const Download> transfers);

private:
  template <typename Byte> void copy(std::span<const Transfer<Byte>> transfers);
  /// Copies transfers that fit in the buffer together.
  template <typename Byte>
  void copyBatch(const std::vector<Transfer<Byte>> &transfers);

  Device &device;
  std::shared_ptr<const Allocation> memory;
};

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_COMMANDS_H
