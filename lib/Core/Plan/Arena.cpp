#include "Core/Plan/Arena.h"

#include "Core/Plan/Accesses.h"
#include "Core/Plan/Groups.h"
#include "Core/Support/Error.h"

#include <algorithm>
#include <map>
#include <queue>
#include <set>

namespace postfuse {

namespace {

/// Hands out ranges of a block that grows as needed: the smallest hole that
/// fits, so that large holes stay whole for large buffers.
class RangeAllocator {
public:
  int64_t peak() const { return highest; }

  int64_t take(int64_t bytes) {
    auto fit = holesBySize.lower_bound({bytes, 0});
    if (fit == holesBySize.end()) {
      int64_t offset = top;
      if (__builtin_add_overflow(offset, bytes, &top))
        fail("the intermediate tensors take more than 2^63 bytes");
      highest = std::max(highest, top);
      return offset;
    }
    auto [size, offset] = *fit;
    removeHole(holes.find(offset));
    if (size > bytes)
      addHole(offset + bytes, size - bytes);
    return offset;
  }

  void release(int64_t offset, int64_t bytes) {
    int64_t end = offset + bytes;
    if (auto next = holes.find(end); next != holes.end())
      end += removeHole(next);
    if (auto next = holes.lower_bound(offset); next != holes.begin()) {
      auto previous = std::prev(next);
      if (previous->first + previous->second == offset)
        offset -= removeHole(previous);
    }
    if (end == top)
      top = offset;
    else
      addHole(offset, end - offset);
  }

private:
  using SizeByOffset = std::map<int64_t, int64_t>;

  void addHole(int64_t offset, int64_t bytes) {
    holes.emplace(offset, bytes);
    holesBySize.emplace(bytes, offset);
  }

  int64_t removeHole(SizeByOffset::iterator hole) {
    auto [offset, bytes] = *hole;
    holesBySize.erase({bytes, offset});
    holes.erase(hole);
    return bytes;
  }

  SizeByOffset holes;
  std::set<std::pair<int64_t, int64_t>> holesBySize;
  int64_t top = 0;
  int64_t highest = 0;
};

} // namespace

std::vector<Lifetime> findLifetimes(const Plan &plan) {
  std::vector<std::optional<Lifetime>> lifetimes(plan.buffers.size());
  std::vector<const StepGroup *> open;
  auto use = [&](unsigned buffer, unsigned step) {
    std::optional<Lifetime> &lifetime = lifetimes[buffer];
    if (!lifetime)
      lifetime = {buffer, step, step};
    lifetime->last = std::max(lifetime->last, step);
    // What comes from before a group is needed again by its next iteration.
    for (const StepGroup *group : open)
      if (lifetime->first < group->begin)
        lifetime->last = std::max(lifetime->last, group->end - 1);
  };
  walkSteps(
      plan,
      [&](const StepGroup &group) {
        for (unsigned buffer : buffersOf(group)) {
          use(buffer, group.begin);
          use(buffer, group.end - 1);
        }
        open.push_back(&group);
      },
      [&](unsigned step) {
        const Kernel &kernel = plan.steps[step].kernel;
        forEachRead(kernel,
                    [&](const Access &read) { use(read.buffer, step); });
        forEachWrittenBuffer(kernel,
                             [&](unsigned buffer) { use(buffer, step); });
      },
      [&](const StepGroup &) { open.pop_back(); });

  std::vector<Lifetime> temporaries;
  for (const std::optional<Lifetime> &lifetime : lifetimes)
    if (lifetime &&
        plan.buffers[lifetime->buffer].role == Buffer::Role::Temporary &&
        !plan.buffers[lifetime->buffer].constant)
      temporaries.push_back(*lifetime);
  std::ranges::stable_sort(temporaries, {}, &Lifetime::first);
  return temporaries;
}

Arena planArena(std::span<const Lifetime> lifetimes,
                std::span<const int64_t> bufferBytes, int64_t alignment) {
  Arena arena;
  arena.placements.reserve(lifetimes.size());
  RangeAllocator allocator;
  // The last step, the offset and the bytes of each; the next to end is on top.
  using Live = std::array<int64_t, 3>;
  std::priority_queue<Live, std::vector<Live>, std::greater<>> live;
  for (const auto &[buffer, first, last] : lifetimes) {
    for (; !live.empty() && live.top()[0] < first; live.pop())
      allocator.release(live.top()[1], live.top()[2]);
    const int64_t reserved =
        roundUp(std::max<int64_t>(bufferBytes[buffer], 1), alignment);
    const int64_t offset = allocator.take(reserved);
    live.push({last, offset, reserved});
    arena.placements.push_back({buffer, offset, bufferBytes[buffer]});
  }
  arena.bytes = allocator.peak();
  return arena;
}

} // namespace postfuse
