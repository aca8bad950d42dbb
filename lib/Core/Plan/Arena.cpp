#include "Core/Plan/Arena.h"

#include "Core/Plan/Accesses.h"
#include "Core/Plan/Symbols.h"
#include "Core/Support/Error.h"

#include <map>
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

/// The temporaries of a call that `step` uses.
std::set<unsigned> temporariesOf(const Step &step, const Plan &plan) {
  std::vector<unsigned> used = buffersWrittenBy(step.kernel);
  for (const Access *access : readsOf(step.kernel))
    used.push_back(access->buffer);
  std::erase_if(used, [&](unsigned number) {
    const Buffer &buffer = plan.buffers[number];
    return buffer.role != Buffer::Role::Temporary || buffer.constant;
  });
  return {used.begin(), used.end()};
}

} // namespace

Arena planArena(const Plan &plan, std::span<const int64_t> symbols,
                int64_t alignment) {
  std::vector<const Step *> lastUser(plan.buffers.size());
  for (const Step &step : plan.steps)
    for (unsigned buffer : temporariesOf(step, plan))
      lastUser[buffer] = &step;

  auto reservedBytes = [&](unsigned buffer) {
    return roundUp(std::max<int64_t>(bytesOf(plan.buffers[buffer], symbols), 1),
                   alignment);
  };

  Arena arena;
  RangeAllocator allocator;
  std::vector<std::optional<int64_t>> offsets(plan.buffers.size());
  for (const Step &step : plan.steps) {
    std::set<unsigned> used = temporariesOf(step, plan);
    for (unsigned buffer : used) {
      if (offsets[buffer])
        continue;
      offsets[buffer] = allocator.take(reservedBytes(buffer));
      arena.placements.push_back(
          {buffer, *offsets[buffer], bytesOf(plan.buffers[buffer], symbols)});
    }
    for (unsigned buffer : used)
      if (lastUser[buffer] == &step)
        allocator.release(*offsets[buffer], reservedBytes(buffer));
  }
  arena.bytes = allocator.peak();
  return arena;
}

} // namespace postfuse
