#include "Runtime/Vulkan/Slabs.h"

#include <algorithm>
#include <bit>

namespace postfuse::vulkan {

std::shared_ptr<const Region> Slabs::allocate(int64_t bytes) {
  constexpr int64_t leastSlab = 1 << 20, largestSlab = 64 << 20;
  if (bytes > largestSlab / 2)
    return std::make_shared<Region>(allocateRegion(device, bytes));
  // There are eight sizes from one power of two to the next.
  int64_t size = roundUp(
      std::max<int64_t>(bytes, 1),
      std::max<int64_t>(regionAlignment, std::bit_floor<uint64_t>(bytes) / 8));
  auto region = std::make_unique<Region>();

  std::unique_lock lock(mutex);
  std::list<Slab> &ofSize = slabs[size];
  auto slab = std::ranges::find_if(
      ofSize, [](const Slab &each) { return !each.vacant.empty(); });
  if (slab == ofSize.end()) {
    // A new slab holds three times as many as are in use.
    int64_t used = 0;
    for (const Slab &full : ofSize)
      used += full.slots;
    Slab added{
        .slots = size_t(std::max<int64_t>(
            std::clamp(3 * used * size, leastSlab, largestSlab) / size, 1))};
    added.allocation = allocateRegion(device, added.slots * size).allocation;
    for (size_t slot = added.slots; slot-- > 0;)
      added.vacant.push_back(slot * size);
    slab = ofSize.insert(slab, std::move(added));
  }
  *region = {slab->allocation, slab->vacant.back()};
  slab->vacant.pop_back();
  lock.unlock();

  return {region.release(), [this, &ofSize, slab](const Region *done) {
            std::unique_ptr<const Region> owned(done);
            std::scoped_lock lock(mutex);
            slab->vacant.push_back(done->offset);
            if (slab->vacant.size() == slab->slots)
              ofSize.erase(slab);
          }};
}

} // namespace postfuse::vulkan
