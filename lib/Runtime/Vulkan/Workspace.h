#ifndef POSTFUSE_RUNTIME_VULKAN_WORKSPACE_H
#define POSTFUSE_RUNTIME_VULKAN_WORKSPACE_H

#include "Runtime/Vulkan/Commands.h"

#include <condition_variable>
#include <functional>

namespace postfuse::vulkan {

/// The memory that a call needs for itself. It only grows, and serves all the
/// shapes of a function, so that a new shape seldom allocates.
class Workspace {
public:
  explicit Workspace(Device &device) : stream(device), device(device) {}

  /// A region for each of `sizes`, or none for a size that is negative. They
  /// replace those that it last gave for that `place`.
  std::span<const Region> provide(Allocation::Place place,
                                  std::span<const int64_t> sizes);
  /// One more region on the device, which replaces the last for that `key`.
  Region provideExtra(unsigned key, int64_t bytes);

  /// Changes whenever a region does. No two workspaces ever have the same.
  uint64_t version() const { return currentVersion; }

  /// For the calls whose commands are not kept.
  Commands stream;

private:
  struct Regions {
    std::vector<Region> regions;
    std::vector<int64_t> sizes;
  };

  void grow(Regions &held, Allocation::Place place,
            std::span<const int64_t> sizes);

  const Device &device;
  /// By Allocation::Place.
  std::array<Regions, 2> main;
  std::map<unsigned, Regions> extras;
  uint64_t currentVersion = 0;
};

/// Lends a workspace to each of the calls that run at once. Thread-safe.
class Workspaces {
public:
  explicit Workspaces(Device &device) : device(device) {}

  using Loan = std::unique_ptr<Workspace, std::function<void(Workspace *)>>;
  /// Waits if as many calls are running as a device has queues at most.
  Loan borrow();

private:
  Device &device;
  std::mutex mutex;
  std::condition_variable returned;
  std::vector<std::unique_ptr<Workspace>> all;
  std::vector<Workspace *> idle;
};

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_WORKSPACE_H
