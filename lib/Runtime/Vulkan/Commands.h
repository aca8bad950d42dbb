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

/// Commands that are recorded once and run often, or else streamed. One thread
/// uses them at a time.
class Commands {
public:
  using Recorder = std::function<void(Commands &)>;

  /// `record` calls the methods below. A full barrier follows its work.
  Commands(Device &device, const Recorder &record);

  /// Submits the commands and waits for them.
  void run() const;

  /// For stream().
  explicit Commands(Device &device);
  /// Runs what `record` records, once. The device starts on the first
  /// dispatches while the others are still being recorded. The thread has no
  /// profile.
  void stream(const Recorder &record);

  /// Runs what has been recorded so far, waits for it, and forgets it.
  void flush();
  /// Whether it holds all that was recorded, and so can be run again.
  bool isWhole() const { return !wasFlushed; }
  /// What follows waits for all dispatches and copies before, and sees their
  /// writes.
  void deviceBarrier();
  /// The same, and for the tests of conditions, on a device that makes them.
  void conditionBarrier();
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

  /// Whether onlyIf() may be used. A profile would count what it skips.
  bool canTestConditions() const;
  /// Calls `record`. The device skips the dispatches that it records, but not
  /// the copies, unless the truth of `word` is `expected` after all work so
  /// far.
  void onlyIf(const Region &word, bool expected,
              const std::function<void()> &record);

  /// Calls `record`, which records the launch of a plan's `step`. If the thread
  /// has a profile, the launch overlaps no other, and each run adds it to that.
  void launch(unsigned step, const std::function<void()> &record);

  /// Runs what `record` records, and gives the seconds that the device took.
  static double time(Device &device, const Recorder &record);

private:
  /// Begins the command buffer with that number.
  void begin(size_t piece);
  /// A deviceBarrier() for the host too.
  void fullBarrier();
  void endPiece();
  void end();
  void reset();
  void wait(VkPipelineStageFlags stages, VkAccessFlags accesses);

  Device &device;
  Owned<VkCommandPool> pool;
  Owned<VkFence> fence;
  std::vector<VkCommandBuffer> pieces;
  /// The piece that is being recorded, its number, and its dispatches so far.
  VkCommandBuffer buffer = VK_NULL_HANDLE;
  size_t current = 0;
  size_t dispatches = 0;
  /// That of the stream() in progress, if these are streamed.
  Device::Run *streaming = nullptr;
  /// That of the onlyIf() in progress. Each piece has to state it again.
  std::optional<VkConditionalRenderingBeginInfoEXT> condition;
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
  std::optional<Commands> copies;
};

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_COMMANDS_H
