#include "Runtime/Vulkan/Workspace.h"

#include <algorithm>

namespace postfuse::vulkan {

void Workspace::grow(Regions &held, Allocation::Place place,
                     std::span<const int64_t> sizes) {
  if (std::ranges::equal(sizes, held.sizes, std::less_equal()))
    return;
  // What has grown once gets room to grow again, unless it is large.
  constexpr int64_t mostRoom = 16 << 20;
  Regions grown{std::vector<Region>(sizes.size()), held.sizes};
  grown.sizes.resize(sizes.size(), -1);
  std::vector<Request> requests;
  for (size_t slot = 0; slot < sizes.size(); ++slot) {
    int64_t &size = grown.sizes[slot];
    if (sizes[slot] > size)
      size = sizes[slot] + std::clamp<int64_t>(size, 0, mostRoom);
    if (size >= 0)
      requests.push_back({&grown.regions[slot], size});
  }
  // The old memory goes first, so that the device need not hold both.
  static std::atomic<uint64_t> lastVersion = 0;
  currentVersion = ++lastVersion;
  held = {};
  allocateRegions(device, requests, place);
  held = std::move(grown);
}

std::span<const Region> Workspace::provide(Allocation::Place place,
                                           std::span<const int64_t> sizes) {
  Regions &held = main[size_t(place)];
  grow(held, place, sizes);
  return held.regions;
}

Region Workspace::provideExtra(unsigned key, int64_t bytes) {
  Regions &held = extras[key];
  grow(held, Allocation::Place::Device, {&bytes, 1});
  return held.regions.front();
}

Workspaces::Loan Workspaces::borrow() {
  std::unique_lock lock(mutex);
  if (idle.empty() && all.size() < Capabilities::mostQueues) {
    idle.reserve(all.size() + 1);
    idle.push_back(all.emplace_back(std::make_unique<Workspace>(device)).get());
  }
  returned.wait(lock, [&] { return !idle.empty(); });
  Workspace *taken = idle.back();
  idle.pop_back();
  return {taken, [this](Workspace *done) {
            std::scoped_lock lock(mutex);
            idle.push_back(done);
            returned.notify_one();
          }};
}

} // namespace postfuse::vulkan
